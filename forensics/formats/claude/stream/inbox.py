"""Pairs the messages that a host writes to the engine with the frames that show what became of them.

    user, command_lifecycle queued, started     delivered, by its uuid
    user, command_lifecycle queued, cancelled   withdrawn
    user, init                                  delivered as a prompt, by implication
    user, tool result, reply                    delivered into the running turn, by implication

Only a message sent with a uuid gets `command_lifecycle` frames, and only from newer engines. Any other is taken to be
read at the engine's first chance, so that it is called lost only when there was none.
"""

from collections import Counter

from forensics.formats.claude import markers
from forensics.formats.shared.tracker import PERSON, UNKNOWN_AUTHOR, Message, MessageTracker, text_digest
from forensics.model.events import Log
from forensics.model.places import Place
from forensics.model.values import Json, mapping, prose, string

_FOLD_RACE_MS = 1_000
_NO_UUID = "sent-"


class Inbox:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.last_withdrawn: str | None = None
        self.asked_to_withdraw: set[str] = set()
        self._tracker = MessageTracker(log)
        self._without_lifecycle: dict[str, Message] = {}
        self._left: set[str] = set()
        self._texts: Counter[int] = Counter()
        self._tool_returned: Place | None = None
        self._stopped: Message | None = None
        self._prompts_of_turn: list[Message] = []
        self._waiting_at_the_stop: list[Message] = []
        self._gives_receipts = False

    def __bool__(self) -> bool:
        return bool(self._tracker.waiting)

    def sent(self, place: Place, frame: Json, behind: str | None) -> None:
        text = prose(mapping(frame.get("message")).get("content"))
        fingerprint, priority = text_digest(text), string(frame.get("priority"))
        self._texts[fingerprint] += 1
        message_id = string(frame.get("uuid")) or f"{_NO_UUID}{fingerprint:x}-{self._texts[fingerprint]}"
        if message_id in self._left or message_id in self._tracker.waiting:
            return  # the engine ignores a uuid that it has seen
        author = markers.author_of(text, frame, PERSON)
        self._without_lifecycle[message_id] = self._tracker.sent(place, message_id, text, author, priority, behind)

    def lifecycle(self, place: Place, message_id: str, state: object, behind: str | None, next_turn: int) -> None:
        if message_id in self._left:
            return
        self._gives_receipts = True
        self._without_lifecycle.pop(message_id, None)
        if state == "queued" or message_id not in self._tracker.messages:
            self._tracker.queued(place, message_id, None, UNKNOWN_AUTHOR, behind=behind)
        if state in ("started", "completed"):
            message = self._leaving(message_id)
            self._tracker.delivered(message, place, "id", self.log.turn or next_turn)
        elif state == "discarded":
            self._tracker.dropped(self._leaving(message_id), place, "the engine discarded it")
        elif state != "queued":
            self.withdraw(place, message_id, requested=not self.asked_to_withdraw.isdisjoint((message_id, "*")))

    def stop_requested(self) -> None:
        """A Stop between a prompt and its turn is aimed at that prompt, so it is no loss if it never runs."""
        self._waiting_at_the_stop = [] if self.log.turn is None else list(self._without_lifecycle.values())
        if self.log.turn is None:
            self._stopped = next(iter(self._tracker.waiting.values()), None)

    def queue_cleared(self, place: Place) -> None:
        """A Stop that asked for it has emptied the queue. No frame names a message that was sent without a uuid."""
        for message in self._waiting_at_the_stop:
            if message.id in self._without_lifecycle:
                self._tracker.withdrawn(self._leaving(message.id), place, "order", on_request=True)

    def echoed(self, place: Place, message_id: str | None) -> None:
        if message_id in self._without_lifecycle:
            self._tracker.delivered(self._leaving(message_id), place, "implied")

    def withdraw(self, place: Place, message_id: str, requested: bool) -> None:
        self.last_withdrawn = message_id
        if message_id in self._tracker.messages:
            self._tracker.withdrawn(self._leaving(message_id), place, "id", on_request=requested)

    def turn_started(self, place: Place) -> None:
        """A turn takes all that the engine has queued, but a message for later waits while there is another."""
        queued = [message for message in self._without_lifecycle.values() if not self._awaits_its_receipt(message)]
        sooner = [message for message in queued if message.arrival.status != "later"]
        self._tool_returned, self._prompts_of_turn = None, sooner or queued
        for message in self._without_lifecycle.values():
            message.is_contested = message not in self._prompts_of_turn
        for message in self._prompts_of_turn:
            self._tracker.delivered(self._leaving(message.id), place, "implied")

    def prompt_blocked(self, place: Place) -> None:
        """A hook stopped the turn's prompt, and the host was told."""
        for message in self._prompts_of_turn or list(self._without_lifecycle.values()):
            self._tracker.withdrawn(self._leaving(message.id), place, "order", on_request=True)

    def tool_returned(self, place: Place) -> None:
        self._tool_returned = place

    def turn_ended(self) -> None:
        self._tool_returned, self._prompts_of_turn = None, []

    def model_replied(self) -> None:
        """The engine reads its queue between a tool's result and the next request."""
        result, self._tool_returned, self._prompts_of_turn = self._tool_returned, None, []
        if result is None:
            return
        for message in self._readable_in_mid_turn():
            sent = message.arrival.place
            if sent.seq < result.seq:
                self._tracker.delivered(self._leaving(message.id), result, "implied")
            elif sent.time is None or result.time is None or sent.time - result.time < _FOLD_RACE_MS:
                self._tracker.delivered(self._leaving(message.id), sent, "implied")

    def process_ended(self, place: Place, note: str, is_certain: bool) -> None:
        self._withdraw_stopped_prompt(place)
        # After a tool's result the engine may have read its queue, and died before the reply could show it.
        for message in self._readable_in_mid_turn() if self._tool_returned else ():
            message.is_contested = True
        self._tracker.process_ended(place, note, is_certain)
        self._without_lifecycle, self._tool_returned = {}, None

    def forget(self) -> None:
        """The frames that would settle what is waiting are not in this log."""
        for message in list(self._tracker.waiting.values()):
            self._tracker.out_of_sight(message)
        self._without_lifecycle = {}

    def finish(self, last: Place, note: str) -> None:
        self._withdraw_stopped_prompt(last)
        self._tracker.finish(last, note)

    def _withdraw_stopped_prompt(self, place: Place) -> None:
        if self._stopped and self._stopped.id in self._tracker.waiting:
            self._tracker.withdrawn(self._leaving(self._stopped.id), place, "order", on_request=True)

    def _awaits_its_receipt(self, message: Message) -> bool:
        """An engine that reports on messages with a uuid has not yet read one that it has not reported on."""
        return self._gives_receipts and not message.id.startswith(_NO_UUID)

    def _readable_in_mid_turn(self) -> list[Message]:
        return [message for message in self._without_lifecycle.values() if message.arrival.status != "later"]

    def _leaving(self, message_id: str) -> Message:
        self._left.add(message_id)
        self._without_lifecycle.pop(message_id, None)
        return self._tracker.messages[message_id]
