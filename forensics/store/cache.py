"""A disposable store of what earlier scans worked out. No failure here ever fails a scan, or changes its result."""

import os
import pickle
import sqlite3
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

CACHE_FILE = "verdicts.sqlite"
_KEPT_FOR_SECONDS = 30 * 86_400
_CODES_OF_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_LAYOUT = """
CREATE TABLE IF NOT EXISTS entries (
    name BLOB PRIMARY KEY, stamp BLOB NOT NULL, body BLOB NOT NULL, checksum INTEGER NOT NULL, written INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS entries_by_age ON entries (written);
"""


def cache_folder() -> Path:
    return Path(os.environ.get("FORENSICS_CACHE_DIR") or platformdirs.user_cache_dir("session-forensics"))


class Cache:
    """One entry for each name. An entry is returned only if its stamp is the one asked for and its checksum holds."""

    def __init__(self, enabled: bool = True) -> None:
        self._path = cache_folder() / CACHE_FILE
        self._connection: sqlite3.Connection | None = None
        self._pending: list[tuple[bytes, bytes, bytes, int, int]] = []
        self.trouble: str | None = None
        if enabled:
            self._open(may_rebuild=True)

    def __enter__(self) -> "Cache":
        return self

    def __exit__(self, *_: object) -> None:
        self.flush()
        self._close()

    def get(self, name: str, stamp: str) -> Any:
        if not (self._connection and stamp):
            return None
        key, wanted = os.fsencode(name), os.fsencode(stamp)
        try:
            if not self._connection.in_transaction:
                self._connection.execute("BEGIN")  # one lock for all look-ups, until the next flush
            row = self._connection.execute(
                "SELECT body, checksum FROM entries WHERE name = ? AND stamp = ?", (key, wanted)
            ).fetchone()
        except sqlite3.Error as error:
            self._recover(error, may_rebuild=True)
            return None
        if row is None or type(row[0]) is not bytes or row[1] != _checksum(key, wanted, row[0]):
            return None
        return pickle.loads(row[0])

    def put(self, name: str, stamp: str, value: object) -> None:
        if self._connection and stamp:
            key, given, body = os.fsencode(name), os.fsencode(stamp), pickle.dumps(value)
            self._pending.append((key, given, body, _checksum(key, given, body), int(time.time())))

    def flush(self) -> None:
        pending, self._pending = self._pending, []
        if self._connection:
            try:
                self._connection.rollback()
                if not pending:
                    return
                with self._connection:
                    self._connection.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", pending)
                    self._connection.execute(
                        "DELETE FROM entries WHERE written < ?", (time.time() - _KEPT_FOR_SECONDS,)
                    )
            except sqlite3.Error as error:
                self._recover(error, may_rebuild=True)

    def _open(self, may_rebuild: bool) -> None:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            status = self._path.stat()
            if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022):
                raise PermissionError("another user can write to it")  # and it holds pickles
            self._connection = sqlite3.connect(self._path, timeout=5)
            self._connection.executescript("PRAGMA synchronous = OFF;" + _LAYOUT)
        except (OSError, sqlite3.Error) as error:
            self._recover(error, may_rebuild)

    def _recover(self, error: Exception, may_rebuild: bool) -> None:
        self._close()
        primary_code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if isinstance(error, sqlite3.Error) and primary_code in _CODES_OF_DAMAGE and may_rebuild:
            for suffix in ("", "-journal"):
                with suppress(OSError):
                    os.unlink(f"{self._path}{suffix}")
            self._open(may_rebuild=False)
        else:
            self.trouble = f"The cache at {self._path} is not being used: {error}."

    def _close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None


def _checksum(key: bytes, stamp: bytes, body: bytes) -> int:
    return zlib.crc32(body, zlib.crc32(key + stamp))
