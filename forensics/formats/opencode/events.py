from dataclasses import dataclass, field

from forensics.formats.opencode import parts
from forensics.formats.opencode.tools import TOOLS
from forensics.formats.shared.reader import Match, Reader, sure_if
from forensics.formats.shared.replies import add_reply_text
from forensics.formats.shared.tracker import MessageTracker
from forensics.formats.shared.turns import name_turns
from forensics.model.events import Event, Log, Richness
from forensics.model.places import Item, Place
from forensics.model.values import Json, mapping, moment, string, words

_KNOWN_FAMILIES = words(
    "agent command integration model plugin project provider reference server session shell skill websearch"
)
HARNESS_EVENTS = {"compaction.ended": "compaction", "model.selected": "model-switched", "skill.activated": "skill"}


@dataclass
class _Session:
    log: Log
    tracker: MessageTracker
    reply: Event | None = None
    tool_names: dict[str, str | None] = field(default_factory=dict)
    open_call: str | None = None
    running: set[str] = field(default_factory=set)


class EventStreamReader(Reader):
    """`GET /api/event` as `curl` saves it: server-sent events for every session of one server.

    The inbox is durable, so a steer that is still in it when the log ends is not lost: it runs before the next prompt.
    """

    format = "opencode-events"
    title = "OpenCode 2 event stream"
    engine = "opencode"
    richness = Richness.TWO_WAY
    shows = frozenset({"tools", "queue", "clock", "interrupts", "replies", "api_errors"})
    shares_file_with_stderr = True

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._sessions: dict[str, _Session] = {}
        self._seen: set[str] = set()

    @classmethod
    def recognises(cls, record: Json, prefix: str) -> Match:
        family, dot, _ = (string(record.get("type")) or "").partition(".")
        return sure_if(dot and family in ("server", "session") and "id" in record and type(record.get("data")) is dict)

    def feed(self, place: Place, record: Json) -> None:
        kind, data = string(record.get("type")) or "", mapping(record.get("data"))
        place.time, place.record_id = moment(record.get("created")), string(record.get("id"))
        if kind == "server.connected":
            # Events between two connections are not replayed.
            for known in self._sessions.values():
                known.log.add(place, "unreadable", name="reconnected")
        elif kind.partition(".")[0] not in _KNOWN_FAMILIES:
            self.keep_unknown(None, place, record.get("type"))
        elif (session_id := string(data.get("sessionID"))) and place.record_id not in self._seen:
            self._seen.update(filter(None, [place.record_id]))
            if session_id not in self._sessions:
                log = self.open_log(session_id)
                self._sessions[session_id] = _Session(log, MessageTracker(log, queue_outlives_process=True))
            session = self._sessions[session_id]
            session.log.project = session.log.project or string(mapping(record.get("location")).get("directory"))
            _event(session, place, kind.removeprefix("session."), data)
            place.version = session.log.version

    def finish(self, last: Place) -> None:
        for session in self._sessions.values():
            session.tracker.finish(last)
            name_turns(session.log)


def _event(session: _Session, place: Place, kind: str, data: Json) -> None:
    log, (family, _, step) = session.log, kind.partition(".")
    if kind == "created":
        log.version = string(data.get("version"))
    elif family == "inbox" and (message_id := string(data.get("inboxID"))):
        _inbox(session, place, step, message_id, data)
    elif family == "tool" and (call_id := string(data.get("id"))):
        _tool(session, place, step, call_id, data)
    elif kind in HARNESS_EVENTS:
        parts.add_harness_message(log, place, HARNESS_EVENTS[kind], data)
    elif kind == "execution.started":
        log.begin_turn(place, place.record_id)
    elif family == "execution" and step in parts.OUTCOMES:
        parts.end_turn(log, place, parts.OUTCOMES[step])
    elif kind == "step.started":
        log.model = string(mapping(data.get("model")).get("id")) or log.model
        session.reply = log.add(place, "reply", string(data.get("assistantMessageID")), name=log.model)
    elif kind in ("step.ended", "step.failed") and session.reply:
        parts.set_tokens(session.reply, mapping(data.get("tokens")))
        parts.add_step_error(log, place, session.reply, mapping(data.get("error")))
    elif kind == "text.ended" and session.reply and (text := string(data.get("text"))):
        add_reply_text(log, place, session.reply, text)


def _inbox(session: _Session, place: Place, step: str, message_id: str, data: Json) -> None:
    tracker, message = session.tracker, session.tracker.messages.get(message_id)
    if step == "enqueued":
        parts.add_queued(tracker, place, message_id, mapping(data.get("item")), session.open_call)
    elif message is None:
        return  # it was queued before the stream was opened
    elif step == "delivery.changed":
        tracker.priority_changed(message, place, parts.priority_of(data), session.open_call)
    elif step == "delivered":
        tracker.delivered(message, place, "id")
    elif step == "cancelled":
        tracker.withdrawn(message, place, "id", on_request=False)


def _tool(session: _Session, place: Place, step: str, call_id: str, data: Json) -> None:
    log = session.log
    if step == "input.started":
        session.tool_names[call_id] = string(data.get("name"))
    elif step == "called":
        tool, reply_id = session.tool_names.pop(call_id, None), string(data.get("assistantMessageID"))
        session.open_call = TOOLS.add_call(log, place, call_id, tool, mapping(data.get("input")), reply_id).id
    elif step == "progress" and call_id not in session.running:
        session.running.add(call_id)
        parts.add_shell_start(log, place, call_id, data)
    elif step in ("success", "failed"):
        session.open_call = None
        parts.add_tool_result(log, place, call_id, data)
