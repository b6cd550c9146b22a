import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import ClassVar

from forensics.formats.claude.stream.session import StreamSession
from forensics.formats.opencode.v1.stream import is_event
from forensics.formats.shared.capture import note_unknown_direction
from forensics.formats.shared.copies import Copies
from forensics.formats.shared.envelope import split_prefix, time_of
from forensics.formats.shared.reader import Match, sure_if
from forensics.formats.t3.claude import CLAUDE_PROVIDER, SDK_SHOWS
from forensics.formats.t3.hosted import HostedReader, path_within
from forensics.model.places import Damage, Item, Place, Source
from forensics.model.values import Json, mapping, string

_ROTATION = re.compile(r"(?:\.(\d{1,3}))?(?:\.gz)?$")


class ProviderLogReader(HostedReader):
    """`userdata/logs/provider/events.<thread>.log`, as `[time] LABEL: {json}`, rotated to `.log.1` and on.

    V1 logs only what the engine wrote, beside T3's own canonical events. V2 logs both directions; its shape is
    implemented from T3 Code's source, not from a capture.
    """

    format = "t3-provider-log"
    attended = True
    title = "T3 Code provider log, V2"
    variants: ClassVar = {"T3 Code provider log, V1": SDK_SHOWS - {"host_input", "queue", "interrupt_receipts"}}

    def __init__(self, head: list[Item]) -> None:
        super().__init__(head)
        self._is_v2 = any(type(record) is dict and _is_v2(record) for _, record in head)
        self._copies = Copies()

    @classmethod
    def recognises(cls, record: Json, prefix: str) -> Match:
        is_v1 = "observedAt" in record and "provider" in mapping(record.get("event"))
        return sure_if(_is_v2(record) or is_v1 or {"eventId", "provider", "threadId"} <= record.keys())

    @classmethod
    def joined(cls, sources: Sequence[Source], records_of: Callable[[Source], Iterator[Item]]) -> Iterator[Item]:
        ordered = sorted(sources, key=_rotation, reverse=True)
        yield from records_of(ordered[0])
        for older, newer in pairwise(ordered):
            if _rotation(older) - _rotation(newer) > 1:
                missing = Damage("missing-file", "The rotated file that comes before this one is missing.")
                yield Place(newer, 1, 0), missing
            yield from records_of(newer)

    @classmethod
    def frame_path(cls, record: Json) -> tuple[str, ...]:
        return "event", "payload", *path_within(mapping(mapping(record.get("event")).get("payload")))

    def feed(self, place: Place, record: Json) -> None:
        if self._copies.is_copied_row(place, record):
            return
        event = mapping(record.get("event"))
        place.time = split_prefix(place.prefix)[0] or time_of(record)
        provider = string(record.get("provider") or event.get("provider")) or CLAUDE_PROVIDER
        if _is_v2(record):
            self._is_v2 = True
            self._two_way(place, provider, record, event)
        elif "direction" in event:
            note_unknown_direction(self, place, event["direction"])
        elif "observedAt" in record and ("payload" in event or provider != CLAUDE_PROVIDER):
            self._one_way(place, provider, event)
        elif "eventId" in record:
            if not self._is_v2 and provider == CLAUDE_PROVIDER:
                self._canonical(place, record)
        else:
            self.keep_unknown(None, place, record.get("type"))

    def finish(self, last: Place) -> None:
        super().finish(last)
        self.joins = {"part:" + _ROTATION.sub("", last.source.path)}
        for log in self.logs:
            log.shows -= set() if self._is_v2 else {"queue", "interrupt_receipts"}

    def _two_way(self, place: Place, provider: str, record: Json, event: Json) -> None:
        adapter, frame = self.adapter(place, provider, string(record.get("protocol"))), mapping(event.get("payload"))
        if adapter is None or event.get("stage") == "raw":  # the same frame follows, decoded
            return
        if adapter is not self.claude and any(part.get("truncated") is True for part in (record, event, frame)):
            self.could_not_read(place, "summarised-record", "T3 Code kept only an outline of this large record.")
        (adapter.outgoing if event["direction"] == "outgoing" else adapter.incoming)(place, frame)

    def _one_way(self, place: Place, provider: str, event: Json) -> None:
        frame = mapping(event.get("payload"))
        if provider == "codex":
            frame = {"method": string(event.get("method")) or "", "params": frame}
        elif provider != CLAUDE_PROVIDER and not (provider == "opencode" and is_event(frame)):
            self.unsupported.setdefault(f"T3 Code's outline of its exchange with {provider[:40]!r}", place)
            return
        if adapter := self.adapter(place, provider, None):
            adapter.incoming(place, frame)

    def _canonical(self, place: Place, record: Json) -> None:
        """Only what has no native frame is read: the rest repeats one."""
        payload = mapping(record.get("payload"))
        match record.get("type"):
            case "session.started":
                self.claude.router.process(place, {"event": "spawn"})
            case "session.exited":
                self.claude.router.process(place, {"event": "exit"})
            case "turn.completed" if payload.get("state") == "interrupted":
                self.claude.router.route(lambda session: _stopped(session, place))


def _rotation(source: Source) -> int:
    match = _ROTATION.search(source.path)
    return int(match[1] or 0) if match else 0


def _is_v2(record: Json) -> bool:
    return "provider" in record and mapping(record.get("event")).get("direction") in ("incoming", "outgoing")


def _stopped(session: StreamSession, place: Place) -> None:
    """V1's Stop closes the process, so the engine writes neither a result for the call nor one for the turn."""
    if session.log.turn is not None:
        session.log.add(place, "interrupt_noted", f"interrupt-{place.time or place.seq}")
        for call_id in session.content.open_calls:
            session.log.add(place, "tool_result", call_id, status="aborted")
        session.log.add(place, "process_closed")
        session.end_turn(place, "aborted")
