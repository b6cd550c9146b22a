"""What a program's folder declares. A declaration imports no reader, so that a scan of unchanged logs stays quick."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from forensics.model.vocabulary import Capability

if TYPE_CHECKING:
    from forensics.formats.shared.allow_list import AllowList
    from forensics.formats.shared.reader import Reader


class Home(NamedTuple):
    """A folder where a program keeps its logs."""

    folder: Path
    logs: tuple[str, ...]
    """Glob patterns within it. Only logs are named, so that the credentials beside them are never opened."""


class Cleanup(NamedTuple):
    """A program deletes the logs in `folder` once they were last written `days` ago."""

    folder: Path
    days: float
    setting: str
    """The name of the setting that gives `days`."""
    days_by_entrypoint: Mapping[str, float]
    """For sessions that it treats differently."""


def folder_from(variable: str, default: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or default))


def application_folders() -> list[Path]:
    """Where a desktop application keeps its data on macOS, on Windows and on Linux."""
    on_macos = Path("~/Library/Application Support").expanduser()
    return [on_macos, folder_from("APPDATA", "~/AppData/Roaming"), folder_from("XDG_CONFIG_HOME", "~/.config")]


class Program(NamedTuple):
    """Not a dataclass, whose import would be a fifth of the guard's time at every prompt."""

    name: str
    """As in the `engine` or `host` of a finding."""
    title: str
    readers: "Callable[[], tuple[type[Reader], ...]]"
    """Imports its readers, one for each format."""
    allow_list: "Callable[[], AllowList]"
    """Imports what redaction keeps of its records."""
    homes: Callable[[], list[Home]] = list
    """Its usual folders. The first is the one to name when there are no logs."""
    cleanup: Callable[[], Cleanup | None] = lambda: None
    """When it deletes its own logs, by the user's present settings."""
    bug_forms: Path | None = None
    """A TOML file that describes the forms of its bug tracker."""
    mechanisms: Path | None = None
    """A TOML file that explains faults in the program's own terms, as `forensics.bug_report.mechanisms` describes."""
    issue_pages: Mapping[str, str] = MappingProxyType({})
    """Where to report a bug in an engine that its logs can name and that has no folder of its own, by engine."""
    repositories: tuple[str, ...] = ()
    """The starts of the addresses of reports that are about this program and no other."""
    better_logs: Mapping[Capability, str] = MappingProxyType({})
    """How its user can get a log that shows what the usual ones do not."""
    advice: Mapping[str, str] = MappingProxyType({})
    """By rule: what to add to the remedy of a finding in this program."""
    session_keys: tuple[str, ...] = ()
    """Keys whose value, near the start of a file, is a good guess at the file's session."""
    record_keys: tuple[str, ...] = ()
    """Keys that whole records have and the objects nested in them lack. They help to salvage a torn line."""
    folders_without_logs: tuple[str, ...] = ()
    """Folders that a scan must not enter."""
    is_text_log: Callable[[bytes], bool] = lambda head: False
    """Whether the start of a file is that of a log of its own in plain text."""
    companion_of: Callable[[str], str | None] | None = None
    """The file, if any, whose record is read ahead of this file's own."""
    as_typed: Callable[[str], str] = lambda text: text
    """A person's message without what the program wraps around it, for showing it in one line."""
