from dataclasses import replace
from itertools import pairwise

from forensics.formats.gemini import wording
from forensics.formats.gemini.conversation import Conversation
from forensics.formats.shared.reader import Match, Reader, sure_if
from forensics.model.events import Log, Richness
from forensics.model.places import Item, Place
from forensics.model.values import Json, mapping, mappings, moment, prose, string

_COPYING_MS = 1_000
EDITS = ("$set", "$patch", "$rewindTo")


def _is_header(record: Json) -> bool:
    return "sessionId" in record and "projectHash" in record


def _leaves_calls_out(log: Log) -> bool:
    """An editor's chats hold no calls. There a reply follows a reply, with nothing to have asked for it."""
    kinds = [event.kind for event in log.events]
    return "tool_called" not in kinds and ("reply", "reply") in pairwise(kinds)


class ChatReader(Reader):
    """`tmp/<project>/chats/session-*.jsonl`: a header, then messages. A message with a known `id` replaces the first.

    Older versions write one object, with the messages in the header. Edits change what the model will be shown and
    not what happened, so they are passed over; but setting `sessionId` marks a resume. If a summary follows, it marks
    a compression: the history that is kept is then written again under new ids, and a `$patch` removes the old ones.
    """

    format = "gemini-chat"
    title = "Gemini CLI chat"
    engine = "gemini-cli"
    richness = Richness.TRANSCRIPT
    shows = frozenset({"tools", "clock", "replies", "api_errors"})

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._chat: Conversation | None = None
        self._reopened: Place | None = None
        """Where `sessionId` was set, until the next message shows why."""
        self._copying_until: int | None = None

    @classmethod
    def recognises(cls, record: Json, prefix: str) -> Match:
        return sure_if(_is_header(record) or (record.get("type") == "gemini" and "timestamp" in record))

    @classmethod
    def describes_the_file(cls, record: Json) -> bool:
        return _is_header(record)

    def feed(self, place: Place, record: Json) -> None:
        session_id = string(record.get("sessionId")) if _is_header(record) else None
        if self._chat is None or session_id not in (None, self._chat.log.session_id):
            self.finish(place)
            self._chat = Conversation(self.open_log(session_id))
            self._chat.log.agent = session_id if record.get("kind") == "subagent" else None
        if _is_header(record):
            for message in mappings(record.get("messages")):
                self._message(self._chat, replace(place, row=f"message {string(message.get('id'))}"), message)
        elif "sessionId" in mapping(record.get("$set")):
            self._resume(self._chat)
            self._reopened = place
        elif "removeIds" in mapping(record.get("$patch")):
            self._copying_until = None
        elif not any(edit in record for edit in EDITS):
            self._message(self._chat, place, record)

    def finish(self, last: Place) -> None:
        if self._chat:
            self._resume(self._chat)
            self._chat.end_turn(is_surely_over=False)
            if _leaves_calls_out(self._chat.log):
                self._chat.log.shows.discard("tools")

    def _resume(self, chat: Conversation) -> None:
        if self._reopened:
            chat.resumed(self._reopened)
        self._reopened = None

    def _is_of_a_compression(self, chat: Conversation, place: Place, message: Json) -> bool:
        if self._reopened and not (text := prose(message.get("content"))).startswith(wording.CONTEXT):
            if wording.SUMMARY in text:
                chat.log.shows.add("compactions")
                chat.log.add(place, "compaction", status="auto" if chat.is_at_work else None)
                self._reopened, self._copying_until = None, (place.time or 0) + _COPYING_MS
            self._resume(chat)
        return self._copying_until is not None and (place.time or 0) <= self._copying_until

    def _message(self, chat: Conversation, place: Place, message: Json) -> None:
        place.time = moment(message.get("timestamp"))
        place.record_id = string(message.get("id")) or f"record-{place.seq}"
        if self._is_of_a_compression(chat, place, message):
            return
        match message.get("type"):
            case "gemini":
                chat.reply(place, message)
            case "user":
                chat.user(place, message)
            case "info" | "warning" | "error":
                chat.notice(place, prose(message.get("content")))
            case kind:
                self.keep_unknown(chat.log, place, kind)
