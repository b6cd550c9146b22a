"""What a reader produces: logs, each one ordered account of one session, made of events."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from forensics.model.places import Place, Source
from forensics.model.vocabulary import Authorship, Capability, Kind, Pairing

SHORT_TEXT = 200
COMMAND_TEXT = 4_000
MESSAGE_TEXT = 20_000
UNNAMED = "log-"
"""The start of the id that is made up for a log that names no session."""


class Richness(IntEnum):
    """How much a log shows, the most first. Where logs of one session disagree, the richest is believed."""

    TWO_WAY = 0
    TRANSCRIPT = 1
    ONE_WAY = 2
    HOST_STATE = 3
    SIDE_RECORD = 4
    """It adds facts to a session's other logs, and never proves that something did not happen."""


@dataclass(slots=True)
class Event:
    place: Place
    kind: Kind
    id: str | None
    parent: str | None
    name: str | None
    status: str | None
    text: str | None
    """Whole, for a message, a reply or a command. It is cut when it goes into a table."""
    digest: int | None
    amount: float | None
    turn: int | None
    agent: str | None
    context_tokens: float | None = None
    cached_tokens: float | None = None
    pairing: Pairing | None = None
    authorship: Authorship | None = None
    logged_id: str | None = None
    detail: str | None = None
    files: Sequence[str] = ()
    """While reading: the files that a call's patch names."""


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
    attended: bool | None = None
    """Whether a person was there to see errors: False for a script or a scheduler, None if the log does not show."""
    forked_from: str | None = None
    """The session or subagent whose turns it may open with, as copies."""
    turn: int | None = None
    """The turn that new events belong to; None between turns."""
    agent: str | None = None
    """The subagent that new events belong to; None for the main thread."""
    events: list[Event] = field(default_factory=list)
    sources: tuple[Source, ...] = ()
    turns_begun: int = 0
    is_relayed: bool = False
    """It is a part of a subagent's work as its parent's log relays it, and gives way to the subagent's own log."""
    awaited: dict[str, Event] = field(default_factory=dict)
    """While reading: the calls that have no result yet, by id."""
    unfinished_checks: dict[str, tuple[Event, str]] = field(default_factory=dict)
    """While reading: each test run that went on after its call, with its output so far, by what later calls name it."""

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
