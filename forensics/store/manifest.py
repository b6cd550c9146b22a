"""The index's SQLite file. No failure here ever fails a scan, or changes its result."""

import os
import re
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

_CODES_OF_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_VALUES_AT_A_TIME = 500
_LAYOUT = """
PRAGMA auto_vacuum = FULL;
PRAGMA secure_delete = ON;
PRAGMA synchronous = OFF;
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS segments (name TEXT PRIMARY KEY, checksum INTEGER NOT NULL);
-- `stamp` is NULL once a newer reading has replaced the unit. Its rows stay in the segment until that is rewritten.
CREATE TABLE IF NOT EXISTS units (
    key INTEGER PRIMARY KEY, stamp TEXT UNIQUE, code TEXT NOT NULL, events INTEGER NOT NULL, reading BLOB,
    segment TEXT REFERENCES segments ON DELETE CASCADE
);
CREATE TABLE IF NOT EXISTS holdings (
    key INTEGER NOT NULL REFERENCES units ON DELETE CASCADE,
    origin BLOB NOT NULL, name BLOB NOT NULL, size INTEGER NOT NULL, stamp TEXT NOT NULL, read_at INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS judgements (
    key INTEGER NOT NULL REFERENCES units ON DELETE CASCADE, rules TEXT NOT NULL, judgement BLOB NOT NULL,
    UNIQUE (key, rules)
);
CREATE TABLE IF NOT EXISTS files (
    path BLOB PRIMARY KEY, origin BLOB NOT NULL, stamp TEXT NOT NULL, outline BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS units_by_segment ON units (segment);
CREATE INDEX IF NOT EXISTS holdings_by_key ON holdings (key);
CREATE INDEX IF NOT EXISTS holdings_by_name ON holdings (name);
-- Fails on a manifest of another layout, which is then made anew.
SELECT read_at FROM holdings LIMIT 0;
"""
# The tag tells backup programs, and our own scans, to pass the folder by.
_CACHE_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"
_TAG_FILE, _MANIFEST_FILE = "CACHEDIR.TAG", "manifest.sqlite"
_OWN_FILE = re.compile(r"CACHEDIR\.TAG|manifest\.sqlite(?:-journal)?|lock|[0-9a-f]{16}\.[a-z]+\.parquet")


class Manifest:
    def __init__(self, folder: Path, enabled: bool) -> None:
        self._folder, self._path = folder, folder / _MANIFEST_FILE
        self._connection: sqlite3.Connection | None = None
        self.trouble: str | None = None
        if enabled:
            self._open(may_rebuild=True)

    def __bool__(self) -> bool:
        return self._connection is not None

    def select(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        if not self._connection:
            return []
        try:
            if not self._connection.in_transaction:
                self._connection.execute("BEGIN")  # one lock for many look-ups, until `release`
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            self._recover(error, may_rebuild=True)
            return []

    def select_among(self, sql: str, values: Sequence[object], *others: object) -> Iterator[Any]:
        """`sql` ends with `IN`. One statement for many values is several times quicker than one for each."""
        for start in range(0, len(values), _VALUES_AT_A_TIME):
            some = values[start : start + _VALUES_AT_A_TIME]
            yield from self.select(f"{sql} ({', '.join('?' * len(some))})", (*others, *some))

    def release(self) -> None:
        """Lets other scans write again."""
        if self._connection:
            self._connection.rollback()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which only one process has at a time. A failure in it is kept in `trouble`."""
        connection = self._connection
        assert connection is not None
        try:
            connection.rollback()
            with suppress(sqlite3.OperationalError):  # the first statement that writes then meets the same trouble
                connection.execute("BEGIN IMMEDIATE")
            if not connection.in_transaction:
                connection.execute("BEGIN")
            yield connection
            connection.commit()
        except (OSError, sqlite3.Error) as error:
            self._recover(error, may_rebuild=True)
        finally:
            self.release()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _open(self, may_rebuild: bool) -> None:
        try:
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            if any(self._folder.iterdir()) and not own_files(self._folder):
                raise FileExistsError(0, "it holds files that are not ours. Set FORENSICS_CACHE_DIR to another folder")
            _require_private(self._folder)
            if not self._path.exists():
                write_privately(self._folder / _TAG_FILE, _CACHE_TAG.encode())
                self._path.touch(mode=0o600)
            _require_private(self._path)
            self._connection = sqlite3.connect(self._path, timeout=10, isolation_level=None)
            self._connection.executescript(_LAYOUT)
        except (OSError, sqlite3.Error) as error:
            self._recover(error, may_rebuild)

    def _recover(self, error: Exception, may_rebuild: bool) -> None:
        self.close()
        primary_code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if isinstance(error, sqlite3.Error) and primary_code in _CODES_OF_DAMAGE and may_rebuild:
            for suffix in ("", "-journal"):
                with suppress(OSError):
                    os.unlink(f"{self._path}{suffix}")
            self._open(may_rebuild=False)
        else:
            self.trouble = f"The cache at {self._folder} is not being used: {getattr(error, 'strerror', error)}."


def own_files(folder: Path) -> list[Path]:
    """The only files that may be deleted, the tag last. There are none in a folder that was never an index."""
    names = os.listdir(folder) if folder.is_dir() else []
    own = sorted(filter(_OWN_FILE.fullmatch, names), key=_TAG_FILE.__eq__)
    is_index = _TAG_FILE in own and (_MANIFEST_FILE in own or len(own) == len(names))
    return [folder / name for name in own] if is_index else []


def with_checksum(value: object, stamp: str) -> bytes:
    """MessagePack behind a checksum, since SQLite does not notice a changed byte."""
    body = msgspec.msgpack.encode(value)
    return _checksum(body, stamp) + body


def if_intact(data: object, stamp: str, shape: "msgspec.msgpack.Decoder[T]") -> T | None:
    """None if it is damaged, or was stored for another stamp."""
    return shape.decode(body) if type(data) is bytes and data[:4] == _checksum(body := data[4:], stamp) else None


def write_privately(path: str | Path, data: bytes) -> None:
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)


def _checksum(body: bytes, stamp: str) -> bytes:
    return zlib.crc32(body, zlib.crc32(stamp.encode())).to_bytes(4)


def _require_private(path: Path) -> None:
    """The index holds prompts, and findings that a scan gives as its own."""
    status = path.stat()
    if not hasattr(os, "getuid"):
        return
    if status.st_uid != os.getuid() or status.st_mode & 0o022:
        raise PermissionError(0, "another user can write to it")
    if status.st_mode & 0o077:
        path.chmod(status.st_mode & 0o700)
