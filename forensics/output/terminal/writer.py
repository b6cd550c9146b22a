"""Writes for a person at a terminal: lines, wrapped prose, and a finding as a short proof."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from forensics.formats.registry import engine_title
from forensics.judging.releases import known_releases
from forensics.judging.rule import Rule
from forensics.model.results import Evidence, Finding
from forensics.output.names import Names
from forensics.support.text import base_name, counted, location, printable, short_path
from forensics.support.times import DATE, local, local_to_the_millisecond

STYLES = {"high": "bold red", "medium": "bold yellow", "low": "cyan", "info": "dim"}
_QUOTED_IN_SUMMARY = 90
_MOST_STEPS = 10
_ROOM_FOR_WHOLE_NAMES = 130
_WIDEST_PROSE = 140
_WIDTH_OF_A_PIPE = 240
_LINE_END = Segment.line()

Part = str | tuple[str, str]
"""Text, or text and its style."""


class Terminal:
    def __init__(self, console: Console, names: Names | None = None) -> None:
        self._console = console
        self._width = min(console.width, _WIDEST_PROSE) if console.is_terminal else 0
        self.columns = console.width if console.is_terminal else _WIDTH_OF_A_PIPE
        self.names = names or Names([])
        self._held: list[Segment] | None = None
        self._style = cache(console.get_style)

    def line(self, *parts: Part) -> None:
        pieces = [(part, "none") if isinstance(part, str) else part for part in parts]
        segments = [Segment(printable(text), self._style(style or "none")) for text, style in pieces if text]
        segments.append(_LINE_END)
        if self._held is None:
            self._console.print(Segments(segments), crop=False)
        else:
            self._held += segments

    @contextmanager
    def lines_at_once(self) -> Iterator[None]:
        """Holds lines and paragraphs back until the end. Printing a line costs far more than making it."""
        self._held = []
        try:
            yield
        finally:
            held, self._held = self._held, None
            self._console.print(Segments(held), crop=False)

    def paragraph(self, text: str, indent: int = 0, style: str = "", most_lines: int | None = None) -> None:
        for line in self._wrapped(text, indent, most_lines):
            self.line((" " * indent + line, style))

    def table(self, table: Table, after_row: Callable[[int], None]) -> None:
        """For a table with a heading and one line a row. Other lines can be written after each row."""
        lines = self._console.render_lines(table, self._console.options.update_width(self.columns), pad=False)
        for number, segments in enumerate(lines, -1):
            text = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            text.rstrip()
            self._console.print(text, soft_wrap=True)
            if number >= 0:
                after_row(number)

    def height_of(self, draw: Callable[[], None]) -> int:
        """How many lines `draw` would write."""
        with self._console.capture() as capture:
            draw()
        return capture.get().count("\n")

    def finding(self, finding: Finding, rule: Rule, most_quoted_lines: int | None = None) -> None:
        where = [
            self.names.owner(finding.owner),
            self.names.project(finding.project),
            self.names.session(finding.session_id),
            engine_title(finding.engine, finding.engine_version),
        ]
        title = [
            (finding.severity, STYLES[finding.severity]),
            (f"  {finding.confidence}  ", ""),
            (rule_label(finding), "bold"),
            (f"  {finding.id[:8]}", ""),
        ]
        context = "  " + " · ".join(filter(None, [*where, local(finding.time, DATE)]))
        if self._width and sum(len(text) for text, _ in title) + cell_len(context) > self.columns:
            self.line(*title)
            title = []
        self.line(*title, (context, "dim"))
        self.paragraph(finding.summary, 2)
        if finding.quote and (len(finding.quote) > _QUOTED_IN_SUMMARY or "\n" in finding.quote):
            self._quote(finding.quote, most_quoted_lines)
        self._proof(finding.evidence)
        if finding.doubt:
            self.paragraph(f"Not proven: {finding.doubt}", 2, "yellow")
        if releases := known_releases(rule, finding.engine, finding.engine_version):
            self.paragraph(releases, 2)
        if finding.remedy:
            self.paragraph(finding.remedy, 2, "green")
        self.line()

    def _quote(self, text: str, most_lines: int | None) -> None:
        lines = text.split("\n")  # not wrapped, so that they can be copied and sent again
        for line in lines[:most_lines]:
            self.line(("    │ ", "dim"), (shortened(line, 3 * self.columns) if most_lines else line, "italic"))
        if most_lines and len(lines) > most_lines:
            self.line(
                (f"    … and {counted(len(lines) - most_lines, 'line')} more, which `forensics show` prints", "dim")
            )

    def _proof(self, evidence: Sequence[Evidence]) -> None:
        left_out = max(0, len(evidence) - _MOST_STEPS)
        evidence = [*evidence[: _MOST_STEPS - 2], *evidence[-2:]] if left_out else evidence
        places = [self._place(step) for step in evidence]
        times = [local_to_the_millisecond(step.time) for step in evidence]
        day = next(filter(None, (local(step.time, DATE) for step in evidence)), "")
        for step, place, time in zip(evidence, places, times, strict=True):
            if left_out and step is evidence[-2]:
                self.line((f"    … {counted(left_out, 'more step')}, which --format json lists", "dim"))
            if (new_day := local(step.time, DATE)) not in ("", day):
                self.line((f"    on {(day := new_day)}:", "dim"))
            lead = f"    {place:{max(map(len, places))}}  " + (f"{time:12}  " if any(times) else "")
            first, *rest = self._wrapped(step.note, len(lead))
            self.line((lead, "dim"), first)
            for line in rest:
                self.line(" " * len(lead) + line)
        for path in dict.fromkeys(step.path for step in evidence):
            self.line((f"    in {short_path(path)}", "dim"))

    def _place(self, step: Evidence) -> str:
        name = printable(base_name(step.path))
        if len(name) > (20 if 0 < self._width < _ROOM_FOR_WHOLE_NAMES else 48):
            name = name[:8] + "…" + os.path.splitext(name)[1][:7]
        return location(name, step.line)

    def _wrapped(self, text: str, indent: int, most_lines: int | None = None) -> list[str]:
        return [text] if self._width - indent < 24 else self.wrapped(text, self._width - indent, most_lines)

    def wrapped(self, text: str, room: int, most_lines: int | None = None) -> list[str]:
        lines = [line.plain.rstrip() for line in Text(printable(text)).wrap(self._console, room, overflow="fold")]
        if most_lines and len(lines) > most_lines:
            lines[most_lines - 1 :] = [shortened(" ".join(lines[most_lines - 1 :]), room)]
        return lines


def rule_label(finding: Finding) -> str:
    return f"{finding.rule} (preview)" if finding.preview else finding.rule


def shortened(text: str, columns: int) -> str:
    """On one line, and no wider than that."""
    shown = printable(text[: 4 * max(columns, 1)])
    width = len(shown) if shown.isascii() else cell_len(shown)
    return shown if width <= columns else set_cell_size(shown, max(columns - 1, 0)).rstrip() + "…"
