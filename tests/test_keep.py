"""`keep`: a session outlives its logs, and is never read twice."""

import gzip
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from constructed import Transcript, busy
from helpers import LOST, LOST_TEXT, SAMPLES, STORED, only, posix_only, run, scan_json, settle, transcript_of

import forensics

OF_EVERY_SHAPE = [
    "subagent-failure-hidden/fires/reported-as-completed",
    "tool-ran-but-rejected/fires/debug-log-shows-the-start",
    "interrupt-ignored/fires/diagnostics-file",
    "message-lost/fires/t3-code-v1",
    "message-lost/fires/opencode",
    "tool-result-missing/fires/opencode-1",
    "tool-result-missing/silent/opencode-1-stopped",
    "tool-result-missing/silent/cursor-editor-constructed",
]
_KILLED_AT_A_RENAME = """
import os, pathlib, sys
from forensics.__main__ import main
replace, left = pathlib.Path.replace, [int(sys.argv.pop())]
def dying(draft, target):
    left[0] -= "kept" in pathlib.Path(target).parts
    return replace(draft, target) if left[0] else os._exit(9)
pathlib.Path.replace = dying
main()
"""


@pytest.fixture
def project(home):
    folder = home / ".claude/projects/-project-app"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def kept(home):
    return home / "data/kept"


def losing():
    return busy().queue("enqueue", "Use staging.").result().wait(60).resume()


def listed():
    return [entry["session_id"] for entry in json.loads(run("keep", "--list", "--format", "json").out)]


def what_is_found(*paths):
    scan = scan_json(*paths)
    proofs = [(f["id"], f["severity"], f["confidence"], f["summary"], len(f["evidence"])) for f in scan["findings"]]
    return proofs, scan["problems"], scan["stats"]["sessions"], scan["stats"]["records"]


def copies_in(kept):
    return sorted(gzip.decompress(file.read_bytes()) for file in kept.rglob("*.gz"))


def test_a_kept_session_outlives_its_log_until_it_is_forgotten(project, kept, home):
    log, healthy = project / transcript_of(LOST).name, Transcript().send("Hello.").reply()
    shutil.copy(transcript_of(LOST), log)
    healthy.save(project)
    before = what_is_found()
    assert "1 new" in run("keep").out and listed() == [log.stem] and copies_in(kept) == [log.read_bytes()]
    assert what_is_found() == what_is_found(project, kept) == before and "1 unchanged" in run("keep").out
    assert os.name != "posix" or not any(path.stat().st_mode & 0o077 for path in [kept, *kept.rglob("*")])

    log.unlink()
    finding = before[0][0][0]
    assert what_is_found() == before and LOST_TEXT in run("show", finding).out
    run("evidence", finding, "--out", "bundle")
    assert run("verify", "bundle").out.startswith("OK")
    assert "1 new" in run("keep", healthy.session[:8]).out and len(listed()) == 2

    run("keep", "--forget", log.stem[:8])
    assert listed() == [healthy.session] and len(copies_in(kept)) == 1 and not scan_json()["findings"]
    assert "No kept session" in run("keep", "--forget", log.stem, code=2).err


def test_forgetting_takes_any_id_and_tells_of_a_last_copy(project, monkeypatch):
    gone, live = losing().save(project), losing().wait(600).prompt("Later.").reply().save(project)
    assert "no session matches --project" in run("keep", "--all", "--project", "nosuch").out
    assert "match --since" in run("keep", "--since", "2001-01-01").err
    finding = only(f["id"] for f in scan_json()["findings"] if f["session_id"] == gone.stem)
    gone.unlink()
    assert run("keep", "--forget", "last").out == "Forgot 1 session.\n" and listed() == [gone.stem] and live.exists()
    assert "No kept session" in run("keep", "--forget", "last", code=2).err
    with monkeypatch.context() as at_a_terminal:
        at_a_terminal.setattr("sys.stdin.isatty", lambda: True, raising=False)
        at_a_terminal.setattr("typer.confirm", lambda *_, **__: False)
        assert "last copy" in run("keep", "--forget", finding, code=2).err and listed() == [gone.stem]
    assert f"last copy of {gone.stem}" in run("keep", "--forget", finding).out and not listed()


def test_a_bug_report_counts_only_a_fair_sample_and_says_which(project, tmp_path):
    gone, live = losing().save(project), losing().save(project)
    busy().result().reply().save(project)
    run("keep")
    gone.unlink()
    finding = only(f["id"] for f in scan_json()["findings"] if f["session_id"] == live.stem)
    reports = []
    for number, words in enumerate([[finding], [live.stem], [live.stem, "--no-cache"]]):
        run("evidence", *words, "--out", tmp_path / str(number))
        reports.append((tmp_path / str(number) / "issue.md").read_text(encoding="utf-8"))
    assert "1 of 3 messages in the logs that I scanned. It leaves out 1 older session" in reports[0]
    assert "1 of 2 messages in this one session" in reports[1] and reports[1] == reports[2]


def test_every_shape_of_log_gives_the_same_from_its_copy(tmp_path, kept):
    for name in OF_EVERY_SHAPE:
        shutil.copytree(SAMPLES / name, tmp_path / name)
    with closing(sqlite3.connect(tmp_path / "message-lost/fires/opencode/opencode.db")) as database, database:
        database.execute("CREATE TABLE logins AS SELECT 'PRIVATE-TOKEN'")
    before = what_is_found(tmp_path)
    run("keep", "--all", tmp_path)
    assert len(before[0]) >= 5 and what_is_found(tmp_path, kept) == before
    shutil.rmtree(tmp_path)
    assert what_is_found()[:3] == before[:3]
    assert list(kept.rglob("agent-*.meta.json")) and b"PRIVATE-TOKEN" not in b"".join(copies_in(kept))


def test_a_copy_only_grows_and_the_fuller_of_the_two_is_read(project, kept):
    session = losing()
    log = session.save(project)
    run("keep")
    whole = session.send("More.").reply().save(project).read_bytes()
    grown = what_is_found(project)
    assert what_is_found() == grown
    assert "1 brought up to date" in run("keep").out and copies_in(kept) == [whole]

    log.write_bytes(b"".join(whole.splitlines(keepends=True)[:3]))
    assert what_is_found() == grown
    assert "shorter" in run("keep", "--all", project).err and copies_in(kept) == [whole]

    log.write_bytes(whole)
    project.rename(project.with_name("-project-renamed"))
    assert what_is_found() == grown
    run("keep")
    assert copies_in(kept) == [whole]


def test_another_log_under_the_same_name_replaces_nothing(project, kept):
    first = losing().save(project, "capture.jsonl").read_bytes()
    run("keep")
    second = losing().send("More.").reply().save(project, "capture.jsonl").read_bytes()
    assert len(scan_json()["findings"]) == 2
    run("keep")
    assert copies_in(kept) == sorted([first, second]) and len(listed()) == 2


def test_rotated_files_stay_one_log(tmp_path, kept):
    log = only((SAMPLES / "message-lost/fires/t3-code-v1").glob("*.log"))
    lines = log.read_bytes().splitlines(keepends=True)
    (tmp_path / log.name).write_bytes(b"".join(lines[: len(lines) // 2]))
    run("keep", "--all", tmp_path)
    (tmp_path / log.name).rename(tmp_path / f"{log.name}.1")
    (tmp_path / log.name).write_bytes(b"".join(lines[len(lines) // 2 :]))
    before = what_is_found(tmp_path)
    run("keep", "--all", tmp_path)
    assert what_is_found() == before and len(copies_in(kept)) == 2
    assert len(forensics.sql("FROM logs")) == len(forensics.sql("FROM logs", tmp_path))


@posix_only
def test_a_kill_at_any_write_loses_nothing_and_leaves_no_session_in_part(project, kept, tmp_path):
    old = losing()
    first = old.save(project).read_bytes()
    run("keep")
    grown = old.send("More.").reply().save(project).read_bytes()
    shutil.copytree(SAMPLES / OF_EVERY_SHAPE[0] / "transcript", project, dirs_exist_ok=True)
    settle()
    whole = what_is_found()
    shutil.copytree(kept, tmp_path / "before")
    for write in range(1, 6):  # three logs, a subagent's companion, and the manifest
        shutil.rmtree(kept)
        shutil.copytree(tmp_path / "before", kept)
        assert subprocess.run([sys.executable, "-c", _KILLED_AT_A_RENAME, "keep", "--all", str(write)]).returncode == 9
        entry = only(json.loads(run("keep", "--list", "--format", "json").out))
        with gzip.open(only(entry["files"])) as copy:
            assert copy.read() in (first, grown) and what_is_found() == whole
    run("keep", "--all")
    shutil.rmtree(project)
    assert what_is_found() == whole and not list(kept.rglob(".forensics-draft*"))


def test_a_damaged_manifest_costs_no_copy(project, kept):
    log = losing().save(project)
    run("keep")
    log.unlink()
    (kept / "forensics-kept.json").write_text("{")
    scan = scan_json()
    assert len(scan["findings"]) == 1 and "damaged" in only(scan["problems"])["message"]
    assert "damaged" in run("keep", code=2).err and len(copies_in(kept)) == 1
    run("keep", "--all", kept.rename(kept.with_name("aside")))
    assert listed() == [log.stem]


def test_piped_input_is_refused_with_the_cause():
    assert "Piped input" in run("keep", "-", stdin=transcript_of(LOST).read_bytes(), code=2).err and not listed()


def test_the_digest_warns_a_week_before_the_clean_up_unless_the_log_is_kept(project, home):
    log = losing().save(project)

    def digest(age, *flags):
        os.utime(log, (time.time() - age * 86_400,) * 2)
        return " ".join(run("scan", *flags).out.split())

    assert "will delete" not in digest(22, "--new")
    assert "Claude Code will delete the log of 1 finding in 5 days (cleanupPeriodDays: 30)" in digest(25, "--new")
    (home / ".claude/settings.json").write_text('{"cleanupPeriodDays": 90}')
    assert "will delete" not in digest(25) and "at its next start" in digest(91)
    run("keep")
    assert "will delete" not in digest(91)


def test_the_first_format_still_opens(kept):
    shutil.copytree(STORED / "kept-1", kept)
    scan = scan_json()
    assert len(listed()) == scan["stats"]["sessions"] == 2 and not scan["problems"]
    assert {finding["id"] for finding in scan["findings"]} == {"6c375204b1a4f219"}
