"""Keeps the index small, and removes the text of logs that were changed or deleted."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from forensics.model.places import Source
from forensics.store.index import Index, index_folder
from forensics.store.manifest import own_files
from forensics.store.segments import EVENTS_PER_BATCH

_SMALL_SEGMENT_EVENTS = 10_000
_MOST_SMALL_SEGMENTS = 24


class Usage(NamedTuple):
    path: str
    bytes: int
    logs: int


@dataclass
class _SegmentUse:
    name: str
    checksum: int
    live_keys: list[int] = field(default_factory=list)
    live_events: int = 0
    dead_events: int = 0
    holds_forgotten_text: bool = False


def tidy(index: Index, scanned: Collection[Source], code: str) -> None:
    """`scanned` are the sources of the scan that has just ended, and `code` is the readers' stamp."""
    if not index.manifest:
        return
    forgotten, gone_files = _outdated(index, scanned)
    forgotten |= {key for (key,) in index.manifest.select("SELECT key FROM units WHERE code <> ?", (code,))}
    uses = _segment_uses(index, forgotten)
    leftovers = index.manifest.select("SELECT 1 FROM units WHERE stamp IS NULL AND segment IS NULL LIMIT 1")
    index.manifest.release()
    if index.manifest and (forgotten or gone_files or leftovers):
        with index.manifest.writing() as database:
            keys = [(key,) for key in forgotten]
            database.executemany("DELETE FROM judgements WHERE key = ?", keys)
            database.executemany("UPDATE units SET stamp = NULL, reading = NULL WHERE key = ?", keys)
            database.execute("DELETE FROM units WHERE stamp IS NULL AND segment IS NULL")
            database.executemany("DELETE FROM files WHERE origin = ?", [(origin,) for origin in gone_files])
    for group in _groups_to_rewrite(uses):
        _rewrite(index, group)
    _delete_unlisted_files(index)


def usage() -> Usage:
    folder = index_folder()
    if not (files := own_files(folder)):
        return Usage(str(folder), 0, 0)
    with Index() as index:
        query = "SELECT count(DISTINCT origin) FROM holdings JOIN units USING (key) WHERE events > 0"
        counts = index.manifest.select(query)
    return Usage(str(folder), sum(file.stat().st_size for file in files), counts[0][0] if counts else 0)


def clear() -> None:
    """Only what is ours: `FORENSICS_CACHE_DIR` may name a folder that holds other things."""
    if files := own_files(folder := index_folder()):
        for file in files:
            file.unlink(missing_ok=True)
        with suppress(OSError):  # it holds something else too
            folder.rmdir()


def _outdated(index: Index, scanned: Collection[Source]) -> tuple[set[int], set[bytes]]:
    """The units whose logs have changed since they were read, and the files that are gone.

    Any change may be a secret that was edited out, even if the log has grown.
    """
    current = {source.name.encode(): (source.size, source.stamp) for source in scanned}
    origins = {os.fsencode(source.origin) for source in scanned}
    holdings = index.manifest.select("SELECT key, origin, name, size, stamp, read_at FROM holdings")
    known = {row[1] for row in holdings} | {origin for (origin,) in index.manifest.select("SELECT origin FROM files")}
    changed_at = {origin: _last_change(origin) for origin in known - origins}

    def is_outdated(origin: bytes, name: bytes, size: int, stamp: str, read_at: int) -> bool:
        if origin in origins:
            return current.get(name) != (size, stamp) or (not stamp and read_at != index.opened_at)
        return (changed := changed_at[origin]) is None or changed > read_at

    gone = {origin for origin, changed in changed_at.items() if changed is None}
    return {key for key, *holding in holdings if is_outdated(*holding)}, gone


def _last_change(file: bytes) -> int | None:
    """None if it is gone. A database is changed through its write-ahead log."""
    try:
        statuses = [os.stat(file)]
    except OSError:
        return None
    with suppress(OSError):
        statuses.append(os.stat(file + b"-wal"))
    return max(max(status.st_mtime_ns, status.st_ctime_ns) for status in statuses)


def _segment_uses(index: Index, forgotten: set[int]) -> list[_SegmentUse]:
    uses = {name: _SegmentUse(name, checksum) for name, checksum in index.manifest.select("SELECT * FROM segments")}
    for key, is_live, events, name in index.manifest.select(
        "SELECT key, stamp IS NOT NULL, events, segment FROM units"
    ):
        if use := uses.get(name):
            use.holds_forgotten_text |= key in forgotten
            if is_live and key not in forgotten:
                use.live_keys.append(key)
                use.live_events += events
            else:
                use.dead_events += events
    return list(uses.values())


def _groups_to_rewrite(uses: list[_SegmentUse]) -> Iterator[list[_SegmentUse]]:
    small = [use for use in uses if 0 < use.live_events < _SMALL_SEGMENT_EVENTS]
    crowded = {use.name for use in small} if len(small) > _MOST_SMALL_SEGMENTS else set()
    group: list[_SegmentUse] = []
    for use in uses:
        if use.holds_forgotten_text or use.dead_events > use.live_events or use.name in crowded:
            if sum(member.live_events for member in group) + use.live_events > EVENTS_PER_BATCH and group:
                yield group
                group = []
            group.append(use)
    if group:
        yield group


def _rewrite(index: Index, group: list[_SegmentUse]) -> None:
    """The live rows of these segments become one new segment."""
    undamaged = [(h, segment) for h in group if h.live_keys and (segment := index.segment(h.name, h.checksum))]
    keys, merged = [key for use, _ in undamaged for key in use.live_keys], None
    if keys:
        from forensics.store.frames import to_frames, to_segment  # most scans end without loading polars

        merged = to_segment(to_frames((segment for _, segment in undamaged), keys))
    if index.manifest:
        with index.manifest.writing() as database:
            if merged:
                name = index.add_segment(database, merged)
                database.executemany("UPDATE units SET segment = ? WHERE key = ?", [(name, key) for key in keys])
            database.executemany("DELETE FROM segments WHERE name = ?", [(use.name,) for use in group])
            database.execute(
                "DELETE FROM segments WHERE name NOT IN (SELECT segment FROM units WHERE segment NOT NULL)"
            )


def _delete_unlisted_files(index: Index) -> None:
    """If another process is reading segments, a later scan does it."""
    listed = {name for (name,) in index.manifest.select("SELECT name FROM segments")}
    index.manifest.release()
    segments = (file for file in own_files(index.folder) if file.suffix == ".parquet")
    unlisted = [file for file in segments if file.name.partition(".")[0] not in listed]
    if unlisted and index.manifest:
        with index.segment_files_locked(to_delete=True) as is_locked, index.manifest.writing() as database:
            database.execute("DELETE FROM segments WHERE 0")  # a write, so that no other scan is adding a segment
            listed = {name for (name,) in database.execute("SELECT name FROM segments")}
            for file in unlisted if is_locked else ():
                if file.name.partition(".")[0] not in listed:
                    file.unlink(missing_ok=True)
