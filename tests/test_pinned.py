"""What each sample gives: its findings, each reader's events, and each view's rows."""

from itertools import zip_longest
from pathlib import Path

import pytest
from helpers import ROOT, SAMPLES, STORIES, story_name
from pins import PINNED, as_lines

import forensics

ONE_OF_EACH_FORMAT = {
    "claude-transcript": "message-lost/fires/steer-then-stop-and-close/transcript",
    "claude-stream": "background-work-killed/fires/stop-kills-the-agent/capture.jsonl",
    "claude-debug-log": "tool-ran-but-rejected/fires/debug-log-shows-the-start",
    "claude-diagnostics": "interrupt-ignored/fires/diagnostics-file",
    "codex-app-server": "message-lost/fires/codex/capture.jsonl",
    "codex-rollout": "work-after-cancel/fires/codex/rollout.jsonl",
    "opencode-events": "message-lost/fires/opencode/events.sse",
    "opencode-database": "message-lost/fires/opencode/opencode.db",
    "opencode-export": "message-lost/fires/opencode/export.json",
    "acp-capture": "message-lost/fires/acp-killed-and-loaded/capture.jsonl",
    "opencode-1-events": "tool-result-missing/fires/opencode-1/events.sse",
    "opencode-1-database": "tool-result-missing/fires/opencode-1/opencode.db",
    "opencode-1-export": "tool-result-missing/fires/opencode-1/export.json",
    "opencode-1-storage": "tool-result-missing/silent/opencode-1-stopped/storage",
    "cursor-transcript": "fabricated-user-turn/silent/cursor-transcript-constructed/agent-transcripts",
    "cursor-stream": "tool-result-missing/silent/cursor-command-refused-constructed/stdout.jsonl",
    "cursor-editor": "tool-result-missing/silent/cursor-editor-constructed/state.vscdb",
    "pi-session": "steer-delayed/silent/pi-follow-up/session.jsonl",
    "pi-stream": "message-lost/fires/pi/capture.jsonl",
    "gemini-chat": "tool-result-missing/fires/gemini-resumed-after-sigint/chat.jsonl",
    "gemini-stream": "tool-result-missing/silent/gemini-healthy/stdout.jsonl",
    "t3-provider-log": "message-lost/fires/t3-code-v1/events.thread.log",
    "t3-state": "message-lost/fires/t3-code-v1/state.sqlite",
    "t3-state-v2": "message-lost/fires/t3-v2-database-holds-the-text-constructed/statev2.sqlite",
    "t3-digest": "message-lost/fires/t3-code-digest-constructed/protocol.log",
    "t3-replay": "tool-ran-but-rejected/fires/t3-code-replay-constructed/claude_transcript.ndjson",
}
SIDE_RECORDS = {"debug": "claude-debug-log", "diagnostics.jsonl": "claude-diagnostics"}
"""Alone they hold no session."""
VIEWS = sorted(path.stem for path in (ROOT / "queries/views").glob("[!_]*.sql"))
FOR_THE_VIEWS = [
    SAMPLES / "background-work-killed/fires/stop-kills-the-agent",
    SAMPLES / "steer-delayed/fires/waits-for-the-tool",
    SAMPLES / "message-lost/fires/steer-then-stop-and-close/transcript",
]


def readings_of(story):
    """The ways in which a sample is scanned, by the heading that each has in its expectation."""
    logs = sorted(story.iterdir())
    alone = [log for log in logs if log.name not in SIDE_RECORDS] if len(logs) > 1 else []
    return {"All logs together": story} | {f"{log.name} alone": log for log in alone}


@pytest.fixture(scope="module")
def findings_by_path():
    """One scan judges a path of every sample, and then the index answers the scan of each path by itself."""
    findings = {}
    for one_of_each in zip_longest(*(readings_of(story).values() for story in STORIES)):
        paths = list(filter(None, one_of_each))
        forensics.scan(paths, select=["all"])
        findings |= {path: forensics.scan(path, select=["all"]).findings for path in paths}
    return findings


def as_text(story, findings):
    lines = []
    for finding in findings:
        lines.append(f"  {finding.rule}  {finding.severity}  {finding.confidence}")
        lines += [
            f"    {Path(step.path).relative_to(story).as_posix()}:{step.line or 'row'}  {step.role}"
            for step in finding.evidence
        ]
    return "\n".join(lines or ["  no findings"]) + "\n"


@pytest.mark.parametrize("story", STORIES, ids=story_name)
def test_a_sample_gives_the_findings_that_stand_beside_it(story, findings_by_path, pins):
    parts = (f"{heading}\n{as_text(story, findings_by_path[path])}" for heading, path in readings_of(story).items())
    pins.check(story.with_name(f"{story.name}.expected"), "".join(parts))


@pytest.mark.parametrize("format", ONE_OF_EACH_FORMAT)
def test_a_readers_events(format, pins):
    scan = forensics.scan(SAMPLES / ONE_OF_EACH_FORMAT[format], select=["message-lost"], cache=False)
    assert set(scan.stats.formats) == ({format, "claude-transcript"} if format in SIDE_RECORDS.values() else {format})
    query = """
        SELECT line, kind, time::TIME AS time, * EXCLUDE (
            line, kind, time, event_id, session_id, log_id, source_id, seq, byte_offset, record_id, digest
        )
        FROM events ORDER BY event_id
    """
    pins.check(PINNED / "events" / f"{format}.txt", as_lines(forensics.sql(query, scan)))


@pytest.fixture(scope="module")
def tables():
    of_work = forensics.tables(ROOT / "tests/work_logs", ["checks", "changes"])
    return [*(forensics.tables(sample, VIEWS) for sample in FOR_THE_VIEWS), of_work]


@pytest.mark.parametrize("view", VIEWS)
def test_a_views_rows(view, tables, pins):
    frames = [of_sample[view].drop("session_id") for of_sample in tables if view in of_sample]
    rows = [sorted(as_lines(frame).splitlines(keepends=True)) for frame in frames]
    assert any(rows), "no sample gives this view a row"
    pins.check(PINNED / "views" / f"{view}.txt", "\n".join(map("".join, rows)))
