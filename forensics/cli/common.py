"""Small pieces that several commands use."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from forensics.cli.output import console, note
from forensics.errors import ForensicsError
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


def ids_and_paths(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """A word that could be an id is one even if it exists, since a session's subagents are in a folder of its name."""

    def is_path(word: str) -> bool:
        could_be_an_id = re.fullmatch(r"last|[0-9a-f][0-9a-f-]{3,}", word)
        return word == "-" or "/" in word or os.sep in word or (os.path.exists(word) and not could_be_an_id)

    return [word for word in words if not is_path(word)], list(filter(is_path, words))


def only_id(start: str, ids: Collection[str], noun: str, listing: str) -> str:
    matches = [start] if start in ids else sorted(id for id in ids if start and id.startswith(start))
    if not matches:
        raise ForensicsError(f"No {noun}'s id begins with {start!r}. `{listing}` lists them.")
    if len(matches) > 1:
        raise ForensicsError(f"{len(matches)} ids begin with {start!r}: {', '.join(matches[:5])}. Give more of the id.")
    return matches[0]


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
