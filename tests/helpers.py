"""Ways to run the product, and to read and write logs."""

import io
import json
import os
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import psutil
import pytest
from hypothesis import settings

import forensics
from forensics.__main__ import main

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "sample_logs"
STORED = ROOT / "tests/stored"
STORIES = sorted(path for path in SAMPLES.glob("*/*/*") if path.is_dir())
COMMAND = [sys.executable, "-m", "forensics"]
TESTS_EVERYTHING = bool(os.environ.get("FORENSICS_TEST_EVERYTHING"))
"""As in CI: no test is skipped, and the slow ones get all their inputs."""

LOST = SAMPLES / "message-lost/fires/steer-then-stop-and-close"
REJECTED = SAMPLES / "tool-ran-but-rejected/fires/stop-while-running"
IGNORED = SAMPLES / "interrupt-ignored/fires/stop-right-after-send"
SLOW = SAMPLES / "steer-delayed/fires/waits-for-the-tool"
HOSTILE = SAMPLES / "fabricated-user-turn/silent/hostile-talk-about-faults"
LOST_TEXT = "Also remember the ticket number: HERON-4417."


def run(*arguments, stdin=None, code=0, in_a_process=False, **options):
    """In this process, unless the test is about a process: its input, its environment or its children."""
    arguments = list(map(str, arguments))
    if in_a_process or stdin is not None or options or arguments[:1] in (["record"], ["reproduce"]):
        done = subprocess.run([*COMMAND, *arguments], input=stdin, capture_output=True, timeout=120, **options)
    else:
        done = _run_here(arguments)
    done.out, done.err = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.err and "This is a bug" not in done.err, done.err
    assert done.returncode == code, done.out + done.err
    return done


def _run_here(arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    streams = mock.patch.multiple(sys, argv=["forensics", *arguments], stdout=out, stderr=err)
    signals = mock.patch("forensics.__main__.exit_on_signal", nullcontext)  # it would leave this process deaf to Ctrl-C
    with streams, signals, pytest.raises(SystemExit) as exit:
        main()
    return subprocess.CompletedProcess(arguments, exit.value.code or 0, out.buffer.getvalue(), err.buffer.getvalue())


def start(*arguments, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **(pipes | options))


def scan_json(*arguments, **options):
    return json.loads(run("scan", *arguments, "--format", "json", **options).out)


def found(paths, rule, **options):
    """Without the index, for whose sake a scan runs every default rule."""
    return forensics.scan(paths, select=[rule], cache=False, **options).findings


def severities(log, rule, folder):
    return [finding.severity for finding in found(log.save(folder), rule)]


def only(items):
    (item,) = items
    return item


def lines_of(finding):
    return [step.line for step in finding.evidence]


def story_name(story):
    return story.relative_to(SAMPLES).as_posix()


def transcript_of(sample):
    return only((sample / "transcript").glob("*.jsonl"))


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def settle():
    """A file that changed within the last tick of the clock is never cached."""
    time.sleep(0.05)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def has_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def slow_property(examples):
    """For a property whose every example takes several scans."""
    return settings(max_examples=examples if TESTS_EVERYTHING else 2)


def all_in_ci(cases, one_for_each=lambda case: None):
    """Elsewhere the last case, or the last of each kind."""
    return list(cases if TESTS_EVERYTHING else {one_for_each(case): case for case in cases}.values())


def skip_for_lack_of(what):
    if TESTS_EVERYTHING:
        pytest.fail(f"This test needs {what}.")
    pytest.skip(f"This test needs {what}.")


posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")
