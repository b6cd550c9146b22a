"""Opens a file as UTF-8 bytes, whatever compression or Unicode encoding it was saved with."""

import bz2
import gzip
import io
import json
import lzma
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from forensics.sources import limits
from forensics.sources.limits import MIB, Refused

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<xz>\xfd7zXZ\x00)|(?P<bzip2>BZh[1-9])"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"  # the second is a skippable frame
)
_OPENERS: dict[str | None, Any] = {"gzip": gzip.open, "xz": lzma.open, "bzip2": bz2.open, "zstd": zstd.open}


class BrokenCompression(Exception):
    pass


def open_regular(location: str, buffer_bytes: int = MIB // 8) -> io.BufferedReader:
    """Open without blocking, in case the file was replaced by a FIFO after it was listed."""
    descriptor = os.open(location, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0))
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        os.close(descriptor)
        raise Refused("unreadable-file", "It is not a regular file.")
    return io.BufferedReader(io.FileIO(descriptor), min(buffer_bytes, max(status.st_size, 4096)))


@contextmanager
def open_expanded(location: str, buffer_bytes: int = MIB // 8) -> Iterator[io.BufferedReader]:
    """Reading raises `BrokenCompression` where the data is damaged, and `Refused` once it has grown too large."""
    with open_regular(location, buffer_bytes) as file:
        if magic := _MAGIC.match(file.peek(6)):
            allowed = limits.most_expanded_bytes(os.fstat(file.fileno()).st_size)
            with _OPENERS[magic.lastgroup](file) as expanded:
                yield io.BufferedReader(_Expanded(expanded, allowed), buffer_bytes)
        else:
            yield file


@contextmanager
def open_text(location: str) -> Iterator[io.BufferedReader]:
    with open_expanded(location) as stream:
        try:
            head = stream.peek(512)[:512]
        except BrokenCompression as error:
            raise Refused("broken-compression", f"It is compressed, and cannot be expanded: {error}") from None
        # A run of NULs, as a crash leaves, is no sign of a wide encoding.
        encoding = json.detect_encoding(head.lstrip(b"\0") if head.startswith(b"\0" * 4) else head)
        if not encoding.startswith("utf-8"):
            yield io.BufferedReader(_Transcoder(stream, encoding))
        elif _is_binary(head):
            raise Refused("not-a-log", "It is a binary file.")
        else:
            yield stream


def _is_binary(head: bytes) -> bool:
    """NULs alone do not make a file binary: a crash leaves runs of them in a log."""
    return b"\0" in head and any(0 < byte < 9 for byte in head) and not head.lstrip().startswith(b'{"')


class _Expanded(io.RawIOBase):
    def __init__(self, stream: Any, allowed_bytes: int) -> None:
        self._stream, self._allowed, self._count = stream, allowed_bytes, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._stream.readinto1(buffer)
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            if getattr(error, "errno", None):
                raise  # the disk's trouble, and not the data's
            raise BrokenCompression(error) from None
        self._count += count
        if self._count > self._allowed:
            raise limits.too_large(self._allowed)
        return count


class _Transcoder(io.RawIOBase):
    def __init__(self, stream: io.BufferedReader, encoding: str) -> None:
        self._text = io.TextIOWrapper(stream, encoding=encoding, errors="replace", newline="")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._text.read(len(buffer) // 4).encode()
        buffer[: len(data)] = data
        return len(data)
