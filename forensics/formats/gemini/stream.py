from forensics.formats.gemini import wording
from forensics.formats.gemini.tools import TOOLS
from forensics.formats.shared.capture import add_process_event, note_record_without_frame, process_row
from forensics.formats.shared.envelope import path_to_frame, time_of, unwrap
from forensics.formats.shared.reader import Match, Reader
from forensics.formats.shared.replies import add_reply_text
from forensics.formats.shared.tools import add_result
from forensics.formats.shared.tracker import add_unqueued_message
from forensics.formats.shared.turns import add_notice, halt_turn
from forensics.model.events import Event, Log, Richness
from forensics.model.places import Item, Place
from forensics.model.values import Json, mapping, moment, number, prose, string

EVENTS = ("init", "message", "tool_use", "tool_result", "error", "result")
_OWN_KEY = {"init": "session_id", "tool_use": "tool_id", "tool_result": "tool_id"}


def _is_event(record: Json) -> bool:
    return record.get("type") in EVENTS and "timestamp" in record


class StreamReader(Reader):
    """`--output-format stream-json`: one prompt a process, from `init` to `result`. On SIGINT it just ends."""

    format = "gemini-stream"
    title = "Gemini CLI stream"
    engine = "gemini-cli"
    richness = Richness.ONE_WAY
    shows = frozenset({"tools", "clock", "replies", "api_errors"})
    attended = False
    shares_file_with_stderr = True

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._log: Log | None = None
        self._reply: Event | None = None
        self._chunks: list[str] = []
        self._halt: str | None = None

    @classmethod
    def recognises(cls, record: Json, prefix: str) -> Match:
        found = unwrap(record, prefix, _is_event)
        if found is None or _OWN_KEY.get(found.frame["type"]) not in found.frame:
            return Match.NO
        return Match.MAYBE if found.is_in_a_hosts_envelope else Match.SURE

    @classmethod
    def describes_the_file(cls, record: Json) -> bool:
        return record.get("type") == "init"

    @classmethod
    def frame_path(cls, record: Json) -> tuple[str, ...]:
        return path_to_frame(record, _is_event)

    def feed(self, place: Place, record: Json) -> None:
        if row := process_row(record):
            place.time = time_of(record)
            if self._log and row.get("event") != "spawn":  # the `init` record marks the start, and names the session
                add_process_event(self._log, place, row)
        elif found := unwrap(record, place.prefix, _is_event):
            place.time = moment(found.frame.get("timestamp"))
            self._event(place, found.frame)
        else:
            note_record_without_frame(self, place, record)

    def finish(self, last: Place) -> None:
        self._close_reply()

    def _event(self, place: Place, event: Json) -> None:
        kind, call_id, text = event["type"], string(event.get("tool_id")), prose(event.get("content"))
        error = string(mapping(event.get("error")).get("message"))
        is_of_the_reply = kind in ("tool_use", "error") or event.get("role") == "assistant"
        if not is_of_the_reply:
            self._close_reply()
        if kind == "init" or self._log is None:
            session_id = string(event.get("session_id"))
            self._log = next((log for log in self.logs if log.session_id == session_id), None) or self.open_log(
                session_id
            )
        log = self._log
        if kind == "init":
            log.turn, log.model, self._halt = None, string(event.get("model")), None
            log.add(place, "process_started", status="spawned")
        elif kind == "message" and is_of_the_reply:
            self._open_reply(log, place)
            self._chunks.append(text)
        elif kind == "message" and event.get("role") != "user":
            self.keep_unknown(log, place, event.get("role"))
        elif kind == "message":
            log.begin_turn(place, f"prompt-{place.time}").name = "person"
            add_unqueued_message(log, place, f"prompt-{place.time}", text)
        elif kind == "tool_use" and call_id:
            tool, arguments = string(event.get("tool_name")), mapping(event.get("parameters"))
            TOOLS.add_call(log, place, call_id, tool, arguments, self._open_reply(log, place).id)
        elif kind == "tool_result" and call_id:
            outcome = "ok" if event.get("status") == "success" else wording.failure_of(error or "")
            add_result(log, place, call_id, outcome, error or prose(event.get("output")))
        elif kind == "error":
            text = string(event.get("message")) or ""
            add_notice(log, place, text)
            self._halt = wording.reason_to_halt(text) or self._halt
        elif kind == "result" and error and error.startswith(wording.API_ERROR):
            wording.fail_turn(log, place, f"error-{place.time}", error)
        elif kind == "result" and self._halt and log.turn is not None:
            halt_turn(log, place, self._halt)
        elif kind == "result":
            if log.turn is not None:
                tokens = number(mapping(event.get("stats")).get("output_tokens"))
                outcome = "completed" if event.get("status") == "success" else "failed"
                log.add(place, "turn_ended", status=outcome, amount=tokens)
            log.turn = None

    def _open_reply(self, log: Log, place: Place) -> Event:
        self._reply = self._reply or log.add(place, "reply", f"reply-{place.time}", name=log.model)
        return self._reply

    def _close_reply(self) -> None:
        if self._log and self._reply:
            add_reply_text(self._log, self._reply.place, self._reply, "".join(self._chunks))
        self._reply, self._chunks = None, []
