import csv
import inspect
import io
import json
import os
import re
import subprocess
import sys

import pytest
from constructed import busy
from helpers import (
    COMMAND,
    IGNORED,
    LOST,
    LOST_TEXT,
    SAMPLES,
    SLOW,
    only,
    posix_only,
    run,
    scan_json,
    start,
    transcript_of,
)

import forensics
from forensics.cli.scan import scan as scan_command

pytestmark = pytest.mark.usefixtures("warm_index")

HEALTHY = SAMPLES / "message-lost/silent/folded-into-the-turn/transcript"
WITHDRAWN = SAMPLES / "message-lost/silent/withdrawn-by-the-host/transcript"


def rules_in(*arguments):
    return [finding["rule"] for finding in scan_json(*arguments)["findings"]]


def test_the_json_keeps_the_contract_and_is_what_python_gets():
    result = scan_json(LOST)
    finding = only(result["findings"])
    assert result["schema"] == 1
    assert {"id", "rule", "severity", "confidence", "session_id", "engine", "engine_version", "time", "summary"} <= {
        *finding
    }
    assert {"role", "path", "line", "note"} <= {*finding["evidence"][0]}
    assert {"rule", "sessions_checked", "sessions_not_checkable", "undecided", "why"} <= {*result["coverage"][0]}
    assert {"files", "bytes", "records", "sessions", "seconds"} <= {*result["stats"]}
    assert forensics.scan(LOST).to_dict()["findings"] == result["findings"]


def test_the_text_is_a_proof_with_the_worst_first():
    out = run("scan", SLOW, transcript_of(LOST)).out
    assert out.index("message-lost") < out.index("steer-delayed")
    assert f"{transcript_of(LOST).name}:17" in out and LOST_TEXT in out and "\x1b" not in out


def test_a_transcript_with_no_findings_is_not_called_clean():
    out = run("scan", HEALTHY).out
    assert "No findings in 1 session" in out and "clean" not in out
    assert re.search(r"interrupt-ignored: not checkable here\n.*forensics record", out)


def test_a_long_list_is_cut_and_says_so():
    assert re.search(r"… and \d+ more", run("scan", SAMPLES, "--limit", 20).out)
    assert "… and" not in run("scan", SAMPLES, "--limit", 0).out


def test_standard_input_can_be_scanned_and_reported(tmp_path):
    result = scan_json("-", "--report", tmp_path / "r.html", stdin=(IGNORED / "capture.jsonl").read_bytes())
    assert only(result["findings"])["evidence"][0]["path"] == "<stdin>"
    assert '"current":true' in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["message-lost", "steer-delayed", "message-lost"]),
        (["--select", "steer-*"], ["steer-delayed"]),
        (["--ignore", "message-lost,tool-call-loop"], ["steer-delayed"]),
        (["--min-severity", "high"], ["message-lost"]),
        (["--proven-only"], ["message-lost", "steer-delayed"]),
        (["--since", "2026-12-26"], []),
        (["--since", "2026-12-25", "--session", transcript_of(LOST).name[:8]], ["message-lost"]),
        (["--set", "steer-delayed.seconds=20", "--proven-only"], ["message-lost"]),
    ],
)
def test_selection(options, expected):
    assert rules_in(LOST, SLOW, WITHDRAWN, *options) == expected


def test_fail_on_sets_the_exit_code():
    assert "steer-delayed" in run("scan", SLOW, "--fail-on", "high").out
    assert "steer-delayed" in run("scan", SLOW, "--fail-on", "medium", code=1).out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing"], "No such file or folder: missing"),
        (["notes.txt"], "Expected a log of Claude Code"),
        ([], "No logs were found in"),
        ([LOST, "--select", "mesage-lost"], "Did you mean message-lost?"),
        ([LOST, "--since", "teatime"], "'teatime' is not a time"),
        ([LOST, "--session", "zzz"], "No session's id begins with"),
        ([LOST, "--set", "steer-delayed.minutes=1"], "has no setting 'minutes'"),
        ([LOST, "--baseline", "notes.txt", "--update-baseline"], "is not a baseline"),
        ([LOST, "--report", "notes.txt/r.html"], "Cannot write"),
        ([LOST, "--format", "yaml"], "yaml"),
    ],
)
def test_a_scan_that_cannot_run_says_why(arguments, cause, home):
    (home / "notes.txt").write_text("Buy milk.\n")
    assert cause in run("scan", *arguments, code=2).err
    assert (home / "notes.txt").read_text() == "Buy milk.\n"


def test_an_unrelated_file_is_skipped_in_a_folder_and_a_problem_when_named(tmp_path):
    (tmp_path / "package.json").write_text('{"name": "app"}')
    in_folder, named = forensics.scan([tmp_path, LOST]), forensics.scan([tmp_path / "package.json", LOST])
    assert (in_folder.stats.files_skipped, in_folder.problems) == (1, [])
    assert only(named.problems).kind == "not-a-log"


def test_a_report_never_replaces_a_log(tmp_path):
    log = busy().save(tmp_path)
    before = log.read_bytes()
    assert "did not write it" in run("scan", log, "--report", log, code=2).err
    assert "did not write it" in run("report", LOST, "--out", log, code=2).err
    assert log.read_bytes() == before


@pytest.mark.parametrize(("name", "table"), [("forensics.toml", ""), ("pyproject.toml", "tool.forensics.")])
def test_a_settings_file_sets_thresholds_selections_and_suppressions(name, table, home):
    heading = f"[{table[:-1]}]" if table else ""
    (home / name).write_text(f"""{heading}
proven-only = true
[{table}settings.steer-delayed]
seconds = 20
[[{table}suppress]]
rule = "interrupt-ignored"
reason = "known"
""")
    result = scan_json(LOST, SLOW, WITHDRAWN, IGNORED)
    assert (only(result["findings"])["rule"], result["stats"]["findings_suppressed"]) == ("message-lost", 1)
    assert rules_in(SLOW, "--set", "steer-delayed.seconds=5") == ["steer-delayed"]


@pytest.mark.parametrize(
    ("text", "cause"), [("selct = []", "unknown key"), ("select = 1", "a list"), ("=", "Cannot read")]
)
def test_a_bad_settings_file_is_named(text, cause, home):
    (home / "forensics.toml").write_text(text)
    error = run("scan", LOST, code=2).err
    assert "forensics.toml" in error and cause in error


def test_with_a_baseline_only_new_findings_fail():
    options = ["--baseline", "known.json", "--fail-on", "low"]
    run("scan", LOST, *options, "--update-baseline")
    assert rules_in(LOST, *options) == []
    assert only(scan_json(LOST, IGNORED, *options, code=1)["findings"])["rule"] == "interrupt-ignored"


@pytest.fixture
def hostile(tmp_path):
    text = "\x1b]0;title\x07\x1b[2J\x9b[red]x[/] \u202e <img src=x> ![a](https://example.test/a) @someone |"
    log = busy().queue("enqueue", text).wait(60).resume()
    for record in log.records:
        record["cwd"] = "=cmd|' /C calc'!A0"
    return log.save(tmp_path)


@pytest.mark.parametrize("format", ["text", "json", "jsonl", "csv", "markdown", "github"])
def test_log_text_cannot_drive_a_terminal(format, hostile):
    out = run("scan", hostile, "--format", format).out
    assert "title" in out and not re.search("[\x1b\x07\x9b\u202e]", out)


def test_log_text_is_no_formula_in_csv_and_no_markup_in_markdown(hostile):
    from markdown_it import MarkdownIt

    rows = list(csv.DictReader(io.StringIO(run("scan", hostile, "--format", "csv").out)))
    assert rows[0]["project"].startswith("'=cmd")
    page = MarkdownIt("commonmark").enable("table").render(run("scan", hostile, "--format", "markdown").out)
    assert "&lt;img src=x&gt;" in page and "<img" not in page and "<a " not in page and "@someone" not in page


def test_jsonl_is_one_finding_a_line():
    lines = run("scan", LOST, IGNORED, "--format", "jsonl").out.splitlines()
    assert {json.loads(line)["rule"] for line in lines} == {"message-lost", "interrupt-ignored"}


@posix_only
@pytest.mark.parametrize(("no_color", "has_codes"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(no_color, has_codes):
    screen, terminal = os.openpty()
    subprocess.run([*COMMAND, "scan", LOST], stdout=terminal, env=os.environ | {"NO_COLOR": no_color, "TERM": "xterm"})
    assert (b"\x1b[" in os.read(screen, 1000)) == has_codes


@pytest.mark.parametrize("format", ["text", "json"])
def test_a_closed_pipe_is_quiet_and_keeps_the_exit_code(format):
    with start("scan", SAMPLES, "--format", format, "--fail-on", "high") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_rules_are_listed_and_explained():
    listing = run("rules").out
    assert all(name in listing for name in forensics.rules()) and "preview" in listing
    assert "seconds = 10" in run("rules", "steer-delayed").out
    assert len(json.loads(run("rules", "--format", "json").out)) == len(forensics.rules())


@pytest.mark.parametrize(
    ("arguments", "unloaded"),
    [
        (["--help"], {"duckdb", "polars", "forensics.api"}),
        (["scan", LOST], {"loky", "forensics.reproduce", "plotly", "pydantic"}),
    ],
)
def test_a_command_loads_only_what_it_needs(arguments, unloaded):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded and loaded.isdisjoint(unloaded)


def test_the_command_and_the_function_take_the_same_options():
    of_output = {"format", "report", "redact", "in_browser", "limit", "only_new", "fail_on", "update_baseline"}
    renamed = {"set": "settings", "no_cache": "cache"}
    options = {renamed.get(name, name) for name in inspect.signature(scan_command).parameters}
    assert options - of_output == set(inspect.signature(forensics.scan).parameters)


@pytest.mark.parametrize(
    ("settings", "select", "expected"),
    [
        ('baseline = "known.json"', [], ["interrupt-ignored"]),
        ('ignore = ["message-lost"]', [], ["interrupt-ignored"]),
        ('ignore = ["message-lost"]', ["message-lost"], ["message-lost"]),
    ],
)
def test_the_command_and_the_function_read_a_settings_file_alike(settings, select, expected, home):
    run("scan", LOST, "--baseline", "known.json", "--update-baseline")
    (home / "forensics.toml").write_text(settings)
    scan = forensics.scan([LOST, IGNORED], config="forensics.toml", select=select or None)
    assert [finding.rule for finding in scan.findings] == expected
    assert rules_in(LOST, IGNORED, *(f"--select={rule}" for rule in select)) == expected
