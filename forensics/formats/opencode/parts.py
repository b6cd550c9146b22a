"""Steers, calls and replies, which OpenCode's stream and its stored messages describe with the same fields."""

from itertools import takewhile

from forensics.formats.shared.errors import add_api_error
from forensics.formats.shared.tools import add_result
from forensics.formats.shared.tracker import PERSON, SYSTEM, MessageTracker, add_unqueued_message
from forensics.formats.shared.turns import add_notice
from forensics.model.events import Event, Log
from forensics.model.places import Place
from forensics.model.values import Json, mapping, number, prose, string, words

OUTCOMES = {"succeeded": "completed", "interrupted": "aborted", "failed": "failed"}
HARNESS_MESSAGES = words("compaction shell skill system synthetic model-switched agent-switched location-switched")


def add_queued(tracker: MessageTracker, place: Place, message_id: str, item: Json, behind: str | None = None) -> None:
    text, author = string(mapping(item.get("payload")).get("text")), PERSON if item.get("type") == "user" else SYSTEM
    tracker.queued(place, message_id, text, author, priority_of(item), behind)


def priority_of(item: Json) -> str:
    return "now" if item.get("delivery") == "steer" else "later"


def add_harness_message(log: Log, place: Place, kind: str | None, message: Json) -> None:
    """One of `HARNESS_MESSAGES`: what neither the person nor the model wrote."""
    if kind == "compaction":
        if message.get("status") not in ("running", "failed"):
            log.add(place, "compaction", status="manual" if message.get("reason") == "manual" else "auto")
    elif kind == "model-switched":
        log.add(place, "command_ran", name="model", status="model")
    elif kind == "synthetic":
        add_unqueued_message(log, place, place.record_id, string(message.get("text")) or "", SYSTEM)
    elif kind == "shell":
        add_notice(log, place, f"A person ran `{string(message.get('command')) or ''}`")
    elif kind == "skill":
        add_notice(log, place, f"The skill {string(message.get('name')) or ''} was loaded.")
    elif kind == "system":
        add_notice(log, place, string(message.get("text")) or "")
    else:
        log.add(place, "command_ran", name=(kind or "").removesuffix("-switched"))


def add_step_error(log: Log, place: Place, reply: Event, error: Json) -> None:
    if error and error.get("type") != "aborted":
        add_api_error(log, place, reply.id, string(error.get("message")) or "", number(error.get("status")))


def add_tool_result(log: Log, place: Place, call_id: str, state: Json) -> None:
    error = mapping(state.get("error"))
    if not error:
        exit_code = number(mapping(state.get("metadata")).get("exit"))
        add_result(log, place, call_id, "error" if exit_code else "ok", prose(state.get("content")), exit_code)
    else:
        outcome = "aborted" if error.get("type") == "aborted" else "error"
        add_result(log, place, call_id, outcome, string(error.get("message")) or "")


def add_shell_start(log: Log, place: Place, call_id: str, state: Json) -> None:
    """`executed` is false on every call, so the shell's id is the only sign that one ran."""
    if mapping(state.get("metadata")).get("shellID"):
        log.add(place, "tool_started", call_id, status="proof", text="a shell was created for it", amount=0)


def end_turn(log: Log, place: Place, outcome: str) -> None:
    if outcome == "aborted":
        log.add(place, "interrupt_noted", place.record_id)
    name = "unanswered" if outcome == "completed" and _ends_in_silence(log) else None
    log.add(place, "turn_ended", place.record_id, status=outcome, name=name)
    log.turn = None


def _ends_in_silence(log: Log) -> bool:
    """Whether the turn's last reply is empty. Text that came with the last call counts as an answer."""
    of_the_turn = takewhile(lambda event: event.kind != "turn_started", reversed(log.events))
    steps = [event for event in of_the_turn if event.kind in ("reply", "tool_called")]
    replies = [event for event in steps if event.kind == "reply"]
    is_whole = bool(steps) and steps[0].kind == "reply" and steps[0].amount is not None  # tokens come at its end
    return is_whole and not any(reply.text for reply in replies[:2])


def set_tokens(reply: Event, tokens: Json) -> None:
    cache = mapping(tokens.get("cache"))
    reply.amount, reply.cached_tokens = number(tokens.get("output")), number(cache.get("read"))
    if (fresh := number(tokens.get("input"))) is not None:
        reply.context_tokens = fresh + (reply.cached_tokens or 0) + (number(cache.get("write")) or 0)
