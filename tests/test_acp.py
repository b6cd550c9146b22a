import pytest
from helpers import SAMPLES, found, only, read, write

import forensics

pytestmark = pytest.mark.usefixtures("warm_index")

KILLED = SAMPLES / "message-lost/fires/acp-killed-and-loaded/capture.jsonl"


class Capture:
    """A capture of one session, a second a frame."""

    def __init__(self, agent="some-agent"):
        self.rows = []
        self.process("spawn")
        self.host(id=0, method="initialize", params={"protocolVersion": 1, "clientCapabilities": {}})
        self.agent(id=0, result={"agentInfo": {"name": agent, "version": "1.2.3"}})

    def row(self, direction, message):
        self.rows.append({"ts": 1_800_000_000 + len(self.rows), "dir": direction, "msg": message})
        return self

    def process(self, event):
        return self.row("process", {"event": event})

    def host(self, **frame):
        return self.row("stdin", frame)

    def agent(self, **frame):
        return self.row("stdout", frame)

    def prompt(self, id, text):
        return self.host(id=id, method="session/prompt", params={"sessionId": "s", "prompt": [{"text": text}]})

    def cancel(self):
        return self.host(method="session/cancel", params={"sessionId": "s"})

    def update(self, kind, /, **fields):
        return self.agent(
            method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": kind, **fields}}
        )

    def say(self, text="Done."):
        return self.update("agent_message_chunk", content={"type": "text", "text": text})

    def call(self, id):
        return self.update("tool_call", toolCallId=id, kind="execute", title="make deploy")

    def result(self, id):
        return self.update("tool_call_update", toolCallId=id, status="completed")

    def end(self, id, reason="end_turn"):
        return self.agent(id=id, result={"stopReason": reason})

    def save(self, folder):
        return write(folder / "capture.jsonl", self.rows)


def rules_of(path):
    return [finding.rule for finding in forensics.scan(path).findings]


def replaying(text):
    rows = read(KILLED)
    only(row for row in rows if "user_message_chunk" in str(row))["msg"]["params"]["update"]["content"]["text"] = text
    return rows


@pytest.mark.parametrize(
    ("history", "confidences"),
    [
        ("Run the long migration.", ["proven"]),
        ("A summary of the session.", ["suspected"]),
        ("Run the long migration. Also remember the ticket number: HERON-4417.", []),
        ("", []),
    ],
)
def test_the_replayed_history_decides_whether_a_prompt_is_lost(history, confidences, tmp_path):
    path = write(tmp_path / "capture.jsonl", replaying(history))
    assert [finding.confidence for finding in found(path, "message-lost")] == confidences


def test_a_cancelled_turn_that_makes_new_calls_is_a_finding(tmp_path):
    capture = Capture().prompt(1, "Deploy.").cancel().call("a").result("a").call("b").result("b").say().end(1)
    assert rules_of(capture.save(tmp_path)) == ["work-after-cancel"]


@pytest.mark.parametrize("old_turn_ends_first", [True, False])
def test_the_work_of_a_prompt_sent_right_behind_a_cancel_is_not_the_cancelled_turns(old_turn_ends_first, tmp_path):
    capture = Capture().prompt(1, "Deploy.").say().cancel().prompt(2, "Test instead.")
    if old_turn_ends_first:
        capture.end(1, "cancelled")
    capture.call("a").result("a").call("b").result("b").say().end(2)
    if not old_turn_ends_first:
        capture.end(1, "cancelled")
    path = capture.process("exit").save(tmp_path)
    assert rules_of(path) == []
    assert forensics.sql("SELECT outcome FROM turns ORDER BY turn", path)["outcome"].to_list() == [
        "aborted",
        "completed",
    ]


def test_an_agent_that_quits_with_its_host_is_not_blamed_but_one_that_dies_is(tmp_path):
    assert rules_of(Capture().prompt(1, "Hello.").say().process("stdin_closed").process("exit").save(tmp_path)) == []
    assert rules_of(Capture().prompt(1, "Hello.").say().process("exit").save(tmp_path)) == ["turn-never-finished"]


@pytest.mark.parametrize("bare", [True, False])
def test_both_sides_may_use_one_request_id(bare, tmp_path):
    options = [{"optionId": "no", "kind": "reject_once"}]
    question = {"sessionId": "s", "toolCall": {"toolCallId": "a"}, "options": options}
    capture = Capture().prompt(1, "Deploy.").call("a").agent(id=1, method="session/request_permission", params=question)
    capture.host(id=1, result={"outcome": {"outcome": "selected", "optionId": "no"}}).result("a").say().end(1)
    path = write(tmp_path / "log", [row["msg"] for row in capture.rows[1:]] if bare else capture.rows)
    assert forensics.sql("SELECT c.outcome, t.outcome AS turn FROM tool_calls c, turns t", path).rows() == [
        ("denied", "completed")
    ]


def test_in_version_2_a_state_update_ends_the_turn(tmp_path):
    capture = Capture().prompt(1, "Hello.").agent(id=1, result={"messageId": "m"}).say("Hel").say("lo.")
    path = capture.update("state_update", state="idle", stopReason="end_turn").process("exit").save(tmp_path)
    assert rules_of(path) == []
    assert forensics.sql("SELECT text FROM events WHERE kind = 'reply'", path).item() == "Hello."


@pytest.mark.parametrize(
    ("agent", "tracker"),
    [
        ("some-agent", "the bug tracker of the agent that you ran"),
        ("OpenCode", "https://github.com/anomalyco/opencode/issues"),
        ("@agentclientprotocol/claude-agent-acp", "https://github.com/agentclientprotocol/claude-agent-acp/issues"),
    ],
)
def test_an_error_that_cuts_work_off_is_reported_to_the_agents_tracker(agent, tracker, tmp_path):
    capture = Capture(agent).prompt(1, "Deploy.").call("a").result("a")
    scan = forensics.scan(capture.agent(id=1, error={"code": -32603, "message": "rate limit"}).save(tmp_path))
    assert only(scan.findings).cause == "limit"
    forensics.write_evidence(scan, scan.findings[0], tmp_path / "out")
    assert f"File this at {tracker}\n" in (tmp_path / "out/issue.md").read_text(encoding="utf-8")


def test_ids_that_were_rewritten_as_decimals_still_pair(tmp_path):
    rows = read(KILLED)
    for frame in (row["msg"] for row in rows if "id" in row["msg"]):
        frame["id"] = float(frame["id"])
    assert rules_of(write(tmp_path / "capture.jsonl", rows)) == rules_of(KILLED)
