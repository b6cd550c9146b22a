"""An export: a folder with one Parquet file for each table and view."""

from collections.abc import Sequence
from pathlib import Path

import duckdb

from forensics.errors import ForensicsError
from forensics.query.sql import database, in_order, table_names
from forensics.scanning.scan import Scan
from forensics.store.connection import Connection, parquet_path
from forensics.support.files import write_files

_FIRST_COLUMNS_OF_EVENTS = ["event_id", "session_id", "log_id", "source_id"]


def export_among(paths: Sequence[str]) -> Path | None:
    exports = [Path(path) for path in paths if (Path(path) / "events.parquet").is_file()]
    if exports and len(paths) > 1:
        raise ForensicsError(f"{exports[0]} is an export, which can only be queried by itself.")
    return exports[0] if exports else None


def write_export(scan: Scan, folder: Path) -> list[Path]:
    """It replaces an earlier export in the folder, and no other file."""
    with database(scan, table_names()) as connection:

        def is_exported(file: Path) -> bool:
            holds_an_export = _columns(connection, folder / "events.parquet")[:4] == _FIRST_COLUMNS_OF_EVENTS
            columns = set(_columns(connection, file))  # an earlier release wrote fewer
            return holds_an_export and bool(columns) and columns <= set(connection.table(file.stem).columns)

        with write_files(folder, may_replace=is_exported) as draft:
            for name in table_names():
                in_order(connection, name).to_parquet(str(draft / f"{name}.parquet"), compression="zstd")
    return [folder / f"{name}.parquet" for name in table_names()]


def _columns(connection: Connection, file: Path) -> list[str]:
    """Empty if it is missing, or is not Parquet."""
    try:
        return connection.sql(f"FROM read_parquet({parquet_path(str(file))}, hive_partitioning = false)").columns
    except duckdb.Error:
        return []
