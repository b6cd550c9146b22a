"""A transparent wrapper around an engine that logs both directions of its stream."""

import ctypes
import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import orjson

from forensics.errors import ForensicsError
from forensics.times import iso

_CHUNK = 1 << 20
_PR_SET_PDEATHSIG = 1
_FORWARDED = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGWINCH", "SIGCONT", "SIGALRM")


class Capture:
    """An event takes its place in line before it is forwarded, and is written after.

    So an answer can never be logged ahead of its question, and the disk never delays the bytes that it records.
    """

    def __init__(self, path: Path) -> None:
        flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
        try:
            self._file = os.open(path, flags, 0o600)
        except OSError as error:
            raise ForensicsError(f"Cannot open {path} for the capture: {error.strerror}.") from None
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
            _write_all(self._file, b"\n" * self._needs_newline + gap + rows)
            self._has_gap = self._needs_newline = False
        except OSError as error:
            self._has_gap = self._needs_newline = True
            if not self._has_warned:
                self._has_warned = True
                with suppress(OSError):
                    os.write(2, f"forensics record: {error.strerror}; the capture will have a gap.\n".encode())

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
    return orjson.dumps(line.decode(errors="replace"))


def _write_all(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        try:
            view = view[os.write(descriptor, view) :]
        except BlockingIOError:
            select.select([], [descriptor], [])


def _read(descriptor: int) -> bytes:
    while True:
        try:
            return os.read(descriptor, _CHUNK)
        except BlockingIOError:
            select.select([descriptor], [], [])
        except OSError:
            return b""


def record(command: Sequence[str], path: Path, label: str | None) -> int:
    """Returns the engine's exit code, or minus the signal that ended it."""
    capture = Capture(path)
    engine = _spawn(command)
    assert engine.stdin and engine.stdout
    arguments = [os.fsencode(argument).decode(errors="replace") for argument in command]
    label_field = {"label": os.fsencode(label).decode(errors="replace")} if label else {}
    capture.note("process", {"event": "spawn", "pid": engine.pid, "argv": arguments, **label_field})

    def forward_signal(number: int, _: object) -> None:
        capture.note("process", {"event": "signal", "signal": signal.Signals(number).name})
        if os.name == "posix":  # on Windows the console has told the engine already
            with suppress(ProcessLookupError):
                os.kill(engine.pid, number)
        threading.Thread(target=capture.write).start()

    for name in _FORWARDED:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), forward_signal)
    capture.write()
    has_exited = threading.Event()
    threading.Thread(target=_pump_input, args=(engine, capture), daemon=True).start()
    output = threading.Thread(target=_pump_output, args=(engine, capture, has_exited), daemon=True)
    output.start()
    code = engine.wait()
    has_exited.set()
    output.join()
    capture.note("process", {"event": "exit", "code": code})
    capture.write()
    return code


def _spawn(command: Sequence[str]) -> "subprocess.Popen[bytes]":
    try:
        # In a group of its own, a terminal's Ctrl-C reaches the engine once, through us, and not twice.
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            close_fds=False,
            process_group=0 if os.name == "posix" else None,
            preexec_fn=_die_with_wrapper(),
        )
    except OSError as error:
        raise ForensicsError(f"Cannot run {command[0]}: {error.strerror}.") from None


def _die_with_wrapper() -> Callable[[], object] | None:
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def _pump_input(engine: "subprocess.Popen[bytes]", capture: Capture) -> None:
    assert engine.stdin
    while chunk := _read(0):
        capture.note("stdin", chunk)
        try:
            _write_all(engine.stdin.fileno(), chunk)
        except OSError:
            os.close(0)  # so that the host sees the broken pipe that we saw
            return
        finally:
            capture.write()
    capture.note("stdin", b"")
    capture.note("process", {"event": "stdin_closed"})
    engine.stdin.close()
    capture.write()


def _pump_output(engine: "subprocess.Popen[bytes]", capture: Capture, has_exited: threading.Event) -> None:
    assert engine.stdout
    source = engine.stdout.fileno()
    while True:
        # A child of the engine may hold the pipe open long after the engine has gone.
        was_over = has_exited.is_set()
        if os.name == "posix" and not select.select([source], [], [], 0.05)[0]:
            if was_over:
                break
            continue
        if not (chunk := _read(source)):
            break
        capture.note("stdout", chunk)
        try:
            _write_all(1, chunk)
        except OSError:
            break
        finally:
            capture.write()
    engine.stdout.close()
    capture.note("stdout", b"")
