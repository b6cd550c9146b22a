"""A list of sessions at a terminal."""

from collections.abc import Sequence

from rich.cells import cell_len

from forensics.model.results import SEVERITIES
from forensics.output.terminal.story_text import print_line
from forensics.output.terminal.writer import STYLES, Terminal, padded, shortened
from forensics.story.listing import SessionEntry
from forensics.support.text import counted, printable
from forensics.support.times import DATE, MINUTE, local, local_zone

_HEADINGS = ("Session", "Last active", "Project", "Ending", "Findings")
_ENDINGS = {"finished": "dim", "stopped": "", "cut off": "yellow", "still open": ""}
_LONGEST_PROJECT = 32
_ROOM_FOR_A_PROMPT = 40
_MATCHES_SHOWN = 3
_GAP = "  "


def print_sessions(terminal: Terminal, entries: Sequence[SessionEntry], total: int, grep: str | None) -> None:
    if not entries:
        terminal.prose(
            f"Nothing that was said or run has {grep!r} in it." if grep else "No session is left by the filters."
        )
        return
    rows = [_cells(terminal, entry) for entry in entries]
    widths = [max(cell_len(printable(text)) for text in column) for column in zip(_HEADINGS, *rows, strict=True)]
    others = sum(widths) - widths[2] + len(_GAP) * len(widths)
    widths[2] = max(len(_HEADINGS[2]), min(widths[2], _LONGEST_PROJECT, terminal.columns - others))
    room = terminal.columns - others - widths[2]
    is_wide = room >= _ROOM_FOR_A_PROMPT
    headings = [padded(text, width) for text, width in zip(_HEADINGS, widths, strict=True)]
    terminal.line((_GAP.join([*headings, "First prompt" * is_wide]).rstrip(), "dim"))
    for entry, row in zip(entries, rows, strict=True):
        row[2] = _end_of(row[2], widths[2])
        styles = ["bold", "", "cyan", _ENDINGS[entry.ending], STYLES[_worst(entry)]]
        cells = [(padded(text, width) + _GAP, style) for text, width, style in zip(row, widths, styles, strict=True)]
        prompt = " ".join((entry.first_prompt or "(no prompt in these logs)").split())
        if not is_wide:
            terminal.line(*cells[:-1], (row[-1], styles[-1]))
            cells, room = [(_GAP, "")], terminal.columns - len(_GAP)
        terminal.line(*cells, (shortened(prompt, room), "" if entry.first_prompt else "dim"))
        _print_matches(terminal, entry, grep)
    terminal.line()
    count = f"The newest {len(entries):,} of {total:,} sessions; --limit 0 lists all" if total > len(entries) else ""
    zone = local_zone(entry.ended for entry in entries)
    terminal.prose(f"{count or counted(total, 'session')}. {zone}".rstrip(), style="dim")


def _cells(terminal: Terminal, entry: SessionEntry) -> list[str]:
    id, project = terminal.names.session(entry.session_id), terminal.names.project(entry.project)
    worst = sum(finding.severity == _worst(entry) for finding in entry.findings)
    milder = len(entry.findings) - worst
    findings = f"{worst} {_worst(entry)}" * bool(worst) + f" +{milder}" * bool(milder)
    return [id, local(entry.ended, MINUTE), project, entry.ending, findings]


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
