"""The options that several commands share, and the scan that they lead to."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from forensics.cli.output import console, note, progress_bar
from forensics.errors import ForensicsError
from forensics.model.results import Severity
from forensics.support.text import counted, location, short_path

if TYPE_CHECKING:
    from rich.console import Console

    from forensics.output.terminal.hints import Hints
    from forensics.output.terminal.writer import Terminal
    from forensics.scanning.options import Options
    from forensics.scanning.scan import Scan


def option(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


Paths = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PATH]...",
        help="Files, folders, or - for standard input. With none: each program's usual folder.",
        show_default=False,
    ),
]
Select = Annotated[
    list[str] | None,
    option("--select", metavar="RULES", help="Run only these: names or patterns with commas, `default`, or `all`."),
]
Ignore = Annotated[list[str] | None, option("--ignore", metavar="RULES", help="Leave these rules out.")]
MinSeverity = Annotated[Severity | None, option("--min-severity", help="Hide findings below this severity.")]
ProvenOnly = Annotated[bool, option("--proven-only", help="Hide suspected findings.")]
Since = Annotated[
    str | None, option("--since", metavar="WHEN", help="From a date, 14:05, an age such as 7d, monday, or `last week`.")
]
Until = Annotated[str | None, option("--until", metavar="WHEN", help="Up to then. A day counts to its end.")]
Project = Annotated[str | None, option("--project", metavar="TEXT", help="Only sessions whose folder has this in it.")]
SessionId = Annotated[str | None, option("--session", metavar="ID", help="Only sessions whose id begins with this.")]
RuleFolders = Annotated[list[Path] | None, option("--rules", metavar="DIR", help="Add the rule files in this folder.")]
Settings = Annotated[
    list[str] | None, option("--set", metavar="RULE.NAME=N", help="Change a threshold, as in steer-delayed.seconds=5.")
]
ConfigFile = Annotated[
    Path | None, option("--config", metavar="FILE", help="Read this in place of the nearest forensics.toml.")
]
NoCache = Annotated[bool, option("--no-cache", help="Neither read nor write the cache.")]
Jobs = Annotated[
    int | None, option("--jobs", metavar="N", help="Use at most this many processes. Default: one a core.")
]
Redact = Annotated[bool, option("--redact", help="Replace all private text in the page, so that it can be shared.")]
Open = Annotated[bool, option("--open", help="Open the page in a browser.")]


def configured(
    config_file: Path | None,
    rules: Sequence[Path] | None,
    settings: Sequence[str] | None,
    with_baseline: bool = False,
    **given: Any,
) -> "Options":
    """The settings file, overruled by whatever was given on the command line."""
    from forensics.scanning.settings import settle_options

    thresholds: dict[str, dict[str, float]] = {}
    for setting in settings or ():
        target, _, value = setting.partition("=")
        rule, _, name = target.rpartition(".")
        try:
            thresholds.setdefault(rule or target, {})[name] = float(value)
        except ValueError:
            raise ForensicsError(
                f"--set takes RULE.NAME=NUMBER, as in steer-delayed.seconds=5, not {setting!r}."
            ) from None
    overrides = {name: value for name, value in given.items() if value is not False}
    overrides["cache"] = not overrides.pop("no_cache", False)
    options = settle_options(config_file, look_nearby=True, rules=rules or (), settings=thresholds, **overrides)
    for notice in options.notices:
        note(notice)
    return options if with_baseline else replace(options, baseline=None)


def scanned(paths: Sequence[str] | None, options: "Options") -> "Scan":
    from forensics.scanning.scan import run_scan, workings_of

    with progress_bar() as progress:
        scan = run_scan(paths or (), options, progress)
    if not paths:
        say_what_was_found(scan)
    for warning in workings_of(scan).warnings:
        note(warning)
    return scan


def say_what_was_found(scan: "Scan") -> None:
    from forensics.formats.registry import usual_locations
    from forensics.scanning.scan import workings_of

    empty = []
    for usual in usual_locations():
        roots = tuple(map(os.path.abspath, usual.paths))
        files = sum(file.origin.startswith(roots) for file in workings_of(scan).discovery.files)
        if files:
            note(f"{usual.program}: {counted(files, 'file')} in {short_path(str(usual.folder))}")
        else:
            empty.append(f"{short_path(str(usual.folder))} ({usual.program})")
    if empty:
        note(f"There is nothing in {', '.join(empty)}.")


def terminal_for(scan: "Scan", on: "Console | None" = None) -> "Terminal":
    from forensics.output.names import Names
    from forensics.output.terminal.writer import Terminal

    return Terminal(on or console(), Names(scan.sessions))


def hints(
    scan: "Scan",
    paths: Sequence[str] | None,
    config_file: Path | None,
    rules: Sequence[Path] | None,
    settings: Sequence[str] | None,
) -> "Hints":
    from forensics.output.terminal.hints import Hints

    flags = {"--config": [config_file] if config_file else (), "--rules": rules or (), "--set": settings or ()}
    return Hints(scan, paths or (), [str(word) for flag, values in flags.items() for v in values for word in (flag, v)])


def warn_of_problems(scan: "Scan", session_ids: Sequence[str] = ()) -> None:
    """For output that has no place for them. With sessions, damaged lines in the files of others are left out."""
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


def rescanned(scan: "Scan", options: "Options") -> "Scan":
    """The same inputs under other options. Standard input cannot be read a second time."""
    from forensics.scanning.scan import run_scan, workings_of

    return run_scan((), options, discovery=workings_of(scan).discovery)
