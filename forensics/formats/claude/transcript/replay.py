"""Notices a resume that writes the whole conversation again, under new uuids and with the old times."""

from forensics.model.places import Place


class Replay:
    def __init__(self) -> None:
        self.latest: int | None = None
        """The time of the last record that was no copy."""
        self.is_under_way = False
        self._first_prompts: set[int] = set()

    def includes(self, place: Place, kind: object) -> bool:
        """To be asked of each record that has no parent, and of every record while a replay is under way."""
        is_old = place.time is not None and self.latest is not None and place.time <= self.latest
        if self.is_under_way:
            self.is_under_way = is_old
        elif kind == "user" and place.time is not None:
            self.is_under_way = is_old and place.time != self.latest and place.time in self._first_prompts
            self._first_prompts.add(place.time)
        return self.is_under_way
