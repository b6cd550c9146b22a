"""Plays Claude Code's part for the guard: it writes a transcript, and calls the installed hook."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

from constructed import busy
from helpers import run, transcript_of

from forensics.guard import hook
from forensics.guard.install import guard_folder


def settings_file():
    return Path.home() / ".claude/settings.json"


def save(content, path=None):
    path = path or settings_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    content = json.dumps(content) if isinstance(content, dict) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def killed_with(*texts):
    log = busy()
    for text in texts:
        log.queue("enqueue", text).wait(5)
    return log


def installed_command():
    run("guard", "install", "--yes")
    return json.loads(settings_file().read_bytes())["hooks"]["UserPromptSubmit"][-1]["hooks"][0]["command"]


class LiveSession:
    """A recording, or a constructed transcript, of which `write` puts more on disk."""

    def __init__(self, recording):
        folder = Path.home() / ".claude/projects/demo"
        folder.mkdir(parents=True, exist_ok=True)
        if isinstance(recording, Path):
            shutil.copytree(recording / "transcript", folder, dirs_exist_ok=True)
            self.path = folder / transcript_of(recording).name
        else:
            self.path = recording.save(folder)
        self.lines = self.path.read_bytes().splitlines(keepends=True)
        self.path.unlink()

    def write(self, until=None):
        """Up to the first line that holds that text, or all."""
        end = next(n for n, line in enumerate(self.lines) if until.encode() in line) if until else None
        self.path.write_bytes(b"".join(self.lines[:end]))
        return self

    def input(self, is_resume=False, prompt="Go on.", **fields):
        event = {"hook_event_name": "SessionStart", "source": "resume"}
        event = event if is_resume else {"hook_event_name": "UserPromptSubmit", "prompt": prompt}
        return json.dumps({"session_id": self.path.stem, "transcript_path": str(self.path), **event, **fields}).encode()

    def prompt(self, text="Go on."):
        return call_hook(self.input(prompt=text))

    def resume(self, **fields):
        return call_hook(self.input(is_resume=True, **fields))


def call_hook(given):
    """In this process, which spares each call its imports. Returns the reply."""
    stdin, stdout = io.TextIOWrapper(io.BytesIO(given)), io.TextIOWrapper(io.BytesIO())
    with mock.patch.multiple(sys, stdin=stdin, stdout=stdout), mock.patch.object(os, "_exit") as exit:
        hook.main(str(guard_folder()))
    exit.assert_called_once_with(0)
    return json.loads(stdout.buffer.getvalue() or "{}")


def in_a_shell(command, given, **options):
    """As the engine runs it, but with nothing in its environment."""
    return subprocess.run(
        ["/bin/sh", "-c", command], input=given, capture_output=True, env={"PATH": "/none"}, **options
    )
