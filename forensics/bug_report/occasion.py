"""Chooses a bug report's key records: those that the proof cites, and what the person and host did around them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice

import orjson

from forensics.model.results import Anchor, Evidence, Finding, anchor_of, proof_of
from forensics.store.warehouse import Row, Warehouse

_ACTS = ("prompt", "message", "stop", "interrupted", "signal", "close", "exit", "restart")
_HOOKS = ("hook failed", "hook blocked")
_MOST_ACTS, _MOST_OF_A_KIND_IN_A_ROW = 8, 2
_RECORDS_AFTER_A_PROOF = 4
_EVENTS_AROUND_A_PROOF = 2_000

_EVENTS = f"""
WITH told AS (
    SELECT event_id, ended, effect AS call_effect, name AS act_name, text AS act_text, kind AS act
    FROM story
    WHERE kind IN {("call", *_HOOKS)}
        OR (act IN {(*_ACTS, "reply")} AND agent IS NULL AND (kind <> 'message' OR speaker = 'person'))
),
in_order AS MATERIALIZED (
    SELECT event_id, moment, act, seq IN (SELECT unnest($seqs::VARCHAR::BIGINT[])) AS is_cited,
        row_number() OVER (ORDER BY moment NULLS FIRST, event_id) AS place
    FROM events
    JOIN _moments USING (log_id, event_id)
    LEFT JOIN told USING (event_id)
    WHERE act IS NOT NULL
        OR event_id IN (SELECT ended FROM told)
        OR kind IN ('tool_started', 'task_started', 'task_ended', 'turn_ended')
        OR is_cited
),
near AS MATERIALIZED (
    SELECT event_id, moment, place
    FROM in_order, (SELECT min(place) AS first, max(place) AS last FROM in_order WHERE is_cited)
    WHERE place BETWEEN first - {_EVENTS_AROUND_A_PROOF} AND last + {_EVENTS_AROUND_A_PROOF}
        OR (act = 'prompt' AND place < first)
)
SELECT event_id, log_id, moment, turn, agent, kind, status, id, parent, concat_ws(chr(0), path, part) AS source, seq,
    epoch_ms(time) AS time, byte_offset, record_id, ended, act, call_effect, began,
    CASE
        WHEN act = 'call' THEN call_words(act_name, call_effect, act_text)
        WHEN act = 'message' THEN message_words(act_text)
        WHEN act IN {_HOOKS} THEN concat_ws(' ', 'a', name_words(act_name, NULL), 'hook')
        ELSE act_name
    END AS words
FROM near
JOIN events USING (event_id)
JOIN sources USING (source_id)
LEFT JOIN told USING (event_id)
LEFT JOIN (SELECT called AS event_id, epoch_ms(began_at) AS began FROM tool_calls) USING (event_id)
ORDER BY place
"""


@dataclass
class KeyRecord:
    """A record that the bug report describes."""

    anchor: Anchor
    turn: int | None
    kinds: set[str] = field(default_factory=set)
    """The kinds of the events for which it was chosen."""
    steps: list[int] = field(default_factory=list)
    """Which steps of the proof cite it."""
    act: Row | None = None
    """If someone did something here: its `act`, the `words` for what it concerns, and when a call `began` to run."""
    act_steps: list[int] = field(default_factory=list)
    """The steps that cite the act itself, and not what else the record shows."""


@dataclass(frozen=True)
class Occasion:
    key_records: list[KeyRecord]
    opening: KeyRecord | None
    """The prompt that began the work, if it is not a key record. It is a step, but is not quoted."""
    earlier_prompts: int
    acts_left_out: int


def reported_steps(finding: Finding) -> Sequence[Evidence]:
    """If the fault repeated, a report gives the steps of the worst case, and its summary counts the rest."""
    return proof_of(finding).worst_strike or finding.evidence


def occasion_of(warehouse: Warehouse, evidence: Sequence[Evidence]) -> Occasion:
    """The warehouse holds one session."""
    events, cited = _events_around(warehouse, evidence)
    first, last = min(cited), max(cited)
    prompts = [n for n in range(first + 1) if events[n]["act"] == "prompt"]
    calls = [n for n in cited if events[n]["act"] == "call"]
    if hooked := {events[n]["parent"] for n in cited if events[n]["kind"] == "hook_failed"}:
        # Several calls may be open at once, and the hook ran for the one that it names.
        calls += [n for n, event in enumerate(events) if event["act"] == "call" and event["id"] in hooked - {None}]
    else:
        calls = calls or _open_call(events, prompts[-1] if prompts else 0, first)
    span = range(min([first, *calls]), last + 1)
    acts = [n for n in span if events[n]["act"] in _ACTS and n not in cited and not is_inferred_restart(events[n])]
    runs = groupby(acts, key=lambda n: events[n]["act"])
    told = [n for _, run in runs for n in islice(run, _MOST_OF_A_KIND_IN_A_ROW)][-_MOST_ACTS:]
    shown = {*cited, *calls, *told}
    receipts = {events[n]["ended"] for n in shown if events[n]["act"] == "stop"}
    shown |= {n for n, event in enumerate(events) if event["event_id"] in receipts}
    shown |= {*_progress_of(calls, events, span, shown), *_sequel(events, last)}
    key_records: dict[tuple[str, int], KeyRecord] = {}
    for n in sorted(shown):
        record = key_records.setdefault(
            (events[n]["source"], events[n]["seq"]), KeyRecord(_anchor(events[n]), events[n]["turn"])
        )
        record.kinds.add(events[n]["kind"])
        record.steps += cited.get(n, ())
        if events[n]["act"] and (not record.act or (n in cited and not record.act_steps)):
            record.act, record.act_steps = events[n], cited.get(n, [])
    prompt = events[prompts[-1]] if prompts and prompts[-1] not in shown else None
    opening = KeyRecord(_anchor(prompt), prompt["turn"], act=prompt) if prompt else None
    return Occasion(list(key_records.values()), opening, max(0, len(prompts) - 1), len(acts) - len(told))


def is_inferred_restart(event: Row) -> bool:
    """Whether it is a restart that no record states. A second process may have written the records that suggest it."""
    return bool(event["act"] == "restart" and event["status"] == "resumed")


def _events_around(warehouse: Warehouse, evidence: Sequence[Evidence]) -> tuple[list[Row], dict[int, list[int]]]:
    """The prompts and the events near the proof, in order, and by index the steps that cite each."""
    warehouse.build(["story"])
    positions = [anchor_of(step).position for step in evidence]
    events = warehouse.select(_EVENTS, {"seqs": orjson.dumps([seq for _, seq, _ in positions]).decode()})
    seqs = {seq for _, seq, _ in positions}
    proof = [event for event in events if event["seq"] in seqs and _anchor(event).position in positions]
    # Without a clock, what another log shows cannot be placed among the steps.
    logs, is_timed = {event["log_id"] for event in proof}, all(event["moment"] is not None for event in proof)
    events = [event for event in events if event["log_id"] in logs or (is_timed and event["moment"] is not None)]
    latest_first = [(n, event) for n, event in enumerate(events) if event["seq"] in seqs][::-1]
    index = {_anchor(event).position: n for n, event in latest_first}
    with_id = {(_anchor(event).position, event["id"]): n for n, event in latest_first}
    cited: dict[int, list[int]] = {}
    for step, anchor in enumerate(map(anchor_of, evidence)):
        cited.setdefault(with_id.get((anchor.position, anchor.id), index[anchor.position]), []).append(step)
    return events, cited


def _open_call(events: Sequence[Row], prompt: int, first: int) -> list[int]:
    """The main thread's latest call of the turn that had not returned when the proof begins."""
    returned = {event["event_id"] for event in events[:first]}
    calls = [n for n in range(prompt, first) if events[n]["act"] == "call" and not events[n]["agent"]]
    return [n for n in calls if events[n]["ended"] not in returned][-1:]


def _progress_of(calls: Sequence[int], events: Sequence[Row], span: range, shown: set[int]) -> list[int]:
    """How the first of the calls began to run, and how its task ended."""
    ids = {events[n]["id"] for n in calls[:1]}
    ids |= {event["id"] for event in events if event["kind"] == "task_started" and event["parent"] in ids}
    lacking = {"tool_started", "task_ended"} - {events[n]["kind"] for n in shown}
    found = (n for n in reversed(span) if events[n]["kind"] in lacking and events[n]["id"] in ids)
    return list({events[n]["kind"]: n for n in found}.values())


def _sequel(events: Sequence[Row], last: int) -> Iterator[int]:
    """How a turn that went wrong was closed, or what a new process was asked and answered, if the next records say."""
    end = events[last]
    near = [
        (n, event)
        for n, event in enumerate(events)
        if event["log_id"] == end["log_id"] and 0 <= event["seq"] - end["seq"] <= _RECORDS_AFTER_A_PROOF
    ]
    is_restarted = end["kind"] == "message_stranded" and any(event["act"] == "restart" for _, event in near)
    for n, event in near:
        went_wrong = event["act"] == "interrupted" or (event["kind"] == "turn_ended" and event["status"] != "completed")
        if (went_wrong and event["turn"] == end["turn"]) or (is_restarted and event["act"] in ("restart", "prompt")):
            yield n
        if is_restarted and event["act"] == "prompt":
            answers = (m for m in range(n + 1, len(events)) if events[m]["act"] in ("prompt", "reply"))
            yield from (m for m in islice(answers, 1) if events[m]["act"] == "reply")


def _anchor(event: Row) -> Anchor:
    fields = (event[name] for name in ("source", "seq", "kind", "time", "byte_offset", "record_id"))
    return Anchor._make([*fields, (event["moment"] or 0, event["log_id"], event["seq"]), event["id"]])
