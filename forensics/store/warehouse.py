"""An in-memory DuckDB that holds one batch, and in which SQL from strangers can do no harm."""

import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import duckdb

from forensics.store.frames import Batch
from forensics.store.schema import macros, queries, views_in

MEMORY_LIMIT = "4GiB"


def connect(threads: int | None = None, spill_folder: str = "") -> duckdb.DuckDBPyConnection:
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


def load_frame(connection: duckdb.DuckDBPyConnection, name: str, frame: Any) -> None:
    connection.register("incoming", _ArrowStream(frame))
    connection.execute(f"CREATE TABLE {name} AS FROM incoming")
    connection.unregister("incoming")


class Warehouse:
    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.connection = connect(threads=1)
        self._built: set[str] = set()
        for name, frame in batch.frames().items():
            load_frame(self.connection, name, frame)

    def __enter__(self) -> "Warehouse":
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def build(self, views: Iterable[str]) -> None:
        """Each view is computed once, however many rules read it."""
        for name in views:
            if name not in self._built:
                self._built.add(name)
                sql = queries("views")[name].sql
                self.build(views_in(sql))
                self.connection.execute(f"CREATE TABLE {name} AS\n{sql}")

    def lock(self) -> None:
        """No file, extension or network from here on, and no way to turn them back on."""
        self.connection.execute(
            f"SET memory_limit = '{MEMORY_LIMIT}'; SET enable_external_access = false; SET lock_configuration = true"
        )

    def select(self, sql: str, parameters: Mapping[str, object], seconds: float | None = None) -> list[dict[str, Any]]:
        """The transaction is what stops a write: DuckDB counts a `DELETE` inside `WITH` as a `SELECT`."""
        timer = threading.Timer(seconds or 0, self.connection.interrupt)
        self.connection.execute("BEGIN TRANSACTION READ ONLY")
        try:
            if seconds:
                timer.start()
            result = self.connection.execute(sql, dict(parameters) or None)
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
        finally:
            timer.cancel()
            self.connection.execute("ROLLBACK")
