"""What the rules say of the sessions in one warehouse."""

from bisect import bisect_right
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

_WORDS_PRESENT = """
SELECT unnest([kind, kind || ':' || status]) AS word FROM (SELECT DISTINCT kind, status FROM events)
UNION SELECT unnest(shows) FROM logs
"""
_SESSIONS = "SELECT *, epoch_ms(started_at) AS started, epoch_ms(ended_at) AS ended FROM sessions"
_CHANGES_OF_RELEASE = """
SELECT session_id, list(event_id ORDER BY event_id) AS events, list(record_version ORDER BY event_id) AS versions
FROM (
    SELECT session_id, event_id, record_version
    FROM events
    WHERE record_version IS NOT NULL
        AND session_id IN (SELECT session_id FROM events GROUP BY ALL HAVING min(record_version) <> max(record_version))
    QUALIFY record_version IS DISTINCT FROM lag(record_version) OVER (PARTITION BY session_id ORDER BY event_id)
)
GROUP BY session_id
"""


class Outcome:
    def __init__(self, warehouse: Warehouse, rules: Sequence[Rule], most_controls: int = 0) -> None:
        present = {row["word"] for row in warehouse.select(_WORDS_PRESENT)}
        rules = [rule for rule in rules if not rule.only_with or not present.isdisjoint(rule.only_with)]
        _prepare(warehouse, rules)
        self._changes = {row["session_id"]: row for row in warehouse.select(_CHANGES_OF_RELEASE)}
        self.sessions = {
            row["session_id"]: _session(row, self._changes.get(row["session_id"]))
            for row in warehouse.select(_SESSIONS)
        }
        answers = warehouse.map(lambda rule: (rule, run_rule(warehouse, rule, most_controls)), rules)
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
                found = incident.finding
                self._count(rule, found.session_id, found.engine_version, "faulty", found.strikes)
            for (session_id, answer, event_id), count in said.occasions.items():
                if session_id in self.sessions:
                    self._count(rule, session_id, self._release_at(session_id, event_id), answer, count)

    def _release_at(self, session_id: str, event_id: int | None) -> str | None:
        if event_id is None or not (changes := self._changes.get(session_id)):
            return self.sessions[session_id].engine_version
        return str(changes["versions"][max(bisect_right(changes["events"], event_id) - 1, 0)])

    def _count(self, rule: Rule, session_id: str, version: str | None, answer: str, count: int) -> None:
        checks = checks_of(self.sessions[session_id])
        if checks.shows.issuperset(rule.needs):
            tallies = checks.tallies_by_release.setdefault(rule.name, {})
            tally = tallies.get(version, Tally())
            tallies[version] = tally._replace(**{answer: getattr(tally, answer) + count})


def warehouse_for(rules: Sequence[Rule], content: "Rows | Frames") -> Warehouse:
    return Warehouse(content, locked_down=not all(rule.is_built_in for rule in rules))


def try_rules(rules: Sequence[Rule]) -> None:
    """On empty tables, so that a broken rule is refused before any log is read."""
    with warehouse_for(rules, Rows([])) as warehouse:
        _prepare(warehouse, rules)
        for rule in rules:
            run_rule(warehouse, rule)


def _prepare(warehouse: Warehouse, rules: Sequence[Rule]) -> None:
    warehouse.build(["sessions", *(view for rule in rules for view in views_in(rule.sql, strictly=rule.is_built_in))])
    if not all(rule.is_built_in for rule in rules):
        warehouse.lock()


def _session(row: Row, changes: Row | None) -> Session:
    releases = tuple(dict.fromkeys(changes["versions"])) if changes else (row["engine_version"],)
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
        owner=None,
        repository=row["project"],
        _checks=Checks(frozenset(row["shows"]), releases, {}, {}),
    )
