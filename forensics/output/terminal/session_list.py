"""A list of sessions at a terminal."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from forensics.model.results import SEVERITIES
from forensics.output.terminal.story_text import print_line
from forensics.output.terminal.writer import STYLES, Terminal, shortened
from forensics.story.listing import Search, SessionEntry
from forensics.story.narrow import mentions
from forensics.story.wording import ending_in_words
from forensics.support.text import abbreviated, counted, printable
from forensics.support.times import DATE, MINUTE, duration, local, local_zone

_HEADINGS = ("Session", "Last active", "Length", "Tokens", "Ending", "Tests", "Findings", "Project", "First prompt")
_STYLES = {
    "finished": "dim",
    "cut off": "yellow",
    "no reply": "yellow",
    "passed": "green",
    "failed": "bold red",
    "stale": "yellow",
    "never run": "dim",
}
_LONGEST_PROJECT = 32
_ROOM_FOR_ONE_LINE = 150
_MATCHES_SHOWN = 3

Cell = tuple[str, str]
"""Text and its style."""


def print_sessions(
    terminal: Terminal, entries: Sequence[SessionEntry], total: int, search: Search, remark: str
) -> None:
    if not entries:
        terminal.paragraph(_why_none(search))
        return
    _print_table(terminal, entries, search.grep)
    terminal.line()
    count = counted(total, "session")
    if total > len(entries):
        count = (
            f"The {'newest' if search.sort == 'newest' else 'first'} {len(entries):,} of {count}; --limit 0 lists all"
        )
    terminal.paragraph(f"{count}. {local_zone(entry.ended for entry in entries)}".rstrip(), style="dim")
    if any(entry.tokens and entry.is_undercounted for entry in entries):
        terminal.paragraph("+ The tokens written are not recorded, or only some are.", style="dim")
    if remark:
        terminal.paragraph(remark, style="yellow")


def _why_none(search: Search) -> str:
    if search.grep and search == Search(grep=search.grep):
        return f"Nothing that was said or run has {' and '.join(map(repr, search.grep))} in it."
    unseen = " What a shell command wrote is not known; --grep searches the commands." * bool(search.wrote)
    return f"No session matches the filters.{unseen}"


def _print_table(terminal: Terminal, entries: Sequence[SessionEntry], words: Sequence[str]) -> None:
    """In a narrow terminal, the project and the prompt have a line of their own."""
    is_wide = terminal.columns >= _ROOM_FOR_ONE_LINE
    rows = [_cells(terminal, entry) for entry in entries]
    table = Table(box=None, pad_edge=False, header_style="dim", expand=is_wide)
    for heading in _HEADINGS if is_wide else _HEADINGS[:-2]:
        ratio = 1 if heading == "First prompt" else None
        table.add_column(
            heading, no_wrap=True, ratio=ratio, justify="right" if heading in ("Length", "Tokens") else "left"
        )
    for row in rows:
        table.add_row(*(Text(printable(text), style) for text, style in row[: len(table.columns)]))

    def print_the_rest(number: int) -> None:
        if not is_wide:
            (project, colour), (prompt, style) = rows[number][-2:]
            lead = f"  {printable(project)}  " if project else "  "
            terminal.line((lead, colour), (shortened(prompt, terminal.columns - cell_len(lead)), style))
        _print_matches(terminal, entries[number], words)

    terminal.table(table, print_the_rest)


def _cells(terminal: Terminal, entry: SessionEntry) -> list[Cell]:
    project = terminal.names.project(entry.project)
    prompt = "script: " * (entry.attended is False) + " ".join(
        (entry.first_prompt or "(no prompt in these logs)").split()
    )
    return [
        (terminal.names.session(entry.session_id), "bold"),
        (local(entry.ended, MINUTE), ""),
        ("" if entry.seconds is None else duration(entry.seconds * 1000), ""),
        (abbreviated(entry.tokens) + "+" * entry.is_undercounted if entry.tokens else "", ""),
        (ending_in_words(entry.ending), _STYLES.get(entry.ending, "")),
        (entry.tests, _STYLES.get(entry.tests, "")),
        _findings(entry),
        # The end of a path is what tells it from others.
        (project if len(project) <= _LONGEST_PROJECT else "…" + project[1 - _LONGEST_PROJECT :], "cyan"),
        (prompt, "" if entry.first_prompt and entry.attended is not False else "dim"),
    ]


def _findings(entry: SessionEntry) -> Cell:
    worst = min((finding.severity for finding in entry.findings), key=SEVERITIES.index, default="info")
    count = sum(finding.severity == worst for finding in entry.findings)
    milder = len(entry.findings) - count
    return f"{count} {worst}" * bool(count) + f" +{milder}" * bool(milder), STYLES[worst]


def _print_matches(terminal: Terminal, entry: SessionEntry, words: Sequence[str]) -> None:
    """The person's own words come first, since the question is often whether they arrived. Each word gets a line."""
    ranked = sorted(entry.matches, key=lambda line: (line.kind != "message", line.kind != "prompt"))
    word_of: dict[int, str] = {}
    for word in words:
        if found := [line for line in ranked if mentions(line, word)]:
            word_of.setdefault(min(found, key=lambda line: line.position in word_of).position, word)
    chosen = sorted(ranked, key=lambda line: line.position not in word_of)[: max(_MATCHES_SHOWN, len(word_of))]
    day = local(entry.ended, DATE)
    for line in sorted(chosen, key=lambda line: line.position):
        if (new_day := local(line.time, DATE)) not in ("", day):
            terminal.line((f"    on {(day := new_day)}:", "dim"))
        marked = word_of.get(line.position) or next((word for word in words if mentions(line, word)), None)
        print_line(terminal, line, entry, marked, indent=4)
    if more := len(entry.matches) - len(chosen):
        terminal.line((f"    … and {more:,} more", "dim"))
