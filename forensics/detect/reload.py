"""Reads scanned sessions again, for what a verdict does not keep: their events and their raw records."""

from collections.abc import Callable, Collection, Iterable, Iterator

from forensics.detect.collector import collector_paused
from forensics.detect.judge import EVENTS_PER_BATCH
from forensics.detect.scan import Scan
from forensics.detect.verdict import Unit
from forensics.ingest.log import Log
from forensics.ingest.read import read_together
from forensics.store.frames import Batch

Edit = Callable[[Log], None]


def reload(scan: Scan, session_ids: Iterable[str], edit: Edit | None = None) -> Iterator[Batch]:
    wanted = dict.fromkeys(session_ids)
    return batches_of(dict.fromkeys(scan._units[session_id] for session_id in wanted), wanted, edit)


def batches_of(
    units: Iterable[Unit], sessions: Collection[str], edit: Edit | None = None, first_id: int = 0
) -> Iterator[Batch]:
    logs: list[Log] = []
    events = 0
    for unit in units:
        with collector_paused():
            found = [log for log in read_together(unit)[1] if log.session_id in sessions]
        if edit:
            for log in found:
                edit(log)
        logs += found
        events += sum(len(log.events) for log in found)
        if events >= EVENTS_PER_BATCH:
            yield Batch(logs, first_id)
            logs, events, first_id = [], 0, first_id + events
    if logs:
        yield Batch(logs, first_id)
