"""Builds an evidence bundle. Nothing is written unless the rule gives the same finding on the redacted excerpt."""

import json
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from forensics.bug_report.contents import gather_contents
from forensics.bug_report.occasion import Occasion, occasion_of, reported_steps
from forensics.bug_report.render import render_bundle_page, render_issue
from forensics.bug_report.reproduction import read_reproduction
from forensics.bundle.excerpt import Cut, Excerpt, candidate_cuts, write_excerpts
from forensics.bundle.manifest import write_manifest
from forensics.bundle.packing import ISSUE, staged_bundle
from forensics.bundle.rederive import RULE_FOLDER, rederive
from forensics.errors import ForensicsError
from forensics.model.places import Place
from forensics.model.results import Finding, anchor_of, is_known_as, proof_of
from forensics.model.values import Json
from forensics.query.tables import StoredLog, logs_in, warehouses_of
from forensics.redaction.disclosure import Disclosure
from forensics.redaction.mask import Masker
from forensics.redaction.redactor import Redactor
from forensics.scanning.scan import Scan, workings_of
from forensics.support.garbage import garbage_collection_paused

_RECORDS_READ = "SELECT DISTINCT concat_ws(chr(0), path, part), seq FROM events JOIN sources USING (source_id)"


def find(scan: Scan, id_prefix: str) -> Finding:
    matches = [finding for finding in scan.findings if id_prefix and is_known_as(finding, id_prefix)]
    # A fork's finding also has the ids of the findings that it copied from its original.
    matches = [finding for finding in matches if finding.id.startswith(id_prefix.lower())] or matches
    if not matches and (of_session := [f for f in scan.findings if id_prefix and f.session_id.startswith(id_prefix)]):
        some = ", ".join(f"{finding.id[:8]} ({finding.rule})" for finding in of_session[:5])
        raise ForensicsError(f"{id_prefix!r} is a session. Give the id of one of its findings: {some}.")
    if not matches:
        raise ForensicsError(
            f"No finding's id begins with {id_prefix!r}. Give the same paths and options as to `scan`."
        )
    if len(matches) > 1:
        some = ", ".join(f"{finding.id} ({finding.rule})" for finding in matches[:5])
        raise ForensicsError(f"{len(matches)} findings begin with {id_prefix!r}: {some}. Give more of the id.")
    return matches[0]


@garbage_collection_paused()
def write_bundle(
    scan: Scan, finding: Finding, out: Path, keep_text: bool, include_lines: Sequence[str], reproduction: Path | None
) -> None:
    rule = workings_of(scan).rules[finding.rule]
    experiment = read_reproduction(reproduction, rule.name) if reproduction else None
    with staged_bundle(out) as bundle:
        if not rule.is_built_in:
            (bundle / RULE_FOLDER).mkdir()
            shutil.copyfile(rule.path, bundle / RULE_FOLDER / f"{rule.name}.sql")
        around = _surroundings_of(scan, finding)
        redactor, excerpts, rederived = _shortest_excerpt(scan, finding, around, bundle, keep_text, include_lines)
        if experiment and experiment.script:
            (bundle / "repro.py").write_bytes(experiment.script)
        contents = gather_contents(scan, finding, rederived, excerpts, redactor, experiment)
        (bundle / "timeline.html").write_bytes(render_bundle_page(contents).encode())
        (bundle / ISSUE).write_bytes(render_issue(contents).encode())
        write_manifest(bundle, rederived, rule, excerpts, redactor, keep_text)


class _Surroundings(NamedTuple):
    """What the session's tables say around a finding."""

    logs: list[StoredLog]
    own_records: set[tuple[str, int]] | None
    """None if its files hold no other session."""
    occasion: Occasion


def _surroundings_of(scan: Scan, finding: Finding) -> _Surroundings:
    units = workings_of(scan).unit_of_session
    shares_files = any(unit is units[finding.session_id] for id, unit in units.items() if id != finding.session_id)
    for warehouse in warehouses_of(scan, [finding.session_id]):
        own = {tuple(row.values()) for row in warehouse.select(_RECORDS_READ)} if shares_files else None
        around = _Surroundings(logs_in(warehouse, scan), own, occasion_of(warehouse, reported_steps(finding)))
    return around


def _shortest_excerpt(
    scan: Scan, finding: Finding, around: _Surroundings, bundle: Path, keep_text: bool, include_lines: Sequence[str]
) -> tuple[Disclosure, list[Excerpt], Finding]:
    rule = workings_of(scan).rules[finding.rule]
    told = [record.anchor for record in around.occasion.key_records]
    anchors = [*map(anchor_of, finding.evidence), *(proof_of(finding).searched or ()), *told]
    others = [other for other in workings_of(scan).unfiltered if other.rule == rule.name and other.id != finding.id]
    is_own = _ownership(finding.session_id, around.own_records)

    def attempt(cuts: list[Cut]) -> tuple[Disclosure, list[Excerpt], Finding] | None:
        redactor: Disclosure = Masker() if keep_text else Redactor()
        excerpts = write_excerpts(cuts, redactor, bundle, is_own)
        rescan = rederive(bundle, (excerpt.file for excerpt in excerpts), rule.name, rule.settings)
        wanted = _lines_in_excerpts(finding, excerpts, bundle)
        # Where two logs show the same step equally well, the excerpt may cite the other one.
        alike = [f for f in rescan.findings if f.confidence == finding.confidence and _is_mostly(_lines(f), wanted)]
        alike.sort(key=lambda f: _lines(f) != wanted)
        # Cutting a log can create a fault, as when a delivery falls outside the excerpt. Such an excerpt is no good.
        real = wanted.union(
            *(_lines_in_excerpts(o, excerpts, bundle) for o in others if o.session_id == finding.session_id)
        )
        is_sound = all(cut.is_whole for cut in cuts) or all(not _lines(f).isdisjoint(real) for f in rescan.findings)
        return (redactor, excerpts, alike[0]) if alike and is_sound else None

    # The records that decide the severity may lie outside the proof. Widen for them, but not to the whole session.
    shortest_proof = None
    for cuts in candidate_cuts(anchors, around.logs, include_lines):
        if shortest_proof and all(cut.is_whole for cut in cuts):
            break
        if (result := attempt(cuts)) and result[2].severity == finding.severity:
            return result
        shortest_proof = shortest_proof or (cuts if result else None)
    if shortest_proof and (result := attempt(shortest_proof)):
        return result
    hint = "" if keep_text else " The rule may depend on text that redaction replaces: try --keep-text."
    raise ForensicsError(f"Nothing was written: {rule.name} does not give the same finding on the excerpt.{hint}")


def _ownership(session_id: str, own: set[tuple[str, int]] | None) -> Callable[[Place, Json], bool]:
    def is_own(place: Place, record: Json) -> bool:
        if own is None or place.line is None:
            return True
        return (place.source.name, place.seq) in own or session_id in json.dumps(record)

    return is_own


def _is_mostly(cited: set[tuple[str, int | None]], wanted: set[tuple[str, int | None]]) -> bool:
    return len(cited) == len(wanted) and 2 * len(cited & wanted) > len(wanted)


def _lines(finding: Finding) -> set[tuple[str, int | None]]:
    return {(step.path, step.line) for step in finding.evidence}


def _lines_in_excerpts(finding: Finding, excerpts: Sequence[Excerpt], bundle: Path) -> set[tuple[str, int | None]]:
    return {
        (str(bundle / excerpt.file), line)
        for step in finding.evidence
        for excerpt in excerpts
        if (line := excerpt.line_of(anchor_of(step)))
    }
