"""What `guard status` and `install` say where the engine would not run the hook, and the command for each shell."""

import json
import os
import sys
import time
from datetime import UTC, datetime
from unittest import mock

import pytest
from constructed import Transcript
from guarding import LiveSession, save, settings_file
from helpers import posix_only, run

from forensics.formats.claude.hooks import commands, obstacles
from forensics.guard import install, trial

OFF = {"disableAllHooks": True}
USER, MANAGED = ".claude/settings.json", "managed/managed-settings.json"
PROJECT, LOCAL = "project/.claude/settings.json", "project/.claude/settings.local.json"


@pytest.fixture
def project(home, monkeypatch):
    """In a project, with managed settings of its own, and a trial that passes at no cost."""
    (home / "project").mkdir()
    monkeypatch.chdir(home / "project")
    monkeypatch.setattr(obstacles, "MANAGED_FOLDER", home / "managed")
    monkeypatch.setattr(trial, "try_hook", lambda _: trial.Trial(0, None))


@pytest.mark.parametrize(
    ("files", "blamed"),
    [
        ({USER: {"cleanupPeriodDays": "30"}}, "`cleanupPeriodDays` is not a number above 0"),
        ({USER: {"model": None}}, "`model` is not a string"),
        ({USER: {"permissions": {"allow": "Read"}}}, "`permissions.allow` is not a list"),
        ({USER: {"theme": 3, "unheardOf": None, "skipWebFetchPreflight": None}}, None),
        ({USER: OFF}, "`disableAllHooks` in {}"),
        ({PROJECT: OFF}, "`disableAllHooks` in {}"),
        ({LOCAL: "\ufeff" + json.dumps(OFF)}, "`disableAllHooks` in {}"),
        ({PROJECT: OFF, LOCAL: {"disableAllHooks": False}}, None),
        ({PROJECT: OFF | {"model": None}, LOCAL: "{"}, None),
        ({PROJECT: {"allowManagedHooksOnly": True}}, None),
        ({MANAGED: OFF, LOCAL: {"disableAllHooks": False}}, "`disableAllHooks` in {}"),
        ({"managed/managed-settings.d/a.json": {"allowManagedHooksOnly": True}}, "`allowManagedHooksOnly` in {}"),
        ({".claude/remote-settings.json": {"strictPluginOnlyCustomization": True}}, "Customization` in {}"),
        ({MANAGED: {"strictPluginOnlyCustomization": ["hooks"]}}, "Customization` in {}"),
        ({MANAGED: {"strictPluginOnlyCustomization": ["skills"]}}, None),
    ],
)
def test_a_setting_that_stops_hooks_is_named(files, blamed, project, home):
    for name, content in files.items():
        save(content, home / name)
    warned, said = run("guard", "install", "--yes").err, run("guard", "status", code=int(bool(blamed))).out
    if blamed:
        blamed = blamed.format(home / next(iter(files)))
        assert blamed in " ".join(warned.split()) and blamed in said and "It works" not in said
    else:
        assert not warned and "It works" in said


@pytest.mark.parametrize(
    ("entrypoint", "began_ago", "hook_ran", "code"),
    [("cli", 100, False, 1), ("cli", 100, True, 0), ("cli", 300, False, 0), ("sdk-ts", 100, False, 0)],
    ids=["it did not run", "it ran", "begun before the install", "under a host"],
)
def test_a_session_in_which_the_hook_did_not_run_is_noticed(entrypoint, began_ago, hook_ran, code, project):
    run("guard", "install", "--yes")
    os.utime(settings_file(), (installed := time.time() - 200, installed))
    log = Transcript()
    log.time = datetime.fromtimestamp(time.time() - began_ago, UTC)
    session = LiveSession(log.send("Go.").reply(entrypoint=entrypoint)).write()
    if hook_ran:
        session.prompt()
    assert (f"did not run it in the session {log.session[:8]}" in run("guard", "status", code=code).out) == bool(code)


@pytest.mark.parametrize("shell", [commands.POSIX, commands.POWERSHELL])
def test_any_path_can_be_read_back_from_the_command(shell, home, monkeypatch):
    odd = home / "Zoë's \u2019$HOME; (x)"
    monkeypatch.setattr(sys, "executable", str(odd / "python"))
    monkeypatch.setenv("FORENSICS_STATE_DIR", str(odd))
    hook = install.current_hooks(shell)[0]
    assert install.python_of(hook) == (odd / "python").as_posix()
    assert install.memory_folder_of(hook) == (odd / "guard").as_posix()


def test_on_windows_the_hook_names_powershell_and_avoids_what_its_5_1_lacks():
    with mock.patch.object(commands, "sys", platform="win32"):
        run("guard", "install", "--yes")
    hook = json.loads(settings_file().read_bytes())["hooks"]["SessionStart"][0]["hooks"][0]
    assert hook["shell"] == "powershell" and hook["command"].startswith("& '") and hook["command"].endswith("; exit 0")
    assert "||" not in hook["command"] and '"' not in hook["command"]
    run("guard", "uninstall")
    assert not settings_file().exists()


@posix_only
def test_on_windows_git_bash_is_found_beside_git_and_a_missing_shell_is_named(home, monkeypatch):
    run("guard", "install", "--yes")
    monkeypatch.setattr(commands, "sys", mock.Mock(platform="win32"))
    monkeypatch.delenv("CLAUDE_CODE_GIT_BASH_PATH", raising=False)
    monkeypatch.setenv("PATH", str(home / "Git/cmd"))
    assert "its shell, pwsh, cannot be started" in run("guard", "status", code=1).out
    for name in ("Git/cmd/git", "Git/bin/bash.exe"):
        save("#!/bin/sh\necho from Git Bash >&2", home / name)
        (home / name).chmod(0o700)
    assert "from Git Bash" in run("guard", "status", code=1).out
