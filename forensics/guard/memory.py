"""What the guard remembers between runs: how far it has read, what it has told, and its own errors.

It holds no log text. If it is lost, a fault may be told a second time.
"""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress

DAYS_KEPT = 90
_ERRORS_KEPT = 20


class Bookmark:
    """Where the guard had got to in one session."""

    def __init__(self) -> None:
        self.offsets: dict[str, int] = {}
        self.queued = 0
        self.is_unanswered = False
        self.is_waiting = False
        """A person's message was still queued when the rules last ran."""
        self.failed_guards: list[str] = []
        """The user's hooks whose failure has been found. Their later failures do not make the rules run again."""
        self.attempts = 0
        """How often the rules have been started since they last finished."""
        self.is_known = False
        """Whether the guard has checked this session before."""
        self.has_unshown = False
        """A fault was found in a run that shows the person nothing."""
        self.is_original_unchecked = False
        """The session is a fork, and the one that it was made from is still to be checked."""

    def advance(self, path: str) -> bytes:
        """The whole lines that have been added to a file. A session's first prompt comes before its transcript."""
        try:
            size, offset = os.stat(path).st_size, self.offsets.get(path, 0)
        except FileNotFoundError:
            return b""
        if size == offset:
            return b""
        with open(path, "rb") as file:
            offset = file.seek(offset if offset < size else 0)  # a file that has shrunk was written anew
            added = file.read()
        lines = added[: added.rfind(b"\n") + 1]
        self.offsets[path] = offset + len(lines)
        return lines


class Memory:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    @property
    def paths(self) -> list[str]:
        return [self._path(name) for name in ("sessions", "told", "errors.json")]

    def bookmark(self, transcript: str) -> Bookmark:
        bookmark, stored = Bookmark(), self._read("sessions", os.path.basename(transcript))
        fields = vars(bookmark)
        if type(stored) is dict and all(type(stored.get(name, value)) is type(value) for name, value in fields.items()):
            fields.update(stored)
        return bookmark

    def keep(self, transcript: str, bookmark: Bookmark) -> None:
        self._write(vars(bookmark), "sessions", os.path.basename(transcript))

    def forget(self, transcript: str) -> None:
        with suppress(OSError):
            os.unlink(self._path("sessions", os.path.basename(transcript)))

    def claim(self, ids: Iterable[str]) -> bool:
        """Marks a fault as reported, and returns whether it was new. Of two hooks that run at once, only one wins."""
        is_untold = True
        for id in sorted(ids):
            path = self._path_to_write("told", id)
            try:
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
            except FileExistsError:
                os.utime(path)
                is_untold = False
        return is_untold

    def last_run(self) -> float | None:
        return max((entry.stat().st_mtime for entry in self._entries("sessions")), default=None)

    def errors(self) -> list[tuple[float, str]]:
        """Oldest first, each with its time."""
        stored = self._read("errors.json")
        with suppress(TypeError, ValueError):
            return [(float(when), str(cause)) for when, cause in stored] if type(stored) is list else []
        return []

    def note_error(self, cause: str) -> None:
        self._write([*self.errors(), (time.time(), cause[:500])][-_ERRORS_KEPT:], "errors.json")

    def delete_expired(self) -> None:
        for entry in (*self._entries("sessions"), *self._entries("told")):
            with suppress(OSError):
                if entry.stat().st_mtime < time.time() - DAYS_KEPT * 86_400:
                    os.unlink(entry)

    def _entries(self, name: str) -> list[os.DirEntry[str]]:
        try:
            return list(os.scandir(self._path(name)))
        except OSError:
            return []

    def _read(self, *names: str) -> object:
        try:
            with open(self._path(*names), "rb") as file:
                return json.load(file)
        except (OSError, ValueError):
            return None

    def _write(self, value: object, *names: str) -> None:
        path = self._path_to_write(*names)
        with open(draft := f"{path}.{os.getpid()}", "w", encoding="ascii") as file:
            file.write(json.dumps(value))
        os.replace(draft, path)

    def _path(self, *names: str) -> str:
        return os.path.join(self._folder, *names)

    def _path_to_write(self, *names: str) -> str:
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        os.makedirs(self._path(*names[:-1]), exist_ok=True)
        return self._path(*names)
