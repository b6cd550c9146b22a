"""What earlier scans read and concluded, so that a log is read once. It is disposable, and for its owner alone.

A unit's reading is stamped with its files and the readers' code, and each judgement of it with the rules. So a changed
rule reads no log.
"""

import os
import secrets
import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

import platformdirs
from msgspec.msgpack import Decoder

from forensics.model.places import Source
from forensics.store.manifest import Manifest, if_intact, with_checksum, write_privately
from forensics.store.schema import TABLES
from forensics.store.segments import Segment, UnitRows, file_of

T = TypeVar("T")

_JUDGEMENTS_KEPT = 4


def cache_folder() -> Path:
    return Path(os.environ.get("FORENSICS_CACHE_DIR") or platformdirs.user_cache_dir("session-forensics")).absolute()


def index_folder() -> Path:
    return cache_folder() / "index"


class Entry(NamedTuple):
    """One unit of a segment that is being added."""

    sources: Sequence[Source]
    rows: UnitRows
    stamp: str | None
    """None if the reading must not be used again."""
    reading: object


class Index:
    def __init__(self, enabled: bool = True) -> None:
        self.folder, self.opened_at = index_folder(), time.time_ns()
        self.manifest = Manifest(self.folder, enabled)

    def __enter__(self) -> "Index":
        return self

    def __exit__(self, *_: object) -> None:
        self.manifest.close()

    def outlines(self, stamps: Mapping[str, str], shape: type[T]) -> dict[str, T | None]:
        """`stamps` and the result are by path. Like the next two, it gives None for what is damaged."""
        paths, decoder = [path.encode() for path in stamps], Decoder(shape)
        rows = self.manifest.select_among("SELECT path, outline FROM files WHERE path IN", paths)
        return {(path := name.decode()): if_intact(data, path + stamps[path], decoder) for name, data in rows}

    def readings(self, stamps: Sequence[str], shape: type[T]) -> dict[str, T | None]:
        decoder = Decoder(shape)
        rows = self.manifest.select_among("SELECT stamp, reading FROM units WHERE stamp IN", stamps)
        return {stamp: if_intact(data, stamp, decoder) for stamp, data in rows}

    def judgements(self, keys: Sequence[int], rules: str, shape: type[T]) -> dict[int, T | None]:
        decoder = Decoder(shape)
        rows = self.manifest.select_among(
            "SELECT key, judgement FROM judgements WHERE rules = ? AND key IN", keys, rules
        )
        return {key: if_intact(data, f"{key}/{rules}", decoder) for key, data in rows}

    def add_outlines(self, outlines: Sequence[tuple[Source, str, object]]) -> None:
        rows = [
            (f.path.encode(), os.fsencode(f.origin), stamp, with_checksum(o, f.path + stamp))
            for f, stamp, o in outlines
        ]
        if rows and self.manifest:
            with self.manifest.writing() as database:
                database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", rows)

    def add_units(self, segment: Segment, entries: Sequence[Entry], code: str) -> bool:
        """Returns whether the index has the segment now."""
        is_stored = False
        if self.manifest:
            with self.manifest.writing() as database:
                name = self.add_segment(database, segment) if any(entry.rows.events for entry in entries) else None
                _add_units(database, entries, name, code, self.opened_at)
                database.commit()
                is_stored = True
        return is_stored

    def add_judgements(self, judgements: dict[int, object], rules: str) -> None:
        if judgements and self.manifest:
            with self.manifest.writing() as database:
                database.executemany(
                    "INSERT OR REPLACE INTO judgements SELECT key, ?, ? FROM units WHERE key = ? AND stamp IS NOT NULL",
                    [(rules, with_checksum(value, f"{key}/{rules}"), key) for key, value in judgements.items()],
                )

    def drop_old_judgements(self, keys: Collection[int]) -> None:
        if keys and self.manifest:
            with self.manifest.writing() as database:
                database.executemany(
                    "DELETE FROM judgements WHERE rowid IN"
                    " (SELECT rowid FROM judgements WHERE key = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                    [(key, _JUDGEMENTS_KEPT) for key in keys],
                )

    def add_segment(self, database: sqlite3.Connection, segment: Segment) -> str:
        """Within a transaction, so that no other process takes the new files for leftovers."""
        name = secrets.token_hex(8)
        database.execute("INSERT INTO segments VALUES (?, ?)", (name, segment.checksum))
        for table, content in segment.parquet.items():
            write_privately(file_of(str(self.folder / name), table), content)
        return name

    def segment(self, name: str, checksum: int) -> Segment | None:
        """None if it is missing or damaged, in which case the units in it are forgotten."""
        with suppress(OSError):
            segment = Segment({table: Path(file_of(str(self.folder / name), table)).read_bytes() for table in TABLES})
            if segment.checksum == checksum:
                return segment
        if self.manifest:
            with self.manifest.writing() as database:
                database.execute("DELETE FROM segments WHERE name = ?", (name,))
        return None

    @contextmanager
    def segments_of(self, keys: Collection[int]) -> Iterator[dict[int, str]]:
        """The paths of the undamaged segments that hold these units. None of them is deleted while the block runs."""
        with ExitStack() as stack:
            found: dict[int, str] = {}
            if keys and self.manifest and stack.enter_context(self.segment_files_locked(to_delete=False)):
                query = "SELECT key, name, checksum FROM units JOIN segments ON name = segment WHERE key IN"
                holders = {row[0]: row[1:] for row in self.manifest.select_among(query, list(keys))}
                self.manifest.release()
                undamaged = {holder for holder in set(holders.values()) if self.segment(*holder)}
                found = {key: str(self.folder / holder[0]) for key, holder in holders.items() if holder in undamaged}
            yield found

    @contextmanager
    def segment_files_locked(self, to_delete: bool) -> Iterator[bool]:
        """Readers share this lock, and deleting needs it alone. An empty database is such a lock on every platform."""
        with ExitStack() as stack:
            try:
                # Closing any descriptor of a file drops the process's locks on it, so it is opened only to create it.
                if not (lock := self.folder / "lock").exists():
                    lock.touch(mode=0o600)
                connection = sqlite3.connect(lock, timeout=0 if to_delete else 10, isolation_level=None)
                stack.enter_context(closing(connection)).execute("BEGIN EXCLUSIVE" if to_delete else "BEGIN")
                connection.execute("SELECT * FROM sqlite_master").fetchall()
                is_locked = True
            except (OSError, sqlite3.Error):
                is_locked = False
            yield is_locked


def _add_units(
    database: sqlite3.Connection, entries: Sequence[Entry], segment: str | None, code: str, read_at: int
) -> None:
    held = [(entry.rows.key, source) for entry in entries for source in entry.sources]
    if database.execute("SELECT 1 FROM holdings LIMIT 1").fetchall():
        names, replaced = [(source.name.encode(),) for _, source in held], "SELECT key FROM holdings WHERE name = ?"
        database.executemany(f"DELETE FROM judgements WHERE key IN ({replaced})", names)
        database.executemany(f"UPDATE units SET stamp = NULL, reading = NULL WHERE key IN ({replaced})", names)
    database.executemany(
        "INSERT INTO units VALUES (?, ?, ?, ?, ?, ?)",
        [
            (rows.key, stamp, code, rows.events, stamp and with_checksum(read, stamp), segment if rows.events else None)
            for _, rows, stamp, read in entries
        ],
    )
    database.executemany(
        "INSERT INTO holdings VALUES (?, ?, ?, ?, ?, ?)",
        [(key, os.fsencode(s.origin), s.name.encode(), s.size, s.stamp, read_at) for key, s in held],
    )
