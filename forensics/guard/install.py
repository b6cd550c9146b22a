"""Puts the hook into the user's settings and takes it out again, leaving every other byte as it was."""

import codecs
import difflib
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.formats.claude.hooks import settings as layout
from forensics.formats.claude.hooks.commands import command_line, native_shell, words_of
from forensics.formats.claude.hooks.settings import HOOKS, Hook, Pointer
from forensics.guard import json_text
from forensics.guard.hook import SPEAKER, TIME_LIMIT_SECONDS
from forensics.guard.ownership import owned_like_their_folders
from forensics.model.values import Json, mapping
from forensics.support.files import write_file
from forensics.support.state import state_folder

ENGINE_TIMEOUT_SECONDS = 3 * TIME_LIMIT_SECONDS
_MODULE = "forensics.guard"
_CANNOT_START = (
    f"{SPEAKER}: The guard cannot start, so lost messages go unreported. To mend it, reinstall {SPEAKER} and run: "
    "forensics guard install. To stop this message, delete its two hooks from your Claude Code settings.json."
)
_BOM = "\ufeff"
_WHOLE_FILE = "file"


def guard_folder() -> Path:
    return state_folder() / "guard"


def current_hooks(shell: str | None = None) -> list[Hook]:
    """Their command needs no `PATH`, and imports nothing from the project's folder."""
    shell = shell or native_shell()
    words = [Path(sys.executable).as_posix(), "-E", "-P", "-m", _MODULE, guard_folder().as_posix()]
    return layout.hooks_that_run(shell, command_line(shell, words, _CANNOT_START))


def python_of(hook: Hook) -> str | None:
    with suppress(ValueError, IndexError):
        words = words_of(hook.shell, hook.command)
        return words[words.index("-E") - 1]
    return None


def memory_folder_of(hook: Hook) -> str:
    """The usual folder, if an edit has spoiled the command. Its trial then fails, and says why."""
    with suppress(ValueError, IndexError):
        words = words_of(hook.shell, hook.command)
        return words[words.index(_MODULE) + 1]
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
        # The text of each container that was empty before `install`. `uninstall` restores those, and deletes any other
        # that it leaves empty.
        self._were_empty: Json = {} if body.strip() else {_WHOLE_FILE: self._saved}

    @property
    def values(self) -> Json:
        values: Json = json.loads(self._text)
        return values

    @property
    def installed(self) -> list[Hook]:
        return list(self._our_hooks().values())

    def add_guard(self) -> None:
        """Replaces the hooks of any other installation or release."""
        hooks = current_hooks()
        if len(self.installed) == len(hooks) and set(self.installed) == set(hooks):
            return
        if self.installed:
            self.remove_guard()
        for hook in hooks:
            group, by_event = layout.group_for(hook, ENGINE_TIMEOUT_SECONDS), self.values.get(HOOKS)
            if by_event is None:
                self._append((), HOOKS, {hook.event: [group]})
            elif hook.event not in by_event:
                self._append((HOOKS,), hook.event, [group])
            else:
                self._append((HOOKS, hook.event), None, group)

    def remove_guard(self) -> None:
        self._were_empty = mapping(self._before_install().get(str(self.path)))
        while pointer := next(iter(self._our_hooks()), None):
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
        with owned_like_their_folders(self.path, _before_install_file()):
            self._write()

    def _write(self) -> None:
        text: str | None = self._bom + self._text
        if self.installed:
            guard_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            receipts = json.dumps(self._before_install() | {str(self.path): self._were_empty})
            write_file(_before_install_file(), receipts, may_replace=True)
        elif not self.values:
            text = self._were_empty.get(_WHOLE_FILE, text)
        if text is None:
            self.path.resolve().unlink()
        else:
            write_file(self.path, text, may_replace=True, private=False)

    def _our_hooks(self) -> dict[Pointer, Hook]:
        return {at: hook for hook, at in layout.command_hooks(self.values) if f"-m {_MODULE} " in hook.command}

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

    def _before_install(self) -> Json:
        with suppress(OSError, ValueError):
            return mapping(json.loads(_before_install_file().read_bytes()))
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


def _before_install_file() -> Path:
    """It holds `_were_empty` for each settings file."""
    return guard_folder() / "installed.json"
