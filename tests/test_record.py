import json
import os
import signal
import sys

import psutil
import pytest
from helpers import IGNORED, SAMPLES, found, has_gone, only, posix_only, read, run, start, wait_for

pytestmark = posix_only

ECHO = "import os\nwhile data := os.read(0, 1 << 20): os.write(1, data)\nos.write(2, b'bye'); raise SystemExit(7)"
REPLAY = """
import json, sys
for row in map(json.loads, open(sys.argv[1])):
    if row["dir"] == "stdin": sys.stdin.readline()
    if row["dir"] == "stdout": print(json.dumps(row["msg"]), flush=True)
"""


def python(code, *arguments):
    return ["--", sys.executable, "-c", code, *arguments]


def test_every_byte_and_the_exit_code_pass_through(tmp_path):
    data = b'{"a": 1}\nnot json \xff\n' + b'{"big": "' + b"x" * 3_000_000 + b'"}\n{"cut'
    done = start("record", "--out", tmp_path / "c", "--label", "my-host", *python(ECHO))
    assert (*done.communicate(data), done.returncode) == (data, b"bye", 7)
    rows = read(tmp_path / "c")
    assert (rows[0]["msg"]["label"], rows[0]["msg"]["argv"][1:]) == ("my-host", ["-c", ECHO])
    for direction in ("stdin", "stdout"):
        messages = [row["msg"] for row in rows if row["dir"] == direction]
        assert messages == [{"a": 1}, "not json \ufffd", {"big": "x" * 3_000_000}, '{"cut']
    assert rows[-1]["msg"] == {"event": "exit", "code": 7}
    assert (tmp_path / "c").stat().st_mode & 0o077 == 0


def test_one_write_arrives_as_one_read_without_waiting_for_a_newline(tmp_path):
    with start("record", "--out", tmp_path / "c", *python("import os; print(os.read(0, 999))"), bufsize=0) as process:
        process.stdin.write(b"{}\n{}\n{")
        assert process.stdout.readline() == b"b'{}\\n{}\\n{'\n"


@pytest.mark.parametrize(
    ("sample", "rule"), [(IGNORED, "interrupt-ignored"), (SAMPLES / "message-lost/fires/codex", "message-lost")]
)
def test_a_capture_proves_the_fault(sample, rule, tmp_path):
    with start("record", "--out", tmp_path / "c", *python(REPLAY, sample / "capture.jsonl"), bufsize=0) as process:
        pending = b""
        for row in read(sample / "capture.jsonl"):
            if row["dir"] == "stdin":
                pending += json.dumps(row["msg"]).encode() + b"\n"
            elif row["dir"] == "stdout":
                process.stdin.write(pending)
                pending = b""
                process.stdout.readline()
    assert only(found(tmp_path / "c", rule)).confidence == "proven"


SLEEPER = "import os, signal, time; signal.signal(2, signal.SIG_DFL); print(os.getpid(), flush=True); time.sleep(60)"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_forwarded_logged_and_mirrored(number, tmp_path):
    with start("record", "--out", tmp_path / "c", *python(SLEEPER)) as process:
        process.stdout.readline()
        process.send_signal(number)
        assert (process.wait(), process.stderr.read()) == (-number, b"")
    assert {"event": "signal", "signal": number.name} in [row["msg"] for row in read(tmp_path / "c")]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can do this")
def test_the_engine_dies_with_a_killed_wrapper(tmp_path):
    with start("record", "--out", tmp_path / "c", *python(SLEEPER)) as process:
        engine = psutil.Process(int(process.stdout.readline()))
        process.kill()
    wait_for(lambda: has_gone(engine), seconds=20)
    assert read(tmp_path / "c")[0]["msg"]["event"] == "spawn"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_does_not_harm_the_session():
    done = run("record", "--out", "/dev/full", *python(ECHO), stdin=b"{}\n" * 1000, code=7)
    assert done.stdout == b"{}\n" * 1000 and done.err.count("No space left") == 1


def test_a_capture_is_appended_to_even_after_a_torn_line(tmp_path):
    (tmp_path / "c").write_text('{"ts": "cut')
    run("record", "--out", tmp_path / "c", *python("pass"), stdin=b"")
    first, second, *_ = (tmp_path / "c").read_text().splitlines()
    assert (first, json.loads(second)["msg"]["event"]) == ('{"ts": "cut', "spawn")


def test_a_command_that_cannot_run_is_named(tmp_path):
    assert "Cannot run no-such-engine" in run("record", "--out", tmp_path / "c", "--", "no-such-engine", code=2).err
