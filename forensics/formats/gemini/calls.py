"""A chat's tool calls. Each has up to two results, written in either order:

in `toolCalls`               what the tool gave, which the screen shows
a user's `functionResponse`  what the model was told; older versions do not write it
"""

import re
from dataclasses import dataclass, replace

from forensics.formats.gemini import wording
from forensics.formats.gemini.tools import TOOLS
from forensics.formats.shared.tools import add_result
from forensics.formats.shared.verdicts import Printed
from forensics.model.events import Event, Log
from forensics.model.places import Place
from forensics.model.values import Json, mapping, mappings, moment, string

_HEADER_CHARACTERS = 100
_DID_NOT_END = re.compile(r"\ACommand (?:moved to|is running in|was automatically cancelled)|\nSignal: (?!\(none)")


@dataclass
class _Call:
    outlived_its_process: bool = False
    runs_a_command: bool = False
    was_told: bool = False
    outcome: str | None = None
    placeholder: tuple[Place, str] | None = None
    result: Event | None = None


class Calls:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._calls: dict[str, _Call] = {}
        self._listed: set[tuple[str | None, str]] = set()

    def listed(self, place: Place, entry: Json, reply_id: str | None, made_at: int | None = None) -> None:
        """An entry of a reply's `toolCalls`. The reply is written again whenever one of them changes.

        `made_at` is when the call was made, if that was before its record's time.
        """
        if not (call_id := string(entry.get("id"))):
            return
        if (reply_id, call_id) not in self._listed:
            self._listed.add((reply_id, call_id))
            self._calls[call_id] = _Call()
            tool, made = string(entry.get("name")), replace(place, time=made_at) if made_at else place
            self._calls[call_id].runs_a_command = TOOLS.effects.get(tool or "") == "run"
            TOOLS.add_call(self._log, made, call_id, tool, mapping(entry.get("args")), reply_id)
        call, status = self._calls[call_id], entry.get("status")
        if status in ("success", "error", "cancelled") and call.outcome is None:
            responses = (mapping(part.get("functionResponse")) for part in mappings(entry.get("result")))
            outcome, text = _read(next(filter(None, responses), {}))
            if outcome in ("ok", "error") and status != "success":
                outcome = "aborted" if status == "cancelled" else "error"
            self._ended(replace(place, time=moment(entry.get("timestamp")) or place.time), call_id, outcome, text)

    def told(self, place: Place, response: Json) -> None:
        call_id = string(response.get("id")) or ""
        if (call := self._calls.get(call_id)) is None or call.was_told:
            return
        call.was_told = True
        outcome, text = _read(response)
        if text in wording.PLACEHOLDERS:
            call.placeholder = place, text
            # Within one process, only a Stop or a new prompt leaves a call without its result.
            self._ended(place, call_id, "unknown" if call.outlived_its_process else "aborted", text, is_real=False)
        elif call.outcome is None:
            self._ended(place, call_id, outcome, text)

    def process_ended(self) -> None:
        for call in self._calls.values():
            call.outlived_its_process = True

    def _ended(self, place: Place, call_id: str, outcome: str, text: str, is_real: bool = True) -> None:
        call = self._calls[call_id]
        call.outcome = outcome if is_real else call.outcome
        exit_code = wording.exit_code_in(text) if call.runs_a_command else None
        outcome = "error" if exit_code and outcome == "ok" else outcome
        has_succeeded = outcome == "ok" and not _DID_NOT_END.search(text)  # an exit code of 0 is usually left out
        printed = Printed(text.removeprefix("Output: "), 0 if has_succeeded else exit_code)
        call.result = call.result or add_result(self._log, place, call_id, outcome, text, exit_code, printed)
        if call.placeholder and call.outcome == "ok":
            (call.result.place, call.result.text), call.result.status = call.placeholder, "missing"


def _read(function_response: Json) -> tuple[str, str]:
    """Its outcome and its text. A command that was stopped is recorded as a success."""
    response = mapping(function_response.get("response"))
    if error := string(response.get("error")):
        return wording.failure_of(error), error
    output = string(response.get("output")) or ""
    opening = output[:_HEADER_CHARACTERS].splitlines()
    return "aborted" if any(line.startswith(wording.STOPPED) for line in opening) else "ok", output
