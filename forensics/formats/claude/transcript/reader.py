from collections.abc import Callable

from forensics.formats.claude.known import TRANSCRIPT_BOOKKEEPING
from forensics.formats.claude.transcript.carried_over import CarriedOver
from forensics.formats.claude.transcript.relayed import RelayedSubagent
from forensics.formats.claude.transcript.thread import Thread, Turn
from forensics.formats.shared.copies import Copies
from forensics.formats.shared.reader import COMPANION, Match, Reader, sure_if
from forensics.model.events import Richness
from forensics.model.places import Item, Place
from forensics.model.values import Json, mapping, moment, string

BEING_RESUMED = "forensics-being-resumed"
"""The type of a record that is never written: the guard knows of a resume before the transcript does."""

_HANDLERS: dict[str, Callable[[Thread, Place, Json], None]] = {
    "assistant": Thread.assistant,
    "user": Thread.user,
    "progress": Thread.progress,
    "attachment": Thread.attachment,
    "system": Thread.system,
    "queue-operation": Thread.queue_operation,
    "call-started": Thread.call_started,
    BEING_RESUMED: Thread.being_resumed,
}
_BACKUPS = ("file-history-snapshot", "file-history-delta")
_OWN_KEYS = frozenset({"sessionId", "parentUuid", "leafUuid", "snapshot", "operation"})
_LINKS = ("type", "sessionId", "uuid", "parentUuid", "timestamp", "messageId", "isSnapshotUpdate")
_UUID_LENGTH = 36
_WRITTEN_AT_EXIT = "cost-state"


class TranscriptReader(Reader):
    """`projects/<folder>/<session>.jsonl`, which the terminal, Desktop and the SDKs all write.

    Subagents are inline (1.0), in `agent-<id>.jsonl` beside the session (2.0), or under `<session>/subagents/` (2.1).
    A file may span versions and hold several sessions. Forks and compactions copy records with their uuids.
    """

    format = "claude-transcript"
    title = "Claude Code transcript"
    engine = "claude-code"
    richness = Richness.TRANSCRIPT
    shows = frozenset(
        {
            "tools",
            "rejections",
            "queue",
            "clock",
            "interrupts",
            "tasks",
            "notifications",
            "replies",
            "api_errors",
            "hooks",
            "compactions",
            "history",
        }
    )

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._threads: dict[tuple[str | None, str | None], Thread] = {}
        self._relayed: dict[tuple[str | None, str], RelayedSubagent] = {}
        self._current: Thread | None = None
        self._session = next(
            (found for _, record in head if type(record) is dict and (found := string(record.get("sessionId")))), None
        )
        self._turn_of: dict[str, Turn] = {}
        self._copies = Copies()
        self._carried_over = CarriedOver()
        self._orphans: dict[str, tuple[Turn, Place]] = {}
        self._launched_by: str | None = None
        self._backups: dict[str, Place] = {}

    @classmethod
    def recognises(cls, record: Json, prefix: str) -> Match:
        kind = string(record.get("type"))
        is_known = kind in _HANDLERS or kind in TRANSCRIPT_BOOKKEEPING or kind in _BACKUPS
        return sure_if(is_known and not _OWN_KEYS.isdisjoint(record))

    @classmethod
    def describes_the_file(cls, record: Json) -> bool:
        return record.get("type") == COMPANION

    @classmethod
    def for_excerpt(cls, record: Json) -> Json:
        if string(record.get("type")) in (*TRANSCRIPT_BOOKKEEPING, *_BACKUPS):
            return {key: record[key] for key in _LINKS if key in record}
        return {"type": COMPANION, "toolUseId": record.get("toolUseId")} if cls.describes_the_file(record) else record

    def feed(self, place: Place, record: Json) -> None:
        carried_over = self._carried_over
        if not carried_over.held and record.get("sessionId", carried_over.answering) == carried_over.answering:
            self._read(place, record)
        else:
            for item in carried_over.passing(place, record):
                self._read(*item)

    def _read(self, place: Place, record: Json) -> None:
        # This runs for every record of every transcript, so the type checks are spelled out and not called.
        get, turn_of = record.get, self._turn_of
        kind, uuid, parent_id = get("type"), get("uuid"), get("parentUuid")
        uuid = uuid if type(uuid) is str else None
        parent_id = parent_id if type(parent_id) is str else None
        parent = turn_of.get(parent_id) if parent_id else None
        handler = _HANDLERS.get(kind) if type(kind) is str else None
        if handler is None:
            self._unhandled(place, record, uuid, parent)
            return
        if uuid and uuid in turn_of and len(uuid) == _UUID_LENGTH:
            self._copies.is_replaying = True
            return  # a copy, made by a fork or a compaction
        if kind == "queue-operation" and self._copies.is_copy(moment(get("timestamp")), record):
            return
        thread = self._current
        if not thread or thread.log.agent or get("isSidechain") or get("sessionId") != self._session:
            thread = self._thread(record, parent)
        if uuid and thread.restarts.undecided:
            thread.restarts.record(uuid, parent_id)
        if kind == "progress" and mapping(get("data")).get("type") == "agent_progress":
            place.time, place.record_id, place.version = moment(get("timestamp")), uuid, thread.log.version
            self._relay(place, record)
        if kind == "progress" and uuid and parent and not thread.is_news(record):
            turn_of[uuid] = parent
            return
        place.time, place.record_id = moment(get("timestamp")), uuid
        if uuid and thread.replay.includes(place, kind, parent_id):
            turn_of[uuid] = thread.turn
            return
        if get("version") != thread.log.version and "version" in record:
            thread.saw_version(place, record)
        place.version = thread.log.version

        if parent is not None and parent.log is thread.log:
            if parent is not thread.turn:
                thread.enter(parent)
        elif uuid and thread.turn.aborted and kind != "user":
            thread.begin_turn()
        if parent is None and turn_of and parent_id:
            self._orphans.setdefault(parent_id, (thread.turn, place))
            if kind == "assistant":
                thread.reply_has_no_parent()
        handler(thread, place, record)
        if uuid:
            turn_of[uuid] = thread.turn

    def finish(self, last: Place) -> None:
        for item in self._carried_over.release():
            self._read(*item)
        for parent_id, (turn, place) in self._orphans.items():
            if parent_id not in self._turn_of:
                turn.log.add(place, "chain_broken", place.record_id).turn = turn.number
        for thread in self._threads.values():
            thread.starts.finish(self._backups)
            thread.finish(last)

    def _relay(self, place: Place, record: Json) -> None:
        data, call_id = mapping(record.get("data")), string(record.get("parentToolUseID"))
        if (agent := string(data.get("agentId")) or call_id) and (relayed := mapping(data.get("message"))):
            if (self._session, agent) not in self._relayed:
                self._relayed[self._session, agent] = RelayedSubagent(self.open_log(self._session), agent, self.unknown)
            self._relayed[self._session, agent].feed(place, relayed, call_id)

    def _unhandled(self, place: Place, record: Json, uuid: str | None, parent: Turn | None) -> None:
        kind = string(record.get("type"))
        if kind == COMPANION:
            self._launched_by = string(record.get("toolUseId"))
        elif kind in _BACKUPS:
            if (kind == "file-history-delta" or record.get("isSnapshotUpdate") is True) and (
                message_id := string(record.get("messageId"))
            ):
                place.time = moment(record.get("timestamp"))
                self._backups.setdefault(message_id, place)
        elif kind == _WRITTEN_AT_EXIT and self._current:
            self._current.queue.process_exits(place)
        elif kind not in TRANSCRIPT_BOOKKEEPING:
            self.keep_unknown(self._current.log if self._current else None, place, kind)
        if uuid and self._current:
            self._turn_of.setdefault(uuid, parent or self._current.turn)

    def _thread(self, record: Json, parent: Turn | None) -> Thread:
        self._session = string(record.get("sessionId")) or self._session
        agent = None
        if record.get("isSidechain") is True:
            inherited = parent.log.agent if parent else None
            agent = string(record.get("agentId")) or inherited or string(record.get("uuid")) or "subagent"
        # A subagent that outlives `/clear` stamps its records with the new session's id.
        key = None if agent and "agentId" in record else self._session, agent
        thread = self._threads.get(key)
        if thread is None:
            log = self.open_log(self._session)
            log.agent = agent
            thread = self._threads[key] = Thread(log, self.unknown)
            thread.enter(thread.turn)
            if agent:
                thread.launched_by, self._launched_by = self._launched_by, None
        self._current = thread
        return thread
