"""What the running processes show: how the engine was started, and whether another still has the session."""

import os
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import orjson
import psutil

from forensics.formats.claude.hooks.calls import Call
from forensics.formats.claude.transcript.reader import BEING_RESUMED
from forensics.model.values import Json, mapping
from forensics.support.times import iso

_CLOCK_SLACK_MS = 2_000


class Engine(NamedTuple):
    """The process that called the hook. Where it cannot be seen, it has no arguments and no start."""

    arguments: tuple[str, ...] = ()
    started: float | None = None
    """At the latest: a process's start is known only roughly."""
    is_headless: bool = False

    def has_flag(self, *names: str) -> bool:
        return any(name in self.arguments for name in names)

    def value_of(self, *names: str) -> str | None:
        pairs = (*pairwise(self.arguments), *(argument.partition("=")[::2] for argument in self.arguments))
        return next((value for name, value in pairs if name in names), None)

    @property
    def shows_messages(self) -> bool:
        """`claude -p` prints a hook's message only in a stream."""
        is_printing = self.is_headless or self.has_flag("--print", "-p")
        return not is_printing or self.value_of("--output-format") == "stream-json"


def calling_engine(call: Call) -> Engine:
    # The variables are inherited, so those of another session are not about this call.
    if os.environ.get("CLAUDE_CODE_SESSION_ID") == call.session_id:
        with suppress(KeyError, ValueError, psutil.Error):
            process = psutil.Process(int(os.environ["CLAUDE_PID"]))
            is_headless = os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"  # also with no `-p`, in a pipe
            return Engine(tuple(process.cmdline()), process.create_time() + _CLOCK_SLACK_MS / 1000, is_headless)
    return Engine()


def resume_record() -> Json:
    """The engine calls the hook before it writes any record of its new process, so this stands in for one.

    It is read after a transcript's last line. With no session id, it belongs to the session of that line.
    """
    return {"type": BEING_RESUMED, "timestamp": iso(time.time_ns() // 1_000_000)}


def is_open_elsewhere(call: Call) -> bool:
    """A session can be resumed in a second terminal while the first still has it, and its queue."""
    ours = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    for file in Path(call.config_folder, "sessions").glob("*.json"):
        with suppress(OSError, ValueError, KeyError, TypeError, psutil.Error):
            entry = mapping(orjson.loads(file.read_bytes()))
            if entry["sessionId"] == call.session_id and entry["pid"] not in ours:
                # A killed engine leaves its file behind, and its pid may have gone to a later process.
                process = psutil.Process(entry["pid"])
                is_the_same = process.create_time() * 1000 < entry["startedAt"] + _CLOCK_SLACK_MS
                if is_the_same and process.status() != psutil.STATUS_ZOMBIE:
                    return True
    return False
