"""An export: a folder with one Parquet file for each table and view."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import duckdb

from forensics.errors import ForensicsError
from forensics.query.sql import Queried, database, in_order, table_names
from forensics.scanning.scan import Scan
from forensics.store.connection import Connection, parquet_path
from forensics.support.files import write_files

_FIRST_COLUMNS_OF_EVENTS = ["event_id", "session_id", "log_id", "source_id"]


def is_export(folder: Path) -> bool:
    return os.path.isfile(folder / "events.parquet")


def exports_among(paths: Sequence[str]) -> list[Path] | None:
    """None if the paths are those of logs. A folder that holds exports and nothing else stands for them."""
    found = {path: _exports_at(Path(path)) for path in paths}
    exports = {export.resolve(): export for own in found.values() for export in own}
    if exports and (others := [path for path, own in found.items() if not own]):
        first = next(iter(exports.values()))
        raise ForensicsError(f"{first} is an export, which can only be queried with other exports. {others[0]} is not.")
    return list(exports.values()) or None


def _exports_at(folder: Path) -> list[Path]:
    if is_export(folder):
        return [folder]
    with suppress(OSError, ValueError):
        if all(map(is_export, entries := sorted(e for e in folder.iterdir() if not e.name.startswith(".")))):
            return entries
    return []


def owned_by(scan: Scan, owner: str) -> Scan:
    if len(owners := {session.owner for session in scan.sessions} - {None}) > 1:
        raise ForensicsError(f"--owner names one person, and these are the logs of {len(owners)}.")
    return replace(
        scan,
        findings=[replace(finding, owner=owner) for finding in scan.findings],
        sessions=[replace(session, owner=owner) for session in scan.sessions],
        tool_failures=[replace(failure, owner=owner) for failure in scan.tool_failures],
    )


def write_export(source: Queried, folder: Path) -> list[Path]:
    """It replaces an earlier export in the folder, and no other file."""
    with database(source, table_names()) as connection:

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
