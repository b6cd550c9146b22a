"""The index: a scan with it gives exactly what a cold scan gives, and it keeps no more than it must."""

import json
import os
import shutil

import polars as pl
import pytest
from constructed import busy
from helpers import (
    IGNORED,
    LOST,
    REJECTED,
    SAMPLES,
    SLOW,
    only,
    posix_only,
    read,
    run,
    scan_json,
    settle,
    slow_property,
    start,
    transcript_of,
    wait_for,
    write,
)
from hypothesis import given
from hypothesis import strategies as st

import forensics

MANY = SAMPLES / "message-lost"
"""Logs of most formats."""
SOURCES = [transcript_of(LOST), LOST / "capture.jsonl", transcript_of(REJECTED), REJECTED / "stdout.jsonl"]
SOURCES += [IGNORED / "capture.jsonl", SLOW / "capture.jsonl"]
EDITS = ["append", "rewrite", "truncate", "move", "delete", "copy", "concatenate", "setting"]


def answer(scan):
    rows = [frame.rows() for frame in forensics.tables(scan, ["events", "logs", "sources"]).values()]
    return scan.findings, scan.coverage, scan.problems, scan.sessions, scan.stats.records, rows


def index_of(home):
    return home / "cache/index"


def holds(home, word):
    segments = [pl.read_parquet(file).write_json() for file in index_of(home).glob("*.parquet")]
    return word in "".join(segments) or word.encode() in (index_of(home) / "manifest.sqlite").read_bytes()


def apply(edit, path, other, lines):
    data = path.read_bytes()
    if edit == "append":
        path.write_bytes(data + b"".join(other.read_bytes().splitlines(keepends=True)[-lines:]))
    elif edit == "rewrite":
        before = path.stat()
        path.write_bytes(data.replace(b"HERON", b"EGRET").replace(b"rejected", b"reJected"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif edit == "truncate":
        path.write_bytes(data[: len(data) * lines // 21])
    elif edit == "move":
        path.rename(path.with_name(path.name + "m"))
    elif edit == "delete":
        path.unlink()
    elif edit == "copy":
        shutil.copy(path, path.with_name(path.name + "c"))
    elif edit == "concatenate":
        path.write_bytes(data + other.read_bytes())


@slow_property(examples=6)
@given(st.lists(st.tuples(st.sampled_from(EDITS), *[st.integers(1, 20)] * 3), min_size=3, max_size=4))
def test_after_any_edits_a_warm_scan_equals_a_cold_one(tmp_path_factory, edits):
    folder, seconds = tmp_path_factory.mktemp("logs"), 10
    for number, source in enumerate(SOURCES):
        shutil.copyfile(source, folder / str(number))
    settle()
    forensics.scan(folder)
    for edit, first, second, amount in edits:
        files = sorted(folder.iterdir())
        apply(edit, files[first % len(files)], files[second % len(files)], amount)
        seconds = amount if edit == "setting" else seconds
        settle()
        options = {"settings": {"steer-delayed": {"seconds": seconds}}}
        assert answer(forensics.scan(folder, **options)) == answer(forensics.scan(folder, cache=False, **options))


def test_only_the_changed_session_is_judged_again(tmp_path):
    logs = [busy().save(tmp_path) for _ in range(3)]
    settle()
    assert [forensics.scan(tmp_path).stats.sessions_from_cache for _ in range(2)] == [0, 3]
    write(logs[0], read(logs[0])[:-1])
    assert forensics.scan(tmp_path).stats.sessions_from_cache == 2


def test_a_changed_rule_is_run_again(tmp_path):
    for confidence in ("proven", "suspected"):
        (tmp_path / "mine.sql").write_text(f"""/*\ntitle = "t"\nseverity = "low"\nsummary = "s"\n*/
        SELECT session_id, call_id AS subject, '{confidence}' AS confidence,
            [cite('x', called)] AS evidence FROM tool_calls;""")
        assert only(forensics.scan(LOST, rules=tmp_path, select=["mine"]).findings).confidence == confidence


def test_a_capture_overrules_a_cached_guess_and_its_removal_restores_it():
    sample = SAMPLES / "message-lost/silent/withdrawn-by-the-host"
    assert [len(forensics.scan(path).findings) for path in (sample / "transcript", sample, sample / "transcript")] == [
        1,
        0,
        1,
    ]


@pytest.mark.parametrize("damage", ["garbage", "truncated", "altered"])
def test_a_damaged_cache_is_rebuilt(damage, home):
    expected, file = answer(forensics.scan(LOST)), home / "cache/index/manifest.sqlite"
    data = file.read_bytes()
    assert b"HERON" in data
    damaged = {"garbage": b"x" * 9000, "truncated": data[:5000], "altered": data.replace(b"HERON", b"EGRET")}
    file.write_bytes(damaged[damage])
    assert answer(forensics.scan(LOST)) == expected
    forensics.scan(LOST)
    assert forensics.scan(LOST).stats.sessions_from_cache == 1


def test_a_cache_that_cannot_be_written_costs_a_warning(home):
    (home / "cache").write_text("a file is in the way")
    done = run("scan", LOST)
    assert "message-lost" in done.out and "is not being used" in done.err


@posix_only
def test_a_full_disk_costs_only_the_cache():
    import resource

    expected = scan_json(MANY, "--no-cache")["findings"]
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))  # noqa: E731
    assert scan_json(MANY, preexec_fn=limit, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})["findings"] == expected
    assert scan_json(MANY)["findings"] == expected


@posix_only
def test_the_cache_is_private(home):
    forensics.scan(LOST)
    assert {path.stat().st_mode & 0o077 for path in (home / "cache", *(home / "cache").rglob("*"))} == {0}


def test_two_scans_at_once_agree():
    scans = [start("scan", MANY, "--format", "jsonl") for _ in range(2)]
    first, second = (scan.communicate() for scan in scans)
    assert first == second == (run("scan", MANY, "--format", "jsonl").stdout, b"")


@posix_only
def test_a_scan_that_is_killed_while_it_writes_the_index_spoils_no_later_one(home):
    killed = start("scan", MANY)
    wait_for(lambda: any(index_of(home).glob("*parquet*")) or killed.poll() is not None)
    killed.kill()
    killed.communicate()
    assert answer(forensics.scan(MANY)) == answer(forensics.scan(MANY, cache=False))


def test_a_changed_rule_or_setting_and_a_query_read_no_log(monkeypatch):
    forensics.scan(SLOW)
    monkeypatch.setattr("forensics.scanning.work.read_together", lambda unit: pytest.fail("a log was read"))
    found = [len(forensics.scan(SLOW, settings={"steer-delayed": {"seconds": s}}).findings) for s in (1, 1000)]
    assert found == [1, 0]
    assert forensics.sql("SELECT tool FROM tool_calls", SLOW).item() == "Bash"


@pytest.mark.parametrize("damage", ["altered", "truncated", "deleted"])
def test_a_damaged_segment_is_read_again(damage, home):
    expected, file = answer(forensics.scan(LOST)), only(index_of(home).glob("*.events.parquet"))
    data = file.read_bytes()
    file.write_bytes({"altered": data[:300] + bytes(40) + data[340:], "truncated": data[:300]}.get(damage, data))
    if damage == "deleted":
        file.unlink()
    assert answer(forensics.scan(LOST)) == expected
    assert answer(forensics.scan(LOST, settings={"steer-delayed": {"seconds": 99}})) == expected


@pytest.mark.parametrize("change", ["deleted", "edited"])
def test_the_text_of_a_log_goes_when_the_log_does(change, home, tmp_path):
    secret = tmp_path / "secret.jsonl"
    shutil.copyfile(transcript_of(LOST), secret)
    busy().save(tmp_path)
    settle()
    forensics.scan(tmp_path)
    assert holds(home, "HERON")
    if change == "deleted":
        secret.unlink()
    else:
        secret.write_bytes(secret.read_bytes().replace(b"HERON", b"EGRET"))
    settle()
    assert forensics.scan(tmp_path).stats.sessions_from_cache == 1
    assert not holds(home, "HERON")
    assert answer(forensics.scan(tmp_path)) == answer(forensics.scan(tmp_path, cache=False))


def test_a_session_that_keeps_growing_leaves_no_pile_of_old_readings(home, tmp_path):
    records = read(transcript_of(LOST))
    for count in range(len(records) - 5, len(records)):
        write(tmp_path / "live.jsonl", records[:count])
        settle()
        forensics.scan(tmp_path)
    assert len(list(index_of(home).glob("*.events.parquet"))) == 1


def test_running_out_of_memory_is_an_error_and_is_not_remembered(monkeypatch):
    def exhausted(*_):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr("forensics.ingest.records.decode", exhausted)
        assert "not enough memory" in run("scan", LOST, code=2).err
    assert only(forensics.scan(LOST, select=["message-lost"]).findings)


def test_no_cache_leaves_the_index_untouched(home):
    run("sql", "FROM messages", LOST, "--no-cache")
    assert not (home / "cache").exists()


def test_the_cache_command_says_where_it_is_and_clears_only_what_is_ours(home):
    run("scan", LOST)
    (home / "cache/notes.txt").write_text("mine")
    usage = json.loads(run("cache", "--format", "json").out)
    assert (usage["path"], usage["logs"]) == (str(index_of(home)), 2) and usage["bytes"] > 10_000
    assert str(index_of(home)) in run("cache").out
    run("cache", "--clear")
    assert [path.name for path in (home / "cache").iterdir()] == ["notes.txt"]


@pytest.mark.parametrize("scans_it_again", [True, False])
def test_a_secret_that_was_edited_out_leaves_though_the_log_grew(home, tmp_path, scans_it_again):
    log, other = tmp_path / "s.jsonl", shutil.copy(transcript_of(REJECTED), tmp_path)
    log.write_bytes(transcript_of(LOST).read_bytes().replace(b"HERON", b"EGRET"))
    shutil.copy(SLOW / "capture.jsonl", tmp_path)
    settle()
    forensics.scan(tmp_path)
    assert holds(home, "EGRET")
    log.write_bytes(log.read_bytes().replace(b"EGRET", b"[REMOVED BY HAND]"))
    settle()
    assert forensics.scan(tmp_path if scans_it_again else other).stats.sessions_from_cache
    assert not holds(home, "EGRET")
