import re
from collections import defaultdict
from collections.abc import Sequence

from forensics.formats.claude.side.debug_lines import DENIED, DISPATCHED, fields_of
from forensics.formats.shared.reader import Match, sure_if
from forensics.formats.shared.side import SideReader
from forensics.model.events import Event, Log
from forensics.model.places import TEXT_LINE, Item, Place
from forensics.model.values import Json, moment, string

_SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_RESULT_FOLLOWS_MS = range(-100, 1_000)


class DebugLogReader(SideReader):
    """`debug/<session>.txt`, which `--debug` writes. It settles whether a call that is stamped as rejected ran.

    A dispatch names its call. A refusal names only the tool, and is joined to the one call of it that ended just then.
    """

    format = "claude-debug-log"
    title = "Claude Code debug log"
    engine = "claude-code"
    shows = frozenset()

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._dispatches: dict[str | None, Place] = {}
        self._denials: list[tuple[Place, str | None]] = []
        named = _SESSION_ID.match(head[0][0].source.own_path.name)
        self._named_session = named[0] if named else None

    @classmethod
    def recognises(cls, record: Json, prefix: str) -> Match:
        return sure_if(
            record.keys() == {TEXT_LINE} or (record.get("debug") in (DISPATCHED, DENIED) and "tool" in record)
        )

    @classmethod
    def for_excerpt(cls, record: Json) -> Json:
        """A line becomes the fields that are read, because redaction goes by field."""
        return fields_of(string(record[TEXT_LINE]) or "") or {TEXT_LINE: ""} if TEXT_LINE in record else record

    def feed(self, place: Place, record: Json) -> None:
        fields = self.for_excerpt(record)
        place.time = moment(fields.get("timestamp"))
        if fields.get("debug") == DISPATCHED:
            self._dispatches.setdefault(string(fields.get("toolUseId")), place)
        elif fields.get("debug") == DENIED:
            self._denials.append((place, string(fields.get("tool"))))

    def finish(self, last: Place) -> None:
        times = {
            place.time for place in [*self._dispatches.values(), *(place for place, _ in self._denials)] if place.time
        }
        if times and self._named_session:
            self.joins = {f"side:{self._named_session}"}
        else:
            self.moments = times

    def attach(self, accounts: Sequence[Log]) -> None:
        calls_of: dict[str, dict[str | None, list[Event]]] = defaultdict(lambda: defaultdict(list))
        for log in accounts:
            for event in log.events:
                if event.kind.startswith("tool_"):
                    calls_of[log.session_id][event.id].append(event)
        logs = {session_id: self.open_log(session_id) for session_id in calls_of}
        for session_id, calls in calls_of.items():
            for call_id in filter(calls.__contains__, self._dispatches):
                how = "the debug log shows it being dispatched"
                logs[session_id].add(
                    self._dispatches[call_id], "tool_started", call_id, status="proof", text=how, amount=0
                )
        refusable = [
            (session_id, call_id, events)
            for session_id, calls in calls_of.items()
            for call_id, events in calls.items()
            if self._named_session in (None, session_id) and call_id not in self._dispatches and _may_be_refused(events)
        ]
        for place, tool in self._denials:
            meant = [(session_id, id) for session_id, id, events in refusable if _ended_then(events, tool, place)]
            if len(meant) == 1:
                logs[meant[0][0]].add(place, "tool_refused", meant[0][1]).pairing = "time"


def _may_be_refused(call: list[Event]) -> bool:
    statuses = {event.status for event in call if event.kind != "tool_called"}
    return "proof" not in statuses and not statuses.isdisjoint(("rejected", "denied"))


def _ended_then(call: list[Event], tool: str | None, denial: Place) -> bool:
    ends = (event.place.time for event in call if event.kind == "tool_result")
    is_of_tool = any(event.kind == "tool_called" and event.name == tool for event in call)
    return is_of_tool and any(end and denial.time and end - denial.time in _RESULT_FOLLOWS_MS for end in ends)
