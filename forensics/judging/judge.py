"""What the rules say of the sessions in one warehouse."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from forensics.formats.registry import as_typed
from forensics.judging.findings import FindingBuilder
from forensics.judging.incidents import incidents_of
from forensics.judging.rule import Rule
from forensics.judging.run import run_rule
from forensics.model.events import SHORT_TEXT
from forensics.model.results import Checks, Finding, Session, Tally, checks_of
from forensics.store.schema import views_in
from forensics.store.segments import Rows
from forensics.store.warehouse import Row, Warehouse
from forensics.support.times import has_date, iso

if TYPE_CHECKING:
    from forensics.store.frames import Frames

_SESSIONS = "SELECT *, epoch_ms(started_at) AS started, epoch_ms(ended_at) AS ended FROM sessions"


class Outcome:
    def __init__(self, warehouse: Warehouse, rules: Sequence[Rule], most_controls: int = 0) -> None:
        warehouse.build(["sessions"])
        self.sessions = {row["session_id"]: _session(row) for row in warehouse.select(_SESSIONS)}
        kinds = {row["kind"] for row in warehouse.select("SELECT DISTINCT kind FROM events")}
        rules = [rule for rule in rules if not rule.only_with or not kinds.isdisjoint(rule.only_with)]
        _prepare(warehouse, rules)
        answers = [(rule, run_rule(warehouse, rule, most_controls)) for rule in rules]
        rows = (row for _, said in answers for row in (*said.faults, *said.controls))
        builder = FindingBuilder(warehouse, rows)
        self.findings: list[Finding] = []
        self.rows: list[Row] = []
        """What the rules gave for `findings`, in the same order."""
        self.controls = [proof for _, said in answers for row in said.controls if (proof := builder.evidence(row))]
        """Occasions on which all went well, if any were asked for."""
        for rule, said in answers:
            strikes = (builder.strike(rule, row, self.sessions.get(str(row["session_id"]))) for row in said.faults)
            for incident in incidents_of(rule, strikes):
                self.findings.append(incident.finding)
                self.rows.append(incident.row)
            for (session_id, answer), count in said.occasions.items():
                self._count(rule, session_id, answer, count)

    def _count(self, rule: Rule, session_id: str, answer: str, count: int) -> None:
        checks = checks_of(self.sessions[session_id]) if session_id in self.sessions else None
        if checks and checks.shows.issuperset(rule.needs):
            checks.tallies[rule.name] = checks.tallies.get(rule.name, Tally())._replace(**{answer: count})


def warehouse_for(rules: Sequence[Rule], content: "Rows | Frames") -> Warehouse:
    return Warehouse(content, locked_down=not all(rule.is_built_in for rule in rules))


def try_rules(rules: Sequence[Rule]) -> None:
    """On empty tables, so that a broken rule is refused before any log is read."""
    with warehouse_for(rules, Rows([])) as warehouse:
        _prepare(warehouse, rules)
        for rule in rules:
            run_rule(warehouse, rule)


def _prepare(warehouse: Warehouse, rules: Sequence[Rule]) -> None:
    warehouse.build(view for rule in rules for view in views_in(rule.sql, strictly=rule.is_built_in))
    if not all(rule.is_built_in for rule in rules):
        warehouse.lock()


def _session(row: Row) -> Session:
    return Session(
        session_id=row["session_id"],
        engine=row["engine"],
        engine_version=row["engine_version"],
        project=row["project"],
        host=row["host"],
        entrypoint=row["entrypoint"],
        model=row["model"],
        started=iso(row["started"]) if has_date(row["started"]) else None,
        ended=iso(row["ended"]) if has_date(row["ended"]) else None,
        formats=tuple(row["formats"]),
        first_prompt=row["first_prompt"] and as_typed(row["first_prompt"])[:SHORT_TEXT],
        ending=row["ending"],
        attended=row["attended"],
        _checks=Checks(frozenset(row["shows"]), {}),
    )
