"""Bytes to records, line by line. No line is dropped in silence."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import BinaryIO

import orjson

from forensics.model.places import TEXT_LINE, Damage, Item, Place, Source
from forensics.model.values import Json
from forensics.sources import limits
from forensics.sources.limits import MIB, Refused
from forensics.sources.opening import BrokenCompression, open_text
from forensics.sources.salvage import ELISION, salvage

_OPENS_BLOCK = re.compile(rb"(?:\xef\xbb\xbf)?(\s*+)(?:\[\s*+)?\{\s*+\Z")
_ANNOUNCEMENT = re.compile(rb"\A(?:\xef\xbb\xbf)?[A-Za-z][\w :.-]{0,200}(?=\{)")
_STRING = re.compile(rb'"(?:[^"\\]|\\.)*+"?')
_PREFIXED = re.compile(rb'([^"{}\x00\x1b\x7f-\xff]{1,200})(?=\{")')
# Blank lines, comments, and the fields of server-sent events other than `data`.
_HOLDS_NOTHING = re.compile(rb'(?:\xef\xbb\xbf)?\s*+(?:\Z|(?:#|:|event:|id:|retry:)[^"\x00]*+\Z)')


def decode(source: Source, record_keys: frozenset[str], is_text_log: Callable[[bytes], bool]) -> Iterator[Item]:
    """`is_text_log` tells from a file's start whether it is a known log in plain text, whose lines are its records."""
    with open_text(source.location) as stream:
        is_text = is_text_log(stream.peek())
        yield from _text_lines(stream, source) if is_text else decode_stream(stream, source, record_keys)


def _text_lines(stream: BinaryIO, source: Source) -> Iterator[Item]:
    line = end = 0
    try:
        for raw in iter(partial(stream.readline, MIB), b""):
            line, offset, end = line + 1, end, end + len(raw) + _skip_rest_of_line(stream, raw)
            yield Place(source, line, offset), {TEXT_LINE: raw.decode("utf-8-sig", "replace").rstrip()}
    except BrokenCompression as error:
        yield Place(source, line + 1, end), Damage("broken-compression", f"The rest cannot be expanded: {error}")


def decode_at(source: Source, record_keys: frozenset[str], offsets: Iterable[int]) -> Iterator[tuple[int, Json]]:
    """The records that begin at these offsets. A line that holds several gives none, since the offset is ambiguous."""
    with open_text(source.location) as stream:
        position = 0
        for offset in sorted(offsets):
            if stream.seekable():
                position = stream.seek(offset)
            while position < offset and (skipped := stream.read(min(MIB, offset - position))):
                position += len(skipped)
            raw = stream.readline(limits.LINE_BYTES) if position == offset else b""
            position += len(raw)
            found = [record for _, record in decode_stream(io.BytesIO(raw), source, record_keys)]
            if len(found) == 1 and type(found[0]) is dict:
                yield offset, found[0]


def decode_stream(stream: BinaryIO, source: Source, record_keys: frozenset[str]) -> Iterator[Item]:
    slow, loads, longest = _SlowPath(source, record_keys), orjson.loads, limits.LINE_BYTES
    line = end = 0
    try:
        for raw in iter(partial(stream.readline, longest + 1), b""):
            line, offset, end = line + 1, end, end + len(raw)
            if len(raw) > longest:
                end += _skip_rest_of_line(stream, raw)
                message = f"The line is longer than the limit of {longest // MIB} MiB, and was not read."
                yield Place(source, line, offset), Damage("line-too-long", message)
                continue
            if not slow.block:
                try:
                    record = loads(raw)
                except ValueError:
                    record = None
                if type(record) is dict:
                    yield Place(source, line, offset), record
                    continue
            yield from slow.feed(raw, line, offset)
    except BrokenCompression as error:
        yield Place(source, line + 1, end), Damage("broken-compression", f"The rest cannot be expanded: {error}")
    yield from slow.close_block()


def _skip_rest_of_line(stream: BinaryIO, chunk: bytes) -> int:
    skipped = 0
    while chunk and not chunk.endswith(b"\n"):
        chunk = stream.readline(MIB)
        skipped += len(chunk)
    return skipped


class _SlowPath:
    """Handles prefixed and damaged lines, and gathers a record that is printed over many."""

    def __init__(self, source: Source, record_keys: frozenset[str]) -> None:
        self.block = bytearray()
        self._source, self._record_keys = source, record_keys
        self._block_start = (0, 0)
        self._indent = self._depth = 0
        self._previous_line = self._lines_without_a_record = 0

    def feed(self, raw: bytes, line: int, offset: int) -> Iterator[Item]:
        if self.block and self._starts_another_record(raw):
            yield from self.close_block()
        if self.block:
            self.block += raw
            structure = _STRING.sub(b"", raw)
            self._depth += structure.count(b"{") - structure.count(b"}")
            if self._depth <= 0 or len(self.block) > limits.LINE_BYTES:
                yield from self.close_block()
            return
        self._lines_without_a_record = self._lines_without_a_record + 1 if line == self._previous_line + 1 else 1
        self._previous_line = line
        if self._lines_without_a_record > limits.LINES_WITHOUT_A_RECORD:
            raise Refused("not-a-log", f"Over {limits.LINES_WITHOUT_A_RECORD:,} lines in a row hold no record.")
        # A program that announces its output on standard error may not end that line.
        if opening := _OPENS_BLOCK.match(_ANNOUNCEMENT.sub(b"", raw) if line == 1 else raw):
            self.block += b"{"
            self._block_start, self._indent, self._depth = (line, offset), len(opening[1]), 1
            return
        # A lone carriage return ends a line too, unless it is the white space of indented JSON.
        for part in [raw] if raw.lstrip().startswith((b"{", b"[\r", b"[{")) else raw.split(b"\r"):
            is_elision = part.lstrip().startswith(b"#") and ELISION.search(part.decode(errors="replace"))
            if is_elision or not _HOLDS_NOTHING.match(part):
                yield from self._records_in(part, line, offset)

    def close_block(self) -> Iterator[Item]:
        if self.block:
            raw, self.block = bytes(self.block), bytearray()
            yield from self._records_in(raw.rstrip(b" \t\r\n,]"), *self._block_start)

    def _starts_another_record(self, raw: bytes) -> bool:
        at_margin = raw[: self._indent + 1].lstrip().startswith(b"{")
        is_indented_block = self.block[1:2].isspace()
        return at_margin and (is_indented_block or self._depth == 1)

    def _records_in(self, raw: bytes, line: int, offset: int) -> Iterator[Item]:
        prefixed = _PREFIXED.match(raw)
        try:
            record = orjson.loads(raw[prefixed.end() :] if prefixed else raw)
        except ValueError:
            record = None
        if type(record) is dict:
            self._lines_without_a_record = 0
            yield Place(self._source, line, offset, prefixed[1].decode().strip() if prefixed else ""), record
            return
        found = salvage(raw, self._record_keys)
        for piece in found.pieces:
            if type(piece) is dict:
                self._lines_without_a_record = 0
            yield Place(self._source, line, offset, found.prefix, mended=found.mended), piece
