"""Puts the hook into the user's settings and takes it out again, leaving every other byte as it was."""

import codecs
import difflib
import json
import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.formats.claude.hooks import settings as layout
from forensics.formats.claude.hooks.settings import EVENTS, HOOKS, Pointer
from forensics.guard import json_text
from forensics.guard.hook import TIME_LIMIT_SECONDS
from forensics.model.values import Json, mapping
from forensics.support.files import write_file
from forensics.support.state import state_folder

_MODULE = "-m forensics.guard "
_BOM = "\ufeff"
_WHOLE_FILE = "file"


def guard_folder() -> Path:
    return state_folder() / "guard"


def hook_command() -> str:
    """It needs no `PATH`, imports nothing from the project's folder, and succeeds even when Python is gone."""
    python, folder = (shlex.quote(path.as_posix()) for path in (Path(sys.executable), guard_folder()))
    return f"{python} -E -P {_MODULE}{folder} || exit 0"


def folder_in(command: str) -> str:
    """That of the hook's memory. A command that was spoiled by an edit fails its trial, which says so."""
    with suppress(ValueError, IndexError):
        return shlex.split(command.partition(_MODULE)[2])[0]
    return str(guard_folder())


class Settings:
    """The settings file, and an edit of it that `save` makes real."""

    def __init__(self) -> None:
        self.path = layout.settings_file()
        self._saved = self._read()
        self._bom = _BOM if (self._saved or "").startswith(_BOM) else ""
        body = (self._saved or "").removeprefix(_BOM)
        self._text = self._first_text = body if body.strip() else "{}\n"
        try:
            layout.check_layout(self.values)
        except json.JSONDecodeError as error:
            hint = "JSON allows no comments, and no comma before a closing bracket"
            where = f"line {error.lineno}, column {error.colno}"
            raise self._refusal(f"it is not valid JSON at {where} ({error.msg}). {hint}") from None
        except (ValueError, RecursionError) as error:
            raise self._refusal(str(error)) from None
        # What was empty before the hook went in, and how it was spelled. Anything else that ends up empty was ours.
        self._were_empty: Json = {} if body.strip() else {_WHOLE_FILE: self._saved}

    @property
    def values(self) -> Json:
        values: Json = json.loads(self._text)
        return values

    @property
    def installed(self) -> list[tuple[str, str]]:
        """The event and the command of each of our hooks."""
        return [(event, command) for event, command, _ in layout.commands(self.values) if _MODULE in command]

    @property
    def are_hooks_off(self) -> bool:
        return self.values.get(layout.SWITCH) is True

    def add_guard(self) -> None:
        """One that another installation of this program left is replaced."""
        if sorted(self.installed) == sorted((event, hook_command()) for event in EVENTS):
            return
        if self.installed:
            self.remove_guard()
        for event in EVENTS:
            group, hooks = layout.group_for(event, hook_command(), 3 * TIME_LIMIT_SECONDS), self.values.get(HOOKS)
            if hooks is None:
                self._append((), HOOKS, {event: [group]})
            elif event not in hooks:
                self._append((HOOKS,), event, [group])
            else:
                self._append((HOOKS, event), None, group)

    def remove_guard(self) -> None:
        self._were_empty = mapping(self._receipts().get(str(self.path)))
        while pointer := next((at for _, command, at in layout.commands(self.values) if _MODULE in command), None):
            self._remove(pointer)

    def change(self) -> list[str]:
        """As the lines of a diff of the hooks alone, since other settings may hold secrets. Empty if there is none."""
        before, after = (
            json.dumps({HOOKS: hooks}, indent=2, ensure_ascii=False).split("\n") if hooks else []
            for hooks in (json.loads(text).get(HOOKS) for text in (self._first_text, self._text))
        )
        return ["…" if line.startswith("@@") else line for line in list(difflib.unified_diff(before, after))[3:]]

    def save(self) -> None:
        if self._read() != self._saved:
            raise self._refusal("another program has just changed it. Run the command again")
        if self._saved is not None and not os.access(self.path, os.W_OK):
            raise self._refusal("it is read-only")
        text: str | None = self._bom + self._text
        if self.installed:
            guard_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            receipts = json.dumps(self._receipts() | {str(self.path): self._were_empty})
            write_file(_receipts_file(), receipts, may_replace=True)
        elif not self.values:
            text = self._were_empty.get(_WHOLE_FILE, text)
        if text is None:
            self.path.resolve().unlink()
        else:
            write_file(self.path, text, may_replace=True, private=False)

    def _append(self, pointer: Pointer, key: str | None, value: object) -> None:
        if not json.loads(container := json_text.text_at(self._text, pointer)):
            self._were_empty[repr(pointer)] = container
        self._text = json_text.appended(self._text, pointer, key, value)

    def _remove(self, pointer: Pointer) -> None:
        self._text, container = json_text.removed(self._text, pointer), pointer[:-1]
        if json.loads(json_text.text_at(self._text, container)):
            return
        if repr(container) in self._were_empty:
            self._text = json_text.replaced(self._text, container, self._were_empty[repr(container)])
        elif container:
            self._remove(container)

    def _receipts(self) -> Json:
        with suppress(OSError, ValueError):
            return mapping(json.loads(_receipts_file().read_bytes()))
        return {}

    def _read(self) -> str | None:
        try:
            content = self.path.read_bytes()
            if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise self._refusal("it is saved as UTF-16. Save it as UTF-8")
            return content.decode()
        except FileNotFoundError:
            return None
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise self._refusal(f"line {line} is not UTF-8. Save it as UTF-8") from None
        except OSError as error:
            raise self._refusal(f"it cannot be read: {error.strerror}") from None

    def _refusal(self, cause: str) -> ForensicsError:
        return ForensicsError(f"{self.path} was left as it is, because {cause}.")


def _receipts_file() -> Path:
    return guard_folder() / "installed.json"
