"""A zip or a tar is read as the files in it."""

import gzip
import io
import shutil
import tarfile
import tempfile
import zipfile

import pytest
from constructed import Transcript
from helpers import LOST, SAMPLES, found, lines_of, only, run, transcript_of

import forensics
from forensics.sources import limits

LOG = transcript_of(LOST).read_bytes()


def tar_of(members, compression=""):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=f"w:{compression}") as tar:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def zip_of(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in members.items():
            zipped.writestr(name, content)
    return data.getvalue()


def saved(data, folder):
    (folder / "logs").write_bytes(data)
    return folder / "logs"


ARCHIVES = {
    "zip": (zip_of({"a/s.jsonl": LOG, "notes.txt": b"Hello."}), "a/s.jsonl"),
    "tar": (tar_of({"./a/s.jsonl": LOG}), "a/s.jsonl"),
    **{f"tar.{kind}": (tar_of({"s.jsonl": LOG}, kind), "s.jsonl") for kind in ("gz", "bz2", "xz")},
    "a compressed member": (zip_of({"s.gz": gzip.compress(LOG)}), "s.gz"),
    "one inside another": (zip_of({"inner.tar": tar_of({"s.jsonl": LOG})}), "inner.tar!s.jsonl"),
}


@pytest.mark.parametrize(("data", "member"), ARCHIVES.values(), ids=ARCHIVES)
def test_a_member_gives_what_the_plain_file_does_and_is_cited_by_name(data, member, tmp_path):
    archive, plain = saved(data, tmp_path), only(found(transcript_of(LOST), "message-lost"))
    for path in (archive, tmp_path):
        finding = only(found(path, "message-lost"))
        assert (finding.id, finding.confidence, lines_of(finding)) == (plain.id, "proven", lines_of(plain))
        assert {step.path for step in finding.evidence} == {f"{archive}!{member}"}


@pytest.mark.parametrize("sample", ["background-work-killed/fires/stop-kills-the-agent", "message-lost/fires/opencode"])
def test_companion_files_and_databases_are_read_in_an_archive_too(sample, tmp_path):
    def gist(path):
        scan = forensics.scan(path)
        return scan.stats.formats, [(finding.id, finding.summary) for finding in scan.findings]

    assert gist(shutil.make_archive(tmp_path / "logs", "zip", SAMPLES / sample)) == gist(SAMPLES / sample)


def test_a_finding_in_an_archive_can_be_shown_reported_and_bundled(tmp_path):
    archive = saved(zip_of({"s.jsonl": LOG}), tmp_path)
    id = only(found(archive, "message-lost")).id
    assert "HERON-4417" in run("show", id, archive).out
    run("scan", archive, "--report", tmp_path / "report.html")
    run("evidence", id, archive, "--out", tmp_path / "bundle")
    assert "proven  message-lost" in run("verify", tmp_path / "bundle").out


def test_no_name_or_link_leads_out_of_the_temporary_folder_and_nothing_is_left(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    other = Transcript().send("Hello.").reply().save(tmp_path)
    members = {"../../../up": LOG, str(tmp_path / "absolute"): LOG, "link": str(other), "out": str(tmp_path)}
    archive = saved(tar_of(members | {"out/through": LOG}), tmp_path)
    assert run("scan", archive, "--no-cache", "--format", "jsonl").out.count('"message-lost"') == 1
    assert forensics.scan(archive).stats.sessions == 1
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {archive, other}


def test_an_archive_that_is_cut_short_gives_its_whole_members_and_says_so(tmp_path):
    scan = forensics.scan(saved(tar_of({"s.jsonl": LOG, "more": b"x" * 100_000})[:-60_000], tmp_path))
    assert "message-lost" in {finding.rule for finding in scan.findings}
    assert only(scan.problems).kind == "broken-archive"


@pytest.mark.parametrize(("limit", "value"), [("FILES_IN_AN_ARCHIVE", 1), ("most_expanded_bytes", lambda _: 200_000)])
def test_an_archive_past_a_limit_is_a_problem(limit, value, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    scan = forensics.scan([LOST, saved(zip_of({"s.jsonl": LOG, "more": b" " * 300_000}), tmp_path)])
    assert only(scan.problems).kind == "too-large"


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_a_damaged_member_costs_only_itself(kind, tmp_path):
    members = {"a.txt": b"first", "damaged.jsonl": b"{}\n" * 50, "z.jsonl": LOG}
    with zipfile.ZipFile(data := io.BytesIO(), "w") as zipped:
        for name, content in members.items():
            zipped.writestr(name, content)
    whole, damaged = (data.getvalue(), b"{}\n{}") if kind == "zip" else (tar_of(members), b"damaged")
    (tmp_path / "logs").write_bytes(whole.replace(damaged, b"?" * len(damaged), 1))
    scan = forensics.scan(tmp_path / "logs", select=["message-lost"], cache=False)
    assert only(scan.problems).kind == "broken-archive" and only(scan.findings).evidence[0].path.endswith("!z.jsonl")


def test_a_name_at_the_top_of_a_zip_names_its_session(tmp_path):
    folder = SAMPLES / "fabricated-user-turn/silent/cursor-transcript-constructed/agent-transcripts"
    zipped = shutil.make_archive(tmp_path / "logs", "zip", folder)
    in_zip, in_folder = (forensics.sql("SELECT session_id, agent FROM logs", path).rows() for path in (zipped, folder))
    assert len(in_zip) == 2 and set(in_zip) == set(in_folder)
