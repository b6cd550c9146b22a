import json
import queue
import signal
import threading

import pytest
from helpers import IGNORED, LOST, REJECTED, posix_only, start, transcript_of


@posix_only
@pytest.mark.parametrize("named", ["folder", "file"])
def test_each_new_finding_is_printed_once_when_it_is_settled(named, tmp_path):
    lines = transcript_of(LOST).read_bytes().splitlines(keepends=True)
    live, other = tmp_path / "live.jsonl", tmp_path / "other.jsonl"
    live.write_bytes(b"".join(lines[:10]))
    other.write_bytes(b"")
    (tmp_path / "old.jsonl").write_bytes((REJECTED / "capture.jsonl").read_bytes())
    printed = queue.Queue()
    with start("watch", *([tmp_path] if named == "folder" else tmp_path.iterdir()), "--format", "jsonl") as watcher:
        threading.Thread(target=lambda: [printed.put(json.loads(line)) for line in watcher.stdout], daemon=True).start()
        try:
            assert b"Watching 2 sessions" in watcher.stderr.readline()
            live.write_bytes(b"".join(lines[:17]))  # the message is queued, and may yet be read
            other.write_bytes((IGNORED / "capture.jsonl").read_bytes())
            assert printed.get(timeout=60)["rule"] == "interrupt-ignored"
            live.write_bytes(b"".join(lines))
            finding = printed.get(timeout=60)
            assert (finding["rule"], finding["confidence"]) == ("message-lost", "proven")
        finally:
            watcher.send_signal(signal.SIGINT)
        assert (watcher.wait(30), watcher.stderr.read().strip(), printed.empty()) == (130, b"", True)
