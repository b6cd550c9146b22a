"""Where rows are kept. A segment is the three tables of one batch as Parquet, and it never changes."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

EVENTS_PER_BATCH = 150_000


class UnitRows(NamedTuple):
    """One unit's rows in a segment: those whose `unit` is `key`. Its ids of each sort are consecutive."""

    key: int
    first_event: int
    events: int
    first_log: int
    logs: int
    first_source: int
    sources: int


@dataclass(frozen=True, eq=False)
class Segment:
    parquet: dict[str, bytes]
    """By table."""

    @property
    def checksum(self) -> int:
        return checksum_of(self.parquet[table] for table in sorted(self.parquet))


@dataclass(frozen=True)
class Rows:
    """Some units' rows, wherever they are. Loaded, they are numbered from 0 in the order of the units."""

    units: Sequence[tuple[UnitRows, Segment | str]]
    """Each with its segment, which is in memory or is the common prefix of its files' paths."""
    sessions: Sequence[str] | None = None
    """If only some of the units' sessions are wanted."""

    def batches(self) -> "Iterator[Rows]":
        """Splits the units into groups that fit in memory."""
        start = events = 0
        for end, (unit, _) in enumerate(self.units, 1):
            events += unit.events
            if events >= EVENTS_PER_BATCH or end == len(self.units):
                yield Rows(self.units[start:end], self.sessions)
                start, events = end, 0


def file_of(segment_path: str, table: str) -> str:
    return f"{segment_path}.{table}.parquet"


def checksum_of(contents: Iterable[bytes]) -> int:
    checksum = 0
    for content in contents:
        checksum = zlib.crc32(content, checksum)
    return checksum
