"""Output is private, whole or absent, and never replaces a file that the command did not write."""

import os
from pathlib import Path

import pytest
from helpers import LOST, posix_only, run

import forensics
from forensics.support.files import write_file, write_files


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@posix_only
def test_only_a_file_without_log_text_keeps_its_mode(tmp_path, usual_umask):
    for private, new, replaced in (True, 0o600, 0o600), (False, 0o644, 0o664):
        write_file(path := tmp_path / str(private), "one", private=private)
        assert path.stat().st_mode & 0o777 == new
        path.chmod(0o664)
        write_file(path, "two", may_replace=True, private=private)
        assert path.stat().st_mode & 0o777 == replaced
    assert contents(tmp_path) == {"True": b"two", "False": b"two"}


@pytest.mark.parametrize("failing_move", range(4))
def test_a_failed_move_puts_the_old_files_back(tmp_path, monkeypatch, failing_move):
    for name in "ab":
        (tmp_path / name).write_text("old")
    moves, rename = iter(range(99)), Path.rename

    def rename_or_fail(source, target):
        if next(moves) == failing_move:
            raise OSError(5, "Input/output error")
        rename(source, target)

    monkeypatch.setattr(Path, "rename", rename_or_fail)
    with pytest.raises(forensics.ForensicsError, match="Input/output"), write_files(tmp_path, may_replace=True) as new:
        for name in "ab":
            (new / name).write_text("new")
    assert contents(tmp_path) == {"a": b"old", "b": b"old"}


def test_a_report_replaces_only_a_report(home, warm_index):
    (page := home / "report.html").write_text(theirs := "<!doctype html><title>Tests of session-forensics</title>")
    for command in ["report", LOST], ["scan", LOST, "--report", page]:
        assert "did not write it" in run(*command, code=2).err
    assert page.read_text() == theirs
    page.write_text("")
    for _ in range(2):
        run("report", LOST)
    assert "HERON" in page.read_text(encoding="utf-8")
