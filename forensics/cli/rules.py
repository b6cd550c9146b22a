from pathlib import Path
from typing import Annotated

import typer

from forensics.cli.common import TextOrJson
from forensics.cli.output import console, emit
from forensics.cli.request import Request, with_request
from forensics.errors import ForensicsError


@with_request("rules", "config")
def rules(
    request: Request,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A rule to explain, or `test`.")] = None,
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="After `test`: a folder of rules.")] = None,
    format: TextOrJson = "text",
) -> None:
    """List the rules, explain one, or run the cases of your own.

    \b
    forensics rules
    forensics rules message-lost
    forensics rules test my-rules
    """
    if name == "test":
        _test(folder)
        return
    if folder:
        raise ForensicsError("Name one rule at a time.")
    from forensics import api
    from forensics.judging.rule import named
    from forensics.model.results import public_fields
    from forensics.output import data
    from forensics.output.terminal import rule_pages
    from forensics.output.terminal.writer import Terminal

    known = api.rules(request.options.rules)
    if format == "json":
        emit(data.to_json(public_fields(named(known, name) if name else list(known.values())), indent=True))
    elif name:
        rule_pages.explain(Terminal(console()), named(known, name))
    else:
        rule_pages.list_rules(Terminal(console()), list(known.values()))


def _test(folder: Path | None) -> None:
    from forensics.judging.cases import run_cases
    from forensics.model.results import Coverage, Finding
    from forensics.output.terminal.writer import Terminal
    from forensics.scanning.options import Options
    from forensics.scanning.scan import run_scan

    if folder is None:
        raise ForensicsError("`forensics rules test` needs the folder that holds the rules.")

    def check(rule: str, case: Path) -> tuple[list[Finding], list[Coverage]]:
        scan = run_scan([str(case)], Options(select=[rule], rules=[folder], cache=False))
        return scan.findings, scan.coverage

    terminal, results = Terminal(console()), list(run_cases(folder, check))
    for result in results:
        mark = ("FAIL", "bold red") if result.failure else ("ok  ", "green")
        terminal.line(mark, f"  {result.rule}  {result.case}", f": {result.failure}" if result.failure else "")
    failed = sum(result.failure is not None for result in results)
    terminal.line(f"{len(results) - failed} passed, {failed} failed")
    if failed:
        raise typer.Exit(1)
