"""A scan's sessions, newest first, and a search through what was said and run in them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from forensics.errors import ForensicsError
from forensics.model.results import Finding, Session
from forensics.scanning.scan import Scan
from forensics.story.lines import Line, stories_in
from forensics.story.narrow import mentions

_MENTIONING = """
SELECT DISTINCT session_id
FROM events
WHERE (kind IN ('reply', 'tool_called') OR (starts_with(kind, 'message_') AND name IN ('person', 'command')))
    AND regexp_matches(nfc_normalize(coalesce(full_text, text)), regexp_escape(nfc_normalize($1)), 'i')
"""


@dataclass(frozen=True)
class SessionEntry(Session):
    findings: tuple[Finding, ...]
    matches: tuple[Line, ...]
    """The lines of its story that have the word that was searched for."""


def newest_first(sessions: Iterable[Session]) -> list[Session]:
    return sorted(sessions, key=lambda session: (session.ended or "", session.session_id), reverse=True)


def list_sessions(scan: Scan, grep: str | None, limit: int) -> tuple[list[SessionEntry], int]:
    """The newest `limit` of them, or all for 0; and how many there are in all."""
    if limit < 0:
        raise ForensicsError("The limit must be 0 or more.")
    found: dict[str, list[Finding]] = defaultdict(list)
    for finding in scan.findings:
        found[finding.session_id].append(finding)
    sessions = newest_first(_mentioning(scan, grep) if grep else scan.sessions)
    listed = sessions[: limit or None]
    matches = _matches(scan, [session.session_id for session in listed], grep) if grep else {}
    entries = [
        SessionEntry(**vars(s), findings=tuple(found[s.session_id]), matches=matches.get(s.session_id, ()))
        for s in listed
    ]
    return entries, len(sessions)


# DuckDB is imported late, since a plain list needs none.


def _mentioning(scan: Scan, word: str) -> list[Session]:
    from forensics.query.sql import database

    with database(scan, ["events"]) as connection:
        ids = {id for (id,) in connection.execute(_MENTIONING, [word.encode(errors="replace").decode()]).fetchall()}
    return [session for session in scan.sessions if session.session_id in ids]


def _matches(scan: Scan, session_ids: list[str], word: str) -> dict[str, tuple[Line, ...]]:
    from forensics.query.tables import warehouses_of

    return {
        session_id: tuple(line for line in lines if mentions(line, word))
        for warehouse in warehouses_of(scan, session_ids)
        for session_id, lines in stories_in(warehouse, scan.findings).items()
    }
