import re
from dataclasses import dataclass, replace

from forensics.formats.openclaw import dialect as openclaw
from forensics.formats.openclaw import prompts as openclaw_prompts
from forensics.formats.pi.thread import BLOCKS, ROLES, SHOWS, Halt, Thread, id_of
from forensics.formats.shared.reader import Match, Reader
from forensics.formats.shared.tracker import PERSON, Author
from forensics.formats.shared.turns import add_notice, name_turns
from forensics.model.events import Richness
from forensics.model.places import Item, Place
from forensics.model.values import Json, mapping, mappings, moment, prose, string, words

ENTRIES = words("""
    message model_change thinking_level_change compaction branch_summary context_edit custom custom_message label
    session_info usage title
""")
_ID_IN_PATH = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl\Z")
_QUICKEST_RESTART_MS = 2_000
_SCHEDULER = Author("system", "form")


def session_in_path(path: object) -> str | None:
    match = _ID_IN_PATH.search(string(path) or "")
    return match[1] if match else None


def is_header(record: Json) -> bool:
    return record.get("type") == "session" and {"id", "timestamp", "cwd"} <= record.keys()


@dataclass
class _Step:
    """A reply, a call or a result, and when it was written."""

    time: int
    turn: int | None
    open_call: str | None
    is_result: bool


class SessionReader(Reader):
    """`sessions/--<folder>--/<time>_<id>.jsonl`: a header, then entries that form a tree through `parentId`.

    A message is written when it leaves the queue, and carries the time at which it was sent. One that never leaves
    the queue is not in the file. OpenClaw writes the same format, and shows itself by entries of its own.
    """

    format = "pi-session"
    title = "Pi session"
    engine = "pi"
    richness = Richness.TRANSCRIPT
    shows = SHOWS - {"queue"}  # a long wait is found all the same, but no loss can be ruled out

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._threads: list[Thread] = []
        self._steps: list[_Step] = []
        self._seen: set[tuple[str, int | None]] = set()
        self._messages: set[tuple[str | None, int | None, str | None]] = set()
        self._is_copying = False
        self._previous_id: str | None = None
        self._created: int | None = None
        """When the file was begun, until its first turn after that is seen. A fork's copied turns are older."""
        self._prompted: int | None = None
        self._prompt: str | None = None
        self._compacted_at = 0

    @classmethod
    def recognises(cls, record: Json, prefix: str) -> Match:
        if string(record.get("type")) in ENTRIES and {"id", "parentId", "timestamp"} <= record.keys():
            return Match.SURE
        return Match.MAYBE if is_header(record) else Match.NO  # the JSON mode prints the same header

    @classmethod
    def describes_the_file(cls, record: Json) -> bool:
        return is_header(record) or record.get("customType") == openclaw.MODEL_SNAPSHOT

    def feed(self, place: Place, record: Json) -> None:
        kind = string(record.get("type"))
        place.time, place.record_id = moment(record.get("timestamp")), string(record.get("id"))
        if place.record_id:
            if (place.record_id, place.time) in self._seen:
                return
            self._seen.add((place.record_id, place.time))
        if kind == "title":
            return  # Oh My Pi puts it ahead of the header
        if kind == "session" or not self._threads:
            self._open(place, record if kind == "session" else {})
        thread = self._threads[-1]
        if kind != "message" and openclaw.is_own_entry(record):
            _belongs_to_openclaw(thread)
        follows_on, self._previous_id = record.get("parentId") == self._previous_id, place.record_id
        if kind == "message":
            if not self._is_a_copy(message := mapping(record.get("message")), follows_on):
                self._message(thread, place, message, follows_on)
        elif kind == "model_change" and thread.log.model:
            thread.log.add(place, "command_ran", name="model", status="model")
        elif kind == "compaction":
            thread.log.add(place, "compaction", status="manual" if thread.log.turn is None else "auto")
            self._compacted_at = place.time or 0
        elif kind == "custom" and record.get("customType") == openclaw.PROMPT_ERROR:
            self._prompt_error(thread, place, string(mapping(record.get("data")).get("error")) or "")
        elif kind == "custom_message":
            add_notice(thread.log, place, prose(record.get("content")))
        elif kind != "session" and kind not in ENTRIES:
            self.keep_unknown(thread.log, place, kind)

    def finish(self, last: Place) -> None:
        for thread in self._threads:
            if thread.failure or thread.halt:
                thread.end_turn(thread.halt.place if thread.halt else last)
            thread.tracker.finish(last)
            name_turns(thread.log)
            if thread.log.engine == openclaw.NAME and thread.tracker.messages:
                thread.log.attended = any(message.author == "person" for message in thread.tracker.messages.values())

    def _open(self, place: Place, header: Json) -> None:
        log = self.open_log(string(header.get("id")))
        log.project, log.forked_from = string(header.get("cwd")), session_in_path(header.get("parentSession"))
        if log.forked_from:
            self.joins.add(f"with:{log.forked_from}")
        self._threads.append(Thread(log))
        self._steps, self._created, self._messages = [], place.time, set()

    def _is_a_copy(self, message: Json, follows_on: bool) -> bool:
        """To shorten an old result, OpenClaw writes the history from there on again, as a new branch."""
        key = string(message.get("role")), moment(message.get("timestamp")), string(message.get("toolCallId"))
        self._is_copying = key[1] is not None and key in self._messages and (self._is_copying or not follows_on)
        self._messages.add(key)
        return self._is_copying

    def _prompt_error(self, thread: Thread, place: Place, error: str) -> None:
        error = " | ".join(dict.fromkeys(error.split(" | ")))  # an error is joined to its cause, which may repeat it
        running_ms = place.time - self._prompted if place.time and self._prompted else None
        if limit := openclaw.time_limit_reached(error, running_ms):
            thread.halted(Halt(place, *limit))
        elif error not in openclaw.ABORTS:
            add_notice(thread.log, place, error)
        else:
            thread.was_aborted = True

    def _message(self, thread: Thread, place: Place, message: Json, follows_on: bool) -> None:
        role, turn = message.get("role"), thread.log.turn
        for block in mappings(message.get("content")):
            if block.get("type") not in BLOCKS:
                self._unknown_block(thread, place, block)
        if role == "user":
            if self._is_fallback(thread, place, message):
                thread.try_again()
                self._prompted = place.time
            else:
                self._user(thread, place, message, follows_on)
            return
        if role == "assistant" and openclaw.is_own_reply(message):
            add_notice(thread.log, place, prose(message.get("content")))
            return
        if role == "assistant":
            if turn is None:
                turn = thread.begin_turn(place, id_of(message, place)).turn  # an extension began it
            thread.assistant(place, message)
            if not (thread.open_calls or thread.failure or message.get("stopReason") == "toolUse"):
                thread.end_turn(place)
        elif role == "toolResult":
            thread.tool_result(place, message)
        else:
            if role == "bashExecution":
                add_notice(thread.log, place, f"A person ran `{string(message.get('command')) or ''}`")
            elif role not in ROLES:
                self.keep_unknown(thread.log, place, role)
            return
        self._steps.append(_Step(place.time or 0, turn, next(iter(thread.open_calls), None), role == "toolResult"))

    def _is_fallback(self, thread: Thread, place: Place, message: Json) -> bool:
        failed_at = thread.failed_at
        if thread.log.engine != openclaw.NAME or failed_at is None or place.time is None:
            return False
        waited_ms = place.time - max(failed_at, self._compacted_at)  # it may compact before it tries again
        return openclaw.is_fallback(prose(message.get("content")), self._prompt, waited_ms)

    def _unknown_block(self, thread: Thread, place: Place, block: Json) -> None:
        if block.get("type") in ("tool_use", "tool_result"):
            message = "It holds a tool call or result in another program's form, which was not read."
            self.could_not_read(place, "unrecognised-program", message)
        else:
            self.keep_unknown(thread.log, place, block.get("type"))

    def _user(self, thread: Thread, place: Place, body: Json, follows_on: bool) -> None:
        log, message_id = thread.log, id_of(body, place)
        sent = replace(place, time=moment(body.get("timestamp")) or place.time)
        first_since = len(self._steps)
        while first_since and sent.time and self._steps[first_since - 1].time > sent.time:
            first_since -= 1
        since = self._steps[first_since:]
        # A steer is read as soon as the tools return. A message that waited longer was a follow-up.
        priority = "later" if log.turn is None and any(step.is_result for step in since) else None
        if thread.was_aborted and thread.open_calls and not thread.halt:
            thread.stopped(place, None)
            thread.end_turn(place)
        elif thread.failure or thread.halt:
            thread.end_turn(thread.halt.place if thread.halt else place)
        elif not since and log.engine == openclaw.NAME and thread.open_calls and thread.followed_a_retry:
            thread.halt = Halt(next(iter(thread.open_calls.values())).place, openclaw.ENDED_AFTER_A_RETRY, False)
            thread.end_turn(thread.halt.place)
        elif not since:
            began = max((call.place.time or 0 for call in thread.open_calls.values()), default=0)
            if began and follows_on and (place.time or 0) - began > _QUICKEST_RESTART_MS:
                log.add(sent, "process_started", status="resumed")  # even a Stop would have closed the call
            log.turn = None
        if message_id in thread.tracker.messages:
            message_id += f"-{place.record_id}"
        behind = self._steps[first_since - 1].open_call if since and first_since else None
        text = prose(body.get("content"))
        message = thread.tracker.queued(sent, message_id, *_words_and_author(thread, text), priority, behind)
        message.arrival.turn = since[0].turn if since else None
        if log.turn is None:
            thread.begin_turn(place, message_id)
            self._prompted, self._prompt = place.time, text
            if self._created and place.time and place.time >= self._created:
                self._created = None
                self.joins.add(f"with:{message_id}")  # all that a stream may know the session by
        thread.written(place, message, "id", message_id)


def _words_and_author(thread: Thread, text: str) -> tuple[str, Author]:
    if openclaw_prompts.is_own_prompt(text):
        _belongs_to_openclaw(thread)
        return text, _SCHEDULER
    if thread.log.engine != openclaw.NAME:
        return text, PERSON
    return (text, _SCHEDULER) if openclaw_prompts.is_scheduled(text) else (openclaw_prompts.persons_words(text), PERSON)


def _belongs_to_openclaw(thread: Thread) -> None:
    thread.log.engine, thread.tools = openclaw.NAME, openclaw.TOOLS
