"""One session of a stream: Pi's events, and the commands that a host sent to it."""

from typing import NamedTuple

from forensics.formats.pi.queue import PRIORITY_OF_COMMAND, Queue
from forensics.formats.pi.thread import Thread, id_of
from forensics.formats.shared.tracker import Message
from forensics.formats.shared.turns import name_turns
from forensics.model.events import Event, Log
from forensics.model.places import Place
from forensics.model.values import Json, identifier, mapping, number, string

DIALOGS = ("confirm", "select", "input", "editor")


class _Command(NamedTuple):
    key: tuple[str | None, str | None]
    """Its type and its id, which is optional."""
    message: Message | None = None
    stop: Event | None = None
    turns_begun: int = 0


class LiveSession:
    def __init__(self, log: Log) -> None:
        self.log, self.thread = log, Thread(log)
        self.queue = Queue(self.thread)
        self._commands: list[_Command] = []
        self._dialogs: dict[str, str] = {}
        self._running: set[str] = set()
        self._turn: Event | None = None

    def command(self, place: Place, command: Json) -> None:
        log, key = self.log, (string(command.get("type")), identifier(command.get("id")))
        if key[0] in PRIORITY_OF_COMMAND:
            self._commands.append(_Command(key, message=self.queue.sent(place, command)))
        elif key[0] == "abort":
            stop = log.add(place, "interrupt_requested", f"{key[1] or 'abort'}@{place.time or place.seq}")
            log.add(place, "request_sent", stop.id, name="abort", status="host")
            self._commands.append(_Command(key, stop=stop, turns_begun=log.turns_begun))
        elif key[0] == "extension_ui_response" and key[1] in self._dialogs:
            del self._dialogs[key[1] or ""]
            log.add(place, "request_closed", key[1], status="answered")

    def response(self, place: Place, response: Json) -> None:
        log, key = self.log, (string(response.get("command")), identifier(response.get("id")))
        if key[0] == "clear_queue":
            self.queue.cleared(place, mapping(response.get("data")))
        elif key[0] in ("set_model", "cycle_model"):
            log.add(place, "command_ran", name="model", status="model")
        if (command := next((command for command in self._commands if command.key == key), None)) is None:
            return
        self._commands.remove(command)
        if command.message:
            self.queue.answered(place, command.message, response)
        elif command.stop:
            log.add(place, "request_closed", command.stop.id, status="answered")
            # Pi answers a Stop only when the run is over, so the answer does not show when the Stop arrived.
            if command.stop.turn is None and command.turns_begun == log.turns_begun:
                status = "ok" if response.get("success") is True else "refused"
                log.add(place, "interrupt_acknowledged", command.stop.id, status=status)

    def event(self, place: Place, event: Json, has_own_clock: bool) -> None:
        log, thread, call_id = self.log, self.thread, self.thread.call_meant_by(string(event.get("toolCallId")) or "")
        match event.get("type"):
            case "agent_start" if not thread.failure:
                self._turn = thread.begin_turn(place, None)
            case "agent_end":
                self.queue.run_ended(place)
                if not thread.failure:  # otherwise it may be retried
                    thread.end_turn(place)
            case "agent_settled":
                if event.get("aborted") is True:
                    thread.stopped(place, None)
                thread.end_turn(place)
            case "message_end":
                self._message(place, mapping(event.get("message")), has_own_clock)
            case "queue_update":
                self.queue.updated(place, event)
            case "auto_retry_start":
                thread.most_retries = number(event.get("maxAttempts")) or thread.most_retries
            case "compaction_end" | "auto_compaction_end" if event.get("result"):
                log.add(place, "compaction", status="manual" if event.get("reason") == "manual" else "auto")
            # `tool_execution_start` comes before any question of permission, so it proves no start.
            case "tool_execution_update" if call_id in thread.open_calls and call_id not in self._running:
                self._running.add(call_id)
                log.add(place, "tool_started", call_id, status="proof", text="it reported progress")
            case "extension_ui_request" if event.get("method") in DIALOGS and thread.open_calls:
                if dialog_id := identifier(event.get("id")):
                    self._dialogs[dialog_id] = about = next(iter(thread.open_calls))
                    log.add(place, "request_sent", dialog_id, parent=about, name=event["method"], status="engine")

    def closed(self, place: Place, note: str, is_certain: bool) -> None:
        if self.thread.failure:
            self.thread.end_turn(place)
        self.queue.closed(place, note, is_certain)
        self._commands.clear()
        self._dialogs.clear()
        self.thread.open_calls.clear()
        self.log.turn = None

    def finish(self, last: Place) -> None:
        if self.thread.failure:
            self.thread.end_turn(last)
        self.queue.finish(last)
        name_turns(self.log)

    def _message(self, place: Place, message: Json, has_own_clock: bool) -> None:
        thread, role = self.thread, message.get("role")
        if role not in ("user", "assistant", "toolResult"):
            return
        place.record_id = id_of(message, place)
        if role == "user" and thread.failure:
            thread.end_turn(place)
        if self.log.turn is None:
            self._turn = thread.begin_turn(place, None)
        if self._turn:
            self._turn.id = self._turn.id or place.record_id
            self._turn.place.time = self._turn.place.time or place.time
        if role == "user":
            self.queue.user_message(place, message, has_own_clock)
        elif role == "assistant":
            thread.assistant(place, message)
        else:
            thread.tool_result(place, message)
            for dialog_id in [id for id, about in self._dialogs.items() if about == message.get("toolCallId")]:
                del self._dialogs[dialog_id]  # it timed out, or the extension took it back
                self.log.add(place, "request_closed", dialog_id, status="withdrawn")
