"""`--new` hides a finding only if it has been printed, and is no worse now."""

import re
from dataclasses import replace

import pytest
from constructed import busy
from helpers import LOST, run, scan_json

import forensics
from forensics.model.results import proof_of
from forensics.output import ci
from forensics.scanning.seen import Seen, remember

pytestmark = pytest.mark.usefixtures("warm_index")


def in_state(finding, confidence="suspected", severity="medium", is_open=False, **proof):
    proof = replace(proof_of(finding), is_open=is_open, **proof)
    return replace(finding, confidence=confidence, severity=severity, _proof=proof)


def test_a_finding_is_new_again_only_when_it_is_worse():
    finding = forensics.scan(LOST).findings[0]
    remember([in_state(finding, is_open=True)])
    seen = Seen.stored()
    assert seen.covers(in_state(finding, is_open=True)) and seen.covers(in_state(finding, severity="low", is_open=True))
    for worse in {"is_open": False}, {"severity": "high"}, {"confidence": "proven"}:
        now = in_state(finding, **{"is_open": True} | worse)
        assert not seen.covers(now)
        seen.add(now)
        assert seen.covers(now)
    assert not seen.covers(in_state(finding, "proven", "high"))


def test_a_finding_is_known_by_any_of_its_ids_and_marks_are_kept_apart():
    finding = forensics.scan(LOST).findings[0]
    remember([in_state(finding, ids=frozenset("ab"))], "dismissed")
    assert Seen.stored("dismissed").covers(in_state(finding, ids=frozenset("bc")))
    assert not Seen.stored().covers(in_state(finding, ids=frozenset("ab")))


def test_a_group_that_the_digest_has_told_is_seen_whole(tmp_path):
    for number in range(9):
        busy().queue("enqueue", f"Use plan{number}.").result().wait(60).resume().save(tmp_path)
    for number in range(40):
        hook = {"type": "hook_non_blocking_error", "hookEvent": "Stop", "command": f"check{number}", "exitCode": 127}
        busy().result().reply().add("attachment", attachment=hook).save(tmp_path)
    digest = run("scan", tmp_path, "--new").out
    assert "9 times in 9 sessions" in digest and len(set(re.findall(r"check\d+", digest))) == 40
    assert "--limit 0 without --new lists every finding" in digest
    assert "No new findings" in run("scan", tmp_path, "--new").out


def test_what_was_only_counted_is_still_new(tmp_path, monkeypatch):
    monkeypatch.setattr(ci, "_SUMMARY_BYTES", 1000)
    for number in range(9):
        busy().queue("enqueue", f"Use plan{number}.").result().wait(60).resume().save(tmp_path)
    first = run("scan", tmp_path, "--new", "--format", "markdown")
    printed = set(re.findall(r"plan\d", first.out))
    left = set(re.findall(r"plan\d", run("scan", tmp_path, "--new", "--limit", 0).out))
    assert printed and left and len(printed) + len(left) == len(printed | left) == 9
    assert "--new --limit 0" in first.err and not scan_json(tmp_path, "--new")["findings"]
