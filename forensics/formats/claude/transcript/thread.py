"""One thread of a transcript: a session's main conversation, or one subagent's."""

from collections import Counter
from dataclasses import dataclass

from forensics.formats.claude import markers
from forensics.formats.claude.content import Content
from forensics.formats.claude.printed import exit_code_in_summary
from forensics.formats.claude.transcript.attendance import was_attended
from forensics.formats.claude.transcript.hook_records import HookRecords
from forensics.formats.claude.transcript.queue import QueuePairing
from forensics.formats.claude.transcript.queue_records import QueueRecords
from forensics.formats.claude.transcript.replay import Replay
from forensics.formats.claude.transcript.restarts import Restarts
from forensics.formats.claude.transcript.starts import StartEvidence
from forensics.formats.shared.forms import has_machines_form
from forensics.formats.shared.tracker import PERSON, Author
from forensics.formats.shared.work import note_background_exit
from forensics.model.events import SHORT_TEXT, Event, Log
from forensics.model.places import Place
from forensics.model.values import Json, digest, mapping, mappings, moment, number, prose, release, string

_FIRST_TO_LOG_THE_QUEUE = (2, 0, 37)
_SAME_INSTANT_MS = 500
_STEPS_OF_A_TURN = ("turn_started", "reply", "tool_called", "interrupt_noted")


@dataclass(eq=False, slots=True)
class Turn:
    """A record belongs to its parent's turn: the terminal writes records out of order, but links them rightly."""

    log: Log
    """That of its thread."""
    number: int
    aborted: bool = False
    has_ended: bool = False
    was_ended_early: bool = False


class Thread:
    def __init__(self, log: Log, unknown: Counter[str]) -> None:
        self.log = log
        self.turn = self._newest_turn = Turn(log, 0)
        self.content = Content(log, unknown)
        self.queue = QueueRecords()
        self.restarts = Restarts(log, self.queue)
        self.starts = StartEvidence(log, self.content)
        self.hooks = HookRecords(self.content)
        self.replay = Replay()
        self.launched_by: str | None = None
        self._turns = self._latest_answered_turn = 0
        self._is_idle = True
        self._has_begun = self._has_a_persons_mark = self._marks_compactions = False
        self._revived_call: Place | None = None
        self._stale: list[tuple[Event, int]] = []
        """Where the model was asked again in an old turn, and the number of the newest turn at that time."""
        self._kill: Event | None = None
        self._latest_version: tuple[int, ...] = ()

    def enter(self, turn: Turn) -> None:
        self.turn, self.log.turn = turn, turn.number
        if self._stale and any((event.turn or 0) < turn.number <= newest for event, newest in self._stale):
            for event, _ in self._stale:
                self.log.events.remove(event)  # both branches go on, so two processes write this file
            self._stale = []

    def begin_turn(self) -> None:
        self._turns += 1
        self._newest_turn = Turn(self.log, self._turns)
        self.enter(self._newest_turn)

    def saw_version(self, place: Place, record: Json) -> None:
        log, version = self.log, string(record.get("version"))
        if version and self._latest_version and release(version) > self._latest_version and not log.agent:
            self.restarts.sign(place)
        self._latest_version = max(self._latest_version, release(version))
        log.version = version or log.version
        log.project = log.project or string(record.get("cwd"))
        log.entrypoint = string(record.get("entrypoint")) or log.entrypoint

    def assistant(self, place: Place, record: Json) -> None:
        message = mapping(record.get("message"))
        if record.get("isApiErrorMessage") is True and self._is_idle and not self.content.latest_reply_has_calls:
            self.begin_turn()  # the work was done, and what failed is a request that the engine made by itself
        if self.content.assistant(place, record, message):
            self._is_idle = False
            self.restarts.reply(place)
            self._notice_stale_branch()
            if self._kill and self.turn.aborted:  # the subagent outlived the note of its end
                self.log.events.remove(self._kill)
            self._kill = None
            self._latest_answered_turn = max(self._latest_answered_turn, self.turn.number)
            self.queue.reply(place)
        if message.get("model") == markers.SYNTHETIC_MODEL:
            if prose(message.get("content")) == markers.RESUMED and not record.get("isApiErrorMessage"):
                self.restarts.sign(place)
        elif message.get("stop_reason") == "end_turn":
            self._is_idle = True
            self.queue.turn_finished()

    def reply_has_no_parent(self) -> None:
        """The record of its prompt was not written."""
        self.queue.prompt_may_be_unrecorded()
        if self.turn.has_ended:
            self.begin_turn()

    def user(self, place: Place, record: Json) -> None:
        text = self.content.user(place, record)
        if text is None:
            self._result(place, record)
            return
        if self._is_probe(place, text):
            return
        self.starts.saw_prompt(record)
        if record.get("isCompactSummary") is True:
            self._summary(place, text)
        if text in markers.INTERRUPTED:
            self._interrupted(place, record)
        elif (record.get("isMeta") is True and text not in self.queue.texts) or record.get("isCompactSummary") is True:
            self._harness_text(place, text)
        elif self._is_the_models_command(text):
            self._command(place, text)
        elif not text.startswith(markers.OUTPUT_TAGS):
            self._prompt(place, record, text)

    def attachment(self, place: Place, record: Json) -> None:
        attachment = mapping(record.get("attachment"))
        kind = attachment.get("type")
        if attachment.get("hookName") == markers.RESUME_HOOK:
            self.restarts.sign(place)
        if kind == "queued_command":
            self._queued_command(place, attachment)
        elif kind == "max_turns_reached":
            self._end_turn(place, "failed", name="halted", text="its limit on turns was reached")
        else:
            self.hooks.attachment(place, attachment)
            if kind == "hook_stopped_continuation":
                self._end_turn(place, "completed", name="ended_on_purpose")

    def system(self, place: Place, record: Json) -> None:
        match record.get("subtype"):
            case "scheduled_task_fire":
                self.queue.scheduler_fired(place)
            case "turn_duration" if not (self.turn.aborted or self.turn.was_ended_early):
                self._end_turn(place, "completed")
            case "stop_hook_summary":
                self.hooks.stop_summary(place, record)
            case "compact_boundary":
                self.content.compacted(place, mapping(record.get("compactMetadata")))
                self._marks_compactions = True
                self.restarts.prompt(place)
                if self.log.events[-1].status == "auto":
                    self.queue.prompt_may_be_unrecorded()
            case "microcompact_boundary":
                self.log.add(place, "compaction", status="partial")
            case "api_error":
                error = mapping(record.get("error"))
                self.content.retry(place, record.get("retryAttempt"), record.get("maxRetries"), error.get("formatted"))
            case "local_command":
                self._command(place, prose(record.get("content")))

    def is_news(self, progress: Json) -> bool:
        """A call reports progress every second, and only the first report says anything."""
        call_id, data = progress.get("parentToolUseID"), mapping(progress.get("data"))
        if not _follows_a_start(data):
            return data.get("hookName") == markers.RESUME_HOOK
        return type(call_id) is str and not self.content.is_running(call_id)

    def progress(self, place: Place, record: Json) -> None:
        data = mapping(record.get("data"))
        if _follows_a_start(data):
            seconds = number(data.get("elapsedTimeSeconds"))
            self.content.running(place, record.get("parentToolUseID"), "it reported progress", seconds)
        elif data.get("hookName") == markers.RESUME_HOOK:
            self.restarts.sign(place)

    def call_started(self, place: Place, record: Json) -> None:
        self.content.running(place, record.get("toolUseId"), "the engine recorded its start", 0)

    def being_resumed(self, place: Place, record: Json) -> None:
        self.queue.open_dequeues.clear()  # the new process has taken nothing yet, so their prompts will never come
        self.restarts.sign(place, is_certain=True)

    def queue_operation(self, place: Place, record: Json) -> None:
        text = prose(record.get("content")) or None
        match record.get("operation"):
            case "enqueue":
                self.queue.enqueue(place, text, None if self._is_idle else self.log.turn, self.content.blocking_call)
                self._notification(place, text or "")
            case "dequeue":
                self.queue.dequeue(place)
            case "remove":
                self.queue.remove(place, text, string(record.get("reason")), self.log.turn)
            case "popAll" | "popOne" as operation:
                self.queue.take_back(place, text, takes_all=operation == "popAll")
            case operation:
                # An operation that is not understood may have delivered anything.
                self.log.add(place, "unreadable", name=f"queue-operation/{string(operation)}"[:60])

    def finish(self, last: Place) -> None:
        self.restarts.finish()
        QueuePairing(self.log, self.queue).run(last)
        predates_queue = () < release(self.log.version) < _FIRST_TO_LOG_THE_QUEUE
        if not self.queue.texts and (predates_queue or self.log.agent):
            self.log.shows -= {"queue", "notifications"}
        self._drop_preambles()
        if not self.log.agent:
            self.log.attended = was_attended(self.log, self.queue, self._has_a_persons_mark)

    def _drop_preambles(self) -> None:
        """Only now, because the queue's records are paired by their whole text."""
        for event in self.log.events:
            if event.name == "person" and event.text and (words := markers.words_behind_a_preamble(event.text)):
                event.text, self._has_a_persons_mark = words, True

    def _result(self, place: Place, record: Json) -> None:
        self.starts.after_result(place, record)
        if record.get("toolEndsTurn") is True:
            self._end_turn(place, "completed", name="ended_on_purpose")
        elif 0 < self.turn.number < self._latest_answered_turn:
            self._revived_call = place

    def _summary(self, place: Place, text: str) -> None:
        """In 1.0 the summary is the only record of a compaction."""
        if not self._marks_compactions:
            self.log.add(place, "compaction")
        if error := markers.error_in_place_of_a_summary(text):
            self.log.add(place, "chain_broken", place.record_id, status="summary_is_error", text=error[:SHORT_TEXT])

    def _notice_stale_branch(self) -> None:
        """The model is asked again in an old turn, after a late result, so the turns since then are left out."""
        place, self._revived_call = self._revived_call, None
        if place and self.turn.number < self._latest_answered_turn and not self.log.agent:
            self._stale.append((self.log.add(place, "chain_broken", place.record_id, status="stale"), self._turns))

    def _end_turn(self, place: Place, status: str, name: str | None = None, text: str | None = None) -> None:
        self._is_idle = self.turn.has_ended = True
        self.turn.was_ended_early = name is not None
        self.log.add(place, "turn_ended", status=status, name=name, text=text)

    def _is_the_models_command(self, text: str) -> bool:
        """In 2.0 a command that the model runs is recorded after the call's result, as if it had been typed."""
        if self._is_idle or not text.startswith(markers.COMMAND_TAGS) or self.queue.open_dequeues:
            return False
        latest = next((event for event in reversed(self.log.events) if event.kind in _STEPS_OF_A_TURN), None)
        return latest is not None and latest.kind == "tool_called" and latest.name in markers.TOOLS_THAT_RUN_COMMANDS

    def _is_probe(self, place: Place, text: str) -> bool:
        """Whether it is a command that only reports, and that a host sent through a queue of its own."""
        name = markers.tag("command-name", text) if text.startswith(markers.COMMAND_TAGS) else None
        if name not in markers.PROBES:
            return False
        self.restarts.probe()
        if not self.queue.forget_probe(place, name):
            return False
        self._command(place, text)
        return True

    def _prompt(self, place: Place, record: Json, text: str) -> None:
        author = _author_of_delivered(text, record)
        self._has_a_persons_mark |= author == PERSON
        self.restarts.prompt(place)
        self.begin_turn()
        self._is_idle = False
        self.log.add(place, "turn_started", place.record_id, name=author.name)
        if self.log.agent and not self._has_begun:
            self._has_begun = True
            self.log.add(place, "agent_started", self.log.agent, parent=self.launched_by, digest=digest(text))
            return
        self._command(place, text)
        self._notification(place, text)
        self.queue.prompt(place, text, author, self.log.turn)
        if self.queue.open_dequeues and _has_several_texts(record):
            self.queue.prompt_may_be_unrecorded()

    def _harness_text(self, place: Place, text: str) -> None:
        self.hooks.model_was_told(place)
        if text.startswith(markers.STOP_HOOK_FEEDBACK):
            self.hooks.stop_was_blocked(place, text)
            return
        if not text.startswith(markers.OUTPUT_TAGS):
            self.restarts.prompt(place)
        if text == markers.CONTINUE and self.turn.number < self._latest_answered_turn:
            self.log.add(place, "chain_broken", place.record_id, status="stale")
        if self.turn.aborted:
            self.begin_turn()

    def _queued_command(self, place: Place, attachment: Json) -> None:
        if self.turn.aborted:
            self.begin_turn()
        text = prose(attachment.get("prompt"))
        self._notification(place, text)
        enqueued_at, host_id = moment(attachment.get("timestamp")), string(attachment.get("source_uuid"))
        author = _author_of_delivered(text, attachment)
        self.queue.attachment(place, text, author, self.log.turn, enqueued_at, host_id)

    def _interrupted(self, place: Place, record: Json) -> None:
        self.turn.aborted = self._is_idle = True
        self._notice_stopped_retry(place)
        if record.get("interruptedByShutdown") is True:
            self.log.add(place, "process_closed")
            self.queue.process_exits(place)
        self.log.add(place, "interrupt_noted", place.record_id)
        self.log.add(place, "turn_ended", status="aborted")
        if self.log.agent:
            self._kill = self.log.add(place, "task_ended", self.log.agent, status="killed")
        self.starts.interrupted(place, record)
        # A Stop frees the queue, and the next prompt can be written ahead of the Stop's own records.
        if self._latest_answered_turn < self._newest_turn.number and not self._newest_turn.aborted:
            self.enter(self._newest_turn)

    def _notice_stopped_retry(self, stop: Place) -> None:
        """1.0 logs no retries. When a Stop ends them, it writes the latest error as if that had ended the turn."""
        last = self.log.events[-1] if self.log.events else None
        if last and last.kind == "api_error" and 0 <= (stop.time or 0) - (last.place.time or 0) <= _SAME_INSTANT_MS:
            last.kind, last.status, last.amount = "api_retry", None, None

    def _command(self, place: Place, text: str) -> None:
        if text.startswith(markers.COMMAND_TAGS) and (name := markers.tag("command-name", text)):
            changes_model = name in markers.MODEL_COMMANDS
            self.log.add(place, "command_ran", name=name[:SHORT_TEXT], status="model" if changes_model else None)

    def _notification(self, place: Place, text: str) -> None:
        if not text.startswith(markers.NOTIFICATION_TAGS):
            return
        task_id, outcome = markers.tag("task-id", text), markers.task_outcome(markers.tag("status", text))
        if task_id and outcome:
            result, call_id = markers.tag("result", text) or "", markers.tag("tool-use-id", text)
            error = result[:SHORT_TEXT] if markers.reads_as_api_error(result) else None
            self.log.add(place, "task_ended", task_id, parent=call_id, status=outcome, text=error)
            note_background_exit(self.log, place, task_id, exit_code_in_summary(markers.tag("summary", text) or ""))


def _author_of_delivered(text: str, record: Json) -> Author:
    return markers.author_of(text, record, Author("person", "guess" if has_machines_form(text) else "form"))


def _has_several_texts(prompt: Json) -> bool:
    """The engine can join a message that it has already taken to the next one, as a block of its own."""
    texts = (string(block.get("text")) for block in mappings(mapping(prompt.get("message")).get("content")))
    return sum(1 for text in texts if text and not text.startswith("<")) > 1


def _follows_a_start(progress: Json) -> bool:
    """Other hooks run before the tool does, and also for one that is then refused."""
    return progress.get("type") != "hook_progress" or progress.get("hookEvent") in ("PostToolUse", "PostToolUseFailure")
