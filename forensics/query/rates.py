"""Counts with their denominators.

`rate_rows` is their one source. It is the `rates` table, and the terminal, the page and the bug report add it up.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from forensics.judging.rule import Rule
from forensics.model.results import Finding, Session, Tally, checks_of
from forensics.scanning.scan import Scan, workings_of

_Z_OF_95_PERCENT = 1.96
_CAUSES_OUTSIDE_A_RELEASE = ("limit", "login", "server", "network")


class RateRow(NamedTuple):
    """What one rule saw in the part of one session that ran on one release. `store/schema.py` explains each field."""

    rule: str
    session_id: str
    owner: str | None
    project: str | None
    engine: str
    engine_version: str | None
    unit: str
    findings: int
    faults: int
    release_faults: int
    out_of: int
    undecided: int


@dataclass
class Rate:
    noun: str
    count: int = 0
    out_of: int = 0
    undecided: int = 0
    unrated: int = 0
    """Findings in sessions that the rule could not check in full. Counting those sessions would inflate the rate."""

    @property
    def lower_bound(self) -> float:
        """Of the 95% Wilson interval, by which a rate of 1 in 1 ranks below one of 30 in 100."""
        if not self.count:
            return 0.0
        count, total, z = self.count, self.out_of, _Z_OF_95_PERCENT
        return (count + z**2 / 2 - z * math.sqrt(count * (total - count) / total + z**2 / 4)) / (total + z**2)

    @property
    def upper_bound(self) -> float:
        return 1 - Rate(self.noun, self.out_of - self.count, self.out_of).lower_bound

    def __str__(self) -> str:
        undecided = f" ({self.undecided:,} undecided)" if self.undecided else ""
        return f"{self.count:,} of {self.out_of:,} {self.noun}{undecided}"


class WorseRelease(NamedTuple):
    rule: str
    engine: str
    version: str
    rate: Rate
    elsewhere: Rate
    """On the engine's other releases."""
    owners: int


def counts_against_release(finding: Finding) -> bool:
    """A usage limit or an outage would have struck any release, even where the engine then handled it badly."""
    is_the_programs = finding.blame in ("engine", "host") and finding.cause not in _CAUSES_OUTSIDE_A_RELEASE
    return is_the_programs and finding.severity != "info" and not finding.preview


def rate_rows(scan: Scan, rule: Rule, with_hidden: bool = False) -> Iterator[RateRow]:
    """Out of the rule's own occasions where it names them, and otherwise out of the sessions that it could check."""
    found: dict[str, dict[str | None, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in workings_of(scan).unfiltered if with_hidden else _with_dismissed(scan):
        if finding.rule == rule.name:
            found[finding.session_id][finding.engine_version].append(finding)

    def faults(findings: Iterable[Finding], out_of: int) -> int:
        return min(sum(finding.strikes for finding in findings), out_of)

    for session in scan.sessions:
        checks, by_release = checks_of(session), found.get(session.session_id, {})
        tallies = checks.tallies_by_release.get(rule.name, {})
        for version in dict.fromkeys([*checks.releases, *tallies, *by_release]):
            findings, tally = by_release.get(version, []), tallies.get(version, Tally())
            out_of = (sum(tally) if rule.out_of else 1) * checks.shows.issuperset(rule.needs)
            if out_of or findings:
                yield RateRow(
                    rule=rule.name,
                    session_id=session.session_id,
                    owner=session.owner,
                    project=session.repository,
                    engine=session.engine,
                    engine_version=version,
                    unit=rule.out_of or "sessions",
                    findings=len(findings),
                    faults=faults(findings, out_of),
                    release_faults=faults(filter(counts_against_release, findings), out_of),
                    out_of=out_of,
                    undecided=tally.undecided if rule.out_of else 0,
                )


def total(rows: Sequence[RateRow]) -> Rate:
    """A session that ran on two releases has two rows, and is still one session."""
    rate = Rate(rows[0].unit if rows else "", unrated=sum(row.findings for row in rows if not row.out_of))
    if rate.noun == "sessions":
        rate.count = len({row.session_id for row in rows if row.faults})
        rate.out_of = len({row.session_id for row in rows if row.out_of})
    else:
        rate.count, rate.out_of = sum(row.faults for row in rows), sum(row.out_of for row in rows)
        rate.undecided = sum(row.undecided for row in rows)
    return rate


def rates(scan: Scan, rule: Rule, group: Callable[[Session], str]) -> dict[str, Rate]:
    """With the findings that options hide. `group` sees a session once for each release that it ran on."""
    sessions = {session.session_id: session for session in scan.sessions}
    groups: dict[str, list[RateRow]] = defaultdict(list)
    for row in rate_rows(scan, rule, with_hidden=True):
        groups[group(replace(sessions[row.session_id], engine_version=row.engine_version))].append(row)
    return {name: rate for name, rows in groups.items() if (rate := total(rows)).out_of}


def worse_releases(scan: Scan) -> list[WorseRelease]:
    """Those whose rate is clearly above the other releases', and stays so without the logs of any one owner.

    `queries/saved/faults-by-version.sql` makes the same test, so that it can be made over several people's exports.
    """
    owners_hit = defaultdict(set)
    for finding in filter(counts_against_release, _with_dismissed(scan)):
        if finding.owner and finding.engine_version:
            owners_hit[finding.rule, finding.engine, finding.engine_version].add(finding.owner)
    suspects = [suspect for suspect, owners in owners_hit.items() if len(owners) > 1]
    rows_of = {name: list(rate_rows(scan, workings_of(scan).rules[name])) for name in {name for name, *_ in suspects}}
    worse = []
    for rule, engine, version in suspects:
        rows = [row for row in rows_of[rule] if row.engine == engine and row.engine_version]
        own = [row for row in rows if row.engine_version == version]
        elsewhere = _against_release([row for row in rows if row.engine_version != version])
        owners = {row.owner for row in own if row.release_faults and row.owner}
        samples = [own, *([row for row in own if row.owner != owner] for owner in owners)]
        if len(owners) > 1 and all(_against_release(s).lower_bound > elsewhere.upper_bound for s in samples):
            worse.append(WorseRelease(rule, engine, version, _against_release(own), elsewhere, len(owners)))
    return sorted(worse, key=lambda release: (-release.owners, -release.rate.lower_bound, release.rule))


def _with_dismissed(scan: Scan) -> list[Finding]:
    return [*scan.findings, *workings_of(scan).hidden_by_dismissal]


def _against_release(rows: Sequence[RateRow]) -> Rate:
    return Rate(rows[0].unit if rows else "", sum(row.release_faults for row in rows), sum(row.out_of for row in rows))
