"""Routes each frame of a stream to its session. One capture may hold several processes and sessions."""

from collections.abc import Callable

from forensics.ingest.claude.exchange import Exchange, is_greeting
from forensics.ingest.claude.known import STREAM_BOOKKEEPING
from forensics.ingest.log import Reader
from forensics.ingest.source import Item, Place
from forensics.ingest.values import Json, string

ENGINE_FRAMES = STREAM_BOOKKEEPING - {"keep_alive"} | {
    "assistant",
    "system",
    "result",
    "command_lifecycle",
    "tool_progress",
}
FRAMES = ENGINE_FRAMES | {"user", "control_request", "control_response", "control_cancel_request", "keep_alive"}

Step = Callable[[Exchange], object]


class Switchboard(Reader):
    """A process names its session only once a turn begins, so what comes before that is held until then."""

    engine = "claude-code"
    shares_file_with_stderr = True
    looks_ahead = 200

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._exchanges: dict[str | None, Exchange] = {}
        self._current: Exchange | None = None
        self._previous: Exchange | None = None
        self._expected: str | None = None
        self._held: list[Step] = []

    def from_host(self, place: Place, frame: Json) -> None:
        self.route(lambda exchange: exchange.from_host(place, frame))

    def from_engine(self, place: Place, frame: Json) -> None:
        kind = string(frame.get("type"))
        if kind in STREAM_BOOKKEEPING:
            return
        if kind not in FRAMES:
            self.keep_unknown(self._current.log if self._current else None, place, kind)
            return
        if self._current and not self._current.saw_host and is_greeting(frame):
            self._previous, self._current = self._current, None
        # A resuming process runs its first hooks under a session id that it then discards.
        if (session_id := string(frame.get("session_id"))) and "hook_id" not in frame:
            self._switch(place, session_id)
        self.route(lambda exchange: exchange.from_engine(place, frame))

    def process(self, place: Place, row: Json) -> None:
        if row.get("event") == "spawn":
            self._release_held()
            self._previous, self._current = self._current or self._previous, None
        self.route(lambda exchange: exchange.process(place, row))

    def expect_session(self, session_id: str | None) -> None:
        """The session that the host asked for, in case the process ends before it names one."""
        self._expected = session_id

    def route(self, step: Step) -> None:
        if self._current:
            step(self._current)
        else:
            self._held.append(step)

    def finish(self, last: Place) -> None:
        self._release_held()
        for exchange in self._exchanges.values():
            exchange.finish(last)

    def _switch(self, place: Place, session_id: str) -> None:
        exchange = self._exchange(session_id)
        if self._current and self._current is not exchange:
            # `/clear`, or two engines writing to one file. What the host sent may belong to either session.
            self._current.inbox.forget()
            exchange.saw_host = exchange.saw_host or self._current.saw_host
            if self._current.saw_host:
                for side in (self._current, exchange):
                    side.log.add(place, "unreadable", name="another-session")
        self._current = exchange
        held, self._held = self._held, []
        for step in held:
            step(exchange)

    def _release_held(self) -> None:
        """A process that never named a session belongs with the one before it."""
        held, self._held = self._held, []
        for step in held:
            if self._expected or not self._previous:
                self._previous = self._exchange(self._expected)
            step(self._previous)

    def _exchange(self, session_id: str | None) -> Exchange:
        if session_id not in self._exchanges:
            self._exchanges[session_id] = Exchange(self.open_log(session_id), self.unknown)
        return self._exchanges[session_id]
