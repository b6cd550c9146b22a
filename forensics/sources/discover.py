"""From the paths that the user gave to the files to read."""

import os
import shutil
import stat
import sys
import tempfile
import time
import weakref
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import BinaryIO

from forensics.errors import ForensicsError
from forensics.model.places import Source, printable_path
from forensics.model.results import Problem
from forensics.sources import limits
from forensics.sources.archives import Allowance, unpack
from forensics.sources.bundles import CHECKSUMS, EXCERPTS, is_bundle, renumbered
from forensics.sources.kept import MANIFEST, KeptLog, read_manifest
from forensics.sources.limits import MIB, Refused

STDIN = "-"
_FINE_CLOCK_TICK_NS, _COARSE_CLOCK_TICK_NS = 20_000_000, 2_000_000_000


class Discovery:
    """Holds copies of what was piped in or unpacked for as long as it lives, since a report quotes raw records."""

    def __init__(
        self, paths: Iterable[str], skipped_folders: Iterable[str], companion_of: Callable[[str], str | None]
    ) -> None:
        self._skipped_folders, self._companion_of = {".git", "__MACOSX", *skipped_folders}, companion_of
        self.files: list[Source] = []
        self.kept: dict[Source, KeptLog] = {}
        """The copies in a kept folder. They are apart from `files`, because one is read only if its log is not."""
        self.named: set[str] = set()
        self.problems: list[Problem] = []
        self.skipped = 0
        self.bundles_skipped: list[str] = []
        self._first_bundle: int | None = None
        self.sizes: dict[str, int] = {}
        """Of every file, by its path."""
        self._unpacked: dict[Source, list[Source]] = {}
        self._allowances: dict[str, Allowance] = {}
        self._seen: set[object] = set()
        self._spool: str | None = None
        for path in dict.fromkeys(paths):
            self._add_named(path)
        self.files.sort(key=lambda source: source.path)
        self.sizes |= {file.path: file.size for file in (*self.files, *self.kept)}

    def unpack(self, archive: Source) -> list[Source]:
        """Its intact files, named `archive!member`."""
        if archive not in self._unpacked:
            copies, members = self._copy_members(archive), []
            for name in self._outside_skipped_folders(archive, copies):
                path, origin = f"{archive.path}!{printable_path(name)}", None if archive.is_piped else archive.origin
                member = Source(path, copies[name], os.path.getsize(copies[name]), archive.stamp, archive=origin)
                members.append(self._renumbered_if_needed(member, copies.get(_checksums_beside(name) or "")))
            self._unpacked[archive] = members
            self.sizes |= {member.path: member.size for member in members}
        return self._unpacked[archive]

    def _copy_members(self, archive: Source) -> dict[str, str]:
        """Of two members with one name, the later is the file, as for the programs that expand archives."""
        copies: dict[str, str] = {}
        outermost = next((path for path in self._allowances if archive.path.startswith(path + "!")), archive.path)
        allowance = self._allowances.setdefault(outermost, Allowance(limits.most_expanded_bytes(archive.size)))
        try:
            if (
                sum(archive.path.startswith(other.path + "!") for other in self._unpacked)
                >= limits.ARCHIVES_WITHIN_ARCHIVES
            ):
                raise Refused("too-large", "It is nested in too many archives. Expand them first.")
            copies.update(unpack(archive.location, tempfile.mkdtemp(dir=self._spool_folder()), allowance))
        except Refused as refusal:
            self.problems.append(Problem(archive.path, None, refusal.kind, str(refusal)))
        return copies

    def _outside_skipped_folders(self, archive: Source, names: Collection[str]) -> list[str]:
        names_in: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for name in names:
            *folder, last = name.split("/")
            if self._skipped_folders.isdisjoint(folder):
                names_in[tuple(folder)].add(last)
        bundles = [folder for folder, entries in names_in.items() if is_bundle(entries)]
        is_one_bundle = len(bundles) == 1 and all(folder[: len(bundles[0])] == bundles[0] for folder in names_in)
        skipped = [] if is_one_bundle and archive.path in self.named else bundles
        self.bundles_skipped += (f"{archive.path}!{'/'.join(folder)}".removesuffix("!") for folder in skipped)
        skipped = skipped + [folder for folder, entries in names_in.items() if _is_index(entries)]
        kept = {folder for folder in names_in if not any(folder[: len(other)] == other for other in skipped)}
        return [name for name in names if tuple(name.split("/")[:-1]) in kept]

    def _renumbered_if_needed(self, file: Source, checksums: str | None) -> Source:
        """The excerpts of every bundle after the first are read from renumbered copies. `checksums` names a bundle."""
        if not (checksums and os.path.isfile(checksums)):
            return file
        try:
            number = zlib.crc32(Path(checksums).read_bytes())
            if self._first_bundle in (None, number):
                self._first_bundle = number
                return file
            copy = Path(tempfile.mkdtemp(dir=self._spool_folder()), "excerpt.jsonl")
            copy.write_bytes(renumbered(Path(file.location).read_bytes(), number))
        except OSError as error:
            raise ForensicsError(f"Cannot read the bundle that holds {file.path}: {error.strerror}.") from None
        stamp = file.stamp and f"{file.stamp}+{number}"
        return file._replace(location=str(copy), stamp=stamp, archive=None if file.is_piped else file.origin)

    def _spool_folder(self) -> str:
        if self._spool is None:
            self._spool = tempfile.mkdtemp(prefix="forensics-")
            weakref.finalize(self, shutil.rmtree, self._spool, ignore_errors=True)
        return self._spool

    def _add_named(self, path: str) -> None:
        if path == STDIN:
            self._add_piped(sys.stdin.buffer, "<stdin>")
            return
        if not path:
            raise ForensicsError("A path is empty.")
        location = os.path.abspath(path)
        try:
            status = os.stat(location)
            if stat.S_ISFIFO(status.st_mode):
                with open(location, "rb") as pipe:
                    self._add_piped(pipe, printable_path(location))
                return
        except FileNotFoundError:
            raise ForensicsError(f"No such file or folder: {printable_path(path)}") from None
        except (OSError, ValueError) as error:
            raise ForensicsError(f"Cannot open {printable_path(path)}: {getattr(error, 'strerror', error)}.") from None
        if stat.S_ISDIR(status.st_mode):
            self._walk(location, status)
        elif stat.S_ISREG(status.st_mode):
            self.named.add(printable_path(location))
            self._add_file(location, status)
        else:
            self._problem(location, "It is a device or a socket, not a log.")

    def _walk(self, root: str, status: os.stat_result) -> None:
        folders = [root] if self._is_new(root, status) else []
        while folders:
            folder = folders.pop()
            try:
                with os.scandir(folder) as listing:
                    entries = sorted(listing, key=lambda entry: (entry.is_symlink(), entry.name))
            except OSError as error:
                self._problem(folder, f"The folder cannot be listed: {error.strerror}.")
                continue
            names = {entry.name for entry in entries}
            if MANIFEST in names and self._add_kept(folder):
                continue
            if folder != root and (is_bundle(names) or _is_index(names)):
                self.bundles_skipped += [printable_path(folder)] * is_bundle(names)
                continue
            for entry in entries:
                try:
                    status = os.stat(entry.path)
                except OSError as error:
                    self._problem(entry.path, f"It cannot be read: {error.strerror}.")
                    continue
                if stat.S_ISREG(status.st_mode):
                    self._add_file(entry.path, status)
                elif not stat.S_ISDIR(status.st_mode):
                    self.skipped += 1
                elif entry.name not in self._skipped_folders and self._is_new(entry.path, status):
                    folders.append(entry.path)

    def _add_kept(self, folder: str) -> bool:
        """False if its manifest cannot be used. Its copies are then read as any other files."""
        try:
            logs = read_manifest(Path(folder)).logs
        except ForensicsError as error:
            self._problem(os.path.join(folder, MANIFEST), str(error))
            return False
        for file, log in logs.items():
            location = os.path.normpath(os.path.join(folder, file))
            try:
                if self._is_new(location, status := os.stat(location)):
                    self.kept[self._source(location, status)] = log
            except OSError as error:
                self._problem(location, f"This kept copy cannot be read: {error.strerror}.")
        return True

    def _is_new(self, location: str, status: os.stat_result) -> bool:
        identity = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(location)
        is_new = identity not in self._seen
        self._seen.add(identity)
        return is_new

    def _add_file(self, location: str, status: os.stat_result) -> None:
        if self._is_new(location, status):
            checksums = _checksums_beside(location.replace(os.sep, "/"))
            self.files.append(self._renumbered_if_needed(self._source(location, status), checksums))

    def _source(self, location: str, status: os.stat_result) -> Source:
        stamps = [_stamp(status)]
        may_be_database = not location.endswith((".jsonl", ".gz"))
        if companion := os.path.realpath(location) + "-wal" if may_be_database else self._companion_of(location):
            try:
                stamps.append(_stamp(os.stat(companion)))
            except OSError:
                stamps.append("-")
        stamp = "+".join(stamps) if all(stamps) else ""
        return Source(printable_path(location), location, status.st_size, stamp)

    def _add_piped(self, pipe: BinaryIO, name: str) -> None:
        try:
            location, size = os.path.join(self._spool_folder(), f"{len(self.files)}.jsonl"), 0
            with open(location, "wb") as copy:
                while chunk := pipe.read(MIB):
                    size += copy.write(chunk)
                    if size > limits.STREAM_BYTES:
                        raise ForensicsError(f"{name} is over the limit of {limits.STREAM_BYTES // MIB:,} MiB.")
        except OSError as error:
            raise ForensicsError(f"Cannot keep a temporary copy of {name}: {error.strerror}.") from None
        self.named.add(name)
        self.files.append(Source(name, location, size, ""))

    def _problem(self, location: str, message: str) -> None:
        self.problems.append(Problem(printable_path(location), None, "unreadable-file", message))


def is_unchanged(source: Source) -> bool:
    """Whether it is sure to hold the bytes that were read. A copy of a pipe or of an archive's member always does."""
    if source.is_piped or source.archive:
        return True
    return bool(source.stamp) and source.stamp.partition("+")[0] == _stamp(os.stat(source.location))


def _checksums_beside(name: str) -> str | None:
    """Where its bundle's checksums would be, if the file is named as an excerpt is."""
    parts = name.split("/")
    return "/".join([*parts[:-2], CHECKSUMS]) if parts[-2:-1] == [EXCERPTS] else None


def _is_index(names: set[str]) -> bool:
    return names.issuperset(("CACHEDIR.TAG", "manifest.sqlite"))


def _stamp(status: os.stat_result) -> str:
    """Empty for a file changed within one tick of the file system's clock: a further change might not show."""
    changed = status.st_ctime_ns if os.name == "posix" else status.st_mtime_ns
    tick = _FINE_CLOCK_TICK_NS if changed % 1_000_000_000 else _COARSE_CLOCK_TICK_NS
    if abs(time.time_ns() - changed) < tick:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
