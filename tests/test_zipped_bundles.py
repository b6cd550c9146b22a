import shutil
import zipfile
from dataclasses import replace

import pytest
from helpers import LOST, only, run, scan_json

import forensics

pytestmark = pytest.mark.usefixtures("warm_index")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    path = tmp_path_factory.mktemp("made") / "lost.zip"
    scan = forensics.scan(LOST, select=["message-lost"])
    forensics.write_evidence(scan, only(scan.findings), path)
    return path


def members(path):
    with zipfile.ZipFile(path) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def zip_of(path, entries):
    with zipfile.ZipFile(path, "w") as zipped:
        for name, content in entries:
            zipped.writestr(name, content)
    return path


def test_a_zip_holds_what_the_folder_does_and_the_issue_lies_beside_it(tmp_path):
    id = only(forensics.scan(LOST, select=["message-lost"]).findings).id
    done = run("evidence", id, LOST, "--out", tmp_path / "new/lost.zip")
    assert done.out.split() == [str(tmp_path / "new/lost.zip"), str(tmp_path / "new/lost.md")]
    run("evidence", id, LOST, "--out", tmp_path / "folder")
    files = members(tmp_path / "new/lost.zip")
    assert sorted(files) == sorted(
        path.relative_to(tmp_path / "folder").as_posix() for path in (tmp_path / "folder").rglob("*") if path.is_file()
    )
    assert (tmp_path / "new/lost.md").read_bytes() == files["issue.md"] == (tmp_path / "folder/issue.md").read_bytes()
    (tmp_path / "new/lost.md").write_text("Edited.")
    assert "proven  message-lost" in run("verify", tmp_path / "new/lost.zip").out


@pytest.mark.parametrize("name", ["lost.zip", "lost.md"])
def test_neither_file_is_ever_replaced(name, tmp_path):
    (tmp_path / name).write_text("Mine.")
    assert f"{name} already exists" in run("evidence", "zz", LOST, "--out", tmp_path / "lost.zip", code=2).err
    assert only(tmp_path.iterdir()).read_text() == "Mine."


def test_a_folder_that_was_zipped_by_hand_verifies(made, tmp_path):
    entries = [(f"evidence/{name}", content) for name, content in members(made).items()]
    litter = [("__MACOSX/evidence/._issue.md", "x"), ("evidence/.DS_Store", "x")]
    assert "OK" in run("verify", zip_of(tmp_path / "by-hand.zip", entries + litter)).out


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("notes.txt", "notes.txt has been added"),
        ("issue.md", "issue.md is in the zip twice"),
        ("../notes.txt", "points outside the bundle"),
        ("issue.md/notes.txt", "cannot be expanded"),
    ],
)
def test_a_zip_with_another_entry_fails(name, message, made, tmp_path):
    assert message in run("verify", zip_of(tmp_path / "a.zip", [*members(made).items(), (name, "x")]), code=1).out


def test_what_is_no_whole_bundle_is_named_for_what_it_is(made, tmp_path):
    (tmp_path / "half.zip").write_bytes(made.read_bytes()[:2000])
    assert "archive cannot be read" in run("verify", tmp_path / "half.zip", code=1).out
    assert "it has no manifest.json" in run("verify", zip_of(tmp_path / "other.zip", [("a.txt", "x")]), code=2).err
    assert "neither a zip nor a folder" in run("verify", made.with_suffix(".md"), code=2).err
    assert "No such file" in run("verify", tmp_path / "absent.zip", code=2).err


def test_a_scan_skips_a_zipped_bundle_unless_it_is_named(made, tmp_path):
    shutil.copytree(LOST, tmp_path / "logs")
    before = scan_json(tmp_path)
    shutil.copytree(made.parent, tmp_path, dirs_exist_ok=True)
    after = scan_json(tmp_path)
    assert (after["findings"], after["problems"]) == (before["findings"], [])
    assert "message-lost" in {finding["rule"] for finding in scan_json(tmp_path / made.name)["findings"]}


def test_an_old_bundle_is_intact_when_todays_rules_no_longer_make_its_finding(made, monkeypatch):
    today = forensics.rules()
    stricter = replace(today["message-lost"], sql=today["message-lost"].sql + " AND false")
    monkeypatch.setattr("forensics.scanning.options.load_rules", lambda _: today | {stricter.name: stricter})
    out = run("verify", made, code=3).out
    assert "INTACT" in out and "do not find the proven message-lost finding" in out
