"""What a resume proves. The engine calls the hook before it writes any record of its new process."""

import os
import time
from contextlib import suppress
from pathlib import Path

import orjson
import psutil

from forensics.formats.claude.hooks.calls import Call
from forensics.formats.claude.transcript.reader import BEING_RESUMED
from forensics.model.values import Json, mapping
from forensics.support.times import iso

_CLOCK_SLACK_MS = 2_000


def resume_record() -> Json:
    """To be read after a transcript's last line. With no session id, it belongs to the session of that line."""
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
