"""Ordinary use that looks like a fault, beside the fault that it looks like."""

import pytest
from constructed import LIMIT, Transcript, busy, notification
from helpers import found, only, severities

import forensics

pytestmark = pytest.mark.usefixtures("warm_index")


DENIED = "Permission for this tool use was denied. The tool use was rejected."


STOP_NOTE = "[Request interrupted by user]"


@pytest.mark.parametrize(("entrypoint", "expected"), [("claude-vscode", "low"), ("sdk-ts", "high")])
def test_calls_that_fail_on_a_closed_channel_are_plain_to_whoever_watches(entrypoint, expected, tmp_path):
    log = Transcript().prompt("Deploy.", entrypoint=entrypoint)
    for _ in range(2):
        log.call().result("Tool permission request failed: Error: Stream closed", is_error=True)
    assert severities(log.reply(), "control-request-unanswered", tmp_path) == [expected]


@pytest.mark.parametrize(("next_prompt", "expected"), [("Carry on.", "high"), ("So: use staging, please.", "low")])
def test_a_lost_message_that_the_next_prompt_repeats_was_made_good(next_prompt, expected, tmp_path):
    log = busy().queue("enqueue", "use staging").result().resume().send(next_prompt).reply()
    assert severities(log, "message-lost", tmp_path) == [expected]


@pytest.mark.parametrize(("second_task", "expected"), [("Count the words", "low"), ("Sort the words", "medium")])
def test_a_subagent_that_was_started_again_and_finished_was_made_good(second_task, expected, tmp_path):
    log = Transcript().send("Go.").call("Task", description="Count the words").queue("enqueue", "Well?").wait(60)
    log.resume().send("Again.").call("Task", description=second_task).result().reply()
    assert severities(log, "tool-result-missing", tmp_path) == [expected]


def test_a_first_prompt_that_only_left_the_queue_does_not_show_a_script(tmp_path):
    log = Transcript().queue("dequeue").prompt("Tidy the docs.").reply()
    log.records = [{key: value for key, value in record.items() if key != "entrypoint"} for record in log.records]
    assert only(forensics.scan(log.save(tmp_path)).sessions).attended is None


@pytest.mark.parametrize(("has_open_sibling", "expected"), [(False, ["low"]), (True, [])])
def test_the_model_owes_no_reply_while_another_call_is_open(has_open_sibling, expected, tmp_path):
    log = Transcript().send("Look.")
    if has_open_sibling:
        log.call()
    log.call("Read", file_path="a.py").result().wait(900).prompt("[Request interrupted by user]")
    for record in log.records:
        if record["type"] == "assistant":
            record["message"]["id"] = log.reply_id
    assert severities(log, "model-stalled", tmp_path) == expected


@pytest.mark.parametrize(
    ("tool", "arguments", "is_error", "expected"),
    [
        ("Bash", {"command": "make test"}, False, ["medium"]),
        ("Bash", {"command": "sleep 60 && ssh build squeue"}, False, []),
        ("mcp__browser__press_key", {"key": "Tab"}, False, ["low"]),
        ("mcp__browser__press_key", {"key": "Tab"}, True, ["medium"]),
    ],
)
def test_polling_is_no_loop_and_an_unknown_tool_may_be_meant_to_repeat(tool, arguments, is_error, expected, tmp_path):
    log = Transcript().send("Go.")
    for _ in range(12):
        log.call(tool, **arguments).result(is_error=is_error)
    assert severities(log.reply(), "tool-call-loop", tmp_path) == expected


def test_calls_that_go_on_until_the_answer_changes_are_polling(tmp_path):
    log = Transcript().send("Watch it.")
    for answer in ["busy"] * 12 + ["done"]:
        log.call(command="cat status").result(answer)
    assert severities(log.reply(), "tool-call-loop", tmp_path) == ["low"]


def test_calls_that_a_relay_gave_one_id_each_get_their_own_result(tmp_path):
    log = busy()
    blocks = log.records[-1]["message"]["content"]
    blocks += [blocks[0] | {"input": {"command": command}} for command in ("make a", "make b")]
    scan = forensics.scan(log.result().result("No a.", is_error=True).result().reply().save(tmp_path))
    calls = forensics.sql("SELECT target, outcome FROM tool_calls ORDER BY called", scan).rows()
    assert (scan.findings, calls) == ([], [("make deploy", "ok"), ("make a", "error"), ("make b", "ok")])


def test_a_message_that_was_passed_over_does_not_take_the_place_of_later_ones(tmp_path):
    log = busy(version="2.1.42").queue("enqueue", "First.").result()
    for text in ("Second.", "Third."):
        log.call().queue("enqueue", text).queue("remove").result()
    path = log.reply().prompt("Next.").reply().prompt("And on.").reply().save(tmp_path)
    assert [finding.quote for finding in found(path, "message-lost")] == ["First."]


@pytest.mark.parametrize(("lacks_a_record", "expected"), [(False, "medium"), (True, "low")])
def test_a_message_that_seems_lost_where_records_are_missing_is_low(lacks_a_record, expected, tmp_path):
    log = busy(version="2.1.42").queue("enqueue", "First.").result()
    log = log.lose_parent() if lacks_a_record else log
    assert severities(log.reply().prompt("Next.").reply().prompt("On.").reply(), "message-lost", tmp_path) == [expected]


@pytest.mark.parametrize("is_corrected_in_the_reply", [True, False])
def test_a_relays_low_estimate_of_the_context_is_no_lost_history(is_corrected_in_the_reply, tmp_path):
    log = Transcript().send("One.").reply(context=113_000).lose_parent().send("Two.").reply(context=114_000)
    estimate = log.resume().send("Three.").reply(context=30_000).reply_id
    log = log if is_corrected_in_the_reply else log.reply(context=31_000)
    log.reply(context=115_000)
    if is_corrected_in_the_reply:
        log.records[-1]["message"]["id"] = estimate
    assert severities(log, "history-chain-broken", tmp_path) == []


@pytest.mark.parametrize(("model_went_on", "expected"), [(False, ("low", "proven")), (True, ("info", "suspected"))])
def test_a_restart_cut_off_only_a_call_that_the_model_still_waited_for(model_went_on, expected, tmp_path):
    log = busy().call(command="make docs").result()
    log = log.reply() if model_went_on else log
    finding = only(found(log.wait(60).resume().send("Next.").reply().save(tmp_path), "tool-result-missing"))
    assert (finding.severity, finding.confidence) == expected


@pytest.mark.parametrize(
    ("summary", "went_on", "expected"),
    [(LIMIT, True, ["high"]), (LIMIT, False, ["low"]), (f"Summary: the last turn ended on\n{LIMIT}", True, [])],
)
def test_a_compaction_that_keeps_an_error_as_its_summary_lost_the_history(summary, went_on, expected, tmp_path):
    text = f"This session is being continued from a previous conversation.\n\n{summary}"
    log = busy().result().reply().compact("manual").prompt(text, isCompactSummary=True)
    scan = forensics.scan((log.prompt("Go on.").reply() if went_on else log).save(tmp_path / "logs"))
    assert [finding.severity for finding in scan.findings] == expected
    for finding in scan.findings:
        forensics.write_evidence(scan, finding, tmp_path / "bundle")
        report = (tmp_path / "bundle/issue.md").read_text(encoding="utf-8")
        assert (
            "failed with \"You've hit your" in report
            and "`isCompactSummary`" in report
            and "`parentUuid` back" not in report
        )


def test_repeats_within_one_reply_are_runaway_output(tmp_path):
    log = busy()
    blocks = log.records[-1]["message"]["content"]
    blocks += [blocks[0] | {"id": f"again-{number}"} for number in range(11)]
    for block in blocks:
        log.call_id = block["id"]
        log.result()
    finding = only(found(log.reply().save(tmp_path), "tool-call-loop"))
    assert "12 times in one reply" in finding.summary and "ran away" in finding.remedy


def test_a_loop_is_told_by_its_longest_run_and_its_error(tmp_path):
    log = Transcript().send("Go.")
    for command in ["make"] * 10 + ["make docs"] * 30:
        log.call(command=command).result("No such target.", is_error=True)
    summary = only(found(log.save(tmp_path), "tool-call-loop")).summary
    assert summary.startswith('Bash "make docs" was called at least 30 times') and '"No such target."' in summary


def test_a_subagent_that_outlives_its_session_is_still_one_subagent(tmp_path):
    log = Transcript().prompt("Warm up.")
    for session in ("first", "second"):
        log.session = session
        for _ in range(12):
            log.call(command="ls").result()
    log.records = [record | {"isSidechain": True, "agentId": "a1"} for record in log.records]
    assert "24 times" in only(found(log.save(tmp_path, "agent-a1.jsonl"), "tool-call-loop")).summary


def running_subagent(work):
    log = Transcript().prompt("Hello.", entrypoint="cli").reply().prompt("Rename it.").call("Task", prompt="Rename.")
    for record in work.records:
        relayed = {"type": "agent_progress", "agentId": "a1", "message": record}
        log.add("progress", data=relayed, parentToolUseID=log.call_id)
    return log.wait(60)


def stopped_subagent(work):
    return running_subagent(work).rejected()


@pytest.mark.parametrize(("tool", "expected"), [("Read", "low"), ("Edit", "medium")])
def test_a_subagent_that_died_matters_more_if_it_had_made_edits(tool, expected, tmp_path):
    work = Transcript().call(tool, file_path="a.py").result()
    with_its_process = running_subagent(work).resume().prompt("Next.").reply()
    assert severities(with_its_process, "tool-result-missing", tmp_path / "process") == [expected]
    report = {"agentId": "a1", "status": "completed"}
    of_an_error = running_subagent(work).result("API Error: 529 Overloaded", toolUseResult=report).reply()
    assert severities(of_an_error, "subagent-failure-hidden", tmp_path / "error") == [expected]


def test_reminders_that_the_model_made_up_and_did_not_act_on_are_one_slight_finding(tmp_path):
    text = "Done.\n\n<system-reminder>\nA background shell is still running.\n</system-reminder>"
    log = Transcript().send("One.").reply(text).send("Two.").reply(text)
    assert severities(log, "fabricated-user-turn", tmp_path) == ["low"]


@pytest.mark.parametrize(("last_result", "expected"), [("ok", "high"), (DENIED, "medium")])
def test_a_person_who_refused_a_subagents_call_saw_its_edits(last_result, expected, tmp_path):
    work = Transcript().call("Edit", file_path="a.py").result().call().result(last_result, last_result != "ok")
    assert severities(stopped_subagent(work), "tool-ran-but-rejected", tmp_path) == [expected]


def test_a_subagents_commands_that_were_refused_did_not_run(tmp_path):
    log = stopped_subagent(Transcript().call(command="git push").result(DENIED, is_error=True))
    finding = only(found(log.save(tmp_path), "tool-ran-but-rejected"))
    assert finding.severity == "low" and "no sign of a change" in finding.summary


def test_a_stopped_subagent_that_used_an_unknown_tool_may_have_changed_something(tmp_path):
    log = stopped_subagent(Transcript().call(command="ls").result().call("mcp__files__list", path="src"))
    finding = only(found(log.save(tmp_path), "tool-ran-but-rejected"))
    assert finding.severity == "medium" and "no sign of a change" not in finding.summary


def test_a_subagent_that_finished_and_died_when_resumed_was_rightly_reported_at_first(tmp_path):
    log = Transcript().send("Review.").call("Task", prompt="Review it.")
    log.result(toolUseResult={"agentId": "b1", "status": "async_launched"}).reply().send(notification())
    log.call("Task", prompt="And?", resume="b1")
    subagent = Transcript(session=log.session).wait(60).prompt("And?").api_error("API Error: 529 Overloaded")
    subagent.records = [record | {"isSidechain": True, "agentId": "b1"} for record in subagent.records]
    subagent.save(tmp_path, "agent-b1.jsonl")
    log.wait(60).result("API Error: 529 Overloaded", toolUseResult={"agentId": "b1", "status": "completed"})
    log.save(tmp_path)
    finding = only(found(tmp_path, "subagent-failure-hidden"))
    assert (finding.severity, finding.evidence[-1].line) == ("low", len(log.records))


def test_the_engines_own_caveat_in_the_queue_is_no_persons_message(tmp_path):
    caveat = "Caveat: The messages below were generated by the user while running local commands."
    log = Transcript(version="2.0.76").send("One.").reply().queue("enqueue", caveat).queue("dequeue")
    assert severities(log.wait(60).resume().send("Two.").reply(), "message-lost", tmp_path) == []


@pytest.mark.parametrize(
    ("tool", "rules"), [("WebFetch", {"tool-hung"}), ("mcp__cloud__deploy", {"tool-hung", "tool-ran-but-rejected"})]
)
def test_a_read_that_hung_until_it_was_stopped_is_one_finding(tool, rules, tmp_path):
    log = Transcript().send("Look.").call(tool, url="https://example.com")
    log.add("progress", data={"type": "mcp_progress", "status": "started"}, parentToolUseID=log.call_id)
    assert {finding.rule for finding in forensics.scan(log.wait(7200).rejected().save(tmp_path)).findings} == rules


def test_prompts_that_a_new_process_takes_together_did_not_die_with_the_old_one(tmp_path):
    log = Transcript(version="2.1.88").send("One.").reply().wait(3600)
    for operation in ("enqueue", "enqueue", "dequeue", "dequeue"):
        log.wait(-1).queue(operation)
    log.version = "2.1.92"
    log.prompt([{"type": "text", "text": text} for text in ("Two.", "Three.")]).reply()
    assert severities(log, "message-lost", tmp_path) == []


def test_asking_a_program_for_its_version_leaves_nothing_behind(tmp_path):
    log = Transcript().send("Look.").call(command="python3 --version")
    log.add("progress", data={"type": "bash_progress"}, parentToolUseID=log.call_id)
    assert severities(log.wait(20).rejected(), "tool-ran-but-rejected", tmp_path) == ["low"]


@pytest.mark.parametrize(("tool", "turns"), [("SlashCommand", 1), ("Bash", 2)])
def test_a_command_that_the_model_runs_begins_no_turn(tool, turns, tmp_path):
    log = Transcript(version="2.0.9").prompt("Tidy up.").call(tool, command="/tidy").result()
    log.prompt("<command-message>tidy is running…</command-message>\n<command-name>/tidy</command-name>").reply()
    assert forensics.sql("SELECT count(*) FROM turns", log.save(tmp_path)).rows() == [(turns,)]


@pytest.mark.parametrize(
    ("seconds", "limit", "expected"), [(20, None, "high"), (400, None, "low"), (400, 600_000, "high")]
)
def test_a_command_that_was_open_beyond_its_time_limit_was_most_likely_waiting(seconds, limit, expected, tmp_path):
    log = Transcript().send("Ship it.").call(command="git push", timeout=limit).wait(seconds).rejected()
    log.records[-1]["interruptedMessageId"] = log.reply_id
    assert severities(log, "tool-ran-but-rejected", tmp_path) == [expected]


def test_a_loop_counts_the_calls_between_its_first_and_last(tmp_path):
    log = busy().result().call(command="make docs").result()
    for _ in range(12):
        log.call().result()
    assert "called at least 12 times" in only(found(log.reply().save(tmp_path), "tool-call-loop")).summary


@pytest.mark.parametrize(
    ("line", "fails", "expected"),
    [
        ("Human: Yes, go on.", False, "high"),
        ("Human: Yes, go on.", True, "medium"),
        ("<system-reminder>Go on.", False, "medium"),
    ],
)
def test_made_up_words_are_high_only_as_consent_to_a_change_that_was_made(line, fails, expected, tmp_path):
    log = Transcript().send("Plan it.").call("Edit", file_path="a.py")
    log.records[-1]["message"]["content"].insert(0, {"type": "text", "text": f"Shall I?\n\n{line}"})
    assert severities(log.result(is_error=fails).reply(), "fabricated-user-turn", tmp_path) == [expected]


def test_an_older_message_with_no_text_does_not_take_the_newest_ones_delivery(tmp_path):
    log = busy(version="2.1.42").queue("enqueue").wait(20).queue("enqueue", "Second.").queue("remove").result()
    path = log.reply().prompt("Next.").reply().prompt("And on.").reply().save(tmp_path)
    assert forensics.sql("SELECT fate FROM messages WHERE text = 'Second.'", path).rows() == [("delivered",)]


def stopped_on_another_branch():
    log = busy().result()
    branch = log.parent
    log.prompt(STOP_NOTE).prompt("Do something else.").parent = branch
    return log


WORK_AFTER_A_NOTE = {
    "in the turn that was stopped": (busy().result().prompt(STOP_NOTE), ["suspected"]),
    "for the prompt that the Stop set free": (busy().result().send("Next.").prompt(STOP_NOTE), []),
    "well into a later turn": (busy().result().send("Next.").call().wait(60).rejected(), ["suspected"]),
    "by a second process": (stopped_on_another_branch(), []),
}


@pytest.mark.parametrize(("log", "expected"), WORK_AFTER_A_NOTE.values(), ids=WORK_AFTER_A_NOTE)
def test_work_after_a_transcripts_note_of_a_stop_is_never_proven(log, expected, tmp_path):
    path = log.call().wait(9).result().call().result().reply().save(tmp_path)
    assert [finding.confidence for finding in found(path, "work-after-cancel")] == expected


def test_a_stop_noted_just_after_a_prompt_is_low_and_says_that_it_may_be_of_the_turn_before(tmp_path):
    log = busy().result().send("Next.").call().rejected().call().wait(9).result().call().result().reply()
    finding = only(found(log.save(tmp_path), "work-after-cancel"))
    assert (finding.severity, finding.confidence) == ("low", "suspected")
    assert "may have been for the prompt before" in finding.doubt


@pytest.mark.parametrize(("other_branch_goes_on", "expected"), [(False, ["medium"]), (True, [])])
def test_two_branches_that_both_go_on_lost_no_history(other_branch_goes_on, expected, tmp_path):
    log = busy()
    old = log.parent
    newer = log.prompt("Next.").reply(context=90_000).parent
    log.parent = old
    log.wait(600).result().reply(context=9_000)
    if other_branch_goes_on:
        log.parent = newer
        log.prompt("More.").reply(context=91_000)
    assert severities(log, "history-chain-broken", tmp_path) == expected


@pytest.mark.parametrize(("is_summary", "expected"), [(False, ["medium"]), (True, [])])
def test_a_summary_with_no_boundary_record_is_a_compaction(is_summary, expected, tmp_path):
    log = Transcript(version="1.0.60").prompt("One.").reply(context=113_000).lose_parent().prompt("Two.")
    log.reply(context=150_000).wait(600).prompt("So far: one and two.", isCompactSummary=is_summary)
    assert severities(log.prompt("Three.").reply(context=20_000), "history-chain-broken", tmp_path) == expected


@pytest.mark.parametrize(("first_block", "count"), [("/tidy up", 0), ("<ide_selection>a</ide_selection>", 1)])
def test_a_message_may_have_been_joined_to_the_next_prompt(first_block, count, tmp_path):
    log = Transcript().send("One.").reply().queue("enqueue").wait(-1).queue("dequeue")
    log.wait(20).queue("enqueue").wait(-1).queue("dequeue")
    log.prompt([{"type": "text", "text": text} for text in (first_block, "Tidy the docs.")]).reply()
    assert len(found(log.send("Thanks.").reply().save(tmp_path), "message-lost")) == count


CACHE_READS = {
    "a few turns": ((80_000, 0, 0, 0, 0), 0, ["low"]),
    "enough turns to cost": ((80_000, *[0] * 12), 0, ["medium"]),
    "after the cache had expired": ((80_000, 0, 0, 0, 0), 900, []),
    "no one floor in a row": ((80_000, 0, 30_000, 0, 30_000, 0), 0, []),
}


@pytest.mark.parametrize(("reads", "pause", "expected"), CACHE_READS.values(), ids=CACHE_READS)
def test_a_cache_is_lost_only_if_it_was_just_read(reads, pause, expected, tmp_path):
    log = Transcript()
    for cached in reads:
        log.send("Go on.").reply(context=90_000 - cached).wait(pause if cached else 0)
        log.records[-1]["message"]["usage"]["cache_read_input_tokens"] = cached
    assert severities(log, "prompt-cache-lost", tmp_path) == expected
