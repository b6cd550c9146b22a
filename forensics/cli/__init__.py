"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

from collections.abc import Callable
from typing import Annotated

import typer

from forensics.cli import (
    cache,
    dismiss,
    evidence,
    export,
    guard,
    keep,
    record,
    report,
    reproduce,
    rules,
    scan,
    sessions,
    show,
    sql,
    verify,
    watch,
)
from forensics.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
_COMMANDS: list[Callable[..., None]] = [
    scan.scan,
    sessions.sessions,
    show.show,
    report.report,
    evidence.evidence,
    verify.verify,
    keep.keep,
    dismiss.dismiss,
    rules.rules,
    sql.sql,
    export.export,
    watch.watch,
    cache.cache,
]
for command in _COMMANDS:
    app.command()(command)
app.command(context_settings={"allow_interspersed_args": False})(record.record)
app.command()(reproduce.reproduce)
app.add_typer(guard.app, name="guard")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"session-forensics {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Reads the logs of AI coding agents and proves where the harness let its user down.

    Start with `forensics scan`.
    """
