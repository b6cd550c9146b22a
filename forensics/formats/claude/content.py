"""Replies, tool calls and results, which transcripts and streams write alike but for the case of their keys."""

from collections import Counter, deque

from forensics.formats.claude import hook_failures, markers
from forensics.formats.claude.known import MESSAGE_FIELDS
from forensics.formats.claude.printed import printed_by
from forensics.formats.claude.tools import TOOLS
from forensics.formats.shared.commands import reads_as_a_guard
from forensics.formats.shared.errors import add_api_error
from forensics.formats.shared.replies import add_reply_text
from forensics.formats.shared.reused_ids import ReusedIds
from forensics.formats.shared.tools import add_result
from forensics.model.events import SHORT_TEXT, Event, Log
from forensics.model.places import Place
from forensics.model.values import Json, digest, mapping, mappings, number, prose, string

_STOPS_A_TASK = frozenset({"TaskStop", "KillShell", "KillBash"})
_SHELLS = ("Bash", "PowerShell")
_BASE64_OF_5_MB = 5 * 1024 * 1024


class Content:
    def __init__(self, log: Log, unknown: Counter[str]) -> None:
        self.log = log
        self.open_calls: dict[str, Event] = {}
        self.rejected: list[Event] = []
        """Calls rejected since the last reply, in order."""
        self._unknown = unknown
        self._replies: dict[str | None, Event] = {}
        self._call_ids = ReusedIds()
        self._calls_of_reply: dict[str, Event] = {}
        self._running: set[str] = set()
        self._given_reply_ids: dict[str | None, str | None] = {}
        self._uses_of_reply_id: Counter[str | None] = Counter()
        self._input_since_reply: str | None = None
        self._fresh_tokens: object = None
        self._sharing_an_id: dict[str, deque[str]] = {}
        """Open calls of one reply that a relay gave the same id. Their results come in order."""

    @property
    def blocking_call(self) -> str | None:
        """The main thread's latest call that has no result yet."""
        latest = next(reversed(self.open_calls.values()), None)
        return latest.id if latest and latest.turn == self.log.turn and not latest.agent else None

    @property
    def latest_reply_seq(self) -> int:
        reply = self._replies.get(self.log.agent)
        return reply.place.seq if reply else -1

    @property
    def latest_reply_has_calls(self) -> bool:
        return bool(self._calls_of_reply)

    def assistant(self, place: Place, record: Json, message: Json) -> bool:
        """Returns whether the record opens a new reply from the model."""
        self._count_unknown_fields(record)
        log, usage = self.log, mapping(message.get("usage"))
        model = string(message.get("model"))
        if model == markers.SYNTHETIC_MODEL or record.get("isApiErrorMessage") is True:
            self._synthetic(place, record, prose(message.get("content")))
            return False
        given_id = string(message.get("id")) or place.record_id
        reply = self._replies.get(log.agent)
        has_same_id = reply is not None and given_id is not None and given_id == self._given_reply_ids[log.agent]
        is_new = not (reply and has_same_id) or self._answers_a_new_request(reply, usage)
        self._input_since_reply = None
        if reply is None or is_new:
            self._given_reply_ids[log.agent] = reply_id = given_id
            if has_same_id:
                self._uses_of_reply_id[given_id] += 1
                reply_id = f"{given_id}#{self._uses_of_reply_id[given_id] + 1}"
            reply = self._replies[log.agent] = log.add(place, "reply", reply_id, name=model)
            log.model = log.model if log.agent else model
            self.rejected, self._calls_of_reply, self._sharing_an_id = [], {}, {}
        # A relay may give an estimate on a reply's first records.
        if not reply.context_tokens or usage.get("input_tokens") != self._fresh_tokens:
            self._fresh_tokens, size = usage.get("input_tokens"), _context_size(usage)
            if (size[0] or 0) >= (reply.context_tokens or 0):
                reply.context_tokens, reply.cached_tokens = size
        # Usage is repeated on each of a reply's records, and the last has the final count.
        reply.amount = number(usage.get("output_tokens"))
        content = message.get("content")
        for block in [{"type": "text", "text": content}] if type(content) is str else mappings(content):
            if block.get("type") == "tool_use":
                self._call(place, block, reply.id)
            elif block.get("type") == "text" and type(text := block.get("text")) is str:
                add_reply_text(log, place, reply, text, markers.WRAPPERS)
                if not text:
                    log.add(place, "suspect_content", name="empty_text")
        reply.status = "placeholder" if reply.text == markers.RESUMED else None
        return is_new

    def _answers_a_new_request(self, reply: Event, usage: Json) -> bool:
        """Some relays give every reply one id. The records of one reply can have results between them, too."""
        if self._input_since_reply == "result" and reply.context_tokens:
            return _context_size(usage)[0] not in (None, 0, reply.context_tokens)
        return self._input_since_reply == "prompt" and reply.turn != self.log.turn

    def user(self, place: Place, record: Json) -> str | None:
        """Reads any tool results. Returns the text if the record is a message instead."""
        self._count_unknown_fields(record)
        content = mapping(record.get("message")).get("content")
        if place.mended == "lone-surrogate":
            self.log.add(place, "suspect_content", name="lone_surrogate")
        has_results = False
        for block in mappings(content):
            if block.get("type") == "tool_result":
                has_results = True
                self._result(place, record, block)
            else:
                self._note_suspect(place, block)
        self._input_since_reply = "result" if has_results else "prompt"
        return None if has_results or type(content) not in (str, list) else prose(content)

    def is_running(self, call_id: str) -> bool:
        return self.unique(call_id) in self._running

    def running(self, place: Place, call_id: object, how: str, seconds: float | None = None) -> None:
        if type(call_id) is str and (call_id := self.unique(call_id)) not in self._running:
            self._running.add(call_id)
            self.log.add(place, "tool_started", call_id, status="proof", text=how, amount=seconds)

    def compacted(self, place: Place, details: Json) -> None:
        self.log.add(place, "compaction", status="auto" if details.get("trigger") == "auto" else "manual")

    def retry(self, place: Place, attempt: object, most: object, error: object) -> None:
        count = number(attempt)
        status = "last" if count is not None and count == number(most) else None
        self.log.add(place, "api_retry", amount=count, status=status, text=(string(error) or "")[:SHORT_TEXT])

    def hook_feedback(self, place: Place, text: str) -> str:
        """Returns the hook's own words."""
        feedback = text.removeprefix(markers.STOP_HOOK_FEEDBACK).strip()
        self.log.add(place, "hook_blocked", text=feedback[:SHORT_TEXT], digest=digest(feedback))
        return feedback

    def hook_failed(
        self, place: Place, command: str | None, event: str, error: str, call: object = None, exit_code: object = None
    ) -> None:
        if event == "PermissionRequest":
            return  # the person is asked instead, so nothing goes ahead unchecked
        role = "observer"
        if event in ("PreToolUse", "UserPromptSubmit"):
            role = "guard" if command and reads_as_a_guard(command) else "possible guard"
        said = error.strip().removeprefix(hook_failures.PREAMBLE).strip()
        self.log.add(
            place,
            "hook_failed",
            (command or f"{event} hook")[:SHORT_TEXT],
            parent=string(call),
            name=event,
            status=f"{'named' if command else 'unnamed'}:{role}",
            text=hook_failures.gist(said)[:SHORT_TEXT],
            amount=number(exit_code),
        ).detail = hook_failures.how_it_failed(said, number(exit_code))

    def unique(self, call_id: str) -> str:
        """The call that a record with this id is about. Some providers reuse call ids."""
        if sharing := self._sharing_an_id.get(call_id):
            return sharing[0]
        return self._call_ids.latest(call_id)

    def _call(self, place: Place, block: Json, reply_id: str | None) -> None:
        given_id, tool, arguments = string(block.get("id")), string(block.get("name")), mapping(block.get("input"))
        if not given_id:
            return
        earlier, is_open = self._calls_of_reply.get(given_id), self.unique(given_id) in self.open_calls
        if (is_open and not earlier) or (
            earlier and earlier.digest in (digest(arguments), digest(arguments.get("prompt")))
        ):
            return  # a proxy repeated the call, so its next result is a second one
        call_id = self._call_ids.new(given_id)
        if is_open and earlier and earlier.id:
            self._sharing_an_id.setdefault(given_id, deque([earlier.id])).append(call_id)
        call = self.open_calls[call_id] = TOOLS.add_call(self.log, place, call_id, tool, arguments, reply_id)
        self._calls_of_reply[given_id] = call
        if call.status == "run" and (milliseconds := number(arguments.get("timeout"))):
            call.amount = milliseconds / 1000
        elif call.status == "agent" and (prompt := string(arguments.get("prompt"))):
            call.digest = digest(prompt)
        elif tool == "ScheduleWakeup":
            self.log.add(place, "wakeup_set", call_id, amount=number(arguments.get("delaySeconds")))
        elif tool == "AskUserQuestion":
            call.text = next((string(entry.get("question")) for entry in mappings(arguments.get("questions"))), None)
        elif tool in _STOPS_A_TASK:
            self.log.add(place, "task_stop_requested", string(arguments.get("task_id") or arguments.get("shell_id")))

    def _result(self, place: Place, record: Json, block: Json) -> None:
        given_id, content = string(block.get("tool_use_id")), block.get("content")
        if not given_id:
            return
        call_id, output = self.unique(given_id), prose(content)
        call = self.open_calls.pop(call_id, None)
        details = record.get("toolUseResult") or record.get("tool_use_result")
        outcome = self._failure(place, record, given_id, output, details) if block.get("is_error") is True else "ok"
        printed = printed_by(call.name, outcome, output, mapping(details)) if call else None
        result = add_result(self.log, place, call_id, outcome, output, printed=printed)
        if call and call.name in _SHELLS:
            result.amount = _exit_code(outcome, output, mapping(details))
        elif outcome == "error" and (seconds := markers.seconds_until_timed_out(output[:SHORT_TEXT])):
            result.detail = "timed_out"
            self._running.discard(call_id)  # no earlier sign of its start is as exact
            self.running(place, given_id, "it ran until it was timed out", seconds)
        if outcome == "ok" and type(details) is dict:
            self._task_of_result(place, call, call_id, details, output)
        elif outcome == "rejected":
            self._rejection(result, call, output, record, details)
        elif output.startswith(markers.CANCELLED_IN_USERS_NAME) and outcome == "denied":
            result.name = "blames_user"
        if sharing := self._sharing_an_id.get(given_id):
            sharing.popleft()
        for part in mappings(content):
            self._note_suspect(place, part)
            if part.get("type") != "text":
                result.digest = digest([result.digest, part])

    def _rejection(self, result: Event, call: Event | None, output: str, record: Json, details: object) -> None:
        has_typed_words = "userFeedback" in record or markers.FEEDBACK in output
        if markers.CORRECTION in output and not has_typed_words:
            result.name = "corrected"
        elif has_typed_words or (string(details) or "").startswith(markers.REFUSED_SUMMARY):
            self.log.add(result.place, "tool_refused", result.id)  # only the permission prompt gives these forms
        if call:
            self.rejected.append(call)

    def _failure(self, place: Place, record: Json, given_id: str, output: str, details: object) -> str:
        call_id = self.unique(given_id)
        meta = next((entry for entry in mappings(record.get("tool_result_meta")) if entry.get("id") == given_id), {})
        ended = record.get("toolCallEnded") or meta.get("call_ended")
        if ended == "stopped_before_run" or record.get("toolDenialBeforeRun") is True:
            self.log.add(place, "tool_refused", call_id)
        elif ended == "stopped_during_run":
            self.running(place, given_id, "the engine's own stamp says that it was stopped during its run")
        if markers.PERMISSION_CHANNEL_FAILED in output[:SHORT_TEXT] and "Stream closed" in output[:SHORT_TEXT]:
            self.log.add(place, "channel_failed", call_id)
        outcome = markers.failure_of(output)
        if outcome != "error":
            return outcome
        if details == markers.REJECTED_SUMMARY:
            return "rejected"
        denial = record.get("toolDenialKind") or meta.get("non_execution_kind")
        if denial == "interrupted" or mapping(details).get("interrupted") is True:
            return "aborted"
        return "denied" if denial else "error"

    def _task_of_result(self, place: Place, call: Event | None, call_id: str, details: Json, output: str) -> None:
        agent_id = string(details.get("agentId"))
        task_id = agent_id or string(details.get("backgroundTaskId"))
        if not task_id or not call or call.status == "wait":
            return
        if agent_id and details.get("status") == "completed":
            error = markers.opening_error(output)
            self.log.add(place, "task_ended", task_id, parent=call_id, status="completed", text=error)
        elif not agent_id or details.get("status") == "async_launched":
            kind = "agent" if agent_id else "shell"
            self.log.add(place, "task_started", task_id, parent=call_id, name=kind, status="background", text=call.text)

    def _synthetic(self, place: Place, record: Json, text: str) -> None:
        flagged = record.get("isApiErrorMessage") is True or record.get("is_api_error_message") is True
        is_error = flagged or record.get("error") or markers.reads_as_api_error(text)  # a copy loses the flag
        if not is_error or text.startswith(markers.ABORTED_REQUEST):
            return
        if text.startswith(markers.THRASHING):
            self.log.add(place, "compaction", status="gave_up")
        status = number(record.get("apiErrorStatus") or record.get("api_error_status")) or markers.http_status(text)
        cause = markers.cause_of(text, record.get("error"), status)
        error = add_api_error(self.log, place, place.record_id, text, status, cause)
        error.name = next((kind for phrase, kind in markers.BLAMED_CONTENT.items() if phrase in text), None)

    def _note_suspect(self, place: Place, block: Json) -> None:
        if block.get("type") == "text" and block.get("text") == "":
            self.log.add(place, "suspect_content", name="empty_text")
        elif block.get("type") == "image":
            size = len(string(mapping(block.get("source")).get("data")) or "")
            self.log.add(place, "suspect_content", name="image", status="oversized" if size > _BASE64_OF_5_MB else None)

    def _count_unknown_fields(self, record: Json) -> None:
        if not MESSAGE_FIELDS.issuperset(record):
            self._unknown.update(f"{record.get('type')}.{name[:60]}" for name in record.keys() - MESSAGE_FIELDS)


def _context_size(usage: Json) -> tuple[float | None, float | None]:
    """All the tokens that were read, and those of them that came from the cache."""
    if (fresh := number(usage.get("input_tokens"))) is None:
        return None, None
    cached = number(usage.get("cache_read_input_tokens")) or 0
    return fresh + cached + (number(usage.get("cache_creation_input_tokens")) or 0), cached


def _exit_code(outcome: str, output: str, details: Json) -> int | None:
    """Only a failure states its code. A command that is still running, or whose code was explained away, has none."""
    if outcome != "ok":
        return markers.exit_code(output)
    return 0 if details and details.keys().isdisjoint(("backgroundTaskId", "returnCodeInterpretation")) else None
