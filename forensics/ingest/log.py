"""What a reader produces: logs, each one ordered account of one session, made of events."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum
from typing import ClassVar

from forensics.ingest.source import Item, Place, Source
from forensics.ingest.values import Json, digest
from forensics.ingest.vocabulary import Capability, Kind

SHORT_TEXT = 200
MESSAGE_TEXT = 20_000


class Richness(IntEnum):
    """Where logs of one session disagree, the lowest of these is believed."""

    TWO_WAY = 0
    TRANSCRIPT = 1
    ONE_WAY = 2
    HOST_STATE = 3


@dataclass(slots=True)
class Event:
    place: Place
    kind: Kind
    id: str | None
    parent: str | None
    name: str | None
    status: str | None
    text: str | None
    digest: int | None
    amount: float | None
    turn: int | None
    agent: str | None
    context_tokens: float | None = None
    cached_tokens: float | None = None


@dataclass(eq=False)
class Log:
    session_id: str
    format: str
    engine: str
    richness: Richness
    shows: set[Capability]
    host: str | None = None
    version: str | None = None
    project: str | None = None
    entrypoint: str | None = None
    model: str | None = None
    turn: int | None = None
    """The turn that new events belong to; None between turns."""
    agent: str | None = None
    """The subagent that new events belong to; None for the main thread."""
    events: list[Event] = field(default_factory=list)
    sources: tuple[Source, ...] = ()
    turns_begun: int = 0

    def add(
        self,
        place: Place,
        kind: Kind,
        id: str | None = None,
        *,
        parent: str | None = None,
        name: str | None = None,
        status: str | None = None,
        text: str | None = None,
        digest: int | None = None,
        amount: float | None = None,
    ) -> Event:
        event = Event(place, kind, id, parent, name, status, text, digest, amount, self.turn, self.agent)
        self.events.append(event)
        return event

    def begin_turn(self, place: Place, turn_id: str | None) -> Event:
        self.turn = self.turns_begun = self.turns_begun + 1
        return self.add(place, "turn_started", turn_id)

    def add_unqueued_message(self, place: Place, message_id: str | None, author: str, text: str) -> None:
        """A message of which the log shows only the delivery."""
        message_id, text = message_id or f"record-{place.seq}", text[:MESSAGE_TEXT]
        self.add(place, "message_delivered", message_id, name=author, status="recorded", text=text, digest=digest(text))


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
    shares_file_with_stderr: ClassVar[bool] = False
    """If so, a line of plain text is not taken for a lost record."""

    looks_ahead: ClassVar[int] = 10
    """How many records it wants to see in `head`."""

    def __init__(self, head: list[Item]) -> None:
        """`head` is the start of the input, for looking ahead. It is fed like the rest."""
        self.head = head
        self.logs: list[Log] = []
        self.unknown: Counter[str] = Counter()
        self.unsupported: dict[str, Place] = {}
        self.joins: set[str] = set()
        """`<role>:<name>`, shared with files that continue this one (`part`) or answer it (`host`, `engine`)."""

    @classmethod
    def recognises(cls, record: Json, prefix: str) -> bool:
        raise NotImplementedError

    def feed(self, place: Place, record: Json) -> None:
        raise NotImplementedError

    def finish(self, last: Place) -> None:
        """Settle whatever is still open after the last record."""

    def open_log(self, session_id: str | None) -> Log:
        log = Log(session_id or self.made_up_id(), self.format, self.engine, self.richness, set(self.shows), self.host)
        self.logs.append(log)
        return log

    def made_up_id(self) -> str:
        """An id for a log that names no session. It survives a moved or growing file."""
        place, record = next(item for item in self.head if type(item[1]) is dict)
        return "log-" + hashlib.sha256(ascii((place.prefix, _shallow(record))).encode()).hexdigest()[:12]

    def keep_unknown(self, log: Log | None, place: Place, record_type: object) -> None:
        name = record_type[:60] if type(record_type) is str else "(no type)"
        self.unknown[name] += 1
        if log:
            log.add(place, "unknown", name=name)


def _shallow(value: object, depth: int = 8) -> object:
    if isinstance(value, dict | list):
        children = value.values() if isinstance(value, dict) else value
        return [_shallow(child, depth - 1) for child in children] if depth else None
    return value
