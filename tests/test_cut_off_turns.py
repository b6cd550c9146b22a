"""When a turn counts as cut off, and what is said of its cause and its sequel."""

import pytest
from constructed import LIMIT, Transcript, busy, editing
from helpers import found, only, severities

import forensics

pytestmark = pytest.mark.usefixtures("warm_index")


def silent(log):
    return log.reply(block={"type": "thinking", "thinking": ""}).add("system", subtype="turn_duration")


CUT_OFF = {
    "a limit in mid-work": (editing().api_error(LIMIT), ["high"]),
    "a limit after an edit that failed": (
        Transcript().send("Rename it.").call("Edit", file_path="a.py").result("No match.", True).api_error(LIMIT),
        ["medium"],
    ),
    "a limit after writing only a plan": (
        Transcript().send("Plan.").call("Write", file_path="/home/dev/.claude/plans/a.md").result().api_error(LIMIT),
        ["medium"],
    ),
    "a limit whose copy has lost its flag": (editing().reply(LIMIT, model="<synthetic>"), ["high"]),
    "a Stop worded as an error": (editing().api_error("API Error: Request was aborted."), []),
    "a time-out that a Stop caused": (
        editing().api_error("API Error: Request timed out.").wait(-1).prompt("[Request interrupted by user]"),
        [],
    ),
    "a Stop some time after a time-out": (
        editing().api_error("API Error: Request timed out.").prompt("[Request interrupted by user]"),
        ["low"],
    ),
    "a limit on the engine's own later prompt": (
        editing().reply().prompt("Check in.", isMeta=True).api_error(LIMIT),
        [],
    ),
    "a limit after a skill's text": (
        editing().call("Skill").result().prompt("Do so.", isMeta=True).api_error(LIMIT),
        ["high"],
    ),
    "silence after an edit": (silent(editing()), ["medium"]),
    "silence after answering through a tool": (silent(editing().call("mcp__chat__reply", text="Done.").result()), []),
    "silence after starting background work": (silent(busy().result(toolUseResult={"backgroundTaskId": "b1"})), []),
}


@pytest.mark.parametrize(("log", "expected"), CUT_OFF.values(), ids=CUT_OFF)
def test_a_turn_is_cut_off_only_while_the_model_owes_something(log, expected, tmp_path):
    assert severities(log, "turn-cut-off", tmp_path) == expected


def test_a_turn_that_a_fork_took_up_was_taken_up(tmp_path):
    log = editing().api_error(LIMIT)
    log.save(tmp_path)
    log.session = "the-fork"
    log.records = [record | {"sessionId": log.session} for record in log.records]
    log.wait(3600).send("Go on.").reply().save(tmp_path)
    finding = only(found(tmp_path, "turn-cut-off"))
    assert (finding.severity, finding.session_id) == ("low", "the-fork")


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ('401 {"message":"OAuth token has expired"} · Please run /login', "login"),
        ('401 {"message":"Insufficient Balance"} · Please run /login', "limit"),
        ('403 {"message":"Your quota is used up"} · Please run /login', "limit"),
        ('403 {"message":"This model is not on your plan"} · Please run /login', "error"),
        ('500 {"error":{"type":"model_not_supported"}}', "error"),
        ("401 Model small-1 is not supported · Please run /login", "error"),
        ("400 An internal error occurred.", "server"),
        ("400 Bad Request", "request"),
        ("429 The service is overloaded", "server"),
        ("Input data may contain inappropriate content.", "request"),
        ("Network connection lost.", "network"),
        ("477 No answer from https://quota.example.com/v1", "error"),
    ],
)
def test_the_cause_of_an_error_is_in_the_providers_own_words(error, cause, tmp_path):
    assert only(found(editing().api_error(f"API Error: {error}").save(tmp_path), "turn-cut-off")).cause == cause


@pytest.mark.parametrize(
    ("body", "quoted"),
    [
        ('{"type":"error","error":{"type":"api_error","message":"Try later"},"request_id":"req_1"}', "Try later"),
        (r'{"error":{"message":"{\n  \"error\": {\"message\": \"Try later\"}}"}}', "Try later"),
        (r'{"detail":"No field \"size\" here"}', 'No field "size" here'),
        ('{"code":7}', '{"code":7}'),
        ("Bad gateway <!DOCTYPE html><html>", "Bad gateway"),
    ],
)
def test_a_summary_quotes_the_message_of_an_error_and_not_its_wrapping(body, quoted, tmp_path):
    finding = only(found(editing().call().result().api_error(f"API Error: 502 {body}").save(tmp_path), "turn-cut-off"))
    assert f'ended on "API Error: 502 {quoted}" after Bash "make deploy", with edits already made.' in finding.summary


def test_an_outage_lasts_from_its_first_error_however_long_the_last_call_took(tmp_path):
    log = busy().wait(900).result().api_error(LIMIT).wait(56).send("Go on.").wait(1).api_error(LIMIT)
    assert only(found(log.save(tmp_path), "turn-cut-off")).summary.endswith("2 unfinished turns over 60.0 s.")


def test_a_reply_whose_prompt_was_not_written_begins_a_turn_of_its_own(tmp_path):
    log = editing().api_error(LIMIT).add("system", subtype="turn_duration")
    log.lose_parent().call().result().api_error(LIMIT)
    assert only(found(log.save(tmp_path), "turn-cut-off")).strikes == 2


def test_a_conversation_that_a_resume_writes_again_under_new_ids_happened_once(tmp_path):
    log = Transcript().prompt("Rename it.").call("Edit", file_path="a.py").result().api_error(LIMIT)
    for record in list(log.records):
        parent = record["parentUuid"] and record["parentUuid"][::-1]
        log.records.append(record | {"uuid": record["uuid"][::-1], "parentUuid": parent})
    log.parent = log.records[-1]["uuid"]
    scan = forensics.scan(log.wait(3600).prompt("Go on.").reply().save(tmp_path))
    assert only(scan.findings).summary.endswith("The model next replied 60 min later.")
    assert forensics.sql("SELECT count(*) FROM messages", scan).rows() == [(2,)]


def test_the_end_of_a_conversation_that_a_resume_writes_again_happened_once(tmp_path):
    log = editing().api_error(LIMIT)
    parent = log.records[2]["uuid"]
    for record in log.records[3:]:
        log.records.append(record | {"uuid": record["uuid"][::-1], "parentUuid": parent})
        log.parent = parent = record["uuid"][::-1]
    scan = forensics.scan(log.wait(3600).prompt("Go on.").reply().save(tmp_path))
    assert only(scan.findings).strikes == 1
    assert forensics.sql("SELECT count(*) FROM tool_calls", scan).rows() == [(1,)]


@pytest.mark.parametrize("error", ["Prompt is too long", "API Error: 400 It exceeds the maximum context length"])
def test_a_conversation_that_is_too_long_is_to_be_compacted(error, tmp_path):
    assert "Compact it" in only(found(editing().api_error(error).save(tmp_path), "turn-cut-off")).remedy


@pytest.mark.parametrize("was_compacted", [False, True])
def test_an_image_that_a_compaction_removed_did_not_wedge_the_session(was_compacted, tmp_path):
    log = Transcript().prompt([{"type": "image", "source": {"data": "AAAA"}}]).reply()
    log = log.compact() if was_compacted else log
    for _ in range(3):
        log.prompt("Go on.").api_error("API Error: 400 Could not process image")
    assert ("likely cause" in only(found(log.save(tmp_path), "session-wedged")).summary) != was_compacted


def test_prompts_that_a_resume_copied_under_the_old_sessions_id_are_the_new_sessions(tmp_path):
    log = Transcript(session="old").prompt("Rename it.").call("Edit", file_path="a.py").result().api_error(LIMIT)
    log.save(tmp_path)
    log.session = "new"
    copied_at = {"sessionId": "new", "timestamp": "2026-10-04T13:00:00.000Z"}
    log.records[1:] = [record | copied_at for record in log.records[1:]]
    resumed = log.wait(3600).prompt("Go on.").api_error(LIMIT).prompt("Now?").reply().save(tmp_path)
    rows = forensics.sql("SELECT session_id, text FROM messages ORDER BY arrived", forensics.scan(resumed)).rows()
    assert sorted(rows) == [("new", "Go on."), ("new", "Now?"), ("new", "Rename it.")]
    summary = only(found(tmp_path, "turn-cut-off")).summary
    assert summary.endswith("The model next replied in a later turn. This finding covers 2 unfinished turns.")


def test_a_session_with_no_reply_is_not_part_of_the_one_behind_it_in_a_file(tmp_path):
    log = Transcript(session="first").prompt("Hello?")
    log.records += Transcript(session="second").prompt("Go.").reply().records
    assert {session.session_id for session in forensics.scan(log.save(tmp_path)).sessions} == {"first", "second"}


def test_a_history_that_was_copied_under_one_time_gives_no_length_of_time(tmp_path):
    log = editing().api_error(LIMIT)
    log.records = [record | {"timestamp": log.records[0]["timestamp"]} for record in log.records]
    log.prompt("Go on.").reply()
    assert only(found(log.save(tmp_path), "turn-cut-off")).summary.endswith("next replied in a later turn.")


def test_a_run_that_nobody_watched_is_said_to_have_no_result(tmp_path):
    path = busy().result().api_error(LIMIT).save(tmp_path)
    assert only(found(path, "turn-cut-off")).remedy.startswith("This run was not interactive, and it has no")


@pytest.mark.parametrize(
    ("error", "remedy"),
    [("Prompt is too long", "Compact it"), ("API Error: 400 text content blocks must be non-empty", "Rewind past it")],
)
def test_a_refused_request_has_the_remedy_of_its_reason(error, remedy, tmp_path):
    assert remedy in only(found(editing().api_error(error).save(tmp_path), "turn-cut-off")).remedy


def test_an_older_releases_words_for_a_limit_are_a_limit(tmp_path):
    path = editing().api_error("Weekly limit reached ∙ resets 7am").save(tmp_path)
    assert only(found(path, "turn-cut-off")).cause == "limit"


def test_an_empty_reply_does_not_take_a_turn_up(tmp_path):
    log = editing().api_error(LIMIT).prompt("Go on.").reply(block={"type": "thinking", "thinking": ""})
    assert "no reply after that" in only(found(log.save(tmp_path), "turn-cut-off")).summary


def test_an_outage_is_told_by_the_turn_that_was_not_taken_up(tmp_path):
    log = Transcript().prompt("Look.", entrypoint="cli").call().result().api_error(LIMIT)
    log.prompt("Go on.").call().result().api_error(LIMIT)
    finding = only(found(log.save(tmp_path), "turn-cut-off"))
    assert "no reply after that" in finding.summary and finding.remedy.startswith("Wait for the limit")
