"""A finding as its rule tells it from the whole session, redacted, and the nearest occasion that went well.

The excerpt gives the same finding, but not the same words: its first turn may be the session's fifth.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from forensics.bug_report.occasion import Occasion, occasion_of
from forensics.bug_report.quoted_records import Quote, quotes_of
from forensics.judging.judge import Outcome, warehouse_for
from forensics.judging.rule import Rule
from forensics.model.events import SHORT_TEXT
from forensics.model.results import Finding, Session, Tally, anchor_of, checks_of, proof_of
from forensics.query.tables import logs_in, warehouses_of
from forensics.redaction.disclosure import Disclosure
from forensics.redaction.redactor import STAND_IN, Redactor
from forensics.redaction.tables import redact_tables
from forensics.scanning.scan import Scan
from forensics.store.warehouse import Warehouse
from forensics.support.resources import QUERIES
from forensics.support.text import capitalised, counted

_MOST_CONTROLS = 1000


@dataclass(frozen=True)
class Telling:
    session: Session
    occasion: Occasion
    notes: list[str]
    """For the steps of the proof."""
    quotes: list[Quote]


@dataclass(frozen=True)
class Retold:
    headline: str
    summary: str
    doubt: str | None
    remedy: str | None
    fault: Telling
    contrast: Telling | None


def retell(scan: Scan, rule: Rule, finding: Finding, twin: Finding, disclosure: Disclosure) -> Retold:
    """`twin` is the finding of the excerpt, for a rule that needs more of the text than redacted tables have."""
    session = next(session for session in scan.sessions if session.session_id == finding.session_id)
    with _tables(scan, rule, session, disclosure) as (private, redacted):
        candidates = Outcome(redacted, [rule]).findings
        told = next((other for other in candidates if _positions(other) == _positions(finding)), twin)
        occasion = occasion_of(redacted, finding.evidence)
        quotes = quotes_of(occasion.moments, logs_in(private, scan), disclosure)
    fault = Telling(session, occasion, [step.note for step in told.evidence], quotes)
    headline, summary = capitalised(proof_of(told).headline), capitalised(told.summary)
    return Retold(
        headline, summary, told.doubt, told.remedy, fault, _contrast(scan, rule, finding, session, disclosure)
    )


def _contrast(scan: Scan, rule: Rule, finding: Finding, faulty: Session, disclosure: Disclosure) -> Telling | None:
    """From the same session if possible, else from the same release, and then the nearest in time."""
    healthy = [
        s for s in scan.sessions if s.engine == faulty.engine and checks_of(s).tallies.get(rule.name, Tally()).clear
    ]
    if not healthy:
        return None
    session = min(
        healthy, key=lambda s: (s is not faulty, s.engine_version != finding.engine_version, _apart(s, faulty))
    )
    # It is no part of the finding, so its text is never kept.
    redactor = disclosure if isinstance(disclosure, Redactor) else Redactor()
    with _tables(scan, rule, session, redactor) as (private, redacted):
        if not (proofs := Outcome(redacted, [rule], _MOST_CONTROLS).controls):
            return None
        at = anchor_of(finding.evidence[0])
        evidence = min(proofs, key=lambda proof: abs((anchor_of(proof[0]).time or 0) - (at.time or 0)))
        occasion = occasion_of(redacted, evidence)
        quotes = quotes_of(occasion.moments, logs_in(private, scan), redactor)
        return Telling(session, occasion, [step.note for step in evidence], quotes)


@contextmanager
def _tables(scan: Scan, rule: Rule, session: Session, disclosure: Disclosure) -> Iterator[tuple[Warehouse, Warehouse]]:
    for private in warehouses_of(scan, [session.session_id]):
        originals = private.frames()
        frames = redact_tables(disclosure, originals)
        frames["events"] = frames["events"].with_columns(stored_row=pl.lit(None, pl.String))
        # Both are in the order of `event_id`. Only a message's text is whole in the tables.
        whole = (
            originals["events"].sort("event_id").select(pl.coalesce("full_text", "text").str.len_chars()).to_series()
        )
        is_whole = pl.col("kind").str.starts_with("message_") | (pl.col("length") < SHORT_TEXT)
        texts = frames["events"].with_columns(length=whole).filter(is_whole).drop_nulls("text").group_by("text")
        lengths = {text: counted(n, "character") for text, n in texts.agg(pl.max("length")).iter_rows()}
        with warehouse_for([rule], frames) as redacted:
            run = redacted.connection.execute
            run("SET VARIABLE stand_in = $1", [STAND_IN.pattern if isinstance(disclosure, Redactor) else r"\b\B"])
            run("SET VARIABLE lengths = map($1::VARCHAR[], $2::VARCHAR[])", [[*lengths], [*lengths.values()]])
            run((QUERIES / "described.sql").read_text(encoding="utf-8"))
            yield private, redacted


def _positions(finding: Finding) -> list[tuple[str, int, str]]:
    return [anchor_of(step).position for step in finding.evidence]


def _apart(one: Session, other: Session) -> timedelta:
    if not one.started or not other.started:
        return timedelta.max
    return abs(datetime.fromisoformat(one.started) - datetime.fromisoformat(other.started))
