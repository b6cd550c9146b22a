"""Opens what `--out` names, if a capture can be added to it without harm."""

import errno
import os
import re
import stat
import sys
from contextlib import suppress
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.record.descriptors import warn
from forensics.support.platforms import shell_command

_HEAD_BYTES = 4096
_TIME = re.compile(rb'(?<=^\{"ts":")[^"]*')
_ROW_OPENINGS = [b'{"ts":"","dir":"%s","msg":' % name for name in (b"process", b"stdin", b"stdout", b"stderr")]


def open_capture(path: Path) -> int:
    """A descriptor that appends to a capture, a new or empty file, a pipe, or a device such as a terminal."""
    try:
        file = _open(path)
        if objection := _objection(file):
            os.close(file)
            raise ForensicsError(f"{path} {objection}, so nothing was written to it. Choose another file.")
    except OSError as error:
        raise ForensicsError(f"Cannot open {path} for the capture: {error.strerror}.") from None
    if others_can_read(os.fstat(file)):
        remedy = shell_command(["chmod", "600", str(path)])
        warn(f"other users can read {path}, which will hold all that is said. To keep it to its owner: {remedy}")
    return file


def others_can_read(status: os.stat_result, platform: str = sys.platform) -> bool:
    """Windows keeps permissions elsewhere, and reports every file as readable by all."""
    return platform != "win32" and stat.S_ISREG(status.st_mode) and bool(status.st_mode & 0o044)


def _open(path: Path) -> int:
    if sys.platform != "win32" and path.is_fifo():
        # If we opened it for reading too, the session would hang on a full pipe once the real reader had gone.
        try:
            return os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno == errno.ENXIO:
                raise ForensicsError(f"{path} is a pipe that nothing reads. Start its reader first.") from None
            raise
    return os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0), 0o600)


def _objection(file: int) -> str | None:
    status = os.fstat(file)
    if stat.S_ISCHR(status.st_mode):
        return None
    for stream, name in ((0, "input"), (1, "output")):
        with suppress(OSError):
            # On Windows every pipe has the number 0.
            if stream != file and status.st_ino and os.path.samestat(status, os.fstat(stream)):
                return f"is the session's own standard {name}"
    if stat.S_ISFIFO(status.st_mode):
        return None
    if stat.S_ISREG(status.st_mode) and _begins_as_a_capture(os.read(file, _HEAD_BYTES)):
        return None
    return "exists and is not a capture"


def _begins_as_a_capture(head: bytes) -> bool:
    """Its first rows may have been cut anywhere, by a full disk or because another recorder is writing them now."""
    for line in head.splitlines():
        shape = _TIME.sub(b"", line.replace(b" ", b""))
        if any(shape.startswith(opening) for opening in _ROW_OPENINGS):
            return True
        if not any(opening.startswith(shape) for opening in _ROW_OPENINGS):
            return False
    return len(head) < _HEAD_BYTES
