"""Follows live logs, and yields each finding once it is no longer open, and again if it gets worse."""

import gc
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from forensics.errors import ForensicsError
from forensics.formats.registry import folders_without_logs
from forensics.ingest.usual_folders import default_paths
from forensics.model.results import Finding, proof_of
from forensics.scanning.changes import Changes
from forensics.scanning.options import Options
from forensics.scanning.scan import Scan, run_scan, workings_of
from forensics.scanning.seen import Seen
from forensics.sources.discover import STDIN
from forensics.sources.kept import kept_folder

_SECONDS_BETWEEN_TIDYINGS = 30
_LIVE_FILES = 16


def watch(paths: Sequence[str], options: Options) -> Iterator[tuple[Scan, list[Finding]]]:
    """The first item is the state at the start. The next come several times a second, most with no findings."""
    if STDIN in paths:
        raise ForensicsError("Standard input cannot be watched. Name a file or a folder.")
    paths = [os.path.abspath(path) for path in paths or default_paths()]
    with Changes(paths) as changes:
        scan = run_scan(paths, options, may_be_empty=True)
        # Loaded now, so that the first change does not wait for polars and DuckDB.
        import forensics.scanning.work  # noqa: F401

        logs, seen = _Logs(scan, replace(options, jobs=1)), Seen()
        _unseen(scan, seen)
        changes.poll_too(source.origin for source in workings_of(scan).ties)
        yield scan, []
        while True:
            changed = _logs_among(changes.wait(), paths)
            changes.poll_too(filter(os.path.isfile, changed))
            if latest := logs.scan_around(changed):
                scan = latest
            yield scan, _unseen(latest, seen) if latest else []
            gc.collect(0)  # now, while nobody waits: readers leave cycles that hold a session's text


class _Logs:
    """Knows which files share sessions, so that a change costs the same however many other files there are."""

    def __init__(self, scan: Scan, options: Options) -> None:
        self._options, self._tidied_at = options, time.monotonic()
        self._keys_of: dict[str, set[str]] = defaultdict(set)
        self._files_with: dict[str, set[str]] = defaultdict(set)
        self._in_parts: set[str] = set()
        self._side_records: set[str] = set()
        self._live: list[str] = []
        self._note_shared_sessions(scan)

    def scan_around(self, changed: set[str]) -> Scan | None:
        """A changed file may turn out to share a session with others, which must then be judged with it."""
        self._live = list(dict.fromkeys([*filter(os.path.isfile, changed), *self._live]))[:_LIVE_FILES]
        files, scan = set[str](), None
        while (wanted := self._with_neighbours(files | changed)) != files:
            files = wanted
            if scan := self._scan(sorted(files)):
                self._note_shared_sessions(scan)
                changed = {source.origin for source in workings_of(scan).ties}
        return scan

    def _note_shared_sessions(self, scan: Scan) -> None:
        workings = workings_of(scan)
        for unit in workings.readings:
            keys = {unit[0].name}.union(*(workings.ties[source].keys for source in unit))
            for source in unit:
                self._keys_of[source.origin] |= keys
                for key in keys:
                    self._files_with[key].add(source.origin)
        self._in_parts.update(source.origin for source in workings.ties if source.part is not None)
        self._side_records.update(source.origin for source, ties in workings.ties.items() if ties.moments)

    def _with_neighbours(self, files: set[str]) -> set[str]:
        if not files.isdisjoint(self._side_records):  # it names no session, and is about one that is being written
            files = files.union(self._live)
        return files.union(*(self._files_with[key] for file in files for key in self._keys_of.get(file, ())))

    def _scan(self, paths: Sequence[str]) -> Scan | None:
        """None if the files are gone, or went while they were being listed.

        A changed session is read again whole, so the index saves work only on a database's other sessions.
        """
        present = [path for path in paths if os.path.isdir(path) or os.path.isfile(path)]
        options = replace(self._options, cache=self._options.cache and not self._in_parts.isdisjoint(present))
        tidies = options.cache and time.monotonic() - self._tidied_at > _SECONDS_BETWEEN_TIDYINGS
        self._tidied_at = time.monotonic() if tidies else self._tidied_at
        try:
            return run_scan(present, options, may_be_empty=True, tidies_index=tidies) if present else None
        except ForensicsError:
            if all(map(os.path.exists, present)):
                raise
            return None


def _logs_among(changed: set[str], roots: Sequence[str]) -> set[str]:
    """A copy that `keep` has just made holds nothing new."""
    skipped, kept = {".git", *folders_without_logs()}, str(kept_folder())
    return {
        path.removesuffix("-wal")
        for path in changed
        if not path.startswith(kept)
        for root in roots
        if path.startswith(root) and skipped.isdisjoint(path[len(root) :].split(os.sep))
    }


def _unseen(scan: Scan, seen: Seen) -> list[Finding]:
    """An open finding, such as a message that is still queued, is normal in a live session, so it is held back."""
    new = []
    for finding in (finding for finding in scan.findings if not proof_of(finding).is_open):
        if not seen.covers(finding):
            new.append(finding)
        seen.add(finding)
    return new
