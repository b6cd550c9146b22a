from typing import Annotated, Literal

from forensics.cli.common import option
from forensics.cli.output import console, emit, has_reader_gone, note
from forensics.cli.request import FINDING_FILTERS, SETTINGS, Request, with_request


@with_request("paths", *FINDING_FILTERS, "session", *SETTINGS)
def watch(
    request: Request,
    format: Annotated[Literal["text", "jsonl"], option("--format", help="Default: text.")] = "text",
    notify: Annotated[bool, option("--notify", help="Also raise a desktop notification.")] = False,
) -> None:
    """Follow live logs, and print each finding that is new or has got worse. It ends at Ctrl-C or a closed pipe.

    \b
    forensics watch
    forensics watch --notify --min-severity medium
    forensics watch captures --format jsonl --min-severity high
    """
    from forensics.output.data import findings_as_jsonl
    from forensics.output.notification import notify_of
    from forensics.output.terminal.writer import Terminal
    from forensics.scanning.scan import workings_of
    from forensics.scanning.watch import watch as follow
    from forensics.support.ci_jobs import safe_if_in_a_job
    from forensics.support.text import counted

    terminal, updates = Terminal(console()), follow(request.paths, request.options)
    scan, _ = next(updates)
    request.say_what_was_found(scan)
    earlier = f" `forensics scan` shows the {counted(len(scan.findings), 'finding')} so far." if scan.findings else ""
    note(f"Watching {counted(scan.stats.sessions, 'session')} for new findings.{earlier}")
    for scan, findings in updates:
        findings = safe_if_in_a_job(findings)
        if format == "jsonl":
            emit(findings_as_jsonl(findings))
        for finding in findings if format == "text" else ():
            terminal.finding(finding, workings_of(scan).rules[finding.rule])
        if notify and findings and not notify_of(findings, workings_of(scan).rules):
            note("No desktop notification could be raised. On Linux it needs `notify-send` and a desktop session.")
        if has_reader_gone():
            return
