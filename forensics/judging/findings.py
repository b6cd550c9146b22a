"""Turns a rule's row into a finding, by looking up the events that it cites."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

import orjson

from forensics.formats.registry import PROGRAMS
from forensics.judging.incidents import Strike
from forensics.judging.releases import upgrade_advice
from forensics.judging.rule import Rule, filled, refusal
from forensics.judging.run import cited_steps
from forensics.judging.severity import weigh
from forensics.model.results import Anchor, Evidence, Finding, Proof, Session
from forensics.store.schema import queries
from forensics.store.warehouse import Row, Warehouse
from forensics.support.times import has_date, iso

_CITED = f"""
WITH cited AS (FROM events WHERE kind = 'unreadable' OR event_id IN (SELECT unnest($ids::VARCHAR::BIGINT[]))),
logs AS (FROM logs SEMI JOIN cited USING (log_id)), -- so that only these are put in order
_moments AS ({queries("views")["_moments"].sql})
SELECT event_id, e.session_id, e.log_id, richness, path, part, seq, line, byte_offset, epoch_ms(time), record_id, kind,
    pairing, record_version, stored_row, reply.model, moment, e.id
FROM cited AS e
JOIN logs USING (log_id)
JOIN _moments USING (event_id)
JOIN sources USING (source_id)
ASOF LEFT JOIN (
    SELECT log_id AS log, event_id AS began, name AS model
    FROM events SEMI JOIN logs USING (log_id) WHERE kind = 'reply'
) AS reply ON reply.log = e.log_id AND e.event_id >= reply.began
"""


class _Cited(NamedTuple):
    event_id: int
    session_id: str
    log_id: int
    richness: int
    path: str
    part: str | None
    seq: int
    line: int | None
    offset: int | None
    time: int | None
    record_id: str | None
    kind: str
    pairing: str | None
    version: str | None
    row: str | None
    model: str | None
    moment: int | None
    id: str | None

    @property
    def anchor(self) -> Anchor:
        source = self.path if self.part is None else f"{self.path}\0{self.part}"
        order = self.moment or 0, self.log_id, self.seq
        return Anchor(source, self.seq, self.kind, self.time, self.offset, self.record_id, order, self.id)


class FindingBuilder:
    def __init__(self, warehouse: Warehouse, rows: Iterable[Row]) -> None:
        """`rows` are all that it will be asked about."""
        ids = {
            event_id
            for row in rows
            for event_id in _events_in(row)
            if type(event_id) is int and abs(event_id) < 1 << 62
        }
        found = warehouse.select(_CITED, {"ids": orjson.dumps(list(ids)).decode()}) if ids else []
        self._events = {event["event_id"]: _Cited(*event.values()) for event in found}
        self._gaps = sorted(event.event_id for event in self._events.values() if event.kind == "unreadable")

    def strike(self, rule: Rule, row: Row, session: Session | None) -> Strike:
        for event_id in _events_in(row):
            if not (type(event_id) is int and event_id in self._events and session) or (
                self._events[event_id].session_id != session.session_id
            ):
                raise refusal(rule.path, f"it cites {event_id!r}, which is not an event of the finding's session")
        assert session is not None
        events = [self._events[step["event"]] for step in self._in_order(row)]
        searched = self._searched(row)
        confidence, doubt = row["confidence"], row.get("doubt")
        if (confidence == "proven" or not doubt) and (reason := self._why_not_proven(events, searched)):
            confidence, doubt = "suspected", reason
        # A damaged record may lack the id that a built-in rule makes its subject from.
        subject = f"{session.session_id}/{events[0].seq}" if row["subject"] is None else row["subject"]
        subjects = [subject, *filter(None, row.get("other_subjects") or ())]
        ids = [hashlib.sha256(f"{rule.name}\0{subject}".encode()).hexdigest()[:16] for subject in subjects]
        severity, blame = row.get("severity") or rule.severity, rule.blame
        if rule.harm:
            severity = weigh(row.get("harm") or rule.harm, row, confidence == "proven", session.attended)
            blame = row.get("blame") or blame
        version = next((event.version for event in events if event.version), session.engine_version)
        remedy = _text(row.get("remedy")) or usual_remedy(rule, session.engine)
        upgrade = None if row.get("upgrade_helps") is False else upgrade_advice(rule, session.engine, version)
        finding = Finding(
            id=ids[0],
            rule=rule.name,
            severity=severity,
            confidence=confidence,
            session_id=session.session_id,
            engine=session.engine,
            engine_version=version,
            time=next((iso(event.time) for event in events if has_date(event.time)), None),
            summary=filled(rule.summary, row),
            evidence=self.evidence(row),
            project=session.project,
            host=session.host,
            quote=_text(row.get("quote")),
            doubt=_text(doubt) if confidence == "suspected" else None,
            remedy=" ".join(filter(None, [remedy, upgrade])) or None,
            preview=rule.preview,
            strikes=1,
            blame=blame,
            model=next((event.model for event in reversed(events) if event.model), session.model),
            cause=_text(row.get("same_cause")) or None,
            owner=session.owner,
            _proof=Proof(
                ids=frozenset(ids),
                headline=filled(rule.headline, row) or rule.title,
                searched=(searched[0].anchor, searched[1].anchor) if searched else None,
                about=frozenset(str(item) for item in row.get("about") or () if item is not None),
                is_open=bool(row.get("is_open")),
                richness=min(event.richness for event in events),
            ),
        )
        return Strike(finding, row)

    def evidence(self, row: Row) -> tuple[Evidence, ...]:
        cited = []
        for step in self._in_order(row):
            event, role = self._events[step["event"]], str(step["role"])
            note = step["note"] or role
            note = f"{note} ({event.row})" if event.row else note
            cited.append(Evidence(role, event.path, event.line, note, iso(event.time), event.anchor))
        return tuple(cited)

    def _in_order(self, row: Row) -> list[Row]:
        """As they happened; but as the rule gave them if they are in several logs, and one has no clock."""
        steps = [step for step in cited_steps(row) if step["event"] in self._events]
        events = [self._events[step["event"]] for step in steps]
        if len({event.log_id for event in events}) > 1 and any(event.moment is None for event in events):
            return steps
        return sorted(steps, key=lambda step: self._events[step["event"]].anchor.order)

    def _searched(self, row: Row) -> tuple[_Cited, _Cited] | None:
        start, end = (self._events.get(row.get(column, -1)) for column in ("searched_from", "searched_to"))
        if start is None or end is None or start.log_id != end.log_id:
            return None
        return min(start, end), max(start, end)

    def _why_not_proven(self, events: list[_Cited], searched: tuple[_Cited, _Cited] | None) -> str | None:
        """These hold for every rule, so that none can forget them."""
        if searched:
            position = bisect_left(self._gaps, searched[0].event_id)
            if position < len(self._gaps) and self._gaps[position] <= searched[1].event_id:
                gap = self._events[self._gaps[position]]
                where = gap.row or f"line {gap.line}"
                return f"The record at {where} could not be read, and may be the one that seems to be missing."
        if any(event.pairing == "guess" for event in events):
            return "Its records carry no id, and could be paired in another way."
        return None


def _events_in(row: Row) -> list[object]:
    ends = [event_id for column in ("searched_from", "searched_to") if (event_id := row.get(column)) is not None]
    return [*(step["event"] for step in cited_steps(row)), *ends]


def usual_remedy(rule: Rule, engine: str) -> str:
    advice = PROGRAMS[engine].advice.get(rule.name) if engine in PROGRAMS else None
    return " ".join(filter(None, [rule.remedy, advice]))


def _text(value: object) -> str | None:
    return None if value is None else str(value)
