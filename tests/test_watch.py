import json
import os
import queue
import signal
import sys
import threading
from unittest import mock

import pytest
from constructed import busy
from helpers import IGNORED, LOST, REJECTED, SAMPLES, only, posix_only, start, transcript_of, wait_for

from forensics.scanning import changes
from forensics.scanning import watch as watching
from forensics.scanning.options import Options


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


def news_after(write, folder):
    updates = watching.watch([str(folder)], Options(select=["message-lost", "interrupt-ignored"]))
    try:
        next(updates)
        write()
        return wait_for(lambda: next(updates)[1])
    finally:
        updates.close()


def _closed_by_t3(folder):
    lines = (SAMPLES / "message-lost/fires/t3-code-v2-constructed/events.thread.log").read_text().splitlines(True)
    closed = next(number for number, line in enumerate(lines) if "query.close" in line)
    (folder / "events.thread.log").write_text("".join(lines[: closed + 1]))


def _queued():
    return busy().queue("enqueue", "Use staging.")


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: _queued().add("cost-state").save(folder),
        lambda folder: _queued().prompt("[Request interrupted by user]", interruptedByShutdown=True).save(folder),
        _closed_by_t3,
    ],
    ids=["exit", "shutdown", "closed by the host"],
)
def test_it_speaks_up_when_a_process_has_ended_with_a_message_queued(write, tmp_path):
    finding = only(news_after(lambda: write(tmp_path), tmp_path))
    assert (finding.rule, finding.severity, finding.confidence) == ("message-lost", "medium", "suspected")


def test_a_change_reads_its_own_session_and_no_other(tmp_path, monkeypatch):
    for _ in range(5):
        busy().save(tmp_path)
    live, scans = _queued(), mock.Mock(side_effect=watching.run_scan)
    path = live.save(tmp_path)
    monkeypatch.setattr(watching, "run_scan", scans)
    assert news_after(lambda: live.resume().save(tmp_path), tmp_path)
    assert {tuple(call.args[0]) for call in scans.call_args_list[1:]} == {(str(path),)}


def test_a_file_system_that_sends_no_notifications_is_listed(tmp_path, monkeypatch):
    def silence(*_, stop_event, **__):
        while not stop_event.wait(0.01):
            yield ()

    monkeypatch.setattr(changes.watchfiles, "watch", silence)
    monkeypatch.setattr(changes, "SECONDS_BETWEEN_LISTINGS", 0.1)
    assert news_after(lambda: _queued().resume().save(tmp_path / "new"), tmp_path)


@posix_only
def test_it_ends_when_its_pipe_closes_even_with_nothing_to_print(tmp_path):
    with start("watch", tmp_path) as watcher:
        watcher.stderr.readline()
        watcher.stdout.close()
        assert (watcher.wait(30), watcher.stderr.read()) == (0, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for notify-send")
@pytest.mark.parametrize("has_desktop", [True, False])
def test_a_notification_names_the_fault_and_holds_no_log_text(has_desktop, tmp_path, home):
    os.mkfifo(home / "notified")
    if has_desktop:
        (home / "notify-send").write_text('#!/bin/sh\necho "$*" > "$HOME/notified"\n')
        (home / "notify-send").chmod(0o700)
    environment = os.environ | {"PATH": str(home)}
    with start("watch", tmp_path, "--notify", env=environment) as watcher:
        watcher.stderr.readline()
        _queued().resume().save(tmp_path)
        printed = watcher.stdout.readline().decode()
        said = (home / "notified").read_text() if has_desktop else watcher.stderr.readline().decode()
        watcher.terminate()
    assert "message-lost" in printed and "staging" not in said
    assert ("-- A message did not reach" if has_desktop else "No desktop notification") in said
