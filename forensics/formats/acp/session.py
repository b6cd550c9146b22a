"""One session's turns and prompts. Nothing in version 1 marks a delivery, so each is implied.

    prompt, output                               delivered, and a turn of its own
    prompt while busy, answered                  delivered with the first reply that began after it
    prompt while busy, cancel, `cancelled`       unknown: one agent drops it, and another keeps it for the next turn
    prompt, cancel or an error, and no output    withdrawn: the host was told
    prompt, process ended, session/load          lost, if the history that is replayed lacks it

A prompt is answered when its turn ends. A steer is answered when it is accepted, and a prompt of version 2, with a
`messageId`, when it has joined the conversation.
"""

from dataclasses import dataclass

from forensics.formats.acp.calls import Calls, parent_call
from forensics.formats.acp.replay import Replay
from forensics.formats.shared.capture import add_process_event
from forensics.formats.shared.errors import add_api_error
from forensics.formats.shared.forms import is_slash_command
from forensics.formats.shared.reader import Reader
from forensics.formats.shared.replies import StreamedReplies
from forensics.formats.shared.tracker import PERSON, Author, Message, MessageTracker
from forensics.formats.shared.turns import add_notice
from forensics.model.events import Log
from forensics.model.places import Place
from forensics.model.values import Json, mapping, mappings, number, prose, string, words

SPEECH = ("agent_message_chunk", "agent_message")
THOUGHT = ("agent_thought_chunk", "agent_thought")
USER_TEXT = ("user_message_chunk", "user_message")
CALLS = ("tool_call", "tool_call_update")
SUBAGENT = "subagent_update"
BOOKKEEPING = words("""
    available_commands_update current_mode_update session_info_update usage_update plan plan_update plan_removed
    tool_call_content_chunk terminal_update terminal_output_chunk compaction_summary_chunk session_message_chunk
""")


@dataclass(eq=False)
class Prompt:
    message: Message
    is_steer: bool
    turn: int | None = None
    """The turn that it began, if it began one."""
    first_chance: tuple[Place, int | None] | None = None
    """The first reply that could have been made with it in view, and that reply's turn."""
    is_accepted: bool = False
    is_delivered: bool = False
    was_stopped: bool = False


class Session:
    def __init__(self, log: Log, reader: Reader) -> None:
        self.log, self._reader = log, reader
        self.calls = Calls(log)
        self._tracker = MessageTracker(log, queue_outlives_process=True)  # whether it does depends on the agent
        self._threads: dict[str | None, StreamedReplies] = {}
        self._open: list[Prompt] = []
        self._running: Prompt | None = None
        self._cut_off: list[Message] = []
        self._last_heard: Message | None = None
        self._replay: Replay | None = None
        self._host_hung_up = False
        self._last_output: int | None = None
        self._compactions: set[str | None] = set()

    def describe(self, place: Place, body: Json) -> None:
        self.log.project = string(body.get("cwd")) or self.log.project
        chosen = (o.get("currentValue") for o in mappings(body.get("configOptions")) if o.get("category") == "model")
        if model := string(next(chosen, mapping(body.get("models")).get("currentModelId") or body.get("modelId"))):
            if self.log.model not in (None, model):
                self.log.add(place, "command_ran", name="model", status="model")
            self.log.model = model

    def prompt(self, place: Place, name: str, params: Json, is_steer: bool) -> Prompt:
        text = prose(params.get("prompt"))
        author = Author("command", "form") if is_slash_command(text) else PERSON
        # A host steers by cancelling and sending at once. What follows must not be taken for the cancelled turn's work.
        begins_turn = not is_steer and (self._running is None or self._running.was_stopped)
        if begins_turn:
            self.log.turn = None
        behind = None if begins_turn else self.calls.latest_open()
        prompt = Prompt(self._tracker.sent(place, name, text, author, "now" if is_steer else None, behind), is_steer)
        if begins_turn and all(earlier.was_stopped or earlier.is_steer for earlier in self._open):
            self._begin_turn(place, prompt)
        self._open.append(prompt)
        return prompt

    def cancel(self, place: Place) -> None:
        stop = self.log.add(place, "interrupt_requested", f"cancel@{place.time or place.seq}")
        if self._running and self._last_output and place.time and not self.calls.latest_open():
            stop.amount = (place.time - self._last_output) / 1000
        self.calls.stop_requested()
        for prompt in self._open:
            prompt.was_stopped = True

    def answered(self, prompt: Prompt, place: Place, answer: Json) -> None:
        result = mapping(answer.get("result"))
        if prompt not in self._open:
            return
        if "messageId" in result and "stopReason" not in result:
            self._tracker.delivered(prompt.message, place, "id", prompt.turn)
            prompt.is_delivered = True
        if "error" in answer or "stopReason" in result:
            self._close(place, prompt, result | answer)
        elif self._running is None and prompt.is_steer:
            self._close(place, prompt, result)
        else:
            prompt.is_accepted = True

    def update(self, place: Place, update: Json, subagent: str | None = None) -> None:
        kind, agent = string(update.get("sessionUpdate")), subagent or parent_call(update)
        if kind in SPEECH or kind in THOUGHT or kind in CALLS:
            self._last_output = place.time
        if kind == "replay_complete":
            self.end_replay(place, is_whole=True)
        elif self._replay:
            if kind in USER_TEXT:
                self._replay.add(_text_of(update))
        elif kind in SPEECH:
            self._output(place, agent).add_text(place, _text_of(update), string(update.get("messageId")))
        elif kind in THOUGHT:
            self._output(place, agent).current(place)
        elif kind in CALLS:
            self._call(place, update, agent)
        elif kind == "notice":
            texts = (string(update.get("title")), string(update.get("description")))
            add_notice(self.log, place, ": ".join(filter(None, texts)))
        elif kind == "session_message":
            add_notice(self.log, place, _text_of(update))
        elif kind == "compaction_update":
            if update.get("status") == "completed" and string(update.get("compactionId")) not in self._compactions:
                self._compactions.add(string(update.get("compactionId")))
                self.log.add(place, "compaction").agent = agent
        elif subagent and kind in ("state_update", "config_option_update"):
            return
        elif kind == "state_update":
            running = self._running
            if update.get("state") == "idle" and running and (running.is_accepted or running.first_chance):
                self._close(place, running, update)
        elif kind == "config_option_update":
            self.describe(place, update)
        elif kind not in BOOKKEEPING and kind not in USER_TEXT:
            self._reader.keep_unknown(self.log, place, kind)

    def subagent_began(self, place: Place, subagent: str, title: str | None) -> None:
        if replies := self._threads.get(None):
            replies.end()
        self.log.add(place, "task_started", subagent, name="agent", text=title)

    def begin_replay(self) -> None:
        self._replay = Replay()

    def end_replay(self, place: Place, is_whole: bool) -> None:
        if self._replay and is_whole:
            self._replay.settle(place, self._tracker, self._cut_off, self._last_heard)
            self._cut_off = []
        self._replay = None

    def process(self, place: Place, row: Json) -> None:
        event = row.get("event")
        self._host_hung_up = self._host_hung_up or event == "stdin_closed"
        if event == "exit" and self._running and self._host_hung_up:
            self.log.add(place, "turn_ended", status="aborted")  # an agent is meant to quit when its input closes
        if event == "spawn":
            self._process_ended()
        add_process_event(self.log, place, row)
        if event == "exit":
            self._process_ended()

    def finish(self, last: Place) -> None:
        self._process_ended()
        self._tracker.finish(last)

    def _begin_turn(self, place: Place, prompt: Prompt) -> None:
        self._end_replies()
        self.log.begin_turn(place, prompt.message.id).name = prompt.message.author
        self._running, prompt.turn, self._last_output = prompt, self.log.turn, None

    def _output(self, place: Place, agent: str | None) -> StreamedReplies:
        """The model is at work. Returns the replies of the thread that it works in."""
        waiting = (prompt for prompt in self._open if prompt.turn is None and not prompt.is_steer)
        if agent is None and self._running is None and (next_in_line := next(waiting, None)):
            self._begin_turn(place, next_in_line)
        if agent not in self._threads:
            self._threads[agent] = StreamedReplies(self.log, agent)
        replies = self._threads[agent]
        for prompt in self._open if agent is None and not replies.is_under_way else ():
            prompt.first_chance = prompt.first_chance or (place, self.log.turn)
        return replies

    def _call(self, place: Place, update: Json, agent: str | None) -> None:
        if not (call_id := string(update.get("toolCallId"))):
            self._reader.could_not_read(place, "incomplete-record", "This tool call has no id, so it was not read.")
            return
        if self.calls.is_new(call_id, update):
            self.calls.begin(place, call_id, self._output(place, agent).current(place))
        if self.calls.update(place, call_id, update) and agent in self._threads:
            self._threads[agent].end()

    def _close(self, place: Place, prompt: Prompt, ending: Json) -> None:
        error, reason = mapping(ending.get("error")), ending.get("stopReason")
        has_failed = "error" in ending or reason == "error"
        was_cut_short = reason == "cancelled" or (has_failed and prompt.was_stopped)
        outcome = "aborted" if was_cut_short else "failed" if has_failed else "completed"
        along = [other for other in self._open if other.is_accepted and other is not prompt]
        for closed in [prompt, *along] if prompt is self._running else [prompt]:
            self._open.remove(closed)
            self._settle(place, closed, outcome)
        if prompt.turn is None:
            return
        current, self.log.turn = self.log.turn, prompt.turn
        if outcome == "failed":
            text = " ".join(filter(None, (string(error.get("message")), _details(error.get("data")))))
            add_api_error(self.log, place, prompt.message.id, text)
        elif outcome == "aborted":
            self.log.add(place, "interrupt_noted", prompt.message.id)
        self.calls.turn_ended(place, prompt.turn, outcome)
        tokens = number(mapping(ending.get("usage")).get("outputTokens"))
        self.log.add(place, "turn_ended", prompt.message.id, status=outcome, amount=tokens)
        self.log.turn = current
        if prompt is self._running:
            self._end_replies()
            self._running = self.log.turn = None

    def _settle(self, place: Place, prompt: Prompt, outcome: str) -> None:
        if outcome == "completed" or (prompt.first_chance and prompt.turn):
            self._heard(prompt, *(prompt.first_chance or (place, prompt.turn)))
        elif prompt.turn or (outcome == "failed" and not prompt.is_accepted):
            self._tracker.withdrawn(prompt.message, place, "id", on_request=True)
        elif not prompt.is_delivered:
            self._tracker.out_of_sight(prompt.message)

    def _heard(self, prompt: Prompt, place: Place, turn: int | None) -> None:
        self._tracker.delivered(prompt.message, place, "implied", turn)
        if prompt.turn and prompt.message.author == "person":
            self._last_heard = prompt.message

    def _process_ended(self) -> None:
        for prompt in self._open:
            if prompt.first_chance:
                self._heard(prompt, *prompt.first_chance)
            elif not prompt.was_stopped:
                self._cut_off.append(prompt.message)
        self._end_replies()
        self.calls.process_ended()
        self._open, self._host_hung_up = [], False
        self._running = self._replay = self.log.turn = None

    def _end_replies(self) -> None:
        for replies in self._threads.values():
            replies.end()


def _text_of(update: Json) -> str:
    content = update.get("content")
    return prose([content] if type(content) is dict else content)


def _details(data: object) -> str | None:
    return string(data) or string(mapping(data).get("details")) or string(mapping(data).get("message"))
