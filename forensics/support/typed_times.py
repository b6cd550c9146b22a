"""Reads the times that people give to `--since`, `--until` and `--around`."""

import re
from datetime import UTC, date, datetime, time, timedelta

from forensics.errors import ForensicsError

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DAYS_AGO = {"today": 0, "yesterday": 1}
_AGE = re.compile(r"(\d+) ?([mhdw])")
_TIME_OF_DAY = re.compile(r"(?:(today|yesterday) +)?(\d{1,2}):(\d\d)(?::(\d\d))?")
_DATE = re.compile(r"\d{4}-?\d\d-?\d\d")


def instant(when: str | datetime, at_its_end: bool = False) -> datetime:
    """A written date is in UTC unless it has an offset; `today`, `yesterday` and a time of day are local.

    A whole day stands for its start, or `at_its_end` for its last millisecond.
    """
    try:
        moment, is_a_day = (when, False) if isinstance(when, datetime) else _parsed(str(when).strip())
        moment += timedelta(days=1, milliseconds=-1) * (is_a_day and at_its_end)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise ForensicsError(
            f"{when!r} is not a time. Give a date such as 2026-10-04, an age such as 7d or 12h, "
            "a time of day such as 14:05, or yesterday."
        ) from None


def on_the_local_clock(when: str | datetime) -> datetime | time:
    """As a person copies it from a story: a written date is local too, and a time of day has no day."""
    moment = instant(when)
    if isinstance(when, str) and (match := _TIME_OF_DAY.fullmatch(when.strip())) and not match[1]:
        return moment.astimezone().time()
    return (when if isinstance(when, datetime) else _parsed(str(when).strip())[0]).astimezone()


def _parsed(text: str) -> tuple[datetime, bool]:
    if match := _AGE.fullmatch(text):
        return datetime.now(UTC) - timedelta(**{_UNITS[match[2]]: int(match[1])}), False
    if text.lower() in _DAYS_AGO:
        return datetime.combine(date.today() - timedelta(_DAYS_AGO[text.lower()]), time()).astimezone(), True
    if match := _TIME_OF_DAY.fullmatch(text.lower()):
        clock = time(int(match[2]), int(match[3]), int(match[4] or 0))
        days_ago = _DAYS_AGO[match[1]] if match[1] else clock > datetime.now().time()
        return datetime.combine(date.today() - timedelta(days_ago), clock).astimezone(), False
    return datetime.fromisoformat(text), _DATE.fullmatch(text) is not None
