"""A `tool` part, which holds a call and, once it is over, its result."""

from dataclasses import replace

from forensics.formats.opencode.tools import TOOLS
from forensics.formats.shared.tools import add_result
from forensics.model.events import Event, Log
from forensics.model.places import Place
from forensics.model.values import Json, mapping, moment, number, string

STOPPED = ("Tool execution aborted", "Task cancelled")
COMMAND_STOPPED = "User aborted the command"
REFUSED = ("The user rejected permission", "The user dismissed this question", "The user has specified a rule")


def at(place: Place, time: object) -> Place:
    """The same place at another time, since one record holds a call's start and its end."""
    return replace(place, time=moment(time) or place.time)


class Call:
    """A stream repeats the part whenever it changes. A store keeps its last state."""

    def __init__(self, log: Log, place: Place, call_id: str, part: Json, reply_id: str | None) -> None:
        state = mapping(part.get("state"))
        arguments, called = mapping(state.get("input")), at(place, mapping(state.get("time")).get("start"))
        self.id, self._log = call_id, log
        self.called = TOOLS.add_call(log, called, call_id, string(part.get("tool")), arguments, reply_id)
        if self.called.status == "run" and (timeout_ms := number(arguments.get("timeout"))):
            self.called.amount = timeout_ms / 1000
        self.result: Event | None = None
        self._has_started = False
        self._subagent: str | None = None

    def was_open_at(self, time: int | None) -> bool:
        began, ended = self.called.place.time, self.result and self.result.place.time
        if not (time and began):
            return self.result is None
        return began <= time and (self.result is None or time < (ended or 0))

    def update(self, place: Place, state: Json, updated_at: int | None) -> None:
        if self.result:
            return
        log, metadata = self._log, mapping(state.get("metadata"))
        # A call is `running` even while it waits for permission. Only a command that has begun has an output.
        if "output" in metadata and not self._has_started:
            self._has_started = True
            seconds = 0 if updated_at and state.get("status") == "running" else None
            seen = at(place, updated_at or self.called.place.time)
            log.add(seen, "tool_started", self.id, status="proof", text="it had begun to give output", amount=seconds)
        is_waited_for = self.called.status == "agent" and not metadata.get("background")
        if is_waited_for and not self._subagent and (child := string(metadata.get("sessionId"))):
            self._subagent, began = child, at(place, self.called.place.time)
            log.add(began, "task_started", child, parent=self.id, name="agent", status="foreground")
        if state.get("status") in ("completed", "error"):
            self._end(at(place, mapping(state.get("time")).get("end")), state)

    def _end(self, place: Place, state: Json) -> None:
        output = string(state.get("error")) or string(state.get("output")) or ""
        outcome = _outcome(state, output)
        if outcome == "denied":
            self._log.add(place, "tool_refused", self.id)
        if self._subagent:
            status = {"ok": "completed", "aborted": "killed"}.get(outcome, "failed")
            self._log.add(place, "task_ended", self._subagent, parent=self.id, status=status)
        exit_code = number(mapping(state.get("metadata")).get("exit"))
        self.result = add_result(self._log, place, self.id, outcome, output, exit_code)


def _outcome(state: Json, output: str) -> str:
    metadata = mapping(state.get("metadata"))
    if state.get("status") == "error":
        if metadata.get("interrupted") is True or output.startswith(STOPPED):
            return "aborted"
        return "denied" if output.removeprefix("Error: ").startswith(REFUSED) else "error"
    exit_code = metadata.get("exit", 0)
    if exit_code is None and COMMAND_STOPPED in output:
        return "aborted"
    return "ok" if exit_code == 0 else "error"
