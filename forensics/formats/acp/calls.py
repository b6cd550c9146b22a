"""One session's tool calls. An update holds only the fields that changed, so a call is revised until it has a result.

A call's status cannot be relied on. One agent reports `in_progress` before it asks for permission, another never does,
and two report a command that was killed as `completed`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from forensics.formats.claude import markers
from forensics.formats.claude.tools import TOOLS as CLAUDE_TOOLS
from forensics.formats.shared.reused_ids import ReusedIds
from forensics.formats.shared.tools import Toolbox, add_result
from forensics.model.events import SHORT_TEXT, Event, Log
from forensics.model.places import Place
from forensics.model.values import Json, digest, mapping, mappings, number, prose, string

KINDS = Toolbox(
    "command cmd file_path filePath path url pattern query description title",
    read="read search fetch think",
    write="edit delete move",
    run="execute",
    ask="switch_mode",
)
STOPPED_COMMAND = ("User aborted the command", "Command cancelled by user", "Command was cancelled by user")
_FINAL = ("completed", "failed", "cancelled")


@dataclass
class _Call:
    event: Event
    fields: Json = field(default_factory=dict)
    was_stopped: bool = False
    was_refused: bool = False
    question: str | None = None
    """The request for permission that is open."""


def parent_call(update: Json) -> str | None:
    """The call that launched the subagent whose update this is."""
    return string(_claudes(update).get("parentToolUseId"))


class Calls:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._open: dict[str, _Call] = {}
        self._abandoned: dict[str, _Call] = {}
        self._ids = ReusedIds()
        self._at_work: set[str] = set()

    def latest_open(self) -> str | None:
        return next((call.event.id for call in reversed(self._open.values()) if not call.event.agent), None)

    def is_new(self, given_id: str, update: Json) -> bool:
        """Some agents use an id again once its call is over, and some announce a call by an update."""
        is_announced = update.get("sessionUpdate") == "tool_call" and update.get("status") not in _FINAL
        return given_id not in self._open and (is_announced or given_id not in self._ids)

    def begin(self, place: Place, given_id: str, reply: Event | None) -> None:
        call_id = self._ids.new(given_id)
        event = self._log.add(place, "tool_called", call_id, parent=reply.id if reply else None)
        event.agent = reply.agent if reply else None
        self._open[given_id] = _Call(event)
        if event.agent and event.agent not in self._at_work:
            self._at_work.add(event.agent)
            self._log.add(place, "tool_started", event.agent, status="proof", text="its subagent was at work")

    def update(self, place: Place, given_id: str, update: Json) -> bool:
        """Whether it gave the call its result."""
        place.record_id, is_final = given_id, update.get("status") in _FINAL
        if call := self._open.get(given_id):
            _revise(call, update)
            if is_final:
                self._result(place, self._open.pop(given_id), update)
            return is_final
        late = self._abandoned.pop(given_id, None) if is_final else None
        if late and _outcome(late, update, _output(update)) == "ok":
            self._log.add(place, "tool_finished", late.event.id)
        return False

    def ask_permission(self, place: Place, name: str, method: str, params: Json) -> Callable[[Place, Json], None]:
        """Returns what to do with the answer."""
        about = mapping(params.get("toolCall"))
        given_id = string(about.get("toolCallId")) or name
        if given_id not in self._open:
            self.begin(place, given_id, None)
        call = self._open[given_id]
        _revise(call, about | call.fields)
        call.question = name
        self._log.add(place, "request_sent", name, parent=call.event.id, name=method, status="engine")
        return partial(self._permission_answered, call, name, mappings(params.get("options")))

    def stop_requested(self) -> None:
        for call in self._open.values():
            call.was_stopped = True

    def turn_ended(self, place: Place, turn: int, outcome: str) -> None:
        """An agent need not say how a call ended, so one that is left open is not missing its result."""
        for given_id, call in list(self._open.items()):
            if call.event.turn == turn and not call.event.agent:
                was_aborted = call.was_stopped and outcome == "aborted"
                status = "denied" if call.was_refused else "aborted" if was_aborted else "elided"
                self._log.add(place, "tool_result", self._open.pop(given_id).event.id, status=status)
                self._withdraw_question(place, call)
                if status == "aborted":
                    self._abandoned[given_id] = call

    def process_ended(self) -> None:
        self._open.clear()
        self._abandoned.clear()

    def _permission_answered(self, call: _Call, name: str, options: list[Json], place: Place, answer: Json) -> None:
        call.question = None
        self._log.add(place, "request_closed", name, status="answered")
        choice = mapping(mapping(answer.get("result")).get("outcome"))
        kinds = (string(option.get("kind")) for option in options if option.get("optionId") == choice.get("optionId"))
        kind = next(kinds, None) or ""
        if kind.startswith("allow"):
            self._log.add(place, "tool_started", call.event.id, status="hint", text="it was allowed to run", amount=0)
        elif kind.startswith("reject") or choice.get("outcome") == "cancelled":
            call.was_refused = True
            self._log.add(place, "tool_refused", call.event.id)

    def _withdraw_question(self, place: Place, call: _Call) -> None:
        if call.question:
            self._log.add(place, "request_closed", call.question, status="withdrawn")
            self._log.add(place, "tool_refused", call.event.id)

    def _result(self, place: Place, call: _Call, update: Json) -> None:
        self._withdraw_question(place, call)
        call_id, output = call.event.id or "", _output(update)
        raw, outcome = mapping(call.fields.get("rawOutput")), _outcome(call, update, output)
        exit_code = number(raw.get("exit_code", mapping(raw.get("metadata")).get("exit")))
        outcome = "error" if exit_code and outcome == "ok" else outcome
        self._log.awaited[call_id] = call.event
        result = add_result(self._log, place, call_id, outcome, output, exit_code)
        result.agent = call.event.agent
        # Two results that the agent does not show must not be taken as equal.
        shown = [call.fields.get("content"), call.fields.get("rawOutput")]
        result.digest = digest(shown if any(shown) else call_id)
        if result.status == "rejected" and markers.CORRECTION in output and markers.FEEDBACK not in output:
            result.name = "corrected"
            how = "its own result says that it was stopped while running"
            self._log.add(place, "tool_started", call_id, status="proof", text=how)


def _revise(call: _Call, update: Json) -> None:
    event, fields = call.event, call.fields
    fields |= {key: value for key, value in update.items() if value is not None}
    kind, given = string(fields.get("kind")), mapping(fields.get("rawInput"))
    arguments = {"title": fields.get("title"), **given}
    event.status, event.text = KINDS.effect_and_target(kind, arguments)
    event.name = string(fields.get("name")) or string(_claudes(fields).get("toolName")) or event.name or kind
    if _claudes(fields) and event.name in CLAUDE_TOOLS.effects:
        event.status = CLAUDE_TOOLS.effect_and_target(event.name, arguments)[0]
    # Without its input, only a command's title says all that a call does.
    event.digest = digest(given or (event.text if kind == "execute" else event.id))


def _outcome(call: _Call, update: Json, output: str) -> str:
    if update["status"] == "completed" and not call.was_refused:
        ending = output[-SHORT_TEXT:]
        was_killed = call.fields.get("kind") == "execute" and any(phrase in ending for phrase in STOPPED_COMMAND)
        return "aborted" if was_killed else "ok"
    if (stated := markers.failure_of(output)) != "error":
        return stated
    if call.was_refused:
        return "denied"
    return "aborted" if call.was_stopped or update["status"] == "cancelled" else "error"


def _output(update: Json) -> str:
    blocks = [mapping(block.get("content")) for block in mappings(update.get("content"))]
    return string(update.get("rawOutput")) or prose(blocks).removeprefix("```\n")


def _claudes(update: Json) -> Json:
    return mapping(mapping(update.get("_meta")).get("claudeCode"))
