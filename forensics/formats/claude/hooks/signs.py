"""A quick search of what a live session has appended, for signs that the rules could find something new.

A false sign costs a moment, and a missed one leaves a fault untold, so every test here is loose. Only the few lines
that could be signs are parsed.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from forensics.formats.claude import phrases

_FIRST_TO_CORRECT_A_REJECTION = (2, 1, 358)
_REJECTIONS = (phrases.REJECTED, phrases.REJECTED_SUMMARY)
_KILLED = ("<status>killed</status>", "<status>stopped</status>")
_HOOK_FAILURES = ('"hook_non_blocking_error"', '"hook_cancelled"')


class Signs:
    def __init__(self, queued: int, is_unanswered: bool) -> None:
        self.queued = queued
        """How many more messages have entered the queue than have left it."""
        self.is_unanswered = is_unanswered
        """The queue has moved since the model last replied."""
        self.has_stopped_work = False
        self.has_restart = False
        self.failed_guards: set[str] = set()
        """The user's own `PreToolUse` hooks that failed, each as its event and its command."""

    def read(self, lines: bytes, is_subagent: bool) -> None:
        marks = (*_KILLED, *(phrases.INTERRUPTED if is_subagent else ()))
        self.has_stopped_work |= any(mark.encode() in lines for mark in marks)
        for record in _records_with(lines, *_HOOK_FAILURES):
            failure = _mapping(record.get("attachment"))
            if failure.get("hookEvent") == "PreToolUse":
                self.failed_guards.add(f"PreToolUse {failure.get('command') or 'PreToolUse hook'}")
        if is_subagent:
            return
        self.has_stopped_work |= any(phrases.CORRECTION.encode() not in line for line in _with(lines, *_REJECTIONS))
        self.has_restart |= phrases.RESUMED.encode() in lines or phrases.RESUME_HOOK.encode() in lines
        if lead := lines.rfind(b'"queue-operation"') - lines.rfind(b'"assistant"'):
            self.is_unanswered = lead > 0
        for record in _records_with(lines, '"queue-operation"'):
            if record.get("type") == "queue-operation":
                self.queued = max(0, self.queued + (1 if record.get("operation") == "enqueue" else -1))


def awaits_a_result(lines: bytes) -> bool:
    """Whether they end on an open call whose result the model may have to be warned about.

    Records are written in batches, some 100 ms late, so a host's next prompt can come before the result of its Stop.
    """
    answered, has_seen_reply, end = set(), False, len(lines)
    while end > 0:
        start = lines.rfind(b"\n", 0, end - 1) + 1
        record, end = _parsed(lines[start:end]), start
        if record.get("type") not in ("user", "assistant"):
            continue
        content = _mapping(record.get("message")).get("content")
        blocks = list(map(_mapping, content)) if type(content) is list else []
        if record["type"] == "user":
            results = {str(block["tool_use_id"]) for block in blocks if "tool_use_id" in block}
            if has_seen_reply or not results:
                return False
            answered |= results
        elif any(block.get("type") == "tool_use" and str(block.get("id")) not in answered for block in blocks):
            return tuple(map(int, re.findall(r"\d+", str(record.get("version"))))) < _FIRST_TO_CORRECT_A_REJECTION
        else:
            has_seen_reply = True
    return False


def _with(lines: bytes, *marks: str) -> Iterator[bytes]:
    """The lines that hold each mark. Every line ends in a newline."""
    for mark in map(str.encode, marks):
        end = 0
        while (position := lines.find(mark, end)) >= 0:
            end = lines.index(b"\n", position)
            yield lines[lines.rfind(b"\n", 0, position) + 1 : end]


def _records_with(lines: bytes, *marks: str) -> Iterator[dict[str, Any]]:
    return map(_parsed, _with(lines, *marks))


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        return _mapping(json.loads(line.decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError):
        return {}


def _mapping(value: object) -> dict[str, Any]:
    return value if type(value) is dict else {}
