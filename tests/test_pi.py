"""Pi: its session, its output and a capture agree, and its queue is followed to the end."""

import shutil

import pytest
from helpers import LOST_TEXT, SAMPLES, found, only, read, write

import forensics

pytestmark = pytest.mark.usefixtures("warm_index")

KILLED = SAMPLES / "message-lost/fires/pi"
STOPPED = SAMPLES / "message-lost/silent/pi-steer-outlives-a-stop"
JSON_MODE = SAMPLES / "tool-result-missing/silent/pi-json-mode"
FATE = f"SELECT fate, round(waited_seconds, 1) FROM messages WHERE text = '{LOST_TEXT}'"


def rows(query, path):
    return forensics.sql(query, path).rows()


@pytest.mark.parametrize("name", ["session.jsonl", "stdout.jsonl", "capture.jsonl", ""])
def test_a_steer_that_a_stop_catches_is_read_only_with_the_next_prompt(name):
    assert rows(FATE, STOPPED / name) == [("delivered", 4.4)]


def test_a_stored_steer_is_not_lost_with_the_process(tmp_path):
    records = read(STOPPED / "capture.jsonl")
    assert rows(FATE, write(tmp_path / "capture.jsonl", records[:46] + records[-2:])) == [("waiting", None)]


def test_a_session_does_not_claim_that_no_message_was_lost():
    scan = forensics.scan(KILLED / "session.jsonl", select=["message-lost"])
    assert scan.findings == [] and only(scan.coverage).sessions_checked == 0


def test_a_session_shows_how_long_a_steer_waited():
    settings = {"steer-delayed": {"typed_seconds": 2, "share": 0.3}}
    assert only(found(STOPPED / "session.jsonl", "steer-delayed", settings=settings)).severity == "info"


def test_the_json_mode_and_its_session_are_one_session():
    scan = forensics.scan(JSON_MODE)
    assert only(scan.sessions).formats == ("pi-session", "pi-stream")
    assert rows("SELECT (SELECT count(*) FROM messages), (SELECT count(*) FROM tool_calls)", scan) == [(1, 1)]


def test_outputs_that_name_no_session_are_kept_apart(tmp_path):
    for story in (STOPPED, JSON_MODE):
        write(tmp_path / f"{story.name}.jsonl", read(story / "stdout.jsonl")[1:])
    assert len(forensics.scan(tmp_path).sessions) == 2


@pytest.mark.parametrize("answer", [{"success": False}, {"data": {"disposition": "handled"}}])
def test_a_message_that_was_refused_or_went_to_an_extension_is_not_lost(answer, tmp_path):
    records = [record for record in read(KILLED / "capture.jsonl") if record["msg"].get("type") != "queue_update"]
    only(record["msg"] for record in records if record["msg"].get("command") == "steer").update(answer)
    assert found(write(tmp_path / "capture.jsonl", records), "message-lost") == []


def test_a_steer_that_was_rewritten_on_its_way_is_not_lost(tmp_path):
    records = read(STOPPED / "capture.jsonl")
    only(record["msg"] for record in records if record["msg"].get("type") == "steer")["message"] = "ticket"
    query = "SELECT fate FROM messages WHERE during_turn"
    assert rows(query, write(tmp_path / "capture.jsonl", records)) == [("delivered",)]


def with_errors(count, then_answers):
    *work, answer = read(JSON_MODE / "session.jsonl")
    error = {"content": [], "stopReason": "error", "errorMessage": '529 {"type":"overloaded_error"}'}
    errors = [
        answer | {"id": f"error{n}", "message": answer["message"] | error | {"responseId": None, "timestamp": 2e12 + n}}
        for n in range(count)
    ]
    return work + errors + [answer] * then_answers


@pytest.mark.parametrize(
    ("errors", "then_answers", "rules"),
    [(2, True, []), (1, False, ["turn-cut-off"]), (4, False, ["retries-exhausted"])],
)
def test_an_error_counts_only_if_no_retry_gets_past_it(errors, then_answers, rules, tmp_path):
    scan = forensics.scan(write(tmp_path / "session.jsonl", with_errors(errors, then_answers)))
    assert [finding.rule for finding in scan.findings] == rules
    for finding in scan.findings:
        forensics.write_evidence(scan, finding, tmp_path / "out")
        assert "github.com/earendil-works/pi" in (tmp_path / "out/issue.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("spoke_with_the_call", "findings"), [(False, 1), (True, 0)])
def test_an_empty_last_reply_is_a_fault_unless_the_model_has_had_its_say(spoke_with_the_call, findings, tmp_path):
    *_, call, _, answer = records = read(JSON_MODE / "session.jsonl")
    call["message"]["content"] += [answer["message"]["content"].pop()] * spoke_with_the_call
    assert len(found(write(tmp_path / "session.jsonl", records), "turn-cut-off")) == findings


@pytest.mark.parametrize("name", ["session.jsonl", "stdout.jsonl"])
def test_an_unknown_role_is_counted(name, tmp_path):
    (tmp_path / name).write_bytes((JSON_MODE / name).read_bytes().replace(b'"role":"user"', b'"role":"guest"'))
    assert forensics.scan(tmp_path).stats.unknown == {"guest": 1}


@pytest.mark.parametrize("variable", [None, "PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"])
def test_with_no_path_the_sessions_are_found(variable, home, monkeypatch):
    folder = home / ("moved" if variable else ".pi/agent")
    sessions = folder / ("" if variable == "PI_CODING_AGENT_SESSION_DIR" else "sessions/--demo--")
    sessions.mkdir(parents=True)
    shutil.copy(KILLED / "session.jsonl", sessions)
    if variable:
        monkeypatch.setenv(variable, str(folder))
    assert forensics.scan().stats.formats == {"pi-session": 1}


def entry(number, second, parent=None, **fields):
    time = f"2030-01-01T00:{second // 60:02}:{second % 60:02}Z"
    return {"type": "message", "id": f"e{number}", "parentId": f"e{parent or number - 1}", "timestamp": time} | fields


def exchange(number, second):
    """A prompt, a call whose id is always the same, and its result."""
    call = {"type": "toolCall", "id": "exec:0", "name": "exec", "arguments": {"command": f"make {number}"}}
    messages = [
        {"role": "user", "content": "Build it."},
        {"role": "assistant", "content": [call], "stopReason": "toolUse"},
        {"role": "toolResult", "toolCallId": "exec:0", "content": [{"type": "text", "text": "ok"}]},
    ]
    stamped = (message | {"timestamp": 1893456000000 + (second + n) * 1000} for n, message in enumerate(messages))
    return [entry(number + n, second + n, message=message) for n, message in enumerate(stamped)]


def session_of(entries, folder):
    return write(folder / "session.jsonl", [read(JSON_MODE / "session.jsonl")[0], *entries])


def test_calls_that_share_an_id_are_kept_apart(tmp_path):
    stopped = entry(4, 5, message={"role": "assistant", "content": [], "stopReason": "aborted"})
    session = session_of([*exchange(1, 0), stopped, *exchange(5, 20)], tmp_path)
    assert rows("SELECT target FROM tool_calls ORDER BY called", session) == [("make 1",), ("make 5",)]
    assert not found(session, "work-after-cancel")


def test_two_calls_of_one_reply_that_share_an_id_get_a_result_each(tmp_path):
    _, reply, result = entries = exchange(1, 0)
    reply["message"]["content"] *= 2
    session = session_of([*entries, entry(4, 3, message=result["message"])], tmp_path)
    assert rows("SELECT outcome, extra_results FROM logged_calls", session) == [("ok", 0)] * 2


@pytest.mark.parametrize(
    ("error", "cause"), [("403 余额不足", "limit"), ("403 Bad API key", "login"), ("403 Not in your region", None)]
)
def test_a_refusal_is_blamed_on_the_login_only_if_it_says_so(error, cause, tmp_path):
    failure = entry(2, 1, message={"role": "assistant", "content": [], "stopReason": "error", "errorMessage": error})
    session = session_of([exchange(1, 0)[0], failure], tmp_path)
    assert rows("SELECT status FROM events WHERE kind = 'api_error'", session) == [(cause,)]


def test_history_that_is_written_again_as_a_new_branch_is_read_once(tmp_path):
    *_, result = entries = exchange(1, 0)
    session = session_of([*entries, entry(4, 50, parent=2, message=result["message"])], tmp_path)
    assert rows("SELECT count(*) FROM events WHERE kind = 'tool_result'", session) == [(1,)]


@pytest.mark.parametrize(("was_aborted", "findings"), [(True, 0), (False, 1)])
def test_a_call_that_an_abort_left_open_shows_no_restart(was_aborted, findings, tmp_path):
    data = {"error": "aborted | aborted"} if was_aborted else {}
    note = entry(3, 9, type="custom", customType="openclaw:prompt-error" if was_aborted else "note", data=data)
    session = session_of([*exchange(1, 0)[:2], note, exchange(4, 200)[0]], tmp_path)
    assert len(found(session, "tool-result-missing")) == findings
