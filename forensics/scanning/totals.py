"""The totals of what a scan read, skipped and could not read."""

import glob
import os
from collections import Counter
from collections.abc import Mapping, Sequence, Set

from forensics.formats.registry import companion_of, what_is_read
from forensics.scanning.units import Unit, UnitReading
from forensics.sources.discover import Discovery
from forensics.support.text import counted, short_path

_UNRELATED = ("not-a-log", "empty-file")
_PART_LEFT_UNREAD = ("missing-file", "unsupported")


class Inputs:
    def __init__(self, readings: Mapping[Unit, UnitReading], discovery: Discovery) -> None:
        self.formats: dict[str, str] = {}
        self.unknown: Counter[str] = Counter()
        self.problems = list(discovery.problems)
        self.records, self.skipped = 0, discovery.skipped
        self.has_sessions = any(reading.session_ids for reading in readings.values())
        self._sessions_of_damaged: list[tuple[str, Sequence[str]]] = [(p.path, ()) for p in discovery.problems]
        self.warnings = [_about_skipped(discovery.bundles_skipped)] if discovery.bundles_skipped else []
        with_sessions: set[str] = set()
        companions = {companion_of(source.location) for unit in readings for source in unit}
        for unit, reading in readings.items():
            for source, account in zip(unit, reading.accounts, strict=True):
                self.records += account.records
                self.unknown.update(account.unknown)
                if account.format:
                    self.formats[source.path] = account.format
                    with_sessions.update([source.path] * bool(reading.session_ids))
                elif source.path not in discovery.named and account.problems[0].kind in _UNRELATED:
                    self.skipped += source.location not in companions
                    continue
                self.problems += account.problems
                if account.has_gaps or not account.format or any(p.kind in _PART_LEFT_UNREAD for p in account.problems):
                    self._sessions_of_damaged.append((source.path, reading.session_ids))
        self.problems = sorted(dict.fromkeys(self.problems), key=lambda problem: (problem.path, problem.line or 0))
        self.bytes = sum(size for path, size in discovery.sizes.items() if path in self.formats)
        self.unreadable = len({problem.path for problem in self.problems} - with_sessions)
        """Inputs that gave no session because of a problem."""

    def not_read_whole(self, session_ids: Set[str]) -> list[str]:
        """The files in which a fault of these sessions could lie unread. A file that gave no session counts too."""
        return sorted({path for path, ids in self._sessions_of_damaged if not ids or not session_ids.isdisjoint(ids)})

    def why_no_session(self, paths: Sequence[str]) -> str:
        if self.problems:
            causes = [f"{problem.path}: {problem.message}" for problem in self.problems[:10]]
            return "\n".join(["No session could be read.", *causes])
        if self.formats:
            some = ", ".join(f"{path} ({format})" for path, format in list(self.formats.items())[:3])
            return (
                f"No session could be read: nothing happens in {some}. A log may hold only bookkeeping, "
                "and a side record needs its session's transcript in the same scan."
            )
        if exports := [path for path in paths if os.path.isfile(os.path.join(path, "events.parquet"))]:
            return f"{exports[0]} is an export, and holds no logs. `forensics sql QUERY DIR` reads it."
        if pools := [path for path in paths if glob.glob(os.path.join(glob.escape(path), "*", "events.parquet"))]:
            return f"{pools[0]} holds exports, and no logs. `forensics sql causes DIR`, or any query, reads them."
        skipped = f" ({self.skipped:,} other files were skipped)" if self.skipped else ""
        advice = self.warnings[0] if self.warnings else what_is_read()
        return f"No logs were found in {', '.join(paths)}{skipped}. {advice}"


def _about_skipped(bundles: Sequence[str]) -> str:
    names = ", ".join(map(short_path, sorted(bundles)[:3])) + ", …" * (len(bundles) > 3)
    return (
        f"Skipped {counted(len(bundles), 'evidence bundle')} ({names}), because a bundle repeats part of a log. "
        "To scan one, give its own path."
    )
