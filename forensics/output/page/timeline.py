"""Lays out a session's timeline, and the steps of one finding on it. The page and `figure.py` draw the result."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from forensics.output.page.axis import Axis
from forensics.output.page.points import Point
from forensics.story.lines import Line
from forensics.support.times import duration

_LANES = ("You", "Queue", "Turns", "Model", "Tools", "Tasks", "Engine")
_LANE_OF_SPAN = {"queue": "Queue", "turns": "Turns", "tools": "Tools", "background": "Tasks"}
_LANE_OF_MARK = {"message": "You", "stop": "You", "reply": "Model", "process": "Engine", "note": "Engine"}
_LANES_OF_EVENT = {
    "message_sent": ("You",),
    "message": ("Queue", "You"),
    "interrupt": ("You", "Turns"),
    "turn": ("Turns",),
    "tool": ("Tools",),
    "task": ("Tasks", "Tools"),
}
_ROWS_PER_LANE = 4
_SHORTEST_SPAN = 0.3
UNKNOWN_END = 0.9
"""How far an unknown end trails off: less than the least distance between two records."""


@dataclass(eq=False)
class Item:
    """A row of the `timeline` view."""

    lane: str
    style: str
    first: int
    last: int | None
    label: str
    seen: int | None
    began_at: int | None

    @property
    def until(self) -> int:
        return next(event_id for event_id in (self.last, self.seen, self.first) if event_id is not None)


class Shape(NamedTuple):
    style: str
    row: int
    start: float
    end: float | None
    """None for a mark."""
    is_open: bool
    """Whether it went on for an unknown time after `end`."""
    began: float | None
    """Where a call that had been waiting began to run."""
    line: int | None
    """Its position in the story."""
    label: str | None
    """None if the text of its line in the story is the label."""


@dataclass
class Chart:
    shapes: list[Shape]
    rows: list[str]
    """Each row's lane."""
    ticks: list[tuple[float, int]]
    pauses: list[tuple[float, float, str]]
    end: float
    has_clock: bool
    left_out: int


@dataclass
class Focus:
    pins: list[tuple[float, int | None]]
    """For each step of the proof: its place, and the index of the shape that it is about."""
    gaps: list[tuple[float, float, str]]


class Timeline:
    def __init__(
        self,
        points: Mapping[int, Point],
        has_clock: bool,
        items: list[Item],
        story: Sequence[Line],
        cited: Sequence[int],
        most_items: int,
    ) -> None:
        self._points = points
        self._items = _nearest(points, items, cited, most_items)
        self._left_out = len(items) - len(self._items)
        ends = {event_id for item in self._items for event_id in (item.first, item.until)}
        self.lines = [line for line in story if not self._left_out or line.event_id in ends or line.cited_by]
        self.axis = Axis(points, [*ends, *cited, *(line.event_id for line in self.lines)], has_clock)
        self._line_at = {line.event_id: line for line in self.lines}
        self._items_about: dict[int | str | None, list[int]] = defaultdict(list)
        for index, item in enumerate(self._items):
            for key in {item.first, item.until, points[item.first].id} - {None}:
                self._items_about[key].append(index)

    def chart(self) -> Chart:
        rows, row_of = self._lay_out()
        shapes = [self._shape(item, row_of[item]) for item in self._items]
        axis = self.axis
        return Chart(shapes, rows, axis.ticks(), axis.pauses(), axis.end, axis.has_clock, self._left_out)

    def focus(self, cited: Sequence[int]) -> Focus:
        """`cited` are the events of a finding's evidence."""
        pins = [(self.axis.x[event_id], self._item_of(event_id)) for event_id in cited]
        subjects = {self._items[index] for _, index in pins if index is not None}
        run = self._run_of(subjects.pop()) if len(subjects) == 1 else []
        return Focus(pins, run or self._gaps(cited))

    def _gaps(self, cited: Sequence[int]) -> list[tuple[float, float, str]]:
        x = self.axis.x
        timed = sorted({event_id for event_id in cited if self._points[event_id].time is not None}, key=x.__getitem__)
        gaps = ((x[earlier], x[later], self.axis.gap(earlier, later)) for earlier, later in pairwise(timed))
        return [(start, end, duration(gap)) for start, end, gap in gaps if gap]

    def _run_of(self, call: Item) -> list[tuple[float, float, str]]:
        """How long a call really ran, which the times of its records alone would hide."""
        called_at, ended_at = self._points[call.first].time, self._points[call.until].time
        if not (call.began_at and call.last is not None and called_at and ended_at and call.began_at < ended_at):
            return []
        start, end = self._extent(call)
        began = self._began(call)
        wait = [] if began is None else [(start, began, f"{duration(call.began_at - called_at)} before it ran")]
        return [*wait, (start if began is None else began, end, f"ran for {duration(ended_at - call.began_at)}")]

    def _began(self, call: Item) -> float | None:
        called_at = self._points[call.first].time
        has_waited = call.began_at and called_at and call.began_at - called_at >= 500
        return min(self.axis.x_at(call.began_at), self._extent(call)[1]) if call.began_at and has_waited else None

    def _shape(self, item: Item, row: int) -> Shape:
        start, end = self._extent(item)
        line = self._line_of(item)
        is_told = line and (item.lane in ("queue", "tools") or item.style in ("message", "reply", "note"))
        return Shape(
            item.style,
            row,
            start,
            None if item.style in _LANE_OF_MARK else end,
            item.seen is not None,
            self._began(item),
            line.position if line else None,
            None if is_told else item.label,
        )

    def _line_of(self, item: Item) -> Line | None:
        """The story's line for an item. A task's line is at its end, and a turn has none."""
        is_turn = item.lane == "turns" and item.style not in _LANE_OF_MARK
        return None if is_turn else self._line_at.get(item.until if item.lane == "background" else item.first)

    def _lane(self, item: Item) -> str:
        is_signal = self._points[item.first].kind == "process_signalled"
        return "Engine" if is_signal else _LANE_OF_MARK.get(item.style) or _LANE_OF_SPAN[item.lane]

    def _item_of(self, event_id: int) -> int | None:
        """What is drawn at that event, or else of the same message, call or task."""
        event = self._points[event_id]
        lanes = _LANES_OF_EVENT.get(event.kind) or _LANES_OF_EVENT.get(event.kind.partition("_")[0], ())
        about = [*self._items_about.get(event_id, ()), *self._items_about.get(event.id, ())]
        in_its_lane = (index for lane in lanes for index in about if self._lane(self._items[index]) == lane)
        return next(in_its_lane, min(about, key=lambda n: self._items[n].first != event_id, default=None))

    def _extent(self, item: Item) -> tuple[float, float]:
        start, end = self.axis.x[item.first], self.axis.x[item.until]
        return start, max(end, start if item.seen is not None else round(start + _SHORTEST_SPAN, 1))

    def _lay_out(self) -> tuple[list[str], dict[Item, int]]:
        """Spans that overlap take further rows of their lane. An empty lane has no row."""
        rows: list[str] = []
        row_of = {}
        in_order = sorted(self._items, key=self._extent)
        for lane in _LANES:
            row_ends: list[float] = []
            for item in (item for item in in_order if self._lane(item) == lane):
                start, end = self._extent(item)
                free = (n for n, row_end in enumerate(row_ends) if row_end <= start or item.style in _LANE_OF_MARK)
                row = min(next(free, len(row_ends)), _ROWS_PER_LANE - 1)
                row_ends[row : row + 1] = [max([end + UNKNOWN_END * (item.seen is not None), *row_ends[row : row + 1]])]
                row_of[item] = len(rows) + row
            rows += [lane] * len(row_ends)
        return rows, row_of


def _nearest(points: Mapping[int, Point], items: list[Item], cited: Sequence[int], most: int) -> list[Item]:
    """In a long session, what is closest to the findings; with no findings, the end."""
    if len(items) <= most:
        return items

    def when(event_id: int) -> int:
        return points[event_id].time or event_id

    anchors = sorted(map(when, cited)) or [max(when(item.first) for item in items)]

    def distance(item: Item) -> int:
        start, end = when(item.first), when(item.until)
        position = bisect_left(anchors, start)
        after = max(0, anchors[position] - end) if position < len(anchors) else 2**62
        return min(after, start - anchors[position - 1] if position else 2**62)

    kept = set(sorted(items, key=distance)[:most])
    return [item for item in items if item in kept]
