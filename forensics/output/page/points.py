"""The events that a chart places: the ends of what it draws, the lines of the story, and what findings cite."""

from collections.abc import Collection
from typing import NamedTuple

import orjson

from forensics.model.results import Anchor
from forensics.store.warehouse import Warehouse

_POINTS = """
SELECT event_id, log_id, concat_ws(chr(0), path, part), seq, kind, id, line, epoch_ms(time),
    list_contains(shows, 'turn_results')
FROM events
JOIN logs USING (log_id)
JOIN sources USING (source_id)
WHERE event_id IN (SELECT unnest([first, last, seen]) FROM timeline UNION SELECT event_id FROM story)
    OR seq IN (SELECT unnest($cited::VARCHAR::BIGINT[]))
ORDER BY event_id
"""


class Point(NamedTuple):
    event_id: int
    log_id: int
    source: str
    seq: int
    kind: str
    id: str | None
    line: int | None
    time: int | None
    is_in_exact_order: bool
    """A stream's order is exact. A transcript is written in batches."""

    @property
    def position(self) -> tuple[str, int, str]:
        return self.source, self.seq, self.kind


def points_in(warehouse: Warehouse, cited: Collection[Anchor]) -> dict[int, Point]:
    rows = warehouse.select(_POINTS, {"cited": orjson.dumps([anchor.seq for anchor in cited]).decode()})
    return {row["event_id"]: Point(*row.values()) for row in rows}
