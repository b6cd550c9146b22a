"""The figures of a report's overview: findings by rule, release, owner and project, each with its denominator."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime

from forensics.formats.registry import engine_title
from forensics.judging.rule import Rule
from forensics.model.results import SEVERITIES, Finding, Session, ToolFailure, checks_of
from forensics.model.values import release
from forensics.output.causes import by_harm, failure_in_words, release_in_words
from forensics.output.names import Names
from forensics.query.rates import Rate, RateRow, counts_against_release, rate_rows, total, worse_releases
from forensics.redaction.disclosure import Disclosure, Origin
from forensics.scanning.scan import Scan, workings_of

_VERSIONS_SHOWN, _CLEAN_VERSIONS_SHOWN = 6, 2
_QUARTER_HOUR = 900
"""In seconds. Every time zone's day begins on a quarter of an hour."""


@dataclass
class RuleChart:
    rule: Rule
    by_severity: dict[str, int]
    rate: Rate
    versions: list[tuple[str, Rate]]
    other_versions: int
    rate_elsewhere: Rate
    """On those other versions together."""
    worse: set[str]
    shows_a_difference: bool
    not_the_releases: int
    """Findings that do not count against a release."""

    @property
    def highest_rate(self) -> float:
        shown = [self.rate_elsewhere, *(rate for _, rate in self.versions)]
        return max((rate.count / rate.out_of for rate in shown if rate.count), default=1)


@dataclass
class Group:
    label: str
    sessions: int = 0
    findings: int = 0
    against_release: int = 0
    affected: set[str] = field(default_factory=set)


class Overview:
    def __init__(self, scan: Scan, disclosure: Disclosure, names: Names) -> None:
        self._scan, self._disclosure, self._names = scan, disclosure, names
        self._worse = worse_releases(scan)
        self.affected = len({finding.session_id for finding in scan.findings})
        self.hidden = len(workings_of(scan).unfiltered) - len(scan.findings)
        self.proven = sum(finding.confidence == "proven" for finding in scan.findings)
        self.rules_found = dict.fromkeys(finding.rule for finding in sorted(scan.findings, key=by_harm))
        charts = map(self._chart, self.rules_found)
        self.charts = sorted(charts, key=lambda c: (c.rule.preview, not c.worse, not c.shows_a_difference))
        self.patterns = [
            *(release_in_words(worse, self._release(worse.engine, worse.version)) for worse in self._worse),
            *(failure_in_words(self._disclosed(f), names.has_several_owners) for f in scan.tool_failures),
        ]
        self.projects = self._groups(lambda s: [self._project(s.repository)], lambda f: self._project(f.project))
        self.owners = self._groups(lambda s: [self._owner(s.owner)], lambda f: self._owner(f.owner))
        self.versions = self._groups(
            lambda s: [self._release(s.engine, version) for version in checks_of(s).releases],
            lambda f: self._release(f.engine, f.engine_version),
        )
        # The most used first: an order by findings would name the worst releases without the evidence for it.
        self.versions.sort(key=lambda group: -group.sessions)

    def _release(self, engine: str, version: str | None) -> str:
        return engine_title(self._disclosure.word(engine), self._disclosure.version(version) or "(version unknown)")

    def _project(self, folder: str | None) -> str:
        return self._names.project(self._disclosure.path(folder)) if folder else "not recorded"

    def _owner(self, owner: str | None) -> str:
        return self._disclosure.path(owner) if owner else "not known"

    def _disclosed(self, failure: ToolFailure) -> ToolFailure:
        return replace(
            failure,
            owner=failure.owner and self._owner(failure.owner),
            tool=self._disclosure.text(failure.tool),
            error=self._disclosure.text(failure.error, Origin.RESULT),
        )

    def _chart(self, name: str) -> RuleChart:
        rule = workings_of(self._scan).rules[name]
        findings = [finding for finding in self._scan.findings if finding.rule == name]
        counts = Counter(finding.severity for finding in findings)
        rows = list(rate_rows(self._scan, rule))
        rows_of: dict[tuple[str, str | None], list[RateRow]] = defaultdict(list)
        for row in (row for row in rows if row.out_of):
            rows_of[row.engine, self._disclosure.version(row.engine_version)].append(row)
        rates = {key: total(own) for key, own in rows_of.items()}
        worse = {(w.engine, self._disclosure.version(w.version)) for w in self._worse if w.rule == name}
        ranked = sorted(rates, key=lambda key: (key not in worse, -rates[key].lower_bound, -rates[key].out_of))
        faulty = sum(rate.count > 0 for rate in rates.values())
        shown = ranked[:faulty][:_VERSIONS_SHOWN] + ranked[faulty:][:_CLEAN_VERSIONS_SHOWN]
        shown.sort(key=lambda key: (key[0], release(key[1])))
        not_the_releases = sum(not counts_against_release(finding) for finding in findings)
        return RuleChart(
            rule=rule,
            by_severity={severity: counts[severity] for severity in SEVERITIES if counts[severity]},
            rate=total(rows),
            versions=[(self._release(*key), rates[key]) for key in shown],
            other_versions=len(rates) - len(shown),
            rate_elsewhere=total([row for key, own in rows_of.items() if key not in shown for row in own]),
            worse={self._release(*key) for key in worse},
            shows_a_difference=not_the_releases < len(findings) and _differ(rates.values()),
            not_the_releases=not_the_releases,
        )

    def _groups(self, labels: Callable[[Session], Iterable[str]], label: Callable[[Finding], str]) -> list[Group]:
        used = Counter(name for session in self._scan.sessions for name in set(labels(session)))
        groups = {name: Group(name, sessions) for name, sessions in used.items()}
        for finding in self._scan.findings:
            group = groups.setdefault(name := label(finding), Group(name))
            group.findings += 1
            group.against_release += counts_against_release(finding)
            group.affected.add(finding.session_id)
            group.sessions = max(group.sessions, len(group.affected))
        return sorted(groups.values(), key=lambda group: (-len(group.affected), -group.sessions, group.label))


def _differ(rates: Iterable[Rate]) -> bool:
    bounds = [(rate.lower_bound, rate.upper_bound) for rate in rates]
    return bool(bounds) and max(lower for lower, _ in bounds) > min(upper for _, upper in bounds)


def by_quarter_hour(times: Iterable[str | None]) -> list[tuple[int, int]]:
    """Milliseconds, and how many of the times fall there. The page adds these up by the reader's own days."""
    quarters = Counter(int(datetime.fromisoformat(time).timestamp() // _QUARTER_HOUR) for time in times if time)
    return [(quarter * _QUARTER_HOUR * 1000, count) for quarter, count in sorted(quarters.items())]
