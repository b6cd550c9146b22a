"""The recap of a session, and the list of sessions by their work."""

import json

import pytest
from constructed import Transcript
from helpers import SAMPLES, run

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
    assert "1 command may have" in recap.limits[0]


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
