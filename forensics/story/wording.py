"""A line of a story in plain words, for the terminal, the page and the bug report alike."""

from typing import Literal, NamedTuple

from forensics.formats.registry import as_typed
from forensics.story.lines import Line
from forensics.support.times import duration

Tone = Literal["plain", "doubt", "fault"]

_SPEAKERS = {"person": "you"}


class Phrase(NamedTuple):
    lead: str
    """In a story, ahead of the line's text."""
    note: str = ""
    """In a bug report, above its record."""
    instruction: str = ""
    """In a bug report's steps."""


# By a line's kind. `{}` is its name, or in a bug report the words for its call or message.
PHRASES = {
    "prompt": Phrase("", "a prompt was sent", "send a prompt"),
    "message": Phrase("", "{} was sent", "send {}"),
    "reply": Phrase("", "the model replied"),
    "call": Phrase("{}", "the model called {}", "have the model call {}"),
    "stop": Phrase("Stop", "Stop was sent", "press Stop"),
    "interrupted": Phrase("The turn was interrupted", "the engine noted the Stop", "press Stop, or Esc in a terminal"),
    "signal": Phrase("Sent {}", "the host sent {}", "send the engine {}"),
    "close": Phrase("Closed the engine's input", "the host closed the engine's input", "close the engine's input"),
    "start": Phrase("The engine started"),
    "restart": Phrase("The engine restarted", "the engine restarted", "start the engine again, and resume the session"),
    "exit": Phrase("The engine exited", "the engine exited"),
    "error": Phrase("API error"),
    "retry": Phrase("Retrying the request"),
    "task": Phrase("Background {}"),
    "notification": Phrase("A task's notification"),
    "compaction": Phrase("The context was compacted"),
    "hook failed": Phrase("A {} hook failed"),
    "hook blocked": Phrase("A hook refused to let the turn end"),
    "unreadable": Phrase("A record could not be read"),
}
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
    lead = PHRASES.get(line.kind, Phrase("")).lead.format(line.name or "unnamed")
    outcome, tone = _OUTCOMES.get(line.outcome, (line.outcome or "", _TONE_OF_KIND.get(line.kind, "plain")))
    took = duration(line.seconds * 1000) if line.seconds and line.seconds > 0 else ""
    if line.verdict in ("passed", "failed"):
        is_ok = line.outcome == "ok"
        outcome = f"tests {line.verdict}" if is_ok or line.verdict == "failed" else f"tests passed, command {outcome}"
        tone = "fault" if line.verdict == "failed" else tone
    if line.kind == "call":
        outcome, tone = (", ".join(filter(None, [outcome, took])), tone) if line.outcome else ("no result", "doubt")
    elif line.kind == "prompt":
        outcome = "" if line.outcome == "delivered" else outcome
    elif line.kind == "message" and took:
        outcome = f"queued, {outcome} after {took}"
    elif line.kind == "error":
        outcome = ""  # the line's text already says how it ended
    return Words(_SPEAKERS.get(line.speaker, line.speaker), lead, outcome, tone)


def gist_of(line: Line) -> str:
    """Its text without a program's own wrapping, which would push a person's words out of sight."""
    return as_typed(line.text or "") if line.speaker == "person" else line.text or ""


def ending_in_words(ending: str) -> str:
    """A log cannot show that its session is still open, only that it stops short."""
    return "ends mid-turn" if ending == "still open" else ending
