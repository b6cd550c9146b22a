"""Output is private, whole or absent, and never replaces a file that the command did not write."""

import os
import shutil
from pathlib import Path

import polars as pl
import pytest
from helpers import LOST, REJECTED, STORED, posix_only, run

import forensics
from forensics.query import export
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


@posix_only
def test_nothing_that_holds_log_text_is_readable_by_others(home, warm_index, usual_umask):
    (out := home / "out").mkdir()
    for name in ("page.html", "tables", "bundle"):
        (out / name).touch() if "." in name else (out / name).mkdir()
    scan = forensics.scan(LOST)
    forensics.write_report(scan, out / "page.html")
    run("export", LOST, "--out", out / "tables")
    for name in ("bundle", "zipped.zip"):
        forensics.write_evidence(scan, scan.findings[0], out / name, keep_text=True)
    files = [path for path in out.rglob("*") if path.is_file()]
    assert len(files) > 20 and {path.stat().st_mode & 0o777 for path in files} == {0o600}


def test_an_export_replaces_an_export_whole_and_nothing_else(home, warm_index, monkeypatch):
    folder = shutil.copytree(STORED / "export-1", home / "tables")
    (folder / "notes.txt").write_text("Mine.")
    before, in_order = contents(folder), export.in_order
    with monkeypatch.context() as patch:
        patch.setattr(export, "in_order", lambda db, name: in_order(db, "lost" if name == "sessions" else name))
        run("export", REJECTED, "--out", folder, code=2)
    assert contents(folder) == before

    pl.DataFrame({"mine": [1]}).write_parquet(folder / "turns.parquet")
    before = contents(folder)
    assert "turns.parquet exists" in run("export", REJECTED, "--out", folder, code=2).err
    assert contents(folder) == before

    (folder / "turns.parquet").unlink()
    assert "Replaced the export" in run("export", REJECTED, "--out", folder).err
    assert "tool-ran-but-rejected" in forensics.sql("FROM findings", folder)["rule"]
    assert (folder / "notes.txt").read_text() == "Mine."


def test_a_table_of_ours_is_the_users_in_a_folder_that_is_no_export(home, warm_index):
    copy = Path(shutil.copy(STORED / "export-1/sessions.parquet", home))
    run("export", REJECTED, "--out", home, code=2)
    assert contents(home) == {copy.name: (STORED / "export-1" / copy.name).read_bytes()}


@pytest.mark.parametrize("was_an_index", [False, True])
def test_the_cache_deletes_only_its_own_files(home, was_an_index):
    if was_an_index:
        forensics.scan(LOST)
    (index := home / "cache/index").mkdir(parents=True, exist_ok=True)
    theirs = dict.fromkeys(["vectors.parquet", "notes.txt", *["manifest.sqlite"] * (not was_an_index)], b"mine")
    for name, content in theirs.items():
        (index / name).write_bytes(content)
    assert ("not ours" in run("scan", LOST).err) is not was_an_index
    run("cache", "--clear")
    assert contents(index) == theirs


def test_updating_a_baseline_drops_no_accepted_finding(home, warm_index):
    baseline = ["--baseline", "known.json"]
    run("scan", LOST, REJECTED, *baseline, "--update-baseline")
    accepted = (home / "known.json").read_text()
    for narrowed in [REJECTED], [LOST, "--select", "tool-call-loop"], [LOST, "--until", "2001-01-01"]:
        run("scan", *narrowed, *baseline, "--update-baseline")
        assert (home / "known.json").read_text() == accepted
