"""Finds an input's format from its first records. Every reader is asked, and a tie is a problem."""

from collections.abc import Collection, Iterator

from forensics.formats.look_alikes import unsupported_program
from forensics.formats.registry import readers, what_is_read
from forensics.formats.shared.reader import Match, Reader
from forensics.ingest.preview import preview
from forensics.model.places import Damage, Item
from forensics.sources import limits
from forensics.sources.limits import MIB, Refused

_LOOK_AHEAD_BYTES = 4 * MIB


def recognise(items: Iterator[Item]) -> Reader:
    """The reader that is returned holds, in `head`, the items that were taken."""
    head: list[Item] = []
    claims: dict[type[Reader], Match] = {}
    sure: list[type[Reader]] = []
    seen = 0
    for place, record in items:
        head.append((place, record))
        if type(record) is dict:
            seen += 1
            if not sure:
                claims |= {r: match for r in readers().values() if (match := r.recognises(record, place.prefix))}
                sure = [reader for reader, match in claims.items() if match is Match.SURE]
        wanted = sure[0].looks_ahead if sure else limits.RECORDS_TO_RECOGNISE
        if seen >= wanted or (claims and (place.offset or 0) > _LOOK_AHEAD_BYTES):
            break
    if program := unsupported_program(record for _, record in head if type(record) is dict):
        raise unrecognised(f"It looks like a log of {program}, which cannot be read.")
    if not claims:
        raise _why_unknown(head, seen)
    return _only(sure or claims)(head)


def unrecognised(why: str) -> Refused:
    """Unlike a file that is no log, this one is listed even when it was only found in a folder."""
    return Refused("unrecognised-program", f"{why} {what_is_read()}")


def _only(claimants: Collection[type[Reader]]) -> type[Reader]:
    if len(claimants) > 1:
        titles = " and ".join(f"`{reader.title}`" for reader in claimants)
        raise Refused("ambiguous-format", f"It fits {titles} equally well, so it was not read.")
    return next(iter(claimants))


def _why_unknown(head: list[Item], records: int) -> Refused:
    if not head:
        return Refused("empty-file", "It is empty.")
    for _, damage in head:
        if type(damage) is Damage and damage.kind in ("line-too-long", "too-deep", "broken-compression"):
            return Refused(damage.kind, damage.message)
    place, first = head[0]
    if not records and type(first) is Damage and first.kind == "torn-record":
        # A folder may hold any program's broken JSON. It is a log if it names a session.
        names_a_session = any(guesses for _, guesses in preview(place.source) or ())
        return Refused(first.kind if names_a_session else "not-a-log", "Its JSON is cut off or malformed.")
    cause = "Its JSON is not of a known format." if records else "It holds no JSON records."
    return Refused("not-a-log", f"{cause} {what_is_read()}")
