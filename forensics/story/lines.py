"""Reads the `story` view, and marks each finding on the lines that it rests on."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import orjson

from forensics.model.results import Finding, anchor_of, proof_of
from forensics.support.times import iso

if TYPE_CHECKING:
    from forensics.store.warehouse import Row, Warehouse

_LINES = """
SELECT story.* REPLACE (epoch_ms(story.time) AS time), path, events.line, checks.verdict,
    if(checks.verdict = 'failed' AND verdict_line IS NOT NULL, verdict_line, result.text) AS reason
FROM story
JOIN events USING (event_id)
JOIN sources USING (source_id)
LEFT JOIN events AS result ON result.event_id = story.ended AND result.kind = 'tool_result' AND result.status = 'error'
LEFT JOIN checks ON checks.session_id = story.session_id AND checks.call_id = story.id AND story.kind = 'call'
ORDER BY story.session_id, position
"""
_CITED = """
SELECT concat_ws(chr(0), path, part) AS source, seq, kind, event_id, id, session_id
FROM events
JOIN sources USING (source_id)
WHERE seq IN (SELECT unnest($seqs::VARCHAR::BIGINT[]))
ORDER BY event_id DESC
"""


@dataclass(frozen=True)
class Line:
    """A row of the `story` view, whose columns are explained in docs/reference/schema.md."""

    position: int
    time: str | None
    agent: str | None
    speaker: str
    kind: str
    """As in the view, or `fold` for a quiet run of lines, which `text` sums up."""
    id: str | None
    name: str | None
    effect: str | None
    text: str | None
    outcome: str | None
    seconds: float | None
    event_id: int
    ended: int | None
    path: str
    line: int | None
    reason: str | None = None
    """Why a call or its tests failed: one line of its result."""
    verdict: str | None = None
    """For a call that ran tests, as in the `checks` view."""
    covers: int = 1
    """How many lines of the whole story it stands for."""
    findings: tuple[str, ...] = ()
    """The ids of the findings that happened here."""
    cited_by: tuple[str, ...] = ()
    """The ids of the findings whose proofs pass through here."""


def stories_in(warehouse: "Warehouse", findings: Sequence[Finding]) -> dict[str, list[Line]]:
    """By the sessions' ids as the warehouse has them, which may be redacted."""
    warehouse.build(["story", "checks"])
    stories: dict[str, list[Line]] = defaultdict(list)
    for row in warehouse.select(_LINES):
        session_id = row.pop("session_id")
        row["time"] = iso(row["time"])
        stories[session_id].append(Line(**row))
    seqs = [anchor_of(step).seq for finding in findings for step in finding.evidence]
    rows = warehouse.select(_CITED, {"seqs": orjson.dumps(seqs).decode()}) if seqs else []
    cited = {(row["source"], row["seq"], row["kind"]): row for row in rows}
    steps_in: dict[str, list[tuple[Finding, list[Row]]]] = defaultdict(list)
    for finding in findings:
        if steps := [cited[at] for step in finding.evidence if (at := anchor_of(step).position) in cited]:
            steps_in[steps[0]["session_id"]].append((finding, steps))
    for session_id in steps_in.keys() & stories.keys():
        _mark(stories[session_id], steps_in[session_id])
    return dict(stories)


def _mark(lines: list[Line], proofs: "Sequence[tuple[Finding, list[Row]]]") -> None:
    at_event = {event: n for n, line in enumerate(lines) for event in (line.ended, line.event_id)}
    with_id = {line.id: n for n, line in enumerate(lines) if line.id}
    starts = sorted((line.event_id, n) for n, line in enumerate(lines))

    def own_line(step: "Row") -> int | None:
        return at_event.get(step["event_id"], with_id.get(step["id"]))

    for finding, steps in proofs:
        cited = [n for step in steps if (n := own_line(step)) is not None]
        subjects = [n for n in cited if lines[n].id in proof_of(finding).about]
        line_before = starts[max(0, bisect_right(starts, (steps[-1]["event_id"], len(lines))) - 1)][1]
        place = subjects[0] if subjects else cited[-1] if cited else line_before
        lines[place] = replace(lines[place], findings=(*lines[place].findings, finding.id))
        for n in {place, *cited}:
            lines[n] = replace(lines[n], cited_by=(*lines[n].cited_by, finding.id))
