"""An input, and a position in it."""

import os
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

from forensics.model.values import Json


class Source(NamedTuple):
    """A file, or one session's part of a database."""

    path: str
    """The name to show and to cite."""
    location: str
    """The name to open. It differs for a pipe, a member of an archive, and a name that is not valid Unicode."""
    size: int
    stamp: str
    """Changes whenever the content may have. Empty when that cannot be relied on."""
    part: str | None = None
    archive: str | None = None
    """The user's file that it came out of, such as a zip, in which case `location` is a temporary copy."""

    @property
    def origin(self) -> str:
        """The user's own file that holds it."""
        return self.archive or self.location

    @property
    def own_path(self) -> PurePath:
        """For a reader that learns something from the names of the file and its folders, inside an archive too."""
        return PurePath(self.path.replace("!", "/"))

    @property
    def is_piped(self) -> bool:
        return not self.archive and self.path != printable_path(self.location)

    @property
    def name(self) -> str:
        return self.path if self.part is None else f"{self.path}\0{self.part}"


@dataclass(slots=True)
class Place:
    """Where a record is. The reader adds what the record says of itself."""

    source: Source
    line: int | None
    offset: int | None
    prefix: str = ""
    """Text ahead of the JSON on its line, such as a time or a direction."""
    row: str | None = None
    """The table and key, for a record that is a database row."""
    mended: str | None = None
    seq: int = 0
    time: int | None = None
    record_id: str | None = None
    version: str | None = None


@dataclass(frozen=True, slots=True)
class Damage:
    """Bytes that could not be read as a record."""

    kind: str
    message: str

    @property
    def is_plain_text(self) -> bool:
        return self.kind == "not-json"


TEXT_LINE = "text_line"
"""The only key of a record that is one line of a log in plain text."""

Item = tuple[Place, Json | Damage]


def printable_path(location: str) -> str:
    return location if location.isascii() else os.fsencode(location).decode("utf-8", "backslashreplace")
