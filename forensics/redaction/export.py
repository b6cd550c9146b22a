"""A scan's tables with nothing private in them, for `export --redact`.

A column of text that is not named here becomes stand-ins, so a new one cannot leak.
"""

import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl

from forensics.judging.judge import Outcome, warehouse_for
from forensics.model.results import Finding
from forensics.query.sql import result_frame, result_rows
from forensics.query.tables import warehouses_of
from forensics.redaction.disclosure import Origin
from forensics.redaction.redactor import Redactor
from forensics.redaction.stand_ins import StandIns
from forensics.redaction.tables import proof_key, redact_tables
from forensics.scanning.scan import Scan, workings_of
from forensics.store.frames import Frames
from forensics.store.schema import RESULT_TABLES, TABLES
from forensics.store.segments import Rows
from forensics.store.warehouse import Warehouse

_OUR_OWN_WORDS = {
    "events": {"kind", "status", "pairing", "authorship", "detail"},
    "logs": {"format", "shows"},
    "findings": {"rule", "severity", "confidence", "blame"},
    "rates": {"rule", "unit"},
    "coverage": {"rule", "why"},
    "problems": {"kind"},
}
_DONE_BY_REDACT_TABLES = {
    "events": {"session_id", "record_id", "agent", "id", "parent", "name", "text", "full_text", "logged_id"}
    | {"record_version", "stored_row"},
    "logs": {"session_id", "engine", "version", "host", "project", "entrypoint", "model", "agent"},
}
_NUMBERED = {"event_id": "events", "log_id": "logs", "source_id": "sources"}


class _TaggedRedactor(Redactor):
    """Its stand-ins end in a random tag, so that those of two exports are never equal."""

    def __init__(self) -> None:
        super().__init__()
        self.tag = secrets.token_hex(4)
        self._others = StandIns()

    def word(self, text: str) -> str:
        stand_in = super().word(text)
        if stand_in == text:
            return text
        return stand_in[: -len(self.tag)] + self.tag if stand_in[0].isdigit() else f"{stand_in}-{self.tag}"

    def path(self, path: str) -> str:
        return f"{super().path(path)}-{self.tag}"

    def owner(self, name: str) -> str:
        return f"owner-{self._others.number(name)}-{self.tag}"

    def digest(self, digest: int) -> int:
        """A digest is a hash, from which a short text could be guessed."""
        return int(self.tag, 16) << 30 | self._others.number(digest)


def redacted_frames(scan: Scan, names_the_owner: bool) -> Frames:
    """The three tables and the results. Every view is worked out from them."""
    redactor, rules = _TaggedRedactor(), list(workings_of(scan).rules.values())
    with Warehouse(Rows([])) as empty:
        batches = [empty.frames()]
    by_proof: dict[tuple[object, ...], Finding] = {}
    for warehouse in warehouses_of(scan, [session.session_id for session in scan.sessions]):
        frames = _redacted_batch(warehouse.frames(), redactor)
        with warehouse_for(rules, frames) as redacted:
            by_proof |= {proof_key(rederived): rederived for rederived in Outcome(redacted, rules).findings}
        batches.append(_numbered_after(batches, frames))

    def redacted_source(name: str) -> str:
        path, is_part, part = name.partition("\0")
        return redactor.path(path) + is_part + redactor.word(part)

    rederived_of = {finding.id: by_proof.get(proof_key(finding, redacted_source)) for finding in scan.findings}
    tables = {name: pl.concat([batch[name] for batch in batches], how="vertical_relaxed") for name in TABLES}
    return tables | _results(scan, rederived_of, redactor, names_the_owner)


def _redacted_batch(frames: Frames, redactor: _TaggedRedactor) -> Frames:
    frames = redact_tables(redactor, frames)
    special: dict[str, Callable[[Any], Any]] = {"path": redactor.path, "digest": redactor.digest}
    for name, (_, columns) in TABLES.items():
        done = _OUR_OWN_WORDS.get(name, set()) | _DONE_BY_REDACT_TABLES.get(name, set())
        for column in (c for c in columns if c.name in special or ("VARCHAR" in c.type and c.name not in done)):
            values, replace = frames[name][column.name], special.get(column.name, redactor.word)
            redacted = pl.Series(column.name, [_each(replace, value) for value in values.to_list()], values.dtype)
            frames[name] = frames[name].with_columns(redacted)
    return frames


def _numbered_after(batches: Sequence[Frames], frames: Frames) -> Frames:
    """Each batch numbers its rows from 0."""
    shifts = {}
    for column, table in _NUMBERED.items():
        shifts[column] = 1 + max((b[table][column].sort()[-1] for b in batches if len(b[table])), default=-1)
    shifts["source_ids"] = shifts["source_id"]
    return {
        name: frame.with_columns(pl.col(column) + shift for column, shift in shifts.items() if column in frame)
        for name, frame in frames.items()
    }


def _results(
    scan: Scan, rederived_of: Mapping[str, Finding | None], redactor: _TaggedRedactor, names_the_owner: bool
) -> Frames:
    """A finding's sentences are taken from the same finding, derived again from the redacted events."""
    by_column: dict[str, Callable[[str], str | None]] = {
        **dict.fromkeys(("id", "finding_id"), lambda id: f"{id}-{redactor.tag}"),
        **dict.fromkeys(("path", "project"), redactor.path),
        **dict.fromkeys(("summary", "note", "message"), lambda _: None),
        "engine_version": redactor.version,
        "owner": str if names_the_owner else redactor.owner,
        "tool": redactor.text,
        "error": lambda error: redactor.text(error, Origin.RESULT),
    }

    def sentences(table: str, row: Mapping[str, Any]) -> dict[str, str | None]:
        if table == "findings":
            rederived = rederived_of[row["id"]]
            title = workings_of(scan).rules[row["rule"]].title
            return {"summary": rederived.summary, "cause": rederived.cause} if rederived else {"summary": title}
        if table == "evidence" and (rederived := rederived_of[row["finding_id"]]):
            step = rederived.evidence[row["step"] - 1]
            return {"role": step.role, "note": step.note}
        return {}

    frames = {}
    for table, (_, columns) in RESULT_TABLES.items():
        private = [c.name for c in columns if "VARCHAR" in c.type and c.name not in _OUR_OWN_WORDS.get(table, ())]
        rows = [
            row
            | {name: _each(by_column.get(name, redactor.word), row[name]) for name in private}
            | sentences(table, row)
            for row in result_rows(scan, table)
        ]
        frames[table] = result_frame(table, rows)
    return frames


def _each(replace: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, list):
        return [_each(replace, item) for item in value]
    return None if value is None else replace(value)
