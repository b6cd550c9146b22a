"""`guard install` and `uninstall`, on settings files as people save them."""

import io
import json
import os
import sys

import pytest
from guarding import LiveSession, in_a_shell, killed_with, save, settings_file
from helpers import ROOT, posix_only, run
from hypothesis import given, settings
from hypothesis import strategies as st

from forensics.guard import json_text

THEIRS = {"type": "command", "command": "say 'é' && echo \"}\""}
USUAL = {
    "$schema": "https://json.schemastore.org/claude-code-settings.json",
    "env": {"TOKEN": "secret-value"},
    "hooks": {"UserPromptSubmit": [{"hooks": [THEIRS]}], "Stop": [{"matcher": "", "hooks": [THEIRS]}]},
    "model": "opus",
}
SAVED = {
    "by the engine": json.dumps(USUAL, indent=2, ensure_ascii=False) + "\n",
    "by Notepad": "\ufeff" + json.dumps(USUAL, indent=4).replace("\n", "\r\n"),
    "with tabs": json.dumps(USUAL, indent="\t") + "\n\n",
    "on one line": json.dumps(USUAL, separators=(",", ":")),
    "by hand": '{ "permissions" : {"allow": ["Bash(ls:*)",  "Read"]},\n\n   "n": 1.50e3, "path": "a\\/b" \n}',
    "with empty parts": '{\n  "hooks": {\n    "SessionStart": [ ]\n  }\n}\n',
    "with empty hooks": '{"hooks": {\n}}',
    "with a key twice": '{"hooks": {"Stop": []}, "hooks": {"SessionStart": [{"hooks": []}, null]}}',
    "with nothing in it": "{}",
    "blank": " \n",
    "empty": "",
}


def ours():
    hooks = json.loads(settings_file().read_bytes())["hooks"]
    return {
        event: str(groups).count("forensics.guard") for event, groups in hooks.items() if "forensics" in str(groups)
    }


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_install_only_adds_and_only_once_and_uninstall_gives_back_every_byte(text):
    save(text)
    shown = run("guard", "install", "--yes").out
    installed = settings_file().read_bytes()
    assert ours() == {"SessionStart": 1, "UserPromptSubmit": 1} and "+" in shown and "secret-value" not in shown
    remaining = iter(installed.decode())
    assert all(character in remaining for character in text if not character.isspace())
    assert "\r\n" not in text or installed.count(b"\n") == installed.count(b"\r\n")
    assert "already installed" in run("guard", "install").out and settings_file().read_bytes() == installed
    run("guard", "uninstall")
    assert settings_file().read_bytes() == text.encode()


def test_a_file_that_was_not_there_is_not_left_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work"))
    run("guard", "install", "--yes")
    assert (tmp_path / "work/settings.json").exists() and not settings_file().exists()
    run("guard", "uninstall")
    assert os.listdir(tmp_path / "work") == [] and "not installed" in run("guard", "uninstall").out


def test_what_was_changed_since_is_kept_even_inside_our_group():
    run("guard", "install", "--yes")
    values = json.loads(settings_file().read_bytes()) | {"model": "opus"}
    values["hooks"]["UserPromptSubmit"][0]["hooks"].append(THEIRS)
    save(json.dumps(values, indent=2))
    run("guard", "uninstall")
    left = {"hooks": {"UserPromptSubmit": [{"hooks": [THEIRS]}]}, "model": "opus"}
    assert settings_file().read_text() == json.dumps(left, indent=2)


def test_the_hook_of_an_earlier_installation_is_replaced(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", "/old place/python")
        run("guard", "install", "--yes")
    run("guard", "install", "--yes")
    assert ours() == {"SessionStart": 1, "UserPromptSubmit": 1} and "old place" not in settings_file().read_text()
    run("guard", "uninstall")
    assert not settings_file().exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n  // mine\n  "model": "opus"\n}', "line 2, column 3"),
        ('{"model": "opus",}', "no comma before a closing bracket"),
        ('{"model": "op', "not valid JSON"),
        ("[]", "not a JSON object"),
        ('{"hooks": []}', "`hooks` is not an object"),
        ('{"hooks": {"SessionStart": {}}}', "`hooks.SessionStart` is not a list"),
        ('{"model": "opus"}'.encode("utf-16"), "UTF-16"),
        ('{\n"name": "Zoë"}'.encode("cp1252"), "line 2 is not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_refused_and_left_alone(content, cause):
    save(content)
    before = settings_file().read_bytes()
    for command in (["install", "--yes"], ["uninstall"], ["status"]):
        assert cause in run("guard", *command, code=2).err
    assert settings_file().read_bytes() == before


@pytest.mark.parametrize(("answer", "code"), [("y\n", 0), ("n\n", 1), ("\n", 1), ("", 2)])
def test_it_shows_the_change_and_asks(answer, code, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    assert "forensics.guard" in run("guard", "install", code=code).out.partition("[y/N]")[0]
    assert settings_file().exists() == (code == 0)


def test_a_change_made_while_it_was_asking_is_not_overwritten(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    monkeypatch.setattr(sys.stdin, "readline", lambda: save('{"model": "opus"}') or "y\n")
    assert "has just changed it" in run("guard", "install", code=2).err
    assert settings_file().read_text() == '{"model": "opus"}'


@posix_only
def test_a_link_stays_a_link_and_a_private_file_stays_private(tmp_path):
    kept = tmp_path / "dotfiles.json"
    kept.write_text("{}")
    kept.chmod(0o600)
    settings_file().parent.mkdir()
    settings_file().symlink_to(kept)
    run("guard", "install", "--yes")
    assert settings_file().is_symlink() and kept.stat().st_mode & 0o777 == 0o600 and ours()


@posix_only
def test_status_explains_a_command_that_an_edit_has_spoiled():
    run("guard", "install", "--yes")
    save(settings_file().read_text().replace("||", "'"))
    assert "It does not work" in run("guard", "status", code=1).out


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="only root can give a file away")
def test_what_root_writes_in_a_users_home_belongs_to_the_user(home):
    os.chown(home, 1234, 1235)
    for command in (["install", "--yes"], ["status"]):
        run("guard", *command)
    written = [settings_file(), *(home / "state/guard").iterdir(), home / ".claude", home / "state"]
    assert {(path.stat().st_uid, path.stat().st_gid) for path in written} == {(1234, 1235)}
    save({"model": "opus"})
    os.chown(settings_file(), 77, 78)
    for command in (["install", "--yes"], ["uninstall"]):
        run("guard", *command)
        assert (settings_file().stat().st_uid, settings_file().stat().st_gid) == (77, 78)


@posix_only
@pytest.mark.parametrize("is_updated", [False, True])
def test_the_hooks_of_the_first_release_work_and_are_known_as_ours(is_updated, home):
    def stored(name):
        text = (ROOT / "tests/stored/guard-1" / name).read_text().replace("/home/user/.venv/bin/python", sys.executable)
        return text.replace("/home/user/.local/state/session-forensics", str(home / "state")).replace(
            "/home/user", str(home)
        )

    save(stored("settings.json"))
    save(stored("installed.json"), home / "state/guard/installed.json")
    if is_updated:
        run("guard", "install", "--yes")
        assert ours() == {"SessionStart": 1, "UserPromptSubmit": 1} and "resume|fork" in settings_file().read_text()
    else:
        command = json.loads(stored("settings.json"))["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        given = LiveSession(killed_with("Use staging.")).write().input(is_resume=True)
        assert b"Use staging." in in_a_shell(command, given).stdout
        said = run("guard", "status").out
        assert "It works" in said and "`forensics guard install` updates them" in said
    run("guard", "uninstall")
    assert settings_file().read_text() == stored("settings-before.json")


_values = st.recursive(
    st.none() | st.integers() | st.text('a"\\,:]} é', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('k"}', max_size=2), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60)
@given(st.lists(_values, min_size=1, max_size=3), _values, st.sampled_from([None, 0, 2, "\t"]))
def test_removing_what_was_appended_gives_back_the_same_text(items, added, indent):
    text = json.dumps({"before": items, "list": items}, indent=indent)
    longer = json_text.appended(text, ["list"], None, added)
    assert json.loads(longer) == {"before": items, "list": [*items, added]}
    assert json_text.removed(longer, ["list", len(items)]) == text
