"""What runs at each prompt, resume and fork. It usually exits after reading only the transcript's new bytes.

It never blocks a prompt. Until there is something to judge, it imports only a few small modules.
"""

import os
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from forensics.formats.claude.hooks.calls import Call, read_call, write_reply
from forensics.formats.claude.hooks.signs import Signs, awaits_a_result
from forensics.guard.memory import Bookmark, Memory

if TYPE_CHECKING:
    from forensics.formats.claude.hooks.process import Engine
    from forensics.guard.faults import Fault, Verdict

SPEAKER = "session-forensics"
TIME_LIMIT_SECONDS = 5
MOST_ATTEMPTS = 3
"""So that a session too large to judge in time does not slow every later prompt."""
_SECONDS_FOR_A_LATE_RECORD = 0.5
_GAVE_UP = f"{SPEAKER}: The guard could not check this session. `forensics guard status` says why."


class _Judged(NamedTuple):
    call: Call
    bookmark: Bookmark
    verdict: "Verdict"


def main(folder: str) -> NoReturn:
    run = _Run(Memory(folder))
    try:
        run.judge_in_time()
        run.reply()
    except BaseException as error:
        run.report(error)
    os._exit(0)  # it waits for no thread, and unloading DuckDB takes a while


class _Run:
    """Only the main thread writes the reply, with no time limit: half a reply would be given to the model as text."""

    call: Call

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._judged: list[_Judged] = []
        self._is_failure_told = False
        """Whether to report a failure of the guard now. False while a later prompt will try again."""

    def judge_in_time(self) -> None:
        errors: list[BaseException] = []

        def work() -> None:
            try:
                self._judge()
            except BaseException as error:
                errors.append(error)

        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        worker.join(TIME_LIMIT_SECONDS)
        if worker.is_alive():
            raise TimeoutError(f"it gave up after {TIME_LIMIT_SECONDS} s")
        if errors:
            raise errors[0]

    def reply(self) -> None:
        if not self._judged:
            return
        from forensics.guard.wording import to_model, to_person

        is_shown = _engine(self.call).shows_messages
        untold = [fault for judged in self._judged for fault in self._claim(judged, is_shown)]
        reply = write_reply(self.call, to_person(untold, self.call), to_model(untold))
        self._is_failure_told = False  # there can be only one reply
        _write(reply)
        for call, bookmark, verdict in self._judged:
            bookmark.attempts, bookmark.is_known = 0, True
            bookmark.is_waiting, bookmark.failed_guards = verdict.is_waiting, verdict.failed_guards
            bookmark.queued = 0 if verdict.is_queue_gone else bookmark.queued
            self._memory.keep(call.transcript, bookmark)

    def report(self, error: BaseException) -> None:
        cause = str(error) if isinstance(error, OSError | ValueError | ImportError) else f"a bug: {error!r}"
        with suppress(Exception):
            print(cause, file=sys.stderr, flush=True)
        with suppress(Exception):
            self._memory.note_error(cause)
        with suppress(Exception):
            if self._is_failure_told:
                _write(write_reply(self.call, _GAVE_UP, ""))

    def _judge(self) -> None:
        if not (call := read_call(sys.stdin.buffer.read())):
            return
        self.call, self._is_failure_told = call, True
        bookmark = self._memory.bookmark(call.transcript)
        bookmark.is_original_unchecked |= call.is_fork
        self._judge_if_due(call, bookmark)
        if bookmark.is_original_unchecked and _engine(call).shows_messages:
            self._judge_the_original(call, bookmark)

    def _judge_the_original(self, fork: Call, bookmark: Bookmark) -> None:
        from forensics.formats.claude.hooks.forks import has_conversation, resume_of_original

        is_last_try = has_conversation(fork)
        if original := resume_of_original(fork, _engine(fork)):
            its_bookmark = self._memory.bookmark(original.transcript)
            if its_bookmark.attempts < MOST_ATTEMPTS:
                self._judge_if_due(original, its_bookmark)
        bookmark.is_original_unchecked = not (original or is_last_try)
        self._memory.keep(fork.transcript, bookmark)

    def _judge_if_due(self, call: Call, bookmark: Bookmark) -> None:
        is_due = (
            _has_signs(call, bookmark)
            or 0 < bookmark.attempts < MOST_ATTEMPTS
            or (bookmark.has_unshown and not bookmark.attempts and _engine(self.call).shows_messages)
        )
        bookmark.attempts += is_due
        bookmark.is_known |= not bookmark.attempts
        self._memory.keep(call.transcript, bookmark)
        if not is_due:
            return
        self._is_failure_told = bookmark.attempts == MOST_ATTEMPTS
        from forensics.guard.faults import judge

        self._memory.delete_expired()
        self._judged.append(_Judged(call, bookmark, judge(call)))

    def _claim(self, judged: _Judged, is_shown: bool) -> "list[Fault]":
        """Returns the faults that this reply can report, and marks them. The rest wait for a reply that is shown."""
        call, bookmark, verdict = judged
        untold, bookmark.has_unshown = [], False
        for fault in verdict.faults:
            if not (bookmark.is_known or fault.is_recent):  # from long before the guard first saw the session
                self._memory.claim(fault.ids)
            elif fault.is_for_the_model and call is not self.call:  # it is about the fork's original
                continue
            elif not (fault.is_for_the_model or is_shown):
                bookmark.has_unshown = True
            elif self._memory.claim(fault.ids):
                untold.append(fault)
        return untold


def _engine(call: Call) -> "Engine":
    from forensics.formats.claude.hooks.process import calling_engine

    return calling_engine(call)


def _write(reply: bytes) -> None:
    sys.stdout.buffer.write(reply)
    sys.stdout.buffer.flush()


def _has_signs(call: Call, bookmark: Bookmark) -> bool:
    appended = bookmark.advance(call.transcript)
    if not call.is_resume and awaits_a_result(appended):
        deadline = time.monotonic() + _SECONDS_FOR_A_LATE_RECORD
        while awaits_a_result(appended) and time.monotonic() < deadline:
            time.sleep(0.02)
            appended += bookmark.advance(call.transcript)
    signs = Signs(bookmark.queued, bookmark.is_unanswered)
    signs.read(appended, is_subagent=False)
    for path in call.subagent_transcripts:
        signs.read(bookmark.advance(path), is_subagent=True)
    has_more_queued = signs.queued > bookmark.queued
    bookmark.queued, bookmark.is_unanswered = signs.queued, signs.is_unanswered
    return (
        signs.has_stopped_work
        or not all(guard.startswith(tuple(bookmark.failed_guards)) for guard in signs.failed_guards)
        or has_more_queued
        or (signs.is_unanswered and call.is_resume)
        or (signs.queued > 0 and (call.is_resume or signs.has_restart or (bookmark.is_waiting and bool(appended))))
    )
