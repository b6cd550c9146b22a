"""An elastic time axis, on which a millisecond race, a minute's wait and a night's pause are all legible.

Events are spaced in their order, and each gap is widened by the logarithm of its length.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from itertools import pairwise

from forensics.output.page.points import Point
from forensics.support.times import duration, has_date

_LONG_PAUSE_MS = 600_000


class Axis:
    def __init__(self, points: Mapping[int, Point], event_ids: Iterable[int], has_clock: bool) -> None:
        self._points = points
        ids = sorted(set(event_ids))
        self.has_clock = has_clock or all(points[event_id].time is not None for event_id in ids)
        self._times = self._carried_times(ids) if self.has_clock else dict.fromkeys(ids, 0)
        self._order = sorted(ids, key=lambda event_id: (self._times[event_id], event_id))
        self.x: dict[int, float] = dict.fromkeys(self._order[:1], 0.0)
        for earlier, later in pairwise(self._order):
            same_record = (points[earlier].log_id, points[earlier].seq) == (points[later].log_id, points[later].seq)
            width = 0 if same_record else 1 + 0.5 * math.log10(1 + (self._times[later] - self._times[earlier]) / 20)
            self.x[later] = round(self.x[earlier] + width, 1)
        self.end = self.x[self._order[-1]] if self._order else 0.0

    def gap(self, earlier: int, later: int) -> int | None:
        """In milliseconds, if both records have a time of their own and the two can be compared."""
        start, end = self._points[earlier].time, self._points[later].time
        if start is None or end is None or has_date(start) != has_date(end):
            return None
        return end - start if end >= start else None

    def x_at(self, time: int) -> float:
        """For a moment that has no record."""
        after = bisect_right(self._order, time, key=self._times.__getitem__)
        if after in (0, len(self._order)):
            return self.end if after else 0.0
        earlier, later = self._order[after - 1 : after + 1]
        share = (time - self._times[earlier]) / (self._times[later] - self._times[earlier])
        return round(self.x[earlier] + share * (self.x[later] - self.x[earlier]), 2)

    def ticks(self) -> list[tuple[float, int]]:
        """Each place with its time in milliseconds, or with its line where there is no clock."""
        values = ((x, self._points[event_id]) for event_id, x in self.x.items())
        ticks = ((x, point.time if self.has_clock else point.line) for x, point in values)
        return list({x: value for x, value in ticks if value is not None}.items())

    def pauses(self) -> list[tuple[float, float, str]]:
        """Longest first."""
        gaps = ((self.gap(earlier, later) or 0, earlier, later) for earlier, later in pairwise(self._order))
        long = sorted((gap for gap in gaps if gap[0] >= _LONG_PAUSE_MS), reverse=True)
        return [(self.x[earlier], self.x[later], duration(gap)) for gap, earlier, later in long]

    def _carried_times(self, ids: list[int]) -> dict[int, int]:
        """A record with no time is placed with the one before it, and a stream's records keep their order."""
        times, latest, current = {}, 0, None
        earliest = min((time for event_id in ids if (time := self._points[event_id].time)), default=0)
        for event_id in ids:
            log, time = self._points[event_id].log_id, self._points[event_id].time
            latest, current = latest if log == current else earliest, log
            is_exact_order = self._points[event_id].is_in_exact_order
            times[event_id] = latest = latest if time is None else max(time, latest) if is_exact_order else time
        return times
