"""The findings whose logs their own program is about to delete."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from forensics.errors import ForensicsError
from forensics.formats.registry import PROGRAMS
from forensics.formats.shared.program import Cleanup
from forensics.model.results import Finding, is_at_least
from forensics.scanning.scan import Scan, workings_of
from forensics.sources.kept import kept_folder, read_manifest

_DAY = 86_400
_DAYS_OF_WARNING = 7


class Expiring(NamedTuple):
    engine: str
    cleanup: Cleanup
    findings: list[Finding]
    days_left: float
    """Until the first of the logs is old enough. Below 0 if it already is."""


def is_worth_keeping(finding: Finding) -> bool:
    return is_at_least(finding.severity, "medium")


def expiring(scan: Scan, findings: Iterable[Finding]) -> list[Expiring]:
    """Those whose proof cites a log that goes within a week, and is not kept as it is now."""
    worth_keeping, found = list(filter(is_worth_keeping, findings)), []
    entrypoints = {session.session_id: session.entrypoint for session in scan.sessions}
    for engine in sorted({finding.engine for finding in worth_keeping} & PROGRAMS.keys()):
        if not (cleanup := PROGRAMS[engine].cleanup()):
            continue
        due = [
            (finding, step.path, left)
            for finding in worth_keeping
            for step in finding.evidence
            if (left := _days_left(step.path, cleanup, entrypoints.get(finding.session_id))) <= _DAYS_OF_WARNING
        ]
        safe = _kept_as_they_are(scan) if due else set()
        if due := [(finding, path, left) for finding, path, left in due if path not in safe]:
            distinct = {finding.id: finding for finding, _, _ in due}
            found.append(Expiring(engine, cleanup, list(distinct.values()), min(left for _, _, left in due)))
    return found


def _days_left(path: str, cleanup: Cleanup, entrypoint: str | None) -> float:
    with suppress(OSError):
        if path.startswith(os.path.abspath(cleanup.folder) + os.sep):
            age = (time.time() - os.path.getmtime(path)) / _DAY
            return cleanup.days_by_entrypoint.get(entrypoint or "", cleanup.days) - age
    return float("inf")


def _kept_as_they_are(scan: Scan) -> set[str]:
    sizes = workings_of(scan).discovery.sizes
    try:
        logs = read_manifest(kept_folder()).logs.values()
    except ForensicsError:
        return set()  # `keep` will say what is wrong
    return {log.original for log in logs if log.size >= sizes.get(log.original, 0)}
