"""The findings that the user has dismissed. They are lines in the file that `seen.py` describes."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from forensics.model.results import Finding, proof_of
from forensics.scanning.seen import DISMISSED, lines_marked, remember, take_back


class Dismissal(NamedTuple):
    """A finding as it was when it was last dismissed."""

    id: str
    rule: str
    severity: str
    confidence: str
    date: str
    ids: frozenset[str]
    """Of all its parts."""


def dismiss(findings: Iterable[Finding]) -> list[Dismissal]:
    distinct, today = {finding.id: finding for finding in findings}.values(), date.today().isoformat()
    remember(distinct, DISMISSED, lambda finding: (finding.id, finding.rule, today))
    return [Dismissal(f.id, f.rule, f.severity, f.confidence, today, proof_of(f).ids) for f in distinct]


def standing() -> list[Dismissal]:
    """Oldest first. It needs no logs, so what was dismissed can be undone wherever they are."""
    latest, ids = {}, defaultdict(set)
    for line in lines_marked(DISMISSED):
        name, rule, day = line.remarks[:3] if len(line.remarks) >= 3 else (line.id, "", "")
        ids[name].add(line.id)
        latest[name] = (rule, line.state.severity, line.state.confidence, day)
    return sorted((Dismissal(id, *facts, frozenset(ids[id])) for id, facts in latest.items()), key=lambda d: d.date)


def undo(dismissals: Iterable[Dismissal]) -> None:
    """A finding may have been dismissed twice under different names, when it was scanned with different logs."""
    ids = {id for dismissal in dismissals for id in dismissal.ids}
    take_back(ids.union(*(other.ids for other in standing() if other.ids & ids)), DISMISSED)
