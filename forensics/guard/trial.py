"""Tries an installed hook as the engine would run it, on a made-up session that lost a message."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from forensics.formats.claude.hooks.calls import read_call
from forensics.formats.claude.hooks.trial_session import resume_after_losing
from forensics.guard.hook import TIME_LIMIT_SECONDS
from forensics.guard.install import folder_in
from forensics.guard.memory import Memory

_LOST_TEXT = "This message is only a trial."


class Trial(NamedTuple):
    seconds: float
    failure: str | None


def try_hook(command: str) -> Trial:
    with tempfile.TemporaryDirectory(prefix="forensics-") as folder:
        given, began = resume_after_losing(_LOST_TEXT, Path(folder)), time.perf_counter()
        try:
            failure = _failure(command, given, folder)
        finally:
            Memory(folder_in(command)).forget(read_call(given).transcript)
    return Trial(time.perf_counter() - began, failure)


def _failure(command: str, given: bytes, folder: str) -> str | None:
    try:
        done = subprocess.run(
            [shutil.which("sh") or "/bin/sh", "-c", command],
            input=given,
            capture_output=True,
            cwd=folder,
            env=os.environ | {"PATH": folder},
            timeout=3 * TIME_LIMIT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return "it did not end in time"
    if _LOST_TEXT.encode() in done.stdout:
        return None
    return done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "it said nothing of a lost message"
