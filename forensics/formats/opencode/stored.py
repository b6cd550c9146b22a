"""OpenCode's stored messages, from its database or its export. Neither keeps a cancelled steer, nor a send time."""

from dataclasses import replace

from forensics.formats.opencode import parts
from forensics.formats.opencode.tools import TOOLS
from forensics.formats.opencode.v1.stores import is_export as is_export_of_version_1
from forensics.formats.shared.reader import DatabaseReader, Match, Reader, sure_if
from forensics.formats.shared.replies import add_reply_text
from forensics.formats.shared.tracker import MessageTracker, add_unqueued_message
from forensics.model.events import Log, Richness
from forensics.model.places import Item, Place
from forensics.model.values import Json, mapping, mappings, moment, string
from forensics.model.vocabulary import Capability
from forensics.sources.database import Table

_SHOWS: frozenset[Capability] = frozenset({"tools", "clock", "interrupts", "replies", "api_errors"})


class _Thread:
    def __init__(self, reader: Reader, session_id: str | None, project: object, version: object) -> None:
        self.log: Log = reader.open_log(session_id)
        self.log.project, self.log.version = string(project), string(version)
        self.tracker = MessageTracker(self.log, queue_outlives_process=True)
        self._reader = reader

    def message(self, place: Place, message: Json) -> None:
        log, times = self.log, mapping(message.get("time"))
        place = replace(place, time=moment(times.get("created")), record_id=string(message.get("id")))
        place.version = log.version
        match message.get("type"):
            case "user":
                self._ensure_turn(place, "person")
                add_unqueued_message(log, place, place.record_id, string(message.get("text")) or "")
            case "assistant":
                self._ensure_turn(place, "system")
                self._assistant(place, message)
            case "idle":
                parts.end_turn(log, place, parts.OUTCOMES.get(string(message.get("outcome")) or "", "completed"))
            case str(kind) if kind in parts.HARNESS_MESSAGES:
                parts.add_harness_message(log, place, kind, message)
            case kind:
                self._reader.keep_unknown(log, place, kind)

    def _ensure_turn(self, place: Place, author: str) -> None:
        if self.log.turn is None:
            self.log.begin_turn(place, place.record_id).name = author

    def _assistant(self, place: Place, message: Json) -> None:
        log = self.log
        log.model = string(mapping(message.get("model")).get("id")) or log.model
        reply = log.add(place, "reply", place.record_id, name=log.model)
        parts.set_tokens(reply, mapping(message.get("tokens")))
        for part in mappings(message.get("content")):
            if part.get("type") == "text" and (text := string(part.get("text"))):
                add_reply_text(log, place, reply, text)
            elif part.get("type") == "tool" and (call_id := string(part.get("id"))):
                state, times = mapping(part.get("state")), mapping(part.get("time"))
                called = replace(place, time=moment(times.get("ran") or times.get("created")))
                TOOLS.add_call(log, called, call_id, string(part.get("name")), mapping(state.get("input")), reply.id)
                parts.add_shell_start(log, called, call_id, state)
                if state.get("status") in ("completed", "error"):
                    parts.add_tool_result(log, replace(place, time=moment(times.get("completed"))), call_id, state)
        ended = replace(place, time=moment(mapping(message.get("time")).get("completed")) or place.time)
        parts.add_step_error(log, ended, reply, mapping(message.get("error")))


class StoredSessionReader(DatabaseReader):
    """`opencode.db`. A `session_inbox` row is a steer that waits for the next prompt."""

    format = "opencode-database"
    title = "OpenCode 2 database"
    engine = "opencode"
    richness = Richness.TRANSCRIPT
    shows = _SHOWS
    tables = (
        Table("session_v2", "id", "id", ("id", "directory", "version")),
        Table("session_message", "session_id", "id", ("id", "session_id", "type", "data"), ("data",), order="seq"),
        Table(
            "session_inbox",
            "session_id",
            "id",
            ("id", "session_id", "type", "payload", "delivery", "time_created"),
            ("payload",),
        ),
    )

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._thread: _Thread | None = None

    def feed(self, place: Place, record: Json) -> None:
        table, row = record.get("table"), mapping(record.get("row"))
        if table == "session_v2":
            self._thread = _Thread(self, string(row.get("id")), row.get("directory"), row.get("version"))
            return
        self._thread = self._thread or _Thread(self, string(row.get("session_id")), None, None)
        if table == "session_message":
            self._thread.message(place, {**mapping(row.get("data")), "id": row.get("id"), "type": row.get("type")})
        elif message_id := string(row.get("id")):
            place.time, place.record_id = moment(row.get("time_created")), message_id
            parts.add_queued(self._thread.tracker, place, message_id, row)


class ExportReader(Reader):
    """`GET /api/experimental/session/<id>/export`: one object, `{data: {info, messages}}`."""

    format = "opencode-export"
    title = "OpenCode 2 export"
    engine = "opencode"
    richness = Richness.ONE_WAY
    shows = _SHOWS

    @classmethod
    def recognises(cls, record: Json, prefix: str) -> Match:
        export = mapping(record.get("data")) or record
        has_shape = type(export.get("messages")) is list and "projectID" in mapping(export.get("info"))
        return sure_if(has_shape and not is_export_of_version_1(export))

    def feed(self, place: Place, record: Json) -> None:
        export = mapping(record.get("data")) or record
        info, messages = mapping(export.get("info")), mappings(export.get("messages"))
        directory = mapping(info.get("location")).get("directory")
        thread = _Thread(self, string(info.get("id")), directory, info.get("version"))
        for message in messages:
            thread.message(replace(place, row=f"message {string(message.get('id'))}"), message)
