"""Every rule, on its recorded faults and on their closest innocent twins."""

import re

import pytest
from constructed import CASES, Transcript, busy, notification
from helpers import (
    IGNORED,
    LOST,
    LOST_TEXT,
    REJECTED,
    SAMPLES,
    STORIES,
    found,
    lines_of,
    only,
    read,
    story_name,
    transcript_of,
    write,
)

import forensics

pytestmark = pytest.mark.usefixtures("warm_index")

RULES = forensics.rules()


def samples(side):
    return pytest.mark.parametrize("sample", [s for s in STORIES if s.parent.name == side], ids=story_name)


@samples("fires")
def test_a_recorded_fault_is_one_finding_however_many_files_show_it(sample):
    rule = sample.parts[-3]
    finding = only(found(sample, rule))
    assert bool(finding.doubt) == (finding.confidence == "suspected")
    assert not re.search(r"{\w+}|None", finding.summary)


@samples("silent")
def test_the_innocent_twin_is_checked_and_silent(sample):
    scan = forensics.scan(sample, select=[sample.parts[-3]])
    assert scan.findings == [] and scan.problems == []
    assert only(scan.coverage).sessions_checked >= 1


@pytest.mark.parametrize("rule", CASES)
def test_a_constructed_fault_fires_and_its_near_miss_does_not(rule, tmp_path):
    fires, near_miss = CASES[rule]
    assert only(found(fires(tmp_path / "fires"), rule)).rule == rule
    assert found(near_miss(tmp_path / "silent"), rule) == []


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_every_rule_keeps_the_conventions(rule):
    stories = [story for story in STORIES if story.parts[-3] == rule.name]
    assert {story.parent.name for story in stories} == {"fires", "silent"} or rule.name in CASES
    has_fired_on_a_recording = any(s.parent.name == "fires" and not s.name.endswith("-constructed") for s in stories)
    assert not (has_fired_on_a_recording and rule.preview)
    assert all((rule.why, rule.remedy, rule.expected, rule.needs, rule.look_alikes, rule.references))
    assert not re.search(r"claude|codex|opencode|t3-|\.format\b", rule.sql, re.IGNORECASE)
    assert bool(rule.absent) == ("searched_from" in rule.sql)


def test_a_lost_message_is_quoted_and_proved_from_the_transcript_alone():
    finding = only(found(transcript_of(LOST), "message-lost"))
    assert (finding.severity, finding.confidence, finding.quote) == ("high", "proven", LOST_TEXT)
    assert lines_of(finding)[0] == 17


def test_a_finding_keeps_its_id_when_its_file_moves_grows_or_gains_a_capture(tmp_path):
    moved = write(tmp_path / "other.txt", [*read(transcript_of(LOST)), {"type": "mode", "mode": "normal"}])
    assert len({only(found(path, "message-lost")).id for path in (transcript_of(LOST), moved, LOST)}) == 1


@pytest.mark.parametrize(
    "rule", ["failure-reported-as-success", "retries-exhausted", "session-wedged", "stop-hook-loop"]
)
def test_records_without_uuids_give_one_finding_whose_id_no_other_log_changes(rule, tmp_path):
    rows = read(only((SAMPLES / rule / "fires").glob("*/capture.jsonl")))
    for row in rows:
        row["msg"].pop("uuid", None)
    log = write(tmp_path / "c.jsonl", rows)
    larger = Transcript().prompt("Go.").reply("x" * 500_000).save(tmp_path, "a.jsonl")
    alone, together = (only(forensics.scan(paths, cache=False).findings) for paths in ([log], [larger, log]))
    assert (alone.rule, alone.id) == (rule, together.id)


def test_a_withdrawal_is_suspected_until_a_capture_shows_the_request():
    sample = SAMPLES / "message-lost/silent/withdrawn-by-the-host"
    assert only(found(sample / "transcript", "message-lost")).confidence == "suspected"
    assert found(sample, "message-lost") == []


@pytest.mark.parametrize("name", ["carried-past-clear", "overtaken-then-delivered", "blocks-folded", "three-batched"])
@pytest.mark.parametrize("view", ["transcript", "capture.jsonl"])
def test_a_delivered_message_is_not_lost_in_either_log_alone(name, view):
    assert forensics.scan(SAMPLES / "message-lost/silent" / name / view).findings == []


def test_a_transcript_says_that_it_cannot_tell():
    rejected = forensics.scan(REJECTED / "transcript", select=["tool-ran-but-rejected"])
    assert (rejected.findings, only(rejected.coverage).undecided) == ([], 1)
    ignored = only(forensics.scan(IGNORED / "transcript", select=["interrupt-ignored"]).coverage)
    assert (ignored.sessions_checked, ignored.sessions_not_checkable) == (0, 1)
    assert "forensics record" in ignored.why


def test_an_ignored_stop_is_only_suspected_in_output_alone_and_is_not_reported_twice():
    assert only(found(IGNORED / "stdout.jsonl", "interrupt-ignored")).confidence == "suspected"
    finding = only(forensics.scan(IGNORED).findings)
    assert re.search(r"turn 2 .* \d+ output tokens", finding.summary)


@pytest.mark.parametrize(
    ("command", "severity"), [("git push", "high"), ("git log | head", "low"), ("ls > x", "medium")]
)
def test_severity_follows_the_effect(command, severity, tmp_path):
    log = Transcript().send("Go.").call(command=command).rejected(toolCallEnded="stopped_during_run")
    assert only(found(log.save(tmp_path), "tool-ran-but-rejected")).severity == severity


@pytest.mark.parametrize(("kind", "count"), [("bash_progress", 1), ("hook_progress", 0)])
def test_progress_proves_a_start_unless_it_is_a_hooks(kind, count, tmp_path):
    log = busy(version="2.1.37")
    log.add("progress", parentToolUseID=log.call_id, data={"type": kind, "elapsedTimeSeconds": 1}).rejected()
    assert len(found(log.save(tmp_path), "tool-ran-but-rejected")) == count


@pytest.mark.parametrize("layout", ["inline", "beside"])
def test_a_subagent_at_work_proves_its_call_in_the_older_layouts(layout, tmp_path):
    main = Transcript("2.0.20").prompt("Go.").call("Task", description="Audit", prompt="Audit it.")
    agent = Transcript("2.0.20", main.session).wait(2).prompt("Audit it.").reply()
    for record in agent.records:
        record |= {"isSidechain": True} | ({"agentId": "a1"} if layout == "beside" else {})
    if layout == "inline":
        main.records += agent.records
    else:
        agent.save(tmp_path, "agent-a1.jsonl")
    main.wait(5).rejected().save(tmp_path)
    assert only(found(tmp_path, "tool-ran-but-rejected")).confidence == "proven"


def test_a_refused_call_is_not_proved_by_a_later_subagent_with_the_same_prompt(tmp_path):
    main = Transcript().prompt("Go.").call("Task", prompt="Audit it.").rejected().prompt("Do it.")
    main.call("Task", prompt="Audit it.").wait(10).result().save(tmp_path)
    agent = Transcript(session=main.session).wait(7).prompt("Audit it.", isSidechain=True, agentId="a1")
    agent.reply(isSidechain=True, agentId="a1").save(tmp_path, "agent-a1.jsonl")
    assert found(tmp_path, "tool-ran-but-rejected") == []


def test_a_fork_does_not_double_a_finding(tmp_path):
    log = busy().rejected(toolCallEnded="stopped_during_run")
    log.save(tmp_path)
    write(tmp_path / "fork.jsonl", [record | {"sessionId": "the-fork"} for record in log.records])
    scan = forensics.scan(tmp_path)
    assert (len(scan.sessions), len(scan.findings)) == (2, 1)


@pytest.mark.parametrize(("seconds", "count"), [(30, 0), (90, 1)])
def test_a_typed_message_is_info_after_a_minute(seconds, count, tmp_path):
    log = busy(version="2.1.30").queue("enqueue", "Don't.").wait(seconds).result().queue("remove").reply()
    findings = forensics.scan(log.save(tmp_path)).findings
    assert [(finding.rule, finding.severity) for finding in findings] == [("steer-delayed", "info")] * count
    assert all('Meanwhile Bash "make deploy" finished' in finding.summary for finding in findings)


@pytest.mark.parametrize(("through_the_queue", "confidence"), [(True, "proven"), (False, "suspected")])
def test_a_message_is_proven_lost_when_an_idle_engine_passes_it_over(through_the_queue, confidence, tmp_path):
    log = busy().queue("enqueue", "Wait.").result().reply().wait(60)
    (log.send if through_the_queue else log.prompt)("Next.").reply()
    assert only(found(log.save(tmp_path), "message-lost")).confidence == confidence


def test_a_message_at_the_end_of_a_live_log_is_only_suspected(tmp_path):
    assert only(found(busy().queue("enqueue", "Wait.").save(tmp_path), "message-lost")).confidence == "suspected"


def test_of_two_equal_messages_the_first_is_the_lost_one(tmp_path):
    log = busy().queue("enqueue", "Wait.").wait(60).queue("enqueue", "Wait.").queue("dequeue").resume()
    finding = only(found(log.prompt("Wait.").reply().save(tmp_path), "message-lost"))
    assert (lines_of(finding)[0], finding.severity) == (5, "low")


def test_unreadable_bytes_in_the_span_searched_take_away_the_proof(tmp_path):
    lines = transcript_of(LOST).read_bytes().splitlines(keepends=True)
    lines[18] = lines[18][:60] + b"\n"
    (tmp_path / "s.jsonl").write_bytes(b"".join(lines))
    finding = only(found(tmp_path, "message-lost"))
    assert finding.confidence == "suspected" and "line 19" in finding.doubt


def test_results_repeated_after_a_signal_are_one_finding(tmp_path):
    rows = read(SAMPLES / "work-after-cancel/fires/sigint-swallowed/capture.jsonl")[:25]
    rows += [rows[-1] | {"msg": rows[-1]["msg"] | {"uuid": f"repeat-{number}"}} for number in range(54)]
    assert only(forensics.scan(write(tmp_path / "c.jsonl", rows)).findings).rule == "work-after-cancel"


def test_a_restated_fault_gives_way_unless_it_is_asked_for_alone():
    sample = SAMPLES / "session-wedged/fires/same-400-three-times"
    assert only(forensics.scan(sample).findings).rule == "session-wedged"
    assert len(found(sample, "failure-reported-as-success")) == 1


def test_a_wedged_session_names_the_record_that_poisons_it(tmp_path):
    log = Transcript().prompt("Hi.").reply().prompt([{"type": "text", "text": ""}])
    for _ in range(3):
        log.api_error("API Error: 400 messages: text content blocks must be non-empty").prompt("Hello?")
    steps = only(found(log.save(tmp_path), "session-wedged")).evidence
    assert [step.line for step in steps if step.role == "poison"] == [3]


@pytest.mark.parametrize(
    ("text", "count"),
    [("Shall I?\n\nuserYes, go on", 1), ("For example:\nHuman: hi", 0), ("x\n\nHuman: hi\nAssistant: hello", 0)],
)
def test_only_a_bare_speaker_line_is_a_fabricated_turn(text, count, tmp_path):
    assert len(found(Transcript().prompt("Go.").reply(text).save(tmp_path), "fabricated-user-turn")) == count


@pytest.mark.parametrize(("between", "count"), [({"command": "ls"}, 1), ({"command": "sleep 5"}, 0)])
def test_a_loop_of_two_calls_is_one_finding_unless_it_polls(between, count, tmp_path):
    log = Transcript().prompt("Go.")
    for _ in range(150):
        log.call(command="cat status").result().call(**between).result()
    assert len(found(log.save(tmp_path), "tool-call-loop")) == count


def test_reused_call_ids_are_not_duplicate_results(tmp_path):
    log = Transcript().prompt("Go.").call(call_id="call_1").result("a").call(call_id="call_1").result("b").reply()
    assert forensics.scan(log.save(tmp_path)).findings == []


def test_a_notification_that_wakes_nobody_is_stranded(tmp_path):
    log = Transcript().send("Go.").reply().send(notification()).wait(3600).send("Well?").reply()
    assert "not woken for 60 min" in only(found(log.save(tmp_path), "notification-stranded")).summary


def test_a_closed_permission_channel_shows_in_a_transcript(tmp_path):
    error = "Tool permission request failed: Error: Stream closed"
    log = busy().result(error, is_error=True).call().result(error, is_error=True).reply()
    assert "2 such requests" in only(found(log.save(tmp_path), "control-request-unanswered")).summary


def test_a_fault_whose_record_has_no_id_is_named_by_its_position(tmp_path):
    def died_in_a_turn(thread):
        started = {"method": "turn/started", "params": {"threadId": thread, "turn": {}}}
        frames = [("stdout", started), ("process", {"event": "exit", "code": 1})]
        rows = [{"ts": "2026-10-04T12:00:00Z", "dir": direction, "msg": frame} for direction, frame in frames]
        return write(tmp_path / f"{thread}.jsonl", rows)

    findings = found([died_in_a_turn("one"), died_in_a_turn("two")], "turn-never-finished")
    assert len({finding.id for finding in findings}) == 2


def test_a_hook_that_timed_out_has_its_own_remedy():
    slow, missing = (SAMPLES / "hook-failed-open/fires" / name for name in ("guard-timed-out", "guard-not-found"))
    timed_out = only(found(slow, "hook-failed-open"))
    assert "time limit" in timed_out.remedy and "timed out, and the call went ahead" in timed_out.summary
    assert "not found" in only(found(missing, "hook-failed-open")).remedy
