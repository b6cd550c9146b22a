"""`show` and `evidence` of one session read only its files, and answer as they would after a whole scan."""

import gzip
import json
import shutil
import zipfile

import pytest
from constructed import Transcript
from helpers import LOST, SAMPLES, run, settle, transcript_of

import forensics
from forensics.scanning import work

SESSION = transcript_of(LOST).stem


@pytest.fixture
def files_read(monkeypatch):
    names, read_together = [], work.read_together
    monkeypatch.setattr(work, "read_together", lambda unit: names.extend(s.path for s in unit) or read_together(unit))
    return names


def story(*arguments):
    return json.loads(run("show", *arguments, "--format", "json").out)


def test_the_latest_session_is_found_by_what_happened_in_it_and_no_other_is_read(tmp_path, files_read):
    latest = Transcript().wait(7200).prompt("The latest.").reply().save(tmp_path)
    Transcript().prompt("Earlier.").reply().save(tmp_path)
    touched = Transcript().wait(3600).prompt("Only touched since.").reply().wait(90_000).add("pr-link").save(tmp_path)
    settle()
    first = story("last", tmp_path)
    assert first["session"]["first_prompt"] == "The latest." and sorted(files_read) == sorted(
        map(str, [latest, touched])
    )
    run("scan", tmp_path)
    assert story("last", tmp_path) == first


def test_a_named_session_is_read_with_its_capture_and_with_what_cannot_be_told_from_its_ends(tmp_path, files_read):
    shutil.copytree(LOST, tmp_path / "lost")
    other = Transcript().prompt("Another.").reply().save(tmp_path)
    (tmp_path / "packed.gz").write_bytes(
        gzip.compress(Transcript().prompt("Packed.").save(tmp_path / ".git").read_bytes())
    )
    settle()
    first = story(SESSION[:8], tmp_path)
    assert str(other) not in files_read and str(tmp_path / "packed.gz") in files_read
    whole = forensics.show(SESSION, forensics.scan(tmp_path))
    assert first["session"]["formats"] == list(whole.session.formats) and len(first["session"]["formats"]) > 1
    assert [finding["id"] for finding in first["findings"]] == [finding.id for finding in whole.findings] != []
    assert story(SESSION[:8], tmp_path) == first


def test_the_files_chosen_for_any_sample_are_all_those_that_a_whole_scan_joins(warm_index):
    from forensics.scanning.focus import Focus
    from forensics.scanning.plan import Plan
    from forensics.scanning.scan import workings_of
    from forensics.store.index import Index

    workings = workings_of(forensics.scan(SAMPLES))
    unread = Plan(workings.discovery, [], Index(enabled=False)).ties
    for session, unit in list(workings.unit_of_session.items())[::3]:
        chosen = {source.name for source in Focus(session, unread).likely_files()}
        has_a_side_record = any(workings.ties[source].moments for source in unit)  # then everything is read
        assert has_a_side_record or {source.name for source in unit} <= chosen, session


def test_evidence_of_the_latest_session_is_of_its_one_finding(tmp_path, files_read):
    shutil.copy(transcript_of(LOST), tmp_path)
    earlier = Transcript().prompt("Earlier.").reply().save(tmp_path)
    run("evidence", "last", tmp_path, "--out", "bundle")
    assert "message-lost" in run("verify", "bundle").out and str(earlier) not in files_read
    assert "has no finding" in run("evidence", earlier.stem, tmp_path, "--out", "none", code=2).err


def test_a_zip_of_too_many_files_is_refused_before_any_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr("forensics.sources.limits.FILES_IN_AN_ARCHIVE", 2)
    with zipfile.ZipFile(tmp_path / "many.zip", "w") as archive:
        for number in range(3):
            archive.write(transcript_of(LOST), f"{number}.jsonl")
    assert "It holds over 2 files" in run("scan", tmp_path / "many.zip", code=2).err
