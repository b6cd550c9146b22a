"""Redaction by allow-list. Whatever is not known to be a program's own becomes a numbered stand-in."""

import re
from typing import Any

from forensics.formats.shared.commands import (
    GUARD_STAND_IN,
    STAND_INS,
    reach_of_command,
    reading_verb,
    reads_as_a_guard,
)
from forensics.formats.shared.envelope import PREFIX_TIME, split_prefix
from forensics.formats.shared.forms import has_machines_form, is_slash_command
from forensics.model.values import Json, embedded, is_torn_json
from forensics.redaction import allowed
from forensics.redaction.disclosure import Origin
from forensics.redaction.stand_ins import DEEPEST, StandIns

STAND_IN = re.compile(r"(?:text|id|value|key)-\d{5,}|\bpath-\d+\b|\d{8}-0000-4000-8000-0{12}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ID = re.compile(r"(?=.*\d)[\w#@-]+")
_GLUED_USER = re.compile(r"user[^\x00-\x7f]")
_MOST_LINES_KEPT_APART = 40

KeyPath = tuple[str, ...]


class Redactor:
    hides = True

    def __init__(self) -> None:
        self._stand_ins = StandIns()

    def record(self, record: Json, frame_path: KeyPath = ()) -> Json:
        redacted: Json = self._value(record, (), frame_path, 0, Origin.PROSE)
        return redacted

    def word(self, text: str) -> str:
        if _UUID.fullmatch(text):
            return f"{self._stand_ins.number(text):08d}-0000-4000-8000-000000000000"
        if not text or text in allowed.WORDS or allowed.WORD.fullmatch(text):
            return text
        number = self._stand_ins.number(text)
        return f"{'id' if len(text) < 80 and _ID.fullmatch(text) else 'text'}-{number:05d}"

    def path(self, path: str) -> str:
        return self._stand_ins.path(path)

    def version(self, version: str | None) -> str | None:
        match = allowed.VERSION.match(version or "")
        return match[0] if match else None

    def prefix(self, prefix: str) -> str:
        """A line's time and direction, without whatever else was ahead of its JSON."""
        time = PREFIX_TIME.search(prefix)
        label = prefix if prefix in allowed.WORDS else split_prefix(prefix)[1]
        return " ".join(filter(None, [time and time[0][:40], self.word(label)]))

    def text(self, text: str, origin: Origin = Origin.PROSE) -> str:
        """A slash command or a machine's note keeps its form, since readers tell them from prose by it."""
        if text in allowed.WORDS:
            return text
        phrases = allowed.PHRASES[Origin.ERROR if allowed.ERROR_TEXT.match(text) else origin]
        redacted = self._lines(text.split("\n"), phrases)
        if is_slash_command(text) and not is_slash_command(redacted):
            return f"/{redacted}"
        return f"<tag> {redacted}" if has_machines_form(text) and not phrases.match(text) else redacted

    def _lines(self, lines: list[str], phrases: re.Pattern[str]) -> str:
        """Line by line, because an engine joins queued messages with newlines."""
        if len(lines) <= _MOST_LINES_KEPT_APART:
            return "\n".join(self._line(line, phrases) for line in lines)
        kept: list[str] = []
        plain: list[str] = []
        for line in lines:
            if line.startswith("[") or not (line in allowed.WORDS or phrases.search(line)):
                plain.append(line)
            else:
                kept += [self.word("\n".join(plain))] if plain else []
                kept.append(self._line(line, phrases))
                plain = []
        return "\n".join(kept + [self.word("\n".join(plain))] * bool(plain))

    def _line(self, line: str, phrases: re.Pattern[str]) -> str:
        if line in allowed.WORDS:
            return line
        if _GLUED_USER.match(line):
            return "user\u3042" + self.word(line)
        pieces = phrases.split(line)
        for index in range(0, len(pieces), 2):
            words = pieces[index].strip()
            if len(pieces) > 1 and words in (".", ":", ","):
                continue
            if words:
                before, after = pieces[index - 1][-1:] if index else "", "".join(pieces[index + 1 : index + 2])[:1]
                space_before = pieces[index][0].isspace() or before.isalnum()
                space_after = pieces[index][-1].isspace() or after.isalnum()
                pieces[index] = " " * space_before + self.word(words) + " " * space_after
            else:
                pieces[index] = " " * bool(pieces[index])
        return "".join(pieces)

    def _value(self, value: Any, path: KeyPath, frame_path: KeyPath, depth: int, origin: Origin) -> Any:
        """`path` leads here from the top of the record, or of the frame in it."""
        if isinstance(value, dict | list) and value and depth > DEEPEST:
            return "too deep"
        if isinstance(value, dict):
            origin = max(origin, _origin_of(value))
            return dict(self._entry((*path, key), item, frame_path, depth + 1, origin) for key, item in value.items())
        if isinstance(value, list):
            return [self._value(item, path, frame_path, depth + 1, origin) for item in value]
        if isinstance(value, str):
            return self._string(value, path, origin)
        is_own = value is None or isinstance(value, bool) or path in allowed.VALUE_PATHS
        return value if is_own else self._stand_ins.number(value)

    def _entry(self, path: KeyPath, value: Any, frame_path: KeyPath, depth: int, origin: Origin) -> tuple[str, Any]:
        key = path[-1]
        origin = max(origin, allowed.ORIGIN_BY_FIELD.get(key, origin))
        name = key if key in allowed.KEYS or key in allowed.UNREAD_KEYS else f"key-{self._stand_ins.number(key):05d}"
        if frame_path[: len(path)] == path:
            way_on = ((), ()) if path == frame_path else (path, frame_path)
            return name, self._value(embedded(value) or value, *way_on, depth, origin)
        if key in allowed.KEYS:
            inner = (embedded(value) or value) if key in allowed.JSON_KEYS else value
            return name, self._value(inner, path, (), depth, origin)
        # No reader looks inside, so one stand-in for the whole keeps all that matters: whether two are equal.
        is_plain = value is None or isinstance(value, bool)
        return name, value if is_plain else f"value-{self._stand_ins.number(_pruned(value)):05d}"

    def _string(self, text: str, path: KeyPath, origin: Origin) -> str:
        if path in allowed.VALUE_PATHS and (allowed.TIME.fullmatch(text) or allowed.VERSION.fullmatch(text)):
            return text
        if path in allowed.HOOK_PATHS and reads_as_a_guard(text):
            return f"{GUARD_STAND_IN} {self._stand_ins.number(text)}"
        if path[-1] in allowed.COMMAND_KEYS and (verb := reading_verb(text) or STAND_INS.get(reach_of_command(text))):
            return f"{verb} {self._stand_ins.number(text)}"
        if path == ("msg",) and is_torn_json(text):
            return '{"(unreadable bytes were here)'
        return self.text(text, origin)


def _origin_of(fields: Json) -> Origin:
    """A tool's result that is flagged as an error is still a result: it holds the tool's words, not the engine's."""
    marks = (
        f"{key}={value}" for key, value in fields.items() if value is True or (type(value) is str and len(value) < 40)
    )
    return min(filter(None, map(allowed.ORIGIN_BY_FIELD.get, marks)), default=Origin.PROSE)


def _pruned(value: Any, depth: int = DEEPEST) -> Any:
    if isinstance(value, dict):
        return {key: _pruned(item, depth - 1) for key, item in value.items()} if depth else None
    if isinstance(value, list):
        return [_pruned(item, depth - 1) for item in value] if depth else None
    return value
