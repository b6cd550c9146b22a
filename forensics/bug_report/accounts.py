"""Describes the fault without private text, and finds a similar case that went well.

The rule is run on the whole session and not on the excerpt, whose turns would be numbered differently.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from forensics.bug_report.described import described_tables
from forensics.bug_report.occasion import Occasion, occasion_of, reported_steps
from forensics.bug_report.quoted_records import Quote, quotes_of
from forensics.judging.judge import Outcome
from forensics.judging.rule import Rule
from forensics.model.results import Evidence, Finding, Session, Tally, anchor_of, checks_of, proof_of
from forensics.query.tables import StoredLog
from forensics.redaction.disclosure import Disclosure
from forensics.redaction.redactor import Redactor
from forensics.scanning.scan import Scan
from forensics.store.warehouse import Warehouse
from forensics.support.text import capitalised

_MOST_CONTROLS, _MOST_SESSIONS_TRIED = 1000, 3
# Only a message that was delivered from the queue is a fair contrast to one that was lost or delayed there.
_DELIVERED_FROM_THE_QUEUE = """
SELECT log_id, seq FROM story JOIN events USING (event_id) WHERE story.kind = 'message' AND outcome = 'delivered'
"""
_CALLS = "SELECT log_id, seq, story.effect FROM story JOIN events USING (event_id) WHERE story.kind = 'call'"
# A rule's doubt may go on to tell the user how to settle it, which is not for the maintainer.
_ADVICE = re.compile(r"(?<=\.) (?:Ask|Check|Compare|Read|Scan) [^.]*\.")


@dataclass(frozen=True)
class Account:
    """The records and notes of one case: the fault, or the similar case that went well."""

    session: Session
    occasion: Occasion
    notes: list[str]
    """For the steps of the proof."""
    quotes: list[Quote]


@dataclass(frozen=True)
class Wording:
    headline: str
    summary: str
    doubt: str | None
    own_remedy: str | None
    """If the rule has one for this finding, in place of its usual one."""


class _Judged(NamedTuple):
    tables: Warehouse
    logs: list[StoredLog]
    outcome: Outcome


_Judge = Callable[[str, Disclosure], _Judged]


def accounts_of(
    scan: Scan, rule: Rule, finding: Finding, rederived: Finding, disclosure: Disclosure
) -> tuple[Wording, Account, Account | None]:
    """The fault, and a case that went well. Both are often in one session, which is then redacted only once."""
    judged: dict[tuple[str, int], _Judged] = {}
    with ExitStack() as stack:

        def judge(session_id: str, disclosure: Disclosure) -> _Judged:
            if (key := (session_id, id(disclosure))) not in judged:
                tables, logs = stack.enter_context(described_tables(scan, rule, session_id, disclosure))
                judged[key] = _Judged(tables, logs, Outcome(tables, [rule], _MOST_CONTROLS))
            return judged[key]

        wording, fault = _account_of_fault(scan, judge, finding, rederived, disclosure)
        return wording, fault, _healthy_account(scan, judge, finding, fault, disclosure)


def _account_of_fault(
    scan: Scan, judge: _Judge, finding: Finding, rederived: Finding, disclosure: Disclosure
) -> tuple[Wording, Account]:
    """`rederived` is the excerpt's finding. It is used if the rule finds nothing in the redacted tables."""
    session = next(session for session in scan.sessions if session.session_id == finding.session_id)
    steps = reported_steps(finding)
    tables, logs, outcome = judge(session.session_id, disclosure)
    same = (p for p in zip(outcome.findings, outcome.rows, strict=True) if _at(reported_steps(p[0])) == _at(steps))
    told, row = next(same, (rederived, {}))
    occasion = occasion_of(tables, reported_steps(told) if row else steps)
    notes = {step.role: step.note for step in reported_steps(told)}
    in_step = [step.role for step in reported_steps(told)] == [step.role for step in steps]
    doubt = told.doubt and _ADVICE.sub("", told.doubt)
    return (
        Wording(capitalised(proof_of(told).headline), capitalised(told.summary), doubt, row.get("remedy")),
        Account(
            session,
            occasion,
            [step.note for step in reported_steps(told)] if in_step else [notes.get(s.role, s.role) for s in steps],
            quotes_of(occasion.key_records, logs, disclosure),
        ),
    )


def _healthy_account(
    scan: Scan, judge: _Judge, finding: Finding, fault: Account, disclosure: Disclosure
) -> Account | None:
    """From the same session if possible, else from the same release, and then the nearest in time."""
    faulty = fault.session
    is_about_a_queue = any(m.steps and m.act and m.act["act"] == "message" for m in fault.occasion.key_records)
    healthy = [
        s for s in scan.sessions if s.engine == faulty.engine and checks_of(s).tallies.get(finding.rule, Tally()).clear
    ]
    healthy.sort(key=lambda s: (s is not faulty, s.engine_version != finding.engine_version, _apart(s, faulty)))
    # The case that went well is not part of the finding, so it is redacted even with --keep-text.
    redactor = disclosure if isinstance(disclosure, Redactor) else Redactor()
    when = anchor_of(reported_steps(finding)[0]).time or 0
    for session in healthy[:_MOST_SESSIONS_TRIED]:
        tables, logs, outcome = judge(session.session_id, redactor)
        proofs = _about_like_calls(tables, outcome.controls, fault)
        if is_about_a_queue:
            tables.build(["story"])
            arrivals = {(row["log_id"], row["seq"]) for row in tables.select(_DELIVERED_FROM_THE_QUEUE)}
            proofs = [proof for proof in proofs if any(anchor_of(s).order[1:] in arrivals for s in proof)]
        if proofs:
            proof = min(proofs, key=lambda proof: abs((anchor_of(proof[0]).time or 0) - when))
            occasion = occasion_of(tables, proof)
            if quotes := quotes_of(occasion.key_records, logs, redactor):
                return Account(session, occasion, [step.note for step in proof], quotes)
    return None


def _about_like_calls(
    tables: Warehouse, proofs: Sequence[Sequence[Evidence]], fault: Account
) -> list[Sequence[Evidence]]:
    """A question that the person declined is no contrast to a command that was stopped."""
    acts = (record.act for record in fault.occasion.key_records if record.act and record.act_steps)
    effects = {act["call_effect"] for act in acts if act["act"] == "call"}
    if not effects or not proofs:
        return list(proofs)
    tables.build(["story"])
    unlike = {(row["log_id"], row["seq"]) for row in tables.select(_CALLS) if row["effect"] not in effects}
    return [proof for proof in proofs if unlike.isdisjoint(anchor_of(step).order[1:] for step in proof)]


def _at(steps: Sequence[Evidence]) -> list[tuple[str, int, str]]:
    return [anchor_of(step).position for step in steps]


def _apart(one: Session, other: Session) -> timedelta:
    if not one.started or not other.started:
        return timedelta.max
    return abs(datetime.fromisoformat(one.started) - datetime.fromisoformat(other.started))
