"""Derives the fate of every message from what a reader saw. No reader settles a fate itself.

    queued, delivered                    delivered
    queued, withdrawn                    withdrawn, on request or with no explanation
    queued, taken, (the log goes on)     withdrawn with no explanation
    queued, taken, (the log ends)        assumed delivered: its prompt is about to be written
    queued, process ended                gone. The reader of a queue that outlives its process does not say so
    queued, dropped                      gone
    queued, passed over                  doubtful
    queued, overtaken                    may still come; doubtful if it is overtaken again
    queued, (the log ends)               may still come; no sign at all, if the queue outlives the process

A reader gives the reason for each pairing of two records, and the reason goes into the table with the fate.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from forensics.model.events import MESSAGE_TEXT, Event, Log
from forensics.model.places import Place
from forensics.model.values import digest
from forensics.model.vocabulary import Authorship, Kind, Pairing


class Author(NamedTuple):
    name: str
    """`person`, `command`, `task` or `system`."""
    how_known: Authorship


PERSON, SYSTEM, UNKNOWN_AUTHOR = Author("person", "stated"), Author("system", "stated"), Author("person", "guess")
_CERTAINTY: tuple[Authorship, ...] = ("guess", "form", "stated")
# The first of these that a message has is its fate. The `messages` view weighs several logs in the same order.
_PRECEDENCE = (
    "recorded",
    "as_text",
    "requested",
    "gone",
    "assumed",
    "unexplained",
    "doubtful",
    "overtaken",
    "log_ends",
)


class _Sign(NamedTuple):
    """One record's bearing on a message's fate."""

    kind: Kind
    status: str
    place: Place
    turn: int | None = None
    pairing: Pairing | None = None
    note: str | None = None
    host_id: str | None = None


@dataclass(eq=False)
class Message:
    id: str
    arrival: Event
    """Its first event. A reader may correct its `turn`."""
    is_contested: bool = False
    """A record that was paired with another message by a guess may have been this one's."""
    signs: list[_Sign] = field(default_factory=list)

    @property
    def text(self) -> str | None:
        return self.arrival.text

    @property
    def author(self) -> str:
        return self.arrival.name or "person"

    def learn(self, text: str | None, author: Author) -> None:
        """What a later record shows of it. Only surer knowledge replaces what is known."""
        arrival, was_blank = self.arrival, self.text is None
        if text and was_blank:
            arrival.text, arrival.digest = text, text_digest(text)
        certainty, known = _CERTAINTY.index(author.how_known), _CERTAINTY.index(arrival.authorship or "guess")
        if certainty > known or (was_blank and certainty == known):
            arrival.name, arrival.authorship = author


def text_digest(text: str) -> int:
    """Findings' ids are built on this, so what it covers must not change."""
    return digest(text[:MESSAGE_TEXT])


class MessageTracker:
    """One for each log. Its events are added by `finish`."""

    def __init__(self, log: Log, queue_outlives_process: bool = False) -> None:
        self.log = log
        self.messages: dict[str, Message] = {}
        self.waiting: dict[str, Message] = {}
        """Those that have not been seen to leave the queue, oldest first."""
        self._queue_outlives_process = queue_outlives_process

    def sent(
        self,
        place: Place,
        id: str,
        text: str | None,
        author: Author,
        priority: str | None = None,
        behind: str | None = None,
    ) -> Message:
        """The host wrote it. `behind` is the call that was open."""
        return self._arrived(self.log.add(place, "message_sent", id, parent=behind, status=priority), text, author)

    def queued(
        self,
        place: Place,
        id: str,
        text: str | None,
        author: Author,
        priority: str | None = None,
        behind: str | None = None,
    ) -> Message:
        """The engine took it into its queue. A message that is queued again keeps its id, and is one message."""
        return self._arrived(self.log.add(place, "message_queued", id, parent=behind, status=priority), text, author)

    def priority_changed(self, message: Message, place: Place, priority: str, behind: str | None) -> None:
        self.log.add(place, "message_queued", message.id, parent=behind, status=priority)

    def delivered(
        self, message: Message, place: Place, pairing: Pairing, turn: int | None = None, host_id: str | None = None
    ) -> None:
        """`turn` is by default the log's current one. `host_id` is what another log may call the message."""
        status = "assumed" if pairing in ("implied", "guess") else "recorded"
        message.is_contested |= pairing == "guess"  # if it seemed lost, this record is a second reading
        turn = self.log.turn if turn is None else turn
        self._left(message, _Sign("message_delivered", status, place, turn, pairing, host_id=host_id))

    def delivered_as_text(self, message: Message, place: Place, pairing: Pairing, turn: int | None) -> None:
        """A command that the harness should have run was given to the model."""
        self._left(message, _Sign("message_delivered", "as_text", place, turn, pairing, host_id=place.record_id))

    def withdrawn(self, message: Message, place: Place, pairing: Pairing, on_request: bool) -> None:
        """A message whose sender was told of a refusal counts as withdrawn on request: nothing was lost in silence."""
        status = "requested" if on_request else "unexplained"
        self._left(message, _Sign("message_withdrawn", status, place, pairing=pairing))

    def taken(self, message: Message, place: Place, pairing: Pairing, log_goes_on: bool) -> None:
        """It left the queue for the model, and no record shows it arriving."""
        if log_goes_on:
            self.withdrawn(message, place, pairing, on_request=False)
        else:
            self.delivered(message, place, "implied")

    def overtaken(self, message: Message, place: Place) -> None:
        """A message that was sent after it was answered first."""
        earlier = next((sign for sign in message.signs if sign.status == "overtaken"), None)
        sign = _Sign("message_stranded", "overtaken", place, note="a later prompt was delivered instead")
        message.signs.append(earlier._replace(status="doubtful") if earlier else sign)

    def passed_over(self, message: Message, place: Place, note: str) -> None:
        """The engine should have read it by now, though it still could."""
        message.signs.append(_Sign("message_stranded", "doubtful", place, note=note))

    def dropped(self, message: Message, place: Place, note: str) -> None:
        """The records show that the queue no longer holds it."""
        self._left(message, _Sign("message_stranded", "gone", place, note=note))

    def process_ended(self, place: Place, note: str, is_certain: bool = True) -> None:
        """Not certain where the log shows only the next process, or the last moments of this one are unrecorded."""
        for message in list(self.waiting.values()):
            self._left(message, _Sign("message_stranded", "gone" if is_certain else "doubtful", place, note=note))

    def out_of_sight(self, message: Message) -> None:
        """Whatever becomes of it, this log would not show it."""
        self.waiting.pop(message.id, None)
        message.signs.clear()

    def finish(self, last: Place, note: str = "the log ends with it unread") -> None:
        for message in () if self._queue_outlives_process else self.waiting.values():
            message.signs.append(_Sign("message_stranded", "log_ends", last, note=note))
        for message in self.messages.values():
            for sign in _fate(message):
                event = self.log.add(sign.place, sign.kind, message.id, parent=sign.host_id, status=sign.status)
                event.turn, event.text = sign.turn, sign.note
                event.pairing = "guess" if message.is_contested and sign.kind == "message_stranded" else sign.pairing

    def _arrived(self, event: Event, text: str | None, author: Author) -> Message:
        assert event.id is not None
        message = self.messages.get(event.id)
        if message is None:
            message = self.messages[event.id] = Message(event.id, event)
            event.name, event.authorship = author
        message.learn(text, author)
        message.signs = [sign for sign in message.signs if sign.status != "unexplained"]
        self.waiting[message.id] = message
        return message

    def _left(self, message: Message, sign: _Sign) -> None:
        self.waiting.pop(message.id, None)
        message.signs.append(sign)


def add_unqueued_message(log: Log, place: Place, id: str | None, text: str, author: Author = PERSON) -> None:
    """A message of which the log shows only the delivery, so that there is nothing to track."""
    event = log.add(place, "message_delivered", id or f"record-{place.seq}", status="recorded", text=text)
    event.name, event.authorship = author
    event.digest, event.pairing = text_digest(text), "id"


def _fate(message: Message) -> list[_Sign]:
    """One sign, or each of several recorded deliveries."""
    deciding = min(message.signs, key=lambda sign: _PRECEDENCE.index(sign.status), default=None)
    if deciding and deciding.status == "recorded":
        return [sign for sign in message.signs if sign.status == "recorded"]
    return [deciding] if deciding else []
