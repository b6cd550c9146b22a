"""Runs a scan's own rules on one live session, and picks out the faults that are worth an interruption."""

from typing import NamedTuple

from forensics.formats.claude.hooks.calls import Call
from forensics.formats.claude.hooks.process import is_open_elsewhere, resume_record
from forensics.ingest.together import read_together
from forensics.ingest.usual_folders import discover
from forensics.judging.incidents import merge
from forensics.judging.judge import Outcome
from forensics.judging.rule import load_rules
from forensics.model.results import Finding, anchor_of, is_at_least, proof_of
from forensics.store.frames import Batch
from forensics.store.warehouse import Row, Warehouse
from forensics.support.garbage import garbage_collection_paused

LOST, KILLED, FAILED_OPEN = "message-lost", "background-work-killed", "hook-failed-open"
REJECTED = "tool-ran-but-rejected"

# One new process can leave several records, with no reply between them.
_PROCESS_STARTS = """
SELECT epoch_ms(time) AS time
FROM events
WHERE kind IN ('process_started', 'reply') AND agent IS NULL
QUALIFY kind = 'process_started' AND lag(kind) OVER (ORDER BY event_id) = 'reply'
ORDER BY event_id
"""
# A subagent's calls, and those before a compaction, are not in the conversation that the model has.
_REJECTIONS_IN_VIEW = """
SELECT result
FROM tool_calls
WHERE outcome = 'rejected' AND agent IS NULL AND result > (
    SELECT coalesce(max(event_id), -1) FROM events
    WHERE kind = 'compaction' AND status IN ('auto', 'manual') AND agent IS NULL
)
ORDER BY result DESC
"""
# An engine that is killed at a Stop often takes the next message from its queue, and dies before it writes the prompt.
_TAKEN_AT_THE_END = """
SELECT taken.event_id
FROM events AS taken
JOIN events AS later ON later.log_id = taken.log_id AND later.time >= taken.time
    AND (later.kind IN ('reply', 'process_started') OR seconds_between(taken.time, later.time) > 2)
WHERE taken.kind = 'message_withdrawn' AND taken.status = 'unexplained' AND taken.pairing <> 'guess'
GROUP BY ALL
HAVING arg_min(later.kind, later.time) = 'process_started'
"""
_LONG_MESSAGES = "SELECT id, full_text FROM events WHERE kind = 'message_queued' AND full_text IS NOT NULL"


class Fault(NamedTuple):
    finding: Finding
    row: Row
    """The row that the rule's query returned."""
    text: str | None
    """The whole text of a lost message. A finding quotes only its start."""
    is_recent: bool
    """It happened in this process of the engine, or in the one before."""
    rejections_since: int | None
    """For a call that the model takes to be rejected: how many were rejected after it."""

    @property
    def is_for_the_model(self) -> bool:
        return self.finding.rule == REJECTED

    @property
    def ids(self) -> frozenset[str]:
        return proof_of(self.finding).ids


class Verdict(NamedTuple):
    faults: list[Fault]
    is_waiting: bool
    is_queue_gone: bool

    @property
    def failed_guards(self) -> list[str]:
        return [fault.finding.cause or "" for fault in self.faults if fault.finding.rule == FAILED_OPEN]


@garbage_collection_paused()
def judge(call: Call) -> Verdict:
    rules = {name: rule for name, rule in load_rules().items() if name in (LOST, KILLED, FAILED_OPEN, REJECTED)}
    is_queue_gone = call.is_resume and not is_open_elsewhere(call)
    with Warehouse(_batch(call, is_queue_gone).frames()) as warehouse:
        outcome = Outcome(warehouse, list(rules.values()))
        starts = [row["time"] or 0 for row in warehouse.select(_PROCESS_STARTS)]
        rejections = [row["result"] for row in warehouse.select(_REJECTIONS_IN_VIEW)]
        taken_at_the_end = {row["event_id"] for row in warehouse.select(_TAKEN_AT_THE_END)}
        long_texts = {row["id"]: row["full_text"] for row in warehouse.select(_LONG_MESSAGES)}
    rows = {finding.id: row for finding, row in zip(outcome.findings, outcome.rows, strict=True)}
    findings, faults = merge(outcome.findings, rules), []
    for finding in sorted(findings, key=lambda finding: finding.time or ""):
        row, latest = rows[finding.id], max(anchor_of(step).time or 0 for step in finding.evidence)
        cited = {step["event"] for step in row["evidence"]}
        rejections_since = next((count for count, result in enumerate(rejections) if result in cited), None)
        text = next((long_texts[id] for id in proof_of(finding).about if id in long_texts), finding.quote)
        fault = Fault(finding, row, text, len(starts) < 2 or latest > starts[-2], rejections_since)
        if _is_worth_telling(fault, was_taken_at_the_end=not cited.isdisjoint(taken_at_the_end)):
            faults.append(fault)
    return Verdict(faults, any(proof_of(finding).is_open for finding in findings), is_queue_gone)


def _batch(call: Call, is_queue_gone: bool) -> Batch:
    sources, batch = discover(call.logs).files, Batch()
    unwritten = {
        source: [resume_record()] for source in sources if is_queue_gone and source.location == call.transcript
    }
    readings, logs = read_together(sources, unwritten)
    for reading in readings:
        if reading.source.location == call.transcript and not reading.format:
            raise ValueError(f"{reading.source.path}: {reading.problems[0].message}")
    batch.add(sources, logs)
    return batch


def _is_worth_telling(fault: Fault, was_taken_at_the_end: bool) -> bool:
    finding = fault.finding
    if finding.rule == REJECTED:  # even if it did little, the model wrongly believes that it never ran
        return finding.confidence == "proven" and not fault.row["is_corrected"] and fault.rejections_since is not None
    # Killed work, and a message taken as the engine died, are suspected only because a host may have asked for the
    # loss. The loss itself is proven, and the guard claims no more.
    is_loss_proven = finding.confidence == "proven" or finding.rule == KILLED or (was_taken_at_the_end and fault.text)
    return bool(is_loss_proven) and is_at_least(finding.severity, "medium")
