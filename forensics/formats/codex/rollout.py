from forensics.formats.codex.clients import is_attended
from forensics.formats.codex.stored_thread import StoredThread
from forensics.formats.shared.reader import Match, Reader, sure_if
from forensics.formats.shared.tracker import PERSON, SYSTEM
from forensics.model.events import Richness
from forensics.model.places import Item, Place
from forensics.model.values import Json, mapping, moment, number, string

_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_BOOKKEEPING = ("world_state", "token_usage_record", "inter_agent_communication_metadata")


class RolloutReader(Reader):
    """`sessions/YYYY/MM/DD/rollout-*.jsonl`, plain or zstd.

    Up to 0.142 there are `user_message` and `exec_command_end` events; later there is `item_completed`. A subagent,
    and the guardian that reviews commands, each have a rollout that names the parent. A fork repeats its origin's
    `session_meta` after its own, and may then copy its turns with new times.
    """

    format = "codex-rollout"
    title = "Codex rollout"
    engine = "codex"
    richness = Richness.TRANSCRIPT
    shows = frozenset({"tools", "clock", "interrupts", "replies", "api_errors", "compactions"})

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._threads: list[StoredThread] = []
        self._own_id: str | None = None
        self._ordinal: tuple[float, int] | None = None
        """The latest record's number and time."""

    @classmethod
    def recognises(cls, record: Json, prefix: str) -> Match:
        return sure_if(record.get("type") in _TYPES and type(record.get("payload")) is dict)

    @classmethod
    def describes_the_file(cls, record: Json) -> bool:
        return record.get("type") == "session_meta"

    def feed(self, place: Place, record: Json) -> None:
        kind, payload = record.get("type"), mapping(record.get("payload"))
        place.time = moment(record.get("timestamp"))
        if not self._threads or (kind == "session_meta" and self._is_another_thread(payload)):
            self._open(place, payload if kind == "session_meta" else {})
        thread = self._threads[-1]
        place.version = thread.log.version
        if "ordinal" in record:
            self._check_ordinal(thread, place, number(record["ordinal"]))
        if (order := number(mapping(record.get("metadata")).get("user_input_order"))) is not None:
            thread.numbered_input(place, order)
        if kind == "response_item":
            thread.response_item(place, payload)
        elif kind == "event_msg":
            thread.event(place, payload)
        elif kind == "turn_context":
            thread.context(place, payload)
        elif kind == "compacted":
            thread.compacted(place)
        elif kind not in _TYPES and kind not in _BOOKKEEPING:
            self.keep_unknown(thread.log, place, kind)

    def finish(self, last: Place) -> None:
        for thread in self._threads:
            thread.finish(last)

    def _is_another_thread(self, meta: Json) -> bool:
        log = self._threads[-1].log
        is_copied = (self._own_id and not log.turns_begun) or meta.get("id") == log.forked_from
        return bool(meta) and meta.get("id") != self._own_id and not is_copied

    def _open(self, place: Place, meta: Json) -> None:
        self._own_id, self._ordinal = string(meta.get("id")), None
        source = mapping(meta.get("source"))
        spawn = mapping(mapping(source.get("subagent")).get("thread_spawn"))
        parent = string(meta.get("parent_thread_id") or spawn.get("parent_thread_id")) if "subagent" in source else None
        log = self.open_log(parent or self._own_id)
        log.version, log.project = string(meta.get("cli_version")), string(meta.get("cwd"))
        log.entrypoint, log.forked_from = string(meta.get("originator")), string(meta.get("forked_from_id"))
        log.attended = None if "subagent" in source else is_attended(meta)
        if parent and self._own_id:
            log.agent = self._own_id
            log.add(place, "agent_started", log.agent)
        self.joins.update(f"with:{thread}" for thread in (log.agent, log.forked_from) if thread)
        self._threads.append(StoredThread(self, log, SYSTEM if "subagent" in source else PERSON))

    def _check_ordinal(self, thread: StoredThread, place: Place, ordinal: float | None) -> None:
        """Codex stops loading history at a reused record number. Records that were only copied keep their old times."""
        if ordinal is None or place.time is None:
            return
        if self._ordinal and place.time < self._ordinal[1]:
            return
        if self._ordinal and ordinal <= self._ordinal[0] and place.time > self._ordinal[1]:
            thread.log.add(place, "chain_broken", f"ordinal-{ordinal:.0f}", status="reused")
        self._ordinal = ordinal, place.time
