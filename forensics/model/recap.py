"""What a session really did, and what it cost."""

from dataclasses import dataclass

TEST_STATES = ("failed", "stale", "unknown", "never run", "passed")
"""The worst first. `stale` means that files changed after the last run."""


@dataclass(frozen=True)
class Fact:
    """Something that was said or done, and the record that shows it."""

    text: str
    time: str | None
    path: str
    line: int | None
    position: int | None
    """Its line in the session's story."""


@dataclass(frozen=True)
class Check:
    """A run of tests."""

    verdict: str
    """`passed`, `failed` or `unknown`."""
    command: Fact
    output: Fact
    """The line that the verdict rests on. Its text is empty if there is none."""


@dataclass(frozen=True)
class TimeSpent:
    activity: str
    """`model`, `tools`, `subagents`, `permission`, `questions`, `retries`, `away` or `idle`."""
    seconds: float
    longest: Fact | None
    """The call, or the end of the wait, that took the most of it."""


@dataclass(frozen=True)
class Tokens:
    input: int
    """Read by the model, from the cache or not. Each request reads the whole conversation again."""
    cached: int
    output: int | None
    """None if the log's counts are too small for the text that was written."""
    of_subagents: int
    """The part of `input` and `output` together that subagents used."""
    is_undercounted: bool
    """Some reply's count is too small for its text, so more than `output` was written."""


@dataclass(frozen=True)
class TurnCost:
    prompt: Fact
    tokens: int
    """Read and written from this prompt to the next."""


@dataclass(frozen=True)
class Recap:
    prompts: tuple[Fact, ...]
    """The start of each message that reached the model from a person, or from the script that ran the session.

    Where only subagents' logs are present, the task that each was given.
    """
    ending: str
    """As the session's, or `unknown` if only its subagents' logs are present."""
    last_step: Fact | None
    files: tuple[Fact, ...]
    """Each file that changed, from the project's root, at its last change. Those outside the project come last."""
    commits: tuple[Fact, ...]
    pushes: tuple[Fact, ...]
    tests: str
    """One of `passed`, `failed`, `stale`, `unknown` and `never run`."""
    checks: tuple[Check, ...]
    last_check: Check | None
    """The last that did not run on stashed code."""
    changed_since: tuple[Fact, ...]
    """Those of `files` that changed after it."""
    last_reply: Fact | None
    seconds: float | None
    time: tuple[TimeSpent, ...]
    """The parts of `seconds`, the largest first."""
    tokens: Tokens | None
    costliest_turns: tuple[TurnCost, ...]
    findings: tuple[str, ...]
    """Their ids."""
    limits: tuple[str, ...]
    """What these logs cannot show."""
