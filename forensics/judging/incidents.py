"""One incident is one finding: however often it struck, however many files show it, however many rules describe it.

A rule gives a row for each strike. Those that belong together are gathered into a group. The group's best account
tells the finding, which takes the ids of all the others, so that a baseline that accepted any of them accepts it.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from forensics.judging.rule import Rule, filled
from forensics.model.results import SEVERITIES, Anchor, Finding, anchor_of, proof_of
from forensics.support.times import duration

_MOST_STRIKES_CITED = 200
_SHORTEST_SPAN_MS = 1_000

T = TypeVar("T")


class Strike(NamedTuple):
    """One row of a rule, and the finding that it would be by itself."""

    finding: Finding
    row: dict[str, Any]

    @property
    def began(self) -> Anchor:
        return anchor_of(self.finding.evidence[0])

    @property
    def times(self) -> tuple[int | None, int | None]:
        """When it struck, from first to last. An absence strikes where the search began, whatever else is cited."""
        if self.row.get("is_undated"):
            return None, None
        if searched := proof_of(self.finding).searched:
            return searched[0].time, searched[0].time
        return self.began.time, anchor_of(self.finding.evidence[-1]).time


def incidents_of(rule: Rule, strikes: Iterable[Strike]) -> list[Strike]:
    """Joins the strikes of one rule that share a session and a key in `incident`."""
    copies = _groups(strikes, lambda strike: [(strike.finding.session_id, strike.finding.id)])
    distinct = []
    for group in copies:
        best = min(group, key=lambda strike: _strength(strike.finding))
        distinct.append(best._replace(finding=_absorbing(best.finding, (strike.finding for strike in group))))
    incidents = _groups(distinct, lambda s: [(s.finding.session_id, key) for key in s.row.get("incident") or () if key])
    return [_joined(rule, group) for group in incidents if not all(strike.row.get("is_sequel") for strike in group)]


def merge(findings: Iterable[Finding], rules: Mapping[str, Rule]) -> list[Finding]:
    """Joins what a fork repeats, and what another rule tells better. The result is worst first, then newest first."""
    copies = _groups((finding for finding in findings if finding.rule in rules), lambda finding: [finding.id])
    distinct = [_absorbing(min(group, key=_strength), group) for group in copies]
    tellers = {(f.rule, f.session_id, subject): f for f in distinct for subject in proof_of(f).about}

    def rival_of(finding: Finding) -> Finding | None:
        rivals, subjects = rules[finding.rule].gives_way_to, sorted(proof_of(finding).about)
        found = (tellers.get((rival, finding.session_id, subject)) for rival in rivals for subject in subjects)
        return next(filter(None, found), None)

    kept = []
    for group in _groups(distinct, lambda finding: [finding.id, (rival_of(finding) or finding).id]):
        standing = [finding for finding in group if not rival_of(finding)]
        kept += [_absorbing(finding, filter(rival_of, group)) for finding in standing or group[:1]]
    kept.sort(key=lambda finding: (finding.time or "", finding.id), reverse=True)
    return sorted(kept, key=lambda finding: (SEVERITIES.index(finding.severity), finding.confidence != "proven"))


def _groups(items: Iterable[T], keys_of: Callable[[T], Iterable[Hashable]]) -> list[list[T]]:
    """Items that share a key are in one group, and so are those that a chain of shared keys connects."""
    items, first_with = list(items), dict[Hashable, int]()
    leaders = list(range(len(items)))

    def leader(position: int) -> int:
        while leaders[position] != position:
            leaders[position] = leaders[leaders[position]]
            position = leaders[position]
        return position

    for position, item in enumerate(items):
        for key in keys_of(item):
            leaders[leader(position)] = leader(first_with.setdefault(key, position))
    groups: dict[int, list[T]] = defaultdict(list)
    for position, item in enumerate(items):
        groups[leader(position)].append(item)
    return list(groups.values())


def _absorbing(teller: Finding, parts: Iterable[Finding]) -> Finding:
    ids = proof_of(teller).ids.union(*(proof_of(part).ids for part in parts))
    return teller if ids == proof_of(teller).ids else replace(teller, _proof=replace(proof_of(teller), ids=ids))


def _joined(rule: Rule, strikes: Sequence[Strike]) -> Strike:
    """It is named after its first strike, which stays first as the log grows, and told by its worst."""
    if len(strikes) == 1:
        return strikes[0]
    strikes = sorted(strikes, key=lambda strike: strike.began.order)
    leading = [strike for strike in strikes if not strike.row.get("is_sequel")]
    teller = min(leading, key=_mildness)
    doubted = next((strike.finding for strike in leading if strike.finding.confidence != "proven"), teller.finding)
    cited = [*strikes[:_MOST_STRIKES_CITED], strikes[-1], teller]
    steps = {anchor_of(step).position: step for strike in cited for step in strike.finding.evidence}
    proofs = [proof_of(strike.finding) for strike in strikes]
    finding = replace(
        teller.finding,
        id=leading[0].finding.id,
        confidence=doubted.confidence,
        doubt=doubted.doubt,
        time=next(filter(None, (strike.finding.time for strike in strikes)), None),
        summary=f"{teller.finding.summary} {_recurrence(rule, strikes)}",
        evidence=tuple(sorted(steps.values(), key=lambda step: anchor_of(step).order)),
        strikes=len(strikes),
        _proof=replace(
            proof_of(teller.finding),
            about=frozenset().union(*(proof.about for proof in proofs)),
            worst_strike=teller.finding.evidence,
            is_open=all(proof.is_open for proof in proofs),
        ),
    )
    return teller._replace(finding=_absorbing(finding, (strike.finding for strike in strikes)))


def _mildness(strike: Strike) -> tuple[int, bool, bool, float]:
    finding, was_made_good, seconds_lost = strike.finding, strike.row.get("made_good"), strike.row.get("seconds_lost")
    return SEVERITIES.index(finding.severity), finding.confidence != "proven", bool(was_made_good), -(seconds_lost or 0)


def _recurrence(rule: Rule, strikes: Sequence[Strike]) -> str:
    first, last = strikes[0].times[0], strikes[-1].times[1]
    span = last - first if first is not None and last is not None else 0
    during = f" over {duration(span)}" if span >= _SHORTEST_SPAN_MS else ""
    return filled(rule.recurrence, {"count": f"{len(strikes):,}", "during": during})


def _strength(finding: Finding) -> tuple[object, ...]:
    """The account that knows most comes first, even if it is milder: a fork may show that the work was taken up."""
    return (
        finding.confidence != "proven",
        proof_of(finding).richness,
        -len(finding.evidence),
        SEVERITIES.index(finding.severity),
        finding.session_id,
        [(step.path, step.line or 0) for step in finding.evidence],
    )
