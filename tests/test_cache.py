"""A scan with the cache gives exactly what a cold scan gives."""

import os
import shutil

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
    start,
    transcript_of,
    write,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import forensics

SOURCES = [transcript_of(LOST), LOST / "capture.jsonl", transcript_of(REJECTED), REJECTED / "stdout.jsonl"]
SOURCES += [IGNORED / "capture.jsonl", SLOW / "capture.jsonl"]
EDITS = ["append", "rewrite", "truncate", "move", "delete", "copy", "concatenate", "setting"]


def answer(scan):
    return scan.findings, scan.coverage, scan.problems, scan.sessions, scan.stats.records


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


@settings(max_examples=10)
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
    for verdict in ("proven", "suspected"):
        (tmp_path / "mine.sql").write_text(f"""/*\ntitle = "t"\nseverity = "low"\nsummary = "s"\n*/
        SELECT session_id, call_id AS subject, '{verdict}' AS confidence,
            [cite('x', called)] AS evidence FROM tool_calls;""")
        assert only(forensics.scan(LOST, rules=tmp_path, select=["mine"]).findings).confidence == verdict


def test_a_capture_overrules_a_cached_guess_and_its_removal_restores_it():
    sample = SAMPLES / "message-lost/silent/withdrawn-by-the-host"
    assert [len(forensics.scan(path).findings) for path in (sample / "transcript", sample, sample / "transcript")] == [
        1,
        0,
        1,
    ]


@pytest.mark.parametrize("damage", ["garbage", "truncated", "altered"])
def test_a_damaged_cache_is_rebuilt(damage, home):
    expected, file = answer(forensics.scan(LOST)), home / "cache/verdicts.sqlite"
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

    expected = scan_json(SAMPLES, "--no-cache")["findings"]
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))  # noqa: E731
    assert (
        scan_json(SAMPLES, preexec_fn=limit, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})["findings"] == expected
    )
    assert scan_json(SAMPLES)["findings"] == expected


@posix_only
def test_the_cache_is_private(home):
    forensics.scan(LOST)
    assert [path.stat().st_mode & 0o077 for path in (home / "cache", home / "cache/verdicts.sqlite")] == [0, 0]


def test_two_scans_at_once_agree():
    scans = [start("scan", SAMPLES, "--format", "jsonl") for _ in range(2)]
    first, second = (scan.communicate() for scan in scans)
    assert first == second == (run("scan", SAMPLES, "--format", "jsonl").stdout, b"")
