"""Reads the units that the index does not have, and judges those that it has no judgement of.

Which session a file belongs to is known only once it has been read. So files are first grouped by a guess, or by
what the last scan found; any that turn out to share a session with another unit are regrouped and read again.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from forensics.errors import ForensicsError
from forensics.ingest.kept_copies import choose
from forensics.ingest.preview import preview
from forensics.judging.rule import Rule
from forensics.model.places import Source
from forensics.model.results import Session
from forensics.scanning.grouping import group
from forensics.scanning.stamps import code_stamp, fingerprint, readers_stamp, rules_stamp
from forensics.scanning.units import BatchResult, Judgement, Ties, Unit, UnitReading
from forensics.scanning.workers import run_locally, run_on_cluster, weight
from forensics.sources.discover import Discovery
from forensics.store.index import Entry, Index
from forensics.store.segments import Rows, Segment

Progress = Callable[[int, int], None]
_Outline = list[tuple[str | None, int, str, Ties]]
"""A file's parts, each with its name, size, stamp and ties."""


class Plan:
    def __init__(self, discovery: Discovery, rules: Sequence[Rule], index: Index) -> None:
        self.readings: dict[Unit, UnitReading] = {}
        self.judgements: dict[int, Judgement] = {}
        """This and `segments_in_memory` are keyed by `UnitRows.key`."""
        self.segments_in_memory: dict[int, Segment] = {}
        self.read_now: set[Source] = set()
        self.ties: dict[Source, Ties] = {}
        self._rules, self._rules_stamp, self._index = rules, rules_stamp(rules), index
        self._parts_of: dict[Source, list[Source]] = {}
        self._changed: set[Source] = set()
        self._without_rows: set[Unit] = set()
        self._wanted: Collection[Source] | None = None
        self._add_files(discovery, discovery.files)
        if discovery.kept:
            copies, cut_short = choose(self.ties, discovery.kept)
            self.ties = {source: ties for source, ties in self.ties.items() if source not in cut_short}
            self._parts_of = {file: parts for file, parts in self._parts_of.items() if cut_short.isdisjoint(parts)}
            self._add_files(discovery, copies)
        self.ties = dict(sorted(self.ties.items(), key=lambda pair: pair[0].path))

    def run(
        self, jobs: int | None, scheduler: str | None, progress: Progress | None, only: Collection[Source] | None = None
    ) -> None:
        """It can be run again, for more files."""
        self._wanted = only
        if scheduler and any(source.is_piped or source.archive for source in self.ties):
            raise ForensicsError(
                "A cluster cannot scan piped input or an archive. Put the logs where its workers can read them."
            )
        done = 0
        while (unread := self._unread()) or (unread := self._judge_from_index(jobs)):
            total, task = done + sum(map(weight, unread)), partial(_read, rules=self._rules, code=code_stamp())
            finished: Iterator[tuple[list[Unit], list[BatchResult]]]
            finished = run_on_cluster(task, unread, scheduler) if scheduler else run_locally(task, unread, jobs)
            if progress:
                progress(done, total)
            for units, results in finished:
                for result in results:
                    self._record(result)
                done += sum(map(weight, units))
                if progress:
                    progress(done, total)
        changed = [file for file, parts in self._parts_of.items() if file.stamp and not self._changed.isdisjoint(parts)]
        self._index.add_outlines([(file, readers_stamp() + file.stamp, self._outline(file)) for file in changed])

    @property
    def sessions(self) -> list[Session]:
        return [session for reading in self.readings.values() for session in self.judgements[reading.rows.key].sessions]

    def _add_files(self, discovery: Discovery, files: Sequence[Source]) -> None:
        outlines = self._index.outlines({f.path: readers_stamp() + f.stamp for f in files if f.stamp}, _Outline)
        for file in files:
            if not (outline := outlines.get(file.path)):
                parts = preview(file)
                if parts is None:
                    self._add_files(discovery, discovery.unpack(file))
                    continue
                outline = [(part.part, part.size, part.stamp, Ties(frozenset(keys))) for part, keys in parts]
            ties = {
                Source(file.path, file.location, size, stamp, part, file.archive): tie
                for part, size, stamp, tie in outline
            }
            self._parts_of[file] = list(ties)
            self.ties |= ties

    def _outline(self, file: Source) -> _Outline:
        """Empty if the file must be looked at again."""
        parts = self._parts_of[file]
        return [(p.part, p.size, p.stamp, self.ties[p]) for p in parts] if all(p.stamp for p in parts) else []

    def _unread(self) -> list[Unit]:
        while True:
            units, learned = group(self.ties), False
            if (wanted := self._wanted) is not None:
                units = [unit for unit in units if unit in self.readings or any(source in wanted for source in unit)]
            self.readings = {unit: self.readings[unit] for unit in units if unit in self.readings}
            sought = {
                _stamp_of(unit): unit
                for unit in units
                if unit not in self.readings and unit not in self._without_rows and _is_stamped(unit)
            }
            for stamp, reading in self._index.readings(list(sought), UnitReading).items():
                if reading:
                    learned |= self._accept(sought[stamp], reading)
            if not learned:
                self._index.manifest.release()
                self.readings = {unit: self.readings[unit] for unit in units if unit in self.readings}
                return [unit for unit in units if unit not in self.readings]

    def _judge_from_index(self, jobs: int | None) -> list[Unit]:
        """Returns the units whose rows turn out to be missing, which must be read after all."""
        unjudged = {}
        sought = {r.rows.key: (unit, r) for unit, r in self.readings.items() if r.rows.key not in self.judgements}
        in_index = self._index.judgements(list(sought), self._rules_stamp, Judgement)
        for key, (unit, reading) in sought.items():
            if stored := in_index.get(key) if reading.session_ids else Judgement():
                self.judgements[key] = stored
            else:
                unjudged[unit] = reading
        self._index.manifest.release()
        with self._index.segments_of([reading.rows.key for reading in unjudged.values()]) as paths:
            held = {unit: (r, paths[r.rows.key]) for unit, r in unjudged.items() if r.rows.key in paths}
            task = partial(_judge, held=held, rules=self._rules)
            for _, judgements in run_locally(task, list(held), jobs, reads_logs=False):
                self.judgements |= judgements
                self._index.add_judgements(dict(judgements), self._rules_stamp)
                self._index.drop_old_judgements(judgements)
        missing = [unit for unit in unjudged if unit not in held]
        for unit in missing:
            self._without_rows.add(unit)
            del self.readings[unit]
        return missing

    def _record(self, result: BatchResult) -> None:
        keys_of = [frozenset().union(*(account.ties.keys for account in r.accounts)) for r in result.readings]
        holders = Counter(key for keys in keys_of for key in keys)
        entries = []
        for unit, reading, keys in zip(result.units, result.readings, keys_of, strict=True):
            self._accept(unit, reading)
            self._changed.update(unit)
            self.read_now.update(unit)
            # Units that share a session were judged as one, so neither result can be cached alone.
            is_cacheable = _is_stamped(unit) and reading.can_be_cached and all(holders[key] == 1 for key in keys)
            entries.append(Entry(unit, reading.rows, _stamp_of(unit) if is_cacheable else None, reading))
        judgements = {r.rows.key: judgement for r, judgement in zip(result.readings, result.judgements, strict=True)}
        self.judgements |= judgements
        is_piped = any(source.is_piped for unit in result.units for source in unit)
        is_worth_keeping = not is_piped and any(entry.stamp for entry in entries)
        if is_worth_keeping and self._index.add_units(result.segment, entries, readers_stamp()):
            self._index.add_judgements({key: j for key, j in judgements.items() if j.sessions}, self._rules_stamp)
        else:
            self.segments_in_memory |= dict.fromkeys(judgements, result.segment)

    def _accept(self, unit: Unit, reading: UnitReading) -> bool:
        """Returns whether it showed a tie that was not known."""
        self.readings[unit], learned = reading, False
        for source, account in zip(unit, reading.accounts, strict=True):
            known = self.ties[source]
            if account.ties != known and (ties := account.ties._replace(keys=account.ties.keys | known.keys)) != known:
                self.ties[source], learned = ties, True
                self._changed.add(source)
        return learned


# The workers' modules are imported late, so that a scan answered from the index loads neither polars nor DuckDB.


def _read(units: list[Unit], rules: Sequence[Rule], code: str) -> list[BatchResult]:
    from forensics.scanning.work import read_and_judge

    if code != code_stamp():
        raise ForensicsError("A worker has another version of session-forensics. Install the same one everywhere.")
    return read_and_judge(units, rules)


def _judge(units: list[Unit], held: dict[Unit, tuple[UnitReading, str]], rules: Sequence[Rule]) -> dict[int, Judgement]:
    from forensics.scanning.work import judge

    readings = {held[unit][0].rows.key: held[unit][0] for unit in units}
    judgements: dict[int, Judgement] = {}
    for rows in Rows([(held[unit][0].rows, held[unit][1]) for unit in units]).batches():
        keys = [unit.key for unit, _ in rows.units]
        judgements |= zip(keys, judge(rows, [readings[key] for key in keys], rules), strict=True)
    return judgements


def _is_stamped(unit: Unit) -> bool:
    return all(source.stamp for source in unit)


def _stamp_of(sources: Unit) -> str:
    return fingerprint([readers_stamp(), *[f"{source.name}\0{source.stamp}" for source in sources]])
