"""The figures of a report's overview: findings by rule, version, project and time, each with its denominator."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from forensics.formats.registry import engine_title
from forensics.judging.rule import Rule
from forensics.model.results import SEVERITIES, Session
from forensics.model.values import release
from forensics.output.names import Names
from forensics.query.rates import Rate, rates
from forensics.redaction.disclosure import Disclosure
from forensics.scanning.scan import Scan, workings_of
from forensics.support.times import local

_ROWS_SHOWN = 12
_VERSIONS_SHOWN, _CLEAN_VERSIONS_SHOWN = 6, 2
_MOST_PERIODS = 40


@dataclass
class RuleRow:
    rule: Rule
    by_severity: dict[str, int]
    rate: Rate | None
    versions: list[tuple[str, Rate]]
    other_versions: int
    rate_elsewhere: Rate
    """On those other versions together."""

    @property
    def highest_rate(self) -> float:
        shown = [self.rate_elsewhere, *(rate for _, rate in self.versions)]
        return max((rate.count / rate.out_of for rate in shown if rate.count), default=1)


@dataclass
class Group:
    label: str
    findings: int = 0
    affected: int = 0
    sessions: int = 0


class Overview:
    def __init__(self, scan: Scan, disclosure: Disclosure, names: Names) -> None:
        self._scan, self._disclosure = scan, disclosure
        self._found = Counter(finding.session_id for finding in scan.findings)
        self.affected = len(self._found)
        self.hidden = len(workings_of(scan).unfiltered) - len(scan.findings)
        self.proven = sum(finding.confidence == "proven" for finding in scan.findings)
        self.rules = [self._rule_row(name) for name in dict.fromkeys(finding.rule for finding in scan.findings)]
        self.projects, self.other_projects = self._top(
            lambda s: names.project(disclosure.path(s.project)) if s.project else "not recorded"
        )
        self.versions, self.other_versions = self._top(self._version)
        self.period, self.periods = self._over_time()
        self.undated = sum(not _day(session) for session in scan.sessions)

    def _version(self, session: Session) -> str:
        version = self._disclosure.version(session.engine_version)
        return engine_title(self._disclosure.word(session.engine), version) if version else "an unknown version"

    def _rule_row(self, name: str) -> RuleRow:
        rule = workings_of(self._scan).rules[name]
        counts = Counter(finding.severity for finding in self._scan.findings if finding.rule == name)
        by_version = rates(self._scan, rule, self._version)
        ranked = sorted(by_version, key=lambda version: (-by_version[version].lower_bound, -by_version[version].out_of))
        faulty = sum(rate.count > 0 for rate in by_version.values())
        shown = sorted(
            ranked[:faulty][:_VERSIONS_SHOWN] + ranked[faulty:][:_CLEAN_VERSIONS_SHOWN],
            key=lambda title: (title.rpartition(" ")[0], release(title.rpartition(" ")[2])),
        )
        others = [rate for version, rate in by_version.items() if version not in shown]
        return RuleRow(
            rule,
            {severity: counts[severity] for severity in SEVERITIES if counts[severity]},
            rates(self._scan, rule, lambda _: "").get(""),
            [(version, by_version[version]) for version in shown],
            len(others),
            Rate("", sum(rate.count for rate in others), sum(rate.out_of for rate in others)),
        )

    def _groups(self, label: Callable[[Session], str | None]) -> dict[str, Group]:
        groups: dict[str, Group] = {}
        for session in self._scan.sessions:
            if name := label(session):
                group = groups.setdefault(name, Group(name))
                group.findings += self._found[session.session_id]
                group.affected += session.session_id in self._found
                group.sessions += 1
        return groups

    def _top(self, label: Callable[[Session], str]) -> tuple[list[Group], int]:
        groups = sorted(self._groups(label).values(), key=lambda group: (-group.findings, -group.sessions, group.label))
        return groups[:_ROWS_SHOWN], len(groups[_ROWS_SHOWN:])

    def _over_time(self) -> tuple[str, list[Group]]:
        """By the session's start, in the finest period that fits, with empty periods kept."""
        days = sorted(set(filter(None, map(_day, self._scan.sessions))))
        periods: dict[str, tuple[int, Callable[[date], str]]] = {
            "day": (1, date.isoformat),
            "week": (7, lambda day: (day - timedelta(day.weekday())).isoformat()),
            "month": (30, lambda day: day.isoformat()[:7]),
            "year": (365, lambda day: day.isoformat()[:4]),
        }
        span = (days[-1] - days[0]).days if days else 0
        name = next((name for name, (length, _) in periods.items() if span / length < _MOST_PERIODS), "year")
        label = periods[name][1]
        groups = self._groups(lambda session: label(day) if (day := _day(session)) else None)
        every_day = [days[0] + timedelta(n) for n in range(span + 1)] if days and name != "year" else days
        return name, [groups.get(period) or Group(period) for period in dict.fromkeys(map(label, every_day))]


def _day(session: Session) -> date | None:
    day = local(session.started, "%Y %m %d")
    return date(*map(int, day.split())) if day else None
