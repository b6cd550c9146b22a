"""Tells which live log a kept copy was made from, so that only one of the two is read.

the log is gone                             the copy is read
it has grown, moved or been rewritten       the log is read
it was cut short                            the copy is read
another log has taken its name              both are read
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import zip_longest

from forensics.model.places import Source
from forensics.sources.kept import KeptLog
from forensics.sources.limits import MIB, Refused
from forensics.sources.opening import BrokenCompression, open_expanded

UNREADABLE = (OSError, Refused, BrokenCompression)

_ENDINGS = re.compile(r"\.(?:jsonl?|ndjson|log|txt|sse|db|sqlite|vscdb)\b.*")
_HEAD_AT_THE_SAME_PATH, _HEAD_ELSEWHERE = 1024, 65_536
_INDENTED_DOCUMENT = re.compile(rb"[{\[]\r?\n")
_TORN_ROW = b'{"(a damaged row was here)\n'


def family(path: str, part: str | None) -> tuple[str, str | None]:
    """What stays of a log's name when its program archives, rotates or compresses it."""
    return _ENDINGS.sub("", os.path.basename(path)), part


def is_copy_of(source: Source, log: KeptLog, copy: str) -> bool:
    """`source` is of the log's family, and `copy` is where the log's file is."""
    has_same_path = source.path == log.original
    if source.part is not None or (has_same_path and source.stamp and source.stamp == log.stamp):
        return True
    length = _HEAD_AT_THE_SAME_PATH if has_same_path else _HEAD_ELSEWHERE
    try:
        shorter, longer = sorted((_head(source.location, length), _head(copy, length)), key=len)
    except UNREADABLE:
        return has_same_path
    is_rewritten_whole = has_same_path and bool(_INDENTED_DOCUMENT.match(longer))
    return is_rewritten_whole or (longer.startswith(shorter) and bool(shorter or has_same_path))


def choose(live: Iterable[Source], copies: Mapping[Source, KeptLog]) -> tuple[list[Source], set[Source]]:
    """The copies to read, and the live logs that some of them are read in place of."""
    families = defaultdict(list)
    for source in live:
        families[family(source.path, source.part)].append(source)
    wanted, cut_short = [], set()
    for copy, log in copies.items():
        originals = [s for s in families[family(log.original, log.part)] if is_copy_of(s, log, copy.location)]
        if all(source.size < log.size and _holds_less(source, copy.location) for source in originals):
            wanted.append(copy)
            cut_short.update(originals)
    return wanted, cut_short


def content_of(source: Source) -> Iterator[bytes]:
    """A file's bytes, expanded. Of a database, only the session's rows: its other tables may hold a login."""
    if source.part is None:
        yield from chunks_of(source.location)
        return
    from forensics.ingest.records import records  # late, since it loads every reader

    for _, row in records([source]):
        yield json.dumps(row, separators=(",", ":")).encode() + b"\n" if isinstance(row, dict) else _TORN_ROW


def chunks_of(location: str) -> Iterator[bytes]:
    with open_expanded(location) as stream:
        yield from iter(partial(stream.read, MIB), b"")


def _head(location: str, length: int) -> bytes:
    with open_expanded(location, length) as stream:
        return stream.read(length)


def _holds_less(source: Source, copy: str) -> bool:
    """Whether the copy has all that the source has, and more."""
    try:
        if source.part is not None:
            return set(content_of(source)) < set(b"".join(chunks_of(copy)).splitlines(keepends=True))
        pairs = zip_longest(chunks_of(source.location), chunks_of(copy), fillvalue=b"")
        return next((kept.startswith(live) for live, kept in pairs if live != kept), False)
    except UNREADABLE:
        return False
