"""What was not read is never passed off as checked, and never lies inside a proof."""

import gzip
import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from constructed import Transcript, busy
from helpers import LOST, SAMPLES, only, run, scan_json, transcript_of

import forensics

HEALTHY = SAMPLES / "message-lost/silent/three-batched/transcript"
UNREADABLE = {
    "empty": b"",
    "prose": b"These are my notes.\n",
    "another program's JSON": b'{"level": "info", "msg": "started"}\n',
    "a torn record": transcript_of(LOST).read_bytes()[:60],
    "broken compression": b"\x1f\x8b" + b"x" * 50,
    "a broken database": b"SQLite format 3\0" + b"x" * 200,
    "a side record alone": (SAMPLES / "interrupt-ignored/fires/diagnostics-file/diagnostics.jsonl").read_bytes(),
}


@pytest.mark.parametrize("content", UNREADABLE.values(), ids=UNREADABLE)
def test_a_scan_that_reads_no_session_fails_every_time(content, tmp_path):
    (tmp_path / "s.jsonl").write_bytes(content)
    for path in (tmp_path / "s.jsonl", tmp_path):
        done = run("scan", path, code=2)
        assert done.out == "" and str(tmp_path) in done.err
        with pytest.raises(forensics.ForensicsError):
            forensics.scan(path)


def test_a_filter_that_leaves_no_session_is_no_failure_and_no_clean_bill():
    out = run("scan", HEALTHY, "--project", "no-such-project").out
    assert "checked every session" not in out and re.search("0 sessions|[Nn]o session", out)


def test_the_headline_counts_the_inputs_that_could_not_be_read(tmp_path):
    (tmp_path / "s.gz").write_bytes(UNREADABLE["broken compression"])
    assert "could not be read" in run("scan", HEALTHY, tmp_path).out.splitlines()[0]
    assert scan_json(HEALTHY, tmp_path)["stats"]["files_unreadable"] == 1


def test_an_export_that_is_cut_short_is_a_problem_and_other_broken_json_is_not(tmp_path):
    export = (SAMPLES / "tool-result-missing/fires/opencode-1/export.json").read_bytes()
    (tmp_path / "export.json").write_bytes(export[: len(export) // 2])
    (tmp_path / "tsconfig.json").write_text('{\n  // why\n  "strict": true\n}\n')
    scan = forensics.scan([HEALTHY, tmp_path])
    assert only(scan.problems).path.endswith("export.json") and "cut off" in only(scan.problems).message
    assert (scan.stats.files_unreadable, scan.stats.files_skipped) == (1, 1)


def row(direction, message):
    return json.dumps({"ts": "2026-12-25T03:55:30.000Z", "dir": direction, "msg": message})


GAPS = {
    "nothing": None,
    "a frame that does not parse": row("stdout", '{"type": "command_lifecycle", "state": "sta'),
    "a note that lines were removed": "[... 12 lines removed ...]",
    "an unknown direction": row("sideways", {"type": "user", "message": {"role": "user", "content": "Hello."}}),
    "the recorder's own gap": row("process", {"event": "gap"}),
}


@pytest.mark.parametrize("gap", GAPS.values(), ids=GAPS)
def test_a_gap_in_a_capture_takes_away_the_proof_of_a_loss(gap, tmp_path):
    lines = (LOST / "capture.jsonl").read_text().splitlines()
    sent = next(n for n, line in enumerate(lines) if "HERON" in line)
    (tmp_path / "c").write_text("\n".join([*lines[: sent + 2], *filter(None, [gap]), *lines[sent + 2 :]]) + "\n")
    finding = only(forensics.scan(tmp_path / "c", select=["message-lost"]).findings)
    assert finding.confidence == ("suspected" if gap else "proven")
    assert not gap or f"line {sent + 3}" in finding.doubt


def test_a_database_row_that_does_not_parse_is_no_missing_result(tmp_path):
    copy = shutil.copy(SAMPLES / "tool-result-missing/fires/opencode-1/opencode.db", tmp_path)
    with closing(sqlite3.connect(copy)) as database, database:
        database.execute("UPDATE part SET data = substr(data, 1, 30) WHERE data LIKE '%\"tool\"%'")
    scan = forensics.scan(copy)
    assert scan.problems and [finding for finding in scan.findings if finding.confidence == "proven"] == []


@pytest.mark.parametrize("note", ['{"heartbeat": 7}', "<wake-up at='noon'/>", '[{"event": "built"}]'])
def test_an_engines_note_that_we_have_never_seen_causes_no_finding(note, tmp_path):
    log = busy().queue("enqueue", note).wait(600).result().reply().send("On.").reply().resume().send("More.").reply()
    assert forensics.scan(log.save(tmp_path)).findings == []


def test_coverage_counts_each_session_once_and_says_why(tmp_path):
    old = Transcript(version="1.0.80").prompt("Hello.").reply().save(tmp_path)
    coverage = only(forensics.scan([old, LOST], select=["message-lost"]).coverage)
    assert (coverage.sessions_checked, coverage.sessions_not_checkable) == (1, 1)
    assert "forensics record" in coverage.why


def test_a_gate_fails_on_what_was_not_read_but_not_on_a_line_being_written(tmp_path):
    lines = only(HEALTHY.glob("*.jsonl")).read_bytes().splitlines(keepends=True)
    whole, log = b"".join(lines), tmp_path / "s.jsonl"
    log.write_bytes(whole + lines[-1][:40])
    run("scan", log, "--fail-on", "high", "--require", "message-lost")
    log.write_bytes(b"".join([*lines[:5], b"[... 1 line removed ...]\n", *lines[6:]]))
    run("scan", log, "--fail-on", "high")
    torn, overwritten = (b"".join([*lines[:5], line + b"\n", *lines[6:]]) for line in (lines[5][:40], b"xxxx"))
    for damaged in torn, overwritten, whole + b"\0" * 99, gzip.compress(whole)[:-400]:
        log.write_bytes(damaged)
        assert "s.jsonl" in run("scan", log, "--fail-on", "high", code=2).err
    run("scan", log)
    run("scan", log, "--require", "message-lost", code=1)
    run("scan", log, "--fail-on", "high", "--project", "another")
