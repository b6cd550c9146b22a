"""Tries an installed hook as the engine would run it, on a made-up session that lost a message."""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from forensics.formats.claude.hooks.commands import as_the_engine_runs
from forensics.formats.claude.hooks.settings import Hook
from forensics.formats.claude.hooks.trial_session import resume_after_losing
from forensics.guard.install import ENGINE_TIMEOUT_SECONDS, memory_folder_of, python_of
from forensics.guard.memory import Memory
from forensics.guard.ownership import owned_like_their_folders

_LOST_TEXT = "This message is only a trial."


class Trial(NamedTuple):
    seconds: float
    failure: str | None


def try_hook(hook: Hook) -> Trial:
    memory = Memory(memory_folder_of(hook))
    with tempfile.TemporaryDirectory(prefix="forensics-") as folder, owned_like_their_folders(*map(Path, memory.paths)):
        (transcript, given), began = resume_after_losing(_LOST_TEXT, Path(folder)), time.perf_counter()
        try:
            failure = _failure(hook, given, folder)
        finally:
            memory.forget(str(transcript))
    return Trial(time.perf_counter() - began, failure)


def _failure(hook: Hook, given: bytes, folder: str) -> str | None:
    command = as_the_engine_runs(hook.shell, hook.command)
    try:
        done = subprocess.run(
            command,
            input=given,
            capture_output=True,
            cwd=folder,
            env=os.environ | {"PATH": folder},
            timeout=ENGINE_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return "it did not end in time"
    except OSError as error:
        return f"its shell, {command[0]}, cannot be started: {error.strerror}"
    if _LOST_TEXT.encode() in done.stdout:
        return None
    if (python := python_of(hook)) and not os.path.exists(python):
        return f"its Python, {python}, is gone"
    return done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "it said nothing of a lost message"
