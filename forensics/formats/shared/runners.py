"""The test runners of `runners.toml`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

TASK, SCRIPT, REWRITTEN = "task", "script", "rewritten"
_MEANINGS = ("failed", "passed", "failing", "passing")
_ABOVE_ZERO = re.compile(r"(?<![A-Za-z\\])N(?![A-Za-z])|(?<=\\b)N")
_RUNS_NO_TEST = re.compile(
    r" (?:--(?:help|version|collect-only|co|list(?:-?[tT]ests)?|no-run|dry-run|dry|fixtures|markers|showConfig"
    r"|show-config|init|clearCache)|-h|-list)(?:[ =]|$)|^go test.* -c(?: |$)|^(?:make.* -n|ctest.* -N)(?: |$)"
)


@dataclass(frozen=True)
class Runner:
    name: str
    command: str = "(?!)"
    failed: Sequence[str] = field(default=(), compare=False)
    passed: Sequence[str] = field(default=(), compare=False)
    passing: Sequence[str] = field(default=(), compare=False)
    failing: Sequence[str] = field(default=(), compare=False)
    in_parts: bool = False

    @cached_property
    def _lines(self) -> re.Pattern[str]:
        """One group for each pattern, named after its list and its place there."""
        groups = (
            f"(?P<{meaning}_{number}>{_ABOVE_ZERO.sub('[1-9][0-9]*', pattern)})"
            for meaning in _MEANINGS
            for number, pattern in enumerate(getattr(self, meaning))
        )
        return re.compile(rf"\n(?:{'|'.join(groups)}).*", re.MULTILINE)

    def speaks_in(self, text: str) -> bool:
        return self._lines.search(text) is not None

    def lines_in(self, text: str) -> dict[str, list[list[str]]]:
        """For each list of patterns: the matches of each pattern that has any. `text` opens with \\n."""
        by_pattern: dict[str, list[str]] = {}
        for match in self._lines.finditer(text):
            by_pattern.setdefault(match.lastgroup or "", []).append(" ".join(match[0].split()).strip("= "))
        found: dict[str, list[list[str]]] = {meaning: [] for meaning in _MEANINGS}
        for group in sorted(by_pattern):
            found[group.partition("_")[0]].append(by_pattern[group])
        return found


@cache
def runners() -> dict[str, Runner]:
    import tomllib  # late: most runs of the guard read no test

    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: Runner(name, **fields) for name, fields in table.items()}


@cache
def _commands() -> re.Pattern[str]:
    return re.compile("|".join(rf"(?P<{name}>{runner.command})(?: |$)" for name, runner in runners().items()))


def runner_of(words: str) -> Runner | None:
    """The runner that a command starts, given its words after any wrapper. Listing tests is not running them."""
    match = _commands().match(words)
    return runners()[match.lastgroup or ""] if match and not _RUNS_NO_TEST.search(words) else None
