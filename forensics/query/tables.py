"""A scan's tables, for queries, stories, pages and bundles. They come from the index, so no log is read again."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from forensics.model.places import Source
from forensics.scanning.scan import Scan, Workings, workings_of
from forensics.scanning.units import BatchResult, Unit
from forensics.scanning.workers import run_locally
from forensics.store.index import Index
from forensics.store.segments import Rows
from forensics.store.warehouse import Warehouse

_LOGS = """
SELECT log_id, session_id, format, shows, list(concat_ws(chr(0), path, part) ORDER BY position) AS names
FROM (SELECT *, unnest(source_ids) AS source_id, generate_subscripts(source_ids, 1) AS position FROM logs)
JOIN sources USING (source_id)
GROUP BY ALL
ORDER BY log_id
"""


class StoredLog(NamedTuple):
    """A row of `logs`, with the files that it was read from."""

    log_id: int
    session_id: str
    format: str
    shows: list[str]
    sources: tuple[Source, ...]


@contextmanager
def rows_of(scan: Scan, session_ids: Collection[str] | None = None) -> Iterator[Rows]:
    """The rows of those sessions, or of all the scan's. They can be loaded for as long as the block runs."""
    workings = workings_of(scan)
    wanted = {session.session_id for session in scan.sessions} if session_ids is None else set(session_ids)
    units = sorted({workings.unit_of_session[id] for id in wanted}, key=lambda unit: unit[0].name)
    in_memory = workings.segments_in_memory
    keys = [key for unit in units if (key := workings.readings[unit].rows.key) not in in_memory]
    with Index(enabled=bool(keys)) as index, index.segments_of(keys) as paths:
        missing = set(keys) - paths.keys()
        _read_again(workings, [unit for unit in units if workings.readings[unit].rows.key in missing])
        readings = [workings.readings[unit] for unit in units]
        is_whole = all(wanted.issuperset(reading.session_ids) for reading in readings)
        held = [(r.rows, in_memory.get(r.rows.key) or paths[r.rows.key]) for r in readings]
        yield Rows(held, None if is_whole else sorted(wanted))


def warehouses_of(scan: Scan, session_ids: Collection[str]) -> Iterator[Warehouse]:
    """One for each batch, in turn."""
    with rows_of(scan, session_ids) as rows:
        for batch in rows.batches():
            with Warehouse(batch) as warehouse:
                yield warehouse


def logs_in(warehouse: Warehouse, scan: Scan) -> list[StoredLog]:
    units = workings_of(scan).unit_of_session
    logs = []
    for row in warehouse.select(_LOGS):
        sources = {source.name: source for source in units[row["session_id"]]}
        names = row.pop("names")
        logs.append(StoredLog(**row, sources=tuple(sources[name] for name in names)))
    return logs


def _read_again(workings: Workings, units: list[Unit]) -> None:
    """For rows that were damaged, or were dropped from the index after the scan."""
    for _, results in run_locally(_read, units, workings.options.jobs):
        for result in results:
            workings.readings.update(zip(result.units, result.readings, strict=True))
            workings.segments_in_memory.update((reading.rows.key, result.segment) for reading in result.readings)


def _read(units: list[Unit]) -> list[BatchResult]:
    from forensics.scanning.work import read_and_judge

    return read_and_judge(units, rules=())
