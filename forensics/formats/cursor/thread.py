"""The turns and calls of one conversation, as the stream and the SDK both report them."""

from forensics.formats.cursor.tools import TOOLS
from forensics.formats.shared.errors import add_api_error
from forensics.formats.shared.replies import StreamedReplies
from forensics.formats.shared.tools import add_result
from forensics.model.events import Event, Log
from forensics.model.places import Place
from forensics.model.values import Json, digest, mapping, number, string

OUTCOMES = {"success": "ok", "rejected": "denied", "permissionDenied": "denied"}
ERROR_FIELDS = ("errorMessage", "error", "message", "reason", "stderr")


class Thread:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.replies = StreamedReplies(log)
        self.open_calls: dict[str, Event] = {}
        self._turn_id: str | None = None

    def begin_turn(self, place: Place, turn_id: str | None) -> None:
        self.replies.end()
        self.log.begin_turn(place, turn_id).name = "person"
        self._turn_id = turn_id
        self.open_calls.clear()

    def call(self, place: Place, call_id: str, tool: str | None, arguments: Json) -> None:
        place.record_id = call_id
        if call_id not in self.open_calls:
            reply = self.replies.current(place)
            self.open_calls[call_id] = TOOLS.add_call(self.log, place, call_id, tool, arguments, reply.id)

    def result(self, place: Place, call_id: str, status: str | None, details: object) -> None:
        outcome = OUTCOMES.get(status, "error") if status else "elided"
        if outcome == "denied":
            self.log.add(place, "tool_refused", call_id)
        exit_code = number(mapping(details).get("exitCode"))
        outcome = "error" if exit_code and outcome == "ok" else outcome
        texts = (string(details), *(string(mapping(details).get(name)) for name in ERROR_FIELDS))
        add_result(self.log, place, call_id, outcome, next(filter(None, texts), ""), exit_code).digest = digest(details)
        del self.open_calls[call_id]
        self.replies.end()

    def end_turn(self, place: Place, outcome: str, error: str | None = None) -> Event:
        """A call that is stopped gets no result, and nor does one that goes on in the background."""
        log = self.log
        self.replies.end()
        for call_id in self.open_calls:
            log.add(place, "tool_result", call_id, status="aborted" if outcome == "aborted" else "elided")
        self.open_calls.clear()
        if outcome == "aborted":
            log.add(place, "interrupt_noted", self._turn_id)
        elif outcome == "failed":
            add_api_error(log, place, self._turn_id, error or "")
        ended = log.add(place, "turn_ended", self._turn_id, status=outcome)
        log.turn = None
        return ended
