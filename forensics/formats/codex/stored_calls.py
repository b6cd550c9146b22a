"""A rollout's tool calls, and what later records say of them.

call, output                                    the usual case
call, "aborted by user", the command's end      the command outlived a Stop
script, patch_apply_end, output                 the script changed those files
spawn_agent, an output with `agent_id`          a subagent began, in a rollout of its own
"""

import re

from forensics.formats.codex.tools import SCRIPT, add_stored_call, add_stored_result
from forensics.model.events import Event, Log
from forensics.model.places import Place
from forensics.model.values import Json, digest, mapping, moment, number, prose, string

CALLS = ("function_call", "custom_tool_call", "local_shell_call", "tool_search_call", "web_search_call")
RESULTS = ("function_call_output", "custom_tool_call_output", "tool_search_output")
_AGENT_ID = re.compile(r'\{"agent_id": ?"([^"]+)"')


class StoredCalls:
    def __init__(self, log: Log) -> None:
        self._log = log
        self.aborted: dict[str, Place] = {}
        self._open: dict[str, Event] = {}
        self._failed: set[str | None] = set()
        self._aborted_script_of_turn: dict[str | None, Event] = {}

    def called(self, place: Place, item: Json, reply_id: str | None) -> None:
        call_id = string(item.get("call_id")) or place.record_id or f"call-{place.time}-{place.seq}"
        call = add_stored_call(self._log, place, call_id, item, reply_id)
        if item["type"] == "web_search_call":  # the provider runs it, and its result is not stored
            self._log.add(place, "tool_result", call_id, status="elided")
        else:
            self._open[call_id] = call

    def returned(self, place: Place, call_id: str, item: Json, turn_id: str | None) -> Event:
        call, output = self._open.pop(call_id, None), prose(item.get("output"))
        result = add_stored_result(self._log, place, call_id, output, call_id in self._failed)
        if "tools" in item:
            result.digest = digest(item["tools"])
        if result.status == "aborted":
            self.aborted[call_id] = place
            if call and call.name == SCRIPT:
                self._aborted_script_of_turn[turn_id] = call
        elif call and call.status == "agent" and (spawned := _AGENT_ID.match(output)):
            self.launched(place, spawned[1], call_id)
        return result

    def launched(self, place: Place, agent_id: str | None, call_id: str | None) -> None:
        self._log.add(place, "task_started", agent_id, parent=call_id, name="agent")

    def mcp_call_ended(self, event: Json) -> None:
        result = mapping(event.get("result"))
        if "Err" in result or mapping(result.get("Ok")).get("isError") is True:
            self._failed.add(string(event.get("call_id")))

    def patch_ended(self, place: Place, event: Json) -> None:
        """A patch that a script applied has an id of its own."""
        scripts = (call for call in reversed(self._open.values()) if call.name == SCRIPT)
        if (call := self._open.get(string(event.get("call_id")) or "") or next(scripts, None)) is None:
            return
        if event.get("success") is False:
            self._failed.add(call.id)
        elif call.name == SCRIPT and (changed := mapping(event.get("changes"))):
            call.files = ()  # this event knows better than the script's text, and holds even if the script then fails
            for path in changed:
                self._log.add(place, "file_patched", call.id, text=path)
            if call.status == "write" and "tools." in (call.text or ""):
                call.text = ", ".join(changed)

    def command_ended(self, place: Place, event: Json, command: Json) -> None:
        """A command that a script ran has an id of its own, so it is known by its turn and by when it began."""
        call_id = string(command.get("id") or command.get("call_id"))
        script = self._aborted_script_of_turn.get(string(event.get("turn_id")))
        if script and call_id not in self.aborted:
            began = moment(event.get("started_at_ms"))
            call_id = None if began and began < (script.place.time or 0) else script.id
        if call_id and self.aborted.pop(call_id, None):
            self._log.add(place, "tool_finished", call_id, amount=number(command.get("exit_code")))
