"""What every format's reader is."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import chain
from typing import ClassVar

from forensics.model.events import UNNAMED, Log, Richness
from forensics.model.places import Damage, Item, Place, Source
from forensics.model.values import Json, mapping
from forensics.model.vocabulary import Capability
from forensics.sources.database import Table

COMPANION = "subagent-meta"
"""The `type` given to the record of a companion file. Stored bundles hold this word."""


class Match(IntEnum):
    """How well a record fits a format."""

    NO = 0
    MAYBE = 1
    """It could be of this format, but nothing in it is this format's alone."""
    SURE = 2


def sure_if(condition: object) -> Match:
    return Match.SURE if condition else Match.NO


class Reader:
    """Turns one format's records into logs. A subclass's docstring explains the format."""

    format: ClassVar[str]
    title: ClassVar[str]
    engine: ClassVar[str]
    richness: ClassVar[Richness]
    shows: ClassVar[frozenset[Capability]]
    """The most that a log of this format can show. A reader takes away what one log lacks."""
    variants: ClassVar[dict[str, frozenset[Capability]]] = {}
    """Poorer forms of the format, by title, for the documentation."""
    host: ClassVar[str | None] = None
    attended: ClassVar[bool | None] = None
    """True if only a person's client writes this format, and False if only a script asks for it."""
    shares_file_with_stderr: ClassVar[bool] = False
    """If so, a line of plain text is not taken for a lost record."""
    tables: ClassVar[tuple[Table, ...]] = ()
    """For a database: the only tables and columns that may be read."""
    looks_ahead: ClassVar[int] = 10
    """How many records it wants to see in `head`."""

    def __init__(self, head: list[Item]) -> None:
        """`head` is the start of the input, for looking ahead. It is fed like the rest."""
        self.head = head
        self.logs: list[Log] = []
        self.unknown: Counter[str] = Counter()
        self.unsupported: dict[str, Place] = {}
        self.damage: list[tuple[Place, Damage]] = []
        self.joins: set[str] = set()
        """`<role>:<name>`, shared with files that continue this one (`part`), answer it (`host`, `engine`), or only
        need to be read with it (`with`)."""

    @classmethod
    def recognises(cls, record: Json, prefix: str) -> Match:
        raise NotImplementedError

    @classmethod
    def joined(cls, sources: Sequence[Source], records_of: Callable[[Source], Iterator[Item]]) -> Iterator[Item]:
        """The records of files that `joins` showed to be one log, in that log's order."""
        return chain.from_iterable(map(records_of, sources))

    @classmethod
    def describes_the_file(cls, record: Json) -> bool:
        """Whether an excerpt needs this opening record, however far it is from the finding."""
        return False

    @classmethod
    def frame_path(cls, record: Json) -> tuple[str, ...]:
        """For redaction: the keys that lead to the engine's frame, if the record is an envelope around one."""
        return ()

    @classmethod
    def for_excerpt(cls, record: Json) -> Json:
        """The record without any bulk that nothing reads."""
        return record

    def feed(self, place: Place, record: Json) -> None:
        raise NotImplementedError

    def finish(self, last: Place) -> None:
        """Settle whatever is still open after the last record."""

    def open_log(self, session_id: str | None, engine: str | None = None) -> Log:
        """A host's reader says which engine it was driving."""
        session_id, engine = session_id or self.made_up_id(), engine or self.engine
        log = Log(session_id, self.format, engine, self.richness, set(self.shows), self.host, attended=self.attended)
        self.logs.append(log)
        return log

    def made_up_id(self) -> str:
        """An id for a log that names no session. It survives a moved or growing file."""
        place, record = next(item for item in self.head if type(item[1]) is dict)
        return UNNAMED + hashlib.sha256(ascii((place.prefix, _shallow(record))).encode()).hexdigest()[:12]

    def could_not_read(self, place: Place, kind: str, message: str) -> None:
        """For a record whose content stays unread. It is listed as a problem, and no absence is proven across it."""
        self.damage.append((place, Damage(kind, message)))

    def keep_unknown(self, log: Log | None, place: Place, record_type: object) -> None:
        name = record_type[:60] if type(record_type) is str else "(no type)"
        self.unknown[name] += 1
        if log:
            log.add(place, "unknown", name=name)


class DatabaseReader(Reader):
    """Rows arrive as records, `{"table": ..., "row": {...}}`, which is also how an excerpt holds them."""

    @classmethod
    def recognises(cls, record: Json, prefix: str) -> Match:
        return sure_if(any(record.get("table") == table.name for table in cls.tables) and mapping(record.get("row")))

    @classmethod
    def describes_the_file(cls, record: Json) -> bool:
        return record.get("table") == cls.tables[0].name

    @classmethod
    def ordered(cls, rows: Iterable[Item]) -> Iterator[Item]:
        """One session's rows, which are read table by table, in the order in which they happened."""
        return iter(rows)


def _shallow(value: object, depth: int = 8) -> object:
    if isinstance(value, dict | list):
        children = value.values() if isinstance(value, dict) else value
        return [_shallow(child, depth - 1) for child in children] if depth else None
    return value
