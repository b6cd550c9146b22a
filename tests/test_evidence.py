import json
import re
import shutil
from datetime import datetime
from itertools import cycle
from pathlib import Path

import pytest
from constructed import CASES, Transcript, busy
from helpers import (
    IGNORED,
    LOST,
    LOST_TEXT,
    REJECTED,
    ROOT,
    SAMPLES,
    all_in_ci,
    only,
    read,
    run,
    slow_property,
    transcript_of,
    write,
)
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import forensics
from forensics.bug_report.write import find
from forensics.redaction.allowed import VALUE_PATHS

pytestmark = pytest.mark.usefixtures("warm_index")

FAULTS = sorted(SAMPLES.glob("*/fires/*/"))


def bundle(paths, rule, folder, **options):
    scan = forensics.scan(paths, select=[rule])
    forensics.write_evidence(scan, scan.findings[0], folder, **options)
    return scan.findings[0]


def contents(folder):
    return "".join(f"{path.name}\n{path.read_text(encoding='utf-8')}" for path in folder.rglob("*") if path.is_file())


def issue(folder):
    return (folder / "issue.md").read_text(encoding="utf-8")


def check_zipped_bundle(scan, finding, folder):
    forensics.write_evidence(scan, finding, folder / "made.zip")
    shutil.unpack_archive(folder / "made.zip", folder / "out")
    private = ["HERON", "migrate.sh", "/home/dev", "make deploy", "Audit", str(folder), "sample_logs"]
    assert [word for word in [*private, finding.session_id] if word in contents(folder / "out")] == []
    prose = [line for line in issue(folder / "out").splitlines() if not re.match(r"    [^#]", line)]
    assert [line for line in prose if re.search(r"(text|id|value|key|path)-\d", line)] == []
    assert (folder / "made.zip").stat().st_size < 30_000
    out = run("verify", (folder / "made.zip").rename(folder / "moved.zip")).out
    assert (
        f"{finding.severity}  {finding.confidence}  {finding.rule}" in out
        and "not show that the log is authentic" in out
    )


@pytest.mark.parametrize(
    "case",
    [*all_in_ci(FAULTS, one_for_each=lambda fault: fault.parts[-3]), *CASES],
    ids=lambda case: "/".join(getattr(case, "parts", [case])[-3:]),
)
def test_every_rules_bundle_is_private_and_verifies_as_a_zip(case, tmp_path):
    rule, paths = (case, CASES[case][0](tmp_path / "logs")) if case in CASES else (case.parts[-3], case)
    scan = forensics.scan(paths, select=[rule])
    check_zipped_bundle(scan, scan.findings[0], tmp_path)


def test_so_does_that_of_each_engine_that_shows_a_rule_only_in_another_rules_sample(tmp_path):
    assert {case.parts[-3] for case in FAULTS} | set(CASES) == set(forensics.rules())
    scan = forensics.scan(SAMPLES, select=["all"])
    own = {(f.rule, f.engine) for f in scan.findings if Path(f.evidence[0].path).is_relative_to(SAMPLES / f.rule)}
    others = {(f.rule, f.engine): f for f in scan.findings if (f.rule, f.engine) not in own}
    assert others
    for finding in others.values():
        check_zipped_bundle(scan, finding, tmp_path / finding.id)


def test_the_excerpt_is_short_and_unbroken_and_can_be_widened(tmp_path):
    def kept(folder, **options):
        bundle(transcript_of(LOST), "message-lost", folder, **options)
        excerpt = only(json.loads((folder / "manifest.json").read_text())["excerpts"])
        span = only(excerpt["runs"])
        originals = read(transcript_of(LOST))[span["from"]["line"] - 1 : span["to"]["line"]]
        assert [record["type"] for record in read(folder / excerpt["file"])] == [record["type"] for record in originals]
        return span["from"]["line"]

    assert 3 < kept(tmp_path / "short") < 17
    assert kept(tmp_path / "wide", include_lines=["3-5"]) == 3


def test_a_changed_byte_in_any_file_fails(tmp_path):
    bundle(LOST, "message-lost", tmp_path)
    for path in [path for path in tmp_path.rglob("*") if path.is_file()]:
        original = path.read_bytes()
        middle = len(original) // 2
        path.write_bytes(original[:middle] + bytes([original[middle] ^ 1]) + original[middle + 1 :])
        assert path.name in run("verify", tmp_path, code=1).out
        path.write_bytes(original)
    assert "OK" in run("verify", tmp_path).out


def test_matching_hashes_do_not_pass_an_excerpt_that_lacks_the_fault(tmp_path):
    from forensics.bundle.manifest import checksums, sha256

    bundle(transcript_of(LOST), "message-lost", tmp_path)
    excerpt, manifest = only((tmp_path / "excerpt").iterdir()), json.loads((tmp_path / "manifest.json").read_text())
    write(excerpt, [record for record in read(excerpt) if record["type"] != "queue-operation"])
    manifest["sha256"][f"excerpt/{excerpt.name}"] = sha256(excerpt)
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    hashes = manifest["sha256"] | {"manifest.json": sha256(tmp_path / "manifest.json")}
    (tmp_path / "SHA256SUMS").write_bytes(checksums(hashes))
    assert "does not give the proven message-lost finding" in run("verify", tmp_path, code=1).out


def plant(value, secret, number):
    """Adds the secret as a key, as a value, and to every string that the rule can do without."""
    if isinstance(value, list):
        return [*(plant(item, secret, number) for item in value), secret, number]
    if not isinstance(value, dict):
        return value
    planted = {key: plant(item, secret, number) for key, item in value.items()}
    for key in ("content", "text", "command", "cwd", "description", "model", "version", "name", "entrypoint"):
        if isinstance(planted.get(key), str):
            planted[key] += secret
    for key in ("uuid", "parentUuid", "sessionId", "session_id", "id", "tool_use_id", "request_id", "task_id"):
        if isinstance(planted.get(key), str):
            planted[key] = secret + planted[key]
    nested = {secret: [secret, {"type": secret, "code": number}], "timestamp": secret}
    return {secret: number, "label": secret, "unheard_of": nested, "output": nested, "status": secret} | planted


@slow_property(examples=6)
@given(
    secret=st.from_regex(r"(|sk-|/|<status>|\n|\[|API Error: )Zq[A-Za-z0-9]{10}", fullmatch=True),
    number=st.integers(10**14, 10**15 - 1),
    source=st.sampled_from([REJECTED / "capture.jsonl", REJECTED / "stdout.jsonl"]),
)
def test_no_secret_survives_wherever_it_is_planted(secret, number, source, tmp_path_factory):
    folder, core = tmp_path_factory.mktemp("planted"), secret[-12:]
    rows = [plant(row, secret, number) for row in read(source)]
    log = write(folder / core / f"{core}.jsonl", rows)
    write(folder / core / "transcript.jsonl", [plant(row, secret, number) for row in read(transcript_of(REJECTED))])
    bundle(log.parent, "tool-ran-but-rejected", folder / "out", include_lines=["1-99", "transcript.jsonl:1-99"])
    scan = forensics.scan(log.parent)
    forensics.write_report(scan, folder / "out/report.html", redact=True)
    text = contents(folder / "out")
    assert log.read_text().count(core) > 100
    assert core not in text and str(number) not in text


TYPED_INTO = {"input", "arguments", "args", "rawInput", "toolUseResult", "tool_use_result", "response", "result"}


def fill_in(value, form):
    """Adds a form, as a person may have typed it, to every tool's input and result and to every answer."""
    if isinstance(value, list):
        return [fill_in(item, form) for item in value]
    if not isinstance(value, dict):
        return value
    filled = {key: fill_in(item, form) for key, item in value.items()}
    return filled | {key: form | filled[key] for key in TYPED_INTO if isinstance(filled.get(key), dict)}


@slow_property(examples=6)
@given(
    number=st.integers(7_391_846_205, 10**13) | st.integers(739_184_620, 10**9).map(lambda n: n + 0.5),
    date=st.datetimes(datetime(1930, 1, 1), datetime(1965, 7, 9)).map(lambda date: f"{date:%Y-%m-%dT%H:%M:%S}Z"),
    version=st.from_regex(r"[6-9][0-9]{2}\.[0-9]{3}\.[0-9]{4}", fullmatch=True),
    sample=st.sampled_from(["steer-then-stop-and-close", "codex", "pi", "acp-killed-and-loaded"]),
)
def test_no_typed_number_or_date_survives_under_a_key_that_an_engine_uses(
    number, date, version, sample, tmp_path_factory
):
    folder, typed = tmp_path_factory.mktemp("typed"), [number, date, version]
    # A tool's time-out is the one number that is kept in an input. The model chooses it, and a rule reads it.
    keys = {path[-1] for path in VALUE_PATHS} - {"timeout", "type"}
    form = dict.fromkeys(keys, typed) | {"content": dict(zip(sorted(keys), cycle(typed)))}
    form["data"] = {"msg": {"code": number}, "usage": {"input_tokens": number}, "timestamp": date}
    rows = [fill_in(row, form) for row in read(SAMPLES / "message-lost/fires" / sample / "capture.jsonl")]
    log = write(folder / "logs/capture.jsonl", rows)
    bundle(log, "message-lost", folder / "out", include_lines=[f"1-{len(rows)}"])
    forensics.write_report(forensics.scan(log), folder / "out/report.html", redact=True)
    assert log.read_text().count(date) > 50
    text = contents(folder / "out")
    assert [value for value in (str(int(number)), date[:19], version) if value in text] == []


def test_keep_text_keeps_prose_masks_secrets_and_warns(tmp_path):
    secrets = ["sk-ant-api03-" + "a1" * 20, "ghp_" + "B2" * 18, "hunter2", "s3cr3t", "alice"]
    text = "Use {} or {} <img src=x> password={} postgres://app:{}@db /Users/{}/app".format(*secrets)
    log = busy().queue("enqueue", text).result().wait(60).resume().save(tmp_path)
    done = run("evidence", only(forensics.scan(log).findings).id, log, "--out", tmp_path / "out", "--keep-text")
    assert "Warning" in done.err and "make deploy" in contents(tmp_path / "out")
    assert [secret for secret in secrets if secret in contents(tmp_path / "out")] == []
    rendered = MarkdownIt("commonmark").render(issue(tmp_path / "out"))
    assert "&lt;img src=x&gt;" in rendered and "<img" not in rendered


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASS=Zq1hunter STRIPE_KEY='Zq1hunter'",
        "curl -s -u admin:Zq1hunter x; mysql -u root -pZq1hunter",
        '{"name": "API_TOKEN", "value": "Zq1hunter"} <password>Zq1hunter</password>',
        "Authorization: Bearer Zq1hunter https://app:a@Zq1hunter@db",
        "-----BEGIN PGP PRIVATE KEY BLOCK-----\nZq1hunter",
    ],
)
def test_keep_text_masks_secrets_by_their_setting(text, tmp_path):
    log = busy().queue("enqueue", f"Use {text}").result(argv=["--api-key", "Zq1hunter"]).wait(60).resume()
    bundle(log.save(tmp_path), "message-lost", tmp_path / "out", keep_text=True)
    assert "Zq1hunter" not in contents(tmp_path / "out")


def test_keep_text_keeps_no_other_sessions_text(tmp_path):
    log, other = busy().queue("enqueue", "Mine."), Transcript().prompt("Another project's.")
    log.records += other.records
    bundle(log.result().wait(60).resume().save(tmp_path), "message-lost", tmp_path / "out", keep_text=True)
    assert "Mine." in contents(tmp_path / "out") and "Another project" not in contents(tmp_path / "out")


def test_nothing_is_written_when_the_finding_does_not_survive(tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/heron.sql").write_text("""/*
title = "Heron"\nseverity = "low"\nsummary = "Heron."\n*/
SELECT session_id, message_id AS subject, 'proven' AS confidence, [cite('said', queued)] AS evidence
FROM messages WHERE text LIKE '%HERON%'""")
    scan = forensics.scan(LOST, rules=tmp_path / "rules", select=["heron"])
    with pytest.raises(forensics.ForensicsError, match=r"Nothing was written.*--keep-text"):
        forensics.write_evidence(scan, scan.findings[0], tmp_path / "out")
    assert not (tmp_path / "out").exists()
    forensics.write_evidence(scan, scan.findings[0], tmp_path / "out", keep_text=True)
    shutil.rmtree(tmp_path / "rules")
    assert "heron" in run("verify", tmp_path / "out").out and LOST_TEXT in contents(tmp_path / "out")


def test_a_wrong_id_or_a_used_folder_is_refused(tmp_path):
    assert "No finding's id begins with 'zz'" in run("evidence", "zz", LOST, "--out", tmp_path / "a", code=2).err
    assert re.search(
        r"\d findings begin with", run("evidence", _shared_prefix(), SAMPLES, "--out", tmp_path / "a", code=2).err
    )
    (tmp_path / "mine.txt").write_text("mine")
    assert "not an empty folder" in run("evidence", "zz", LOST, "--out", tmp_path, code=2).err


def _shared_prefix():
    firsts = [finding.id[0] for finding in forensics.scan(SAMPLES).findings]
    return max(firsts, key=firsts.count)


def test_what_format_1_stored_still_opens(tmp_path):
    stored = ROOT / "tests/stored"
    assert "proven  message-lost" in run("verify", stored / "bundle-1").out
    bundle(IGNORED, "interrupt-ignored", tmp_path, reproduction=stored / "reproduction-1")
    assert "By bisection, the first release with the fault is 2.1.210" in issue(tmp_path)
    assert re.search(r"### Last Working Version\s+2\.1\.209", issue(tmp_path))
    assert "| 2.1.227 | fault: Stop right after the prompt | 3 / 3 | 0 / 3 |" in issue(tmp_path)


def test_every_finding_of_the_stored_baseline_is_still_found_and_still_hidden():
    baseline = ROOT / "tests/stored/baseline-1.json"
    stored = json.loads(baseline.read_bytes())["findings"]
    scan = forensics.scan(SAMPLES, select=["all"])
    for entry in stored:
        assert find(scan, entry["id"]).rule == entry["rule"]
    hidden = forensics.scan(SAMPLES, select=["all"], baseline=baseline).stats.findings_suppressed
    assert hidden == len(stored) > 0
