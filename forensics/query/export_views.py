"""Gives a connection the tables of one export, or of several as one."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.store.connection import Connection, add_views, literal, parquet_path
from forensics.store.schema import RESULT_TABLES, TABLES, queries, tables_in, views_in

_IDS_TO_AN_EXPORT = 10**12
_NUMBERED = ("event_id", "log_id", "source_id")


def add_exports(connection: Connection, folders: Sequence[Path], names: Collection[str]) -> None:
    if len(folders) == 1:
        _add_one(connection, folders[0], names)
        return
    labels = _labels(folders)
    _choose_sessions(connection, folders, labels)
    for number, folder in enumerate(folders):
        connection.execute(f"CREATE SCHEMA export_{number}; USE export_{number}")
        _add_one(connection, folder, [*TABLES, *RESULT_TABLES], _adjustments(number, labels[number]))
    connection.execute("USE main")
    for name in (TABLES | RESULT_TABLES).keys() & names:
        parts = (f"SELECT *, {literal(label)} AS export FROM export_{n}.{name}" for n, label in enumerate(labels))
        connection.execute(f"CREATE VIEW {name} AS {' UNION ALL '.join(parts)}")
    if views := [name for name in names if name in queries("views")]:
        _work_out_views(connection, views, len(folders))


def _work_out_views(connection: Connection, names: Sequence[str], exports: int) -> None:
    """The stored views cannot be used, since they have each export's own numbers for events."""
    connection.execute("CREATE SCHEMA pooled; USE pooled")
    for table in TABLES:
        parts = (f"FROM export_{number}.{table}" for number in range(exports))
        connection.execute(f"CREATE TABLE {table} AS {' UNION ALL '.join(parts)}")
    add_views(connection, names)
    connection.execute("USE main")
    for name in names:
        rows = f"SELECT own.*, export FROM pooled.{name} AS own JOIN stored.chosen USING (session_id)"
        connection.execute(f"CREATE VIEW {name} AS {rows}")


def _add_one(
    connection: Connection, folder: Path, names: Collection[str], adjustments: Mapping[str, str] | None = None
) -> None:
    """An earlier release wrote fewer columns, which read as NULL, and fewer views, which are worked out now."""
    added: set[str] = set()

    def add(name: str) -> None:
        if name in added:
            return
        added.add(name)
        if view := queries("views").get(name):
            for needed in (*tables_in(view.sql, [*TABLES, *RESULT_TABLES]), *views_in(view.sql)):
                add(needed)
            sql = view.sql.rstrip().removesuffix(";")
        else:
            columns = (f'NULL::{c.type} AS "{c.name}"' for c in (TABLES | RESULT_TABLES)[name][1])
            sql = f"SELECT {', '.join(columns)} LIMIT 0"
        if (folder / f"{name}.parquet").is_file():
            sql = f"(FROM (\n{sql}\n) LIMIT 0) UNION ALL BY NAME FROM {_stored(folder, name)}"
        elif name in TABLES:
            raise ForensicsError(f"The export in {folder} lacks {name}.parquet.")
        if adjustments:
            sql = f"WITH exported AS ({sql}) {adjustments[name]}"
        connection.execute(f"CREATE VIEW {name} AS\n{sql}")

    for name in names:
        add(name)


def _choose_sessions(connection: Connection, folders: Sequence[Path], labels: Sequence[str]) -> None:
    """A session that is in several exports is taken from the one that has most of it."""
    events = (
        f"SELECT session_id, {literal(label)} AS export FROM {_stored(folder, 'events')}"
        for folder, label in zip(folders, labels, strict=True)
    )
    connection.execute(f"""
        CREATE SCHEMA stored;
        CREATE TABLE stored.chosen AS
        SELECT session_id, export FROM ({" UNION ALL ".join(events)}) GROUP BY session_id, export
        QUALIFY row_number() OVER (PARTITION BY session_id ORDER BY count(*) DESC, export DESC) = 1
    """)


def _adjustments(number: int, label: str) -> dict[str, str]:
    """For each table, a query over its `exported` rows that fits them in among the other exports' rows."""
    shift, schema = number * _IDS_TO_AN_EXPORT, f"export_{number}"
    replacements = {
        **{column: f"{column} + {shift}" for column in _NUMBERED},
        "source_ids": f"list_transform(source_ids, lambda id: id + {shift})",
        "owner": f"coalesce(owner, {literal(label)})",
    }
    filters = {
        "sources": f"source_id IN (SELECT unnest(source_ids) FROM {schema}.logs)",
        "evidence": f"finding_id IN (SELECT id FROM {schema}.findings)",
    }
    adjustments = {}
    for name, (_, columns) in (TABLES | RESULT_TABLES).items():
        own = [column.name for column in columns]
        selected = ", ".join(f'{replacements[c]} AS "{c}"' if c in replacements else f'"{c}"' for c in own)
        of_own_sessions = f"session_id IN (SELECT session_id FROM stored.chosen WHERE export = {literal(label)})"
        condition = of_own_sessions if "session_id" in own else filters.get(name, "true")
        adjustments[name] = f"FROM (SELECT {selected} FROM exported) WHERE {condition}"
    return adjustments


def _labels(folders: Sequence[Path]) -> list[str]:
    """A distinct name for each folder: `ana` for `team/ana`, and for `ana/tables` beside `bo/tables`."""
    paths = [Path(os.path.abspath(folder)).parts for folder in folders]
    for depth in range(1, min(map(len, paths)) + 1):
        if len(set(names := [parts[-depth] for parts in paths])) == len(paths):
            return names
    return list(map(str, folders))


def _stored(folder: Path, name: str) -> str:
    return f"read_parquet({parquet_path(str(folder.absolute() / f'{name}.parquet'))}, hive_partitioning = false)"
