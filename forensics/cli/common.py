"""Small pieces that several commands use."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from forensics.cli.output import console, note
from forensics.support.text import location

if TYPE_CHECKING:
    from rich.console import Console

    from forensics.output.terminal.writer import Terminal
    from forensics.scanning.scan import Scan


def option(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


TextOrJson = Annotated[Literal["text", "json"], option("--format", help="Default: text.")]
Redact = Annotated[bool, option("--redact", help="Replace all private text in the page, so that it can be shared.")]
Open = Annotated[bool, option("--open", help="Open the page in a browser.")]


def terminal_for(scan: "Scan", on: "Console | None" = None) -> "Terminal":
    from forensics.output.names import Names
    from forensics.output.terminal.writer import Terminal

    return Terminal(on or console(), Names(scan.sessions))


def warn_of_problems(scan: "Scan", session_ids: Sequence[str] = ()) -> None:
    """For a format that cannot list problems. Given sessions, it leaves out damaged lines in other sessions' files."""
    from forensics.scanning.scan import workings_of

    own = {source.path for id in session_ids for source in workings_of(scan).unit_of_session[id]}
    problems = [p for p in scan.problems if not session_ids or p.line is None or p.path in own]
    for problem in problems[:5]:
        note(f"{location(problem.path, problem.line)}: {problem.message}")
    if len(problems) > 5:
        note(f"… and {len(problems) - 5:,} more problems, listed by `forensics scan --format json`.")


def write_page(scan: "Scan", path: Path, redact: bool, in_browser: bool, every_session: bool) -> None:
    from forensics.api import write_report

    write_report(scan, path, redact=redact, every_session=every_session)
    note(f"Wrote {path}")
    if in_browser:
        import webbrowser

        if not webbrowser.open(path.resolve().as_uri()):
            note("No browser could be opened. Open the file yourself.")
