"""How much of the logs a page or a bundle shows: all of it, all but secrets, or only what a program wrote itself."""

from enum import IntEnum
from typing import Protocol

from forensics.model.values import Json


class Origin(IntEnum):
    """Where a text comes from. A higher value keeps more of the program's fixed phrases."""

    PROSE = 0
    """A person or a model may have written it, so a phrase such as "API key" is theirs, and private."""
    RESULT = 1
    ERROR = 2


class Disclosure(Protocol):
    hides: bool
    """Whether any of the methods changes what it is given."""

    def record(self, record: Json, frame_path: tuple[str, ...] = ()) -> Json:
        """`frame_path` leads to the engine's frame, where the record is an envelope around one."""

    def text(self, text: str, origin: Origin = Origin.PROSE) -> str: ...

    def word(self, text: str) -> str:
        """For an id or a name, which stays in one piece."""

    def prefix(self, prefix: str) -> str:
        """For what stands ahead of a line's JSON."""

    def path(self, path: str) -> str: ...

    def version(self, version: str | None) -> str | None: ...


class Unredacted:
    hides = False

    def record(self, record: Json, frame_path: tuple[str, ...] = ()) -> Json:
        return record

    def text(self, text: str, origin: Origin = Origin.PROSE) -> str:
        return text

    def word(self, text: str) -> str:
        return text

    def prefix(self, prefix: str) -> str:
        return prefix

    def path(self, path: str) -> str:
        return path

    def version(self, version: str | None) -> str | None:
        return version
