"""What OpenClaw adds to Pi's sessions: its own entries, tools and ways of ending a run."""

from forensics.formats.openclaw.prompts import FALLBACK_PROMPT
from forensics.formats.shared.tools import Toolbox
from forensics.model.values import Json, mapping, string

NAME = "openclaw"
MODEL_SNAPSHOT, PROMPT_ERROR = "model-snapshot", "openclaw:prompt-error"
ENDED_AFTER_A_RETRY = "It ended at the first reply after a retry, with a call still open."
"""Some releases stop listening to a run there. The call still runs, and its result is never stored."""
NO_CONTENT = "[assistant turn failed before producing content]"
"""It stores this as the text of a reply that had none."""
FAILED = ("error", "failed", "forbidden", "timeout")
ABORTS, TIME_OUTS = ("aborted", "This operation was aborted"), ("timed out", "idle timeout")
TOOLS = Toolbox(
    "command path file_path file url targetUrl query task pattern",
    notes=r"(?:^|[\\/]workspace[\w-]*[\\/])(?:memory[\\/]|MEMORY\.md\Z)",
    read="""
        read grep find ls web_search web_fetch memory_search memory_get image pdf
        sessions_list sessions_history session_status agents_list
    """,
    write="edit write apply_patch",
    run="exec bash",
    agent="sessions_spawn",
    wait="process sessions_yield",
)
_MINUTE_MS, _TIMER_SLACK_MS, _SLOWEST_FALLBACK_MS = 60_000, 2_000, 10_000


def is_own_entry(entry: Json) -> bool:
    kind = string(entry.get("customType")) or ""
    return kind == MODEL_SNAPSHOT or kind.startswith(NAME) or f".{NAME}" in (string(entry.get("cwd")) or "")


def is_fallback(text: str, prompt: str | None, since_failure_ms: int) -> bool:
    """When a model fails or times out, it asks the next one, with the same prompt or with words of its own."""
    return 0 <= since_failure_ms <= _SLOWEST_FALLBACK_MS and (text == prompt or text.startswith(FALLBACK_PROMPT))


def is_own_reply(message: Json) -> bool:
    """It stores what it sent to a chat by itself as a reply, though no model wrote it."""
    return message.get("provider") == NAME


def has_failed(result: Json) -> bool:
    """Its tools report a failure in their details, and leave `isError` false."""
    details = mapping(result.get("details"))
    return details.get("status") in FAILED or details.get("ok") is False


def time_limit_reached(error: str, running_ms: int | None) -> tuple[str, bool] | None:
    """For a prompt's error: why OpenClaw ended the run, and whether the error itself says so.

    A person's Stop and the time limit are both just `aborted`. The limit falls a whole number of minutes into the run.
    """
    if any(phrase in error for phrase in TIME_OUTS):
        return error, True
    minutes = round((running_ms or 0) / _MINUTE_MS)
    if error in ABORTS and minutes and abs((running_ms or 0) - minutes * _MINUTE_MS) <= _TIMER_SLACK_MS:
        return f"It was aborted {minutes} min after its prompt, as by a time limit.", False
    return None
