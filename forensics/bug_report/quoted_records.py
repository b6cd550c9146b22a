"""Quotes the key records, redacted and trimmed to the fields that matter."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from forensics.bug_report.occasion import KeyRecord
from forensics.formats.registry import readers
from forensics.formats.shared.capture import is_capture_row
from forensics.formats.shared.envelope import DIRECTION_FIELDS, split_prefix
from forensics.formats.shared.reader import Reader
from forensics.ingest.records import records
from forensics.model.places import Place
from forensics.model.values import Json, embedded, string
from forensics.query.tables import StoredLog
from forensics.redaction import allowed
from forensics.redaction.disclosure import Disclosure
from forensics.redaction.redactor import STAND_IN, KeyPath, Redactor
from forensics.sources.limits import Refused
from forensics.sources.opening import BrokenCompression
from forensics.support.text import printable, truncated

_NAMING_KEYS = ("type", "subtype", "method")
_SPEECH_KEYS = {"content", "message", "text", *allowed.COMMAND_KEYS}
_LINES_OF_STAND_INS = re.compile(rf"({STAND_IN.pattern})(?:\s+(?:{STAND_IN.pattern}))+")
_TOKEN_COUNT = re.compile("usage|token", re.IGNORECASE)
_CAPTURED = "msg"
_LONG_TEXT, _LONGEST_TEXT = 60, 700
_LONGEST_LIST = 3


@dataclass(frozen=True)
class Quote:
    record: KeyRecord
    format: str
    direction: str
    frame: Json
    """With only the program's own words left, which is how it is trimmed and explained."""
    shown: Json
    """As the bundle discloses it."""

    def values_of(self, key: str) -> list[object]:
        return [value for path, value in _leaves(self.frame) if key in path and value is not None]


def quotes_of(key_records: Sequence[KeyRecord], logs: Sequence[StoredLog], disclosure: Disclosure) -> list[Quote]:
    """A record that could not be read gets no quote."""
    strict = disclosure if isinstance(disclosure, Redactor) else Redactor()
    found: dict[tuple[str, int], Quote] = {}
    for sources, format in {log.sources: log.format for log in logs}.items():
        names = {source.name for source in sources}
        if wanted := {record.anchor.seq: record for record in key_records if record.anchor.source in names}:
            with suppress(OSError, Refused, BrokenCompression), closing(records(sources, format)) as items:
                for place, raw in islice(items, max(wanted) + 1):
                    if (record := wanted.get(place.seq)) and isinstance(raw, dict):
                        direction, frame = _opened(place, raw, readers()[format], strict)
                        shown = _opened(place, raw, readers()[format], disclosure)[1]
                        found[record.anchor[:2]] = Quote(record, format, direction, frame, shown)
    return [found[record.anchor[:2]] for record in key_records if record.anchor[:2] in found]


def trimmed(quotes: Sequence[Quote], named_keys: Mapping[str, Collection[str]], with_tokens: bool) -> list[str]:
    """One line of JSON for each. `named_keys`, by kind of event, are kept whatever they hold."""
    ids = Counter(id for quote in quotes for id in {v for path, v in _leaves(quote.frame) if _may_link(path, v)})
    links = {id for id, count in ids.items() if count > 1}
    lines = []
    for quote in quotes:
        named = {key for kind in quote.record.kinds for key in named_keys.get(kind, ())}
        kept = _Trimmer(links, named, with_tokens, quote.frame.get("type")).kept(quote.frame, quote.shown, ()) or {}
        lines.append(printable(f"{quote.direction} {json.dumps(kept, ensure_ascii=False)}".lstrip()))
    return lines


def _opened(place: Place, record: Json, reader: type[Reader], disclosure: Disclosure) -> tuple[str, Json]:
    """The direction and the frame, without the envelope."""
    path = reader.frame_path(record)
    frame = disclosure.record(reader.for_excerpt(record), path)
    labels = [split_prefix(disclosure.prefix(place.prefix))[1]]
    for key in path or (_CAPTURED,) * is_capture_row(frame):
        if inner := embedded(frame.get(key)):
            labels += [string(frame.get(name)) or "" for name in DIRECTION_FIELDS[:2]]
            frame = inner
    return next((label for label in reversed(labels) if label and not STAND_IN.search(label)), ""), frame


@dataclass(frozen=True)
class _Trimmer:
    links: Collection[object]
    """Ids that join two of the quoted records."""
    named_keys: Collection[str]
    with_tokens: bool
    record_type: object
    sentences: list[str] = field(default_factory=list)
    """The long texts that are already quoted, since a record often holds one twice."""

    def kept(self, strict: Any, shown: Any, path: KeyPath) -> Any:
        """The value with only the fields that matter, or None if there are none."""
        if isinstance(strict, dict):
            shown = embedded(shown)
            keys = sorted(strict, key=lambda key: key not in _NAMING_KEYS)
            pairs = ((key, self.kept(strict[key], shown.get(key), (*path, key))) for key in keys)
            return {key: item for key, item in pairs if item is not None} or None
        if isinstance(strict, list) and strict and isinstance(shown, list):
            items = [kept for pair in zip(strict, shown, strict=False) if (kept := self.kept(*pair, path)) is not None]
            return items[:_LONGEST_LIST] + ["…"] * (len(items) > _LONGEST_LIST) or None
        if not self._matters(strict, path) or shown in self.sentences:
            return None
        if not isinstance(shown, str) or len(shown) <= _LONG_TEXT:
            return shown
        self.sentences.append(shown)
        return truncated(_LINES_OF_STAND_INS.sub(r"\1 …", shown), _LONGEST_TEXT)

    def _matters(self, value: object, path: KeyPath) -> bool:
        if any(key in self.named_keys for key in path):
            return True
        if self.with_tokens and path in allowed.VALUE_PATHS and _TOKEN_COUNT.search(".".join(path)):
            return bool(value)
        is_echo = len(path) > 1 and value in (path[-2], self.record_type)
        if is_echo or path[-1] not in allowed.KEYS or not allowed.ROUTINE_KEYS.isdisjoint(path):
            return False
        if _may_link(path, value):
            return value in self.links or path[-1] in _SPEECH_KEYS
        return bool(value) or type(value) is int


def _may_link(path: KeyPath, value: object) -> bool:
    """Whether it is a stand-in and nothing else."""
    if not allowed.ROUTINE_KEYS.isdisjoint(path):
        return False
    if type(value) is int:
        return allowed.VALUE_PATHS.isdisjoint([path, (_CAPTURED, *path)])
    return isinstance(value, str) and bool(value) and not STAND_IN.sub("", value).strip()


def _leaves(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, path)
    else:
        yield path, value
