"""Copies sessions' logs into the kept folder, and removes them from it."""

import gzip
import hashlib
import io
import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.formats.registry import companion_of
from forensics.ingest.kept_copies import UNREADABLE, chunks_of, content_of, family, is_copy_of
from forensics.model.places import Source
from forensics.scanning.grouping import group
from forensics.scanning.scan import Scan, workings_of
from forensics.scanning.stamps import readers_stamp
from forensics.scanning.units import Unit
from forensics.sources import limits
from forensics.sources.kept import LOGS, KeptLog, KeptSession, Manifest, kept_folder, read_manifest, write_manifest
from forensics.store.index import Index
from forensics.store.upkeep import tidy
from forensics.support.files import DRAFT_PREFIX, write_file
from forensics.support.text import short_path

_SECONDS_TO_WAIT_FOR_ANOTHER = 60
_COMPRESSED = re.compile(r"\.(?:gz|zst|xz|bz2)\Z")
_UNSAFE_IN_A_NAME = re.compile(r"[^\w.@+=,-]|\A\.+\Z", re.ASCII)
_LONGEST_NAME = 120


@dataclass
class Outcome:
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    """The cause, by session."""
    shorter: list[str] = field(default_factory=list)
    """The logs that are now shorter than their copies, which were left as they were."""


def keep(scan: Scan, session_ids: Collection[str]) -> Outcome:
    folder, outcome = kept_folder(), Outcome()
    needs = _sources_of(scan, session_ids)
    sessions = {session.session_id: session for session in scan.sessions}
    with _changing(folder) as manifest:
        copier = _Copier(folder, manifest, scan)
        copier.copy(dict.fromkeys(source for sources in needs.values() for source in sources))
        outcome.shorter = copier.shorter
        for id, sources in needs.items():
            if causes := [copier.failures[source] for source in sources if source in copier.failures]:
                outcome.refused[id] = causes[0]
                continue
            has_changed = not copier.written.isdisjoint(sources)
            kind = outcome.added if id not in manifest.sessions else outcome.updated if has_changed else None
            (outcome.unchanged if kind is None else kind).append(id)
            manifest.sessions[id] = KeptSession(id, sessions[id].engine, sessions[id].project, sessions[id].ended)
            for file in {copier.file_of[source] for source in sources}:
                manifest.logs[file] = manifest.logs[file]._replace(sessions=sorted({id, *manifest.logs[file].sessions}))
    return outcome


def forget(session_ids: Collection[str]) -> set[str]:
    """Returns the other kept sessions that share a file with these. Such a file stays."""
    sharers: set[str] = set()
    with _changing(kept_folder()) as manifest:
        for id in session_ids:
            manifest.sessions.pop(id, None)
        for file, log in manifest.logs.items():
            if (others := [id for id in log.sessions if id not in session_ids]) != log.sessions:
                manifest.logs[file] = log._replace(sessions=others)
                sharers.update(others)
    with Index() as index:
        tidy(index, (), readers_stamp())  # it holds their text too
    return sharers


def _sources_of(scan: Scan, session_ids: Collection[str]) -> dict[str, Unit]:
    """All that a session is judged with, but not the other sessions that only a side record ties to it."""
    workings, wanted = workings_of(scan), set(session_ids)
    needs: dict[str, Unit] = {}
    for unit in {workings.unit_of_session[id] for id in wanted}:
        ties = {source: workings.ties[source] for source in unit}
        side_records = {source: tie for source, tie in ties.items() if tie.moments}
        for own in group({source: tie for source, tie in ties.items() if source not in side_records}):
            own_ties = {source: ties[source] for source in own}
            if ids := wanted.intersection(key for tie in own_ties.values() for key in tie.keys):
                sides = [side for side, tie in side_records.items() if len(group(own_ties | {side: tie})) == 1]
                needs |= dict.fromkeys(ids, (*own, *sides))
    return {id: needs.get(id) or workings.unit_of_session[id] for id in sorted(wanted)}


class _Copier:
    """Writes copies, and enters them in the manifest with no session. Nothing is stored until the manifest is."""

    def __init__(self, folder: Path, manifest: Manifest, scan: Scan) -> None:
        self._folder, self._logs = folder, manifest.logs
        self._read_from_copies = workings_of(scan).discovery.kept
        self._taken = {file.casefold() for file in manifest.logs}
        self._families = defaultdict(list)
        for log in manifest.logs.values():
            self._families[family(log.original, log.part)].append(log)
        self.file_of: dict[Source, str] = {}
        self.written: set[Source] = set()
        self.failures: dict[Source, str] = {}
        self.shorter: list[str] = []

    def copy(self, sources: Iterable[Source]) -> None:
        by_folder = defaultdict(list)
        for source in sources:
            own = self._read_from_copies.get(source)
            if own and own.file in self._logs and Path(source.location) == self._folder / own.file:
                self.file_of[source] = own.file
            elif source.is_piped:
                self.failures[source] = "Piped input cannot be kept. Save it to a file, and keep that."
            else:
                by_folder[os.path.dirname(source.path)].append(source)
        for neighbours in by_folder.values():
            earlier = {source: self._earlier_copy(source) for source in neighbours}
            for source, file in self._files_for(earlier).items():
                try:
                    self._copy(source, file, earlier[source])
                except UNREADABLE as error:
                    cause = str(getattr(error, "strerror", None) or error).rstrip(".")
                    self.failures[source] = f"{short_path(source.path)} cannot be copied: {cause}."

    def _earlier_copy(self, source: Source) -> KeptLog | None:
        """Each copy is claimed by one source at most."""
        candidates = self._families[family(source.path, source.part)]
        for log in sorted(candidates, key=lambda log: log.original != source.path):
            if is_copy_of(source, log, str(self._folder / log.file)):
                candidates.remove(log)
                return log
        return None

    def _files_for(self, earlier: dict[Source, KeptLog | None]) -> dict[Source, str]:
        """Neighbours stay neighbours, since rotated files are joined by name. None takes another log's place."""
        for attempt in count():
            files = {source: _file_for(source, attempt) for source in earlier}
            new = {file.casefold() for s, file in files.items() if not ((log := earlier[s]) and log.file == file)}
            if self._taken.isdisjoint(new):
                break
        for number, (source, file) in enumerate(files.items()):
            if file.casefold() in new and file.casefold() in self._taken:  # as for `a.jsonl` beside `a.jsonl.gz`
                files[source] = _file_for(source, f"{attempt}.{number}.{len(self._taken)}")
            self._taken.add(files[source].casefold())
        return files

    def _copy(self, source: Source, file: str, earlier: KeptLog | None) -> None:
        is_unchanged = earlier and source.stamp and (earlier.file, earlier.stamp) == (file, source.stamp)
        if is_unchanged and (self._folder / file).is_file():
            self.file_of[source] = file
            return
        packed, length = _packed(source)
        if earlier and length < _length_of(self._folder / earlier.file):
            self.file_of[source] = earlier.file
            self.shorter.append(source.path)
            return
        if _write(self._folder, file, packed):
            self.written.add(source)
        companion, beside = companion_of(source.location), companion_of(file)
        companions = [companion, earlier and companion_of(str(self._folder / earlier.file))]
        if beside and (found := next((name for name in companions if name and os.path.isfile(name)), None)):
            _write(self._folder, beside, Path(found).read_bytes())
        sessions = self._logs.pop(earlier.file).sessions if earlier else []
        self._logs[file] = KeptLog(file, source.path, source.part, source.size, source.stamp, sessions)
        self.file_of[source] = file


def _file_for(source: Source, attempt: object) -> str:
    *folders, name = source.own_path.parts[-3:]
    name = _COMPRESSED.sub("", name) if source.part is None else f"{name}.{source.part}.jsonl"
    key = hashlib.sha256(ascii((os.path.dirname(source.path), attempt)).encode()).hexdigest()[:8]
    return (
        "/".join([LOGS, key, *(_UNSAFE_IN_A_NAME.sub("_", part)[-_LONGEST_NAME:] for part in (*folders, name))]) + ".gz"
    )


def _packed(source: Source) -> tuple[bytes, int]:
    """Its content as gzip, and that content's length."""
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as file:
        length = sum(map(file.write, content_of(source)))
    if length > limits.most_expanded_bytes(packed.tell()):
        raise limits.Refused("too-large", "it compresses so far that a scan would refuse to expand the copy")
    return packed.getvalue(), length


def _length_of(copy: Path) -> int:
    """Of as much as can be expanded, so that a damaged copy is replaced."""
    length = 0
    with suppress(*UNREADABLE):
        for chunk in chunks_of(str(copy)):
            length += len(chunk)
    return length


def _write(folder: Path, file: str, content: bytes) -> bool:
    """Returns whether the file has changed."""
    path = folder / file
    try:
        if path.is_file() and path.read_bytes() == content:
            return False
        for parent in reversed(Path(file).parents):
            (folder / parent).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise ForensicsError(f"Cannot write {path}: {error.strerror}.") from None
    write_file(path, content, may_replace=True)
    return True


@contextmanager
def _changing(folder: Path) -> Iterator[Manifest]:
    """Stores the manifest if the block succeeds, and then deletes what it does not list."""
    with _locked(folder):
        manifest = read_manifest(folder)
        if not manifest.logs:
            write_manifest(folder, (), ())  # copies with no manifest then mean that it was lost, and are never deleted
        try:
            yield manifest
            write_manifest(folder, (log for log in manifest.logs.values() if log.sessions), manifest.sessions.values())
        finally:
            _delete_unlisted(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """An empty database is a lock on every platform, and ends with its process."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (lock := folder / "lock").exists():
            lock.touch(mode=0o600)
        with closing(sqlite3.connect(lock, timeout=_SECONDS_TO_WAIT_FOR_ANOTHER, isolation_level=None)) as connection:
            connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            yield
    except OSError as error:
        raise ForensicsError(f"Cannot write {error.filename or folder}: {error.strerror}.") from None
    except sqlite3.Error as error:
        raise ForensicsError(f"Cannot lock {folder}: {error}. Another `forensics keep` may be running.") from None


def _delete_unlisted(folder: Path) -> None:
    """Forgotten logs, and whatever a `keep` that failed or was killed left behind."""
    listed = {folder / name for file in read_manifest(folder).logs for name in (file, companion_of(file)) if name}
    for draft in folder.glob(f"{DRAFT_PREFIX}*"):
        draft.unlink()
    for parent, _, names in os.walk(folder / LOGS, topdown=False):
        for path in {Path(parent, name) for name in names} - listed:
            path.unlink()
        with suppress(OSError):  # it is not empty
            os.rmdir(parent)
