"""Where a session's time went. Each instant belongs to exactly one activity, so the parts add up to the whole."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from forensics.store.warehouse import Row, Warehouse

_IN_BACKGROUND = "subagents in the background"
ACTIVITIES = ("permission", "questions", "tools", "subagents", "retries", "model", _IN_BACKGROUND, "away", "idle")
"""Where two overlap, the earlier one in this list gets the time."""

# The main thread's steps, in the richest format that has a clock.
_STEPS = """
SELECT session_id, event_id, epoch_ms(time) AS time, kind, status, author
FROM events
JOIN logs USING (session_id, log_id)
LEFT JOIN (SELECT session_id, message_id AS id, author FROM messages) USING (session_id, id)
WHERE time IS NOT NULL AND events.agent IS NULL AND logs.agent IS NULL AND status IS DISTINCT FROM 'placeholder'
    AND kind IN ('message_delivered', 'reply', 'tool_called', 'tool_result', 'api_retry', 'api_error', 'compaction',
        'turn_ended', 'interrupt_noted', 'process_started', 'process_exited')
QUALIFY first(format) OVER (PARTITION BY session_id ORDER BY log_id) = format
ORDER BY time, event_id
"""
_CALLS = """
SELECT c.session_id, called, effect, outcome, refused IS NOT NULL AS was_refused, epoch_ms(called_at) AS called_at,
    epoch_ms(result_at) AS ended_at, epoch_ms(asked_at) AS asked_at, epoch_ms(answered_at) AS answered_at
FROM tool_calls AS c
JOIN _spans ON _spans.kind = 'call' AND first = called AND last IS NOT NULL
LEFT JOIN (
    SELECT r.session_id, call_id, min(sent_at) AS asked_at, max(answer.time) AS answered_at
    FROM requests AS r
    JOIN events AS answer ON answer.event_id = closed
    WHERE asker = 'engine'
    GROUP BY ALL
) USING (session_id, call_id)
WHERE agent IS NULL AND called_at IS NOT NULL AND result_at IS NOT NULL
"""
_SUBAGENTS_TURNS = """
SELECT session_id, epoch_ms(min(time)) AS start, epoch_ms(max(time)) AS end
FROM events
WHERE agent IS NOT NULL AND time IS NOT NULL AND (
    kind IN ('reply', 'tool_called', 'tool_result', 'turn_started')
    OR (kind = 'turn_ended' AND status = 'completed' AND turn IS NOT NULL)
)
GROUP BY session_id, log_id, agent, turn
"""
_BOUNDS = "SELECT session_id, epoch_ms(min(time)) AS start, epoch_ms(max(time)) AS end FROM events GROUP BY ALL"
_ENDS_OF_WORK = ("turn_ended", "interrupt_noted", "process_exited")


class Stretch(NamedTuple):
    activity: str
    start: int
    end: int
    event_id: int | None
    """The call, or the event that ended it."""


def stretches_in(warehouse: "Warehouse") -> dict[str, list[Stretch]]:
    """By session: stretches that do not overlap, from its first record to its last."""
    warehouse.build(["tool_calls", "_spans", "requests", "messages"])
    steps: dict[str, list[Row]] = defaultdict(list)
    claims: dict[str, list[Stretch]] = defaultdict(list)
    for step in warehouse.select(_STEPS):
        steps[step["session_id"]].append(step)
    for call in warehouse.select(_CALLS):
        claims[call["session_id"]] += _during(call)
    for turn in warehouse.select(_SUBAGENTS_TURNS):
        claims[turn["session_id"]].append(Stretch(_IN_BACKGROUND, turn["start"], turn["end"], None))
    return {
        id: _without_overlaps([*claims[id], *_between(steps[id]), Stretch("idle", row["start"], row["end"], None)])
        for row in warehouse.select(_BOUNDS)
        if (id := row["session_id"]) and row["start"] is not None
    }


def _during(call: "Row") -> Iterator[Stretch]:
    activity = {"agent": "subagents", "ask": "questions"}.get(call["effect"], "tools")
    if activity != "questions" and (call["was_refused"] or call["outcome"] == "denied"):
        activity = "permission"
    elif activity != "questions" and call["asked_at"] and call["answered_at"]:
        yield Stretch("permission", call["asked_at"], call["answered_at"], call["called"])
    yield Stretch(activity, call["called_at"], call["ended_at"], call["called"])


def _between(steps: Sequence["Row"]) -> Iterator[Stretch]:
    """The time between two steps is named after what ended it."""
    for earlier, later in pairwise(steps):
        if later["kind"] == "message_delivered":
            activity = "away" if later["author"] in ("person", "command") else "idle"
        elif later["kind"] == "process_started":
            activity = "away"
        elif earlier["kind"] in (*_ENDS_OF_WORK, "process_started") or later["kind"] == "process_exited":
            activity = "idle"
        elif later["kind"] in ("api_retry", "api_error") or earlier["kind"] == "api_retry":
            activity = "retries"
        elif later["kind"] == "tool_result" and later["status"] in ("missing", "unknown"):
            activity = "idle"  # a placeholder, which a later process wrote
        else:
            activity = "model"
        yield Stretch(activity, earlier["time"], later["time"], later["event_id"])


def _without_overlaps(claims: Sequence[Stretch]) -> list[Stretch]:
    claims = sorted(claims, key=lambda claim: ACTIVITIES.index(claim.activity))
    edges = sorted((time, n) for n, c in enumerate(claims) if c.start < c.end for time in (c.start, c.end))
    open_claims: set[int] = set()
    stretches = []
    for (start, claim), (end, _) in pairwise(edges):
        open_claims ^= {claim}
        if start < end:
            winner = claims[min(open_claims)]
            activity = "subagents" if winner.activity == _IN_BACKGROUND else winner.activity
            stretches.append(Stretch(activity, start, end, winner.event_id))
    return stretches


def totals_of(stretches: Sequence[Stretch]) -> Iterator[tuple[str, int, int | None]]:
    """Each activity, the largest first, with its milliseconds and the event to which most of them belong."""
    by_event: dict[str, Counter[int | None]] = defaultdict(Counter)
    for stretch in stretches:
        by_event[stretch.activity][stretch.event_id] += stretch.end - stretch.start
    for activity, times in sorted(by_event.items(), key=lambda item: -item[1].total()):
        yield activity, times.total(), times.most_common(1)[0][0]
