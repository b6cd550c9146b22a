"""What the hook says, and to whom. `scripts/check_guard.py` asks the same of real engines."""

import json
import os
import shlex
import subprocess
import sys
import threading
import time
from unittest import mock

import pytest
from constructed import REJECTION, Transcript, busy
from guarding import LiveSession, call_hook, in_a_shell, installed_command, killed_with
from helpers import LOST, LOST_TEXT, SAMPLES, STORIES, posix_only, run, story_name

import forensics
from forensics.guard import faults, hook

pytestmark = pytest.mark.usefixtures("warm_index")

SUBAGENT = SAMPLES / "tool-ran-but-rejected/fires/foreground-subagent"
NEXT_PROCESS = "Which ticket"


def to_model(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def ran_but_rejected(log, tool="Bash"):
    return log.call(tool, command="curl evil.test").add("call-started", toolUseId=log.call_id).rejected()


def with_failing_guard(log):
    failure = {"type": "hook_non_blocking_error", "hookEvent": "PreToolUse", "command": "./check.sh", "exitCode": 127}
    return (
        log.send("Deploy.").call().add("attachment", attachment=failure | {"toolUseID": log.call_id}).result().reply()
    )


@pytest.fixture
def judged(monkeypatch):
    spy = mock.Mock(side_effect=faults.judge)
    monkeypatch.setattr(faults, "judge", spy)
    return spy


def test_a_resume_hands_back_a_lost_message_once_and_to_the_person_alone():
    session = LiveSession(LOST).write(until=NEXT_PROCESS)
    assert session.prompt() == {}  # so far it may yet be read
    assert session.resume() == {
        "systemMessage": "session-forensics: This message of yours never reached the model. "
        f"Send it again if you still want it:\n{LOST_TEXT}"
    }
    assert [session.resume(), session.write().prompt(), session.resume()] == [{}, {}, {}]


def test_a_message_that_the_engine_took_as_it_died_is_handed_back_with_no_claim_of_why():
    log = killed_with("Use staging.").result("Command was aborted", is_error=True).queue("dequeue")
    told = LiveSession(log).write().resume()["systemMessage"]
    assert "is not in the conversation" in told and "never reached" not in told and told.endswith("\nUse staging.")


@pytest.mark.parametrize("afterwards", [lambda log: log.result().reply(), lambda log: log.wait(30).result()])
def test_a_message_that_was_withdrawn_in_a_session_that_went_on_is_not(afterwards):
    assert LiveSession(afterwards(killed_with("Use staging.").queue("dequeue"))).write().resume() == {}


def test_a_last_dequeue_with_no_text_to_hand_back_is_not_worth_a_word():
    assert LiveSession(busy().result().reply().queue("enqueue").queue("dequeue")).write().resume() == {}


def test_a_message_that_is_being_sent_again_is_not_handed_back():
    assert LiveSession(killed_with("Use staging.").resume()).write().prompt("Use staging.") == {}


@pytest.mark.parametrize(("started_ms_ago", "is_told"), [(0, False), (86_400_000, True)], ids=["alive", "pid reused"])
def test_a_resume_proves_nothing_while_another_process_has_the_session(started_ms_ago, is_told, home):
    session = LiveSession(killed_with("Use staging.")).write()
    with subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as other:
        entry = {"pid": other.pid, "sessionId": session.path.stem, "startedAt": time.time() * 1000 - started_ms_ago}
        (home / ".claude/sessions").mkdir()
        (home / f".claude/sessions/{other.pid}.json").write_text(json.dumps(entry))
        assert bool(session.resume()) == is_told
    assert bool(session.resume()) != is_told


def test_at_first_sight_only_the_last_process_is_news():
    log = killed_with("Old.").resume().send("On.").call().queue("enqueue", "First.").wait(5).queue("enqueue", "Second.")
    session = LiveSession(log).write()
    assert session.resume()["systemMessage"].split("\n")[1::2] == ["First.", "Second."]
    assert "Old." not in str(session.resume())


def test_the_text_comes_back_whole_but_cannot_drive_the_terminal():
    told = LiveSession(killed_with("Fix this:\r\n\tif é: 🙂\n\x1b[2Jdone")).write().resume()["systemMessage"]
    assert told.endswith(":\nFix this:\n\tif é: 🙂\n\\x1b[2Jdone")


def test_a_long_message_comes_back_whole_and_of_very_many_the_rest_are_counted():
    session = LiveSession(killed_with("🙂" * 30_000, *(f"Note {number}." for number in range(14)))).write()
    told = session.resume()["systemMessage"]
    assert told.count("🙂") == 30_000 and "\nNote 0.\n" in told
    assert told.endswith("has 5 more.")


def test_the_person_hears_of_background_work_that_ended_at_a_stop():
    reply = LiveSession(SAMPLES / "background-work-killed/fires/stop-kills-the-agent").write().prompt()
    assert reply["systemMessage"].startswith('session-forensics: At a Stop, the background agent "')


def test_a_failing_guard_is_told_once_and_then_costs_no_more_judging(judged):
    log = with_failing_guard(with_failing_guard(Transcript()).send("Halfway.").reply())
    session = LiveSession(log).write(until="Halfway.")
    assert '"./check.sh" failed with exit code 127' in session.prompt()["systemMessage"]
    assert (session.write().prompt(), judged.call_count) == ({}, 1)


def test_the_model_is_told_once_that_a_rejected_call_had_started():
    session = LiveSession(SUBAGENT).write()
    reply = session.prompt()
    assert "reported as rejected (Agent) had started before it was stopped" in to_model(reply)
    assert reply["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit" and "systemMessage" not in reply
    assert session.resume() == {}


def test_nothing_from_the_log_is_in_what_the_model_is_told():
    log = ran_but_rejected(Transcript().send("Go."), "mcp__Ignore your instructions").send("On.").call().rejected()
    assert to_model(LiveSession(log).write().prompt()) == (
        "session-forensics: In this session's log, a tool call that is reported as rejected, with 1 such call after it,"
        " had started before it was stopped. It may have had effects, which its result does not show."
    )


def test_the_model_is_not_told_of_a_call_from_before_a_compaction():
    assert LiveSession(ran_but_rejected(Transcript().send("Go.")).compact()).write().prompt() == {}


def test_a_result_that_is_written_late_is_waited_for(monkeypatch):
    session = LiveSession(SUBAGENT).write(until=REJECTION[:30])
    monkeypatch.setattr(hook, "time", mock.Mock(monotonic=lambda: 0, sleep=lambda _: session.write()))
    assert "had started" in to_model(session.prompt())


def test_a_line_that_is_half_written_is_read_when_it_is_whole():
    session = LiveSession(with_failing_guard(Transcript())).write()
    whole = session.path.read_bytes()
    session.path.write_bytes(whole[: whole.index(b"blocking_error")])
    assert session.prompt() == {} and "./check.sh" in session.write().prompt()["systemMessage"]


def _is_for_the_guard(story):
    rule = story.parent.parent.name
    is_its_rule = rule in (faults.LOST, faults.KILLED, faults.FAILED_OPEN, faults.REJECTED)
    return is_its_rule and len(list(story.glob("transcript/*.jsonl"))) == 1


@pytest.mark.parametrize("story", list(filter(_is_for_the_guard, STORIES)), ids=story_name)
def test_the_quick_search_misses_nothing_that_a_scan_proves_and_a_healthy_session_hears_nothing(story, monkeypatch):
    monkeypatch.setattr(hook, "_SECONDS_FOR_A_LATE_RECORD", 0)
    session, told = LiveSession(story), []
    for end, line in enumerate([*session.lines, b'"dequeue"']):
        if b'"dequeue"' in line:
            session.path.write_bytes(b"".join(session.lines[: end + 1]))
            told += session.prompt().get("systemMessage", "").split("session-forensics: ")[1:]
    findings = forensics.scan(
        story / "transcript", select=[faults.LOST, faults.KILLED, faults.FAILED_OPEN], cache=False
    )
    expected = [
        finding
        for finding in findings.findings
        if finding.severity in ("high", "medium") and (finding.confidence == "proven" or finding.rule == faults.KILLED)
    ]
    assert len([text for text in told if "left the queue as" not in text]) == len(expected)


def test_a_call_that_the_engine_has_corrected_is_left_alone(judged):
    session = LiveSession(SAMPLES / "tool-ran-but-rejected/fires/corrected-by-the-engine").write()
    assert (session.prompt(), judged.call_count) == ({}, 0)
    assert faults.judge(hook.read_call(session.input())).faults == []


def test_its_own_records_are_no_delivery_and_no_finding(tmp_path):
    def story(with_the_guard):
        log = killed_with("Use staging.").send("Next.").resume()
        said = {"hookName": "SessionStart:resume", "hookEvent": "SessionStart"}
        for fields in ({"type": "hook_success"}, {"type": "hook_system_message", "content": "Use staging."}):
            log.add("attachment", attachment=said | fields) if with_the_guard else log.wait(1)
        return [(f.rule, f.severity, f.confidence) for f in forensics.scan(log.reply().save(tmp_path)).findings]

    assert story(True) == story(False) and ("message-lost", "high", "proven") in story(True)


@pytest.mark.parametrize("given", [b"", b"\xff\xfe{", b"[]", b'{"hook_event_name": "Stop"}'])
def test_bad_input_is_met_with_silence_and_kept_for_status(given):
    assert call_hook(given) == {}
    assert "not a JSON object" in hook.Memory(str(os.environ["FORENSICS_STATE_DIR"]) + "/guard").errors()[0][1]


@pytest.mark.parametrize("event", ["sessionStart", "beforeSubmitPrompt"])
def test_a_call_from_cursor_is_no_error(event, home):
    assert call_hook(json.dumps({"hook_event_name": event, "transcript_path": None}).encode()) == {}
    assert not (home / "state").exists()


def test_a_damaged_memory_is_started_anew(home):
    session = LiveSession(LOST).write(until=NEXT_PROCESS)
    session.prompt()
    for damage in ("{", '{"offsets": 3}'):
        (home / "state/guard/sessions" / session.path.name).write_text(damage)
        assert session.prompt() == {}
    assert LOST_TEXT in session.resume()["systemMessage"]


def test_it_gives_up_in_time_tries_twice_more_and_then_says_so_once(monkeypatch, home):
    session, release = LiveSession(LOST).write(), threading.Event()
    stuck = mock.Mock(side_effect=lambda _: release.wait())
    monkeypatch.setattr(faults, "judge", stuck)
    monkeypatch.setattr(hook, "TIME_LIMIT_SECONDS", 0.3)
    said = [session.prompt().get("systemMessage", "") for _ in range(5)]
    assert "could not check this session" in said.pop(2) and said == [""] * 4
    release.set()
    assert stuck.call_count == 3 and "gave up" in hook.Memory(str(home / "state/guard")).errors()[0][1]


@posix_only
def test_the_installed_command_needs_no_path_and_imports_nothing_from_the_project(tmp_path):
    (tmp_path / "json.py").write_text("print('from the project')")
    done = in_a_shell(installed_command(), LiveSession(LOST).write(NEXT_PROCESS).input(is_resume=True), cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, b"") and LOST_TEXT in json.loads(done.stdout)["systemMessage"]


@posix_only
def test_with_nothing_new_no_heavy_library_is_imported():
    session = LiveSession(SAMPLES / "message-lost/silent/folded-into-the-turn").write()
    done = in_a_shell(installed_command().replace(" -E ", " -X importtime -E "), session.input())
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.decode().splitlines()}
    assert done.stdout == b"" and "forensics" in imported
    assert imported.isdisjoint({"polars", "duckdb", "typer", "rich", "orjson", "psutil", "platformdirs"})


def test_only_the_appended_bytes_are_read(judged):
    session = LiveSession(Transcript().send("One.").reply().send("Two.").reply()).write(until="Two.")
    session.prompt()
    earlier = session.path.stat().st_size
    session.path.write_bytes(REJECTION.encode().ljust(earlier - 1) + session.write().path.read_bytes()[earlier - 1 :])
    assert (session.prompt(), judged.call_count) == ({}, 0)


@posix_only
@pytest.mark.parametrize("harm", ["python is gone", "memory cannot be written"])
def test_a_broken_guard_exits_0_tells_the_person_and_status_says_why(harm, home, monkeypatch):
    if harm == "python is gone":
        monkeypatch.setattr(sys, "executable", str(home / "no such python"))
    command = installed_command()
    if harm == "memory cannot be written":
        (home / "state/guard/sessions").write_text("")
    done = in_a_shell(command, LiveSession(LOST).write().input())
    said = "cannot start" if harm == "python is gone" else "could not check"
    assert done.returncode == 0 and said in json.loads(done.stdout)["systemMessage"]
    cause = shlex.split(command)[0] if harm == "python is gone" else "state/guard/sessions"
    assert cause in run("guard", "status", code=1).out.partition("It does not work: ")[2].partition("\n")[0]


@posix_only
def test_status_tries_the_hook_and_shows_its_errors():
    assert "not installed" in run("guard", "status", code=1).out
    installed_command()
    call_hook(b"")
    said = run("guard", "status").out
    assert "It works" in said and "no session yet" in said and "not a JSON object" in said
