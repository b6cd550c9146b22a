"""A scan as a list: worst first, each finding a short proof, then totals and coverage."""

from collections import Counter

from forensics.model.results import SEVERITIES, Finding
from forensics.output.terminal import reminders, scan_notes
from forensics.output.terminal.hints import Hints
from forensics.output.terminal.writer import STYLES, Terminal, rule_label
from forensics.scanning.scan import Scan, workings_of
from forensics.support.text import counted
from forensics.support.times import local_zone

_PROBLEMS_SHOWN = 8


def print_list(terminal: Terminal, scan: Scan, limit: int, hints: Hints, only_new: bool) -> list[Finding]:
    """Returns the findings that it showed."""
    shown = sorted(scan.findings, key=lambda finding: finding.preview)[: limit or None]
    for finding in shown:
        terminal.finding(finding, workings_of(scan).rules[finding.rule])
    if hidden := len(scan.findings) - len(shown):
        terminal.paragraph(f"… and {hidden:,} more. See them all with --limit 0, --report FILE.html or --format json.")
        terminal.line()
    scan_notes.headline(terminal, scan, only_new)
    _count_by_rule(terminal, scan)
    hidden_ones = scan_notes.hidden_findings(scan, only_new), reminders.dismissed_findings(scan)
    for aside in filter(None, [*hidden_ones, *_left_unread(scan)]):
        terminal.paragraph(aside, 2, "dim")
    if zone := local_zone(finding.time for finding in shown):
        terminal.paragraph(zone, 2, "dim")
    for pattern in [] if only_new else scan_notes.patterns_in(scan, terminal.names):
        terminal.paragraph(pattern, 2, "yellow")
    reminders.warn_of_cleanup(terminal, scan, hints)
    terminal.line()
    _coverage(terminal, scan)
    scan_notes.list_problems(terminal, scan.problems, _PROBLEMS_SHOWN)
    if shown:
        terminal.line()
        hints.offer_evidence(terminal, shown[0])
    return shown


def _count_by_rule(terminal: Terminal, scan: Scan) -> None:
    by_rule: dict[str, Counter[str]] = {}
    for finding in scan.findings:
        by_rule.setdefault(rule_label(finding), Counter())[finding.severity] += 1
    for rule, counts in by_rule.items():
        parts = [(f"  {counts[level]:,} {level}", STYLES[level]) for level in SEVERITIES if counts[level]]
        terminal.line(f"  {rule:{max(map(len, by_rule))}}", *parts)


def _left_unread(scan: Scan) -> list[str]:
    skipped, unknown = scan.stats.files_skipped, len(scan.stats.unknown)
    kinds = "1 record type or field" if unknown == 1 else f"{unknown:,} record types or fields"
    return [
        f"{counted(skipped, 'file')} skipped as empty or not a log." if skipped else "",
        f"{kinds} that no reader knows, listed in --format json." if unknown else "",
    ]


def _coverage(terminal: Terminal, scan: Scan) -> None:
    """Explains each large gap in coverage. Small ones share a paragraph, so that they do not bury the findings."""
    if not scan.sessions:
        return
    gaps = scan_notes.gaps_in(scan)
    small = [entry for entry in gaps if not entry.undecided and entry.sessions_not_checkable < entry.sessions_checked]
    terminal.line(("Coverage", "bold"))
    if whole := len(scan.coverage) - len(gaps):
        terminal.paragraph(f"{counted(whole, 'rule')} checked every session.", 2)
    scan_notes.explain_gaps(terminal, scan, [entry for entry in gaps if entry not in small])
    if small:
        counts = ", ".join(f"{entry.rule} ({entry.sessions_not_checkable:,})" for entry in small)
        terminal.paragraph(f"Not checkable in some sessions: {counts}.", 2)
        terminal.paragraph("--report and --format json say why.", 4, "dim")
