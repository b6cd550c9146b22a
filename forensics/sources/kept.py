"""The folder that `forensics keep` fills: a compressed copy of each log, and a manifest that lists them.

    forensics-kept.json
    logs/5c1f09ab/projects/-srv-shop/1.jsonl.gz    the original's last two folders, from which some readers learn

A copy counts only once the manifest lists it, so a `keep` that is killed leaves no session in part.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import platformdirs

from forensics.errors import ForensicsError
from forensics.support.files import write_file

FORMAT = 1
MANIFEST = "forensics-kept.json"
LOGS = "logs"


class KeptLog(NamedTuple):
    file: str
    """The copy, relative to the folder and with forward slashes."""
    original: str
    part: str | None
    """For a database: which session's rows the copy holds, one to a line."""
    size: int
    stamp: str
    """This and `size` are the original's, as a scan saw it when it was copied."""
    sessions: list[str]
    """The kept sessions that need it."""


class KeptSession(NamedTuple):
    session_id: str
    engine: str
    project: str | None
    ended: str | None


class Manifest(NamedTuple):
    logs: dict[str, KeptLog]
    """By `file`."""
    sessions: dict[str, KeptSession]


def kept_folder() -> Path:
    data = os.environ.get("FORENSICS_DATA_DIR") or platformdirs.user_data_dir("session-forensics", roaming=True)
    return Path(os.path.abspath(data), "kept")


def read_manifest(folder: Path) -> Manifest:
    """Empty if nothing was ever kept there."""
    path = folder / MANIFEST
    try:
        content = json.loads(path.read_bytes())
        if (version := content["forensics_kept"]) != FORMAT:
            raise ForensicsError(f"{path} has format {version!r}. Upgrade session-forensics to use it.")
        logs = [KeptLog(*(entry[name] for name in KeptLog._fields)) for entry in content["logs"]]
        sessions = [KeptSession(*(entry[name] for name in KeptSession._fields)) for entry in content["sessions"]]
        if all(map(_is_sound, logs)) and all(type(session.session_id) is str for session in sessions):
            return Manifest({log.file: log for log in logs}, {session.session_id: session for session in sessions})
    except FileNotFoundError:
        if not (folder / LOGS).exists():
            return Manifest({}, {})
    except OSError as error:
        raise ForensicsError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise ForensicsError(
        f"{path} is damaged or missing. To list the copies again, move {folder} aside, "
        "and run `forensics keep --all` on the moved folder."
    )


def write_manifest(folder: Path, logs: Iterable[KeptLog], sessions: Iterable[KeptSession]) -> None:
    content = {
        "forensics_kept": FORMAT,
        "sessions": [session._asdict() for session in sorted(sessions)],
        "logs": [log._asdict() for log in sorted(logs)],
    }
    write_file(folder / MANIFEST, json.dumps(content, indent=1) + "\n", may_replace=True)


def _is_sound(log: KeptLog) -> bool:
    """A manifest may come from somebody else, so it must not lead out of its folder."""
    types = [type(value) for value in (log.file, log.original, log.part or "", log.size, log.stamp, log.sessions)]
    if types != [str, str, str, int, str, list] or "\0" in log.file:
        return False
    return os.path.normpath(log.file).startswith(LOGS + os.sep) and all(type(id) is str for id in log.sessions)
