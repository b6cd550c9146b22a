"""The fixed phrases by which Claude Code tells the model what happened, and what they mean."""

import re

from forensics.formats.claude.phrases import CORRECTION as CORRECTION
from forensics.formats.claude.phrases import INTERRUPTED as INTERRUPTED
from forensics.formats.claude.phrases import REJECTED as REJECTED
from forensics.formats.claude.phrases import REJECTED_SUMMARY as REJECTED_SUMMARY
from forensics.formats.claude.phrases import RESUME_HOOK as RESUME_HOOK
from forensics.formats.claude.phrases import RESUMED as RESUMED
from forensics.formats.shared.forms import after_leading_tags, is_slash_command
from forensics.formats.shared.tracker import PERSON, SYSTEM, Author
from forensics.model.values import Json, mapping, string

REFUSED_SUMMARY = "Error: The user doesn't want"
FEEDBACK = "the user said:"
CANCELLED_IN_USERS_NAME = "The user doesn't want to take this action right now"
CONTINUE = "Continue from where you left off."
STOP_HOOK_FEEDBACK = "Stop hook feedback:"
API_ERROR = "API Error"
ABORTED_REQUEST = f"{API_ERROR}: Request was aborted"
"""It is flagged as an error, and is how a Stop can end a request."""
THRASHING = "Autocompact is thrashing"
PERMISSION_CHANNEL_FAILED = "Tool permission request failed"
TIMED_OUT = r"timed out after (\d{1,9}) ?(ms|s|min)"
SYNTHETIC_MODEL = "<synthetic>"

FAILED_RESULTS = {
    REJECTED: "rejected",
    CANCELLED_IN_USERS_NAME: "denied",
    "Permission for this": "denied",
    "Permission to use": "denied",
    "[Request interrupted by user": "aborted",
    "<error>Command was aborted before completion": "aborted",
    "The user or the app stopped this command": "aborted",
    "This command was cut off": "aborted",
    "Interrupted by user": "aborted",
    "Command aborted before execution": "aborted",
    "[Tool call interrupted": "unknown",
    "[Tool result missing due to internal error]": "missing",
    "<tool_use_error>Sibling tool call errored": "cancelled",
    "<tool_use_error>Cancelled: parallel tool call": "cancelled",
    "Cancelled: parallel tool call": "cancelled",
}
BLAMED_CONTENT = {
    "text content blocks must be non-empty": "empty_text",
    "text content blocks must contain non-whitespace": "empty_text",
    "many-image requests": "image",
    "exceeds 5 MB maximum": "image",
    "Could not process image": "image",
    "no low surrogate in string": "lone_surrogate",
}
NOTIFICATION_TAGS = ("<task-notification>", "<agent-notification>", "<bash-notification>")
COMMAND_TAGS = ("<command-name>", "<command-message>", "<bash-input>")
OUTPUT_TAGS = ("<local-command-stdout>", "<local-command-stderr>", "<local-command-caveat>", "<bash-stdout>")
SYSTEM_TAGS = ("<system-reminder>", "<teammate-message", "<tick>", "<cross-session-message")
WRAPPERS = ("<task-notification>", "<system-reminder>", "<total_tokens>")
BUILT_IN_COMMANDS = ("/compact", "/clear", "/model", "/exit", "/context", "/cost", "/resume", "/rewind", "/usage")
TOOLS_THAT_RUN_COMMANDS = ("SlashCommand", "Skill")
SESSION_COMMANDS = ("/clear", "/resume", "/reset", "/new", "/branch", "/fork")
PROBES = ("/context", "/cost", "/usage", "/status")
"""Commands that only report, and that hosts run in a second process to draw their gauges."""
MODEL_COMMANDS = ("/model", "/fast", "/config", "/login")

PERSONS_TAGS = ("<channel", "<ide_opened_file>", "<ide_selection>")
TASK_NOTE = '{"task_id"'
"""2.1.45 to 2.1.50 queue such a note when a task begins, and never deliver it."""
CAVEAT = "Caveat: The messages below were generated"
"""It stands ahead of a command's records, in older releases with no tag. 2.0 can put it through the queue."""

ERRORS_BY_CAUSE = {
    "request": ("Prompt is too long", "Extra usage is required"),
    "limit": (
        "You've hit your",
        "You're out of",
        "Limit reached ·",
        *(f"{span} limit reached" for span in ("Session", "Weekly", "5-hour", "Opus weekly")),
        "Claude AI usage limit reached",
        "Credit balance is too low",
    ),
    "login": ("Please run /login", "Not logged in", "Failed to authenticate", "Invalid API key"),
}
CAUSE_BY_ERROR_FIELD = {
    "billing_error": "limit",
    "rate_limit": "limit",
    "authentication_failed": "login",
    "server_error": "server",
}
ERROR_OPENINGS = (API_ERROR, "Request timed out", *(text for texts in ERRORS_BY_CAUSE.values() for text in texts))
_KNOWN_OPENINGS = (*NOTIFICATION_TAGS, *COMMAND_TAGS, *OUTPUT_TAGS, *PERSONS_TAGS, *SYSTEM_TAGS[1:])
_EXIT_CODE = re.compile(r"Exit code (\d{1,3})\b")
_HTTP_STATUS = re.compile(rf"{API_ERROR}(?: \([^()]*\))?:? \(?(\d{{3}})\b")


def author_of(text: str, record: Json, by_default: Author) -> Author:
    """`by_default` is for a text that neither a field nor a known tag accounts for."""
    origin = string(mapping(record.get("origin")).get("kind"))
    if origin == "task-notification" or text.startswith(NOTIFICATION_TAGS):
        return Author("task", "stated")
    if text.startswith(COMMAND_TAGS) or is_slash_command(text):
        return Author("command", "stated")
    if origin:
        return PERSON if origin in ("human", "channel") else SYSTEM
    if text.startswith(PERSONS_TAGS):
        return PERSON
    if record.get("isMeta") or record.get("isSynthetic") or record.get("shouldQuery") is False:
        return SYSTEM
    if by_default != SYSTEM and words_behind_a_preamble(text):
        return Author("person", "form")
    return SYSTEM if text.startswith((*SYSTEM_TAGS, TASK_NOTE, CAVEAT)) else by_default


def words_behind_a_preamble(text: str) -> str | None:
    """What the person wrote, if a host has put its own instructions ahead of it."""
    return None if text.startswith(_KNOWN_OPENINGS) else after_leading_tags(text)


def seconds_until_timed_out(output: str) -> float | None:
    match = re.search(TIMED_OUT, output)
    return int(match[1]) * {"ms": 0.001, "s": 1, "min": 60}[match[2]] if match else None


def exit_code(output: str) -> int | None:
    match = _EXIT_CODE.match(output)
    return int(match[1]) if match else None


def reads_as_api_error(text: str) -> bool:
    """For a text that no flag marks as an error, such as a subagent's result."""
    return text.startswith(ERROR_OPENINGS)


def opening_error(text: str) -> str | None:
    """The text's first line, if that reads as an API error."""
    return text.partition("\n")[0] if reads_as_api_error(text) else None


def error_in_place_of_a_summary(text: str) -> str | None:
    """The first line of a compaction's summary is the engine's introduction."""
    return opening_error(text.partition("\n")[2].lstrip())


def cause_of(error: str, field: object, status: float | None) -> str | None:
    """The engine blames the login for every 401 and 403, so there only the provider's own words count."""
    by_phrase = (cause for cause, phrases in ERRORS_BY_CAUSE.items() if any(phrase in error for phrase in phrases))
    cause = next(by_phrase, None) or CAUSE_BY_ERROR_FIELD.get(string(field) or "")
    return None if cause == "login" and status in (401, 403) else cause


def tag(name: str, text: str) -> str | None:
    start = text.find(f"<{name}>")
    end = text.find(f"</{name}>", start) if start >= 0 else -1
    return text[start + len(name) + 2 : end] if end >= 0 else None


def failure_of(output: str) -> str:
    if (code := _EXIT_CODE.match(output)) and output[code.end() :].lstrip().startswith(INTERRUPTED):
        return "aborted"
    return next((outcome for phrase, outcome in FAILED_RESULTS.items() if output.startswith(phrase)), "error")


def http_status(error: str) -> int | None:
    match = _HTTP_STATUS.search(error)
    return int(match[1]) if match else None


def task_outcome(status: object) -> str | None:
    """The stream says `stopped` where the transcript says `killed`."""
    outcomes = {"completed": "completed", "failed": "failed", "killed": "killed", "stopped": "killed"}
    return outcomes.get(string(status) or "")
