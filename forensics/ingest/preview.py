"""A first look at a file, cheap enough to take before any work is handed out."""

import re

from forensics.formats.registry import PROGRAMS, database_schemas
from forensics.model.places import Source
from forensics.sources.archives import is_archive
from forensics.sources.database import list_parts
from forensics.sources.limits import Refused
from forensics.sources.opening import BrokenCompression, open_expanded

_HEAD_BYTES = 32_768
_SQLITE = b"SQLite format 3\0"
_OUR_BUG_REPORT = re.compile(rb"<!--\r?\nFile this at |\n    # The decisive records, trimmed")
_SESSION_KEYS = "|".join(sorted({key for program in PROGRAMS.values() for key in program.session_keys}))
SESSION_ID = re.compile(rf'"(?:{_SESSION_KEYS})": ?"([\w-]{{16,64}})"'.encode())


def preview(file: Source) -> list[tuple[Source, list[str]]] | None:
    """The file's sources, each with a guess at its session; None for an archive. A wrong guess costs only time."""
    try:
        with open_expanded(file.location, _HEAD_BYTES) as stream:
            head = stream.read(_HEAD_BYTES)
    except BrokenCompression:
        return [(file, [])]  # reading it will say what is wrong
    except (OSError, Refused):
        return [(file._replace(stamp=""), [])]  # and with no stamp, nothing about it is remembered
    if is_archive(head):
        return None
    if head.startswith(_SQLITE):
        return _database_parts(file)
    if not head.startswith(b"{") and _OUR_BUG_REPORT.search(head):
        return []  # the records that it quotes would be read as a damaged log
    match = SESSION_ID.search(head)
    return [(file, [match[1].decode()] if match else [])]


def _database_parts(file: Source) -> list[tuple[Source, list[str]]]:
    try:
        parts = list_parts(file.location, database_schemas())
    except (OSError, Refused) as error:
        is_lasting = getattr(error, "kind", None) == "unknown-schema"
        return [(file._replace(part="", stamp=file.stamp if is_lasting else ""), [])]
    sources = [
        (file._replace(size=size, stamp=f"{size}:{checksum}", part=part), [part])
        for part, (size, checksum) in parts.items()
    ]
    return sources or [(file._replace(part=""), [])]
