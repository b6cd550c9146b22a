"""What the two ends of a file say of it, so that one session can be found without reading the others."""

import mmap
import re
from collections.abc import Iterable
from typing import NamedTuple

from forensics.ingest.preview import SESSION_ID
from forensics.model.places import Source
from forensics.model.values import moment
from forensics.sources.limits import Refused
from forensics.sources.opening import open_regular

_HEADER_BYTES, _TAIL_BYTES = 2_048, 16_384
# It begins at a literal character, which is searched for several times faster.
_UUID = re.compile(rb"-(?<=([0-9a-f]{8})-)((?:[0-9a-f]{4}-){3}[0-9a-f]{12})")
_PREFIXED_ID = re.compile(rb"ses_\w{20,}")
_TIME = re.compile(rb'"(?:timestamp|ts)": ?"([^"]{20,35})"')


class Glance(NamedTuple):
    names: frozenset[str]
    """Ids that may be of its sessions, or of their parents and origins. Empty if its ends tell nothing."""
    latest: int | None = None
    """The latest time at its end."""
    is_named_for_its_session: bool = False
    """If not, it may hold other sessions between its ends."""


def glance(file: Source, guesses: Iterable[str]) -> Glance:
    """`guesses` are the preview's. Only a file of plain JSON can be told from its ends."""
    try:
        with open_regular(file.location) as stream:
            header = stream.read(_HEADER_BYTES)
            stream.seek(max(0, file.size - _TAIL_BYTES))
            tail = stream.read(_TAIL_BYTES)
    except (OSError, Refused):
        return Glance(frozenset())
    if not header.startswith(b"{") or b"\0" in header:
        return Glance(frozenset())
    ids = {*map(b"-".join, _UUID.findall(header)), *_PREFIXED_ID.findall(header), *SESSION_ID.findall(tail)}
    within = {*guesses, *map(bytes.decode, ids)}
    times = [moment(time.decode("latin-1")) for time in _TIME.findall(tail)]
    is_named = any(name in file.path for name in within)
    return Glance(frozenset(within), max(filter(None, times), default=None), is_named)


def mentions(file: Source, names: Iterable[str]) -> bool:
    try:
        with open_regular(file.location) as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return any(content.find(name.encode()) >= 0 for name in names)
    except (OSError, ValueError, Refused):
        return True  # reading it will say what is wrong
