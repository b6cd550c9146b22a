"""What a scan says of the findings that the user has dismissed, and of those whose logs are about to be deleted."""

from forensics.formats.registry import engine_title
from forensics.output.terminal.hints import Hints
from forensics.output.terminal.writer import Terminal
from forensics.scanning.cleanup import expiring
from forensics.scanning.scan import Scan, workings_of
from forensics.support.text import counted


def dismissed_findings(scan: Scan) -> str:
    count = scan.stats.findings_dismissed
    return f"{counted(count, 'finding')} dismissed (`forensics dismiss --list`)." if count else ""


def warn_of_cleanup(terminal: Terminal, scan: Scan, hints: Hints) -> None:
    """Includes findings that `--new` hides, since their logs will be deleted too."""
    workings = workings_of(scan)
    for due in expiring(scan, (finding for finding in workings.unfiltered if finding.id not in workings.dismissed)):
        when = f"in {counted(max(round(due.days_left), 1), 'day')}" if due.days_left > 0 else "at its next start"
        logs = "the log of 1 finding" if len(due.findings) == 1 else f"the logs of {len(due.findings):,} findings"
        when = when if len(due.findings) == 1 else f"within a week, the first {when}"
        period = f"{due.cleanup.setting}: {due.cleanup.days:g}"
        terminal.paragraph(f"{engine_title(due.engine)} will delete {logs} {when} ({period}).", style="yellow")
        hints.offer(terminal, "To keep a copy", ["keep"])
