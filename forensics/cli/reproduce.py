import os
from pathlib import Path
from typing import Annotated

import typer

from forensics.cli.common import TextOrJson, option
from forensics.cli.output import console, emit, note
from forensics.errors import ForensicsError
from forensics.support.files import require_empty


def reproduce(
    rule: Annotated[str, typer.Argument(metavar="RULE", help="The rule whose fault to replay.")],
    engine: Annotated[str | None, option("--engine", metavar="PATH|VERSION", help="The Claude Code to run.")] = None,
    span: Annotated[str | None, option("--bisect", metavar="GOOD..BAD", help="Find the first bad release.")] = None,
    runs: Annotated[int, option("--runs", metavar="N", help="Runs of each variant. Default: 3.")] = 3,
    out: Annotated[Path | None, option("--out", metavar="DIR", help="Keep logs, results and a repro.py.")] = None,
    format: TextOrJson = "text",
    timeout: Annotated[float, option("--timeout", metavar="SECONDS", help="For one run. Default: 120.")] = 120,
    isolated: Annotated[bool, option("--isolated", help="Refuse to run without a network namespace.")] = False,
) -> None:
    """Replay a fault on the real Claude Code, with no account.

    \b
    forensics reproduce message-lost --engine 2.1.358 --out repro
    forensics reproduce interrupt-ignored --bisect 2.1.195..2.1.227
    """
    if os.name != "posix":
        raise ForensicsError("`reproduce` needs Linux or macOS. On Windows, run it in WSL.")
    from forensics.output.data import to_json
    from forensics.reproduce.bisect import bisect
    from forensics.reproduce.experiment import INCONCLUSIVE, Experiment
    from forensics.reproduce.sandbox import check_safety
    from forensics.reproduce.summary import print_summary

    experiment = Experiment(rule, runs, timeout, out, note)
    if bool(engine) == bool(span):
        raise ForensicsError("Give either --engine PATH|VERSION or --bisect GOOD..BAD.")
    if runs < 1 or timeout <= 0:
        raise ForensicsError("--runs and --timeout must be above 0.")
    if out:
        require_empty(out)
    check_safety(isolated)
    try:
        if span:
            bisect(experiment, span)
        elif engine:
            experiment.measure(engine, list(experiment.scenario.variants))
    finally:
        experiment.save()
    results = experiment.results()
    if format == "json":
        emit(to_json(results, indent=True))
    else:
        print_summary(console(), results)
    is_open = (
        not results["bisect"]["first_bad"] if span else any(r["outcome"] == INCONCLUSIVE for r in results["table"])
    )
    if results["disagreements"]:
        note("Our rule disagrees with what really happened. That is a bug in session-forensics: please report it.")
    if results["disagreements"] or is_open:
        raise typer.Exit(1)
