"""A user's own SQL over a scan or over an export."""

import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from forensics.errors import ForensicsError
from forensics.model.results import public_fields
from forensics.query.export_views import add_exports
from forensics.query.rates import rate_rows
from forensics.query.tables import rows_of
from forensics.scanning.scan import Scan, workings_of
from forensics.store.connection import Connection, add_views, connect, load_frame, load_rows
from forensics.store.schema import RESULT_TABLES, TABLES, public_views, queries, tables_in
from forensics.store.segments import Rows
from forensics.support.signals import cancelled_on_signal

if TYPE_CHECKING:
    import polars as pl

Queried = Scan | list[Path] | dict[str, "pl.DataFrame"] | None
"""A scan, the folders of exports, frames of all that is not a view, or empty tables."""

_ABOUT_THE_SCHEMA = re.compile(r"\s*(?:describe|desc|show)\b[^;]*;?\s*\Z", re.IGNORECASE)
_NAMES_A_TABLE_IN_A_STRING = re.compile(r"\bquery(?:_table)?\s*\(", re.IGNORECASE)


def table_names() -> list[str]:
    return [*RESULT_TABLES, *TABLES, *public_views()]


def resolve(query_or_name: str) -> str:
    """The SQL of a saved query, or the query itself. A slip of syntax is caught here, before any log is read."""
    saved = queries("saved")
    if query_or_name in saved:
        return saved[query_or_name].sql
    try:
        if not duckdb.extract_statements(query_or_name):
            raise ForensicsError("The query is empty.")
    except duckdb.Error as error:
        hint = f"\nThe saved queries are {', '.join(saved)}." if len(query_or_name.split()) == 1 else ""
        raise ForensicsError(f"{error}{hint}") from None
    return query_or_name


def needs_logs(sql: str) -> bool:
    reads_a_table = tables_in(sql, table_names()) or _NAMES_A_TABLE_IN_A_STRING.search(sql)
    return bool(reads_a_table) and not _ABOUT_THE_SCHEMA.match(sql)


@contextmanager
def query(source: Queried, sql: str) -> Iterator[duckdb.DuckDBPyRelation | None]:
    """The SQL is the user's own, so unlike a rule it may read and write their files."""
    named = [] if _NAMES_A_TABLE_IN_A_STRING.search(sql) else tables_in(sql, table_names())
    with database(source, named or table_names()) as connection:
        yield connection.sql(sql)


def as_frame(relation: duckdb.DuckDBPyRelation) -> "pl.DataFrame":
    import polars as pl

    relation = with_distinct_names(relation)
    spans = [name for name, kind in zip(relation.columns, relation.types, strict=True) if str(kind) == "INTERVAL"]
    if not spans:
        return pl.DataFrame(relation)
    # polars has no type for an interval in months and days.
    columns = (f"epoch_us(#{n})" if name in spans else f"#{n}" for n, name in enumerate(relation.columns, 1))
    frame = pl.DataFrame(relation.project(", ".join(columns)))
    frame.columns = relation.columns
    return frame.cast(dict.fromkeys(spans, pl.Duration("us")))


def with_distinct_names(relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Neither a frame nor a JSON object can hold two columns of one name. Selecting from a relation numbers them."""
    return relation.project("*") if len(set(relation.columns)) < len(relation.columns) else relation


def frames(source: Queried, names: Sequence[str]) -> "dict[str, pl.DataFrame]":
    if unknown := [name for name in names if name not in table_names()]:
        raise ForensicsError(f"There is no table named {unknown[0]!r}. The tables are {', '.join(table_names())}.")
    with database(source, names) as connection:
        return {name: as_frame(in_order(connection, name)) for name in names}


@contextmanager
def database(source: Queried, names: Collection[str]) -> Iterator[Connection]:
    """With at least the tables and views that are named."""
    try:
        with ExitStack() as stack:
            spill_folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="forensics-"))
            needs_rows = isinstance(source, Scan) and any(name not in RESULT_TABLES for name in names)
            rows = stack.enter_context(rows_of(source)) if isinstance(source, Scan) and needs_rows else Rows([])
            connection = stack.enter_context(connect(None, spill_folder))
            # Or DuckDB waits for its other threads to finish the query.
            stack.enter_context(cancelled_on_signal(connection.interrupt))
            if isinstance(source, list):
                add_exports(connection, source, names)
            elif isinstance(source, dict):
                for name, frame in source.items():
                    load_frame(connection, name, frame)
                add_views(connection, names)
            else:
                load_rows(connection, rows, "VIEW")
                add_views(connection, names)
                for name in RESULT_TABLES.keys() & names:
                    load_frame(connection, name, result_frame(name, result_rows(source, name) if source else []))
            yield connection
    except duckdb.Error as error:
        raise ForensicsError(str(error)) from None


def in_order(connection: Connection, name: str) -> duckdb.DuckDBPyRelation:
    """The first column of each of the three tables is its id."""
    return connection.sql(f"FROM {name}" + " ORDER BY 1" * (name in TABLES))


def result_rows(scan: Scan, name: str) -> list[dict[str, Any]]:
    if name == "rates":
        return [row._asdict() for rule in workings_of(scan).rules.values() for row in rate_rows(scan, rule)]
    if name != "evidence":
        return [public_fields(row) for row in getattr(scan, name)]
    return [
        {"finding_id": finding.id, "step": number, **public_fields(step)}
        for finding in scan.findings
        for number, step in enumerate(finding.evidence, 1)
    ]


def result_frame(name: str, rows: list[dict[str, Any]]) -> "pl.DataFrame":
    import polars as pl

    columns = RESULT_TABLES[name][1]
    types = {"BIGINT": pl.Int64, "BOOLEAN": pl.Boolean}
    frame = pl.DataFrame(
        pl.Series(c.name, [row[c.name] for row in rows], types.get(c.type, pl.String)) for c in columns
    )
    times = [column.name for column in columns if column.type == "TIMESTAMP"]
    return frame.with_columns(pl.col(times).str.to_datetime("%Y-%m-%dT%H:%M:%S%.3fZ", time_unit="us", strict=False))
