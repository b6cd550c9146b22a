"""Who began a turn, how the harness ended it, and what the harness said along the way."""

from forensics.model.events import SHORT_TEXT, Event, Log
from forensics.model.places import Place


def name_turns(log: Log) -> None:
    """Gives each turn that has no author yet the author of the first message delivered in it."""
    unnamed = {event.turn: event for event in log.events if event.kind == "turn_started" and event.name is None}
    authors = {event.id: event.name for event in log.events if event.kind.startswith("message_") and event.name}
    for event in log.events:
        if event.kind == "message_delivered" and (start := unnamed.pop(event.turn, None)):
            start.name = authors.get(event.id)


def halt_turn(log: Log, place: Place, reason: str) -> Event:
    """The harness ended the turn by its own decision. Nobody pressed Stop."""
    ended = log.add(place, "turn_ended", place.record_id, status="failed", name="halted", text=reason[:SHORT_TEXT])
    log.turn = None
    return ended


def add_notice(log: Log, place: Place, text: str) -> None:
    if text.strip():
        log.add(place, "notice", place.record_id, text=text.strip()[:SHORT_TEXT])
