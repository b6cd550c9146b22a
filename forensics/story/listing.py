"""A scan's sessions, with what each cost and the state in which it left its tests: searched, filtered and sorted."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from forensics.errors import ForensicsError
from forensics.model.recap import TEST_STATES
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
_WORK = """
SELECT session_id, tests, nullif(tokens, 0), coalesce(is_undercounted, false)
FROM _test_states
LEFT JOIN (
    SELECT session_id, sum(input::HUGEINT + output) AS tokens, bool_or(is_undercounted) AS is_undercounted
    FROM _token_use
    GROUP BY ALL
) USING (session_id)
"""
_DRIVE = re.compile(r"[A-Za-z]:/")


@dataclass(frozen=True)
class SessionEntry(Session):
    findings: tuple[Finding, ...]
    matches: tuple[Line, ...]
    """The lines of its story that have a word that was searched for, or that changed the file."""
    seconds: float | None
    """From its first record to its last."""
    tokens: int | None
    """Read and written, subagents included."""
    is_undercounted: bool
    """Its logs do not record all the tokens that were written, so it used more than `tokens`."""
    tests: str
    """`passed`, `failed`, `stale`, `unknown` or `never run`."""


@dataclass(frozen=True)
class Search:
    """A session must meet all of it."""

    grep: Sequence[str] = ()
    wrote: str | None = None
    tests: Sequence[str] = ()
    by: str = "anyone"
    min_minutes: float = 0
    min_tokens: int = 0
    sort: str = "newest"


_ORDERS: dict[str, Callable[[SessionEntry], Any]] = {
    "newest": lambda entry: 0,
    "length": lambda entry: -(entry.seconds or 0),
    "tokens": lambda entry: -(entry.tokens or 0),
    "tests": lambda entry: TEST_STATES.index(entry.tests),
}
_ATTENDANCE = {"anyone": (True, False, None), "person": (True, None), "script": (False,)}


def newest_first(sessions: Iterable[Session]) -> list[Session]:
    return sorted(sessions, key=lambda session: (session.ended or "", session.session_id), reverse=True)


def list_sessions(scan: Scan, search: Search, limit: int) -> tuple[list[SessionEntry], int]:
    """The first `limit` of them, or all for 0; and how many there are in all."""
    search = _checked(search, limit)
    sessions = newest_first(session for session in scan.sessions if session.attended in _ATTENDANCE[search.by])
    for word in search.grep:
        ids = {
            id for (id,) in select_from(scan, sessions, ["events"], _MENTIONING, word.encode(errors="replace").decode())
        }
        sessions = [session for session in sessions if session.session_id in ids]
    edits = _edits_of(scan, sessions, search.wrote) if search.wrote else {}
    sessions = [session for session in sessions if not search.wrote or session.session_id in edits]
    if search.tests or search.min_minutes or search.min_tokens or search.sort != "newest":
        entries = sorted((e for e in _entries(scan, sessions) if _meets(e, search)), key=_ORDERS[search.sort])
        entries, total = entries[: limit or None], len(entries)
    else:  # only the sessions that are listed need their tables
        entries, total = _entries(scan, sessions[: limit or None]), len(sessions)
    return (_with_matches(scan, entries, search.grep, edits) if search.grep or edits else entries), total


def _checked(search: Search, limit: int) -> Search:
    if limit < 0:
        raise ForensicsError("The limit must be 0 or more.")
    tests = [state.replace("-", " ") for state in search.tests]
    given: list[tuple[str, str, Collection[str]]] = [
        ("sort", search.sort, _ORDERS),
        ("by", search.by, _ATTENDANCE),
        *(("tests", s, TEST_STATES) for s in tests),
    ]
    for option, value, known in given:
        if value not in known:
            raise ForensicsError(f"`{option}` takes one of {', '.join(map(repr, known))}, and not {value!r}.")
    return replace(search, tests=tests, grep=list(filter(None, search.grep)))


def _meets(entry: SessionEntry, search: Search) -> bool:
    is_big_enough = (entry.seconds or 0) >= search.min_minutes * 60 and (entry.tokens or 0) >= search.min_tokens
    return is_big_enough and (not search.tests or entry.tests in search.tests)


def select_from(
    scan: Scan, sessions: list[Session], tables: list[str], sql: str, *values: str
) -> list[tuple[Any, ...]]:
    from forensics.query.sql import database  # late, so that a scan of unchanged logs imports no DuckDB

    with database(replace(scan, sessions=sessions), tables) as connection:
        return connection.execute(sql, values).fetchall()


def _entries(scan: Scan, sessions: list[Session]) -> list[SessionEntry]:
    work = {id: row for id, *row in select_from(scan, sessions, ["_test_states", "_token_use"], _WORK)}
    found: dict[str, list[Finding]] = defaultdict(list)
    for finding in scan.findings:
        found[finding.session_id].append(finding)
    entries = []
    for session in sessions:
        tests, tokens, is_undercounted = work.get(session.session_id, ("unknown", None, False))
        findings, seconds = tuple(found[session.session_id]), _seconds(session)
        entries.append(
            SessionEntry(
                **vars(session),
                findings=findings,
                matches=(),
                seconds=seconds,
                tokens=tokens,
                is_undercounted=is_undercounted,
                tests=tests,
            )
        )
    return entries


def _seconds(session: Session) -> float | None:
    if not (session.started and session.ended):
        return None
    return (datetime.fromisoformat(session.ended) - datetime.fromisoformat(session.started)).total_seconds()


def _edits_of(scan: Scan, sessions: list[Session], file: str) -> dict[str, set[str]]:
    """By session, the calls that changed a file whose path ends in `file`."""
    projects = {session.session_id: session.project or "" for session in sessions}
    ending, edits = "/" + _with_slashes(file).removeprefix("./").lstrip("/"), defaultdict(set)
    for session_id, call_id, path in select_from(
        scan, sessions, ["changes"], "SELECT session_id, call_id, path FROM changes"
    ):
        whole = _with_slashes(path).removeprefix("./")
        if not (whole.startswith("/") or _DRIVE.match(whole)):
            whole = f"{_with_slashes(projects[session_id]).rstrip('/')}/{whole}"
        if f"/{whole}".endswith(ending) or (_DRIVE.match(whole) and f"/{whole}".lower().endswith(ending.lower())):
            edits[session_id].add(call_id)
    return dict(edits)


def _with_slashes(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace("\\", "/")


def _with_matches(
    scan: Scan, entries: list[SessionEntry], words: Sequence[str], edits: dict[str, set[str]]
) -> list[SessionEntry]:
    from forensics.query.tables import warehouses_of

    matches = {
        id: tuple(line for line in lines if line.id in edits.get(id, ()) or any(mentions(line, w) for w in words))
        for warehouse in warehouses_of(scan, [entry.session_id for entry in entries])
        for id, lines in stories_in(warehouse, scan.findings).items()
    }
    return [replace(entry, matches=matches.get(entry.session_id, ())) for entry in entries]
