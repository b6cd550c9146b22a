"""The work on whole units. It is the same in this process, in a pool and on a cluster."""

import gc
from collections.abc import Sequence
from typing import TYPE_CHECKING

from forensics.ingest.together import read_together
from forensics.judging.judge import Outcome, warehouse_for
from forensics.judging.rule import Rule
from forensics.judging.tool_failures import count_tool_use
from forensics.scanning.units import Account, BatchResult, Judgement, Ties, Unit, UnitReading
from forensics.store import segments
from forensics.store.frames import Batch, to_segment
from forensics.store.segments import Rows
from forensics.support.garbage import garbage_collection_paused

if TYPE_CHECKING:
    from forensics.store.frames import Frames


@garbage_collection_paused()
def read_and_judge(units: Sequence[Unit], rules: Sequence[Rule]) -> list[BatchResult]:
    """A unit's logs stay in one batch, and no unit is read until the batch before it has been judged."""
    results: list[BatchResult] = []
    batch, readings, start = Batch(), [], 0
    for end, unit in enumerate(units, 1):
        readings.append(_read(unit, batch))
        if len(batch.events) >= segments.EVENTS_PER_BATCH or end == len(units):
            frames, batch = batch.frames(), Batch()
            if end < len(units):
                gc.collect(0)  # readers leave cycles, which pile up while the collector is paused
            results.append(
                BatchResult(list(units[start:end]), readings, judge(frames, readings, rules), to_segment(frames))
            )
            readings, start = [], end
    return results


def judge(content: "Rows | Frames", readings: Sequence[UnitReading], rules: Sequence[Rule]) -> list[Judgement]:
    judgements = [Judgement() for _ in readings]
    owners = {id: judgement for judgement, r in zip(judgements, readings, strict=True) for id in r.session_ids}
    if owners and rules:
        with warehouse_for(rules, content) as warehouse:
            outcome = Outcome(warehouse, rules)
            count_tool_use(warehouse, outcome.sessions)
        for session_id, session in outcome.sessions.items():
            owners[session_id].sessions.append(session)
        for finding in outcome.findings:
            owners[finding.session_id].findings.append(finding)
    return judgements


def _read(unit: Unit, batch: Batch) -> UnitReading:
    readings, logs = read_together(unit)
    accounts = [
        Account(
            r.format, r.records, Ties(frozenset(r.keys), r.span, r.moments), r.problems, dict(r.unknown), r.has_gaps
        )
        for r in readings
    ]
    return UnitReading(accounts, list(dict.fromkeys(log.session_id for log in logs)), batch.add(unit, logs))
