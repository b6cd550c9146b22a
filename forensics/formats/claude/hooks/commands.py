"""A hook's command line, for each of the two shells in which Claude Code runs one."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from forensics.formats.claude.hooks.calls import TO_PERSON

POSIX, POWERSHELL = "bash", "powershell"
"""The values of a hook's `shell`. Outside Windows, `bash` means `/bin/sh`."""

_POWERSHELL_QUOTE = re.compile("['\u2018-\u201b]")
_POWERSHELL_WORD = re.compile(r"'((?:[^']|'')*)'|([^\s;]+)")


def native_shell() -> str:
    return POWERSHELL if sys.platform == "win32" else POSIX


def command_line(shell: str, words: Sequence[str], if_it_fails: str) -> str:
    """Runs `words`, and shows the person a message if that fails. It exits 0, since exit 2 would block the prompt.

    Windows PowerShell 5.1 has no `||`, and may lose double quotes on their way in.
    """
    if shell == POSIX:
        return f"{shlex.join(words)} || echo {shlex.quote(json.dumps({TO_PERSON: if_it_fails}))}"
    reply = f"@{{{TO_PERSON} = {_for_powershell(if_it_fails)}}} | ConvertTo-Json -Compress"
    program = " ".join(word if re.fullmatch(r"-[A-Za-z]|\w[\w.]*", word) else _for_powershell(word) for word in words)
    return f"& {program}; if (-not $?) {{ {reply} }}; exit 0"


def words_of(shell: str | None, command: str) -> list[str]:
    """Starts with the program and its arguments. Raises `ValueError` if a quote is left open."""
    if shell != POWERSHELL:
        return shlex.split(command)
    words = _POWERSHELL_WORD.findall(command.removeprefix("& "))
    return [bare or re.sub(rf"({_POWERSHELL_QUOTE.pattern})\1", r"\1", quoted) for quoted, bare in words]


def as_the_engine_runs(shell: str | None, command: str) -> list[str]:
    """With no `shell`, the engine takes Git Bash on Windows if it is installed, and otherwise PowerShell."""
    posix_shell = _git_bash() if sys.platform == "win32" else "/bin/sh"
    if shell != POWERSHELL and posix_shell:
        return [posix_shell, "-c", command]
    powershell = shutil.which("pwsh") or shutil.which("powershell") or "pwsh"
    return [powershell, "-NoProfile", "-NonInteractive", "-Command", command]


def _git_bash() -> str | None:
    """Git for Windows puts only its `cmd` folder on the `PATH`."""
    git = shutil.which("git")
    beside_git = git and shutil.which(Path(git).parent.parent / "bin" / "bash.exe")
    return os.environ.get("CLAUDE_CODE_GIT_BASH_PATH") or (os.fspath(beside_git) if beside_git else None)


def _for_powershell(text: str) -> str:
    return "'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", text) + "'"
