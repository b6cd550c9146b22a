"""Counts with their denominators."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from forensics.judging.rule import Rule
from forensics.model.results import Session, Tally, checks_of
from forensics.scanning.scan import Scan, workings_of

_Z_OF_95_PERCENT = 1.96


@dataclass
class Rate:
    noun: str
    count: int = 0
    out_of: int = 0
    undecided: int = 0

    @property
    def lower_bound(self) -> float:
        """Of the 95% Wilson interval. Ranking by it keeps 1 of 1 below 30 of 100."""
        if not self.count:
            return 0.0
        count, total, z = self.count, self.out_of, _Z_OF_95_PERCENT
        return (count + z**2 / 2 - z * math.sqrt(count * (total - count) / total + z**2 / 4)) / (total + z**2)

    def __str__(self) -> str:
        undecided = f" ({self.undecided:,} undecided)" if self.undecided else ""
        return f"{self.count:,} of {self.out_of:,} {self.noun}{undecided}"


def rates(scan: Scan, rule: Rule, group: Callable[[Session], str]) -> dict[str, Rate]:
    """Out of the rule's own occasions where it names them, and otherwise out of the sessions that it could check."""
    found = Counter(finding.session_id for finding in workings_of(scan).unfiltered if finding.rule == rule.name)
    result: dict[str, Rate] = defaultdict(lambda: Rate(rule.out_of or "sessions"))
    for session in scan.sessions:
        count, tally = found[session.session_id], checks_of(session).tallies.get(rule.name, Tally())
        if rule.out_of and (count or any(tally)):
            rate = result[group(session)]
            rate.count += count
            rate.out_of += count + sum(tally)
            rate.undecided += tally.undecided
        elif not rule.out_of and (count or checks_of(session).shows.issuperset(rule.needs)):
            rate = result[group(session)]
            rate.count += bool(count)
            rate.out_of += 1
    return dict(result)
