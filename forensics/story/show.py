"""Finds the session that an id means, and tells the part of its story that was asked for."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from forensics.errors import ForensicsError
from forensics.model.recap import Recap
from forensics.model.results import Finding, Session, is_known_as, proof_of
from forensics.scanning.scan import Scan, run_scan, workings_of
from forensics.story import narrow
from forensics.story.lines import Line, stories_in
from forensics.story.listing import newest_first, select_from
from forensics.story.recap import RECAP_VIEWS, recaps_in
from forensics.support.garbage import garbage_collection_paused
from forensics.support.times import duration
from forensics.support.typed_times import on_the_local_clock

_NEAR_ENOUGH = timedelta(minutes=10)
_SHORTEST_SUBAGENT_ID = 6


@dataclass(frozen=True)
class Story:
    session: Session
    lines: list[Line]
    length: int
    """How many lines the whole story has."""
    findings: list[Finding]
    """All of the session's."""
    finding: Finding | None
    """The one that was asked for, if any."""
    left_behind: list[Line]
    """For a finding about a stopped call or subagent: its calls that ran commands or wrote files."""
    remark: str | None
    """Why the lines are not what was asked for, if they are not."""
    recap: Recap
    """Of the whole session, whatever part of the story was asked for."""
    findings_dismissed: int = 0
    """How many more findings the session has, which `forensics dismiss` hides."""


def scan_with_id(scan: Scan, id: str) -> Scan:
    """A scan that has this id: the one given, or else a new one without the options that hide findings."""
    if id == "last" or _subject_of(scan, id):
        return scan
    workings = workings_of(scan)
    options = replace(
        workings.options, select=["all"], ignore=(), min_severity="info", proven_only=False, suppress=(), baseline=None
    )
    return run_scan((), replace(options, hides_dismissed=False), discovery=workings.discovery)


def named_by(scan: Scan, id: str) -> tuple[Session, Finding | None]:
    """The session or the finding that an id means, even one that the scan's options hide."""
    if subject := _subject_of(scan_with_id(scan, id), id):
        return subject
    raise ForensicsError(f"No session's or finding's id begins with {id!r}. If its log is elsewhere, add the path.")


def _subject_of(scan: Scan, id: str) -> tuple[Session, Finding | None] | None:
    if id == "last":
        return (newest_first(scan.sessions)[0], None) if scan.sessions else None
    by_id = {session.session_id: session for session in scan.sessions}
    if id in by_id:
        return by_id[id], None
    matches: list[tuple[Session, Finding | None]] = [(s, None) for s in scan.sessions if s.session_id.startswith(id)]
    matches += [(by_id[finding.session_id], finding) for finding in scan.findings if is_known_as(finding, id)]
    matches = matches or [(by_id[parent], None) for parent in _sessions_with_subagent(scan, id)]
    if len(matches) > 1:
        some = ", ".join(f"{f.id} ({f.rule})" if f else f"{s.session_id} (a session)" for s, f in matches[:5])
        raise ForensicsError(f"{len(matches)} ids begin with {id!r}: {some}. Give more of the id.")
    return matches[0] if matches and id else None


def _sessions_with_subagent(scan: Scan, id: str) -> list[str]:
    """A subagent's log is named for its own id. Only the sessions that have such a file are searched."""
    units = workings_of(scan).unit_of_session
    likely = [s for s in scan.sessions if any(id in os.path.basename(file.path) for file in units[s.session_id])]
    if len(id) < _SHORTEST_SUBAGENT_ID or not likely:
        return []
    sql = "SELECT DISTINCT session_id FROM events WHERE starts_with(agent, $1) ORDER BY ALL"
    return [parent for (parent,) in select_from(scan, likely, ["events"], sql, id.removeprefix("agent-"))]


@garbage_collection_paused()
def tell(scan: Scan, id: str, around: str | datetime | None, grep: str | None, full: bool) -> Story:
    from forensics.query.tables import warehouses_of  # late, so that a scan of unchanged logs imports no DuckDB

    when = None if around is None else on_the_local_clock(around)
    if not (subject := _subject_of(scan, id)):
        raise ForensicsError(
            "No session matches the filters."
            if id == "last"
            else f"No session's or finding's id begins with {id!r}. `forensics sessions` lists the sessions."
        )
    session, finding = subject
    findings = [found for found in scan.findings if found.session_id == session.session_id]
    for warehouse in warehouses_of(scan, [session.session_id]):
        warehouse.build(["story", *RECAP_VIEWS])  # all at once, so that they are built side by side
        whole = stories_in(warehouse, findings).get(session.session_id, [])
        recap = recaps_in(warehouse, {session.session_id: whole})[session.session_id]
        launches = {row["task_id"]: row["call_id"] for row in warehouse.select("SELECT task_id, call_id FROM tasks")}
    lines = [line for line in whole if narrow.mentions(line, grep)] if grep else whole if full else narrow.folded(whole)
    remark = f"Nothing that was said or run in this session has {grep!r} in it." if grep and not lines else None
    if id != "last" and not finding and not session.session_id.startswith(id):
        remark = remark or f"{id} is a subagent of this session."
    if whole and all(line.agent for line in whole):
        remark = remark or "Only its subagents' logs are here. The session's own log was deleted, or was not scanned."
    if when is not None and lines:
        index, distance = narrow.nearest(whole, when) or _no_clock()
        lines = narrow.around(lines, whole[index].position)
        if distance > _NEAR_ENOUGH:
            remark = f"Nothing happened then. The nearest line is {duration(distance.total_seconds() * 1000)} away."
    elif finding and not (full or grep):
        lines = narrow.around_finding(lines, finding.id)
    left_behind = _left_behind(whole, finding, launches) if finding else []
    dismissed = sum(found.session_id == session.session_id for found in workings_of(scan).hidden_by_dismissal)
    return Story(session, lines, len(whole), findings, finding, left_behind, remark, recap, dismissed)


def _no_clock() -> tuple[int, timedelta]:
    raise ForensicsError("This session's logs have no clock, so --around cannot be used.")


def _left_behind(lines: Sequence[Line], finding: Finding, launches: dict[str, str | None]) -> list[Line]:
    subjects = {*proof_of(finding).about, *(line.id for line in lines if finding.id in line.findings)}
    subjects |= {launches.get(subject or "") for subject in subjects}
    subjects.discard(None)
    return [
        line
        for line in lines
        if line.kind == "call" and line.effect in ("run", "write") and (line.agent in subjects or line.id in subjects)
    ]
