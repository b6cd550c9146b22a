"""`sessions` and `show`: what happened, did my message arrive, and what went on around then."""

import json
import os
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest
from constructed import Transcript, busy
from helpers import COMMAND, LOST, LOST_TEXT, REJECTED, SAMPLES, only, posix_only, run, transcript_of

import forensics

pytestmark = pytest.mark.usefixtures("warm_index")


@pytest.fixture
def in_tokyo(monkeypatch):
    monkeypatch.setenv("TZ", "JST-9")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def in_folder(log, folder):
    log.records = [record | {"cwd": folder} if "cwd" in record else record for record in log.records]
    return log


def a_prompt_each_hour(hours):
    log = Transcript()
    for hour in range(hours):
        log.send(f"Task {hour}.").reply(f"Did {hour}.").wait(3597)
    return log


def reading(files):
    log = Transcript().send("Look around.")
    for number in range(files):
        log.call("Read", file_path=f"/project/app/{number}.py").result()
    return log


def test_the_story_of_a_lost_message_is_told_in_order_with_the_finding_where_it_happened():
    story = forensics.show("last", LOST)
    said = [(line.text, line.outcome) for line in story.lines if line.kind in ("prompt", "message", "reply")]
    assert said == [
        ("Run the long migration.", "delivered"),
        (LOST_TEXT, "lost"),
        ("Which ticket did I give you?", "delivered"),
        ("None was given.", None),
    ]
    assert [line.text for line in story.lines if only(story.findings).id in line.findings] == [LOST_TEXT]
    assert {"call", "stop", "restart"} <= {line.kind for line in story.lines}
    lines = run("show", "last", LOST).out.splitlines()
    at = next(number for number, line in enumerate(lines) if "[never delivered]" in line)
    assert "▲ high message-lost" in lines[at + 1]


def test_a_finding_of_any_rule_is_marked_once_in_the_part_of_the_story_that_opens():
    scan = forensics.scan(SAMPLES, select=["all"])
    for finding in {finding.rule: finding for finding in scan.findings}.values():
        assert sum(finding.id in line.findings for line in forensics.show(finding, scan).lines) == 1, finding.rule


def test_a_quiet_run_folds_but_never_over_a_failure(tmp_path):
    log = reading(41).call(command="make test").result("2 failed", is_error=True).reply()
    log.save(tmp_path)
    text = run("show", "last", tmp_path).out
    assert "41 reads, none failed" in text and "make test  [tests failed" in text and "not shown" not in text
    assert "/project/app/40.py" in run("show", log.session[:8], tmp_path, "--full").out


@posix_only
def test_times_are_local_and_dates_are_given_where_they_change(tmp_path, in_tokyo):
    a_prompt_each_hour(5).save(tmp_path)
    text = run("show", "last", tmp_path).out
    assert "Times are local (JST)" in text and "21:00:01  you      Task 0." in text
    assert text.index("Sun 2026-10-04") < text.index("Task 2.") < text.index("Mon 2026-10-05") < text.index("Task 3.")
    assert "2026-10-05 01:00" in run("sessions", tmp_path).out
    assert json.loads(run("sessions", tmp_path, "--format", "json").out)[0]["ended"].startswith("2026-10-04T16:00")


@posix_only
def test_around_a_time_of_day_is_on_the_local_clock(tmp_path, in_tokyo):
    a_prompt_each_hour(23).save(tmp_path)
    text = run("show", "last", tmp_path, "--around", "14:05").out
    assert "Task 17." in text and "Task 3." not in text and "Nothing happened" not in text
    assert "Task 17." in run("show", "last", tmp_path, "--around", "2026-10-05 14:05").out
    assert "The nearest line is 30 min away" in run("show", "last", tmp_path, "--around", "14:30").out


def test_a_stopped_call_is_shown_with_its_whole_command(tmp_path):
    command = "cd build &&\n" + "rm -r old/a-long-name " * 30 + "&& git push"
    log = Transcript().send("Tidy.").call(command=command).wait(5).rejected(toolDenialKind="user-rejected")
    log.records[-1]["interruptedMessageId"] = log.reply_id
    finding = only(forensics.scan(log.save(tmp_path)).findings)
    assert only(forensics.show(finding, tmp_path).left_behind).text == command
    assert "&& git push" in run("show", finding.id[:8], tmp_path).out.partition("left behind\n")[2]


def test_a_subagent_is_indented_under_the_call_that_launched_it():
    sample = next(path.parent.parent.parent for path in sorted(SAMPLES.glob("subagent-*/fires/**/subagents/*.jsonl")))
    lines = forensics.show("last", sample, full=True).lines
    first = next(number for number, line in enumerate(lines) if line.agent)
    assert lines[first - 1].id == lines[first].agent and lines[first - 1].effect == "agent"
    assert "  │ " in run("show", "last", sample).out
    assert "Only its subagents' logs" in forensics.show("last", sample.glob("*/subagents")).remark


def test_a_finding_that_the_settings_hide_can_still_be_shown(home):
    finding = only(forensics.scan(REJECTED).findings)
    (home / "forensics.toml").write_text('ignore = ["tool-ran-but-rejected"]')
    assert finding.rule in run("show", finding.id[:8], REJECTED).out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "feedface", LOST], "No session's or finding's id begins with 'feedface'"),
        (["show", "", LOST, REJECTED], "Give more of the id"),
        (["show", "last", LOST, "--around", "25:61"], "'25:61' is not a time"),
        (["show", "last", LOST, "--project", "elsewhere"], "No session matches"),
        (["show", LOST], "is a path, and an id must come first"),
        (["evidence", LOST, "--out", "e.zip"], "as in `forensics evidence last PATH`"),
        (
            ["evidence", "last", SAMPLES / "message-lost/fires/one-of-two-lost", "--out", "e.zip"],
            "is a session. Give the id of one of its findings: ",
        ),
        (["sessions", LOST, "--limit", "-1"], "0 or more"),
    ],
)
def test_a_question_that_has_no_answer_says_why(arguments, cause):
    assert cause in run(*arguments, code=2).err


def test_sessions_are_listed_newest_first_with_how_they_ended(tmp_path):
    Transcript().send("First.").reply().save(tmp_path)
    Transcript().wait(100).send("Second.").call().rejected().save(tmp_path)
    Transcript().wait(200).send("Third.").call().result().api_error("API Error: 529 Overloaded").save(tmp_path)
    Transcript().wait(300).send("Fourth.").call().save(tmp_path)
    listed = [(entry.first_prompt, entry.ending, len(entry.findings)) for entry in forensics.sessions(tmp_path)]
    assert listed == [
        ("Fourth.", "still open", 0),
        ("Third.", "cut off", 1),
        ("Second.", "stopped", 0),
        ("First.", "finished", 0),
    ]
    text = run("sessions", tmp_path, "--limit", 2, "--by", "anyone").out
    assert "Third." in text and "Second." not in text and "The newest 2 of 4 sessions" in text
    as_json = json.loads(run("sessions", tmp_path, "--format", "json").out)
    assert [entry["first_prompt"] for entry in as_json] == [prompt for prompt, _, _ in listed]
    assert only(as_json[1]["findings"])["rule"] == "turn-cut-off"


def test_grep_searches_whole_texts_and_messages_that_never_arrived(tmp_path):
    busy().result("needle in a tool's output").reply().save(tmp_path)
    padding = "word " * 600
    said = Transcript().send("Go.").reply(padding + "a NEEDLE")
    ran = Transcript().send("Go.").call(command=padding + "needle").result().reply()
    lost = busy().queue("enqueue", padding + "needle").result().wait(60).resume()
    for log in (said, ran, lost):
        log.save(tmp_path)
    matches = {entry.session_id: only(entry.matches) for entry in forensics.sessions(tmp_path, grep="Needle")}
    assert {id: line.kind for id, line in matches.items()} == {
        said.session: "reply",
        ran.session: "call",
        lost.session: "message",
    }
    assert "word needle  [never delivered]" in run("sessions", tmp_path, "--grep", "needle").out
    assert forensics.sessions(tmp_path, grep="%") == []
    assert [line.kind for line in forensics.show(ran.session, tmp_path, grep="needle").lines] == ["call"]


def test_projects_are_named_so_that_they_can_be_told_apart(tmp_path):
    for folder in ("/srv/shop/lis", "/srv/blog/lis", "/srv/runs/1", "/srv/api-server"):
        in_folder(Transcript().send("Go.").reply(), folder).save(tmp_path)
    names = {line.split()[-3] for line in run("sessions", tmp_path).out.splitlines()[1:5]}
    assert names == {"shop/lis", "blog/lis", "runs/1", "api-server"}
    assert only(forensics.sessions(tmp_path, project="blog")).project == "/srv/blog/lis"


def test_a_windows_project_is_one_project_however_it_is_spelled(tmp_path):
    for folder in (r"c:\work\shop", r"C:\work\shop"):
        in_folder(Transcript().send("Go.").reply(), folder).save(tmp_path)
    assert [entry.project for entry in forensics.sessions(tmp_path, project="work/shop")] == [r"C:\work\shop"] * 2


def test_grep_ignores_case_and_composition_in_any_script(tmp_path):
    Transcript().send("ΟΔΟΣ, caf\u00e9").reply().save(tmp_path)
    for word in ("οδος", "cafe\u0301"):
        assert len(only(forensics.sessions(tmp_path, grep=word)).matches) == 1


def test_a_restart_comes_before_the_prompt_that_was_sent_after_it():
    kinds = [line.kind for line in forensics.show("last", transcript_of(LOST)).lines]
    assert kinds == ["prompt", "call", "message", "restart", "prompt", "reply"]


def test_short_ids_are_long_enough_to_differ(tmp_path):
    ids = ["ses_1235aaaa", "ses_1235abcd", "0199f000-1111"]
    for id in ids:
        Transcript(session=id).send("Go.").reply().save(tmp_path)
    assert {line.split()[0] for line in run("sessions", tmp_path).out.splitlines()[1:4]} == {
        "ses_1235aa",
        "ses_1235ab",
        "0199f000",
    }


@pytest.mark.parametrize(
    ("logged", "typed"),
    [
        (
            "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n"
            "<command-args>the build</command-args>",
            "/fix the build",
        ),
        (f"<ide_selection>{'code ' * 99}</ide_selection>\nWhy is this slow?", "Why is this slow?"),
        (
            f"# Context from my IDE setup:\n{'- a.py ' * 99}\n## My request for Codex:\nRename it.",
            "Rename it.",
        ),
        ("Why does <command-name>/fix</command-name> show?", "Why does <command-name>/fix</command-name> show?"),
    ],
)
def test_a_prompt_is_shown_as_it_was_typed(logged, typed, tmp_path):
    Transcript().prompt(logged).reply().save(tmp_path)
    assert only(forensics.sessions(tmp_path)).first_prompt == typed
    assert f"you      {typed}\n" in run("show", "last", tmp_path).out
    assert forensics.show("last", tmp_path).lines[0].text == logged


def test_since_and_until_take_yesterday(tmp_path):
    noon = datetime.now().replace(hour=12).astimezone(UTC)
    for days_ago in (0, 1, 2):
        log = Transcript()
        log.time = noon - timedelta(days=days_ago)
        log.send(f"{days_ago} days ago").reply().save(tmp_path)
    assert only(forensics.sessions(tmp_path, since="yesterday", until="yesterday")).first_prompt == "1 days ago"


def test_log_text_in_a_story_cannot_drive_the_terminal(tmp_path):
    hostile = "\x1b]0;title\x07[bold]\x1b[2J"
    in_folder(Transcript().send(hostile).call(hostile, command=hostile).result().reply(hostile), hostile).save(tmp_path)
    for arguments in (["sessions"], ["sessions", "--grep", "title"], ["show", "last"], ["show", "last", "--full"]):
        text = run(*arguments, tmp_path).out
        assert "[bold]" in text and "\x1b" not in text and "\x07" not in text


@posix_only
def test_a_long_story_is_paged_on_a_terminal(tmp_path, home):
    a_prompt_each_hour(30).save(tmp_path)
    screen, terminal = os.openpty()
    environment = os.environ | {"PAGER": f"cat > {home / 'paged'}", "MANPAGER": "", "TERM": "xterm", "LINES": "24"}
    subprocess.run([*COMMAND, "show", "last", tmp_path], stdin=terminal, stdout=terminal, env=environment, timeout=60)
    os.close(screen), os.close(terminal)
    assert "Task 29." in (home / "paged").read_text()
