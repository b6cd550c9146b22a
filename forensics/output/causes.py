"""Groups findings by their cause, so that one broken hook or one outage is told once.

The terminal and the page take a group's words from here. A group says only what is true of all its findings.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from forensics.judging.rule import Rule
from forensics.model.results import SEVERITIES, Finding, Severity, ToolFailure, proof_of
from forensics.query.rates import WorseRelease
from forensics.support.text import counted

_LONGEST_NAME = 70
_CAUSES_IN_WORDS = {
    "limit": "a usage limit",
    "login": "a login error",
    "network": "a connection error",
    "server": "a server error",
    "request": "a refused request",
    "error": "an API error",
    "silence": "no reply",
    "halted": "the harness",
}
_BLAMES_IN_WORDS = {
    "engine": "from the engine",
    "host": "from the host or the engine",
    "model": "from the model",
    "provider": "from the provider",
    "setup": "from the user's set-up",
}


@dataclass(frozen=True)
class Cause:
    findings: tuple[Finding, ...]
    """By harm, and then newest first."""

    @property
    def example(self) -> Finding:
        """The latest of its worst findings, which is the one that is quoted."""
        return self.findings[0]

    @property
    def name(self) -> str:
        """Empty for a rule that does not tell causes apart."""
        return _CAUSES_IN_WORDS.get(cause := self.example.cause or "", cause)

    @property
    def severities(self) -> dict[Severity, int]:
        """Worst first."""
        return Counter(finding.severity for finding in self.findings)

    def count_of(self, field: str) -> int:
        """How many different owners, projects or sessions its findings have."""
        return len({getattr(finding, field) for finding in self.findings} - {None})

    @property
    def how_often(self) -> str:
        return f"{counted(len(self.findings), 'time')} in {counted(self.count_of('session_id'), 'session')}"

    @property
    def how_sure(self) -> str:
        counts = Counter(finding.confidence for finding in self.findings)
        return _shares(sorted(counts.items()))

    @property
    def how_bad(self) -> str:
        return _shares(self.severities.items())

    @property
    def reach(self) -> str:
        """How many owners and projects it affects. Empty if it is one owner's, in one project."""
        return ", ".join(counted(count, noun) for noun in ("owner", "project") if (count := self.count_of(noun)) > 1)

    @property
    def blame(self) -> str:
        return _BLAMES_IN_WORDS[self.example.blame] if self.count_of("blame") == 1 else ""

    def title(self, rule: Rule) -> str:
        headlines = {proof_of(finding).headline for finding in self.findings}
        title = headlines.pop() if len(headlines) == 1 else rule.title
        is_named = not self.name or self.name in title or (title != rule.title and "{cause" in rule.headline)
        first, _, rest = self.name.partition(" ")
        name = rest if first in title.split() and self.name == self.example.cause else self.name
        if len(name) > _LONGEST_NAME:  # two commands often differ only in the name of a file at their end
            name = f"{name[: _LONGEST_NAME // 3]}…{name[-2 * _LONGEST_NAME // 3 :]}"
        return title if is_named or not name else f"{title}: {name}"


def causes_of(findings: Iterable[Finding]) -> list[Cause]:
    """The most important first. `info` findings are left out."""
    newest_first = sorted(findings, key=lambda finding: (finding.time or "", finding.id), reverse=True)
    groups: dict[tuple[str, str | None], list[Finding]] = defaultdict(list)
    for finding in sorted(newest_first, key=by_harm):
        if finding.severity != "info":
            groups[finding.rule, finding.cause].append(finding)
    return sorted((Cause(tuple(group)) for group in groups.values()), key=_by_importance)


def by_harm(finding: Finding) -> tuple[bool, int, bool]:
    """A sort key, the worst first. A rule in preview never comes first."""
    return finding.preview, SEVERITIES.index(finding.severity), finding.confidence != "proven"


def _by_importance(cause: Cause) -> tuple[int, ...]:
    """First by the owners that it hit above `low`, so that a common nuisance does not bury one person's loss."""
    is_preview, severity, is_suspected = by_harm(cause.example)
    harmed = {finding.owner for finding in cause.findings if finding.severity != "low"}
    owners, projects = max(cause.count_of("owner"), 1), max(cause.count_of("project"), 1)
    return is_preview, -(len(harmed - {None}) or len(harmed)), severity, -owners, -projects, is_suspected


def _shares(counts: Iterable[tuple[str, int]]) -> str:
    """`proven` if all are, and otherwise `1 proven, 42 suspected`."""
    shares = list(counts)
    return shares[0][0] if len(shares) == 1 else ", ".join(f"{count:,} {word}" for word, count in shares)


def failure_in_words(failure: ToolFailure, names_owner: bool) -> str:
    whose = f" of {failure.owner}" * bool(names_owner and failure.owner)
    return (
        f"{failure.tool} failed in {failure.sessions:,} of {failure.sessions_with_calls:,} sessions{whose} "
        f'({failure.failures:,} of {failure.calls:,} calls) with "{failure.error}".'
    )


def release_in_words(worse: WorseRelease, title: str) -> str:
    return (
        f"{title} is worse for {worse.rule}: {worse.rate}, with {worse.owners} "
        f"owners hit, against {worse.elsewhere.count:,} of {worse.elsewhere.out_of:,} on other releases."
    )
