"""`dismiss` hides a finding from one user, and from no gate."""

import json
import shutil

import pytest
from constructed import busy
from helpers import LOST, LOST_TEXT, STORED, only, run, scan_json, transcript_of

import forensics
from forensics.query.sql import result_rows
from forensics.scanning.options import Options
from forensics.scanning.scan import run_scan
from forensics.testing import assert_clean


def test_a_dismissed_finding_is_counted_and_can_be_restored(home, monkeypatch, tmp_path):
    (home / ".claude/projects/app").mkdir(parents=True)
    log = shutil.copy(transcript_of(LOST), home / ".claude/projects/app")
    id = only(scan_json()["findings"])["id"]
    queries = "SELECT id FROM findings", "SELECT sum(faults) FROM rates"
    before = [run("sql", query).out for query in queries]
    run("dismiss", id[:8])
    assert [run("sql", query).out for query in queries] == before
    assert run("show", "last", "--recap").out.count("1 dismissed") == 2
    hiding = run_scan((), Options(hides_dismissed=True))
    assert not hiding.findings and sum(row["faults"] for row in result_rows(hiding, "rates")) == 1

    monkeypatch.chdir(tmp_path)
    scan = scan_json(shutil.copy(log, tmp_path))
    assert not scan["findings"] and scan["stats"]["findings_dismissed"] == 1
    assert "1 finding dismissed" in run("scan").out and "1 finding dismissed" in run("scan", "--limit", 0).out
    assert only(json.loads(run("dismiss", "--list", "--format", "json").out))["rule"] == "message-lost"
    assert LOST_TEXT in run("show", id[:8]).out
    run("evidence", id[:8], "--out", "bundle")

    assert only(scan_json("--fail-on", "high", code=1)["findings"])["id"] == id and forensics.scan().findings
    with pytest.raises(AssertionError, match="message-lost"):
        assert_clean(log)
    run("scan", "--baseline", "baseline.json", "--update-baseline")
    assert id in (tmp_path / "baseline.json").read_text()

    run("dismiss", "--undo", id[:8])
    assert scan_json("--new")["findings"] and "Nothing" in run("dismiss", "--list").out
    assert "No dismissed finding" in run("dismiss", "--undo", id, code=2).err


def test_a_finding_that_gets_worse_comes_back(tmp_path):
    session = busy().queue("enqueue", "Use staging.")
    session.save(tmp_path)
    before = only(scan_json(tmp_path)["findings"])
    run("dismiss", before["id"], tmp_path)
    assert not scan_json(tmp_path)["findings"]
    assert before["confidence"] == "suspected"
    session.wait(60).resume().save(tmp_path)
    assert before["id"] in [finding["id"] for finding in scan_json(tmp_path)["findings"]]


def test_one_wrong_id_dismisses_nothing(warm_index):
    log = transcript_of(LOST)
    id = only(scan_json(log)["findings"])["id"]
    assert "'ffff0000'" in run("dismiss", id, "ffff0000", log, code=2).err
    assert "is a session" in run("dismiss", id, log.stem, log, code=2).err
    assert scan_json(log)["findings"]


def test_the_first_format_still_opens(home, warm_index):
    (home / "state").mkdir()
    shutil.copy(STORED / "dismissed-findings-1.txt", home / "state/shown-findings.txt")
    assert scan_json(transcript_of(LOST))["stats"]["findings_dismissed"] == 1
    assert len(run("dismiss", "--list").out.splitlines()) == 1
