import hashlib
from typing import ClassVar

from forensics.formats.pi.live import LiveSession
from forensics.formats.pi.session import is_header, session_in_path
from forensics.formats.pi.thread import ROLES, SHOWS
from forensics.formats.shared.capture import add_process_event, note_record_without_frame, process_row
from forensics.formats.shared.copies import Copies
from forensics.formats.shared.envelope import path_to_frame, time_of, unwrap
from forensics.formats.shared.reader import Match, Reader
from forensics.model.events import UNNAMED, Richness
from forensics.model.places import Item, Place
from forensics.model.values import Json, mapping, moment, number, string, words

_OWN_EVENTS = words("agent_settled tool_execution_start tool_execution_update tool_execution_end queue_update")
_MESSAGE_EVENTS = words("message_start message_end")
EVENTS = (
    _OWN_EVENTS
    | _MESSAGE_EVENTS
    | words("""
        session response agent_start agent_end turn_start turn_end message_update entry_appended session_info_changed
        thinking_level_changed compaction_start compaction_end auto_compaction_start auto_compaction_end
        auto_retry_start auto_retry_end summarization_retry_scheduled summarization_retry_attempt_start
        summarization_retry_finished bash_execution_update extension_error extension_ui_request
    """)
)
_SESSION_COMMANDS = words("prompt steer follow_up abort extension_ui_response")
_CHANGES_OF_SESSION = words("new_session switch_session fork clone")
COMMANDS = (
    _SESSION_COMMANDS
    | _CHANGES_OF_SESSION
    | words("""
        clear_queue get_state set_model cycle_model get_available_models set_thinking_level cycle_thinking_level
        get_available_thinking_levels set_steering_mode set_follow_up_mode compact set_auto_compaction set_auto_retry
        abort_retry bash abort_bash get_session_stats export_html get_fork_messages get_entries get_tree
        get_last_assistant_text set_session_name get_messages get_commands
    """)
)
_ENDINGS = words("message_end agent_end agent_settled")
_TYPES = EVENTS | COMMANDS


def _is_frame(record: Json) -> bool:
    return string(record.get("type")) in _TYPES


class StreamReader(Reader):
    """What `--mode json` or `--mode rpc` prints, alone or in a capture with the host's commands.

    The JSON mode names its session in a header, and the RPC mode only when it is asked for its state. Events have no
    time, so in output alone the clock is that of the messages.
    """

    format = "pi-stream"
    title = "Pi RPC capture"
    engine = "pi"
    richness = Richness.TWO_WAY
    shows = SHOWS | {"host_input", "interrupt_receipts", "requests"}
    variants: ClassVar = {"Pi JSON or RPC output": SHOWS}
    shares_file_with_stderr = True

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._sessions: list[LiveSession] = []
        self._current: LiveSession | None = None
        self._named: dict[str, LiveSession] = {}
        self._spawn: tuple[Place, Json] | None = None
        self._clock: int | None = None
        self._saw_host = False
        self._copies = Copies()
        self._change: Json | None = None
        """A command to change the session that has not been answered yet."""
        self._sent_ahead: list[tuple[Place, Json]] = []
        """The commands that followed it, which are for whichever session it leads to."""

    @classmethod
    def recognises(cls, record: Json, prefix: str) -> Match:
        if (found := unwrap(record, prefix, _is_frame)) is None:
            return Match.NO
        kind, message = found.frame["type"], mapping(found.frame.get("message"))
        is_response = kind == "response" and string(found.frame.get("command")) in COMMANDS and "success" in found.frame
        if not (is_response or kind in _OWN_EVENTS or (kind in _MESSAGE_EVENTS and "timestamp" in message)):
            return Match.NO
        return Match.MAYBE if found.is_in_a_hosts_envelope else Match.SURE

    @classmethod
    def describes_the_file(cls, record: Json) -> bool:
        return is_header(record) or record.get("command") == "get_state"

    @classmethod
    def frame_path(cls, record: Json) -> tuple[str, ...]:
        return path_to_frame(record, _is_frame)

    def feed(self, place: Place, record: Json) -> None:
        if self._copies.is_copied_row(place, record):
            return
        if row := process_row(record):
            place.time = time_of(record)
            self._process(place, row)
            return
        if (found := unwrap(record, place.prefix, _is_frame)) is None:
            note_record_without_frame(self, place, record)
            return
        frame, kind = found.frame, found.frame["type"]
        if kind == "message_end":
            self._advance_clock(mapping(frame.get("message")))
        place.time = found.time or (self._clock if kind in _ENDINGS else None)
        if kind in COMMANDS:
            self._saw_host = True
            if kind in _CHANGES_OF_SESSION:
                self._change = frame
            elif kind in _SESSION_COMMANDS and self._change:
                self._sent_ahead.append((place, frame))
            elif kind in _SESSION_COMMANDS:
                self._session().command(place, frame)
        elif kind == "session":
            self._leave(place, "a new process began with it unread", is_certain=False)
            log = self._name(string(frame.get("id"))).log
            log.project, log.attended = string(frame.get("cwd")), False  # only the JSON mode prints a header
        elif kind == "response":
            self._response(place, frame)
        elif kind == "message_end" and (role := mapping(frame.get("message")).get("role")) not in ROLES:
            self.keep_unknown(self._session().log, place, role)
        else:
            self._pass_on_commands()
            self._session().event(place, frame, has_own_clock=found.time is not None)

    def finish(self, last: Place) -> None:
        self._pass_on_commands()
        for session in self._sessions:
            session.finish(last)
            log = session.log
            if session not in self._named.values() and (turn := next((e for e in log.events if e.turn), None)):
                # All such streams open with the same records, so only a message tells one from another.
                log.session_id = UNNAMED + hashlib.sha256(f"{turn.id}".encode()).hexdigest()[:12]
                self.joins.add(f"with:{turn.id}")
            if not self._saw_host:
                log.richness, log.shows = Richness.ONE_WAY, set(SHOWS)

    def _advance_clock(self, message: Json) -> None:
        """A reply's time is that of its request, and a queued message's that of its sending."""
        if time := moment(message.get("timestamp")):
            duration = number(message.get("durationMs")) if message.get("role") == "assistant" else None
            self._clock = max(self._clock or 0, time + int(duration or 0))

    def _response(self, place: Place, response: Json) -> None:
        command, data = string(response.get("command")), mapping(response.get("data"))
        if command == "get_state" and (session_id := string(data.get("sessionId"))):
            session = self._name(session_id)
            if data.get("pendingMessageCount") == 0:
                session.queue.reported_empty(place)
        elif command in _CHANGES_OF_SESSION:
            if response.get("success") is True and not data.get("cancelled"):
                self._leave(place, "the host moved to another session with it unread", is_certain=False)
                if session_id := session_in_path(mapping(self._change).get("sessionPath")):
                    self._name(session_id)
            self._change = None
            self._pass_on_commands()
        else:
            self._pass_on_commands()
            if self._current:
                self._current.response(place, response)

    def _pass_on_commands(self) -> None:
        for place, command in self._sent_ahead:
            self._session().command(place, command)
        self._sent_ahead.clear()

    def _process(self, place: Place, row: Json) -> None:
        self._change = None
        self._pass_on_commands()
        if row.get("event") == "spawn":
            self._leave(place, "a new process began with it unread", is_certain=False)
            self._spawn = place, row
        elif self._current:
            add_process_event(self._current.log, place, row)
            if row.get("event") == "exit":
                self._leave(place, "the engine's process ended with it unread", is_certain=True)

    def _leave(self, place: Place, note: str, is_certain: bool) -> None:
        if self._current:
            self._current.closed(place, note, is_certain)
        self._current = None

    def _session(self) -> LiveSession:
        if self._current is None:
            self._current = LiveSession(self.open_log(None))
            self._sessions.append(self._current)
        if self._spawn:
            add_process_event(self._current.log, *self._spawn)
            self._spawn = None
        return self._current

    def _name(self, session_id: str | None) -> LiveSession:
        """What came before the name, in the same process, belongs to the session too."""
        if session_id and (self._current is None or self._current in self._named.values()):
            self._current = self._named.get(session_id)
        session = self._session()
        if session_id:
            session.log.session_id, self._named[session_id] = session_id, session
        return session
