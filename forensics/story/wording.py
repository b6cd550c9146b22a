"""A line of a story in plain words, for the terminal and the page alike."""

from typing import Literal, NamedTuple

from forensics.formats.registry import as_typed
from forensics.story.lines import Line
from forensics.support.times import duration

Tone = Literal["plain", "doubt", "fault"]

_SPEAKERS = {"person": "you"}
_LEADS = {
    "stop": "Stop",
    "interrupted": "The turn was interrupted",
    "error": "API error",
    "retry": "Retrying the request",
    "notification": "A task's notification",
    "compaction": "The context was compacted",
    "hook blocked": "A hook refused to let the turn end",
    "start": "The engine started",
    "restart": "The engine restarted",
    "close": "Closed the engine's input",
    "exit": "The engine exited",
    "unreadable": "A record could not be read",
}
_NAMED_LEADS = {"call": "{}", "signal": "Sent {}", "task": "Background {}", "hook failed": "A {} hook failed"}
_OUTCOMES: dict[str | None, tuple[str, Tone]] = {
    "lost": ("never delivered", "fault"),
    "probably lost": ("probably never delivered", "fault"),
    "waiting": ("still queued", "doubt"),
    "withdrawn": ("withdrawn", "doubt"),
    "error": ("failed", "fault"),
    "rejected": ("reported as rejected", "doubt"),
    "unknown": ("outcome unknown", "doubt"),
    "missing": ("result missing", "fault"),
    "elided": ("result not logged", "plain"),
    **{word: (word, "doubt") for word in ("denied", "aborted", "cancelled", "refused")},
    **{word: (word, "fault") for word in ("killed", "failed")},
}
_TONE_OF_KIND: dict[str, Tone] = {
    **dict.fromkeys(("error", "hook failed", "unreadable"), "fault"),
    **dict.fromkeys(("stop", "interrupted", "signal", "retry", "restart", "hook blocked"), "doubt"),
}


class Words(NamedTuple):
    speaker: str
    lead: str
    """Our own words, or a tool's name, ahead of the line's text."""
    outcome: str
    tone: Tone


def words_for(line: Line) -> Words:
    lead = _LEADS.get(line.kind) or _NAMED_LEADS.get(line.kind, "").format(line.name or "unnamed")
    outcome, tone = _OUTCOMES.get(line.outcome, (line.outcome or "", _TONE_OF_KIND.get(line.kind, "plain")))
    took = duration(line.seconds * 1000) if line.seconds and line.seconds > 0 else ""
    if line.kind == "call":
        outcome, tone = (", ".join(filter(None, [outcome, took])), tone) if line.outcome else ("no result", "doubt")
    elif line.kind == "prompt":
        outcome = "" if line.outcome == "delivered" else outcome
    elif line.kind == "message" and took:
        outcome = f"queued, {outcome} after {took}"
    elif line.kind == "error":
        outcome = ""  # its text says it better
    return Words(_SPEAKERS.get(line.speaker, line.speaker), lead, outcome, tone)


def gist_of(line: Line) -> str:
    """Its text without a program's own wrapping, which would push a person's words out of sight."""
    return as_typed(line.text or "") if line.speaker == "person" else line.text or ""
