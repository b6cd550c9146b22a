"""Writes the rows of a capture."""

import json
import os
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

import orjson

from forensics.record.descriptors import warn, write_all
from forensics.record.destination import open_capture
from forensics.support.times import iso


class Capture:
    """Queues each event before it is forwarded, which fixes the order, and writes it afterwards.

    So an answer can never be logged ahead of its question, and the disk never delays the bytes that it records.
    """

    def __init__(self, path: Path) -> None:
        self._file = open_capture(path)
        self._waiting: deque[tuple[int, str, bytes | dict[str, object]]] = deque()
        self._partial = {"stdin": bytearray(), "stdout": bytearray()}
        self._lock = threading.Lock()
        self._has_gap = self._has_warned = False
        self._needs_newline = self._ends_in_mid_line()

    def note(self, direction: str, content: bytes | dict[str, object]) -> None:
        """An empty `content` ends a direction."""
        self._waiting.append((time.time_ns() // 1_000_000, direction, content))

    def write(self) -> None:
        with self._lock:
            while self._waiting:
                when, direction, content = self._waiting.popleft()
                messages = [orjson.dumps(content)] if isinstance(content, dict) else self._messages(direction, content)
                if messages:
                    self._append(when, b"".join(_row(when, direction, message) for message in messages))

    def _messages(self, direction: str, chunk: bytes) -> list[bytes]:
        partial = self._partial[direction]
        partial += chunk
        if chunk and b"\n" not in chunk:
            return []
        *lines, rest = bytes(partial).split(b"\n")
        partial[:] = rest if chunk else b""
        return [_as_json(line.strip()) for line in (lines if chunk else [rest]) if line.strip()]

    def _append(self, when: int, rows: bytes) -> None:
        gap = _row(when, "process", b'{"event":"gap"}') if self._has_gap else b""
        try:
            write_all(self._file, b"\n" * self._needs_newline + gap + rows)
            self._has_gap = self._needs_newline = False
        except OSError as error:
            self._has_gap = self._needs_newline = True
            if not self._has_warned:
                self._has_warned = True
                warn(f"{error.strerror}; the capture will have a gap.")

    def _ends_in_mid_line(self) -> bool:
        with suppress(OSError):
            if os.fstat(self._file).st_size:
                os.lseek(self._file, -1, os.SEEK_END)
                return os.read(self._file, 1) != b"\n"
        return False


def _row(when: int, direction: str, message: bytes) -> bytes:
    return f'{{"ts":"{iso(when)}","dir":"{direction}","msg":'.encode() + message + b"}\n"


def _as_json(line: bytes) -> bytes:
    with suppress(ValueError):
        if type(orjson.loads(line)) is dict:
            return line
    text = line.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        # orjson refuses half an emoji, which an engine leaves where it cuts a text. `int` refuses NaN.
        if type(json.loads(text, parse_constant=int)) is dict:
            return text.encode()
    return orjson.dumps(text)
