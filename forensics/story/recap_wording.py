"""A recap in about fifteen lines, for the terminal and the page alike."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from forensics.model.recap import Fact, Recap
from forensics.model.results import SEVERITIES, Finding
from forensics.support.text import abbreviated, counted
from forensics.support.times import duration

Tone = Literal["plain", "good", "doubt", "fault"]

_ENDINGS: dict[str, tuple[str, Tone]] = {
    "finished": ("The last turn finished.", "plain"),
    "no reply": ("The last turn was closed with no reply.", "doubt"),
    "stopped": ("The last turn was stopped.", "doubt"),
    "cut off": ("The last turn was cut off.", "fault"),
    "still open": ("The log ends in the middle of a turn.", "doubt"),
    "unknown": ("Not known without the session's own log.", "plain"),
}
_VERDICTS: dict[str, tuple[str, Tone]] = {
    "passed": ("Passed", "good"),
    "failed": ("Failed", "fault"),
    "unknown": ("Outcome unknown", "doubt"),
}
_ACTIVITIES = {"permission": "permission prompts", "questions": "questions to you", "away": "waiting for a prompt"}
_SEVERITY_TONES: dict[str, Tone] = {"high": "fault", "medium": "doubt"}
_MOST_FINDINGS_NAMED = 3


class RecapRow(NamedTuple):
    label: str
    """Empty where the row goes on with the one above."""
    text: str
    tone: Tone = "plain"
    record: Fact | None = None
    most_lines: int = 1
    files: Sequence[Fact] = ()
    """Those that the text lists, after a colon."""


def recap_rows(recap: Recap, findings: Sequence[Finding], dismissed: int = 0) -> list[RecapRow]:
    ending = RecapRow("Ended", *_ENDINGS[recap.ending], recap.last_step)
    reply = recap.last_reply
    rows = [
        *_asked(recap.prompts),
        ending,
        *_changes(recap),
        *_tests(recap),
        RecapRow("Last reply", reply.text, record=reply, most_lines=3) if reply else RecapRow("Last reply", "None."),
        *_time(recap),
        *_tokens(recap),
        *_findings(findings, dismissed),
        *([RecapRow("Not shown", " ".join(recap.limits), most_lines=9)] if recap.limits else []),
    ]
    return [row._replace(text=" ".join(row.text.split())) for row in rows]


def _asked(prompts: Sequence[Fact]) -> Iterator[RecapRow]:
    if not prompts:
        yield RecapRow("Asked", "No prompt is in these logs.")
        return
    yield RecapRow("Asked", prompts[0].text, record=prompts[0])
    if len(prompts) > 1:
        yield RecapRow("", f"Last of {len(prompts):,} prompts: {prompts[-1].text}", record=prompts[-1])


def _changes(recap: Recap) -> Iterator[RecapRow]:
    if files := recap.files:
        yield RecapRow("Changed", f"{counted(len(files), 'file')}: {_names(files)}", "plain", files[-1], 3, files)
    else:
        yield RecapRow("Changed", "No file was edited or written.")
    for label, noun, made in (("Commits", "commit", recap.commits), ("Pushes", "push", recap.pushes)):
        if made:
            last = f"{', the last' * (len(made) > 1)}: {made[-1].text}" if made[-1].text else ""
            yield RecapRow(label, f"{len(made):,} {label.lower() if len(made) > 1 else noun}{last}", record=made[-1])


def _names(files: Sequence[Fact]) -> str:
    return ", ".join(file.text for file in files)


def _tests(recap: Recap) -> Iterator[RecapRow]:
    if not (last := recap.last_check):
        reason = "Run only on stashed code." if recap.checks else "No test run is in these logs."
        yield RecapRow("Tests", reason, "doubt" if recap.files else "plain")
        return
    verdict, tone = _VERDICTS[last.verdict]
    text = f"{verdict}: {last.output.text}".removesuffix(": ")
    if last.output.text.startswith("Exit code"):
        text = f"{verdict}: {last.output.text.lower()}, with no test summary"
    yield RecapRow("Tests", text, tone, last.output)
    counts = Counter(check.verdict for check in recap.checks)
    tally = ", ".join(f"{counts[word]:,} {word}" for word in _VERDICTS if counts[word])
    which = f"Last of {len(recap.checks):,} runs ({tally})" if len(recap.checks) > 1 else "The only run"
    yield RecapRow("", f"{which}: {last.command.text}", record=last.command)
    if files := recap.changed_since:
        text = f"{counted(len(files), 'file')} changed since the tests last ran: {_names(files)}"
        yield RecapRow("", text, "doubt", files[-1], 2, files)


def _time(recap: Recap) -> Iterator[RecapRow]:
    if not recap.seconds:
        yield RecapRow("Time", "These logs do not show how long it took.")
        return
    parts = (f"{_ACTIVITIES.get(part.activity, part.activity)} {duration(part.seconds * 1000)}" for part in recap.time)
    text = f"{duration(recap.seconds * 1000)}: {', '.join(parts)}"
    yield RecapRow("Time", text, record=recap.time[0].longest, most_lines=3)


def _tokens(recap: Recap) -> Iterator[RecapRow]:
    if not (tokens := recap.tokens):
        yield RecapRow("Tokens", "These logs do not count them.")
        return
    cached = f" ({abbreviated(tokens.cached)} from the cache)" * bool(tokens.cached)
    read = f"{abbreviated(tokens.input)} read{cached}, " * bool(tokens.input)
    subagents = f"; subagents used {abbreviated(tokens.of_subagents)} of these" * bool(tokens.of_subagents)
    if tokens.output is None:
        text = f"{read.removesuffix(', ')}{subagents}. The number written is not recorded."
    else:
        text = f"{read}{'at least ' * tokens.is_undercounted}{abbreviated(tokens.output)} written{subagents}"
    yield RecapRow("Tokens", text, most_lines=3)
    for number, turn in enumerate(recap.costliest_turns[:2] if len(recap.prompts) > 1 else ()):
        text = f"{abbreviated(turn.tokens)} for: {turn.prompt.text}"
        yield RecapRow("" if number else "Costliest", text, record=turn.prompt)


def _findings(findings: Sequence[Finding], dismissed: int) -> Iterator[RecapRow]:
    """A row for each severity, so that each has its own tone."""
    if not findings:
        yield RecapRow("Findings", f"{dismissed:,} dismissed, and no other." if dismissed else "None.")
    for number, severity in enumerate(sorted({found.severity for found in findings}, key=SEVERITIES.index)):
        named = [f"{found.rule} {found.id[:8]}" for found in findings if found.severity == severity]
        more = f", and {len(named) - _MOST_FINDINGS_NAMED:,} more" * (len(named) > _MOST_FINDINGS_NAMED)
        text = f"{severity} {', '.join(named[:_MOST_FINDINGS_NAMED])}{more}"
        yield RecapRow("" if number else "Findings", text, _SEVERITY_TONES.get(severity, "plain"), most_lines=3)
    if findings and dismissed:
        yield RecapRow("", f"{dismissed:,} dismissed")
