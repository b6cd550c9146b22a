"""Reads a SQLite database that its program may have open, without blocking it or leaving anything beside it."""

import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

from forensics.model.places import Damage, Item, Place, Source
from forensics.model.values import EMPTY, Json, embedded
from forensics.sources.limits import Refused
from forensics.support.platforms import sqlite_uri

_ATTEMPTS = 5

T = TypeVar("T")


@dataclass(frozen=True)
class Table:
    name: str
    part: str
    """The column that says which session a row belongs to."""
    key: str
    columns: tuple[str, ...]
    json_columns: tuple[str, ...] = ()
    """Those of `columns` that hold a JSON object."""
    where: str = "1"
    order: str = "rowid"
    rows_of_part: str | None = None
    """What follows FROM to give the rows of session `?1` in order, where `part` is an expression that no index has."""


Schemas = tuple[tuple[Table, ...], ...]


def list_parts(location: str, schemas: Schemas) -> dict[str, tuple[int, int]]:
    """Each session's size and checksum, so that one changed session does not invalidate the others."""

    def job(connection: sqlite3.Connection) -> dict[str, tuple[int, int]]:
        parts: dict[str, tuple[int, int]] = {}
        for schema in _schemas_of(connection, schemas):
            in_newer_tables = set(parts)
            for table in schema:
                for part, *values in connection.execute(_select(table)):
                    if str(part) not in in_newer_tables:
                        size, checksum = parts.get(str(part), (0, 0))
                        data = repr(values).encode()
                        parts[str(part)] = size + len(data), zlib.crc32(data, checksum)
        return parts

    return _on_snapshot(location, job)


def read_part(source: Source, schemas: Schemas) -> Iterator[Item]:
    def job(connection: sqlite3.Connection) -> list[Item]:
        items: list[Item] = []
        for schema in _schemas_of(connection, schemas):
            for table in schema:
                for _, key, *values in connection.execute(_select_part(table), (source.part,)):
                    place = Place(source, None, None, row=f"{table.name} row {key}")
                    items.append((place, _record(table, values)))
            if items:
                break
        return items

    yield from _on_snapshot(source.location, job)


def _select(table: Table, condition: str = "1") -> str:
    columns = ", ".join((table.part, table.key, *table.columns))
    return f"SELECT {columns} FROM {table.name} WHERE {table.where} AND {condition} ORDER BY {table.order}"


def _select_part(table: Table) -> str:
    if table.rows_of_part:
        return f"SELECT {', '.join((table.part, table.key, *table.columns))} FROM {table.rows_of_part}"
    return _select(table, f"{table.part} = ?")


def _record(table: Table, values: list[object]) -> Json | Damage:
    row = {}
    for column, stored in zip(table.columns, values, strict=True):
        row[column] = value = stored.decode(errors="replace") if isinstance(stored, bytes) else stored
        if column in table.json_columns and value not in (None, "null"):
            row[column] = embedded(value)
            if row[column] is EMPTY:
                return Damage("torn-record", f"Its column `{column}` does not hold a JSON object.")
    return {"table": table.name, "row": row}


def _schemas_of(connection: sqlite3.Connection, schemas: Schemas) -> Schemas:
    """A program that migrates leaves its old tables behind, and perhaps sessions in them. It lists its newest first."""
    present = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if fitting := [schema for schema in schemas if all(table.name in present for table in schema)]:
        allowed = {"sqlite_master", "json_each", *(table.name for schema in fitting for table in schema)}
        connection.set_authorizer(
            lambda action, table, *_: (
                sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_READ and table not in allowed else sqlite3.SQLITE_OK
            )
        )
        return fitting[0], *(older for older in fitting[1:] if _has_its_columns(connection, older))
    expected = " or ".join("(" + ", ".join(dict.fromkeys(table.name for table in schema)) + ")" for schema in schemas)
    raise Refused("unknown-schema", f"It is a SQLite database of an unknown schema. Expected the tables {expected}.")


def _has_its_columns(connection: sqlite3.Connection, schema: tuple[Table, ...]) -> bool:
    try:
        for table in schema:
            connection.execute(_select(table, "0"))
    except sqlite3.OperationalError:
        return False
    return True


def _on_snapshot(location: str, job: Callable[[sqlite3.Connection], T]) -> T:
    """Run `job` on one consistent state. An unlocked read is repeated if the file changed under it."""
    failure = "it kept changing while it was read"
    for _ in range(_ATTEMPTS):
        before = _state(location)
        connection, is_locked = _connect(location)
        try:
            with closing(connection):
                connection.text_factory = lambda data: data.decode(errors="replace")
                if not is_locked:
                    connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps the WAL's index in memory
                connection.execute("BEGIN")
                result = job(connection)
            if is_locked or _state(location) == before:
                return result
        except sqlite3.Error as error:
            if "no such column" in str(error):
                raise Refused("unknown-schema", f"This version of the database is not known: {error}.") from None
            failure = str(error)
    raise Refused("unreadable-file", f"The database cannot be read: {failure}.")


def _connect(location: str) -> tuple[sqlite3.Connection, bool]:
    """A plain read-only open would create `-wal` and `-shm` files, or write to an existing `-shm`."""
    real = os.path.realpath(location)
    has_log, has_index = os.path.exists(real + "-wal"), os.path.exists(real + "-shm")
    if has_log and has_index:
        options = "mode=ro&readonly_shm=1"
    elif has_log:
        options = "mode=ro&vfs=" + ("win32-none" if os.name == "nt" else "unix-none")
    else:
        options = "immutable=1"
    try:
        connection = sqlite3.connect(f"{sqlite_uri(real)}?{options}", uri=True, isolation_level=None, timeout=2)
    except sqlite3.Error as error:
        raise Refused("unreadable-file", f"The database cannot be opened: {error}.") from None
    return connection, has_log and has_index


def _state(location: str) -> list[tuple[int, int]]:
    real = os.path.realpath(location)
    found = [os.stat(name) for name in (real, real + "-wal", real + "-journal") if os.path.exists(name)]
    return [(status.st_size, status.st_mtime_ns) for status in found]
