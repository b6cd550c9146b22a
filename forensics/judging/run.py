"""Runs one rule in a locked warehouse, and holds it to the shape that a rule must have."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field

import duckdb

from forensics.judging.rule import BLAMES, PLACEHOLDER, Rule, refusal
from forensics.judging.severity import HARMS
from forensics.model.results import SEVERITIES
from forensics.store.warehouse import Row, Warehouse

REQUIRED_COLUMNS = ("session_id", "subject", "confidence", "evidence")
ANSWERS = ("proven", "suspected", "undecided", "clear")
_TOUCHED = "STRUCT(effect VARCHAR, target VARCHAR)[]"
SECONDS_FOR_A_USER_RULE = 120
CHARACTERS_FROM_A_USER_RULE = 50_000_000


@dataclass
class Answers:
    """What one rule says of one batch."""

    faults: list[Row] = field(default_factory=list)
    occasions: Counter[tuple[str, str, int | None]] = field(default_factory=Counter)
    """How many rows are `clear` or `undecided`: by session, by which, and by the first event that they cite."""
    controls: list[Row] = field(default_factory=list)
    """Occasions on which all went well."""


def run_rule(warehouse: Warehouse, rule: Rule, most_controls: int = 0) -> Answers:
    sql = rule.sql if rule.is_built_in else _one_select(rule)
    parameters = {name: value for name, value in rule.settings.items() if re.search(rf"\${name}\b", sql)}
    try:
        if rule.is_built_in:
            return _sorted_out(rule, warehouse.select(sql, parameters), most_controls)
        _check_columns(warehouse, rule, sql, parameters)
        with closing(warehouse.select_untrusted(f"FROM (\n{sql}\n)", parameters, SECONDS_FOR_A_USER_RULE)) as rows:
            return _sorted_out(rule, rows, most_controls)
    except duckdb.InterruptException:
        if rule.is_built_in:
            raise KeyboardInterrupt from None
        raise refusal(rule.path, f"it ran for over {SECONDS_FOR_A_USER_RULE} s on one batch") from None
    except (MemoryError, duckdb.OutOfMemoryException):
        if rule.is_built_in:
            raise MemoryError from None
        raise refusal(rule.path, "it ran out of memory") from None
    except duckdb.Error as error:
        raise refusal(rule.path, str(error)) from None


def _sorted_out(rule: Rule, rows: Iterable[Row], most_controls: int) -> Answers:
    answers, characters = Answers(), 0
    for row in rows:
        if cause := _fault_in(rule, row):
            raise refusal(rule.path, cause)
        session_id = str(row["session_id"])
        if row["confidence"] in ("proven", "suspected"):
            answers.faults.append(row)
            characters += 0 if rule.is_built_in else len(repr(row))
            if characters > CHARACTERS_FROM_A_USER_RULE:
                raise refusal(
                    rule.path, f"its findings in one batch are over {CHARACTERS_FROM_A_USER_RULE:,} characters"
                )
            continue
        first = min((step["event"] for step in cited_steps(row)), default=None) if rule.out_of else None
        answers.occasions[session_id, row["confidence"], first] += 1
        if row["confidence"] == "clear" and len(answers.controls) < most_controls and cited_steps(row):
            answers.controls.append(row)
    return answers


def _one_select(rule: Rule) -> str:
    try:
        statements = duckdb.extract_statements(rule.sql)
        tokens = duckdb.tokenize(rule.sql)
    except duckdb.Error as error:
        raise refusal(rule.path, str(error)) from None
    if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
        raise refusal(rule.path, "it must be exactly one SELECT statement")
    encoded = rule.sql.encode()
    ends = [
        start for start, kind in tokens if kind == duckdb.token_type.operator and encoded[start : start + 1] == b";"
    ]
    return encoded[: ends[0]].decode() if ends else rule.sql


def _check_columns(warehouse: Warehouse, rule: Rule, sql: str, parameters: dict[str, float]) -> None:
    described = warehouse.select_untrusted(f"DESCRIBE (\n{sql}\n)", parameters, SECONDS_FOR_A_USER_RULE)
    types = {column["column_name"]: column["column_type"] for column in described}
    for name in (*REQUIRED_COLUMNS, *PLACEHOLDER.findall(rule.summary + rule.headline)):
        if name not in types:
            raise refusal(rule.path, f"its query gives no column named {name}")
    if not re.fullmatch(r'STRUCT\("?role"? \w+, "?event"? BIGINT, "?note"? VARCHAR\)\[\]', types["evidence"]):
        raise refusal(rule.path, "`evidence` must be a list of cite(role, event, note)")
    for name in ("about", "other_subjects", "incident"):
        if not types.get(name, "[]").endswith("[]"):
            raise refusal(rule.path, f"`{name}` must be a list of ids")
    if rule.harm and types.get("touched", _TOUCHED).replace('"', "") != _TOUCHED:
        raise refusal(rule.path, "`touched` must be a list of touch(effect, target)")


def _fault_in(rule: Rule, row: Row) -> str | None:
    if row["confidence"] not in ANSWERS:
        return f"it gave the confidence {row['confidence']!r}, which is not one of {', '.join(ANSWERS)}"
    if row["confidence"] in ("clear", "undecided"):
        return None
    words = {"severity": SEVERITIES} | ({"harm": tuple(HARMS), "blame": BLAMES} if rule.harm else {})
    for column, known in words.items():
        if row.get(column) not in (None, *known):
            return f"it gave the {column} {row[column]!r}, which is not one of {', '.join(known)}"
    if (row["subject"] is None and not rule.is_built_in) or not cited_steps(row):
        return "it gave a finding with no subject, or with no evidence"
    return None


def cited_steps(row: Row) -> list[Row]:
    return [step for step in row["evidence"] or () if step and step["event"] is not None]
