from pathlib import Path
from typing import Annotated, Literal

import typer

from forensics.cli import common
from forensics.cli.common import option
from forensics.cli.output import console, emit
from forensics.errors import ForensicsError


def rules(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A rule to explain, or `test`.")] = None,
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="After `test`: a folder of rules.")] = None,
    format: Annotated[Literal["text", "json"], option("--format", help="Default: text.")] = "text",
    rule_folders: common.RuleFolders = None,
    config_file: common.ConfigFile = None,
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

    known = api.rules(common.configured(config_file, rule_folders, None).rules)
    if format == "json":
        emit(data.to_json(public_fields(named(known, name) if name else list(known.values())), indent=True))
    elif name:
        rule_pages.explain(Terminal(console()), named(known, name))
    else:
        rule_pages.list_rules(Terminal(console()), list(known.values()))


def _test(folder: Path | None) -> None:
    from forensics.output.terminal.writer import Terminal
    from forensics.scanning.cases import run_cases

    if folder is None:
        raise ForensicsError("`forensics rules test` needs the folder that holds the rules.")
    terminal, results = Terminal(console()), list(run_cases(folder))
    for result in results:
        mark = ("FAIL", "bold red") if result.failure else ("ok  ", "green")
        terminal.line(mark, f"  {result.rule}  {result.case}", f": {result.failure}" if result.failure else "")
    failed = sum(result.failure is not None for result in results)
    terminal.line(f"{len(results) - failed} passed, {failed} failed")
    if failed:
        raise typer.Exit(1)
