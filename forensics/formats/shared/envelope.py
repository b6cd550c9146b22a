"""Takes a protocol frame out of whatever a host wrapped it in, with its time and its direction label."""

import re
from collections.abc import Callable
from typing import NamedTuple

from forensics.formats.shared.capture import is_capture_row
from forensics.model.values import Json, embedded, moment, string

TIME_FIELDS = ("ts", "timestamp", "time", "t", "at", "observedAt", "createdAt", "created_at", "@timestamp")
DIRECTION_FIELDS = ("dir", "direction", "stream", "channel", "from", "source", "side", "io", "kind", "event", "type")
PREFIX_TIME = re.compile(r"(\d{4}-\d\d-\d\d[T ])?(\d\d):(\d\d):(\d\d(?:[.,]\d+)?)(Z|[+-]\d\d:?\d\d)?")


class Unwrapped(NamedTuple):
    frame: Json
    label: str
    """The host's word for the direction; empty when it has none."""
    time: int | None
    path: tuple[str, ...] = ()
    """The keys that lead from the record to the frame."""
    is_in_a_hosts_envelope: bool = False
    """If so, the record may be of a format of its own, whose reader knows it better."""


def unwrap(record: Json, prefix: str, is_frame: Callable[[Json], bool]) -> Unwrapped | None:
    """A frame is tested first, because a real one can have a `direction` key of its own."""
    if is_frame(record):
        time, label = split_prefix(prefix)
        return Unwrapped(record, label, time)
    inner = _inner_frame(record, is_frame, depth=2)
    if inner is None:
        return None
    time, label = split_prefix(prefix)
    label = next((word for name in DIRECTION_FIELDS if (word := string(record.get(name)))), label)
    return Unwrapped(inner[0], label, time_of(record) or time, inner[1], not is_capture_row(record))


def path_to_frame(record: Json, is_frame: Callable[[Json], bool]) -> tuple[str, ...]:
    found = unwrap(record, "", is_frame)
    return found.path if found else ()


def time_of(record: Json) -> int | None:
    return next((time for name in TIME_FIELDS if name in record and (time := moment(record[name]))), None)


def split_prefix(prefix: str) -> tuple[int | None, str]:
    """A time of day with no date counts from the start of 1970."""
    match = PREFIX_TIME.search(prefix) if prefix else None
    if not match:
        return None, prefix
    seconds = (int(match[2]) * 60 + int(match[3])) * 60 + float(match[4].replace(",", "."))
    time = moment(match[0]) if match[1] else round(seconds * 1000)
    return time, (prefix[: match.start()] + prefix[match.end() :]).strip(" \t[]:")


def _inner_frame(record: Json, is_frame: Callable[[Json], bool], depth: int) -> tuple[Json, tuple[str, ...]] | None:
    for key, value in record.items():
        if (type(value) is dict or (type(value) is str and "{" in value)) and (inner := embedded(value)):
            if is_frame(inner):
                return inner, (key,)
            if depth > 1 and (deeper := _inner_frame(inner, is_frame, depth - 1)):
                return deeper[0], (key, *deeper[1])
    return None
