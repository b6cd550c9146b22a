"""The records of one input, or of several that are parts of one log, in order."""

from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, islice

import orjson

from forensics.formats.registry import companion_of, database_schemas, is_text_log, readers, record_keys
from forensics.formats.shared.reader import COMPANION, DatabaseReader
from forensics.model.places import Damage, Item, Place, Source
from forensics.model.results import Anchor
from forensics.model.values import Json, mapping
from forensics.sources.database import read_part
from forensics.sources.decode import decode, decode_at
from forensics.sources.discover import is_unchanged
from forensics.sources.limits import MIB, Refused
from forensics.sources.opening import BrokenCompression, open_regular


def records(
    sources: Sequence[Source], format: str | None = None, unwritten: Sequence[Json] = ()
) -> Generator[Item, None, None]:
    """Numbers the records, so that an event's `seq` finds its record again. Only a format can order several files."""
    items = readers()[format].joined(sources, _own_records) if format and sources[1:] else _own_records(sources[0])
    for seq, item in enumerate(chain(items, ((Place(sources[-1], None, None), r) for r in unwritten))):
        item[0].seq = seq
        yield item


def _own_records(source: Source) -> Iterator[Item]:
    if source.part is not None:
        return _rows(source)
    return chain(_companion_item(source), decode(source, record_keys(), is_text_log))


def _rows(source: Source) -> Iterator[Item]:
    rows = list(read_part(source, database_schemas()))
    first = next((record for _, record in rows if isinstance(record, dict)), {})
    of_databases = (reader for reader in readers().values() if issubclass(reader, DatabaseReader))
    return next((reader for reader in of_databases if reader.recognises(first, "")), DatabaseReader).ordered(rows)


def _companion_item(source: Source) -> Iterator[Item]:
    if not (companion := companion_of(source.location)):
        return
    try:
        with open_regular(companion) as file:
            yield Place(source, None, None), {**mapping(orjson.loads(file.read(MIB))), "type": COMPANION}
    except (FileNotFoundError, ValueError, Refused):
        return  # a companion only saves the reader a guess
    except OSError as error:
        yield Place(source, None, None), Damage("unreadable-file", f"{companion} cannot be read: {error.strerror}.")


def raw_records(sources: Sequence[Source], format: str, anchors: Collection[Anchor]) -> dict[Anchor, Json]:
    """The records behind some events of one log. One that is no longer there is left out."""
    found: dict[Anchor, Json] = {}
    unchanged = False
    with suppress(OSError, Refused, BrokenCompression):
        unchanged = all(map(is_unchanged, sources))
        for source in sources:
            offsets = {a.offset for a in anchors if a.source == source.name and a.offset is not None}
            at = dict(decode_at(source, record_keys(), offsets)) if offsets else {}
            found |= {a: at[a.offset] for a in anchors if a.source == source.name and a.offset in at}
        # A database's row has no offset, and a record over many lines, or among many on one, needs its neighbours.
        if missing := {anchor.seq for anchor in anchors if anchor not in found}:
            with closing(records(sources, format)) as items:
                at = {p.seq: r for p, r in islice(items, max(missing) + 1) if p.seq in missing and type(r) is dict}
            found |= {anchor: at[anchor.seq] for anchor in anchors if anchor not in found and anchor.seq in at}
    return {anchor: record for anchor, record in found.items() if unchanged or _is_same_record(anchor, record)}


def _is_same_record(anchor: Anchor, record: Json) -> bool:
    """For a log that has changed since it was read. A reader may have made the id from several of a record's values."""
    text = str(record)
    return (
        not anchor.record_id
        or not anchor.record_id.isprintable()
        or all(p in text for p in anchor.record_id.split("-"))
    )
