"""The recap of a session, and the list of sessions by their work."""

import json

import pytest
from constructed import Transcript
from helpers import SAMPLES, run, write

import forensics


def edit(log, path, is_error=False):
    return log.call("Edit", file_path=f"/project/app/{path}").result("edited", is_error)


def worked():
    log = edit(edit(Transcript(session="worked").prompt("Fix the basket."), "basket.py"), "missed.py", is_error=True)
    log.call(command="cd /project/app && pytest | tail -1").wait(29).result("1 failed, 2 passed in 28.0s")
    log.call(command="git commit -am Fix && git push").result(
        "[main 1a2b3c4] Fix\nTo example.com:app.git\n   0a1b2c3..1a2b3c4  main -> main"
    )
    log.call(command="git commit -am Again | tail").result("nothing to commit, working tree clean")
    log.reply("Nearly.").wait(599).prompt("Go on with the prices.").api_error("API Error: 529 Overloaded")
    edit(edit(log.wait(9).prompt("Again."), "prices.py"), "basket.py").call(command="sed -i s/a/b/ x.py").result()
    return log.reply("All tests pass.", context=90_000)


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recap")
    worked().save(folder)
    green = edit(Transcript(session="green").wait(1000).prompt("/clear").prompt("Tidy the basket."), "web/basket.py")
    green.call(command="pytest").result("3 passed in 1s")
    green.call(command="git stash && pytest | tail -1; git stash pop").result("1 failed, 2 passed in 1s")
    green.call("Write", file_path="/tmp/agent/scratchpad/notes.py").result()
    green.call(command="git commit -qm 'Tidy the basket'; git log --oneline").result(
        "2b3c4d5 Tidy the basket\n1a2b3c4 Fix"
    )
    green.reply().save(folder)
    Transcript(session="red").prompt("Test.").call(command="npm test").result("Exit code 1", True).reply().save(folder)
    Transcript(session="bot").wait(2000).prompt("Review it.", entrypoint="sdk-py").reply().save(folder)
    return folder


@pytest.fixture(scope="module")
def scan(logs):
    return forensics.scan(logs)


def test_a_recap_tells_the_work_and_each_fact_leads_to_its_record(scan):
    recap = forensics.show("worked", scan).recap
    assert (
        [file.text for file in recap.files] == [file.text for file in recap.changed_since] == ["basket.py", "prices.py"]
    )
    assert [made.text for made in (*recap.commits, *recap.pushes)] == [
        "[main 1a2b3c4] Fix",
        "0a1b2c3..1a2b3c4 main -> main",
    ]
    assert (recap.tests, recap.last_check.verdict, recap.last_reply.text) == ("stale", "failed", "All tests pass.")
    for fact in (*recap.prompts, *recap.files, *recap.commits, recap.last_check.output, recap.last_reply):
        with open(fact.path, encoding="utf-8") as log:
            assert fact.text in log.readlines()[fact.line - 1]
    assert (recap.tokens.input, recap.tokens.output) == (99_000, 100)
    assert [(turn.prompt.text, turn.tokens) for turn in recap.costliest_turns] == [
        ("Again.", 93_040),
        ("Fix the basket.", 6_060),
    ]
    assert {part.activity: part.seconds for part in recap.time} == {"away": 610, "tools": 37, "model": 10, "retries": 1}
    assert recap.time[0].longest.text == "Go on with the prices."
    assert "1 shell command may have changed files" in recap.limits[0]


def test_what_is_not_the_work_does_not_stand_for_it(scan):
    recap = forensics.show("green", scan).recap
    assert [prompt.text for prompt in recap.prompts] == ["Tidy the basket."]
    assert (recap.tests, recap.changed_since, len(recap.checks)) == ("passed", (), 2)
    assert [commit.text for commit in recap.commits] == ["2b3c4d5 Tidy the basket"]


@pytest.mark.parametrize(
    "sample",
    [
        "background-work-killed/fires/stop-kills-the-agent",
        "work-after-cancel/fires/codex",
        "message-lost/fires/opencode",
        "message-lost/fires/pi",
        "tool-result-missing/fires/gemini-resumed-after-sigint",
    ],
)
def test_the_parts_of_the_time_add_up_and_the_list_agrees_with_the_recap(sample):
    scan = forensics.scan(SAMPLES / sample)
    entry, recap = forensics.sessions(scan)[0], forensics.show("last", scan).recap
    assert sum(part.seconds for part in recap.time) == pytest.approx(entry.seconds) == recap.seconds
    assert (entry.tests, entry.tokens) == (recap.tests, recap.tokens and recap.tokens.input + recap.tokens.output)


def test_a_second_log_of_a_session_does_not_double_its_tokens():
    sample = SAMPLES / "steer-delayed/fires/waits-for-the-tool"
    alone = [forensics.sessions(log)[0].tokens for log in sample.iterdir()]
    assert len(alone) > 1 and forensics.sessions(sample)[0].tokens == max(filter(None, alone))


def test_show_ends_with_the_recap_and_folds_no_failed_run(logs):
    story, alone = run("show", "worked", logs).out, run("show", "worked", logs, "--recap").out
    assert "Bash  pytest | tail -1  [tests failed, 30.0 s]" in story
    assert "Edit  missed.py  [failed" in story and "edited" in story
    assert story.endswith(alone.partition("\n\n")[2]) and "Nearly." not in alone
    assert "2 files changed since the tests last ran: basket.py, prices.py" in alone
    assert json.loads(run("show", "worked", logs, "--recap", "--format", "json").out)["recap"]["tests"] == "stale"


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ({"sort": "tests"}, ["red", "worked", "bot", "green"]),
        ({"sort": "tokens", "limit": 2}, ["worked", "green"]),
        ({"sort": "length", "limit": 1}, ["worked"]),
        ({"tests": ["passed", "never-run"]}, ["bot", "green"]),
        ({"min_minutes": 5}, ["worked"]),
        ({"min_tokens": 4_000}, ["green", "worked"]),
        ({"wrote": "basket.py"}, ["green", "worked"]),
        ({"wrote": "/project/app/basket.py"}, ["worked"]),
        ({"wrote": "ket.py"}, []),
        ({"wrote": "missed.py"}, []),
        ({"grep": ["basket", "PRICES"]}, ["worked"]),
        ({"grep": ["nowhere", "basket"], "wrote": "basket.py"}, []),
        ({"by": "script"}, ["bot"]),
    ],
)
def test_sessions_are_filtered_and_sorted_by_their_work(search, found, scan):
    assert [entry.session_id for entry in forensics.sessions(scan, **search)] == found


def test_a_state_that_does_not_exist_is_refused(scan):
    with pytest.raises(forensics.ForensicsError, match="'stale'"):
        forensics.sessions(scan, tests="green")


def test_a_script_is_told_from_a_person(logs):
    assert "script   Review it." in run("show", "bot", logs).out
    assert "script: Review it." in run("sessions", logs).out
    crowded = run("sessions", logs, "--limit", 3).out
    assert "Review it." not in crowded and "Left out: 1 run by a script" in crowded


def test_a_phrase_that_is_nowhere_is_tried_word_by_word(logs):
    listed = run("sessions", logs, "--grep", "prices basket").out
    assert "worked" in listed and "green" not in listed and "No session has those words together" in listed


def test_a_count_of_tokens_may_be_typed_as_the_list_prints_it(logs):
    listed = run("sessions", logs, "--min-tokens", "0.09M").out
    assert "worked" in listed and "green" not in listed
    assert "500k" in run("sessions", logs, "--min-tokens", "many", code=2).err


def test_each_word_that_was_searched_for_is_shown(tmp_path):
    log = Transcript().prompt("Go.")
    for command in ("pytest a", "pytest b", "pytest c", "git push origin"):
        log.call(command=command).result()
    listed = run("sessions", log.save(tmp_path), "--grep", "git push", "--grep", "pytest").out
    assert "git push origin" in listed and "pytest a" in listed


@pytest.mark.parametrize(
    ("last_count", "output", "words"), [(10, None, "written is not recorded"), (900, 910, "at least 910 written")]
)
def test_a_count_that_is_too_small_for_its_text_is_not_stated(last_count, output, words, tmp_path):
    log = Transcript().prompt("Explain.").reply("Some words. " * 100).prompt("Thanks.").reply()
    log.records[-1]["message"]["usage"]["output_tokens"] = last_count
    path = log.save(tmp_path)
    assert forensics.show("last", path).recap.tokens.output == output
    assert words in " ".join(run("show", "last", path, "--recap").out.split())
    assert f"{2000 + (output or 0):,}+" in run("sessions", path).out


def test_every_commit_of_a_call_counts_and_full_lists_every_file(tmp_path):
    log = Transcript().prompt("Go.").call("Edit", file_path="/elsewhere/far.py").result()
    paths = [f"src/module_{number}.py" for number in range(40)]
    for path in paths:
        edit(log, path)
    log.call(command="git -C a commit -qm 'Mend the first'; git -C b commit -qm 'Mend the second'; ./heads")
    log.result("1a2b3c4 Mend the first\n2b3c4d5 Mend the second\nnothing to commit")
    saved = (
        log.call(command="git commit -m Third; git -C b commit -qm Fourth; ls")
        .result("[main 3c4d5e6] Third")
        .save(tmp_path)
    )
    short, full = (" ".join(run("show", "last", saved, "--recap", *more).out.split()) for more in ((), ("--full",)))
    assert "3 commits, the last" in short and "outcome of 1 `git commit` command is not shown" in short
    assert "41 files: module_0.py" in short and "more (--full lists the paths)" in short
    assert [word for word in full.split() if word.endswith(".py")] == [*paths, "/elsewhere/far.py"]


def rollout(folder, thread, *payloads, **meta):
    events = ("task_started", "task_complete", "user_message")
    payloads = ({"type": "task_started", "turn_id": "t"}, *payloads, {"type": "task_complete", "turn_id": "t"})
    records = [("session_meta", {"id": thread, **meta})]
    records += [("event_msg" if payload["type"] in events else "response_item", payload) for payload in payloads]
    return write(
        folder / f"rollout-{thread}.jsonl",
        [
            {"timestamp": f"2026-10-04T12:00:{second:02}Z", "type": kind, "payload": payload}
            for second, (kind, payload) in enumerate(records)
        ],
    )


def said(text):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


@pytest.mark.parametrize(
    ("exit_code", "printed", "pushes"),
    [(0, "   0a1b2c3..1a2b3c4  main -> main", ["0a1b2c3..1a2b3c4 main -> main"]), (1, "error: failed to push", [])],
)
def test_a_push_that_outlasts_its_call_is_settled_by_its_end(exit_code, printed, pushes, tmp_path):
    def exchange(id, name, arguments, output):
        yield {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(arguments)}
        yield {"type": "function_call_output", "call_id": id, "output": output}

    running = "Process running with session ID 41\nOutput:\n[main 1a2b3c4] Fix\n"
    ended = f"Process exited with code {exit_code}\nOutput:\n{printed}\n"
    path = rollout(
        tmp_path,
        "pusher",
        *exchange("a", "exec_command", {"cmd": "git commit -m Fix && git push"}, running),
        *exchange("b", "write_stdin", {"session_id": 41, "chars": "", "yield_time_ms": 1000}, ended),
    )
    story = forensics.show("last", path)
    assert [push.text for push in story.recap.pushes] == pushes and [made.line for made in story.recap.commits] == [4]
    assert "git push" not in " ".join(story.recap.limits) and story.lines[-1].text == "wait for process 41"


def test_a_subagent_is_found_by_its_id_and_its_task_is_not_its_reply(tmp_path):
    task = json.dumps({"author": "/root", "recipient": "/root/a", "content": "Review it."}, separators=(",", ":"))
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}
    story = forensics.show(
        "0123abcd", rollout(tmp_path, "0123abcd-ef", said(task), said("It is sound."), source=source)
    )
    recap = story.recap
    assert (story.session.session_id, [prompt.text for prompt in recap.prompts]) == ("parent", ["Review it."])
    assert (recap.last_reply.text, recap.last_reply.line, recap.ending) == ("It is sound.", 4, "unknown")
    assert (recap.time[0].activity, recap.time[0].seconds) == ("subagents", 3)


def test_a_turn_that_closed_with_no_reply_did_not_finish(tmp_path):
    recap = forensics.show("last", rollout(tmp_path, "quiet", {"type": "user_message", "message": "Go."})).recap
    assert (recap.ending, recap.last_step.line) == ("no reply", 4)


def test_a_log_that_stops_short_is_not_called_open(tmp_path):
    assert "ends mid-turn" in run("sessions", Transcript().prompt("Go.").call().save(tmp_path)).out
