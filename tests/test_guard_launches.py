"""The guard under each way of starting Claude Code: `-p`, a fork, and a resume from another folder."""

import copy
import json
import os
import uuid
from unittest import mock

import psutil
import pytest
from constructed import Transcript
from guarding import LiveSession, killed_with, save

LOST_TEXT = "Use staging."


@pytest.fixture
def launch(monkeypatch):
    """Makes this process look like the engine of a session, started with these arguments."""

    def launch(session, *arguments, entrypoint="cli"):
        monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", session.path.stem)
        monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entrypoint)
        monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
        monkeypatch.setattr(psutil.Process, "cmdline", mock.Mock(return_value=["claude", *arguments]))
        return session

    return launch


def is_told(reply):
    return LOST_TEXT in reply.get("systemMessage", "")


def ended_long_ago(log):
    session = LiveSession(log).write()
    os.utime(session.path, (1e9, 1e9))
    return session


def fork_of(log):
    """As the engine makes one: the same records under a new session id, without the queue."""
    fork = copy.copy(log)
    fork.session = str(uuid.uuid4())
    fork.records = [record | {"sessionId": fork.session} for record in log.records if "uuid" in record]
    return LiveSession(fork.wait(60).send("Go on.").reply())


@pytest.mark.parametrize(
    ("arguments", "entrypoint"), [(["-p"], "cli"), (["--print", "--output-format", "json"], "cli"), ([], "sdk-cli")]
)
def test_a_loss_that_print_mode_cannot_show_waits_for_a_run_that_can(arguments, entrypoint, launch):
    log = killed_with(LOST_TEXT)
    assert launch(LiveSession(log).write(), *arguments, entrypoint=entrypoint).resume() == {}
    for _ in range(3):
        log.resume().send("Go on.").reply()
    session = launch(LiveSession(log).write())
    assert [is_told(session.resume()), is_told(session.resume())] == [True, False]


def test_a_stream_shows_it_and_the_variables_of_another_session_mean_nothing(launch):
    assert is_told(launch(LiveSession(killed_with(LOST_TEXT)).write(), "-p", "--output-format=stream-json").resume())
    launch(LiveSession(Transcript()), "-p")
    assert is_told(LiveSession(killed_with(LOST_TEXT)).write().resume())


def test_the_model_gets_its_fact_in_print_mode(launch):
    log = Transcript().send("Go.").call()
    session = LiveSession(log.add("call-started", toolUseId=log.call_id).rejected()).write()
    assert "had started" in launch(session, "-p").prompt()["hookSpecificOutput"]["additionalContext"]


def test_a_resume_from_another_folder_finds_the_transcript():
    session = LiveSession(killed_with(LOST_TEXT)).write()
    assert is_told(session.resume(transcript_path=str(session.path.parents[1] / "other" / session.path.name)))
    assert session.prompt() == {}


def test_a_fork_is_told_at_once_of_a_loss_in_the_session_that_its_command_names(launch):
    original = ended_long_ago(log := killed_with(LOST_TEXT))
    fork = launch(fork_of(log), "--resume", original.path.stem, "--fork-session")
    assert is_told(fork.resume(source="fork"))
    assert [fork.write().prompt(), original.resume()] == [{}, {}]


def test_otherwise_the_original_is_found_by_the_records_that_the_fork_copied(launch):
    ended_long_ago(log := killed_with(LOST_TEXT))
    ended_long_ago(killed_with("Of another session."))
    fork_of(log).write()
    fork = launch(fork_of(log), "--continue", "--fork-session")
    assert [fork.resume(source="fork"), fork.prompt()] == [{}, {}]
    told = fork.write().prompt()
    assert is_told(told) and "another session" not in str(told) and fork.prompt() == {}


def test_a_process_that_forks_its_own_session_may_still_deliver_its_queue(launch):
    original = LiveSession(log := killed_with(LOST_TEXT)).write()
    os.utime(original.path, (later := psutil.Process().create_time() + 60, later))
    assert launch(fork_of(log).write()).resume(source="fork") == {}


def test_a_bookmark_of_the_first_release_is_kept(home):
    """Started anew, it would take a loss from two processes ago for history."""
    log = killed_with(LOST_TEXT).resume().send("On.").reply().resume().send("On.").reply()
    session = LiveSession(log).write()
    stored = {"offsets": {}, "queued": 0, "is_unanswered": False, "is_waiting": False, "failed_guards": []}
    save(json.dumps(stored | {"attempts": 0, "is_known": True}), home / "state/guard/sessions" / session.path.name)
    assert is_told(session.resume())
