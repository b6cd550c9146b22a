"""Groups findings by their cause, so that one broken hook or one outage is told once."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from forensics.model.results import SEVERITIES, Finding, Severity, proof_of


@dataclass(frozen=True)
class Cause:
    findings: tuple[Finding, ...]
    """By harm, and then newest first."""

    @property
    def example(self) -> Finding:
        """The latest of its worst findings, whose summary and remedy stand for all."""
        return self.findings[0]

    @property
    def severities(self) -> dict[Severity, int]:
        """Worst first."""
        return Counter(finding.severity for finding in self.findings)

    @property
    def session_count(self) -> int:
        return len({finding.session_id for finding in self.findings})


def causes_of(findings: Iterable[Finding]) -> list[Cause]:
    """By harm, and then newest first. `info` findings are no cause for concern, and are left out."""
    newest_first = sorted(findings, key=lambda finding: (finding.time or "", finding.id), reverse=True)
    groups: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in sorted(newest_first, key=by_harm):
        if finding.severity != "info":
            groups[finding.rule, proof_of(finding).cause].append(finding)
    return [Cause(tuple(group)) for group in groups.values()]


def by_harm(finding: Finding) -> tuple[bool, int, bool]:
    """A rule that has yet to be shown right on a real log never leads."""
    return finding.preview, SEVERITIES.index(finding.severity), finding.confidence != "proven"
