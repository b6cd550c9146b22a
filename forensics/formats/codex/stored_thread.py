"""One thread of a rollout: its turns, prompts and replies."""

from forensics.formats.codex.errors import add_error
from forensics.formats.codex.stored_calls import CALLS, RESULTS, StoredCalls
from forensics.formats.codex.tools import SCRIPT
from forensics.formats.shared.errors import add_api_error
from forensics.formats.shared.reader import Reader
from forensics.formats.shared.replies import add_reply_text
from forensics.formats.shared.tracker import SYSTEM, UNKNOWN_AUTHOR, Author, MessageTracker, add_unqueued_message
from forensics.formats.shared.turns import add_notice, name_turns
from forensics.model.events import SHORT_TEXT, Event, Log
from forensics.model.places import Place
from forensics.model.values import Json, embedded, mapping, number, prose, string, words

OWN_PROMPTS = ("<codex_internal_context", "<goal_context")
"""With these Codex starts a turn by itself, to go on with a goal."""
FROM_AN_AGENT = '{"author":"/root'
"""Older versions store a message between agents as JSON in a reply, as if the model that got it had written it."""
PASSED_OVER = words("""
    agent_message agent_reasoning agent_reasoning_raw_content context_compacted entered_review_mode exited_review_mode
    thread_name_updated thread_settings_applied thread_goal_updated web_search_end view_image_tool_call ghost_snapshot
    compaction collab_agent_spawn_end collab_agent_interaction_end collab_waiting_end collab_close_end
    dynamic_tool_call_request dynamic_tool_call_response guardian_assessment
    AgentMessage Reasoning Plan WebSearch FileChange McpToolCall DynamicToolCall CollabAgentToolCall ContextCompaction
    ImageView
""")
"""Settings, and events that repeat for the screen what another record holds."""
_MOST_STEERS_INFERRED = 20


class StoredThread:
    def __init__(self, reader: Reader, log: Log, prompter: Author) -> None:
        self.log, self._reader, self._prompter = log, reader, prompter
        self._calls, self._tracker = StoredCalls(log), MessageTracker(log)
        self._turn: Event | None = None
        self._reply: Event | None = None
        self._uncounted_reply: Event | None = None
        self._total_tokens: float | None = None
        self._failed = self._owes_reply = self._is_out_of_usage = self._has_context = False
        self._lone_compaction: Event | None = None
        self._just_aborted: str | None = None
        self._input_order: float | None = None

    @property
    def _turn_id(self) -> str | None:
        return self._turn.id if self._turn else None

    def context(self, place: Place, context: Json) -> None:
        log, model = self.log, string(context.get("model"))
        if log.model and model != log.model:
            log.add(place, "command_ran", name="model", status="model")
        log.model, self._has_context = model or log.model, True

    def compacted(self, place: Place) -> None:
        """A compaction on request is a turn of its own, with no context ahead of it and no prompt after it."""
        is_alone = self.log.turn is None or not self._has_context
        event = self.log.add(place, "compaction", status="manual" if is_alone else "auto")
        self._lone_compaction = event if is_alone and self.log.turn else None

    def response_item(self, place: Place, item: Json) -> None:
        kind, call_id = string(item.get("type")), string(item.get("call_id"))
        place.record_id = string(item.get("id"))
        if kind in CALLS:
            self._calls.called(place, item, self._ensure_reply(place).id)
        elif kind in RESULTS and call_id:
            if item.get("name") == SCRIPT:
                return  # a script's progress report: only these carry the name, and its result does not
            if self._calls.returned(place, call_id, item, self._turn_id).status == "aborted":
                self._just_aborted = call_id
            self._reply, self._owes_reply = None, True
        elif kind == "reasoning":
            self._ensure_reply(place)
        elif kind == "agent_message":  # from another agent; it may come as the model finishes, and need no answer
            self._reply = None
            self._add_message(place, place.record_id, prose(item.get("content")), SYSTEM)
        elif kind == "message":
            text = prose(item.get("content"))
            if item.get("role") == "assistant" and text.startswith(FROM_AN_AGENT):
                self._reply = None
                self._add_message(place, place.record_id, string(embedded(text).get("content")) or text, SYSTEM)
            elif item.get("role") == "assistant":
                add_reply_text(self.log, place, self._ensure_reply(place), text)
                self._owes_reply = self._owes_reply and not text.strip()
            elif item.get("role") == "user" and text.startswith(OWN_PROMPTS):
                self._prompt(place, place.record_id, text, SYSTEM)
        elif kind not in PASSED_OVER:
            self._reader.keep_unknown(self.log, place, kind)

    def event(self, place: Place, event: Json) -> None:
        log, item, turn_id = self.log, mapping(event.get("item")), string(event.get("turn_id"))
        match string(item.get("type") if event.get("type") == "item_completed" else event.get("type")):
            case "token_count":
                self._count_tokens(mapping(event.get("info")))
                self._note_usage(mapping(event.get("rate_limits")))
            case "task_started":
                self._begin_turn(place, turn_id)
            case "task_complete":
                self._complete_turn(place, turn_id, mapping(event.get("error")))
            case "error" if log.turn is not None:
                self._failed = True
                add_error(log, place, self._turn_id, event)
            case "error" | "warning":
                add_notice(log, place, string(event.get("message")) or "")
            case "thread_rolled_back":
                add_notice(log, place, "The conversation was rolled back to an earlier turn.")
            case "stream_error":
                log.add(place, "api_retry", text=(string(event.get("message")) or "")[:SHORT_TEXT])
            case "turn_aborted":
                if event.get("reason") == "interrupted":
                    log.add(place, "interrupt_noted", turn_id or f"interrupt-{place.time}")
                log.add(place, "turn_ended", turn_id, status="aborted")
                log.turn = self._reply = None
            case "user_message" | "UserMessage":
                text = prose(item.get("content") or event.get("message"))
                self._prompt(place, string(item.get("id")), text, self._prompter)
            case "exec_command_end" | "CommandExecution":
                self._calls.command_ended(place, event, item or event)
            case "patch_apply_end":
                self._calls.patch_ended(place, event)
            case "mcp_tool_call_end":
                self._calls.mcp_call_ended(event)
            case "sub_agent_activity":
                if event.get("kind") == "started":
                    self._calls.launched(place, string(event.get("agent_thread_id")), string(event.get("event_id")))
            case kind if kind not in PASSED_OVER:
                self._reader.keep_unknown(None, place, kind)

    def numbered_input(self, place: Place, order: float) -> None:
        """A skipped input number means a dropped steer only after a stopped call: a stopped reply skips one too."""
        call_id, self._just_aborted = self._just_aborted, None
        skipped = int(order - self._input_order - 1) if self._input_order is not None else 0
        self._input_order = order
        for index in range(min(skipped, _MOST_STEERS_INFERRED) if call_id else 0):
            message_id, aborted_at = f"skipped-{call_id}-{index}", self._calls.aborted.get(call_id or "", place)
            self.log.shows.add("queue")
            message = self._tracker.sent(aborted_at, message_id, None, UNKNOWN_AUTHOR, behind=call_id)
            message.arrival.turn = None
            note = "the numbering of inputs skips one here, as it does for a steer that a Stop dropped"
            self._tracker.passed_over(message, place, note)

    def finish(self, last: Place) -> None:
        self._tracker.finish(last)
        name_turns(self.log)

    def _count_tokens(self, info: Json) -> None:
        """The same count is written again whenever the rate limits change, so only a new total is a new request."""
        total = number(mapping(info.get("total_token_usage")).get("total_tokens"))
        if total is None or total == self._total_tokens:
            return
        self._total_tokens, usage = total, mapping(info.get("last_token_usage"))
        if reply := self._uncounted_reply:
            reply.amount, reply.context_tokens = number(usage.get("output_tokens")), number(usage.get("input_tokens"))
            reply.cached_tokens = number(usage.get("cached_input_tokens"))
            self._uncounted_reply = None

    def _note_usage(self, limits: Json) -> None:
        used = [number(mapping(limits.get(window)).get("used_percent")) for window in ("primary", "secondary")]
        if known := [percent for percent in used if percent is not None]:
            self._is_out_of_usage = max(known) >= 100

    def _begin_turn(self, place: Place, turn_id: str | None) -> None:
        self._turn = self.log.begin_turn(place, turn_id)
        self._reply = self._uncounted_reply = self._lone_compaction = None
        self._failed = self._owes_reply = self._has_context = False

    def _complete_turn(self, place: Place, turn_id: str | None, error: Json) -> None:
        log = self.log
        if error and not self._failed:
            add_error(log, place, turn_id, error)
            self._failed = True
        elif self._owes_reply and self._is_out_of_usage and not self._failed:
            # Some versions record no error when the limit ends a turn.
            add_api_error(log, place, turn_id, "", cause="limit").pairing = "implied"
            self._failed = True
        if self._lone_compaction and self._turn:
            self._turn.name = "command"
        name = "unanswered" if self._owes_reply and not self._failed else None
        log.add(place, "turn_ended", turn_id, status="failed" if self._failed else "completed", name=name)
        log.turn = self._reply = None

    def _prompt(self, place: Place, message_id: str | None, text: str, author: Author) -> None:
        if self.log.turn is None:
            self._begin_turn(place, None)
        if self._lone_compaction:
            self._lone_compaction.status, self._lone_compaction = "auto", None
        self._reply, self._owes_reply, self._has_context = None, True, True
        self._add_message(place, message_id, text, author)

    def _add_message(self, place: Place, message_id: str | None, text: str, author: Author) -> None:
        if self.log.agent and not message_id:  # its position alone could be that of a message in the parent's file
            message_id = f"{self.log.agent}-{place.seq}"
        add_unqueued_message(self.log, place, message_id, text, author)

    def _ensure_reply(self, place: Place) -> Event:
        if self._reply is None:
            reply_id = place.record_id or f"reply-{place.time}"
            self._reply = self._uncounted_reply = self.log.add(place, "reply", reply_id, name=self.log.model)
        return self._reply
