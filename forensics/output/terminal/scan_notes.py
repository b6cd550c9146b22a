"""What a scan's text says besides its findings: how much was read, what could not be checked, and what was wrong."""

from collections.abc import Sequence

from forensics.formats.registry import engine_title
from forensics.model.results import Coverage, Problem
from forensics.output.causes import failure_in_words, release_in_words
from forensics.output.names import Names
from forensics.output.terminal.writer import Terminal
from forensics.query.rates import worse_releases
from forensics.scanning.scan import Scan
from forensics.support.text import counted, location, short_path, size


def headline(terminal: Terminal, scan: Scan, only_new: bool) -> None:
    stats, proven = scan.stats, sum(finding.confidence == "proven" for finding in scan.findings)
    noun = "new finding" if only_new else "finding"
    found = f"{counted(len(scan.findings), noun)} ({proven:,} proven)" if scan.findings else f"No {noun}s"
    said = f"{found} in {counted(stats.sessions, 'session')}" if stats.sessions else "No session matches the filters"
    unread = f", but {counted(stats.files_unreadable, 'file')} could not be read" if stats.files_unreadable else ""
    read = f"  {counted(stats.files, 'file')}, {size(stats.bytes)}, {stats.seconds:.1f} s"
    terminal.line((said, "bold"), (unread, "bold yellow"), (read, "dim"))


def hidden_findings(scan: Scan, only_new: bool) -> str:
    count = scan.stats.findings_suppressed
    how = "shown before, or hidden" if only_new else "hidden"
    return f"{counted(count, 'finding')} {how} by a baseline or a suppression." if count else ""


def patterns_in(scan: Scan, names: Names, most: int | None = None) -> list[str]:
    """What only many sessions together show: releases that are worse, and tools that keep failing."""
    releases = [release_in_words(worse, engine_title(worse.engine, worse.version)) for worse in worse_releases(scan)]
    failures = [failure_in_words(failure, names.has_several_owners) for failure in scan.tool_failures]
    patterns = []
    for sentences in (releases, failures):
        patterns += sentences[:most]
        if most and sentences[most:]:
            patterns[-1] += f" --limit 0 lists {len(sentences) - most:,} more."
    return patterns


def gaps_in(scan: Scan) -> list[Coverage]:
    return [entry for entry in scan.coverage if entry.sessions_not_checkable or entry.undecided]


def explain_gaps(terminal: Terminal, scan: Scan, gaps: Sequence[Coverage]) -> None:
    found = {finding.rule for finding in scan.findings}
    groups: dict[tuple[str, str], list[str]] = {}
    for entry in gaps:
        groups.setdefault((_extent(entry, entry.rule in found), entry.why), []).append(entry.rule)
    for (extent, why), rules in groups.items():
        terminal.paragraph(f"{', '.join(rules)}: {extent}", 2)
        terminal.paragraph(why, 4, "dim")


def list_problems(terminal: Terminal, problems: Sequence[Problem], most: int) -> None:
    if problems:
        rest = "  --format json lists them all" if len(problems) > most else ""
        terminal.line((counted(len(problems), "problem"), "bold yellow"), (rest, "dim"))
    for problem in problems[:most]:
        terminal.line(f"  {location(short_path(problem.path), problem.line)}")
        terminal.paragraph(problem.message, 4, "dim")


def _extent(entry: Coverage, has_findings: bool) -> str:
    """How much a rule could not check. It may still have findings in those sessions."""
    parts = []
    if entry.sessions_not_checkable and not entry.sessions_checked:
        parts.append("there may be more than was found" if has_findings else "not checkable here")
    elif entry.sessions_not_checkable:
        total = entry.sessions_checked + entry.sessions_not_checkable
        parts.append(f"not checkable in {entry.sessions_not_checkable:,} of {total:,} sessions")
    return ", ".join(parts + [f"{entry.undecided:,} undecided"] * bool(entry.undecided))
