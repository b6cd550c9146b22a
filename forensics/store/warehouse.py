"""An in-memory database that holds one batch, and in which untrusted SQL can do no harm."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache, lru_cache, partial
from graphlib import TopologicalSorter
from itertools import count, repeat
from typing import TYPE_CHECKING, Any, TypeVar

import duckdb

from forensics.store.connection import Connection, connect, load_frame, load_rows
from forensics.store.schema import TABLES, queries, views_in
from forensics.store.segments import Rows
from forensics.store.side_by_side import SideBySide
from forensics.support.signals import cancelled_on_signal

if TYPE_CHECKING:
    from forensics.store.frames import Frames

Row = dict[str, Any]
T = TypeVar("T")
R = TypeVar("R")

MEMORY_LIMIT = "4GiB"
_ROWS_AT_A_TIME = 64
_BATCH_NUMBERS = count(1)
_BATCHES_TO_AN_ENGINE = 25
"""DuckDB grows larger and slower with each database that it has detached, and `watch` runs for days."""


class Warehouse:
    def __init__(self, content: "Rows | Frames", locked_down: bool = False) -> None:
        """Starting DuckDB takes as long as four rules, so warehouses share one. Untrusted SQL gets its own."""
        self._built: set[str] = set()
        self._is_locked_down = self._keeps_to_one_connection = locked_down
        with ExitStack() as stack:
            connect_to_it = partial(connect, threads=1) if locked_down else stack.enter_context(_in_the_shared_engine())
            self.connection: Connection = stack.enter_context(connect_to_it())
            self._threads = stack.enter_context(closing(SideBySide(connect_to_it)))
            if isinstance(content, Rows):
                load_rows(self.connection, content, "TABLE")
                self.connection.execute("DROP SCHEMA IF EXISTS stored CASCADE")
            else:
                for name, frame in content.items():
                    load_frame(self.connection, name, frame.drop("unit", strict=False))
            self._close = stack.pop_all().close

    def __enter__(self) -> "Warehouse":
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def build(self, views: Iterable[str]) -> None:
        """Each view is computed once, however many rules read it."""
        needs: dict[str, list[str]] = {}
        wanted = list(views)
        while wanted:
            if (name := wanted.pop()) not in self._built and name not in needs:
                needs[name] = [view for view in views_in(queries("views")[name].sql) if view not in self._built]
                wanted += needs[name]
        self._built.update(self._run(self._build_one, needs))

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """For a function that calls `select`. Several run at once."""
        results = self._run(lambda n: function(items[n]), dict.fromkeys(range(len(items)), ()))
        return [results[n] for n in range(len(items))]

    def set_variable(self, name: str, expression: str, *parameters: object) -> None:
        self._keeps_to_one_connection = True  # no other would see the variable
        self.connection.execute(f"SET VARIABLE {name} = {expression}", parameters)

    def _run(self, work: Callable[[T], R], needs: Mapping[T, Iterable[T]]) -> dict[T, R]:
        if self._keeps_to_one_connection:
            return {key: work(key) for key in TopologicalSorter(needs).static_order()}
        return self._threads.run(work, needs)

    def _build_one(self, view: str) -> None:
        self._execute(f"CREATE TABLE {view} AS\n{queries('views')[view].sql}")

    def _execute(self, sql: str, parameters: Mapping[str, object] | None = None) -> Connection:
        return (self._threads.connection or self.connection).execute(_parsed(sql), dict(parameters or {}) or None)

    def frames(self) -> "Frames":
        import polars as pl

        return {table: pl.DataFrame(self.connection.table(table)) for table in TABLES}

    def lock(self) -> None:
        """No file, extension or network from here on, and no way to turn them back on."""
        assert self._is_locked_down, "it would lock every warehouse"
        self.connection.execute(
            f"SET memory_limit = '{MEMORY_LIMIT}'; SET enable_external_access = false; SET lock_configuration = true"
        )

    def select(self, sql: str, parameters: Mapping[str, object] | None = None) -> list[Row]:
        """For our own SQL."""
        result = self._execute(sql, parameters)
        names = [column[0] for column in result.description]
        return list(map(dict, map(zip, repeat(names), result.fetchall())))

    def select_untrusted(
        self, sql: str, parameters: Mapping[str, object], seconds: float
    ) -> Generator[Row, None, None]:
        """Row by row, so that the caller can stop a huge result.

        The transaction is what stops a write: DuckDB counts a `DELETE` inside `WITH` as a `SELECT`.
        """
        timer = threading.Timer(seconds, self.connection.interrupt)
        self.connection.execute("BEGIN TRANSACTION READ ONLY")
        try:
            timer.start()
            with cancelled_on_signal(self.connection.interrupt):
                result = self.connection.execute(sql, dict(parameters) or None)
                names = [column[0] for column in result.description]
                while rows := result.fetchmany(_ROWS_AT_A_TIME):
                    yield from (dict(zip(names, row, strict=True)) for row in rows)
        finally:
            timer.cancel()
            self.connection.execute("ROLLBACK")


@cache
def _shared_engine() -> Connection:
    return connect(threads=1)


@contextmanager
def _in_the_shared_engine() -> Iterator[Callable[[], Connection]]:
    """Gives the means to connect to a new database."""
    number = next(_BATCH_NUMBERS)
    if number % _BATCHES_TO_AN_ENGINE == 0:
        _shared_engine.cache_clear()
    engine, name = _shared_engine(), f"batch_{number}"  # held here, since it may be replaced before this batch ends
    with engine.cursor() as connection:
        connection.execute(f"ATTACH ':memory:' AS {name}")
        try:
            yield lambda: engine.cursor().execute(f"SET search_path = '{name}.main,memory.main'")
        finally:
            connection.execute(f"DETACH {name}")


@lru_cache(maxsize=256)
def _parsed(sql: str) -> duckdb.Statement:
    """Every batch runs the same statements, and parsing is a sixth of their fixed cost."""
    with _shared_engine().cursor() as connection:
        (statement,) = connection.extract_statements(sql)
    return statement
