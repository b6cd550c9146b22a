"""Runs the command line, and turns whatever ends it into an exit code and a message."""

import os
import sys

from forensics.errors import ForensicsError
from forensics.support.garbage import collect_garbage_seldom
from forensics.support.signals import exit_on_signal


def main() -> None:
    collect_garbage_seldom()
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        with exit_on_signal():
            from forensics.cli import app

            # On Windows typer would expand `%x%`, `~` and `*` in an engine's arguments, or in a query.
            app(prog_name="forensics", windows_expand_args=sys.argv[1:2] not in (["record"], ["sql"]))
    except Exception as error:
        from forensics.cli.output import fail

        fail(_explained(error))


def _explained(error: Exception) -> str:
    if isinstance(error, ForensicsError):
        return str(error)
    if isinstance(error, OSError):
        return ": ".join(filter(None, [str(error.filename or ""), error.strerror or str(error)])) + "."
    if isinstance(error, MemoryError):
        return "There is not enough memory for this input."
    if os.environ.get("FORENSICS_DEBUG"):
        raise error
    return f"This is a bug: {error!r}. Set FORENSICS_DEBUG=1 to see where, and please report it."


if __name__ == "__main__":
    main()
