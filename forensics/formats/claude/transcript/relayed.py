"""A subagent's work as its parent's transcript relays it, in `agent_progress` records.

They hold its calls and their results, but not all of its replies. Where its own file is there too, that is used.
"""

from collections import Counter

from forensics.formats.claude.content import Content
from forensics.model.events import Log, Richness
from forensics.model.places import Place
from forensics.model.values import Json, mapping, string


class RelayedSubagent:
    def __init__(self, log: Log, agent: str, unknown: Counter[str]) -> None:
        log.agent, log.richness, log.shows, log.is_relayed = agent, Richness.ONE_WAY, {"tools", "clock"}, True
        self._log, self._content = log, Content(log, unknown)
        self._seen: set[str | None] = set()

    def feed(self, place: Place, relayed: Json, launched_by: str | None) -> None:
        log, uuid = self._log, string(relayed.get("uuid"))
        if uuid and uuid in self._seen:
            return
        self._seen.add(uuid)
        if not log.turns_begun:
            log.version = place.version
            log.begin_turn(place, place.record_id)
            log.add(place, "agent_started", log.agent, parent=launched_by)
        if relayed.get("type") == "assistant":
            self._content.assistant(place, relayed, mapping(relayed.get("message")))
        elif relayed.get("type") == "user":
            self._content.user(place, relayed)
