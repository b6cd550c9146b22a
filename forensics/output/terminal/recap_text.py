"""A recap at a terminal. Beside each row is the time and the line of the record that it rests on."""

from collections.abc import Sequence
from pathlib import PureWindowsPath

from rich.cells import cell_len

from forensics.model.recap import Recap
from forensics.model.results import Finding
from forensics.output.terminal.writer import Terminal
from forensics.story.recap_wording import RecapRow, recap_rows
from forensics.support.text import short_path
from forensics.support.times import local

_TONES = {"plain": "", "good": "green", "doubt": "yellow", "fault": "bold red"}
_LABEL = 12
_MOST_FILES_NAMED = 30
_NARROWEST, _WIDEST = 24, 140


def print_recap(terminal: Terminal, recap: Recap, findings: Sequence[Finding], dismissed: int, full: bool) -> None:
    rows = recap_rows(recap, findings, dismissed)
    if full:
        rows = [part for row in rows for part in _a_row_for_each_file(row)]
    paths = list(dict.fromkeys(row.record.path for row in rows if row.record))
    marks = {path: f"[{number}]" if len(paths) > 1 else "" for number, path in enumerate(paths, 1)}
    places = [_place(row, marks) for row in rows]
    room = max(_NARROWEST, min(terminal.columns, _WIDEST) - _LABEL - max(map(len, places)) - 2)
    for row, place in zip(rows, places, strict=True):
        text = _with_files_that_fit(terminal, row, room) if row.files else row.text
        first, *rest = terminal.wrapped(text, room, None if full else row.most_lines) or [""]
        gap = " " * (room - cell_len(first) + 2) if place else ""
        terminal.line((row.label.ljust(_LABEL), "bold"), (first, _TONES[row.tone]), (gap + place, "dim"))
        for line in rest:
            terminal.line(" " * _LABEL, (line, _TONES[row.tone]))
    for path, mark in marks.items():
        terminal.line((f"{mark or 'in':>{_LABEL - 1}} {short_path(path)}", "dim"))


def _a_row_for_each_file(row: RecapRow) -> list[RecapRow]:
    if not row.files:
        return [row]
    heading = RecapRow(row.label, f"{row.text.partition(':')[0]}:", row.tone)
    return [heading, *(RecapRow("", file.text, row.tone, file) for file in row.files)]


def _with_files_that_fit(terminal: Terminal, row: RecapRow, room: int) -> str:
    """Where their paths do not fit, the files go by their names alone."""
    if len(row.files) <= _MOST_FILES_NAMED and len(terminal.wrapped(row.text, room)) <= row.most_lines:
        return row.text
    heading, names = row.text.partition(":")[0], [PureWindowsPath(file.text).name for file in row.files]
    for count in range(min(len(names), _MOST_FILES_NAMED), 0, -1):
        more = f" and {len(names) - count:,} more" * (count < len(names))
        text = f"{heading}: {', '.join(names[:count])}{more} (--full lists the paths)"
        if len(terminal.wrapped(text, room)) <= row.most_lines:
            return text
    return f"{heading} (--full lists the paths)"


def _place(row: RecapRow, marks: dict[str, str]) -> str:
    if not row.record:
        return ""
    line = f"line {row.record.line}" if row.record.line else ""
    return " ".join(filter(None, [local(row.record.time, "%H:%M"), marks[row.record.path], line]))
