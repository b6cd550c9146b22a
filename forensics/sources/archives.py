"""Copies the files of a zip or a tar into a temporary folder, and nowhere else."""

import errno
import hashlib
import os
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Self

from forensics.sources import limits
from forensics.sources.limits import MIB, Refused
from forensics.sources.opening import open_expanded

_HARMLESS_NAME = re.compile(r"[\w@+=,-][\w@+=,. -]{0,150}(?<![. ])", re.ASCII)
_DEVICE_ON_WINDOWS = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)\b", re.IGNORECASE)
_DAMAGE_NAMED = 5
_LOST_HEADER = "A file in it cannot be read, since its header is damaged."


@dataclass
class Allowance:
    """What an archive, and all the archives within it, may still expand to."""

    whole_bytes: int
    bytes_used: int = 0
    files_used: int = 0


def is_archive(head: bytes) -> bool:
    """`head` is the start of a file, once any compression around it is taken off."""
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06")) or head[257:262] == b"ustar"


def unpack(location: str, folder: str, allowance: Allowance) -> Iterator[tuple[str, str]]:
    """Each intact member's name and its copy. Damage is raised as `Refused` after the last of them.

    Files of one folder stay together, so that a companion file is still found.
    """
    damage: list[str] = []
    try:
        for name, opened in _members(location, damage):
            allowance.files_used += 1
            _refuse_if_too_many(allowance.files_used)
            copy = _place_for(folder, name)
            with _noting_damage(damage, f"{name} in it"):
                with opened() as content:
                    _copy(content, copy, allowance)
                yield name, copy
    except OSError as error:
        raise Refused("unreadable-file", f"It cannot be unpacked: {error.strerror or error}.") from None
    if damage:
        more = f" {len(damage) - _DAMAGE_NAMED:,} more cannot be read." * (len(damage) > _DAMAGE_NAMED)
        raise Refused("broken-archive", " ".join(damage[:_DAMAGE_NAMED]) + more)


def _refuse_if_too_many(files: int) -> None:
    if files > limits.FILES_IN_AN_ARCHIVE:
        raise Refused("too-large", f"It holds over {limits.FILES_IN_AN_ARCHIVE:,} files. Expand it first.")


@contextmanager
def _noting_damage(damage: list[str], part: str) -> Iterator[None]:
    try:
        yield
    except (Refused, MemoryError):
        raise
    except Exception as error:  # each library, and each method of compression, has errors of its own
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # the disk's trouble, and not the archive's
        damage.append(f"{part} cannot be read: {str(error).rstrip('.')}.")


def _members(location: str, damage: list[str]) -> Iterator[tuple[str, Callable[[], IO[bytes]]]]:
    """Each name, with a function that opens it. Regular files only: a link could lead out of the folder."""
    with _noting_damage(damage, "The rest of the archive"), open_expanded(location) as stream:
        if stream.peek(2).startswith(b"PK") and stream.seekable():
            with zipfile.ZipFile(stream) as zipped:
                _refuse_if_too_many(sum(not entry.is_dir() for entry in zipped.infolist()))
                for entry in zipped.infolist():
                    if entry.flag_bits & 1:
                        damage.append(f"{entry.filename} in it needs a password. Expand it first.")
                    elif not (name := entry.filename.replace("\\", "/")).endswith("/"):
                        yield name, partial(zipped.open, entry)
        else:
            # Without `ignore_zeros`, tarfile takes a damaged header for the end of the archive.
            with tarfile.open(fileobj=stream, mode="r|", ignore_zeros=True, tarinfo=_checked_header(damage)) as tar:
                for member in tar:
                    if member.isfile():
                        yield member.name.removeprefix("./"), partial(tar.extractfile, member)  # type: ignore[misc]


def _checked_header(damage: list[str]) -> type[tarfile.TarInfo]:
    class Header(tarfile.TarInfo):
        @classmethod
        def fromtarfile(cls, tar: tarfile.TarFile) -> Self:
            try:
                return super().fromtarfile(tar)
            except tarfile.InvalidHeaderError:  # type: ignore[attr-defined]
                if _LOST_HEADER not in damage:
                    damage.append(_LOST_HEADER)
                raise

    return Header


def _place_for(folder: str, name: str) -> str:
    def harmless(part: str) -> str:
        is_harmless = _HARMLESS_NAME.fullmatch(part) and not _DEVICE_ON_WINDOWS.match(part)
        return part if is_harmless else hashlib.sha256(ascii(part).encode()).hexdigest()[:16]

    *parents, last = name.split("/")
    # Folders are flattened into one, so that no name is too deep, or is both a file and a folder.
    parent = os.path.join(folder, harmless("/" + "/".join(parents)))
    while os.path.lexists(place := os.path.join(parent, harmless(last))):
        parent = os.path.join(folder, harmless(parent))  # the name is in the archive twice
    os.makedirs(parent, exist_ok=True)
    return place


def _copy(content: IO[bytes], copy: str, allowance: Allowance) -> None:
    with open(copy, "xb") as file:
        while chunk := content.read(MIB):
            allowance.bytes_used += len(chunk)
            if allowance.bytes_used > allowance.whole_bytes:
                raise limits.too_large(allowance.whole_bytes)
            file.write(chunk)
