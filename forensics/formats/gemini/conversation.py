"""A chat's turns. No record opens or closes one, so each end is settled by what follows it.

prompt, reply, prompt                               completed
notice of a halt, perhaps a reply, prompt           halted by the harness
notice of a halt, reply, "Please continue."         the turn goes on
"Request cancelled.", prompt                        stopped
reply, "Request cancelled.", the cancelled calls    stopped while those calls, made with that reply, were open
"""

from dataclasses import replace

from forensics.formats.gemini import wording
from forensics.formats.gemini.calls import Calls
from forensics.formats.shared.forms import is_slash_command
from forensics.formats.shared.replies import add_reply_text
from forensics.formats.shared.tracker import PERSON, SYSTEM, Author, add_unqueued_message
from forensics.formats.shared.turns import add_notice, halt_turn
from forensics.model.events import Event, Log
from forensics.model.places import Place
from forensics.model.values import Json, mapping, mappings, number, prose, string


class Conversation:
    def __init__(self, log: Log) -> None:
        self.log, self.calls = log, Calls(log)
        self._replies: dict[str | None, Event] = {}
        self._prompts: set[str | None] = set()
        self._last_words: Event | None = None
        """The latest reply, while nothing has followed it."""
        self._stop: Place | None = None
        self._halt: tuple[Place, str] | None = None

    @property
    def is_at_work(self) -> bool:
        return self.log.turn is not None and self._last_words is None

    def reply(self, place: Place, message: Json) -> None:
        log, text, entries = self.log, prose(message.get("content")), mappings(message.get("toolCalls"))
        if text == wording.NO_REPLY:
            return
        reply, made_at = self._replies.get(place.record_id), None
        is_cancelled = bool(entries) and all(entry.get("status") == "cancelled" for entry in entries)
        if reply is None and is_cancelled and not text and self._last_words:
            reply = self._replies[place.record_id] = self._last_words
            made_at = reply.place.time
        elif reply is None:
            if not is_cancelled:
                self._end_if_stopped()
            if self._halt and self._last_words and self._last_words.place is self._halt[0]:
                self._halt = None  # a second reply since the notice
            log.model = string(message.get("model")) or log.model
            reply = self._replies[place.record_id] = log.add(place, "reply", place.record_id, name=log.model)
            self._last_words, self._halt = reply, self._halt and (place, self._halt[1])
        if reply.text is None:
            add_reply_text(log, place, reply, text)
        if tokens := mapping(message.get("tokens")):
            reply.amount, reply.context_tokens = number(tokens.get("output")), number(tokens.get("input"))
            reply.cached_tokens = number(tokens.get("cached"))
        for entry in entries:
            self.calls.listed(place, entry, reply.id, made_at)
        if entries and self._last_words is reply:
            self._last_words = self._halt = None
        if is_cancelled and self._stop:
            self._stop = replace(place, time=self._stop.time)  # so that the calls come ahead of the Stop

    def user(self, place: Place, message: Json) -> None:
        content = message.get("content")
        if not prose(content).startswith(wording.GO_ON):  # which is displayed as the prompt that it continues
            content = message.get("displayContent") or content
        parts = [{"text": content}] if type(content) is str else mappings(content)
        responses = [mapping(part["functionResponse"]) for part in parts if "functionResponse" in part]
        for response in responses:
            self.calls.told(place, response)
        if prose(parts).startswith(wording.GO_ON):
            self._halt = None
        typed = [part for part in parts if not (string(part.get("text")) or "").startswith(wording.OWN_MESSAGES)]
        if responses or not typed or place.record_id in self._prompts:
            return
        self._prompts.add(place.record_id)
        text, author = prose(typed), PERSON
        if is_slash_command(text):
            author = Author("command", "form")
        elif self.log.agent or text == wording.OWN_PROMPT:
            author, self._halt = SYSTEM, None
        self.end_turn(is_surely_over=author is not SYSTEM)
        self.log.begin_turn(place, place.record_id).name = author.name
        add_unqueued_message(self.log, place, place.record_id, text, author)

    def notice(self, place: Place, text: str) -> None:
        """What the terminal showed between messages. A headless run writes none."""
        self.log.attended = True
        if text.startswith(wording.API_ERROR):
            wording.fail_turn(self.log, place, place.record_id, text)
        elif text == wording.TURN_STOPPED:
            self._stop = self._stop or place
        else:
            add_notice(self.log, place, text)
            if reason := wording.reason_to_halt(text):
                self._halt = place, reason

    def resumed(self, place: Place) -> None:
        self.end_turn(is_surely_over=False)
        self.log.turn = None
        self.log.add(place, "process_started", status="resumed")
        self.calls.process_ended()

    def end_turn(self, is_surely_over: bool) -> None:
        """A reply is first written without its calls, so an empty one may only be where the log was cut."""
        self._end_if_stopped()
        if self._halt and self.log.turn is not None:
            halt_turn(self.log, *self._halt)
        elif reply := self._last_words:
            name = "unanswered" if is_surely_over and reply.text is None else None
            wording.end_turn(self.log, reply.place, "completed", name)
        self._last_words = self._halt = None

    def _end_if_stopped(self) -> None:
        if self._stop and self.log.turn is not None:
            self.log.add(self._stop, "interrupt_noted", self._stop.record_id)
            wording.end_turn(self.log, self._stop, "aborted")
        self._stop = None
