"""Pi's messages, which are the same in a session and in a stream. One `assistant` message is one call of the model.

user                                     delivered
toolResult, user, assistant              a steer, delivered
toolResult, user, empty aborted reply    stored, and read only with the next prompt
error, assistant                         a retry
error, user                              the turn failed
a reply with no text, at its length      the limit on tokens ended the turn
"""

import re
from dataclasses import dataclass, replace

from forensics.formats.openclaw import dialect as openclaw
from forensics.formats.pi.tools import TOOLS
from forensics.formats.shared.errors import add_api_error
from forensics.formats.shared.replies import add_reply_text
from forensics.formats.shared.reused_ids import ReusedIds
from forensics.formats.shared.tools import add_result
from forensics.formats.shared.tracker import Message, MessageTracker
from forensics.formats.shared.turns import halt_turn
from forensics.formats.shared.verdicts import Printed
from forensics.model.events import SHORT_TEXT, Event, Log
from forensics.model.places import Place
from forensics.model.values import Json, digest, mapping, mappings, moment, number, prose, string
from forensics.model.vocabulary import Capability, Pairing

SHOWS: frozenset[Capability] = frozenset(
    {"tools", "queue", "clock", "interrupts", "replies", "api_errors", "compactions"}
)
_OTHER_ROLES = ("system", "custom", "hookMessage", "bashExecution", "branchSummary", "compactionSummary")
ROLES = ("user", "assistant", "toolResult", *_OTHER_ROLES)
TOOL_STOPPED = ("Command aborted", "Operation aborted")
REQUEST_STOPPED = ("This operation was aborted", "Request was aborted")
_HTTP_STATUS = re.compile(r"[45]\d\d(?= )")
SCRIPT_STOPPED = "Script aborted:"
EXITED = "Command exited with code"
BLOCKS = ("text", "thinking", "toolCall", "image")
_EXIT_CODE = re.compile(rf"{EXITED} (\d{{1,10}})\)?\s*\Z")
_DEFAULT_RETRIES = 3


def id_of(message: Json, place: Place) -> str:
    """A stream gives its messages no ids, but their times are the same in every log."""
    return string(message.get("responseId")) or f"{message.get('role')}-{moment(message.get('timestamp')) or place.seq}"


@dataclass
class _Failure:
    place: Place
    id: str
    text: str


@dataclass
class Halt:
    """The harness's own decision to end a turn. The records that follow look like those of a Stop."""

    place: Place
    reason: str
    is_stated: bool


class Thread:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.tracker = MessageTracker(log)
        self.open_calls: dict[str, Event] = {}
        self.most_retries: float = _DEFAULT_RETRIES
        self.failure: _Failure | None = None
        """An error that a retry may yet get past."""
        self.halt: Halt | None = None
        self.was_aborted = False
        """Whether the harness says so. The turn's open calls may then get no closing record."""
        self.followed_a_retry = False
        """Whether the latest reply came after an error."""
        self.tools = TOOLS
        self._call_ids = ReusedIds()
        """Some providers reuse them, even within one reply."""
        self._retries: list[Event] = []
        self._halted_end: Event | None = None
        self._calls_were_removed = False
        self._unread: list[tuple[Message, Place | None, Pairing, str]] = []
        self._was_stopped = self._is_silent = self._has_just_spoken = False

    def begin_turn(self, place: Place, turn_id: str | None) -> Event:
        self.was_aborted = self._was_stopped = self._is_silent = self._has_just_spoken = False
        self._retries, self.halt, self._halted_end = [], None, None
        self.open_calls.clear()
        return self.log.begin_turn(place, turn_id)

    def end_turn(self, place: Place) -> None:
        log, failure = self.log, self.failure
        if failure:
            if self._retries and len(self._retries) >= self.most_retries:
                self._retries[-1].status = "last"
            status = _HTTP_STATUS.match(failure.text)
            add_api_error(log, failure.place, failure.id, failure.text, int(status[0]) if status else None)
        if log.turn is not None and self.halt:
            self._halted_end = halt_turn(log, place, self.halt.reason)
            self._halted_end.pairing = None if self.halt.is_stated else "guess"
        elif log.turn is not None:
            outcome = "aborted" if self._was_stopped else "failed" if failure else "completed"
            name = "unanswered" if self._is_silent and outcome == "completed" else None
            log.add(failure.place if failure else place, "turn_ended", status=outcome, name=name)
        log.turn = self.failure = self.halt = None

    def stopped(self, place: Place, id: str | None) -> None:
        if not self._was_stopped and self.log.turn is not None:
            self._was_stopped, self.failure = True, None
            if not self.halt:
                self.log.add(place, "interrupt_noted", id)

    def halted(self, halt: Halt) -> None:
        """It may be recorded just after the aborted reply, which was then taken for a Stop."""
        log = self.log
        if [event.kind for event in log.events[-2:]] == ["interrupt_noted", "turn_ended"]:
            log.turn = log.events[-1].turn
            del log.events[-2:]
            self.halt = halt
            self.end_turn(halt.place)
        elif log.turn is not None:
            self.halt = halt

    @property
    def failed_at(self) -> int | None:
        """When the turn's latest attempt ended on an error or at the harness's hand, if it did."""
        ending = self.halt or self.failure or self._halted_end
        return ending.place.time if ending else None

    def try_again(self) -> None:
        """The harness asks anew by itself, so the turn that it halted goes on."""
        if self.halt:
            self.end_turn(self.halt.place)
        if ended := self._halted_end:
            self.log.turn = ended.turn
            ended.kind, ended.amount = "api_retry", len(self._retries) + 1
            ended.status = ended.name = ended.pairing = None
            self._retries.append(ended)
            self._halted_end, self.was_aborted, self._was_stopped = None, False, False

    def written(self, place: Place, message: Message, pairing: Pairing, stored_id: str) -> None:
        """The message has joined the history, where it is safe from the end of the process."""
        if message.arrival.turn is None:
            self.tracker.delivered(message, place, pairing, host_id=stored_id)
        else:
            self.tracker.out_of_sight(message)
            self._unread.append((message, place, pairing, stored_id))

    def assistant(self, place: Place, message: Json) -> None:
        log, reply_id, blocks = self.log, id_of(message, place), mappings(message.get("content"))
        blocks = [block for block in blocks if block.get("text") != openclaw.NO_CONTENT]
        error = string(message.get("errorMessage")) or ""
        is_stopped = message.get("stopReason") == "aborted" or error.startswith(REQUEST_STOPPED)
        self.open_calls.clear()
        if self.failure:
            text, attempt = self.failure.text[:SHORT_TEXT], len(self._retries) + 1
            self._retries.append(log.add(self.failure.place, "api_retry", text=text, amount=attempt))
            self.failure = None
        self._model_was_asked(replace(place, time=moment(message.get("timestamp"))), bool(blocks) or not is_stopped)
        if is_stopped:
            if blocks:
                self._reply(place, reply_id, message)
            self.stopped(place, reply_id)
        elif message.get("stopReason") == "error":
            self.failure = _Failure(place, reply_id, error)
        else:
            self.followed_a_retry = bool(self._retries)
            reply, self._retries = self._reply(place, reply_id, message), []
            # The calls of a reply that was cut short are never run.
            for block in blocks:
                if block.get("type") == "toolCall" and (call_id := string(block.get("id"))):
                    self._call(place, call_id, block, reply_id)
            self._calls_were_removed = message.get("stopReason") == "toolUse" and not self.open_calls
            # Text that came with the last call counts as an answer.
            self._is_silent = not (reply.text or self.open_calls or self._has_just_spoken)
            self._has_just_spoken = bool(reply.text)
            if self._is_silent and message.get("stopReason") == "length":
                self.halt = Halt(place, "The reply reached the limit on tokens.", True)

    def tool_result(self, place: Place, message: Json) -> None:
        if not (call_id := string(message.get("toolCallId"))):
            return
        if self.log.engine == openclaw.NAME and (call_id not in self._call_ids or self._calls_were_removed):
            self._removed_call(place, call_id, string(message.get("toolName")))
        call_id = self.call_meant_by(call_id)
        call, details = self.open_calls.pop(call_id, None), mapping(message.get("details"))
        output, outcome, exit_code = prose(message.get("content")), "ok", number(details.get("exitCode"))
        if message.get("isError") is True:
            outcome = "aborted" if output.endswith(TOOL_STOPPED) or f"\n{SCRIPT_STOPPED}" in output else "error"
            if exited := _EXIT_CODE.search(output[-60:]):
                exit_code = int(exited[1])
        elif self.log.engine == openclaw.NAME and (exit_code or openclaw.has_failed(message)):
            outcome = "error"
        for nested in mappings(mapping(message.get("nestedCalls")).get("calls")):
            self._nested_call(place, nested, call)
        if (duration := number(message.get("durationMs"))) is not None:
            how = "its result says how long it ran"
            self.log.add(place, "tool_started", call_id, status="proof", text=how, amount=duration / 1000)
        if details.get("status") == "running":  # OpenClaw's `process` tool gives the rest
            printed = Printed(output, None, [string(details.get("sessionId")) or call_id])
        else:
            is_shell = call is not None and call.name in ("bash", "powershell")  # its success states no exit code
            printed = Printed(
                output, 0 if is_shell and outcome == "ok" else exit_code, is_json=output.startswith('{\n  "status"')
            )
        result = add_result(self.log, place, call_id, outcome, output, exit_code, printed)
        if outcome == "error" and (reason := string(details.get("error"))):
            result.text = reason.partition("\n")[0][:SHORT_TEXT]

    def call_meant_by(self, call_id: str) -> str:
        """The call that a result with this id answers: the first that is open, or else the latest."""
        if (latest := self._call_ids.latest(call_id)) == call_id:
            return call_id
        return next((id for id in self.open_calls if id.partition("#")[0] == call_id), latest)

    def _removed_call(self, place: Place, call_id: str, tool: str | None) -> None:
        """OpenClaw takes a call to a tool that does not exist out of the reply, and stores only its result."""
        call = self.tools.add_call(self.log, place, self._call_ids.new(call_id), tool, {}, None)
        call.digest = digest(call_id)  # two inputs that are not shown must not be taken as equal

    def _nested_call(self, place: Place, nested: Json, caller: Event | None) -> None:
        """A call that a script made. Its caller's result lists it, without its output."""
        if not (call_id := string(nested.get("id"))):
            return
        tool, arguments = string(nested.get("name")), mapping(nested.get("arguments"))
        began = replace(place, time=place.time and place.time - int(number(nested.get("durationMs")) or 0))
        self.tools.add_call(self.log, began, call_id, tool, arguments, caller.parent if caller else None)
        error = string(nested.get("error")) or ""
        outcome = {"ok": "ok", "error": "error"}.get(string(nested.get("status")) or "", "elided")
        result = add_result(self.log, place, call_id, "aborted" if error.endswith(TOOL_STOPPED) else outcome, error)
        result.digest = digest(call_id)  # two results that are not shown must not be taken as equal

    def _model_was_asked(self, place: Place, was_sent: bool) -> None:
        if was_sent:
            for message, written_at, pairing, stored_id in self._unread:
                self.tracker.delivered(message, written_at or place, pairing, host_id=stored_id)
        self._unread = [] if was_sent else [(message, None, pairing, id) for message, _, pairing, id in self._unread]

    def _reply(self, place: Place, reply_id: str, message: Json) -> Event:
        log, usage = self.log, mapping(message.get("usage"))
        log.model = string(message.get("model")) or log.model
        reply = log.add(place, "reply", reply_id, name=log.model, amount=number(usage.get("output")))
        if (fresh := number(usage.get("input"))) is not None:
            reply.cached_tokens = number(usage.get("cacheRead"))
            reply.context_tokens = fresh + (reply.cached_tokens or 0) + (number(usage.get("cacheWrite")) or 0)
        add_reply_text(log, place, reply, prose(message.get("content")))
        return reply

    def _call(self, place: Place, call_id: str, block: Json, reply_id: str) -> None:
        call_id, arguments = self._call_ids.new(call_id), mapping(block.get("arguments"))
        call = self.tools.add_call(self.log, place, call_id, string(block.get("name")), arguments, reply_id)
        call.amount = number(arguments.get("timeout")) if call.status == "run" else None
        self.open_calls[call_id] = call
