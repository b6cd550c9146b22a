"""Reads the inputs of a session into its logs, and accounts for everything that could not be read."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain

from forensics.formats.shared.capture import is_capture_row
from forensics.formats.shared.reader import Reader
from forensics.formats.shared.side import SideReader
from forensics.formats.shared.work import note_checks_without_results
from forensics.ingest.recognise import recognise, unrecognised
from forensics.ingest.records import records
from forensics.model.events import Log
from forensics.model.places import Damage, Item, Place, Source
from forensics.model.results import Problem
from forensics.model.values import Json
from forensics.sources import limits
from forensics.sources.limits import Refused

_FEWEST_UNKNOWN_RECORDS = 2


@dataclass
class Reading:
    """What came of one input."""

    source: Source
    format: str | None = None
    records: int = 0
    logs: list[Log] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    has_gaps: bool = False
    """Whether records may be lost in what could not be read. A torn last line is taken to be still in the writing."""
    unknown: Counter[str] = field(default_factory=Counter)
    joins: set[str] = field(default_factory=set)
    span: tuple[int, int] | None = None
    moments: tuple[int, ...] = ()
    side: SideReader | None = None
    """A side record has no logs until it is attached to those of other inputs."""

    @property
    def keys(self) -> set[str]:
        """Inputs that share a key are judged together."""
        return {log.session_id for log in self.logs} | {join.partition(":")[2] for join in self.joins}


def read(sources: Sequence[Source], format: str | None = None, unwritten: Sequence[Json] = ()) -> Reading:
    reading = Reading(sources[0])
    try:
        with closing(records(sources, format, unwritten)) as items:
            reader = recognise(items)
            _feed(reader, chain(reader.head, items), reading)
            _refuse_if_not_understood(reader, reading.records)
    except Refused as refusal:
        return Reading(sources[0], problems=[Problem(sources[0].path, None, refusal.kind, str(refusal))])
    except OSError as error:
        message = f"It cannot be read: {error.strerror or error}."
        return Reading(sources[0], problems=[Problem(sources[0].path, None, "unreadable-file", message)])
    except MemoryError:
        raise  # it says nothing about the file
    except Exception as error:  # one file must not cost the scan
        message = f"It was not understood, which is a bug: {error!r}"
        return Reading(sources[0], problems=[Problem(sources[0].path, None, "reader-error", message)])
    reading.format, reading.unknown, reading.joins = reader.format, reader.unknown, reader.joins
    reading.logs = [log for log in reader.logs if log.events]
    for log in reading.logs:
        log.sources = tuple(sources)
        note_checks_without_results(log)
    for what, place in reader.unsupported.items():
        reading.problems.append(Problem(place.source.path, place.line, "unsupported", f"{what} cannot be read yet."))
    if times := [time for log in reading.logs for event in log.events if (time := event.place.time)]:
        reading.span = min(times), max(times)
    if isinstance(reader, SideReader):
        reading.side, reading.moments = reader, tuple(sorted(reader.moments))
    return reading


def attach(reading: Reading, accounts: Sequence[Log]) -> list[Log]:
    """What a side record adds to the logs that were read with it."""
    if reading.side:
        reading.side.attach(accounts)
        reading.logs = [log for log in reading.side.logs if log.events]
        for log in reading.logs:
            log.sources = (reading.source,)
    return reading.logs


def _feed(reader: Reader, items: Iterator[Item], reading: Reading) -> None:
    feed, damage, last = reader.feed, reader.damage, reader.head[0][0]
    for place, record in items:
        if type(record) is dict:
            last = place
            reading.records += 1
            try:
                feed(place, record)
            except MemoryError:
                raise
            except Exception as error:  # one record must not cost the file
                damage.append(
                    (place, Damage("reader-error", f"The record was not understood, which is a bug: {error!r}"))
                )
            if place.mended == "stray-bytes":
                damage.append((place, Damage("stray-bytes", "Bytes that are not UTF-8 were read as \ufffd.")))
        else:
            assert isinstance(record, Damage)
            damage.append((place, record))
    reader.finish(last)
    reading.problems += _problems(damage, reading.source)
    # A recorder writes no plain text, so in a capture it is somebody's edit, and not the engine's standard error.
    may_hold_stderr = reader.shares_file_with_stderr and not any(
        type(record) is dict and is_capture_row(record) for _, record in reader.head
    )
    harmless = ("stray-bytes", "not-json") if may_hold_stderr else ("stray-bytes",)
    gaps = sorted(((place, harm.kind) for place, harm in damage if harm.kind not in harmless), key=lambda g: g[0].seq)
    # A line that is cut before its JSON begins holds only its prefix.
    torn = ("torn-record", "not-json") if last.prefix else ("torn-record",)
    lost = ((at, kind) for at, kind in gaps if kind != "elided")  # a note of a cut that somebody made on purpose
    reading.has_gaps = any(not (kind in torn and at.line and at.seq == place.seq) for at, kind in lost)
    for log in reader.logs if gaps else ():
        _mark_gaps(log, gaps)


def _refuse_if_not_understood(reader: Reader, records: int) -> None:
    """Another program's log can share a few records with a known format. It must not pass for a healthy session."""
    unknown = reader.unknown.total()
    if unknown < _FEWEST_UNKNOWN_RECORDS or unknown * 2 < records:
        return
    work = (e for log in reader.logs for e in log.events if e.kind.startswith(("message_", "reply", "tool_", "api_")))
    if not any(work):
        kinds = ", ".join(name for name, _ in reader.unknown.most_common(3))
        raise unrecognised(
            f"It resembles a {reader.title}, but no prompt, reply or call could be read from it, "
            f"and most of its records are of unknown types ({kinds})."
        )


def _problems(damage: list[tuple[Place, Damage]], source: Source) -> Iterator[Problem]:
    for place, harm in damage[: limits.PROBLEMS_LISTED_PER_FILE]:
        message = f"{place.row}: {harm.message}" if place.row else harm.message
        yield Problem(place.source.path, place.line, harm.kind, message)
    if unlisted := len(damage[limits.PROBLEMS_LISTED_PER_FILE :]):
        yield Problem(source.path, None, "more-problems", f"{unlisted:,} more lines of this file could not be read.")


def _mark_gaps(log: Log, gaps: list[tuple[Place, str]]) -> None:
    positions = [event.place.seq for event in log.events] or [0]
    start = bisect_left(gaps, min(positions), key=lambda gap: gap[0].seq)
    end = bisect_right(gaps, max(positions), key=lambda gap: gap[0].seq)
    for place, kind in gaps[start:end]:
        log.add(place, "unreadable", name=kind).turn = None
