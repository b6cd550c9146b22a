"""The JSON-RPC of `codex app-server`. One connection carries many threads, each of which is a session."""

import re
from typing import NamedTuple

from forensics.formats.codex.clients import is_attended
from forensics.formats.codex.thread import Thread
from forensics.formats.shared.capture import add_process_event, limit_to_what_was_logged
from forensics.formats.shared.json_rpc import JsonRpcReader, OpenRequests, request_name
from forensics.formats.shared.reader import Reader
from forensics.model.places import Place
from forensics.model.values import Json, identifier, mapping, moment, string
from forensics.model.vocabulary import Capability

_PRIORITY_OF_SEND = {"turn/start": None, "turn/steer": "now", "thread/queue/add": "later"}
_OWN_METHOD = re.compile(r"(?:thread|turn|item)/")
_SHOWS: frozenset[Capability] = frozenset(
    {
        "tools",
        "queue",
        "clock",
        "host_input",
        "interrupts",
        "interrupt_receipts",
        "requests",
        "turn_results",
        "replies",
        "api_errors",
    }
)


class _Request(NamedTuple):
    thread: Thread
    name: str
    method: str


class AppServer:
    """Routes each frame to its thread."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._threads: dict[str, Thread] = {}
        self._requests: OpenRequests[_Request] = OpenRequests()
        self._spawn: tuple[Place, Json] | None = None
        self._saw_host = False

    def frame(self, place: Place, label: str, frame: Json) -> None:
        place.time = place.time or moment(frame.get("emittedAtMs"))
        if method := string(frame.get("method")):
            self._call(place, label, method, frame)
        else:
            self._response(place, label, frame)

    def process(self, place: Place, row: Json) -> None:
        if row.get("event") == "spawn":
            self._spawn = place, row
            self._requests.clear()
        for thread in self._threads.values():
            add_process_event(thread.log, place, row)
            if row.get("event") == "exit":
                thread.process_ended(place)

    def finish(self, last: Place) -> None:
        for thread in self._threads.values():
            thread.finish(last)
            limit_to_what_was_logged(thread.log, self._saw_host)

    def _thread(self, thread_id: str) -> Thread:
        if thread_id not in self._threads:
            log = self._reader.open_log(thread_id, "codex")
            log.shows = set(_SHOWS)
            self._threads[thread_id] = Thread(log)
            if self._spawn:
                add_process_event(log, *self._spawn)
        return self._threads[thread_id]

    def _call(self, place: Place, label: str, method: str, frame: Json) -> None:
        params = mapping(frame.get("params"))
        self._describe(params)
        if not (thread_id := string(params.get("threadId"))):
            return
        thread = self._thread(thread_id)
        place.version = thread.log.version
        if method == "serverRequest/resolved":
            if resolved := self._requests.withdrawn(params.get("requestId"), lambda r: _is_engines(r.method)):
                thread.log.add(place, "request_closed", resolved.name, status="withdrawn")
        elif identifier(frame.get("id")) is None:
            thread.notification(place, method, params)
        else:
            request = _Request(thread, request_name(place, frame), method)
            self._requests.opened(label, frame, request)
            self._request(place, request, params)

    def _request(self, place: Place, request: _Request, params: Json) -> None:
        thread, name, method = request
        asker = "engine" if _is_engines(method) else "host"
        self._saw_host = self._saw_host or asker == "host"
        thread.log.add(place, "request_sent", name, parent=string(params.get("itemId")), name=method, status=asker)
        if method in _PRIORITY_OF_SEND:
            thread.sent(place, name, params, _PRIORITY_OF_SEND[method])
        elif method == "turn/interrupt":
            thread.log.add(place, "interrupt_requested", name)
        if model := string(params.get("model")):
            thread.log.model = model
            thread.log.add(place, "command_ran", name="model", status="model")

    def _response(self, place: Place, label: str, frame: Json) -> None:
        self._describe(mapping(frame.get("result")))
        if (request := self._requests.answered(label, frame)) is None:
            return
        thread, name, method = request
        thread.log.add(place, "request_closed", name, status="answered")
        if method == "turn/interrupt":
            thread.log.add(place, "interrupt_acknowledged", name, status="refused" if "error" in frame else "ok")
        elif method in _PRIORITY_OF_SEND and "error" in frame:
            thread.refused(place, name)

    def _describe(self, body: Json) -> None:
        about = mapping(body.get("thread"))
        if thread_id := string(about.get("id")):
            log = self._thread(thread_id).log
            log.version = string(about.get("cliVersion")) or log.version
            log.project = string(about.get("cwd")) or log.project
            log.entrypoint = string(about.get("originator")) or log.entrypoint
            log.attended = is_attended(about)
            log.model = string(body.get("model")) or log.model


def _is_engines(method: str) -> bool:
    return method.startswith(("item/", "mcp"))


class AppServerReader(JsonRpcReader):
    """The JSON-RPC of `codex app-server`, as `forensics record` or a host captured it."""

    format = "codex-app-server"
    title = "Codex app-server capture"
    engine = "codex"
    shows = _SHOWS

    def connect(self) -> AppServer:
        return AppServer(self)

    @classmethod
    def is_own_frame(cls, frame: Json) -> bool:
        return _OWN_METHOD.match(string(frame.get("method")) or "") is not None
