"""Turns logs into the columns of the three tables, and those into a segment."""

import io
import re
import secrets
from collections.abc import Collection, Iterable, Sequence
from itertools import repeat
from operator import attrgetter
from typing import Any

import orjson
import polars as pl

from forensics.model.events import COMMAND_TEXT, MESSAGE_TEXT, SHORT_TEXT, Event, Log
from forensics.model.places import Source
from forensics.store.schema import TABLES, Column
from forensics.store.segments import Segment, UnitRows

Frames = dict[str, pl.DataFrame]

_TYPES: dict[str, Any] = {
    "BIGINT": pl.Int64,
    "DOUBLE": pl.Float64,
    "VARCHAR": pl.String,
    "BOOLEAN": pl.Boolean,
    "TIMESTAMP": pl.Int64,
    "VARCHAR[]": pl.List(pl.String),
    "BIGINT[]": pl.List(pl.Int64),
}
_DRIVE = re.compile(r"\A[a-z]:")  # one program on Windows writes C: where another writes c:
_UNIT = Column("unit", "BIGINT", "Whose row it is, in a segment.")
_LONGEST_TEXT = (
    pl.when(pl.col("kind").str.starts_with("message_"))
    .then(MESSAGE_TEXT)
    .when(pl.col("kind").is_in(["tool_called", "file_patched"]))
    .then(COMMAND_TEXT)
    .otherwise(SHORT_TEXT)
)
_FROM_PLACE = {
    "seq": "seq",
    "line": "line",
    "byte_offset": "offset",
    "time": "time",
    "record_id": "record_id",
    "record_version": "version",
    "stored_row": "row",
}


class Batch:
    """Gathers the logs of whole units."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self._logs: list[dict[str, Any]] = []
        self._sources: list[dict[str, Any]] = []
        self._source_of_event: list[int] = []
        self._log_of_event: list[int] = []

    def add(self, sources: Sequence[Source], logs: Sequence[Log]) -> UnitRows:
        """`logs` are sorted by session, the richest first."""
        key, first_event, first_log, first_source = secrets.randbits(63), *self._counts()
        used = {source for log in logs for source in log.sources}
        ids = {source: id for id, source in enumerate((s for s in sources if s in used), first_source)}
        self._sources += (
            {"source_id": id, "path": source.path, "bytes": source.size, "part": source.part, "unit": key}
            for source, id in ids.items()
        )
        for log, previous in zip(logs, [None, *logs], strict=False):
            self._log_of_event += repeat(len(self._logs), len(log.events))
            if len(log.sources) == 1:
                self._source_of_event += repeat(ids[log.sources[0]], len(log.events))
            else:
                self._source_of_event += (ids[event.place.source] for event in log.events)
            self._logs.append(
                vars(log)
                | {
                    "log_id": len(self._logs),
                    "is_primary": previous is None or previous.session_id != log.session_id,
                    "project": log.project and _DRIVE.sub(lambda drive: drive[0].upper(), log.project),
                    "shows": sorted(log.shows),
                    "richness": int(log.richness),
                    "source_ids": [ids[source] for source in log.sources],
                    "unit": key,
                }
            )
            self.events += log.events
        events, logs_now, _ = self._counts()
        return UnitRows(key, first_event, events - first_event, first_log, logs_now - first_log, first_source, len(ids))

    def frames(self) -> Frames:
        logs, sources = _frame("logs", self._logs), _frame("sources", self._sources)
        return {"events": self._events(logs), "logs": logs, "sources": sources}

    def _counts(self) -> tuple[int, int, int]:
        return len(self.events), len(self._logs), len(self._sources)

    def _events(self, logs: pl.DataFrame) -> pl.DataFrame:
        places, log_ids = [event.place for event in self.events], pl.Series(self._log_of_event, dtype=pl.Int64)
        given = {
            "event_id": pl.int_range(len(places), eager=True),
            "log_id": log_ids,
            "session_id": logs["session_id"].gather(log_ids),
            "unit": logs["unit"].gather(log_ids),
            "source_id": pl.Series(self._source_of_event, dtype=pl.Int64),
            "full_text": pl.repeat(None, len(places), dtype=pl.String, eager=True),
        }

        def series(column: Column) -> pl.Series:
            if column.name in given:
                return given[column.name].alias(column.name)
            rows: list[Any] = places if column.name in _FROM_PLACE else self.events
            values = list(map(attrgetter(_FROM_PLACE.get(column.name, column.name)), rows))
            return pl.Series(column.name, values, _TYPES[column.type], strict=False)

        return pl.DataFrame(map(series, (*TABLES["events"][1], _UNIT))).with_columns(
            time=pl.col("time").cast(pl.Datetime("ms")).cast(pl.Datetime("us")),
            text=pl.col("text").str.slice(0, _LONGEST_TEXT),
            full_text=pl.when(pl.col("text").str.len_chars() > _LONGEST_TEXT).then("text"),
        )


def to_segment(frames: Frames) -> Segment:
    def parquet(frame: pl.DataFrame) -> bytes:
        buffer = io.BytesIO()
        frame.write_parquet(buffer, compression="zstd", compression_level=1, statistics=False)
        return buffer.getvalue()

    return Segment({table: parquet(frame) for table, frame in frames.items()})


def to_frames(segments: Iterable[Segment], keys: Collection[int]) -> Frames:
    """The rows of those units only."""
    tables: dict[str, list[pl.DataFrame]] = {table: [] for table in TABLES}
    for segment in segments:
        for table, parts in tables.items():
            parts.append(pl.read_parquet(segment.parquet[table]).filter(pl.col("unit").is_in(list(keys))))
    return {table: pl.concat(parts) for table, parts in tables.items()}


def _frame(table: str, rows: list[dict[str, Any]]) -> pl.DataFrame:
    columns = (*TABLES[table][1], _UNIT)
    return pl.DataFrame(_series(column, [row[column.name] for row in rows]) for column in columns)


def _series(column: Column, values: list[Any]) -> pl.Series:
    if not column.type.endswith("[]"):
        return pl.Series(column.name, values, _TYPES[column.type])
    # Given lists, polars makes a series of each. It reads JSON far faster.
    as_json = pl.Series(column.name, [orjson.dumps(value).decode() for value in values], pl.String)
    return as_json.str.json_decode(_TYPES[column.type])
