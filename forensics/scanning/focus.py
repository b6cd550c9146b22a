"""Chooses the files that can bear on one session, so that telling its story reads no other."""

from collections.abc import Collection, Iterable, Mapping

from forensics.ingest.glance import Glance, glance, mentions
from forensics.model.places import Source
from forensics.model.results import Session
from forensics.scanning.grouping import group
from forensics.scanning.units import Ties

LAST = "last"
_SHORTEST_SURE_PREFIX = 8
"""A shorter one may also begin a finding's id, which only a whole scan knows."""
_MOST_NAMES_SEARCHED_FOR = 20
_NEARLY_AS_LATE_MS = 60_000


class Focus:
    def __init__(self, wanted: str, ties: Mapping[Source, Ties]) -> None:
        """`wanted` is `last`, or the start of a session's id."""
        self._wanted = wanted
        self._glances = {source: _glance_at(source, known) for source, known in ties.items()}
        self._families = group({source: Ties(seen.names) for source, seen in self._glances.items()})

    def likely_files(self) -> Collection[Source]:
        if self._wanted == LAST:
            latest = max((seen.latest or 0 for seen in self._glances.values()), default=0)
            return self.files_as_late_as(latest - _NEARLY_AS_LATE_MS)
        named = {file for file, seen in self._glances.items() if any(n.startswith(self._wanted) for n in seen.names)}
        return self._with_relatives(named) if named and len(self._wanted) >= _SHORTEST_SURE_PREFIX else self._glances

    def files_as_late_as(self, time: int) -> Collection[Source]:
        """A file's end is taken to hold its latest time."""
        return self._with_relatives({file for file, seen in self._glances.items() if (seen.latest or time) >= time})

    def among(self, sessions: Iterable[Session]) -> list[Session]:
        if self._wanted == LAST:
            return sorted(sessions, key=lambda session: (session.ended or "", session.session_id))[-1:]
        is_sure = len(self._wanted) >= _SHORTEST_SURE_PREFIX
        return [session for session in sessions if is_sure and session.session_id.startswith(self._wanted)]

    def _with_relatives(self, files: set[Source]) -> set[Source]:
        chosen = {file for family in self._families if not files.isdisjoint(family) for file in family}
        names = frozenset().union(*(self._glances[file].names for file in chosen))
        unsure = (f for f, seen in self._glances.items() if f not in chosen and not seen.is_named_for_its_session)
        is_worth_a_search = len(names) <= _MOST_NAMES_SEARCHED_FOR
        return chosen | {f for f in unsure if not (self._glances[f].names and is_worth_a_search) or mentions(f, names)}


def _glance_at(source: Source, known: Ties) -> Glance:
    if known.moments:  # a side record, which belongs to whichever session it overlaps
        return Glance(frozenset())
    if known.span:  # it has been read before
        return Glance(known.keys, known.span[1], is_named_for_its_session=True)
    # Only its rows show whether a database's session is another's subagent.
    return glance(source, known.keys) if source.part is None else Glance(frozenset())
