"""The first screen of `scan`, and `--new`."""

import re
import shlex

import pytest
from constructed import Transcript, busy
from helpers import LOST, LOST_TEXT, REJECTED, SAMPLES, only, run, scan_json, start, transcript_of

import forensics
from forensics.judging.rule import load_rules
from forensics.output.causes import causes_of

pytestmark = pytest.mark.usefixtures("warm_index")


def with_failing_hook(command, days_later=0):
    failure = {"type": "hook_non_blocking_error", "hookEvent": "Stop", "command": command, "exitCode": 127}
    return Transcript().wait(days_later * 86_400).send("Go.").reply().add("attachment", attachment=failure)


def with_lost_message(text, days_later=0):
    return busy().wait(days_later * 86_400).queue("enqueue", text).result().wait(60).resume()


def at_a_terminal(monkeypatch, columns):
    for name, value in {"TTY_COMPATIBLE": "1", "NO_COLOR": "1", "COLUMNS": str(columns), "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("columns", [80, 160])
def test_any_archive_fits_on_a_screen(columns, monkeypatch):
    at_a_terminal(monkeypatch, columns)
    lines = run("scan", SAMPLES).out.splitlines()
    assert 30 < len(lines) <= 40
    assert [line for line in lines if len(line) > columns and str(SAMPLES) not in line] == []


def test_one_cause_is_one_entry_with_its_latest_instance_and_one_remedy(tmp_path):
    for day in range(24):
        with_failing_hook("lint.sh", day).save(tmp_path)
    with_failing_hook("notify.sh").save(tmp_path)
    latest = forensics.scan(tmp_path).findings[0]
    text = run("scan", tmp_path).out
    assert text.count("hook-failed-open") == text.count(latest.remedy) == 2
    assert "24 times in 24 sessions" in text and f"Latest: {latest.id[:8]}" in text
    assert text.index("lint.sh") < text.index("notify.sh")


def test_harm_comes_before_recency(tmp_path):
    with_lost_message("Use staging.").save(tmp_path)
    for day in range(8):
        with_failing_hook("lint.sh", days_later=100 + day).save(tmp_path)
    text = run("scan", tmp_path).out
    assert text.index("message-lost") < text.index("hook-failed-open")


def test_info_is_only_counted_unless_its_rule_is_named(tmp_path):
    log = busy().queue("enqueue", "Use staging.").wait(600).result().attach("Use staging.").queue("remove").reply()
    assert only(forensics.scan(log.save(tmp_path)).findings).severity == "info"
    text = run("scan", tmp_path).out
    assert "Use staging." not in text and "1 finding of severity info" in text
    assert "Use staging." in run("scan", tmp_path, "--select", "steer-delayed").out


def test_the_last_line_is_a_command_that_shows_the_worst_finding(tmp_path):
    with_lost_message("Use staging.").save(tmp_path / "my logs")
    command = shlex.split(run("scan", tmp_path / "my logs").out.splitlines()[-1].partition(": ")[2])
    assert command[:2] == ["forensics", "show"] and "Use staging.  [never delivered]" in run(*command[1:]).out


def test_a_narrow_digest_wraps_a_cause_and_a_page_names_it_once(tmp_path, monkeypatch):
    command = "python3 /opt/company/tools/agent/hooks/v2/scripts/shared/lib/bin/run/check_the_branch.py"
    for _ in range(7):
        with_failing_hook(command).save(tmp_path)
    assert command in run("scan", tmp_path).out
    at_a_terminal(monkeypatch, 80)
    digest = run("scan", tmp_path).out
    assert "7 times in 7 sessions" in digest and "from the user's set-up" in digest
    title = only(causes_of(forensics.scan(tmp_path).findings)).title(load_rules()["hook-failed-open"])
    assert title.count("Stop") == 1 and title.endswith("check_the_branch.py")


def test_a_folder_of_exports_is_not_taken_for_an_empty_one(tmp_path):
    (tmp_path / "team/ana").mkdir(parents=True)
    (tmp_path / "team/ana/events.parquet").write_bytes(b"PAR1")
    assert "holds exports, and no logs. `forensics sql" in run("scan", tmp_path / "team", code=2).err


def test_a_long_lost_message_is_cut_in_the_digest_and_whole_in_the_story(tmp_path):
    with_lost_message("\n".join(f"Step {number}." for number in range(100))).save(tmp_path)
    digest = run("scan", tmp_path).out
    assert len(digest.splitlines()) < 40 and "96 lines more" in digest
    assert "│ Step 99." in run("show", only(forensics.scan(tmp_path).findings).id, tmp_path).out


def test_coverage_is_one_line_unless_silence_would_mislead():
    assert "not checkable" not in run("scan", transcript_of(LOST)).out
    assert "interrupt-ignored: not checkable" in run("scan", transcript_of(LOST), "--select", "interrupt-ignored").out


def test_filters_that_leave_nothing_are_no_all_clear():
    text = run("scan", LOST, "--project", "no-such-project").out
    assert "No session matches the filters" in text and "checked every session" not in text


@pytest.mark.parametrize("format", ["text", "json", "jsonl", "csv", "markdown"])
def test_new_shows_each_finding_once(format):
    assert LOST_TEXT in run("scan", LOST, "--format", format).out
    assert LOST_TEXT in run("scan", LOST, "--new", "--format", format, "--fail-on", "high", code=1).out
    run("cache", "--clear")
    again = run("scan", LOST, REJECTED, "--new", "--format", format).out
    assert LOST_TEXT not in again and "tool-ran-but-rejected" in again
    run("scan", LOST, REJECTED, "--new", "--fail-on", "low")
    assert LOST_TEXT in run("scan", LOST, "--format", format).out


def test_what_a_limit_left_out_is_still_new():
    run("scan", LOST, REJECTED, "--new", "--limit", 1)
    assert len(scan_json(LOST, REJECTED, "--new")["findings"]) == 1


def test_what_a_closed_pipe_lost_is_still_new():
    with start("scan", LOST, "--new") as unread:
        unread.stdout.close()
    assert len(scan_json(LOST, "--new")["findings"]) == 1


def test_a_suspicion_is_new_again_once_it_is_proven(tmp_path):
    log = busy().queue("enqueue", "Use staging.").result()
    log.save(tmp_path)
    assert only(scan_json(tmp_path, "--new")["findings"])["confidence"] == "suspected"
    log.wait(60).resume().save(tmp_path)
    assert only(scan_json(tmp_path, "--new")["findings"])["confidence"] == "proven"


def test_a_damaged_or_unwritable_memory_only_repeats_findings(home):
    run("scan", LOST, "--new")
    memory = only((home / "state").iterdir())
    assert LOST_TEXT not in memory.read_text()
    memory.write_bytes(b"\xff\0 nonsense")
    assert LOST_TEXT in run("scan", LOST, "--new").out
    assert "No new findings" in run("scan", LOST, "--new").out
    memory.unlink()
    memory.mkdir()
    done = run("scan", LOST, "--new")
    assert LOST_TEXT in done.out and re.search("Cannot write .* will repeat", done.err)


def test_a_version_that_one_session_used_does_not_rank_first(tmp_path):
    busy(version="2.1.240").queue("enqueue", "Wait.").result().wait(60).resume().save(tmp_path)
    for number in range(20):
        (with_lost_message("Wait.") if number < 12 else busy().result().reply()).save(tmp_path)
    rows = forensics.sql("faults-by-version", tmp_path)
    columns = ["engine_version", "per_100_sessions", "at_least_percent", "sessions", "projects"]
    assert rows[columns].rows() == [("2.1.250", 60.0, 38.7, 20, 1), ("2.1.240", 100.0, 20.7, 1, 1)]
