"""A list of sessions at a terminal."""

from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from forensics.model.results import SEVERITIES
from forensics.output.terminal.story_text import print_line
from forensics.output.terminal.writer import STYLES, Terminal, shortened
from forensics.story.listing import SessionEntry
from forensics.support.text import counted, printable
from forensics.support.times import DATE, MINUTE, local, local_zone

_HEADINGS = ("Session", "Last active", "Project", "Ending", "Findings")
_ENDINGS = {"finished": "dim", "stopped": "", "cut off": "yellow", "still open": ""}
_LONGEST_PROJECT = 24
_ROOM_FOR_ONE_LINE = 120
_MATCHES_SHOWN = 3


def print_sessions(terminal: Terminal, entries: Sequence[SessionEntry], total: int, grep: str | None) -> None:
    if not entries:
        terminal.prose(
            f"Nothing that was said or run has {grep!r} in it." if grep else "No session is left by the filters."
        )
        return
    is_wide = terminal.columns >= _ROOM_FOR_ONE_LINE
    table = Table(box=None, pad_edge=False, header_style="dim", expand=is_wide)
    for heading in _HEADINGS:
        table.add_column(heading, no_wrap=True)
    if is_wide:
        table.add_column("First prompt", no_wrap=True, ratio=1)
    for entry in entries:
        cells = [*_cells(terminal, entry), _prompt(entry)][: len(table.columns)]
        table.add_row(*(Text(printable(text), style) for text, style in cells))

    def print_the_rest(row: int) -> None:
        if not is_wide:
            prompt, style = _prompt(entries[row])
            terminal.line("  ", (shortened(prompt, terminal.columns - 2), style))
        _print_matches(terminal, entries[row], grep)

    terminal.table(table, print_the_rest)
    terminal.line()
    count = f"The newest {len(entries):,} of {total:,} sessions; --limit 0 lists all" if total > len(entries) else ""
    zone = local_zone(entry.ended for entry in entries)
    terminal.prose(f"{count or counted(total, 'session')}. {zone}".rstrip(), style="dim")


def _cells(terminal: Terminal, entry: SessionEntry) -> list[tuple[str, str]]:
    id, project = terminal.names.session(entry.session_id), terminal.names.project(entry.project)
    worst = sum(finding.severity == _worst(entry) for finding in entry.findings)
    milder = len(entry.findings) - worst
    findings = f"{worst} {_worst(entry)}" * bool(worst) + f" +{milder}" * bool(milder)
    return [
        (id, "bold"),
        (local(entry.ended, MINUTE), ""),
        (_end_of(project, _LONGEST_PROJECT), "cyan"),
        (entry.ending, _ENDINGS[entry.ending]),
        (findings, STYLES[_worst(entry)]),
    ]


def _prompt(entry: SessionEntry) -> tuple[str, str]:
    return (" ".join(entry.first_prompt.split()), "") if entry.first_prompt else ("(no prompt in these logs)", "dim")


def _worst(entry: SessionEntry) -> str:
    return min((finding.severity for finding in entry.findings), key=SEVERITIES.index, default="info")


def _end_of(project: str, width: int) -> str:
    """The end of a path is what tells it from others."""
    return project if len(project) <= width else "…" + project[1 - width :]


def _print_matches(terminal: Terminal, entry: SessionEntry, grep: str | None) -> None:
    """The person's own words come first, since the question is often whether they arrived."""
    chosen = sorted(entry.matches, key=lambda line: (line.kind != "message", line.kind != "prompt"))[:_MATCHES_SHOWN]
    day = local(entry.ended, DATE)
    for line in sorted(chosen, key=lambda line: line.position):
        if (new_day := local(line.time, DATE)) not in ("", day):
            terminal.line((f"    on {(day := new_day)}:", "dim"))
        print_line(terminal, line, entry, grep, indent=4)
    if more := len(entry.matches) - len(chosen):
        terminal.line((f"    … and {more:,} more", "dim"))
