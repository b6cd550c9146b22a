"""Settles what one log says of another: whose subagent it is, what it copied, and what an unnamed one is called."""

from forensics.model.events import UNNAMED, Log


def settle_relatives(logs: list[Log]) -> None:
    if len(logs) > 1:
        _drop_copied_turns(logs)
        _move_nested_subagents(logs)
        _name_the_unnamed(logs)


def _turn_ids(log: Log) -> list[str]:
    return [event.id for event in log.events if event.kind == "turn_started" and event.id]


def _drop_copied_turns(logs: list[Log]) -> None:
    """A fork opens with copies of its origin's turns. They stay only if the origin was not read."""
    origins = {log.forked_from for log in logs} - {None}
    turns_of: dict[str | None, set[str]] = {}
    for log in logs:
        if (name := log.agent or log.session_id) in origins:
            turns_of.setdefault(name, set()).update(_turn_ids(log))
    for log in logs:
        if not (known := turns_of.get(log.forked_from)):
            continue
        starts = [event for event in log.events if event.kind == "turn_started"]
        if not starts or starts[0].id not in known:
            continue
        own = next((start.place.seq for start in starts if start.id not in known), float("inf"))
        log.events = [event for event in log.events if event.place.seq >= own or event.kind == "agent_started"]
        if not log.agent:
            place = log.events[0].place if log.events else starts[-1].place
            log.add(place, "notice", text="This session is a fork. Its earlier turns are in the one it came from.")
            log.events.insert(0, log.events.pop())


def _move_nested_subagents(logs: list[Log]) -> None:
    """A subagent's subagent may name only its own parent, and not the session."""
    session_of = {log.agent: log.session_id for log in logs if log.agent}
    for log in logs:
        for _ in session_of if log.agent else ():  # bounded, in case two logs name each other
            if log.session_id not in session_of:
                break
            log.session_id = session_of[log.session_id]


def _name_the_unnamed(logs: list[Log]) -> None:
    """A stream that never names its session is part of the one session that has its first turn."""
    for log in logs:
        if log.session_id.startswith(UNNAMED) and (turns := _turn_ids(log)):
            named = (other for other in logs if other.engine == log.engine and not other.session_id.startswith(UNNAMED))
            if len(sessions := {other.session_id for other in named if turns[0] in _turn_ids(other)}) == 1:
                log.session_id = sessions.pop()
