"""One thread of an app-server capture.

turn/start or turn/steer, item/started with the same text    delivered
turn/steer, turn/completed                                   passed over
the same, and then a whole later turn                        dropped
turn/start, turn/interrupt before it is read                 withdrawn: the Stop was for this prompt
thread/queue/add                                             waits for a turn of its own, by design
"""

from forensics.formats.codex.errors import add_error
from forensics.formats.codex.tools import TOOLS
from forensics.formats.shared.replies import add_reply_text
from forensics.formats.shared.tools import add_result
from forensics.formats.shared.tracker import PERSON, Message, MessageTracker, add_unqueued_message
from forensics.formats.shared.turns import name_turns
from forensics.model.events import SHORT_TEXT, Event, Log
from forensics.model.places import Place
from forensics.model.values import Json, mapping, mappings, number, prose, string

_TOOLS = {"commandExecution": "exec_command", "fileChange": "apply_patch", "mcpToolCall": None, "dynamicToolCall": None}
_SPEECH = ("agentMessage", "plan")
_TURN_OUTCOMES = {"interrupted": "aborted", "failed": "failed"}
_CALL_OUTCOMES = {"completed": "ok", "declined": "denied"}
_PARALLEL_CALL_MS = 1_000


class Thread:
    def __init__(self, log: Log) -> None:
        self.log = log
        self._tracker = MessageTracker(log)
        self._passed_over: set[Message] = set()
        self._open_calls: dict[str, Event] = {}
        self._aborted_calls: set[str] = set()
        self._started: set[str | None] = set()
        self._reply: Event | None = None
        self._uncounted_reply: Event | None = None
        self._owes_reply = False

    def sent(self, place: Place, message_id: str, params: Json, priority: str | None) -> None:
        if params.get("input"):  # a turn can also be started by a tool's output
            behind = next(reversed(self._open_calls), None)
            self._tracker.sent(place, message_id, prose(params["input"]), PERSON, priority, behind)

    def refused(self, place: Place, message_id: str) -> None:
        if message := self._tracker.messages.get(message_id):
            self._tracker.withdrawn(message, place, "id", on_request=True)

    def notification(self, place: Place, method: str, params: Json) -> None:
        item, turn = mapping(params.get("item")), mapping(params.get("turn"))
        place.record_id = string(item.get("id") or turn.get("id"))
        if method == "turn/started":
            self.log.begin_turn(place, place.record_id)
        elif method == "turn/completed":
            if error := mapping(turn.get("error")):
                add_error(self.log, place, place.record_id, error)
            self._turn_completed(place, _TURN_OUTCOMES.get(string(turn.get("status")) or "", "completed"))
        elif method == "thread/tokenUsage/updated" and self._uncounted_reply:
            reply, usage = self._uncounted_reply, mapping(mapping(params.get("tokenUsage")).get("last"))
            reply.amount, reply.context_tokens = number(usage.get("outputTokens")), number(usage.get("inputTokens"))
            reply.cached_tokens, self._uncounted_reply = number(usage.get("cachedInputTokens")), None
        elif method == "error" and params.get("willRetry") is True:
            self.log.add(place, "api_retry", text=prose(mapping(params.get("error")).get("message"))[:SHORT_TEXT])
        elif method == "item/started":
            self._item_started(place, item)
        elif method == "item/completed":
            if item.get("type") in ("userMessage", *_SPEECH) and place.record_id not in self._started:
                self._item_started(place, item)  # some logs keep only the end of an item
            self._item_completed(place, item)

    def process_ended(self, place: Place) -> None:
        self._stop_following("later")
        self._tracker.process_ended(place, "the engine's process ended with it unread")
        self.log.turn = None

    def finish(self, last: Place) -> None:
        self._stop_following("later", None)  # a turn's own prompt is about to be read
        self._tracker.finish(last)
        name_turns(self.log)

    def _stop_following(self, *priorities: str | None) -> None:
        """The thread's own queue is stored, and can be edited in ways that a capture need not show."""
        for message in list(self._tracker.waiting.values()):
            if message.arrival.status in priorities and message not in self._passed_over:
                self._tracker.out_of_sight(message)

    def _turn_completed(self, place: Place, outcome: str) -> None:
        log = self.log
        if outcome == "aborted":
            self._aborted_calls.update(self._open_calls)
            log.add(place, "interrupt_noted", place.record_id)
        self._close_calls(place, "aborted" if outcome == "aborted" else "elided")
        name = "unanswered" if self._owes_reply and outcome == "completed" else None
        log.add(place, "turn_ended", place.record_id, status=outcome, name=name)
        self._owes_reply = False
        log.turn = self._reply = None
        for message in [message for message in self._tracker.waiting.values() if message.arrival.status != "later"]:
            if outcome == "aborted" and message.arrival.status is None and message.arrival.turn is None:
                self._tracker.withdrawn(message, place, "implied", on_request=True)
            elif message not in self._passed_over:
                self._passed_over.add(message)
                self._tracker.passed_over(message, place, "the turn ended with it unread")
            elif outcome == "completed":
                self._tracker.dropped(message, place, "a whole later turn ran without it")

    def _item_started(self, place: Place, item: Json) -> None:
        kind = string(item.get("type"))
        self._started.add(place.record_id)
        latest = next(reversed(self._open_calls.values()), None)
        went_on = latest and place.time and latest.place.time and place.time - latest.place.time > _PARALLEL_CALL_MS
        if kind not in _TOOLS or went_on:
            # A command that outlasts its yield time stays in progress here, though the model has had its output.
            self._close_calls(place, "elided")
        if kind == "userMessage":
            self._delivered(place, prose(item.get("content")))
        elif kind in _SPEECH or kind in _TOOLS:
            if self._reply is None:
                self._reply = self._uncounted_reply = self.log.add(place, "reply", place.record_id, name=self.log.model)
            self._owes_reply = kind in _TOOLS
        if kind in _TOOLS and place.record_id and self._reply:
            change = next(iter(mappings(item.get("changes"))), {})
            action = next(iter(mappings(item.get("commandActions"))), item)
            arguments = {"command": action.get("command"), **change, **mapping(item.get("arguments"))}
            tool = _TOOLS[kind] or string(item.get("tool"))
            call = TOOLS.add_call(self.log, place, place.record_id, tool, arguments, self._reply.id)
            self._open_calls[place.record_id] = call
            if len(paths := [path for c in mappings(item.get("changes")) if (path := string(c.get("path")))]) > 1:
                call.files = paths
            if item.get("processId"):
                self.log.add(place, "tool_started", call.id, status="proof", text="it had a process", amount=0)

    def _item_completed(self, place: Place, item: Json) -> None:
        call_id = place.record_id or ""
        if item.get("type") in _SPEECH and self._reply and (text := string(item.get("text"))):
            add_reply_text(self.log, place, self._reply, text)
        elif self._open_calls.pop(call_id, None):
            outcome = _CALL_OUTCOMES.get(string(item.get("status")) or "", "error")
            blocks = item.get("contentItems") or mapping(item.get("result")).get("content")
            output = string(item.get("aggregatedOutput")) or prose(blocks)
            error = string(mapping(item.get("error")).get("message")) or ""
            add_result(self.log, place, call_id, outcome, output or error, number(item.get("exitCode")))
            self._reply = None
        elif call_id in self._aborted_calls and item.get("status") != "declined":
            self.log.add(place, "tool_finished", call_id, amount=number(item.get("exitCode")))

    def _delivered(self, place: Place, text: str) -> None:
        self._reply, self._owes_reply = None, True
        waiting = sorted(self._tracker.waiting.values(), key=lambda message: message in self._passed_over)
        expected = [m for m in waiting if m not in self._passed_over and m.arrival.status != "later"]
        if named := next((message for message in waiting if (message.text or "") == text), None):
            self._tracker.delivered(named, place, "text")
        elif expected:
            for rival in expected[1:]:
                rival.is_contested = True
            self._tracker.delivered(expected[0], place, "guess" if expected[1:] else "order")
        else:
            add_unqueued_message(self.log, place, place.record_id, text)

    def _close_calls(self, place: Place, outcome: str) -> None:
        for call_id in self._open_calls:
            self.log.add(place, "tool_result", call_id, status=outcome)
        self._open_calls.clear()
