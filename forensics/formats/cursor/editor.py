from dataclasses import replace

from forensics.formats.cursor.tools import TOOLS
from forensics.formats.shared.errors import add_api_error
from forensics.formats.shared.reader import DatabaseReader
from forensics.formats.shared.replies import add_reply_text
from forensics.formats.shared.tools import add_result
from forensics.formats.shared.tracker import add_unqueued_message
from forensics.model.events import Event, Log, Richness
from forensics.model.places import Item, Place
from forensics.model.values import (
    Json,
    digest,
    embedded,
    is_torn_json,
    mapping,
    mappings,
    moment,
    number,
    string,
    words,
)
from forensics.sources.database import Table

TABLE = "cursorDiskKV"
LISTING = "fullConversationHeadersOnly"
OUTCOMES = {"completed": "ok", "error": "error", "cancelled": "aborted"}
READ_FIELDS = words(
    "composerId conversation modelConfig bubbleId type text createdAt toolFormerData errorDetails tokenCount"
)
_FROM_THE_PERSON = 1

_CONVERSATION = "substr(key, length('composerData:') + 1)"
_IDS = f"substr({TABLE}.key, length('bubbleId:') + 1)"
_CONVERSATION_OF_BUBBLE = f"substr({_IDS}, 1, instr({_IDS}, ':') - 1)"
_CONVERSATION_EXISTS = f"EXISTS (SELECT 1 FROM {TABLE} AS c WHERE c.key = 'composerData:' || {_CONVERSATION_OF_BUBBLE})"
# Only the conversation knows the order of its bubbles. One that it does not list was left behind by an edit.
_LISTED_BUBBLES = f"""
    (SELECT ?1 || ':' || json_extract(header.value, '$.bubbleId') AS ids, header.key AS position
    FROM {TABLE} AS conversation,
        json_each(iif(json_valid(CAST(conversation.value AS TEXT)), CAST(conversation.value AS TEXT), '{{}}'),
            '$.{LISTING}') AS header
    WHERE conversation.key = 'composerData:' || ?1 AND header.type = 'object')
    CROSS JOIN {TABLE} ON key = 'bubbleId:' || ids ORDER BY position
"""


class EditorReader(DatabaseReader):
    """The editor's `state.vscdb`. `composerData:<id>` is a conversation, and `bubbleId:<id>:<bubble>` one of its parts.

    A call and its result are one bubble. A call that was refused can still be `completed`. The other table,
    `ItemTable`, holds the login and is never read.
    """

    format = "cursor-editor"
    title = "Cursor editor database"
    engine = "cursor"
    richness = Richness.TRANSCRIPT
    shows = frozenset({"tools", "replies", "api_errors"})
    attended = True
    tables = (
        Table(
            TABLE,
            _CONVERSATION,
            "key",
            ("key", "value"),
            json_columns=("value",),
            where="key GLOB 'composerData:*'",
            order="key",
            rows_of_part=f"{TABLE} WHERE key = 'composerData:' || ?1",
        ),
        Table(
            TABLE,
            _CONVERSATION_OF_BUBBLE,
            "key",
            ("key", "value"),
            json_columns=("value",),
            where=f"key GLOB 'bubbleId:*' AND {_CONVERSATION_EXISTS}",
            order="key",
            rows_of_part=_LISTED_BUBBLES,
        ),
    )

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._log: Log | None = None
        self._reply: Event | None = None
        self._positions: dict[str | None, int] = {}
        self._next_position = 0

    @classmethod
    def for_excerpt(cls, record: Json) -> Json:
        """A conversation also holds encryption keys, and a bubble whole files."""
        row = mapping(record.get("row"))
        value = {name: field for name, field in mapping(row.get("value")).items() if name in {LISTING, *READ_FIELDS}}
        return {**record, "row": {**row, "value": value}}

    def feed(self, place: Place, record: Json) -> None:
        row = mapping(record.get("row"))
        value = mapping(row.get("value"))
        if self._log is None:
            self._log = self.open_log(place.source.part or string(value.get("composerId")))
            self._log.model = string(mapping(value.get("modelConfig")).get("modelName"))
        if LISTING in value:
            self._positions = {string(header.get("bubbleId")): n for n, header in enumerate(mappings(value[LISTING]))}
        elif "type" in value:
            position = self._positions.get(string(value.get("bubbleId")), self._next_position)
            if position > self._next_position:
                self._log.add(place, "unreadable", name="missing-record")  # Cursor itself prunes and blanks bubbles
            self._next_position = position + 1
            self._bubble(self._log, place, value)
        elif value and "conversation" not in value:
            self.could_not_read(
                place, "incomplete-record", "It is neither a conversation nor a bubble of a known form."
            )
        for position, bubble in enumerate(mappings(value.get("conversation"))):  # older versions keep them inline
            self._bubble(self._log, replace(place), {"bubbleId": f"bubble-{position}"} | bubble)

    def _bubble(self, log: Log, place: Place, bubble: Json) -> None:
        place.time, place.record_id = moment(bubble.get("createdAt")), string(bubble.get("bubbleId"))
        text, call = string(bubble.get("text")) or "", mapping(bubble.get("toolFormerData"))
        if bubble.get("type") == _FROM_THE_PERSON:
            log.begin_turn(place, place.record_id).name = "person"
            add_unqueued_message(log, place, place.record_id, text)
            self._reply = None
            return
        if text or call.get("name"):
            self._reply = self._reply or log.add(place, "reply", place.record_id)
            add_reply_text(log, place, self._reply, text)
            tokens = mapping(bubble.get("tokenCount"))
            if read := number(tokens.get("inputTokens")):  # most bubbles hold zeros
                self._reply.context_tokens, self._reply.amount = read, number(tokens.get("outputTokens"))
            if call.get("name"):
                self._call(log, place, call, self._reply.id)
                self._reply = None
        if error := string(mapping(bubble.get("errorDetails")).get("message")):
            add_api_error(log, place, place.record_id, error)

    def _call(self, log: Log, place: Place, call: Json, reply_id: str | None) -> None:
        call_id = string(call.get("toolCallId")) or place.record_id or f"row-{place.seq}"
        if is_torn_json(call.get("params")):
            self.could_not_read(place, "torn-record", "Its `params` hold JSON that is cut off or malformed.")
        arguments = embedded(call.get("rawArgs")) | embedded(call.get("params"))
        TOOLS.add_call(log, place, call_id, string(call.get("name")), arguments, reply_id)
        if "rejected" in (call.get("userDecision"), mapping(call.get("additionalData")).get("status")):
            # An edit is made first and reviewed afterwards, so only for other tools does this show that nothing ran.
            if TOOLS.effects.get(string(call.get("name")) or "") != "write":
                log.add(place, "tool_refused", call_id)
            add_result(log, place, call_id, "denied", "")
        elif outcome := OUTCOMES.get(string(call.get("status")) or ""):
            shown = call.get("result") or call.get("error")
            result = embedded(shown) if TOOLS.effects.get(string(call.get("name")) or "") == "run" else {}
            exit_code = number(result.get("exitCodeV2", result.get("exitCode")))
            outcome = "error" if exit_code and outcome == "ok" else outcome
            output = string(call.get("error")) or string(result.get("output")) or ""
            add_result(log, place, call_id, outcome, output, exit_code).digest = digest(shown or call_id)
