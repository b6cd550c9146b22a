"""Says which files have changed under some paths."""

import heapq
import os
import queue
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress

import watchfiles

from forensics.errors import ForensicsError
from forensics.ingest.usual_folders import discover
from forensics.store.index import index_folder

_GATHER_MS = 200
_MOST_FILES_POLLED = 64
SECONDS_BETWEEN_LISTINGS = 30


class Changes:
    """Changes are found in three ways: the system's notifications, polling, and listing.

    The latest files are polled, because macOS is silent while a writer holds a file open. Now and then all are listed,
    for file systems that send nothing. That has a thread of its own, so that no change waits for it.
    """

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self._reported: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._polled: dict[str, tuple[int, int]] = {}
        self._stop, self._is_listening = threading.Event(), threading.Event()
        self._listener = threading.Thread(target=self._listen, daemon=True)

    def __enter__(self) -> "Changes":
        if missing := [path for path in self._paths if not os.path.exists(path)]:
            raise ForensicsError(f"No such file or folder: {missing[0]}")
        self._listener.start()
        threading.Thread(target=self._list_now_and_then, args=(self._listing(),), daemon=True).start()
        while self._listener.is_alive() and not self._is_listening.wait(0.05):
            pass
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._listener.join(2)

    def poll_too(self, files: Iterable[str]) -> None:
        """Adds files to poll. Only the most recently written are kept."""
        states = {file: _state(file) for file in files} | self._polled
        self._polled = {
            file: states[file] for file in heapq.nlargest(_MOST_FILES_POLLED, states, key=states.__getitem__)
        }

    def wait(self) -> set[str]:
        """The files that have changed since the last call. Waits up to a quarter of a second for one."""
        if not self._listener.is_alive():
            raise ForensicsError("The files can no longer be watched.")
        changed = set()
        with suppress(queue.Empty):
            changed.add(self._reported.get(timeout=0.25))
            while True:
                changed.add(self._reported.get_nowait())
        states = {file: _state(file) for file in self._polled}
        changed |= {file for file, state in states.items() if state != self._polled[file]}
        self._polled = states
        return changed

    def _listing(self) -> set[tuple[str, int, str]]:
        with suppress(ForensicsError):  # a path went while it was being listed
            files = discover(path for path in self._paths if os.path.isdir(path) or os.path.isfile(path)).files
            return {(file.origin, file.size, file.stamp) for file in files}
        return set()

    def _list_now_and_then(self, before: set[tuple[str, int, str]]) -> None:
        while not self._stop.wait(SECONDS_BETWEEN_LISTINGS):
            now = self._listing() or before
            for path, _, _ in now - before:
                self._reported.put(path)
            before = now

    def _listen(self) -> None:
        # A file is watched through its folder, to see it being replaced and to see a database's `-wal`.
        named = {os.path.realpath(path): path for path in self._paths}
        folders = {real if os.path.isdir(real) else os.path.dirname(real) for real in named}
        ours = os.path.realpath(index_folder())
        with suppress(OSError, RuntimeError):  # `wait` reports that this thread has ended
            for changes in watchfiles.watch(
                *folders,
                watch_filter=lambda _, path: not path.startswith(ours),
                debounce=_GATHER_MS,
                stop_event=self._stop,
                rust_timeout=_GATHER_MS,
                yield_on_timeout=True,
                recursive=any(map(os.path.isdir, named)),
                ignore_permission_denied=True,
            ):
                self._is_listening.set()
                for change, path in changes:
                    if change == watchfiles.Change.modified and os.path.isdir(path):
                        continue  # the file that changed in it is reported too
                    for real, name in named.items():
                        if path in (real, real + "-wal") or path.startswith(real + os.sep):
                            self._reported.put(name + path[len(real) :])


def _state(file: str) -> tuple[int, int]:
    """When it, or a database's write-ahead log, was last written, and how large they are."""
    written = size = 0
    for name in (file, file + "-wal"):
        with suppress(OSError):
            status = os.stat(name)
            written, size = max(written, status.st_mtime_ns), size + status.st_size
    return written, size
