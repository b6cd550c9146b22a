"""Where a user's hooks are set: `hooks.<event>[].hooks[]` in `settings.json`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from forensics.formats.claude import config_folder
from forensics.formats.claude.hooks.calls import AT_PROMPT, AT_START, BY_FORK, BY_RESUME
from forensics.model.values import Json, string

Pointer = tuple[str | int, ...]

HOOKS = "hooks"
EVENTS = (AT_START, AT_PROMPT)


class Hook(NamedTuple):
    event: str
    matcher: str | None
    shell: str | None
    command: str


def settings_file() -> Path:
    return config_folder().absolute() / "settings.json"


def hooks_that_run(shell: str, command: str) -> list[Hook]:
    return [Hook(AT_START, f"{BY_RESUME}|{BY_FORK}", shell, command), Hook(AT_PROMPT, None, shell, command)]


def group_for(hook: Hook, seconds: int) -> Json:
    matcher = {"matcher": hook.matcher} if hook.matcher else {}
    return {**matcher, HOOKS: [{"type": "command", "shell": hook.shell, "command": hook.command, "timeout": seconds}]}


def check_layout(settings: Any) -> None:
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    if not isinstance(hooks := settings.get(HOOKS, {}), dict):
        raise ValueError(f"`{HOOKS}` is not an object")
    for event in EVENTS:
        if not isinstance(hooks.get(event, []), list):
            raise ValueError(f"`{HOOKS}.{event}` is not a list")


def command_hooks(settings: Json) -> Iterator[tuple[Hook, Pointer]]:
    """Each with the place of what to delete to remove it: the hook, or its group if that holds no other."""
    for event, groups in settings.get(HOOKS, {}).items():
        for position, group in enumerate(groups if isinstance(groups, list) else ()):
            hooks = group.get(HOOKS) if isinstance(group, dict) else None
            hooks = hooks if isinstance(hooks, list) else []
            for place, hook in enumerate(hooks):
                if isinstance(hook, dict) and isinstance(command := hook.get("command"), str):
                    found = Hook(event, string(group.get("matcher")), string(hook.get("shell")), command)
                    yield found, (HOOKS, event, position, *((HOOKS, place) if hooks[1:] else ()))
