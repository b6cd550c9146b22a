"""Gives one id to what several logs of a session each name in their own way."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import groupby

from forensics.model.events import Event, Log, Richness
from forensics.model.vocabulary import Pairing
from forensics.support.times import has_date

_SAME_MESSAGE_MS = 5_000
_SAME_TEXT_MS = 120_000


def link(logs: list[Log]) -> None:
    """`logs` are sorted by session."""
    for _, group in groupby(logs, key=lambda log: log.session_id):
        session = list(group)
        if len(session) > 1:
            _link_subagents(session)
            _link_unnamed_calls(session)
            _link_messages([log for log in session if not log.agent])


def _link_subagents(logs: list[Log]) -> None:
    """A subagent's transcript proves that its call ran. Where no file names the call, its prompt does."""
    subagents = [(log, start) for log in logs if log.agent and (start := _first(log, "agent_started"))]
    if not subagents:
        return
    calls: dict[int | None, dict[str | None, Event]] = defaultdict(dict)
    ended: dict[str | None, int | None] = {}
    launched: dict[str | None, str | None] = {}
    for event in (event for log in logs for event in log.events):
        if event.kind == "tool_called" and event.status == "agent":
            calls[event.digest].setdefault(event.id, event)
        elif event.kind == "tool_result":
            ended.setdefault(event.id, event.place.time)
        elif event.kind in ("task_started", "task_ended") and event.parent:
            launched.setdefault(event.id, event.parent)
    by_time = {
        prompt: sorted((call.place.time, call.id or "") for call in same.values() if call.place.time)
        for prompt, same in calls.items()
    }
    for log, start in subagents:
        start.parent = start.parent or launched.get(start.id)
        if not start.parent and (began := start.place.time):
            candidates = by_time.get(start.digest, [])
            position = bisect_right(candidates, began, key=lambda call: call[0])
            recent = candidates[max(0, position - 20) : position]
            still_open = [call_id for _, call_id in recent if (ended.get(call_id) or began) >= began]
            start.parent = still_open[0] if len(still_open) == 1 else None
        if start.parent and (reply := _first(log, "reply")):
            seconds = (reply.place.time - start.place.time) / 1000 if reply.place.time and start.place.time else None
            how = "its subagent was at work"
            log.add(reply.place, "tool_started", start.parent, status="proof", text=how, amount=seconds)


def _link_unnamed_calls(logs: list[Log]) -> None:
    """A format that gives its calls no ids marks them as paired by order. They take the ids of their like elsewhere."""
    calls = [event for log in logs for event in log.events if event.kind == "tool_called"]
    if not any(call.pairing for call in calls):
        return
    named: dict[Hashable, deque[str | None]] = defaultdict(deque)
    for call in {call.id: call for call in calls if not call.pairing}.values():
        named[call.status, call.text].append(call.id)
    ids = {c.id: named[c.status, c.text].popleft() for c in calls if c.pairing and named[c.status, c.text]}
    for event in (event for log in logs for event in log.events):
        if event.kind.startswith(("tool_", "check_")) and event.id in ids:
            event.logged_id, event.id = event.id, ids[event.id]


def _first(log: Log, kind: str) -> Event | None:
    return next((event for event in log.events if event.kind == kind), None)


@dataclass(eq=False)
class _Message:
    id: str | None
    events: list[Event] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    digest: int | None = None
    time: int | None = None
    behind: str | None = None


def _link_messages(logs: list[Log]) -> None:
    if len(logs) < 2:
        return
    known: list[_Message] = []
    # The transcript's ids go first, so that a finding keeps its id when a capture is added to the scan.
    for log in sorted(logs, key=lambda log: log.richness != Richness.TRANSCRIPT):
        theirs, ours = _messages(log), dict.fromkeys(known)
        theirs = _pair_by(lambda message: list(message.names), "id", theirs, ours)
        # A text that was typed again soon must not claim the place of its first sending, so near pairs go first.
        theirs = _pair_by_text(theirs, ours, _SAME_MESSAGE_MS)
        if log.richness in (Richness.TWO_WAY, Richness.HOST_STATE):
            theirs = _pair_by_time(theirs, ours)
        theirs = _pair_by_text(theirs, ours, _SAME_TEXT_MS)
        theirs = _pair_by(lambda message: [message.behind] if message.behind else [], "order", theirs, ours)
        known += theirs


def _messages(log: Log) -> list[_Message]:
    found: dict[str | None, _Message] = {}
    for event in log.events:
        if event.kind.startswith("message_"):
            message = found.setdefault(event.id, _Message(event.id, names={event.id or ""}))
            message.events.append(event)
            message.digest = message.digest or event.digest
            message.time = message.time or event.place.time
            if event.kind == "message_delivered":
                message.names.update(filter(None, [event.parent]))
            else:
                message.behind = message.behind or event.parent
    return sorted(found.values(), key=lambda message: message.events[0].place.seq)


def _join(message: _Message, twin: _Message, pairing: Pairing, ours: dict[_Message, None]) -> None:
    del ours[twin]
    twin.names |= message.names
    twin.digest = twin.digest or message.digest
    for event in message.events:
        event.logged_id, event.id = event.logged_id or event.id, twin.id
        if event.kind in ("message_sent", "message_queued"):
            event.pairing = pairing


def _pair_by(
    keys: Callable[[_Message], list[Hashable]], pairing: Pairing, theirs: list[_Message], ours: dict[_Message, None]
) -> list[_Message]:
    """Pairs in order of arrival, and returns those of `theirs` that are left over."""
    index: dict[Hashable, deque[_Message]] = defaultdict(deque)
    for candidate in ours:
        for key in keys(candidate):
            index[key].append(candidate)
    left = []
    for message in theirs:
        for candidates in (index[key] for key in sorted(keys(message), key=str)):
            while candidates and candidates[0] not in ours:
                candidates.popleft()
            if candidates and _may_be_same(message, candidates[0]):
                twin = candidates.popleft()
                _join(message, twin, "guess" if candidates and pairing == "order" else pairing, ours)
                break
        else:
            left.append(message)
    return left


def _may_be_same(first: _Message, second: _Message) -> bool:
    return bool(first.names & second.names) or not (first.digest and second.digest)


def _pair_by_text(theirs: list[_Message], ours: dict[_Message, None], within_ms: int) -> list[_Message]:
    """The same text can be sent many times, so the clocks must roughly agree too."""
    index: dict[int | None, deque[_Message]] = defaultdict(deque)
    for candidate in ours:
        index[candidate.digest].append(candidate)
    left = []
    for message in theirs:
        candidates = index[message.digest] if message.digest else deque()
        while len(candidates) > 1 and _distance(message, candidates[1]) < _distance(message, candidates[0]):
            candidates.popleft()
        only_its_delivery = candidates and candidates[0].events[0].kind == "message_delivered"
        may_be_far = only_its_delivery and within_ms == _SAME_TEXT_MS
        if candidates and (may_be_far or _distance(message, candidates[0]) <= within_ms):
            _join(message, candidates.popleft(), "text", ours)
        else:
            left.append(message)
    return left


def _distance(first: _Message, second: _Message) -> int:
    has_dates = has_date(first.time) and has_date(second.time)
    return abs((first.time or 0) - (second.time or 0)) if has_dates else 0


def _pair_by_time(theirs: list[_Message], ours: dict[_Message, None]) -> list[_Message]:
    """An `enqueue` with no text is the message that the host sent just before it."""
    textless = sorted((twin for twin in ours if twin.time and not twin.digest), key=lambda twin: twin.time or 0)
    left, position = [], 0
    for message in theirs:
        clock_skew_ms = 50
        position = bisect_left(textless, (message.time or 0) - clock_skew_ms, position, key=lambda twin: twin.time or 0)
        twin = textless[position] if message.time and position < len(textless) else None
        if twin and _distance(message, twin) <= _SAME_MESSAGE_MS:
            position += 1
            rival = textless[position] if position < len(textless) else None
            is_guess = rival and _distance(message, rival) <= 2 * _distance(message, twin) + clock_skew_ms
            _join(message, twin, "guess" if is_guess else "time", ours)
        else:
            left.append(message)
    return left
