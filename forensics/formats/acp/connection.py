"""One host talking to one agent. A connection carries many sessions, and a capture may hold several processes."""

from collections.abc import Callable
from functools import partial

from forensics.formats.acp.session import SUBAGENT, Session
from forensics.formats.shared.capture import add_process_event, limit_to_what_was_logged
from forensics.formats.shared.json_rpc import JsonRpcReader, OpenRequests, request_name
from forensics.formats.shared.reader import Reader
from forensics.model.places import Place
from forensics.model.values import Json, identifier, mapping, mappings, string
from forensics.model.vocabulary import Capability

UNNAMED_AGENT = "acp"
PROMPT, STEER, CANCEL, UPDATE = "session/prompt", "_session/steering", "session/cancel", "session/update"
PERMISSION = "session/request_permission"
CREATES = ("session/new", "session/fork")
RESUMES = ("session/load", "session/resume")
# Requests that a program answers at once. The others can wait for a person or a command as long as they like.
ASKER_OF = {
    **dict.fromkeys((*RESUMES, "session/set_mode", "session/set_model", "session/set_config_option"), "host"),
    **dict.fromkeys(("fs/read_text_file", "fs/write_text_file", "terminal/create", "terminal/output"), "engine"),
}
CURSOR_LOGIN = "cursor_login"
EDITORS = ("zed", "codecompanion.nvim", "agent-shell")
_OWN_METHODS = frozenset({PROMPT, CANCEL, UPDATE, PERMISSION, *CREATES, *RESUMES})
_SHOWS: frozenset[Capability] = frozenset(
    {
        "tools",
        "rejections",
        "queue",
        "clock",
        "host_input",
        "interrupts",
        "requests",
        "turn_results",
        "replies",
        "api_errors",
    }
)

OnAnswer = Callable[[Place, Json], None]


class AgentConnection:
    """Routes each frame to its session."""

    def __init__(self, reader: Reader, engine: str = UNNAMED_AGENT) -> None:
        """`engine` is used until the agent names itself."""
        self._reader = reader
        self._engine = engine
        self._version: str | None = None
        self._host: str | None = None
        self._sessions: dict[str, Session] = {}
        self._parent_of: dict[str, Session] = {}
        """By the session id of each subagent that was announced."""
        self._requests: OpenRequests[OnAnswer] = OpenRequests()
        self._spawn: tuple[Place, Json] | None = None
        self._saw_host = False

    def frame(self, place: Place, label: str, frame: Json) -> None:
        place.version = self._version
        if not (method := string(frame.get("method"))):
            if on_answer := self._requests.answered(label, frame):
                on_answer(place, frame)
        elif identifier(frame.get("id")) is None:
            self._notification(place, method, mapping(frame.get("params")))
        else:
            self._requests.opened(label, frame, self._request(place, method, frame))

    def process(self, place: Place, row: Json) -> None:
        if row.get("event") == "spawn":
            self._spawn = place, row
            self._requests.clear()
        for session in self._sessions.values():
            session.process(place, row)

    def finish(self, last: Place) -> None:
        for session in self._sessions.values():
            session.finish(last)
            limit_to_what_was_logged(session.log, self._saw_host)

    def _session(self, session_id: str) -> Session:
        if session_id not in self._sessions:
            log = self._reader.open_log(session_id, self._engine)
            log.shows, log.version, log.host = set(_SHOWS), self._version, log.host or self._host
            log.attended = True if self._host in EDITORS else None
            self._sessions[session_id] = Session(log, self._reader)
            if self._spawn:
                add_process_event(log, *self._spawn)
        return self._sessions[session_id]

    def _notification(self, place: Place, method: str, params: Json) -> None:
        session_id = string(params.get("sessionId"))
        if method == UPDATE and session_id and type(params.get("update")) is dict:
            update, parent = params["update"], self._parent_of.get(session_id)
            session = parent or self._session(session_id)
            if update.get("sessionUpdate") == SUBAGENT and (child := string(update.get("sessionId"))):
                if child not in self._parent_of:
                    self._parent_of[child] = session
                    session.subagent_began(place, child, string(update.get("title")))
            elif parent:
                parent.update(place, _with_own_call_id(update, session_id), session_id)
            else:
                session.update(place, update)
        elif method == CANCEL and session_id in self._parent_of:
            self._parent_of[session_id].log.add(place, "task_stop_requested", session_id)
        elif method == CANCEL and session_id:
            self._session(session_id).cancel(place)
        elif method in _OWN_METHODS:
            self._note_incomplete(place, method)

    def _request(self, place: Place, method: str, frame: Json) -> OnAnswer:
        params, name = mapping(frame.get("params")), request_name(place, frame)
        if method == "initialize":
            self._host = _short_name(mapping(params.get("clientInfo") or params.get("info")))
            return self._initialised
        if method in CREATES:
            return partial(self._created, params)
        if not (session_id := string(params.get("sessionId"))):
            if method in _OWN_METHODS:
                self._note_incomplete(place, method)
            return _ignore
        if method not in (PROMPT, STEER) and (session := self._parent_of.get(session_id)):
            params = params | {"toolCall": _with_own_call_id(mapping(params.get("toolCall")), session_id)}
        else:
            session = self._session(session_id)
        if method in (PROMPT, STEER):
            self._saw_host = True
            return partial(session.answered, session.prompt(place, name, params, is_steer=method == STEER))
        if method == PERMISSION:
            return session.calls.ask_permission(place, name, method, params)
        if method == "session/close":
            session.cancel(place)
        if method not in ASKER_OF:
            return _ignore
        session.log.add(place, "request_sent", name, name=method, status=ASKER_OF[method])
        if method in RESUMES:
            session.begin_replay()
        return partial(_answered, session, name, method, params)

    def _initialised(self, place: Place, answer: Json) -> None:
        result = mapping(answer.get("result"))
        agent = mapping(result.get("agentInfo") or result.get("info"))
        is_cursor = any(method.get("id") == CURSOR_LOGIN for method in mappings(result.get("authMethods")))
        self._engine = "cursor" if is_cursor else _short_name(agent) or self._engine
        self._version = string(agent.get("version"))

    def _created(self, params: Json, place: Place, answer: Json) -> None:
        result = mapping(answer.get("result"))
        if session_id := string(result.get("sessionId")):
            self._session(session_id).describe(place, params | result)

    def _note_incomplete(self, place: Place, method: str) -> None:
        message = f"This `{method}` lacks a field that the protocol requires, so it was not read."
        self._reader.could_not_read(place, "incomplete-record", message)


def _answered(session: Session, name: str, method: str, params: Json, place: Place, answer: Json) -> None:
    session.log.add(place, "request_closed", name, status="answered")
    if method in RESUMES:
        session.end_replay(place, is_whole="error" not in answer)
    if "error" not in answer and ASKER_OF[method] == "host":
        session.describe(place, params | mapping(answer.get("result")))


def _with_own_call_id(update: Json, subagent: str) -> Json:
    """A call's id is unique only within its own session, and a subagent's calls join its parent's."""
    return update | {"toolCallId": f"{subagent}/{update['toolCallId']}"} if "toolCallId" in update else update


def _ignore(place: Place, answer: Json) -> None:
    pass


def _short_name(program: Json) -> str | None:
    """Some give the name of their npm package."""
    return (string(program.get("name")) or "").rpartition("/")[2].lower()[:60] or None


class CaptureReader(JsonRpcReader):
    """The Agent Client Protocol's JSON-RPC, versions 1 and 2, as `forensics record` or a host captured it."""

    format = "acp-capture"
    title = "Agent Client Protocol capture"
    engine = UNNAMED_AGENT
    shows = _SHOWS

    def connect(self) -> AgentConnection:
        return AgentConnection(self)

    @classmethod
    def is_own_frame(cls, frame: Json) -> bool:
        is_greeting = frame.get("method") == "initialize" and "clientCapabilities" in mapping(frame.get("params"))
        return is_greeting or string(frame.get("method")) in _OWN_METHODS
