"""A story as the page shows it: in words, with each line's place on the timeline."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from forensics.output.page.axis import Axis
from forensics.output.page.points import Point
from forensics.output.page.room import Room
from forensics.story.lines import Line
from forensics.story.narrow import fold_of, quiet_runs
from forensics.story.wording import gist_of, words_for


class StoryRow(NamedTuple):
    position: int
    x: float
    time: int | None
    kind: str
    speaker: str
    lead: str
    text: str
    outcome: str
    tone: str
    is_subagents: bool
    findings: tuple[str, ...]
    folds: int
    """For a fold: how many of the rows after it it stands for."""


def story_rows(lines: Sequence[Line], points: Mapping[int, Point], axis: Axis, room: Room) -> list[StoryRow]:
    def row(line: Line, folds: int = 0) -> StoryRow:
        most = room.call if line.kind == "call" and not line.cited_by else room.speech
        text, words = gist_of(line).strip(), words_for(line)
        return StoryRow(
            line.position,
            axis.x[line.event_id],
            points[line.event_id].time,
            line.kind,
            words.speaker,
            words.lead,
            text if len(text) <= most else f"{text[:most]}… ({len(text):,} characters)",
            words.outcome,
            words.tone,
            line.agent is not None,
            line.findings,
            folds,
        )

    rows = []
    for run in (run for part in _unbroken(lines) for run in quiet_runs(part)):
        rows += [row(fold_of(run), folds=len(run))] if len(run) > 1 else []
        rows += map(row, run)
    return rows


def _unbroken(lines: Sequence[Line]) -> list[list[Line]]:
    """A fold must not say that nothing failed among lines that were left out."""
    parts: list[list[Line]] = []
    for line in lines:
        if not parts or line.position != parts[-1][-1].position + 1:
            parts.append([])
        parts[-1].append(line)
    return parts
