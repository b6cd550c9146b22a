from forensics.formats.cursor.thread import Thread
from forensics.formats.shared.capture import add_process_event, note_record_without_frame, process_row
from forensics.formats.shared.envelope import path_to_frame, time_of, unwrap
from forensics.formats.shared.reader import Match, Reader
from forensics.formats.shared.tracker import add_unqueued_message
from forensics.model.events import Richness
from forensics.model.places import Item, Place
from forensics.model.values import Json, digest, mapping, moment, number, prose, string

TOOL_SUFFIX = "ToolCall"
BOOKKEEPING = ("system", "connection", "interaction_query")
_NOT_IN_ITS_GREETING = frozenset({"tools", "mcp_servers", "claude_code_version"})


def _is_frame(record: Json) -> bool:
    return type(record.get("type")) is str and "session_id" in record


class StreamReader(Reader):
    """`agent -p --output-format stream-json`.

    Its `system`, `user`, `assistant` and `result` frames resemble Claude Code's, but have no `uuid`. A call is
    `started` before it is refused too, so that proves no start.
    """

    format = "cursor-stream"
    title = "Cursor stream"
    engine = "cursor"
    richness = Richness.ONE_WAY
    shows = frozenset({"tools", "replies", "turn_results", "api_errors"})
    attended = False
    shares_file_with_stderr = True

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._threads: dict[str | None, Thread] = {}

    @classmethod
    def recognises(cls, record: Json, prefix: str) -> Match:
        found = unwrap(record, prefix, _is_frame)
        if found is None or "uuid" in (frame := found.frame):
            return Match.NO
        is_own = {
            "system": "apiKeySource" in frame and _NOT_IN_ITS_GREETING.isdisjoint(frame),
            "tool_call": "call_id" in frame and "tool_call" in frame,
            "thinking": "subtype" in frame,
            "assistant": "timestamp_ms" in frame or "model_call_id" in frame,
            "result": "duration_api_ms" in frame and "num_turns" not in frame,
        }
        if is_own.get(frame["type"]):
            return Match.SURE
        is_bare_reply = frame["type"] == "assistant" and frame.keys() == {"type", "message", "session_id"}
        return Match.MAYBE if is_bare_reply and "id" not in mapping(frame["message"]) else Match.NO

    @classmethod
    def describes_the_file(cls, record: Json) -> bool:
        return record.get("subtype") == "init"

    @classmethod
    def frame_path(cls, record: Json) -> tuple[str, ...]:
        return path_to_frame(record, _is_frame)

    def feed(self, place: Place, record: Json) -> None:
        if row := process_row(record):
            place.time = time_of(record)
            for thread in self._threads.values():
                add_process_event(thread.log, place, row)
        elif found := unwrap(record, place.prefix, _is_frame):
            place.time = found.time or moment(found.frame.get("timestamp_ms"))
            if (session_id := string(found.frame["session_id"])) not in self._threads:
                self._threads[session_id] = Thread(self.open_log(session_id))
            self._frame(self._threads[session_id], place, found.frame)
        else:
            note_record_without_frame(self, place, record)

    def finish(self, last: Place) -> None:
        for thread in self._threads.values():
            thread.replies.end()

    def _frame(self, thread: Thread, place: Place, frame: Json) -> None:
        log, text = thread.log, prose(mapping(frame.get("message")).get("content"))
        match frame["type"]:
            case "system" if frame.get("subtype") == "init":
                log.project, log.model, log.turn = string(frame.get("cwd")), string(frame.get("model")), None
                log.add(place, "process_started", status="spawned")
            case "user":
                prompt_id = f"prompt-{place.seq}-{digest(text):x}"  # each run of a session is a file of its own
                thread.begin_turn(place, prompt_id)
                add_unqueued_message(log, place, prompt_id, text)
            case "assistant" if "timestamp_ms" not in frame or "model_call_id" in frame:
                thread.replies.add_text(place, text)
            case "assistant" | "thinking":  # with `--stream-partial-output`, each piece comes again in a whole message
                thread.replies.current(place)
            case "tool_call":
                self._call(thread, place, frame)
            case "retry":
                log.add(place, "api_retry", amount=number(frame.get("attempt")))
            case "result":
                error = (string(frame.get("result")) or "") if frame.get("is_error") is True else None
                ended = thread.end_turn(place, "completed" if error is None else "failed", error)
                ended.name = "success" if frame.get("subtype") == "success" else None
                ended.amount = number(mapping(frame.get("usage")).get("outputTokens"))
            case kind if kind not in BOOKKEEPING:
                self.keep_unknown(log, place, kind)

    def _call(self, thread: Thread, place: Place, frame: Json) -> None:
        bodies = mapping(frame.get("tool_call")).items()
        key, body = next(((k, mapping(v)) for k, v in bodies if k.endswith(TOOL_SUFFIX) or k == "function"), ("", {}))
        if not (call_id := string(frame.get("call_id"))):
            self.could_not_read(place, "incomplete-record", "This tool call has no id, so it was not read.")
            return
        tool = string(body.get("name")) or key.removesuffix(TOOL_SUFFIX) or None
        thread.call(place, call_id, tool, mapping(body.get("args")) or {"arguments": body.get("arguments")})
        if frame.get("subtype") == "completed":
            result = mapping(body.get("result"))
            status = next((name for name, value in result.items() if type(value) is dict), None)
            thread.result(place, call_id, status, result.get(status or ""))
