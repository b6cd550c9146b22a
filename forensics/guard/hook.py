"""What runs at each prompt and each resume. It must never harm a session, and is nearly always over at a glance.

Until there is something to judge, nothing is imported but a few small modules.
"""

import os
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from forensics.formats.claude.hooks.calls import Call, read_call, write_reply
from forensics.formats.claude.hooks.signs import Signs, awaits_a_result
from forensics.guard.memory import Bookmark, Memory

if TYPE_CHECKING:
    from forensics.guard.faults import News

TIME_LIMIT_SECONDS = 5
MOST_ATTEMPTS = 3
"""So that a session too large to judge in time does not slow every later prompt."""
_SECONDS_FOR_A_LATE_RECORD = 0.5


def main(folder: str) -> NoReturn:
    memory = Memory(folder)
    try:
        _run(memory)
    except BaseException as error:
        cause = str(error) if isinstance(error, OSError | ValueError) else f"a bug: {error!r}"
        with suppress(Exception):
            print(cause, file=sys.stderr, flush=True)
        with suppress(Exception):
            memory.note_error(cause)
    os._exit(0)  # it waits for no thread, and unloading DuckDB takes a while


def _run(memory: Memory) -> None:
    """Only this thread writes the reply, and never against the clock: half a reply would be read out to the model."""
    outcome: list[tuple[Call, Bookmark, News] | BaseException | None] = []

    def look() -> None:
        try:
            outcome.append(_look(memory))
        except BaseException as error:
            outcome.append(error)

    worker = threading.Thread(target=look, daemon=True)
    worker.start()
    worker.join(TIME_LIMIT_SECONDS)
    if not outcome:
        raise TimeoutError(f"it gave up after {TIME_LIMIT_SECONDS} s")
    if isinstance(outcome[0], BaseException):
        raise outcome[0]
    if outcome[0]:
        _tell(memory, *outcome[0])


def _look(memory: Memory) -> "tuple[Call, Bookmark, News] | None":
    call = read_call(sys.stdin.buffer.read())
    bookmark = memory.bookmark(call.transcript)
    is_due = _has_signs(call, bookmark) or 0 < bookmark.attempts < MOST_ATTEMPTS
    bookmark.attempts += is_due
    bookmark.is_known |= not bookmark.attempts
    memory.keep(call.transcript, bookmark)
    if not is_due:
        return None
    from forensics.guard.faults import gather

    memory.forget_the_distant_past()
    return call, bookmark, gather(call)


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


def _tell(memory: Memory, call: Call, bookmark: Bookmark, news: "News") -> None:
    from forensics.guard.wording import to_model, to_person

    # On first meeting a session, what is old counts as told.
    untold = [fault for fault in news.faults if memory.claim(fault.ids) and (bookmark.is_known or fault.is_recent)]
    sys.stdout.buffer.write(write_reply(call, to_person(untold, call), to_model(untold)))
    sys.stdout.buffer.flush()
    bookmark.attempts, bookmark.is_known = 0, True
    bookmark.is_waiting, bookmark.failed_guards = news.is_waiting, news.failed_guards
    bookmark.queued = 0 if news.is_queue_gone else bookmark.queued
    memory.keep(call.transcript, bookmark)
