"""A recap at a terminal. Beside each row is the time and the line of the record that it rests on."""

from collections.abc import Sequence

from rich.cells import cell_len

from forensics.model.recap import Recap
from forensics.model.results import Finding
from forensics.output.terminal.writer import Terminal
from forensics.story.recap_wording import RecapRow, recap_rows
from forensics.support.text import short_path
from forensics.support.times import local

_TONES = {"plain": "", "good": "green", "doubt": "yellow", "fault": "bold red"}
_LABEL = 12
_NARROWEST, _WIDEST = 24, 140


def print_recap(terminal: Terminal, recap: Recap, findings: Sequence[Finding], dismissed: int) -> None:
    rows = recap_rows(recap, findings, dismissed)
    paths = list(dict.fromkeys(row.record.path for row in rows if row.record))
    marks = {path: f"[{number}]" if len(paths) > 1 else "" for number, path in enumerate(paths, 1)}
    places = [_place(row, marks) for row in rows]
    room = max(_NARROWEST, min(terminal.columns, _WIDEST) - _LABEL - max(map(len, places)) - 2)
    for row, place in zip(rows, places, strict=True):
        first, *rest = terminal.wrapped(row.text, room, row.most_lines)
        gap = " " * (room - cell_len(first) + 2) if place else ""
        terminal.line((row.label.ljust(_LABEL), "bold"), (first, _TONES[row.tone]), (gap + place, "dim"))
        for line in rest:
            terminal.line(" " * _LABEL, (line, _TONES[row.tone]))
    for path, mark in marks.items():
        terminal.line((f"{mark or 'in':>{_LABEL - 1}} {short_path(path)}", "dim"))


def _place(row: RecapRow, marks: dict[str, str]) -> str:
    if not row.record:
        return ""
    line = f"line {row.record.line}" if row.record.line else ""
    return " ".join(filter(None, [local(row.record.time, "%H:%M"), marks[row.record.path], line]))
