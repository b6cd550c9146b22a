from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from forensics.cli import common
from forensics.cli.common import option
from forensics.cli.output import emit, has_lost_output, note
from forensics.errors import ForensicsError
from forensics.model.results import Finding, Severity, is_at_least

if TYPE_CHECKING:
    from forensics.output.terminal.hints import Hints
    from forensics.scanning.scan import Scan

Format = Literal["text", "json", "jsonl", "csv", "markdown", "github"]


def scan(
    paths: common.Paths = None,
    format: Annotated[Format, option("--format", help="How to print the result. Default: text.")] = "text",
    report: Annotated[Path | None, option("--report", metavar="FILE.html", help="Also write a page.")] = None,
    redact: common.Redact = False,
    in_browser: common.Open = False,
    limit: Annotated[
        int | None, option("--limit", metavar="N", help="List this many findings in place of the digest; 0 for all.")
    ] = None,
    only_new: Annotated[bool, option("--new", help="Show only what an earlier --new has not shown.")] = False,
    select: common.Select = None,
    ignore: common.Ignore = None,
    min_severity: common.MinSeverity = None,
    proven_only: common.ProvenOnly = False,
    since: common.Since = None,
    until: common.Until = None,
    project: common.Project = None,
    session: common.SessionId = None,
    fail_on: Annotated[Severity | None, option("--fail-on", help="Exit 1 on a finding this severe.")] = None,
    require: Annotated[
        list[str] | None, option("--require", metavar="RULES", help="Exit 1 if these could not check a session.")
    ] = None,
    baseline: Annotated[Path | None, option("--baseline", metavar="FILE", help="Hide the findings in it.")] = None,
    update_baseline: Annotated[bool, option("--update-baseline", help="Accept today's findings into it.")] = False,
    rules: common.RuleFolders = None,
    settings: common.Settings = None,
    config_file: common.ConfigFile = None,
    no_cache: common.NoCache = False,
    jobs: common.Jobs = None,
    scheduler: Annotated[str | None, option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster.")] = None,
) -> None:
    """Find the faults in agent logs.

    \b
    forensics scan
    forensics scan --new
    forensics scan ~/.claude/projects --since 7d --report report.html
    claude -p --output-format stream-json --verbose "..." | forensics scan - --fail-on high
    """
    from forensics.output import ci, data
    from forensics.scanning import seen
    from forensics.scanning.baseline import write_baseline
    from forensics.scanning.scan import hiding

    options = common.configured(
        config_file,
        rules,
        settings,
        with_baseline=True,
        baseline=baseline,
        fail_on=fail_on,
        require=require,
        select=select,
        ignore=ignore,
        min_severity=min_severity,
        proven_only=proven_only,
        since=since,
        until=until,
        project=project,
        session=session,
        no_cache=no_cache,
        jobs=jobs,
        scheduler=scheduler,
    )
    baseline, threshold = options.baseline, options.fail_on
    if update_baseline and not baseline:
        raise ForensicsError("--update-baseline needs --baseline FILE.")
    if (redact or in_browser) and not report:
        raise ForensicsError("--redact and --open are about the page, so they need --report FILE.html.")
    if limit is not None and limit < 0:
        raise ForensicsError("--limit must be 0 or more.")

    result = common.scanned(paths, replace(options, baseline=None) if update_baseline else options)
    if baseline and update_baseline:
        write_baseline(baseline, result.findings)
        note(f"Accepted {len(result.findings):,} findings into {baseline}")
        result = hiding(result, lambda _: True)
    if only_new:
        result = seen.only_news(result)

    shown = result.findings
    if format == "text":
        shown = _print_text(result, limit, common.hints(result, paths, config_file, rules, settings), only_new)
    elif format == "json":
        emit(data.to_json(result.to_dict(), indent=True))
    elif format == "markdown":
        emit(ci.job_summary(result))
    elif format == "github":
        emit(ci.annotations(result))
    else:
        emit(data.scan_as_csv(result) if format == "csv" else data.findings_as_jsonl(result.findings))
        common.warn_of_problems(result)
    if report:
        common.write_page(result, report, redact, in_browser, every_session=bool(session))
    if only_new and not has_lost_output():
        try:
            seen.remember_as_shown(shown)
        except ForensicsError as error:
            note(str(error))
    for reason in result.unmet:
        note(f"Required: {reason}")
    if result.unmet or (threshold and any(is_at_least(finding.severity, threshold) for finding in result.findings)):
        raise typer.Exit(1)


def _print_text(result: "Scan", limit: int | None, hints: "Hints", only_new: bool) -> list[Finding]:
    from forensics.output.terminal.digest import Digest
    from forensics.output.terminal.finding_list import print_list

    terminal = common.terminal_for(result)
    if limit is None:
        return Digest(terminal, result, hints, only_new).print()
    return print_list(terminal, result, limit, hints, only_new)
