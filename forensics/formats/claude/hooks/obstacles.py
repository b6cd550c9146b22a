"""Why Claude Code would not run a hook that is in the user's settings. Each reason is a sentence."""

import plistlib
import sys
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import orjson

from forensics.formats.claude import config_folder
from forensics.formats.claude.hooks.settings import settings_file
from forensics.model.values import Json, mapping, moment, sequence

_ALL_OFF, _MANAGED_ONLY, _PLUGINS_ONLY = "disableAllHooks", "allowManagedHooksOnly", "strictPluginOnlyCustomization"
MANAGED_FOLDER = Path(
    {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}.get(
        sys.platform, "/etc/claude-code"
    )
)
_MANAGED_PROFILE = Path("/Library/Managed Preferences/com.anthropic.claudecode.plist")
_IS_OF_TYPE: dict[str, Callable[[Any], bool]] = {
    "a string": lambda value: type(value) is str,
    "a number": lambda value: type(value) in (int, float),
    "a number above 0": lambda value: type(value) in (int, float) and value > 0,
    "an object": lambda value: type(value) is dict,
    "a list": lambda value: type(value) is list,
    "true or false": lambda value: type(value) is bool,
    "true, false or null": lambda value: value is None or type(value) is bool,
}
_SESSIONS_SEARCHED, _LINES_SEARCHED = 20, 100


def obstacles_in_settings(project: Path) -> list[str]:
    user = settings_file()
    reasons = [
        f"Claude Code skips all of {user}, because `{name}` is not {expected}."
        for name, expected in mistyped(_read(user))
    ]
    own_files = (user, project / ".claude/settings.json", project / ".claude/settings.local.json")
    own = [(path, values) for path in own_files if not mistyped(values := _read(path))]
    managed = [(path, _read(path)) for path in _managed_files()]
    for name, layers in ((_ALL_OFF, own + managed), (_MANAGED_ONLY, managed), (_PLUGINS_ONLY, managed)):
        for path, value in [(path, values[name]) for path, values in layers if name in values][-1:]:  # the last wins
            if value is True or "hooks" in sequence(value):
                reasons.append(f"Claude Code runs none of your hooks, because of `{name}` in {path}.")
    return reasons


def user_settings() -> Json:
    return _read(settings_file())


def managed_settings() -> Json:
    return {name: value for path in _managed_files() for name, value in _read(path).items()}


def session_without_hooks(last_run: float | None) -> list[str]:
    """Shows the effect of a cause that no file here shows, such as a policy in the Windows registry.

    Only a session in the terminal counts, since a host may choose to load no settings.
    """
    since = max(last_run or 0, settings_file().stat().st_mtime)
    changed = []
    for path in config_folder().glob("projects/*/*.jsonl"):
        with suppress(OSError):
            changed.append((path.stat().st_mtime, path))
    for _, path in sorted((entry for entry in changed if entry[0] > since), reverse=True)[:_SESSIONS_SEARCHED]:
        records = list(_first_records(path))
        began = min(filter(None, (moment(record.get("timestamp")) for record in records)), default=0) / 1000
        if began > since and any(map(_is_reply_in_a_terminal, records)):
            return [
                f"Claude Code did not run it in the session {path.stem[:8]}, or since. "
                "`/hooks` in Claude Code shows whether hooks are switched off or a settings file is skipped."
            ]
    return []


def mistyped(settings: Json) -> list[tuple[str, str]]:
    """Each setting for which the engine skips the file, with the type that it expects."""
    found = []
    for expected, names in setting_types().items():
        for name in names:
            section, _, key = name.rpartition(".")
            values = mapping(settings.get(section)) if section else settings
            if key in values and not _IS_OF_TYPE[expected](values[key]):
                found.append((name, expected))
    return found


@cache
def setting_types() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("setting_types.toml").read_text(encoding="utf-8"))


def _managed_files() -> list[Path]:
    """In rising order of precedence. The last is the engine's copy of what an organisation sets on the server."""
    additions = sorted(MANAGED_FOLDER.glob("managed-settings.d/*.json"))
    remote = config_folder() / "remote-settings.json"
    return [MANAGED_FOLDER / "managed-settings.json", *additions, _MANAGED_PROFILE, remote]


def _read(path: Path) -> Json:
    """The engine, too, skips a file that it cannot parse."""
    with suppress(OSError, ValueError, ExpatError):
        content = path.read_bytes()
        if path == _MANAGED_PROFILE:
            return mapping(plistlib.loads(content))
        return mapping(orjson.loads(content.decode("utf-8-sig")))
    return {}


def _first_records(transcript: Path) -> Iterator[Json]:
    with suppress(OSError, ValueError), transcript.open("rb") as file:
        for line in islice(file, _LINES_SEARCHED):
            yield mapping(orjson.loads(line))


def _is_reply_in_a_terminal(record: Json) -> bool:
    return record.get("type") == "assistant" and record.get("entrypoint") == "cli"
