"""The files to read: those at the paths given, or else those in each program's usual folders."""

from collections.abc import Iterable

from forensics.errors import ForensicsError
from forensics.formats.registry import companion_of, folders_without_logs, usual_locations
from forensics.sources.discover import Discovery


def discover(paths: Iterable[str]) -> Discovery:
    return Discovery(paths, folders_without_logs(), companion_of)


def default_paths() -> list[str]:
    locations = usual_locations()
    if paths := [path for location in locations for path in location.paths]:
        return paths
    looked = ", ".join(f"{location.folder} ({location.program})" for location in locations)
    raise ForensicsError(f"No logs were found in {looked}. Name the files or folders to scan.")
