"""The options that several commands share, and the scan that they ask for."""

import inspect
import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from forensics.cli.common import option
from forensics.cli.output import note, progress_bar
from forensics.errors import ForensicsError
from forensics.model.results import Severity
from forensics.support.garbage import kept_until_exit
from forensics.support.text import counted, short_path

if TYPE_CHECKING:
    from forensics.output.terminal.hints import Hints
    from forensics.scanning.options import Options
    from forensics.scanning.scan import Scan

Command = Callable[..., None]

_PATHS = "Files, folders, or - for standard input. With none: each program's usual folder."
# Each option's type, the name of its value, and its help. Most are named as fields of `Options`.
_SHARED: dict[str, tuple[Any, str | None, str]] = {
    "select": (list[str], "RULES", "Run only these: names or patterns with commas, `default`, or `all`."),
    "ignore": (list[str], "RULES", "Leave these rules out."),
    "min_severity": (Severity, None, "Hide findings below this severity."),
    "proven_only": (bool, None, "Hide suspected findings."),
    "since": (str, "WHEN", "From a date, 14:05, an age such as 7d, monday, or `last week`."),
    "until": (str, "WHEN", "Up to then. A day counts to its end."),
    "project": (str, "TEXT", "Only sessions whose folder has this in it."),
    "session": (str, "ID", "Only sessions whose id begins with this."),
    "fail_on": (Severity, None, "Exit 1 on a finding this severe; 2 on unread logs."),
    "require": (list[str], "RULES", "Exit 1 if these could not check a session."),
    "baseline": (Path, "FILE", "Hide the findings in it."),
    "rules": (list[Path], "DIR", "Add the rule files in this folder."),
    "set": (list[str], "RULE.NAME=N", "Change a threshold, as in steer-delayed.seconds=5."),
    "config": (Path, "FILE", "Read this in place of the nearest forensics.toml."),
    "no_cache": (bool, None, "Neither read nor write the index."),
    "jobs": (int, "N", "Use at most this many processes. Default: one a core."),
    "scheduler": (str, "ADDRESS", "Run on a Dask cluster."),
}
FINDING_FILTERS = ("select", "ignore", "min_severity", "proven_only")
SESSION_FILTERS = ("since", "until", "project", "session")
SETTINGS = ("rules", "set", "config")


def with_request(*names: str) -> Callable[[Command], Command]:
    """Gives a command these shared options, and `paths` if named. Their values reach it as its first argument."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**values: Any) -> None:
            command(Request({name: values.pop(name) for name in names}), **values)

        _, *own = inspect.signature(command).parameters.values()
        run.__signature__ = inspect.Signature([*own, *map(_parameter, names)])  # type: ignore[attr-defined]
        return run

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    if name == "paths":
        kind, declaration = list[str], typer.Argument(metavar="[PATH]...", help=_PATHS, show_default=False)
    else:
        kind, metavar, help = _SHARED[name]
        declaration = option("--" + name.replace("_", "-"), metavar=metavar, help=help)
    annotation = Annotated[kind | None, declaration]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


class Request:
    def __init__(self, values: dict[str, Any]) -> None:
        self.paths: list[str] = values.pop("paths", None) or []
        self.given = values
        """What the command line says. An option that was left out is None."""

    @cached_property
    def options(self) -> "Options":
        """The settings file, overruled by the command line. Only `scan` has a baseline or is a gate."""
        from forensics.scanning.settings import settle_options

        given = dict(self.given)
        config, rules, thresholds = given.pop("config"), given.pop("rules") or (), _thresholds(given.pop("set", None))
        cache = not given.pop("no_cache", None)
        options = settle_options(config, look_nearby=True, rules=rules, settings=thresholds, cache=cache, **given)
        for notice in options.notices:
            note(notice)
        options = replace(options, hides_dismissed=True)
        return options if "baseline" in given else replace(options, baseline=None, fail_on=None)

    def scan(self, **overrides: Any) -> "Scan":
        from forensics.scanning.scan import run_scan, workings_of

        options = replace(self.options, **overrides)
        with progress_bar() as progress, kept_until_exit():
            scan = run_scan(self.paths, options, progress)
        self.say_what_was_found(scan)
        for warning in workings_of(scan).warnings:
            note(warning)
        return scan

    def hints(self, scan: "Scan") -> "Hints":
        from forensics.output.terminal.hints import Hints

        values = {**self.given, "config": [self.given["config"]]}
        pairs = [(f"--{name}", value) for name in ("config", "rules", "set") for value in values[name] or () if value]
        return Hints(scan, self.paths, [str(word) for pair in pairs for word in pair])

    def say_what_was_found(self, scan: "Scan") -> None:
        """In each program's usual folder, if no path was given."""
        from forensics.formats.registry import usual_locations
        from forensics.scanning.scan import workings_of
        from forensics.sources.kept import kept_folder

        empty = []
        for usual in () if self.paths else usual_locations():
            roots = tuple(map(os.path.abspath, usual.paths))
            files = sum(file.origin.startswith(roots) for file in workings_of(scan).discovery.files)
            if files:
                note(f"{usual.program}: {counted(files, 'file')} in {short_path(str(usual.folder))}")
            else:
                empty.append(usual.program)
        if not self.paths and (kept := workings_of(scan).discovery.kept):
            note(f"Kept: {counted(len(kept), 'file')} in {short_path(str(kept_folder()))}")
        if empty:
            note(f"No logs of {', '.join(dict.fromkeys(empty))}.")


def refuse_a_path_as_id(id: str, command: str) -> None:
    """Without this, a lone path would start a scan of the usual folders. A folder may be named for a session's id."""
    if os.path.exists(id) and not re.fullmatch(r"last|[0-9a-f-]+", id):
        raise ForensicsError(f"{id} is a path, and an id must come first, as in `forensics {command} last PATH`.")


def _thresholds(settings: list[str] | None) -> dict[str, dict[str, float]]:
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
    return thresholds
