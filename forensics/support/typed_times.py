"""Reads the times that people give to `--since`, `--until` and `--around`. Without an offset, a time is local."""

import re
from datetime import UTC, date, datetime, time, timedelta

from forensics.errors import ForensicsError

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_AGE = re.compile(r"(\d+) ?([mhdw])")
_TIME_OF_DAY = re.compile(r"(?:(.+) )?(\d{1,2}):(\d\d)(?::(\d\d))?")
_DATE = re.compile(r"\d{4}-?\d\d-?\d\d")


def instant(when: str | datetime, at_its_end: bool = False) -> datetime:
    """In UTC. A day or a week stands for its start, or `at_its_end` for its last millisecond."""
    try:
        if isinstance(when, datetime):
            return when.astimezone(UTC)
        if days := _days(text := _normalised(when)):
            # Counted from the next midnight, because a day has 23 or 25 hours when the clocks change.
            midnight = datetime.combine(days[1] + timedelta(1) if at_its_end else days[0], time())
            return midnight.astimezone(UTC) - timedelta(milliseconds=at_its_end)
        moment = _parsed_time(text)
        # When the clocks go back, a time of day comes twice. The period then takes in both.
        readings = [moment.replace(fold=fold).astimezone(UTC) for fold in (0, 1)]
        return max(readings) if at_its_end else min(readings)
    except (ValueError, OverflowError, OSError):
        raise ForensicsError(
            f"{when!r} is not a time. Give a date such as 2026-10-04, an age such as 7d or 12h, "
            'a time of day such as 14:05, yesterday, monday, or "last week".'
        ) from None


def on_the_local_clock(when: str | datetime) -> datetime | time:
    """For `--around`, where a bare time of day can be on any day of the session."""
    moment = instant(when).astimezone()
    if isinstance(when, str) and (match := _TIME_OF_DAY.fullmatch(_normalised(when))) and not match[1]:
        return _clock(match)
    return moment


def _normalised(text: str) -> str:
    return " ".join(str(text).lower().split())


def _days(text: str) -> tuple[date, date] | None:
    """The first and the last day that the text names. A weekday is the latest one, and a week begins on Monday."""
    today = date.today()
    if text in ("this week", "last week"):
        monday = today - timedelta(today.weekday() + 7 * (text == "last week"))
        return monday, monday + timedelta(6)
    if text in ("today", "yesterday"):
        day = today - timedelta(text == "yesterday")
    elif (name := text.removeprefix("last ")) in _WEEKDAYS:
        day = today - timedelta((today.weekday() - _WEEKDAYS.index(name)) % 7 or 7 * (name != text))
    elif _DATE.fullmatch(text):
        day = date.fromisoformat(text)
    else:
        return None
    return day, day


def _parsed_time(text: str) -> datetime:
    if match := _AGE.fullmatch(text):
        return datetime.now(UTC) - timedelta(**{_UNITS[match[2]]: int(match[1])})
    if match := _TIME_OF_DAY.fullmatch(text):
        latest = "yesterday" if _clock(match) > datetime.now().time() else "today"
        if days := _days(match[1] or latest):
            return datetime.combine(days[0], _clock(match))
    return datetime.fromisoformat(text.upper())


def _clock(match: re.Match[str]) -> time:
    return time(int(match[2]), int(match[3]), int(match[4] or 0))
