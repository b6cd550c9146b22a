"""The totals of what a scan read, skipped and could not read."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence

from forensics.formats.registry import companion_of, what_is_read
from forensics.scanning.units import Unit, UnitReading
from forensics.sources.discover import Discovery

_UNRELATED = ("not-a-log", "empty-file")


class Inputs:
    def __init__(self, readings: Mapping[Unit, UnitReading], discovery: Discovery) -> None:
        self.formats: dict[str, str] = {}
        self.unknown: Counter[str] = Counter()
        self.problems = list(discovery.problems)
        self.records, self.skipped = 0, discovery.skipped
        self.has_sessions = any(reading.session_ids for reading in readings.values())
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
        self.problems = sorted(dict.fromkeys(self.problems), key=lambda problem: (problem.path, problem.line or 0))
        self.bytes = sum(size for path, size in discovery.sizes.items() if path in self.formats)
        self.unreadable = len({problem.path for problem in self.problems} - with_sessions)
        """Inputs that gave no session because of a problem."""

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
        skipped = f" ({self.skipped:,} other files were skipped)" if self.skipped else ""
        return f"No logs were found in {', '.join(paths)}{skipped}. {what_is_read()}"
