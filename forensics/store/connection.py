"""A DuckDB connection, and the ways to give it the three tables."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Literal

import duckdb
import orjson

from forensics.store.schema import TABLES, macros, queries, views_in
from forensics.store.segments import Rows, Segment, file_of

Connection = duckdb.DuckDBPyConnection

# Each unit's ids are moved so that they follow the unit before. The same logs then give the same ids, however they
# were batched when they were read.
_RENUMBERED = {
    "event_id": "event_id + event_shift",
    "log_id": "log_id + log_shift",
    "source_id": "source_id + source_shift",
    "source_ids": "list_transform(source_ids, lambda id: id + source_shift)",
}
_SHIFTS = """
CREATE SCHEMA stored;
CREATE TABLE stored.units AS
SELECT shifts[1] AS unit, shifts[2] AS event_shift, shifts[3] AS log_shift, shifts[4] AS source_shift
FROM (SELECT unnest($1::VARCHAR::BIGINT[][]) AS shifts)
"""


def connect(threads: int | None = None, spill_folder: str = "") -> Connection:
    """A connection that never downloads an extension, and never writes to the working folder."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": spill_folder,
            **({"threads": threads} if threads else {}),
        }
    )
    # In a notebook without ipywidgets the bar is already off, and DuckDB refuses the setting.
    with suppress(duckdb.InvalidInputException):
        connection.execute("SET enable_progress_bar = false")
    connection.execute(macros())
    return connection


class _ArrowStream:
    """Shows DuckDB only the Arrow protocol: given a polars frame as such, it asks for pyarrow."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._frame.__arrow_c_stream__(requested_schema)


def load_frame(connection: Connection, name: str, frame: Any) -> None:
    connection.register("incoming", _ArrowStream(frame))
    connection.execute(f"CREATE TABLE {name} AS FROM incoming")
    connection.unregister("incoming")


def load_rows(connection: Connection, rows: Rows, as_a: Literal["TABLE", "VIEW"]) -> None:
    """A view reads only the columns that a query needs, each time. A table is read once."""
    if not rows.units:
        for table, (_, columns) in TABLES.items():
            connection.execute(f"CREATE TABLE {table} ({', '.join(f'{c.name} {c.type}' for c in columns)})")
        return
    connection.execute(_SHIFTS, [orjson.dumps(_shifts(rows)).decode()])
    filters = dict.fromkeys(TABLES, "")
    if rows.sessions is not None:
        connection.execute("CREATE TABLE stored.wanted AS SELECT unnest($1::VARCHAR[]) AS id", [list(rows.sessions)])
        filters["events"] = filters["logs"] = "WHERE session_id IN (FROM stored.wanted)"
        filters["sources"] = "WHERE source_id + source_shift IN (SELECT unnest(source_ids) FROM logs)"
    for table, parts in _parts(connection, rows).items():
        selected = ", ".join(f"{_RENUMBERED.get(c.name, c.name)} AS {c.name}" for c in TABLES[table][1])
        stored = f"({' UNION ALL '.join(parts)}) JOIN stored.units USING (unit) {filters[table]}"
        connection.execute(f"CREATE {as_a} {table} AS SELECT {selected} FROM {stored}")


def add_views(connection: Connection, names: Iterable[str]) -> None:
    """Those of `names` that are views, and the views that they read."""
    added: set[str] = set()

    def add(name: str) -> None:
        if name not in added and (view := queries("views").get(name)):
            added.add(name)
            for needed in views_in(view.sql):
                add(needed)
            connection.execute(f"CREATE VIEW {name} AS\n{view.sql}")

    for name in names:
        add(name)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def parquet_path(path: str) -> str:
    """As a literal. DuckDB takes a path for a pattern."""
    return literal("".join(f"[{character}]" if character in "*?[" else character for character in path))


def _shifts(rows: Rows) -> list[tuple[int, int, int, int]]:
    shifts, events, logs, sources = [], 0, 0, 0
    for unit, _ in rows.units:
        shifts.append((unit.key, events - unit.first_event, logs - unit.first_log, sources - unit.first_source))
        events, logs, sources = events + unit.events, logs + unit.logs, sources + unit.sources
    return shifts


def _parts(connection: Connection, rows: Rows) -> dict[str, list[str]]:
    """For each table, the queries that read it from the segments."""
    parts: dict[str, list[str]] = {table: [] for table in TABLES}
    segments = list(dict.fromkeys(segment for _, segment in rows.units))
    if paths := [segment for segment in segments if isinstance(segment, str)]:
        for table in TABLES:
            files = ", ".join(parquet_path(file_of(path, table)) for path in paths)
            parts[table].append(f"FROM read_parquet([{files}], hive_partitioning = false)")
    if in_memory := [segment for segment in segments if isinstance(segment, Segment)]:
        from forensics.store.frames import to_frames  # polars is needed only here

        keys = [unit.key for unit, segment in rows.units if isinstance(segment, Segment)]
        for table, frame in to_frames(in_memory, keys).items():
            load_frame(connection, f"stored.{table}_in_memory", frame)
            parts[table].append(f"FROM stored.{table}_in_memory")
    return parts
