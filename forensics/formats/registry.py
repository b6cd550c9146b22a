"""Every program. This list is the only place outside a program's folder that names it."""

import glob
import os
import tomllib
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from forensics.formats.shared.program import Program
from forensics.model.values import Json
from forensics.model.vocabulary import Capability

if TYPE_CHECKING:
    from forensics.formats.shared.reader import Reader
    from forensics.sources.database import Schemas

_FOLDERS = (
    "claude",
    "t3",
    "opencode",
    "codex",
    "pi",
    "openclaw",
    "gemini",
    "acp",
    "cursor",
)
PROGRAMS: dict[str, Program] = {
    program.name: program for program in (import_module(f"forensics.formats.{name}").PROGRAM for name in _FOLDERS)
}


@cache
def readers() -> "dict[str, type[Reader]]":
    """By the name of their format."""
    return {reader.format: reader for program in PROGRAMS.values() for reader in program.readers()}


def database_schemas() -> "Schemas":
    return tuple(reader.tables for reader in readers().values() if reader.tables)


def format_table() -> dict[str, frozenset[Capability]]:
    """What each form of each format can show, by title."""
    forms = ({reader.title: reader.shows, **reader.variants} for reader in readers().values())
    return dict(sorted(form for of_reader in forms for form in of_reader.items()))


def what_is_read() -> str:
    *others, last = (program.title for program in PROGRAMS.values())
    return f"Expected a log of {', '.join(others)} or {last}."


def engine_title(engine: str, version: str | None = None) -> str:
    return " ".join(filter(None, (PROGRAMS[engine].title if engine in PROGRAMS else engine, version)))


def plain_bug_forms(engine: str) -> Json:
    """For an engine that has no form of its own here."""
    forms = tomllib.loads((Path(__file__).parent / "shared/bug_forms.toml").read_text(encoding="utf-8"))
    known = (program.issue_pages[engine] for program in PROGRAMS.values() if engine in program.issue_pages)
    forms["engine"]["url"] = next(known, forms["engine"]["url"])
    return forms


def companion_of(location: str) -> str | None:
    for program in PROGRAMS.values():
        if program.companion_of and (companion := program.companion_of(location)):
            return companion
    return None


def as_typed(message: str) -> str:
    for program in PROGRAMS.values():
        message = program.as_typed(message)
    return message


def is_text_log(head: bytes) -> bool:
    return any(program.is_text_log(head) for program in PROGRAMS.values())


def folders_without_logs() -> set[str]:
    return {name for program in PROGRAMS.values() for name in program.folders_without_logs}


@cache
def record_keys() -> frozenset[str]:
    """`dir` is the capture's, which is the same for every program."""
    return frozenset({"dir", *(key for program in PROGRAMS.values() for key in program.record_keys)})


class Location(NamedTuple):
    program: str
    folder: Path
    paths: list[str]
    """The logs, and folders of logs, that exist there."""


def usual_locations() -> list[Location]:
    """Each program's first folder, and any other that holds logs."""
    found = []
    for program in PROGRAMS.values():
        for position, (folder, patterns) in enumerate(program.homes()):
            names = (name for pattern in patterns for name in sorted(glob.glob(pattern, root_dir=folder)))
            paths = [os.path.join(folder, name) for name in names]
            if paths or position == 0:
                found.append(Location(program.title, folder, paths))
    return found
