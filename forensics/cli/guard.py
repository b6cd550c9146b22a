import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from forensics.cli.common import option
from forensics.cli.output import emit, note
from forensics.errors import ForensicsError
from forensics.support.text import counted, printable

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Have Claude Code itself hand back a lost message.",
)

_ERRORS_SHOWN = 5


@app.command()
def install(yes: Annotated[bool, option("--yes", "-y", help="Do not ask first.")] = False) -> None:
    """Add the guard's hooks to your Claude Code settings, after showing the change.

    \b
    forensics guard install
    CLAUDE_CONFIG_DIR=~/.claude-work forensics guard install --yes
    """
    from forensics.formats.claude.hooks.obstacles import obstacles_in_settings
    from forensics.guard.install import Settings

    settings = Settings()
    settings.add_guard()
    if change := settings.change():
        _say(f"This changes {settings.path}:", "", *change, "")
        if not (yes or _is_agreed()):
            _say("Nothing was changed.")
            raise typer.Exit(1)
        settings.save()
        _say("The guard is installed, for the sessions that you start or resume from now on.")
        _say("`forensics guard status` tries it, and `forensics guard uninstall` takes it out.")
    else:
        _say(f"The guard is already installed in {settings.path}.")
    for obstacle in obstacles_in_settings(Path.cwd()):
        note(printable(f"It will not run yet. {obstacle}"))


@app.command()
def status() -> None:
    """Try the installed hook, and check that Claude Code would run it in this folder. Exit 1 if not.

    \b
    forensics guard status
    """
    from forensics.formats.claude.hooks.obstacles import obstacles_in_settings, session_without_hooks
    from forensics.formats.claude.hooks.settings import EVENTS
    from forensics.guard.install import Settings, memory_folder_of
    from forensics.guard.memory import Memory
    from forensics.guard.trial import try_hook

    settings = Settings()
    if not (hooks := settings.installed):
        _say(f"The guard is not installed in {settings.path}. `forensics guard install` adds it.")
        raise typer.Exit(1)
    memory = Memory(memory_folder_of(hooks[0]))
    last_run, errors = memory.last_run(), memory.errors()
    trials = [try_hook(hook) for hook in {(hook.shell, hook.command): hook for hook in hooks}.values()]
    failures = [f"It does not work: {trial.failure}" for trial in trials if trial.failure]
    failures += [f"It has no hook for {event}." for event in EVENTS if all(hook.event != event for hook in hooks)]
    if failures:
        failures.append("`forensics guard install` sets it up anew.")
    failures += obstacles_in_settings(Path.cwd()) or ([] if failures else session_without_hooks(last_run))
    _say(f"The guard is installed in {settings.path}.")
    _say(*failures or [f"It works: on a made-up session it handed back a lost message in {trials[0].seconds:.1f} s."])
    if not all(hook.shell for hook in hooks):
        _say("Its old hooks miss forks, and fail silently if Python moves. `forensics guard install` updates them.")
    _say(f"Claude Code last ran it at {_local(last_run)}." if last_run else "It has looked at no session yet.")
    if latest := errors[-_ERRORS_SHOWN:]:
        _say(f"Its latest {counted(len(latest), 'error')}:", *(f"  {_local(when)}  {cause}" for when, cause in latest))
    raise typer.Exit(1 if failures else 0)


@app.command()
def uninstall(yes: Annotated[bool, typer.Option("--yes", "-y", hidden=True)] = False) -> None:
    """Take the guard's hooks out of your Claude Code settings, and leave the rest as it is.

    \b
    forensics guard uninstall
    """
    from forensics.guard.install import Settings

    settings = Settings()
    if not settings.installed:
        _say(f"The guard is not installed in {settings.path}.")
        return
    settings.remove_guard()
    settings.save()
    _say(f"The guard is no longer in {settings.path}.")


def _say(*lines: str) -> None:
    emit("".join(printable(line) + "\n" for line in lines))


def _is_agreed() -> bool:
    emit("Make this change? [y/N] ")
    if not (answer := sys.stdin.readline()):
        emit("\n")
        raise ForensicsError("There was no answer, so nothing was changed. Add --yes to install without asking.")
    return answer.strip().lower() in ("y", "yes")


def _local(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds).astimezone():%Y-%m-%d %H:%M %Z}"
