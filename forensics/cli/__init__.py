"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import os
import signal
import sys
from typing import Annotated

import typer

from forensics.cli import evidence, export, record, report, reproduce, rules, scan, sql, verify, watch
from forensics.cli.output import fail
from forensics.errors import ForensicsError
from forensics.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (scan.scan, report.report, evidence.evidence, verify.verify, rules.rules, sql.sql, export.export):
    app.command()(command)
app.command()(watch.watch)
app.command(context_settings={"allow_interspersed_args": False})(record.record)
app.command()(reproduce.reproduce)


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


def main() -> None:
    # So that temporary copies and child processes are cleaned up, as after Ctrl-C.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        app(prog_name="forensics")
    except ForensicsError as error:
        fail(str(error))
    except OSError as error:
        fail(": ".join(filter(None, [str(error.filename or ""), error.strerror or str(error)])) + ".")
    except MemoryError:
        fail("There is not enough memory for this input.")
    except Exception as error:
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt) or "Query interrupted" in str(error):
            sys.exit(130)  # DuckDB wraps a Ctrl-C
        if os.environ.get("FORENSICS_DEBUG"):
            raise
        fail(f"This is a bug: {error!r}. Set FORENSICS_DEBUG=1 to see where, and please report it.")
