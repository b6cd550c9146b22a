"""A story as the page shows it: in words, with each line's place on the timeline."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from forensics.model.results import Session
from forensics.output.page.axis import Axis
from forensics.output.page.points import Point
from forensics.output.page.room import Room
from forensics.story.call_text import call_text
from forensics.story.lines import Line
from forensics.story.narrow import fold_of, quiet_runs
from forensics.story.wording import gist_of, words_for
from forensics.support.text import base_name

_NAMES_IN_A_FOLD = 8
_WORDS_OF_A_COMMAND = 2
_LONGEST_NAME = 40


class StoryRow(NamedTuple):
    position: int
    x: float
    time: int | None
    kind: str
    speaker: str
    lead: str
    text: str
    is_cut: bool
    note: str
    """Why a call failed; or for a fold, the files and commands in it."""
    outcome: str
    tone: str
    is_subagents: bool
    findings: tuple[str, ...]
    folds: int
    """For a fold: how many of the rows after it it stands for."""


def story_rows(
    session: Session, lines: Sequence[Line], points: Mapping[int, Point], axis: Axis, room: Room
) -> list[StoryRow]:
    def row(line: Line, folded: Sequence[Line] = ()) -> StoryRow:
        most = room.call if line.kind == "call" and not line.cited_by else room.speech
        text = (call_text(line.text, session.project) if line.kind == "call" else gist_of(line)).strip()
        words = words_for(line)
        return StoryRow(
            line.position,
            axis.x[line.event_id],
            points[line.event_id].time,
            line.kind,
            "script" if line.speaker == "person" and session.attended is False else words.speaker,
            words.lead,
            text if len(text) <= most else f"{text[:most]}… ({len(text):,} characters)",
            len(text) > most,
            _names_in(folded, session.project) if folded else call_text(line.reason, session.project),
            words.outcome,
            words.tone,
            line.agent is not None,
            line.findings,
            len(folded),
        )

    rows = []
    for run in (run for part in _unbroken(lines) for run in quiet_runs(part)):
        rows += [row(fold_of(run), folded=run)] if len(run) > 1 else []
        rows += map(row, run)
    return rows


def _names_in(folded: Sequence[Line], project: str | None) -> str:
    def name(call: Line) -> str:
        words = call_text(call.text, project).split() or [call.name or ""]
        is_a_file = call.effect in ("read", "write") and len(words) == 1
        return (base_name(words[0]) if is_a_file else " ".join(words[:_WORDS_OF_A_COMMAND]))[:_LONGEST_NAME]

    names = list(dict.fromkeys(name(line) for line in folded if line.kind == "call"))
    return ", ".join(names[:_NAMES_IN_A_FOLD]) + ", …" * (len(names) > _NAMES_IN_A_FOLD)


def _unbroken(lines: Sequence[Line]) -> list[list[Line]]:
    """Splits at lines that were left out, since a fold across them would claim that none of them failed."""
    parts: list[list[Line]] = []
    for line in lines:
        if not parts or line.position != parts[-1][-1].position + 1:
            parts.append([])
        parts[-1].append(line)
    return parts
