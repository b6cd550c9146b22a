"""How a hook that failed is weighed and quoted."""

import pytest
from constructed import Transcript, busy
from helpers import found, only, severities

pytestmark = pytest.mark.usefixtures("warm_index")


def hook_fails(log, event, command="guard.sh"):
    failure = {"type": "hook_non_blocking_error", "hookEvent": event, "command": command, "exitCode": 127}
    return log.add("attachment", attachment=failure | {"toolUseID": log.call_id})


@pytest.mark.parametrize(
    ("tool", "also_after", "expected"),
    [("Bash", False, {"high"}), ("Bash", True, {"low"}), ("TodoWrite", False, {"low"})],
)
def test_a_hook_that_watches_every_event_or_a_list_of_tasks_guards_nothing(tool, also_after, expected, tmp_path):
    log = hook_fails(Transcript().send("Deploy.").call(tool), "PreToolUse").result()
    log = hook_fails(log, "PostToolUse") if also_after else log
    assert set(severities(log.reply(), "hook-failed-open", tmp_path)) == expected


@pytest.mark.parametrize(("prompt", "expected"), [("Deploy.", "high"), ("Why {error}?", "low")])
def test_a_hooks_error_that_the_person_quotes_is_no_news(prompt, expected, tmp_path):
    error = "hook.sh: line 3: checker: command not found"
    log = hook_fails(
        Transcript().prompt("Hello.", entrypoint="cli").reply().send(prompt.format(error=error)).call(), "PreToolUse"
    )
    log.records[-1]["attachment"]["stderr"] = error
    assert severities(log.result().reply(), "hook-failed-open", tmp_path) == [expected]


@pytest.mark.parametrize(
    ("command", "result", "expected"),
    [
        ("block-rm.sh", {}, "high"),
        ("auto-approve.sh", {}, "medium"),
        ("block-rm.sh", {"text": "Exit code 1", "is_error": True}, "high"),
        ("block-rm.sh", {"text": "Another hook says no.", "is_error": True}, "low"),
    ],
)
def test_a_broken_hook_is_high_only_if_it_reads_as_a_guard_and_the_call_ran(command, result, expected, tmp_path):
    log = hook_fails(busy(), "PreToolUse", command).result(**result).reply()
    assert severities(log, "hook-failed-open", tmp_path) == [expected]


def test_a_hook_that_node_could_not_load_is_quoted_by_its_error(tmp_path):
    log = hook_fails(busy(), "PreToolUse")
    log.records[-1]["attachment"]["stderr"] = "node:internal/loader:12\n  throw err;\n\nError: Cannot find module 'a'"
    assert "Cannot find module" in only(found(log.result().reply().save(tmp_path), "hook-failed-open")).summary


def test_hooks_for_which_no_shell_could_start_are_one_finding_that_does_not_blame_them(tmp_path):
    log = busy()
    for event in ("PreToolUse", "PostToolUse"):
        hook_fails(log, event, f"{event}.sh").records[-1]["attachment"]["stderr"] = "ENOENT: posix_spawn '/bin/sh'"
    finding = only(found(log.result().reply().save(tmp_path), "hook-failed-open"))
    assert "could not be started" in finding.summary and "working folder" in finding.remedy


def test_a_hook_that_printed_nothing_is_not_quoted(tmp_path):
    log = hook_fails(busy(), "PreToolUse")
    log.records[-1]["attachment"]["stderr"] = "Failed with non-blocking status code: No stderr output"
    assert "It said" not in only(found(log.result().reply().save(tmp_path), "hook-failed-open")).summary


@pytest.mark.parametrize(("error", "expected"), [("Write the notes first.", []), ("No such file.", ["low"])])
def test_a_stop_hook_that_blocked_did_not_fail_however_late_its_summary_is_written(error, expected, tmp_path):
    log = Transcript().send("Go.").reply().prompt("Stop hook feedback:\nWrite the notes first.", isMeta=True).reply()
    log.add("system", subtype="stop_hook_summary", hookErrors=[error])
    assert severities(log, "hook-failed-open", tmp_path) == expected
