"""Tells a hook that broke from one that exits with 1 so that its advice is shown."""

import re

from forensics.model.vocabulary import HOOK_TIMED_OUT

PREAMBLE = "Failed with non-blocking status code:"
NO_OUTPUT = "No stderr output"
NO_SHELL = "posix_spawn '/bin/sh'"
CRASH_PHRASES = (
    *("Traceback (most recent call last)", "SyntaxError", "TypeError", "ReferenceError", "node:internal/", "panic:"),
    *("Cannot find module", "Module not found", "command not found", "No such file or directory", "Permission denied"),
    *("syntax error", "parse error", "unbound variable", "is not recognized as", "ENOENT", "Failed to run"),
    *("unknown command", "npm error", "npm ERR!", "Exception"),
)
BLOCKING_PHRASES = ("BLOCKED", "Blocked", "DENIED", "Refusing", "is not allowed", "is forbidden")
_FOLDERS = re.compile(r"(?<![\w.])(?:/[^\s/:]+){3,}/")
_NAMES_AN_ERROR = re.compile(r"\w*Error\b.*: ")
_CRASH, _BLOCK = (re.compile("|".join(map(re.escape, phrases))) for phrases in (CRASH_PHRASES, BLOCKING_PHRASES))


def gist(said: str) -> str:
    """The line that names the error, without the folders that would push the cause out of sight."""
    lines = said.removeprefix(NO_OUTPUT).splitlines() or [""]
    named = lines[-1] if said.startswith(CRASH_PHRASES[0]) else next(filter(_NAMES_AN_ERROR.match, lines), lines[0])
    return _FOLDERS.sub("…/", named)


def how_it_failed(said: str, exit_code: float | None) -> str:
    """The `detail` of a `hook_failed` event."""
    if said == HOOK_TIMED_OUT:
        return "timed_out"
    if NO_SHELL in said:
        return "no_shell"
    if exit_code != 1 or _CRASH.search(said):
        return "crashed"
    if _BLOCK.search(said):
        return "objected"
    return "silent" if said in ("", NO_OUTPUT) else "advised"
