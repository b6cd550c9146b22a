"""Times and durations, as they are written for people and for JSON."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from time import localtime, strftime

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DATE = "%Y-%m-%d"
MINUTE = "%Y-%m-%d %H:%M"
_FIRST_REAL_DATE_MS = 10**11


def has_date(milliseconds: int | None) -> bool:
    """A log that gives only times of day counts them from the start of 1970."""
    return milliseconds is not None and milliseconds >= _FIRST_REAL_DATE_MS


def iso(milliseconds: int | None) -> str | None:
    if milliseconds is None:
        return None
    text = (EPOCH + timedelta(milliseconds=milliseconds)).isoformat(timespec="milliseconds")
    return text[:23] + "Z" if has_date(milliseconds) else text[11:23]


def time_of_day(time: str | None) -> str:
    return time.rpartition("T")[2].rstrip("Z") if time else ""


def duration(milliseconds: float) -> str:
    seconds = abs(milliseconds) / 1000
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 120:
        return f"{seconds:.1f} s"
    if seconds < 7200:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 172_800 else f"{seconds / 86_400:.0f} days"


def local(time: str | None, layout: str) -> str:
    """A time of the JSON as the user's own clock showed it. A time of day with no date is left as the log has it."""
    if time is None or "T" not in time:
        return time[:8] if time and layout.startswith("%H") else ""
    try:
        return strftime(layout, localtime(datetime.fromisoformat(time).timestamp()))
    except (OverflowError, OSError, ValueError):
        return ""


def local_to_the_millisecond(time: str | None) -> str:
    return local(time, "%H:%M:%S") + time[19:23] if time and "T" in time else time or ""


def local_zone(times: Iterable[str | None]) -> str:
    """A sentence that names the zone of those times, or both of its names if daylight saving changes it."""
    zones = dict.fromkeys(filter(None, (local(time, "%Z") for time in times)))
    return f"Times are local ({', '.join(zones)})." if zones else ""
