"""What differs on macOS and Windows, driven from any system."""

import json
import os
import runpy
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from helpers import posix_only

from forensics.support.platforms import shell_command, sqlite_uri


@pytest.mark.parametrize(
    ("platform", "path", "uri"),
    [
        ("win32", r"C:\Users\Zoë\a b.db", "file:///C:/Users/Zo%C3%AB/a%20b.db"),
        ("win32", "C:/logs/#1 100%41.db", "file:///C:/logs/%231%20100%2541.db"),
        ("win32", r"\\wsl.localhost\Ubuntu\home\a?.db", "file:////wsl.localhost/Ubuntu/home/a%3F.db"),
        ("win32", r"\\wsl$\Ubuntu\a.db", "file:////wsl%24/Ubuntu/a.db"),
        ("win32", r"\\?\C:\long\a.db", "file:////%3F/C:/long/a.db"),
        ("win32", r"\\?\UNC\server\share\a.db", "file:////%3F/UNC/server/share/a.db"),
        ("darwin", "/Users/a\\b/c:d?.db", "file:///Users/a%5Cb/c%3Ad%3F.db"),
    ],
)
def test_a_database_uri_has_no_host_and_no_query(platform, path, uri):
    assert sqlite_uri(path, platform) == uri


@posix_only
@pytest.mark.parametrize("name", ["a?mode=rwc", "a#b", "100%41", "é b", ":memory:", "/{folder}/two-slashes"])
def test_sqlite_opens_the_very_file(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = Path(name.format(folder=tmp_path))
    with closing(sqlite3.connect(path.absolute())) as database:
        database.execute("PRAGMA user_version = 7")
    with closing(sqlite3.connect(f"{sqlite_uri(path)}?mode=ro", uri=True)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (7,)


@posix_only
def test_a_posix_shell_gets_the_arguments_back():
    arguments = ["a b", "it's", '"', "$HOME", "`id`", "*", "", "a\nb", "\\"]
    line = shell_command([sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))", *arguments])
    assert json.loads(subprocess.check_output(line, shell=True)) == arguments


@pytest.mark.parametrize(
    ("argument", "spelling"),
    [
        ("logs/a-1.jsonl", "logs/a-1.jsonl"),
        ("--out", "--out"),
        ("-a.jsonl", '"-a.jsonl"'),
        (r"C:\Users\O'Neil\my logs", '"C:\\Users\\O\'Neil\\my logs"'),
        ("C:\\my logs\\", '"C:\\my logs\\\\"'),
        (r"\\wsl$\Ubuntu", r'"\\wsl$\Ubuntu"'),
        ("a&b;c,d|(e)^@{f}#", '"a&b;c,d|(e)^@{f}#"'),
        ("100% done", '"100% done"'),
        ("", '""'),
    ],
)
def test_windows_gets_double_quotes(argument, spelling):
    assert shell_command(["forensics", argument], "win32") == f"forensics {spelling}"


@pytest.mark.parametrize("argument", ["%PATH%", "$HOME", "$(whoami)", "a`b", 'a"&b', "a\u201d;b", "a\nb"])
def test_what_a_windows_shell_would_expand_or_run_is_not_printed(argument):
    assert shell_command(["forensics", argument, "--out"], "win32") == "forensics FILL_IN --out"


def test_every_test_file_loads_without_what_windows_lacks(monkeypatch):
    files = sorted(Path(__file__).parent.rglob("test_*.py"))
    for file in files:
        runpy.run_path(str(file))  # the libraries that it imports know that this is not Windows, so they load first
    on_windows = {"SIGABRT", "SIGFPE", "SIGILL", "SIGINT", "SIGSEGV", "SIGTERM", "SIGBREAK"}
    with monkeypatch.context() as patch:
        for name in signal.Signals.__members__.keys() - on_windows:
            patch.delattr(signal, name)
        for name in ("fork", "geteuid", "getuid", "killpg", "mkfifo", "setsid", "O_NONBLOCK"):
            patch.delattr(os, name, raising=False)
        for name in ("fcntl", "grp", "pty", "pwd", "resource", "termios"):
            patch.setitem(sys.modules, name, None)
        for file in files:
            assert any(name.lower().startswith("test") for name in runpy.run_path(str(file))), file
