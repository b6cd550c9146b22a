from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from forensics.cli import common
from forensics.cli.common import option
from forensics.cli.output import emit, has_lost_output, note
from forensics.cli.request import FINDING_FILTERS, SESSION_FILTERS, SETTINGS, Request, with_request
from forensics.errors import ForensicsError
from forensics.model.results import Finding, is_at_least
from forensics.support.ci_jobs import safe_if_in_a_job
from forensics.support.text import counted, short_path

if TYPE_CHECKING:
    from forensics.output.terminal.hints import Hints
    from forensics.scanning.scan import Scan

Format = Literal["text", "json", "jsonl", "csv", "markdown", "github"]
_GATE = ("fail_on", "require", "baseline")


@with_request("paths", *FINDING_FILTERS, *SESSION_FILTERS, *_GATE, *SETTINGS, "no_cache", "jobs", "scheduler")
def scan(
    request: Request,
    format: Annotated[Format, option("--format", help="How to print the result. Default: text.")] = "text",
    report: Annotated[Path | None, option("--report", metavar="FILE.html", help="Also write a page.")] = None,
    redact: common.Redact = False,
    in_browser: common.Open = False,
    limit: Annotated[
        int | None, option("--limit", metavar="N", help="List this many findings in place of the digest; 0 for all.")
    ] = None,
    only_new: Annotated[bool, option("--new", help="Only what is new, or worse, since the last --new.")] = False,
    update_baseline: Annotated[bool, option("--update-baseline", help="Add the findings to --baseline.")] = False,
) -> None:
    """Find the faults in agent logs.

    \b
    forensics scan
    forensics scan --new
    forensics scan ~/.claude/projects --since 7d --report report.html
    claude -p --output-format stream-json --verbose "..." | forensics scan - --fail-on high
    """
    from forensics.output import ci, data
    from forensics.scanning.baseline import add_to_baseline
    from forensics.scanning.scan import hiding, workings_of
    from forensics.scanning.seen import Seen, remember

    baseline, threshold = request.options.baseline, request.options.fail_on
    if update_baseline and not baseline:
        raise ForensicsError("--update-baseline needs --baseline FILE.")
    if (redact or in_browser) and not report:
        raise ForensicsError("--redact and --open are about the page, so they need --report FILE.html.")
    if limit is not None and limit < 0:
        raise ForensicsError("--limit must be 0 or more.")

    result = request.scan(baseline=None, hides_dismissed=False) if update_baseline else request.scan()
    if baseline and update_baseline:
        add_to_baseline(baseline, result.findings)
        note(f"Accepted {len(result.findings):,} findings into {baseline}")
        result = hiding(result, lambda _: True)
    if only_new:
        result = hiding(result, Seen.stored().covers)
    as_read, result = result, safe_if_in_a_job(result)

    shown = result.findings
    if format == "text":
        shown = _print_text(result, limit, request.hints(result), only_new)
    elif format == "json":
        emit(data.to_json(result.to_dict(), indent=True))
    elif format == "markdown":
        summary, shown = ci.job_summary(result)
        emit(summary)
    elif format == "github":
        emit(ci.annotations(result))
    else:
        emit(data.scan_as_csv(result) if format == "csv" else data.findings_as_jsonl(result.findings))
        common.warn_of_problems(result)
    if report:
        common.write_page(as_read, report, redact, in_browser, every_session=bool(request.options.session))
    if only_new and not has_lost_output():
        try:
            remember(shown)
        except ForensicsError as error:
            note(f"{error} The next --new will repeat these.")
        if left := len(result.findings) - len(shown):
            note(f"Only counted, and so still new: {counted(left, 'finding')}. `--new --limit 0` lists them all.")
    for reason in result.unmet:
        note(f"Required: {reason}")
    if result.unmet or (threshold and any(is_at_least(finding.severity, threshold) for finding in result.findings)):
        raise typer.Exit(1)
    if threshold and (unread := workings_of(result).not_read_whole):
        some = "".join(f"\n  {short_path(path)}" for path in unread[:5])
        raise ForensicsError(f"--fail-on cannot pass: {counted(len(unread), 'file')} could not be read whole.{some}")


def _print_text(result: "Scan", limit: int | None, hints: "Hints", only_new: bool) -> list[Finding]:
    from forensics.output.terminal.digest import Digest
    from forensics.output.terminal.finding_list import print_list

    terminal = common.terminal_for(result)
    if limit is None:
        Digest(terminal, result, hints, only_new).print()
        return result.findings
    return print_list(terminal, result, limit, hints, only_new)
