"""How much of each session a page has room for, so that it stays under 25 MB with plotly's 5."""

import sys
from bisect import bisect_right
from collections.abc import Callable, Collection
from typing import NamedTuple

import orjson

from forensics.model.values import Json
from forensics.query.tables import warehouses_of
from forensics.scanning.scan import Scan

BYTES = {"findings": 6_300_000, "other sessions": 1_000_000, "drawings": 9_400_000, "records": 2_000_000}
"""Sessions with findings use the budget `findings`. What they leave of it is added to `drawings`."""

_BYTES_PER_ITEM = 240
"""Without its text."""
_FEWEST_ITEMS, _MOST_ITEMS = 12, 5_000
_FEWEST_CHARACTERS, _MOST_CHARACTERS = 80, 2_000
_SHARE_FOR_WHOLE_TEXTS = 0.7
"""Of the budget. The rest is a margin for what the estimate misses, such as errors and labels."""
_SIZES = """
SELECT count(*) AS items, sum(text_bytes)::BIGINT AS text_bytes, sum(whole_bytes)::BIGINT AS whole_bytes
FROM (
    SELECT session_id,
        max(strlen(left(coalesce(full_text, text, ''), if(kind = 'tool_called', $call, $speech)))) AS text_bytes,
        max(strlen(replace(to_json(coalesce(full_text, text, '')), '<', '\\u003c'))) AS whole_bytes
    FROM events
    WHERE kind IN ('tool_called', 'turn_started') OR starts_with(kind, 'message_')
        OR (kind = 'reply' AND text IS NOT NULL)
    GROUP BY session_id, left(kind, 4), id
)
GROUP BY session_id
"""
_MOST_USEFUL_KEYS = ("type", "subtype", "operation", "dir", "msg", "content", "timestamp")


class Room(NamedTuple):
    items: int = _MOST_ITEMS
    """On one timeline."""
    call: int = _MOST_CHARACTERS
    """The characters of a command or a path."""

    @property
    def speech(self) -> int:
        """The characters of what was said, and of a line that a proof cites."""
        return 3 * self.call


def room_for(scan: Scan, session_ids: Collection[str], budget: int) -> Room:
    """Texts are shortened first, and then the longest sessions."""
    least = Room(call=_FEWEST_CHARACTERS)
    lengths = {"call": least.call, "speech": least.speech}
    sizes = [row for warehouse in warehouses_of(scan, session_ids) for row in warehouse.select(_SIZES, lengths)]

    if sum(s["items"] * _BYTES_PER_ITEM + s["whole_bytes"] for s in sizes) <= budget * _SHARE_FOR_WHOLE_TEXTS:
        return Room(call=sys.maxsize)

    def cost(room: Room) -> float:
        growth = room.call / least.call
        return sum(
            min(s["items"], room.items) * (_BYTES_PER_ITEM + growth * s["text_bytes"] / s["items"]) for s in sizes
        )

    def most(choices: range, room_with: Callable[[int], Room]) -> int:
        return choices[max(0, bisect_right(choices, budget, key=lambda n: round(cost(room_with(n)))) - 1)]

    items = most(range(_FEWEST_ITEMS, _MOST_ITEMS + 1), lambda n: Room(n, least.call))
    return Room(items, most(range(least.call, _MOST_CHARACTERS + 1), lambda n: Room(items, n)))


def shortened(record: Json, room: int) -> object:
    """With less and less of each string, list and level, until it fits."""
    for characters, entries, depth in ((4000, 200, 12), (300, 60, 7), (80, 30, 5), (50, 12, 4)):
        short = _clip(record, characters, entries, depth)
        if len(orjson.dumps(short)) <= room:
            return short
    return _clip({key: record[key] for key in sorted(record, key=lambda key: key not in _MOST_USEFUL_KEYS)}, 40, 5, 2)


def _clip(value: object, characters: int, entries: int, depth: int) -> object:
    if isinstance(value, str):
        return value if len(value) <= characters else f"{value[:characters]}… ({len(value):,} characters)"
    if not isinstance(value, dict | list):
        return value if not isinstance(value, int) or abs(value) < 2**53 else str(value)
    if depth == 0 and value:
        return "…"
    more = f"{len(value) - entries:,} more" if len(value) > entries else None
    if isinstance(value, list):
        return [_clip(item, characters, entries, depth - 1) for item in value[:entries]] + (
            [f"… {more}"] if more else []
        )
    clipped = {key[:80]: _clip(item, characters, entries, depth - 1) for key, item in list(value.items())[:entries]}
    return clipped | ({"…": more} if more else {})
