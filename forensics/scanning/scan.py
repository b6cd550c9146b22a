"""A scan, from paths to its result."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from forensics.errors import ForensicsError
from forensics.ingest.usual_folders import default_paths, discover
from forensics.judging.coverage import coverage
from forensics.judging.incidents import merge
from forensics.judging.rule import Rule
from forensics.judging.tool_failures import recurring_failures
from forensics.model.places import Source
from forensics.model.results import Coverage, Finding, Problem, Session, Stats, ToolFailure, proof_of, public_fields
from forensics.model.values import moment
from forensics.scanning.attribution import attributed_findings, attributed_sessions
from forensics.scanning.baseline import read_baseline
from forensics.scanning.focus import LAST, Focus
from forensics.scanning.options import Options, Selection
from forensics.scanning.plan import Plan, Progress
from forensics.scanning.seen import DISMISSED, Seen
from forensics.scanning.stamps import readers_stamp
from forensics.scanning.totals import Inputs
from forensics.scanning.units import Ties, Unit, UnitReading
from forensics.sources.discover import Discovery
from forensics.store.index import Index
from forensics.store.segments import Segment
from forensics.store.upkeep import tidy
from forensics.support.garbage import garbage_collection_paused

SCHEMA = 1


@dataclass(frozen=True)
class Workings:
    """What a scan keeps for the stages after it."""

    options: Options
    rules: Mapping[str, Rule]
    readings: dict[Unit, UnitReading]
    unit_of_session: Mapping[str, Unit]
    ties: Mapping[Source, Ties]
    segments_in_memory: dict[int, Segment]
    """The rows that are not in the index, by `UnitRows.key`."""
    unfiltered: list[Finding]
    """With the findings that options hide, for counts that must not depend on what is shown."""
    dismissed: set[str]
    """The ids of those that the user has dismissed."""
    hidden_by_dismissal: list[Finding]
    """Those of them that the options would have shown. They still count in a rate."""
    not_read_whole: list[str]
    """The files in which a fault could lie unread. While there are any, no gate passes."""
    warnings: list[str]
    discovery: Discovery


@dataclass(frozen=True, repr=False)
class Scan:
    findings: list[Finding]
    """Worst first."""
    coverage: list[Coverage]
    problems: list[Problem]
    stats: Stats
    sessions: list[Session]
    unmet: list[str]
    """For each required rule that could not check everything: why not, and which log it needs."""
    tool_failures: list[ToolFailure]
    """Errors that a tool gives in many sessions, the most widespread first."""
    _workings: Workings = field(compare=False)

    def __repr__(self) -> str:
        return f"<Scan: {len(self.findings)} findings in {len(self.sessions)} sessions, {len(self.problems)} problems>"

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        names = ("findings", "coverage", "problems", "stats", "unmet", "tool_failures")
        return {"schema": SCHEMA, **{name: public_fields(getattr(self, name)) for name in names}}


def workings_of(scan: Scan) -> Workings:
    return scan._workings


def hiding(scan: Scan, is_hidden: Callable[[Finding], object]) -> Scan:
    shown = [finding for finding in scan.findings if not is_hidden(finding)]
    hidden = scan.stats.findings_suppressed + len(scan.findings) - len(shown)
    return replace(scan, findings=shown, stats=replace(scan.stats, findings_suppressed=hidden))


@garbage_collection_paused()
def run_scan(
    paths: Sequence[str],
    options: Options,
    progress: Progress | None = None,
    may_be_empty: bool = False,
    discovery: Discovery | None = None,
    tidies_index: bool = True,
) -> Scan:
    began, selection = time.perf_counter(), Selection(options)
    accepted = read_baseline(options.baseline) if options.baseline else set()
    if own_rules := [rule for rule in selection.rules_to_run if not rule.is_built_in]:
        from forensics.judging.judge import try_rules

        try_rules(own_rules)
    with Index(options.cache) as index:
        try:
            discovery = discovery or discover(paths or default_paths())
        except ForensicsError:
            tidy(index, (), readers_stamp())  # the logs that it names may be ones that the index must now forget
            raise
        plan = Plan(discovery, selection.rules_to_run, index)
        focused = _run_for_one_session(plan, selection, progress) if options.focus else None
        if not focused:
            plan.run(options.jobs, options.scheduler, progress)
        if tidies_index:
            tidy(index, plan.ties, readers_stamp())

    inputs = Inputs(plan.readings, discovery)
    if not inputs.has_sessions and not may_be_empty:
        raise ForensicsError(inputs.why_no_session(paths or default_paths()))
    judgements = {unit: plan.judgements[reading.rows.key] for unit, reading in plan.readings.items()}
    unit_of = {session.session_id: unit for unit, judgement in judgements.items() for session in judgement.sessions}
    if options.session and not may_be_empty and not any(id.startswith(options.session) for id in unit_of):
        raise ForensicsError(f"No session's id begins with {options.session!r}.")
    sessions = attributed_sessions(focused or plan.sessions, unit_of, are_own=not paths)
    sessions = sorted(filter(selection.wants_session, sessions), key=lambda session: session.session_id)
    wanted = {session.session_id for session in sessions}
    merged = merge((f for j in judgements.values() for f in j.findings if f.session_id in wanted), selection.rules)
    merged = attributed_findings(merged, sessions)
    covered, trouble = coverage(selection.rules.values(), sessions), index.manifest.trouble
    unread = inputs.not_read_whole(wanted)
    selected = [f for f in merged if selection.is_in_period(f) and selection.wants_finding(f)]
    dismissed = _dismissed_among(merged, selection)
    scan = Scan(
        findings=[finding for finding in selected if finding.id not in dismissed],
        coverage=covered,
        problems=inputs.problems,
        stats=Stats(
            files=len(inputs.formats),
            bytes=inputs.bytes,
            records=inputs.records,
            sessions=len(sessions),
            seconds=round(time.perf_counter() - began, 3),
            files_skipped=inputs.skipped,
            sessions_from_cache=sum(unit_of[id][0] not in plan.read_now for id in wanted),
            findings_suppressed=0,
            formats=dict(sorted(Counter(inputs.formats.values()).items())),
            unknown=dict(sorted(inputs.unknown.items())),
            files_unreadable=inputs.unreadable,
            findings_dismissed=sum(finding.id in dismissed for finding in selected),
        ),
        sessions=sessions,
        unmet=_unmet([entry for entry in covered if entry.rule in selection.required], unread),
        tool_failures=recurring_failures(sessions),
        _workings=Workings(
            options=options,
            rules=selection.rules,
            readings=plan.readings,
            unit_of_session=unit_of,
            ties=plan.ties,
            segments_in_memory=plan.segments_in_memory,
            unfiltered=merged,
            dismissed=dismissed,
            hidden_by_dismissal=[finding for finding in selected if finding.id in dismissed],
            not_read_whole=unread,
            warnings=[*filter(None, [trouble]), *inputs.warnings],
            discovery=discovery,
        ),
    )
    return hiding(scan, lambda finding: selection.suppresses(finding) or proof_of(finding).ids & accepted)


def _run_for_one_session(plan: Plan, selection: Selection, progress: Progress | None) -> list[Session]:
    """The sessions that the focus names. There are none if it takes a whole scan to find them."""
    options = selection.options
    if not options.focus or options.project or options.since or options.until:
        return []
    focus = Focus(options.focus, plan.ties)
    plan.run(options.jobs, options.scheduler, progress, only=focus.likely_files())
    found = focus.among(plan.sessions)
    if found and options.focus == LAST:  # a file's end may have been later than anything that happened in it
        plan.run(options.jobs, options.scheduler, progress, only=focus.files_as_late_as(moment(found[0].ended) or 0))
    found = focus.among(plan.sessions)
    ids = {session.session_id for session in found}
    own = (source for unit, reading in plan.readings.items() if ids & {*reading.session_ids} for source in unit)
    # A side record is matched by its times, so every session that it overlaps has a say in whose it is.
    if any(plan.ties[source].moments for source in own):
        plan.run(options.jobs, options.scheduler, progress)
    return focus.among(plan.sessions)


def _dismissed_among(findings: list[Finding], selection: Selection) -> set[str]:
    """One person's dismissal has no say in a gate, so a finding that fails it stays."""
    seen = Seen.stored(DISMISSED) if findings and selection.options.hides_dismissed else Seen()
    return {finding.id for finding in findings if seen.covers(finding) and not selection.fails_the_gate(finding)}


def _unmet(required: list[Coverage], unread: list[str]) -> list[str]:
    unmet = []
    for entry in required:
        total = entry.sessions_checked + entry.sessions_not_checkable
        if entry.sessions_not_checkable:
            unmet.append(
                f"{entry.rule} could not check {entry.sessions_not_checkable:,} of {total:,} sessions. {entry.why}"
            )
        elif unread or not total:
            cause = (
                f"a file that could not be read whole: {unread[0]}"
                if unread
                else "anything: the filters leave no session"
            )
            unmet.append(f"{entry.rule} could not check {cause}.")
    return unmet
