"""Gemini CLI's fixed phrases, which are usually the only sign of a Stop, a refusal or an API error."""

import re

from forensics.formats.shared.errors import add_api_error
from forensics.model.events import Log
from forensics.model.places import Place

API_ERROR = "[API Error:"
TURN_STOPPED = "Request cancelled."
NO_REPLY = "[The previous response was interrupted before it completed.]"
CONTEXT, SUMMARY, GO_ON = "<session_context>", "<state_snapshot>", "System: Please continue."
OWN_MESSAGES = (CONTEXT, "<hook_context>", SUMMARY, GO_ON)
HALTS = {
    "The request has been halted.": "The loop detector halted it.",
    "Loop detected, stopping execution": "The loop detector halted it.",
    "Maximum session turns exceeded": "It reached the limit on turns.",
    "The session has reached the maximum number of turns": "It reached the limit on turns.",
    "malformed function call": "The model made a malformed tool call.",
    "Response truncated due to token limits": "The reply reached the limit on tokens.",
    "Response stopped due to": "The provider stopped the reply.",
}
"""Words of a notice, and the reason that they give for a turn's end. The first that fits counts."""
EXIT_CODE = r"^Exit Code: -?\d{1,10}$"
OWN_PROMPT = "Please continue."
PLACEHOLDERS = ("Response was lost or interrupted.", "Operation interrupted or cancelled.")
REFUSED = ("was canceled by the user.", "User denied execution.")
STOPPED = ("[Operation Cancelled]", "Command was cancelled by user before it could complete.")
HTTP_STATUS = r'(?:"code": ?|status:? )[45]\d\d\b'


def failure_of(error: str) -> str:
    """The outcome of a call that gave this error."""
    if error.endswith(REFUSED):
        return "denied"
    return "aborted" if error.startswith(STOPPED) else "error"


def exit_code_in(output: str) -> int | None:
    """A line near the end of a command's result. Newer versions leave it out for a success."""
    lines = re.findall(EXIT_CODE, output[-300:], re.MULTILINE)
    return int(lines[-1].rpartition(" ")[2]) if lines else None


def reason_to_halt(notice: str) -> str | None:
    return next((reason for words, reason in HALTS.items() if words in notice), None)


def fail_turn(log: Log, place: Place, id: str | None, text: str) -> None:
    status = re.search(HTTP_STATUS, text)
    add_api_error(log, place, id, text, int(status[0][-3:]) if status else None)
    end_turn(log, place, "failed")


def end_turn(log: Log, place: Place, outcome: str, name: str | None = None) -> None:
    if log.turn is not None:
        log.add(place, "turn_ended", status=outcome, name=name)
    log.turn = None
