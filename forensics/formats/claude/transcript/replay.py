"""Notices a resume that writes the conversation again, under new uuids and with the old times.

first prompt, …, the same first prompt                  all of it is written again
reply, …, a reply with the same parent and time         the part from there on is
"""

from forensics.model.places import Place


class Replay:
    def __init__(self) -> None:
        self._latest: int | None = None
        """The time of the last record that was no copy."""
        self._is_under_way = False
        self._openings: set[tuple[str | None, int]] = set()
        """The parent and the time of each record that a replay could begin with."""

    def includes(self, place: Place, kind: object, parent_id: str | None) -> bool:
        time, latest = place.time, self._latest
        if self._is_under_way:
            self._is_under_way = time is not None and latest is not None and time <= latest
        elif time is not None and kind == ("assistant" if parent_id else "user"):
            self._is_under_way = latest is not None and time < latest and (parent_id, time) in self._openings
            self._openings.add((parent_id, time))
        if not self._is_under_way:
            self._latest = time
        return self._is_under_way
