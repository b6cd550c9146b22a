"""Batches share a DuckDB, which a process that runs for long replaces now and then."""

from helpers import LOST, only

import forensics
from forensics.query.tables import rows_of
from forensics.store.warehouse import Warehouse


def test_an_engine_is_replaced_and_a_batch_that_is_open_on_it_goes_on_working():
    scan = forensics.scan(LOST, select=["message-lost"], cache=False)
    with rows_of(scan) as rows, Warehouse(rows) as first:
        name = only(first.select("SELECT database_name FROM duckdb_tables() WHERE table_name = 'events'"))

        def next_batch_shares_its_engine():
            with Warehouse({}) as later:
                return name in later.select("SELECT database_name FROM duckdb_databases()")

        assert not all(next_batch_shares_its_engine() for _ in range(100))
        first.build(["messages"])
        assert len(first.select("FROM messages")) == len(forensics.sql("FROM messages", scan)) > 0
