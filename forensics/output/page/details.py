"""The timelines and stories of some sessions, and the raw records that their findings cite."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from forensics.formats.registry import readers
from forensics.ingest.records import raw_records
from forensics.judging.judge import Outcome, warehouse_for
from forensics.model.results import Anchor, Finding, anchor_of
from forensics.model.values import Json
from forensics.output.page.points import Point, points_in
from forensics.output.page.recap_rows import PageRow, page_rows
from forensics.output.page.room import Room
from forensics.output.page.story_rows import StoryRow, story_rows
from forensics.output.page.timeline import Chart, Focus, Item, Timeline
from forensics.query.tables import StoredLog, logs_in, warehouses_of
from forensics.redaction.disclosure import Disclosure
from forensics.redaction.tables import proof_key, redact_tables
from forensics.scanning.scan import Scan, workings_of
from forensics.store.warehouse import Warehouse
from forensics.story.lines import stories_in
from forensics.story.recap import recaps_in

_ITEMS = "SELECT * REPLACE (epoch_ms(began_at) AS began_at) FROM timeline ORDER BY first, lane, label"


@dataclass
class Detail:
    """One session. A finding whose events are no longer in the tables is not placed on the timeline."""

    session_id: str
    chart: Chart
    story: list[StoryRow]
    findings: list[Finding]
    focus: dict[str, Focus]
    records: dict[tuple[str, int], Json]
    recap: list[PageRow]


def details(
    scan: Scan, findings: Sequence[Finding], session_ids: Sequence[str], disclosure: Disclosure, room: Room
) -> Iterator[Detail]:
    findings_of: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        findings_of[finding.session_id].append(finding)
    sessions = {session.session_id: session for session in scan.sessions}
    dismissed = Counter(finding.session_id for finding in workings_of(scan).hidden_by_dismissal)
    for warehouse in warehouses_of(scan, session_ids):
        logs_of: dict[str, list[StoredLog]] = defaultdict(list)
        for log in logs_in(warehouse, scan):
            logs_of[log.session_id].append(log)
        shown = {session_id: findings_of[session_id] for session_id in logs_of}
        with ExitStack() as stack:
            if disclosure.hides:
                warehouse = stack.enter_context(
                    warehouse_for(list(workings_of(scan).rules.values()), redact_tables(disclosure, warehouse.frames()))
                )
                shown = _found_again(shown, warehouse, scan)
            in_batch = [finding for own in shown.values() for finding in own]
            warehouse.build(["timeline"])
            items: dict[str, list[Item]] = defaultdict(list)
            for row in warehouse.select(_ITEMS):
                items[row.pop("session_id")].append(Item(**row))
            stories, points = stories_in(warehouse, in_batch), points_in(warehouse, _anchors(in_batch))
            recaps = recaps_in(warehouse, stories)
        event_at = {(point.log_id, point.position): point.event_id for point in reversed(points.values())}
        for session_id, logs in logs_of.items():
            own, name = shown[session_id], disclosure.word(session_id)
            anchors = _anchors(own)
            cited = {
                anchor.position: event_at[log.log_id, anchor.position]
                for log in reversed(logs)
                for anchor in anchors
                if (log.log_id, anchor.position) in event_at
            }
            has_clock = "clock" in logs[0].shows
            timeline = Timeline(points, has_clock, items[name], stories.get(name, []), [*cited.values()], room.items)
            proofs = {finding.id: [anchor.position for anchor in _anchors([finding])] for finding in own}
            yield Detail(
                session_id,
                timeline.chart(),
                story_rows(sessions[session_id], timeline.lines, points, timeline.axis, room),
                own,
                {
                    id: timeline.focus([cited[at] for at in proof])
                    for id, proof in proofs.items()
                    if cited.keys() >= {*proof}
                },
                _records(logs, _anchors(findings_of[session_id]), points, cited, disclosure),
                page_rows(recaps[name], own, dismissed[session_id]),
            )


def _found_again(findings_of: dict[str, list[Finding]], redacted: Warehouse, scan: Scan) -> dict[str, list[Finding]]:
    """Runs the rules on the redacted events, so that a finding's sentences hold no private word."""
    again = {proof_key(f): f for f in Outcome(redacted, list(workings_of(scan).rules.values())).findings}
    return {
        session_id: [replace(again[proof_key(f)], id=f.id, severity=f.severity) for f in own if proof_key(f) in again]
        for session_id, own in findings_of.items()
    }


def _anchors(findings: Sequence[Finding]) -> list[Anchor]:
    return [anchor_of(step) for finding in findings for step in finding.evidence]


def _records(
    logs: Sequence[StoredLog],
    anchors: Sequence[Anchor],
    points: dict[int, Point],
    cited: dict[tuple[str, int, str], int],
    disclosure: Disclosure,
) -> dict[tuple[str, int], Json]:
    records = {}
    for log in logs:
        own = [a for a in anchors if a.position in cited and points[cited[a.position]].log_id == log.log_id]
        for anchor, record in raw_records(log.sources, log.format, own).items():
            records[anchor.source, anchor.seq] = disclosure.record(record, readers()[log.format].frame_path(record))
    return records
