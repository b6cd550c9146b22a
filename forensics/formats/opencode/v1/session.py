"""One session, from its messages and their parts. One reply is one call of the model.

There is no queue. A prompt is stored at once, and every reply reads all that was stored before it:

    prompt, reply that names it                delivered
    prompt, prompt, reply that names the 2nd   both delivered
    prompt, Stop or kill                       waits, and goes with the next prompt
"""

from dataclasses import dataclass, field

from forensics.formats.opencode.parts import set_tokens
from forensics.formats.opencode.v1.calls import Call, at
from forensics.formats.shared.errors import add_api_error
from forensics.formats.shared.reader import Reader
from forensics.formats.shared.replies import add_reply_text
from forensics.formats.shared.tracker import PERSON, SYSTEM, Author, MessageTracker
from forensics.formats.shared.turns import name_turns
from forensics.model.events import SHORT_TEXT, Event
from forensics.model.places import Place
from forensics.model.values import Json, mapping, moment, number, string, words
from forensics.model.vocabulary import Capability

SHOWS: frozenset[Capability] = frozenset(
    {"tools", "queue", "clock", "interrupts", "tasks", "replies", "api_errors", "compactions"}
)
STOP_ERROR = "MessageAbortedError"
CAUSE_BY_ERROR = {
    "APIError": None,
    "UnknownError": None,
    "ProviderAuthError": "login",
    "ContextOverflowError": "request",
    "ContentFilterError": None,
    "MessageOutputLengthError": None,
    "StructuredOutputError": None,
}
PARTS = words("text reasoning tool file agent subtask compaction retry step-start step-finish patch snapshot")
_AUTHOR_BY_PART = {"compaction": SYSTEM, "subtask": Author("command", "stated")}
_ADDED_BY_THE_ENGINE = Author("system", "form")


@dataclass
class Reply:
    info: Json
    follows_words: bool
    """Whether the reply before it had text, which counts as an answer even if this one is empty."""
    event: Event | None = None
    """None until the model has begun to answer. A request that failed, or was stopped first, is no reply."""
    texts: dict[str | None, tuple[Place, str]] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    is_over: bool = False

    @property
    def asks_for_more(self) -> bool:
        """Whether the engine goes on to another reply by itself. A refusal ends the turn."""
        was_refused = any(call.result and call.result.status == "denied" for call in self.calls)
        return self.info.get("finish") == "tool-calls" and not was_refused


class Session:
    def __init__(self, reader: Reader, place: Place, info: Json, engine: str | None = None) -> None:
        """A subagent has a session of its own, which is read as part of its parent's."""
        own_id, parent_id = string(info.get("id")), string(info.get("parentID"))
        self.log = reader.open_log(parent_id or own_id, engine)
        self.tracker = MessageTracker(self.log, queue_outlives_process=True)
        self.latest: Reply | None = None
        """The current turn's latest reply."""
        self._reader = reader
        self._replies: dict[str | None, Reply] = {}
        self._calls: dict[str | None, Call] = {}
        self._call_ids: set[str] = set()
        self._prompt_order: dict[str | None, int] = {}
        self.describe(info)
        if parent_id:
            self.log.agent = own_id
            reader.joins.add(f"with:{own_id}")
            self.log.add(at(place, mapping(info.get("time")).get("created")), "agent_started", own_id)

    def describe(self, info: Json) -> None:
        self.log.project = string(info.get("directory")) or self.log.project
        self.log.version = string(info.get("version")) or self.log.version

    def prompt_part(self, place: Place, info: Json, part: Json) -> None:
        log, message_id = self.log, string(info.get("id")) or f"record-{place.seq}"
        self._prompt_order.setdefault(message_id, len(self._prompt_order))
        if part.get("ignored") is True:
            return  # a plugin's notice, which is shown and never sent
        place, kind = at(place, mapping(info.get("time")).get("created")), string(part.get("type")) or ""
        author = _ADDED_BY_THE_ENGINE if part.get("synthetic") is True or log.agent else PERSON
        author, text = _AUTHOR_BY_PART.get(kind, author), string(part.get("text") or part.get("prompt"))
        if kind == "compaction":
            log.add(place, "compaction", status="auto" if part.get("auto") is True else "manual")
        elif message := self.tracker.messages.get(message_id):
            if author is PERSON and message.author != PERSON.name:
                message.arrival.text = None
            if author is PERSON:
                message.learn(text, author)
        else:
            calls = reversed(self.latest.calls) if self.latest else ()
            behind = next((call.id for call in calls if call.was_open_at(place.time)), None)
            self.tracker.queued(place, message_id, text, author, behind=behind)
        model = string(mapping(info.get("model")).get("modelID"))
        if model and log.model and model != log.model:
            log.model = model
            log.add(place, "command_ran", name="model", status="model")

    def reply_began(self, place: Place, info: Json) -> Reply:
        reply_id, prompt_id = string(info.get("id")), string(info.get("parentID"))
        if known := self._replies.get(reply_id):
            return known
        place = at(place, mapping(info.get("time")).get("created"))
        if self.log.turn is None:
            self.log.begin_turn(place, prompt_id or reply_id)
        newest_read = self._prompt_order.get(prompt_id, len(self._prompt_order))
        for message in list(self.tracker.waiting.values()):
            if self._prompt_order.get(message.id, 0) <= newest_read:
                self.tracker.delivered(message, place, "id" if message.id == prompt_id else "order")
        self.latest = self._replies[reply_id] = Reply(info, follows_words=bool(self.latest and self.latest.texts))
        return self.latest

    def reply_part(self, place: Place, reply: Reply, part: Json, updated_at: int | None = None) -> None:
        kind, part_id = string(part.get("type")), string(part.get("id"))
        if kind not in PARTS:
            self._reader.keep_unknown(self.log, place, kind)
        elif kind == "retry":
            text = string(mapping(mapping(part.get("error")).get("data")).get("message"))
            self.retried(at(place, mapping(part.get("time")).get("created")), part.get("attempt"), text)
        elif kind not in ("patch", "snapshot"):
            self._answered(place, reply)
        if kind == "text" and (text := string(part.get("text"))):
            reply.texts[part_id] = at(place, mapping(part.get("time")).get("start")), text
        elif kind == "tool" and (state := mapping(part.get("state"))).get("status") != "pending":
            if part_id not in self._calls:
                call_id = string(part.get("callID")) or f"record-{place.seq}"
                # Some providers number their calls afresh in each reply.
                call_id = f"{call_id}#{part_id}" if call_id in self._call_ids else call_id
                self._call_ids.add(call_id)
                self._calls[part_id] = Call(self.log, place, call_id, part, string(reply.info.get("id")))
                reply.calls.append(self._calls[part_id])
            self._calls[part_id].update(place, state, updated_at)

    def reply_ended(self, place: Place, reply: Reply, info: Json) -> None:
        if reply.is_over:
            return
        reply.info, reply.is_over = info, True
        place, error = at(place, mapping(info.get("time")).get("completed")), mapping(info.get("error"))
        if reply.event or not error:
            set_tokens(self._answered(place, reply), mapping(info.get("tokens")))
        self._keep_text(reply)
        if error and reply is self.latest:
            self.failed(place, string(info.get("id")), error)

    def retried(self, place: Place, attempt: object, text: str | None) -> None:
        self.log.add(place, "api_retry", amount=number(attempt), text=text and text[:SHORT_TEXT])

    def failed(self, place: Place, reply_id: str | None, error: Json) -> None:
        """An error that is not known ends the turn, and is blamed on nobody: it may be another word for a Stop."""
        name, data = string(error.get("name")), mapping(error.get("data"))
        if name == STOP_ERROR:
            self.log.add(place, "interrupt_noted", reply_id)
        elif name in CAUSE_BY_ERROR or "statusCode" in data:
            text, status = string(data.get("message")) or name or "", number(data.get("statusCode"))
            add_api_error(self.log, place, reply_id, text, status, CAUSE_BY_ERROR.get(name or ""))
        else:
            self._reader.keep_unknown(self.log, place, name)
        self.end_turn(place, "aborted" if name == STOP_ERROR else "failed")

    def end_turn(self, place: Place, outcome: str = "completed") -> None:
        if self.log.turn is not None:
            last = self.latest if outcome == "completed" else None
            is_silent = last and last.info.get("finish") and not (last.texts or last.calls or last.follows_words)
            self.log.add(place, "turn_ended", place.record_id, status=outcome, name="unanswered" if is_silent else None)
        self.abandon_turn()

    def abandon_turn(self) -> None:
        """The turn is over, and no record says how it ended."""
        self.log.turn = self.latest = None

    def finish(self, last: Place) -> None:
        for reply in self._replies.values():
            if not reply.is_over:
                self._keep_text(reply)
        self.tracker.finish(last)
        name_turns(self.log)

    def _answered(self, place: Place, reply: Reply) -> Event:
        if reply.event is None:
            # Another model may write the summary of a compaction.
            model = None if reply.info.get("summary") is True else string(reply.info.get("modelID"))
            self.log.model = model or self.log.model
            began = at(place, mapping(reply.info.get("time")).get("created"))
            reply.event = self.log.add(began, "reply", string(reply.info.get("id")), name=model)
        return reply.event

    def _keep_text(self, reply: Reply) -> None:
        for place, text in reply.texts.values() if reply.event else ():
            assert reply.event
            if reply.info.get("summary") is True:
                reply.event.text = text  # it may well quote the user
            else:
                add_reply_text(self.log, place, reply.event, text)


def time_of(info: Json, name: str) -> int | None:
    return moment(mapping(info.get("time")).get(name))
