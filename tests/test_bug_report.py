import ast
import json
import re
import sys
from dataclasses import replace
from functools import cache
from html.parser import HTMLParser

import pytest
from constructed import CASES, Transcript, busy
from helpers import IGNORED, LOST, REJECTED, SAMPLES, only, read, run, write
from markdown_it import MarkdownIt

import forensics
from forensics.bug_report.forms import form_for
from forensics.bug_report.mechanisms import mechanisms_in
from forensics.bug_report.occasion import occasion_of, reported_steps
from forensics.bug_report.quoted_records import quotes_of
from forensics.bug_report.short_script import short_script
from forensics.formats.registry import PROGRAMS
from forensics.query.tables import logs_in, warehouses_of
from forensics.redaction.redactor import Redactor
from forensics.reproduce.scenarios import SCENARIOS

pytestmark = pytest.mark.usefixtures("warm_index")


class Report:
    def __init__(self, folder, scan, **options):
        self.folder, self.finding = folder, scan.findings[0]
        forensics.write_evidence(scan, self.finding, folder, **options)
        self.text = (folder / "issue.md").read_text(encoding="utf-8")
        self.page = (folder / "timeline.html").read_text(encoding="utf-8")
        _, *parts = re.split(r"^### (.*)\n", self.text, flags=re.MULTILINE)
        self.fields = {heading: text.strip("\n") for heading, text in zip(parts[::2], parts[1::2], strict=True)}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Of the first sample, whose folder names the rule."""

    @cache
    def made(*samples):
        paths = [SAMPLES / sample for sample in samples]
        return Report(tmp_path_factory.mktemp("report"), forensics.scan(paths, select=[paths[0].parts[-3]]))

    return made


def records_in(text):
    return [json.loads(line[line.index("{") :]) for line in text.splitlines() if re.match(r"    [^#]", line)]


def in_order(text, *parts):
    return re.search(".*".join(map(re.escape, parts)), text, re.DOTALL)


def test_a_stopped_tool_is_told_by_its_records_its_mechanism_and_its_fix(report):
    fields = report(REJECTED).fields
    assert fields["What's Wrong?"].startswith("A Bash command ran for up to 5.1 s")
    assert '`non_execution_kind: "user-rejected"`, after `task_started`' in fields["What's Wrong?"]
    assert "**Suggested fix.** Stamp this path `interrupted`" in fields["What Should Happen?"]
    assert in_order(
        fields["Steps to Reproduce"], "2. Have the model call a Bash command.", "3. 5.1 s later, press Stop."
    )
    call, started, stop, _, stopped, result, _, end = records_in(fields["Error Messages/Logs"])
    id = only(call["message"]["content"])["id"]
    assert started == {
        "type": "system",
        "subtype": "task_started",
        "task_id": stopped["task_id"],
        "tool_use_id": id,
        "task_type": "local_bash",
    }
    assert stop["request"] == {"subtype": "interrupt"} and end["terminal_reason"] == "aborted_tools"
    assert result["tool_result_meta"] == [{"id": id, "non_execution_kind": "user-rejected"}]


def test_each_quoted_record_is_part_of_the_line_that_it_names(report):
    def is_part(part, whole):
        if isinstance(part, dict):
            return all(is_part(value, whole[key]) for key, value in part.items())
        if isinstance(part, list):
            return all(any(is_part(item, other) for other in whole) for item in part)
        return part == whole

    made = report(LOST)
    places = re.findall(r"\((excerpt/\S+):(\d+)\)", made.fields["Error Messages/Logs"])
    assert len({file for file, _ in places}) == 2
    for quoted, (file, line) in zip(records_in(made.fields["Error Messages/Logs"]), places, strict=True):
        record = json.loads((made.folder / file).read_text(encoding="utf-8").splitlines()[int(line) - 1])
        assert is_part(quoted, record.get("msg", record))


def test_a_lost_message_is_told_with_all_that_the_person_did(report):
    fields = report(LOST).fields
    assert fields["What's Wrong?"].startswith("I sent a message of 44 characters and the model never saw it.")
    assert in_order(fields["What's Wrong?"], '`priority: "now"`', "`task_started`", "no `uuid`", "`enqueue`")
    acts = ("a Bash command", "send a message of 44 characters", "press Stop", "SIGTERM", "resume the session")
    assert in_order(fields["Steps to Reproduce"], *acts)


def test_an_act_that_two_logs_show_is_one_step(report):
    steps = report("message-lost/fires/t3-code-v1").fields["Steps to reproduce"]
    assert steps.count("send a message") == 1 and "the message was sent" not in steps


def test_a_mechanism_that_the_records_do_not_bear_out_is_not_claimed(report):
    plain, with_uuid = report(IGNORED).text, report(f"{IGNORED}-with-uuid").text
    assert "has no `uuid`" in plain and "lists the prompt's `uuid`" not in plain
    assert "has no `uuid`" not in with_uuid and "lists the prompt's `uuid`" in with_uuid


def test_an_ignored_stop_has_its_first_bad_release_its_rates_and_a_contrast(report):
    fields = report(IGNORED, "interrupt-ignored/silent").fields
    assert in_order(fields["What's Wrong?"], "costing", "before the turn's `system/init`")
    assert fields["Is this a regression?"] == "Choose: Yes, this worked in a previous version"
    assert fields["Last Working Version"].startswith("2.1.209 (by bisection")
    outputs = ("with 2.1.209:", "result is error_during_execution", "with 2.1.210 and 2.1.358:", "result is success")
    assert in_order(fields["Steps to Reproduce"], *outputs)
    more = fields["Additional Information"]
    assert in_order(more, "1 of 2 early Stops", "| 2.1.168, sdk-cli | 0 of 1 |", "| 2.1.227, sdk-cli | 1 of 1 |")
    assert in_order(more, "another session, on Claude Code 2.1.168", "it was cancelled at once")
    assert records_in(more) == []


def test_a_claimed_cost_is_in_the_quoted_records(report):
    made = report(IGNORED)
    usage = records_in(made.fields["Error Messages/Logs"])[-1]["usage"]
    assert f"costing {usage['input_tokens']} input and {usage['output_tokens']} output tokens" in made.text
    assert '"usage"' not in report(REJECTED).fields["Error Messages/Logs"]


@pytest.mark.parametrize("rule", SCENARIOS)
def test_each_scenario_has_a_short_script_that_needs_nothing_of_ours(rule):
    script = short_script(rule)
    tree = ast.parse(script.source, feature_version=(3, 9))
    imported = {alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names}
    assert {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names and "forensics" not in script.source
    assert len(script.source.splitlines()) < 70 and script.launch in script.source
    assert script.printed and all("\ncontrol" in lines for _, lines in script.printed)


def test_the_script_reaches_the_reader_whole(report):
    made = report(REJECTED)
    fenced = [token for token in MarkdownIt().parse(made.fields["Steps to Reproduce"]) if token.info == "python"]
    assert only(fenced).content.strip() == short_script("tool-ran-but-rejected").source
    assert "(Claude Code 2.1.227, stream-json)" in only(re.findall("^# .*", made.text, re.MULTILINE))


def test_an_older_log_is_first_told_which_release_to_try(report):
    older, mended = report(REJECTED), report("tool-ran-but-rejected/fires/corrected-by-the-engine")
    advice = "Try Claude Code 2.1.358 or later, where"
    assert advice in older.text.splitlines()[0] and older.text.count(advice) == 1 and advice in older.finding.remedy
    assert "Try Claude Code" not in mended.text + mended.finding.remedy
    assert older.text.count("The tool use was rejected") == 1


def test_the_wait_before_a_stop_agrees_with_how_long_the_call_ran(tmp_path):
    frames = [json.loads(line) for line in (REJECTED / "capture.jsonl").read_text(encoding="utf-8").splitlines()]
    started = only(frame for frame in frames if frame["msg"].get("subtype") == "task_started")
    progress = {"type": "tool_progress", "elapsed_time_seconds": 1}
    started["msg"] = progress | {key: started["msg"][key] for key in ("tool_use_id", "session_id")}
    (log := tmp_path / "capture.jsonl").write_text("".join(json.dumps(frame) + "\n" for frame in frames))
    text = Report(tmp_path / "out", forensics.scan(log, select=["tool-ran-but-rejected"])).text
    assert "Approve the call if you are asked to, and wait until it runs, which took 2.1 s" in text
    ran = float(re.search(r"ran for ([\d.]+) s", text)[1])
    assert abs(float(re.search(r"([\d.]+) s after it began to run, press Stop", text)[1]) - ran) < 0.2


def test_an_incident_is_told_by_one_strike_and_the_rest_are_counted(report):
    made = report("tool-call-loop/fires/polling-session-is-one-loop-constructed")
    records = made.fields["Relevant Conversation"]
    assert made.finding.strikes > 1 and f"This is one of {made.finding.strikes} times." in records
    assert len(records_in(records)) < len(made.finding.evidence)


def test_of_two_calls_in_one_record_the_steps_name_the_one_that_failed(tmp_path):
    log = busy().wait(60).resume().save(tmp_path)
    records = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
    reply = next(record for record in records if "tool_use" in json.dumps(record))
    reply["message"]["content"].insert(0, {"type": "tool_use", "id": "toolu_read", "name": "Read", "input": {}})
    result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_read", "content": "ok"}]}
    records.insert(records.index(reply) + 1, reply | {"type": "user", "uuid": "result", "message": result})
    log.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    steps = Report(tmp_path / "out", forensics.scan(log, select=["tool-result-missing"])).fields["Steps to Reproduce"]
    assert "call a Bash command" in steps and "Read" not in steps


def test_a_suspected_finding_is_not_told_as_certain(tmp_path):
    made = Report(tmp_path / "out", forensics.scan(busy().queue("enqueue", "Wait.").save(tmp_path)))
    assert made.finding.confidence == "suspected" and "# [BUG] Suspected: " in made.text and "never" not in made.text


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        ("hook-failed-open/fires/guard-not-found", "own setup"),
        ("retries-exhausted/fires/provider-overloaded", "provider"),
    ],
)
def test_a_reporter_is_told_first_when_the_engine_is_not_to_blame(sample, cause, report):
    assert cause in report(sample).text.splitlines()[0]


def test_a_restart_that_is_only_inferred_is_given_no_time(tmp_path):
    log = busy().queue("enqueue", "Wait.").result().wait(60).resume().save(tmp_path)
    steps = Report(tmp_path / "out", forensics.scan(log, select=["message-lost"])).fields["Steps to Reproduce"]
    assert re.search(r"\d\. Start the engine again", steps) and "later, start the engine" not in steps


@pytest.mark.parametrize("sample", ["message-lost/fires/pi", "message-lost/fires/opencode"])
def test_a_bug_tracker_that_asks_for_a_short_report_gets_one(sample, report):
    made = report(sample)
    assert sum(bool(line) for text in made.fields.values() for line in text.splitlines()) <= 20
    assert "your own words" in made.text and records_in(made.text) == []


@pytest.mark.parametrize(
    ("entrypoint", "product"),
    [("codex-tui", "Codex CLI"), ("Codex Desktop", "Codex App"), ("codex_vscode", "extension")],
)
def test_each_client_of_codex_has_its_own_form(entrypoint, product):
    session = forensics.scan(SAMPLES / "message-lost/fires/codex").sessions[0]
    assert product in form_for("engine", replace(session, entrypoint=entrypoint)).sections[0][0]


def test_stops_are_counted_by_when_they_came(tmp_path):
    paths = [f"{IGNORED}-with-uuid", SAMPLES / "message-lost/fires/steer-then-stop-and-close"]
    text = Report(tmp_path, forensics.scan(paths, select=["interrupt-ignored"])).text
    assert "| Stop just before a later turn | 1 of 1 |" in text and "| Stop once the turn had begun | 0 of 1 |" in text


def test_a_rate_loses_no_release_and_says_how_much_of_it_is_unproven(tmp_path):
    for patch in range(9):
        busy(version=f"2.1.25{patch}").queue("enqueue", "Wait.").save(tmp_path / "logs")
    text = Report(tmp_path / "out", forensics.scan(tmp_path / "logs", select=["message-lost"])).text
    assert in_order(
        text, "9 of 18 messages", "That includes 9 incidents that the logs suggest", "| The others | 3 of 6 |"
    )


def test_the_contrast_is_the_nearest_one_in_the_same_session(tmp_path):
    log = busy()
    for wait in (10, 20):
        log.queue("enqueue", f"Wait {wait}.").wait(wait).result().queue("remove").call()
    log = log.queue("enqueue", "Lost.").result().wait(60).resume().save(tmp_path)
    made = Report(tmp_path / "out", forensics.scan(log, select=["message-lost"]))
    contrast = made.page.partition("The nearest contrast")[2]
    assert "the same session" in made.fields["Additional Information"]
    assert re.search(r"\+2\d\.\d s", contrast) and not re.search(r"\+1\d\.\d s", contrast)


def test_a_hook_is_set_up_first_and_told_with_the_call_that_it_ran_for(tmp_path):
    log = busy().save(tmp_path)
    records = read(log)
    call = only(r for r in records if r["type"] == "assistant")
    block = only(call["message"]["content"])
    other = {"type": "tool_use", "id": "toolu_other", "name": "Read", "input": {"file_path": "/a"}}
    failure = {"type": "hook_non_blocking_error", "hookEvent": "PreToolUse", "command": "x", "exitCode": 127}
    result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": block["id"], "content": "ok"}]}
    for fields in (
        {"message": call["message"] | {"content": [other]}},
        {"type": "attachment", "attachment": failure | {"toolUseID": block["id"]}},
        {"type": "user", "message": result},
    ):
        records.append(call | fields | {"uuid": f"record-{len(records)}", "parentUuid": records[-1]["uuid"]})
    write(log, records)
    text = Report(tmp_path / "out", forensics.scan(log, select=["hook-failed-open"])).text
    assert in_order(text, "1. Set up a PreToolUse hook that fails.", "call a Bash command") and "Read tool" not in text


def test_a_pre_release_is_named_and_advice_to_the_user_is_left_out(tmp_path):
    log = busy(version="2.1.250-alpha.2").queue("enqueue", "Wait.").save(tmp_path)
    made = Report(tmp_path / "out", forensics.scan(log, select=["message-lost"]))
    assert "Scan it again" in made.finding.doubt and "Scan it again" not in made.text and "cut short." in made.text
    assert "2.1.250-alpha.2" in made.text and "2.1.250-alpha.2" in only((made.folder / "excerpt").iterdir()).read_text()
    assert Redactor().version("2.1.250-acme.2") == "2.1.250"


@pytest.mark.parametrize("is_like", [True, False])
def test_the_contrast_is_a_call_of_the_same_kind(is_like, tmp_path):
    question = Transcript().send("Go.").call("AskUserQuestion", questions=[]).rejected().save(tmp_path)
    paths = [REJECTED, question, *[SAMPLES / "tool-ran-but-rejected/silent/stop-at-the-prompt"] * is_like]
    text = Report(tmp_path / "out", forensics.scan(paths, select=["tool-ran-but-rejected"])).text
    assert ("For contrast" in text) == is_like and "AskUserQuestion" not in text


def test_a_message_that_was_taken_back_is_no_contrast(tmp_path):
    log = busy().queue("enqueue", "Oops.").queue("popAll", "Oops.").queue("enqueue", "Lost.").result()
    made = Report(tmp_path / "out", forensics.scan(log.wait(60).resume().save(tmp_path), select=["message-lost"]))
    assert "For contrast" not in made.text


def test_a_contrast_whose_log_has_gone_is_left_out(tmp_path):
    healthy = busy().queue("enqueue", "Wait.").result().queue("remove").reply().save(tmp_path)
    scan = forensics.scan([LOST, healthy], select=["message-lost"])
    assert "For contrast" in Report(tmp_path / "before", scan).text
    healthy.unlink()
    assert "For contrast" not in Report(tmp_path / "after", scan).text


def test_a_turn_keeps_the_number_that_it_has_in_the_whole_session(report):
    made = report("interrupt-ignored/fires/diagnostics-file")
    assert "before turn 2 began" in made.text and "before turn 1" not in made.text + made.page


def test_a_text_that_the_engine_has_mended_is_not_reported_as_unmended(report):
    made = report("tool-ran-but-rejected/fires/corrected-by-the-engine")
    assert "Correction to the text above: this call was stopped while running" in made.fields["Error Messages/Logs"]
    assert "The text is mended in this release" in made.fields["What's Wrong?"]
    assert made.fields["What Should Happen?"].startswith("The stamp and the opening words agree")
    assert 'call_ended: "stopped_during_run"' in made.fields["What's Wrong?"]
    assert (
        "as if nothing had changed" not in made.text and "Nothing in it says that the call had begun" not in made.text
    )


@pytest.mark.parametrize(
    ("sample", "words"),
    [
        (
            "session-wedged/fires/same-400-three-times",
            '"API Error: 400 messages: text content blocks must be non-empty"',
        ),
        ("retries-exhausted/fires/codex-gives-up-retrying-constructed", "last status: 429 Too Many Requests"),
        ("subagent-failure-hidden/fires/subagent-died-without-its-file-constructed", "The subagent ended on \"You've"),
        ("tool-hung/fires/hung-tool-strands-messages-constructed", "A call to a tool hangs"),
        ("fabricated-user-turn/fires/model-writes-yes", '"…" (25 characters), which nobody sent'),
    ],
)
def test_prose_keeps_the_engines_words_and_describes_the_rest(sample, words, report):
    assert words in report(sample).text


@pytest.mark.parametrize(
    ("sample", "repository", "heading"),
    [
        ("message-lost/fires/t3-code-v1", "pingdotgg/t3code", "Logs or stack traces"),
        ("message-lost/fires/codex", "openai/codex", "What issue are you seeing?"),
        ("fabricated-user-turn/fires/model-writes-yes", "anthropics/claude-code", "Relevant Conversation"),
    ],
)
def test_the_records_go_in_the_field_that_the_form_has_for_them(sample, repository, heading, report):
    made = report(sample)
    assert f"File this at https://github.com/{repository}" in made.text and records_in(made.fields[heading])
    assert ("forensics reproduce" in made.text) == ("t3code" in repository)


def test_a_users_rule_that_quotes_private_text_reads_well(tmp_path):
    (tmp_path / "said.sql").write_text(
        """/*
        title = "Said"
        severity = "low"
        summary = "The note {note} came before {call}."
        */
        SELECT session_id, message_id AS subject, 'proven' AS confidence, [cite('sent', settled)] AS evidence,
            list_transform([text], lambda words: quoted(words))[1] AS note, call_words(tool, effect, target) AS call
        FROM messages JOIN tool_calls USING (session_id) WHERE during_turn""".replace("        ", "")
    )
    log = busy().queue("enqueue", "Mind the gap.").result().queue("remove").reply().save(tmp_path / "logs")
    scan = forensics.scan(log, rules=[tmp_path], select=["said"])
    assert 'The note "…" (13 characters) came before a Bash command.' in Report(tmp_path / "out", scan).text
    assert 'The note "Mind the gap." came before Bash "' in Report(tmp_path / "kept", scan, keep_text=True).text
    assert "Mind the gap" in forensics.scan(log, rules=[tmp_path], select=["said"], cache=False).findings[0].summary


def test_a_form_is_left_one_thing_to_fill_in_and_its_code_field_gets_no_markup(report):
    fields = report(REJECTED).fields
    assert [heading for heading, text in fields.items() if "FILL IN" in text] == ["Platform"]
    assert fields["Terminal/Shell"] == "Choose: Non-interactive/CI environment"
    assert [token.type for token in MarkdownIt().parse(fields["Error Messages/Logs"])] == ["code_block"]


def test_related_reports_are_listed_and_none_is_taken_to_be_open(report):
    made = report(REJECTED)
    assert "check whether each is still open" in made.text
    assert all(
        re.search(rf"^- {url} \w+ .+", made.text, re.M) for url in forensics.rules()[made.finding.rule].references
    )


def test_the_page_runs_nothing_and_its_id_works_on_the_original_logs(tmp_path):
    log = busy().queue("enqueue", "Mind the <script>alert(1)</script> gap.").result().wait(60).resume().save(tmp_path)
    page = Report(tmp_path / "first", forensics.scan(log), keep_text=True).page
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(page)
    assert "pre" in tags and "script" not in tags
    redacted = Report(tmp_path / "second", forensics.scan(log)).page
    run("evidence", re.search(r"forensics evidence (\w+)", redacted)[1], log, "--out", tmp_path / "again.zip")


def test_every_mechanism_is_borne_out_by_a_sample(tmp_path):
    unseen = [(rule, m) for p in PROGRAMS.values() for rule, entries in mechanisms_in(p).items() for m in entries]
    rules = {rule for rule, _ in unseen}
    constructed = [CASES[rule][0](tmp_path / rule) for rule in CASES]
    constructed.append(busy().queue("enqueue", "Wait.").wait(90).result().queue("remove").reply().save(tmp_path))
    transcript_alone = SAMPLES / "tool-ran-but-rejected/fires/corrected-by-the-engine/transcript"
    for paths in ([*SAMPLES.glob("*/fires"), *constructed], transcript_alone):
        scan = forensics.scan(paths, select=sorted(rules))
        for finding in scan.findings:
            for warehouse in warehouses_of(scan, [finding.session_id]) if finding.rule in dict(unseen) else ():
                moments = occasion_of(warehouse, reported_steps(finding)).key_records
                quotes = quotes_of(moments, logs_in(warehouse, scan), Redactor())
                unseen = [(rule, m) for rule, m in unseen if rule != finding.rule or not m.fits(quotes)]
    assert [(rule, mechanism.when) for rule, mechanism in unseen] == []
