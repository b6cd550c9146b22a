"""What the author of a host uses: `--require`, `assert_clean`, the two formats for CI, and the recipe in the manual."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
from constructed import busy
from helpers import IGNORED, LOST, LOST_TEXT, REJECTED, ROOT, SAMPLES, posix_only, run, scan_json, transcript_of, write
from markdown_it import MarkdownIt

import forensics
from forensics.testing import assert_clean

DELIVERED = SAMPLES / "message-lost/silent/folded-into-the-turn"
WITHDRAWN = SAMPLES / "message-lost/silent/withdrawn-by-the-host"
OUTPUT_ALONE = IGNORED / "stdout.jsonl"


def failure_of(*arguments, **options):
    with pytest.raises(AssertionError) as failure:
        assert_clean(*arguments, **options)
    return str(failure.value)


def test_require_fails_a_scan_that_could_not_have_seen_the_fault_and_names_a_log_that_would():
    gate = ("--select", "message-lost", "--fail-on", "low")
    run("scan", OUTPUT_ALONE, *gate)
    said = run("scan", OUTPUT_ALONE, DELIVERED, *gate, "--require", "message-lost", code=1).err
    assert "message-lost could not check 1 of 2 sessions" in said and "forensics record" in said
    run("scan", DELIVERED, *gate, "--require", "message-lost")


def test_require_is_also_in_the_settings_the_json_and_the_api(home):
    (home / "forensics.toml").write_text('require = ["interrupt-*"]\nignore = ["interrupt-ignored"]')
    (reason,) = scan_json(transcript_of(DELIVERED), code=1)["unmet"]
    assert "forensics record" in reason
    assert forensics.scan(transcript_of(DELIVERED), require=["interrupt-ignored"]).unmet == [reason]


def test_require_is_not_met_by_what_was_never_read(tmp_path):
    (tmp_path / "cut.jsonl.gz").write_bytes(b"\x1f\x8b\x08")
    assert "could not be read" in run("scan", DELIVERED, tmp_path, "--require", "message-lost", code=1).err
    assert "no session" in run("scan", DELIVERED, "--require", "message-lost", "--project", "other", code=1).err
    assert "Did you mean message-lost" in run("scan", DELIVERED, "--require", "message-last", code=2).err


def test_a_clean_log_passes_and_leaves_no_index(home):
    assert len(assert_clean(DELIVERED, require="message-lost", delivered=[LOST_TEXT, "ticket"]).sessions) == 1
    assert not (home / "cache").exists()


def test_a_fault_fails_with_its_proof():
    said = failure_of(transcript_of(LOST), delivered="HERON")
    assert said.startswith("The logs are not clean: 1 finding, 1 undelivered message.\n")
    assert f'You sent "{LOST_TEXT}"' in said and ".jsonl:17" in said and "but the session was resumed" in said
    assert len(said.splitlines()) < 20 and "Finding(" not in said and "\x1b" not in said


@pytest.mark.parametrize(
    ("log", "options", "cause"),
    [
        (DELIVERED, {"delivered": ["dropped by the host"]}, "the host never sent it"),
        (WITHDRAWN, {"delivered": ["HERON"]}, "it was withdrawn"),
        (OUTPUT_ALONE, {"require": ["message-lost"], "select": ["message-lost"]}, "could not check 1 of 1"),
        ([], {}, "Nothing was checked"),
        ("no-such-folder", {}, "Nothing was checked. No such file"),
        (".", {}, "Nothing was checked. No logs were found"),
    ],
)
def test_it_fails_for_what_no_finding_shows(log, options, cause):
    assert cause in failure_of(log, **options)


def test_it_fails_for_a_line_that_it_could_not_read(tmp_path):
    lines = transcript_of(DELIVERED).read_text().splitlines(keepends=True)
    (tmp_path / "torn.jsonl").write_text("".join([*lines[:3], '{"type": "user", "mess\n', *lines[3:]]))
    assert "torn.jsonl:4" in failure_of(tmp_path)


def test_a_text_is_found_at_the_end_of_a_long_message(tmp_path):
    assert assert_clean(
        busy().result().reply().send("x" * 30_000 + " the end").reply().save(tmp_path), delivered=["the end"]
    )


@pytest.mark.parametrize("options", [{"require": ["no-such-rule"]}, {"delivered": [""]}, {"fail_on": "grave"}])
def test_a_mistake_in_the_arguments_is_not_the_hosts_failure(options):
    with pytest.raises(forensics.ForensicsError):
        assert_clean(DELIVERED, **options)


@pytest.fixture
def hostile(home):
    text = "100%0A\r\n::error::mine\n```\n</details><img src=x>\n" + "and more " * 20
    return busy().queue("enqueue", text).wait(60).resume().save(home / "logs", "a,b.jsonl")


def test_an_annotation_is_one_line_whatever_the_log_holds(hostile):
    required, annotation, totals = run(
        "scan", hostile, "--format", "github", "--select", "message-lost", "--require", "interrupt-ignored", code=1
    ).out.splitlines()
    assert required.startswith("::error title=A required rule") and totals == "1 finding in 1 session"
    _, command, message = annotation.split("::", 2)
    assert command.startswith("error file=logs/a%2Cb.jsonl,line=5,title=message-lost (high%2C proven)%3A A message")
    assert unquote(message).startswith('You sent "100%0A ') and "\nlogs/a,b.jsonl:5: it was queued" in unquote(message)


def test_a_job_summary_has_findings_first_relative_paths_and_folded_coverage(hostile, home):
    summary = run("scan", hostile, "--format", "markdown").out
    page = MarkdownIt("commonmark").enable("table").render(summary)
    assert page.index("reach the model") < page.index("<details>") < page.index("<table>")
    assert "logs/a,b.jsonl:5" in page and str(home) not in page
    assert page.count("</details>") == 1 and "<img" not in page and ": :error::mine\n```\n" in page


@posix_only
@pytest.mark.parametrize(("steer", "code"), [(DELIVERED, 0), (LOST, 1)], ids=["delivered", "lost"])
def test_the_recipe_in_the_manual(steer, code, home):
    blocks = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL))
    for name in ("test_agent.py", "forensics.toml"):
        (home / name).write_text(blocks[name])
    shutil.copy(ROOT / "tests/replaying_host.py", home / "my_host.py")
    (home / "claude").write_text(f'#!/bin/sh\nexec "{sys.executable}" my_host.py "$@"\n')
    (home / "claude").chmod(0o700)
    environment = os.environ | {
        "PATH": f"{home}:{Path(sys.executable).parent}",
        "RECORDING_STEER": str(steer / "capture.jsonl"),
        "RECORDING_STOP": str(REJECTED / "capture.jsonl"),
        "GITHUB_STEP_SUMMARY": "summary.md",
    }
    commands = re.findall(r"run: ((?:pytest|forensics) .*)", blocks[".github/workflows/agent.yml"])
    tests, annotations, summary = (
        subprocess.run(command, shell=True, env=environment, capture_output=True, text=True) for command in commands
    )
    assert [tests.returncode, annotations.returncode, summary.returncode] == [code] * 3, tests.stdout
    assert f"{2 - code} passed" in tests.stdout and "(1 more hidden)" in annotations.stdout
    for output in (tests.stdout, annotations.stdout, (home / "summary.md").read_text()):
        assert (f'You sent "{LOST_TEXT}"' in output) == bool(code)


def test_a_prompt_that_a_capture_does_not_echo_is_delivered_once_it_is_answered(tmp_path):
    sent = {"type": "user", "message": {"role": "user", "content": "Count the plovers."}}
    init = {"type": "system", "subtype": "init", "session_id": "s", "uuid": "u0", "claude_code_version": "2.1.358"}
    message = {"id": "m1", "role": "assistant", "content": [{"type": "text", "text": "Nine."}]}
    reply = {"type": "assistant", "message": message, "parent_tool_use_id": None, "session_id": "s", "uuid": "u1"}
    frames = [("stdin", sent), ("stdout", init), ("stdout", reply)]
    rows = [{"ts": "2026-12-25T03:55:30.000Z", "dir": direction, "msg": frame} for direction, frame in frames]
    assert_clean(write(tmp_path / "answered", rows), delivered=["plovers"], fail_on="high")
    with pytest.raises(AssertionError, match="Not shown to have reached the model"):
        assert_clean(write(tmp_path / "unanswered", rows[:2]), delivered=["plovers"], fail_on="high")
