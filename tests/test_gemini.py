"""Gemini CLI: its chats, old and new, and its stream."""

import json
import shutil

import pytest
from helpers import SAMPLES, only, read, write

import forensics

pytestmark = pytest.mark.usefixtures("warm_index")

HEALTHY = SAMPLES / "tool-result-missing/silent/gemini-healthy"
STOPPED = SAMPLES / "tool-result-missing/silent/gemini-stopped/chat.jsonl"
STORY = "SELECT text FROM messages UNION ALL SELECT target || ': ' || outcome FROM tool_calls ORDER BY ALL"
QUOTA = "[API Error: You have exhausted your daily quota on this model.]"


def story(path):
    return forensics.sql(STORY, path).to_series().to_list()


@pytest.mark.parametrize("name", ["chat.jsonl", "stdout.jsonl", ""])
def test_a_prompt_and_a_call_count_once_however_often_they_are_written(name):
    assert story(HEALTHY / name) == ["Run the short migration.", "bash migrate.sh 2: ok"]


def test_an_older_chat_is_one_object_with_no_responses_of_the_user(tmp_path):
    header, *records = read(HEALTHY / "chat.jsonl")
    kept = {r["id"]: r for r in records if "id" in r and "functionResponse" not in json.dumps(r["content"])}
    (tmp_path / "session.json").write_text(json.dumps(header | {"messages": list(kept.values())}, indent=2))
    assert story(tmp_path) == story(HEALTHY)


def test_a_chat_that_leaves_its_calls_out_is_no_loop(tmp_path):
    header = read(HEALTHY / "chat.jsonl")[0]
    messages = [{"type": "user", "content": "Ship it."}, *({"type": "gemini", "content": "Next step."},) * 12]
    messages = [message | {"id": f"m{n}", "timestamp": header["startTime"]} for n, message in enumerate(messages)]
    (tmp_path / "session.json").write_text(json.dumps(header | {"messages": messages}, indent=2))
    scan = forensics.scan(tmp_path)
    assert scan.findings == []
    assert forensics.sql("SELECT list_contains(shows, 'tools') FROM logs", scan).rows() == [(False,)]


def test_a_stopped_command_is_not_the_success_that_it_is_stored_as():
    assert "bash migrate.sh 17: aborted" in story(STOPPED)


def test_a_command_that_finished_though_the_model_was_told_that_its_result_was_lost(tmp_path):
    chat = tmp_path / "chat.jsonl"
    chat.write_bytes(STOPPED.read_bytes().replace(b"Command was cancelled by user", b"Output: migrated"))
    finding = only(forensics.scan(chat).findings)
    assert (finding.rule, finding.severity) == ("tool-result-missing", "high")


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("chat.jsonl", {"id": "e", "type": "error", "content": QUOTA}),
        ("stdout.jsonl", {"type": "result", "status": "error", "error": {"type": "Error", "message": QUOTA}}),
    ],
)
def test_an_api_error_cuts_the_turn_off(name, ending, tmp_path):
    records = [*read(HEALTHY / name)[:-2], ending | {"timestamp": "2026-12-25T11:04:06Z"}]
    scan = forensics.scan(write(tmp_path / name, records))
    assert only(scan.findings).cause == "limit" and QUOTA in only(scan.findings).summary
    forensics.write_evidence(scan, scan.findings[0], tmp_path / "out")
    assert "github.com/google-gemini/gemini-cli" in (tmp_path / "out/issue.md").read_text(encoding="utf-8")


def test_an_unknown_role_is_counted(tmp_path):
    stream = (HEALTHY / "stdout.jsonl").read_bytes().replace(b'"role":"user"', b'"role":"guest"')
    (tmp_path / "stdout.jsonl").write_bytes(stream)
    assert forensics.scan(tmp_path).stats.unknown == {"guest": 1}


def test_with_no_path_the_chats_are_found(home):
    shutil.copytree(STOPPED.parent, home / ".gemini/tmp/demo/chats")
    assert forensics.scan().stats.formats == {"gemini-chat": 1}
