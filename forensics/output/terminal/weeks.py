"""Findings by week, as a row of bars that fits in a line."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from math import ceil

from forensics.model.results import Finding
from forensics.support.times import DATE, local

_BARS = "·▁▂▃▄▅▆▇█"
_MOST_WEEKS = 26


class Weeks:
    """The weeks up to a scan's latest session, from Monday by the local clock. Every row has the same ones."""

    def __init__(self, findings: Iterable[Finding], last_active: str | None) -> None:
        mondays = {*filter(None, (_monday(finding.time) for finding in findings))}
        last = max(filter(None, [*mondays, _monday(last_active)]), default=date.min)
        count = min((last - min(mondays, default=last)).days // 7 + 1, _MOST_WEEKS)
        self._mondays = [last - timedelta(weeks=back) for back in reversed(range(count))]

    def bars(self, findings: Sequence[Finding]) -> str:
        """One bar a week, scaled to these findings alone. Empty for a single finding or week."""
        counts = Counter(_monday(finding.time) for finding in findings)
        most = max(counts[monday] for monday in self._mondays)
        if len(findings) < 2 or len(self._mondays) < 2 or not most:
            return ""
        return "".join(_BARS[ceil((len(_BARS) - 1) * counts[monday] / most)] for monday in self._mondays)

    @property
    def legend(self) -> str:
        return f"Bars are the {len(self._mondays)} weeks from {self._mondays[0]}."


def _monday(time: str | None) -> date | None:
    try:
        day = date.fromisoformat(local(time, DATE))
        return day - timedelta(days=day.weekday())
    except ValueError:
        return None
