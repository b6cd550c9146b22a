"""The files to read: those at the paths given, or else those in each program's usual folders and the kept ones."""

import os
from collections.abc import Iterable

from forensics.errors import ForensicsError
from forensics.formats.registry import companion_of, folders_without_logs, usual_locations
from forensics.sources.discover import Discovery
from forensics.sources.kept import LOGS, kept_folder


def discover(paths: Iterable[str]) -> Discovery:
    return Discovery(paths, folders_without_logs(), companion_of)


def default_paths() -> list[str]:
    locations = usual_locations()
    kept = [str(kept_folder())] if os.path.isdir(kept_folder() / LOGS) else []
    if paths := [path for location in locations for path in location.paths] + kept:
        return paths
    looked = ", ".join(f"{location.folder} ({location.program})" for location in locations)
    raise ForensicsError(f"No logs were found in {looked}. Name the files or folders to scan.")
