"""Severity is harm that the person may not know of, and one incident is one finding."""

import re

import pytest
from constructed import Transcript, busy, notification
from helpers import SAMPLES, found, lines_of, only, run, scan_json, transcript_of, write

import forensics

OVERLOADED = "API Error: 529 Overloaded"
STOPPED = {
    "git tag v1 && git push origin v1": "high",
    "npm test && git push": "high",
    "cd api && uv run alembic upgrade head": "high",
    "bin/rails db:migrate": "high",
    "./scripts/deploy.sh staging": "high",
    "python convert.py": "medium",
    "npm run dev": "medium",
    "kubectl get deploy": "medium",
    "npm test 2>&1 | tail -20": "low",
    "cd web && pnpm --filter app test:unit": "low",
    "CI=1 uv run pytest tests/test_migrate.py -k 'deploy; push'": "low",
    "cargo build --release": "low",
    "cargo test-sbf -p ledger": "low",
    "gh api repos/acme/app/readme | base64 -d": "low",
    "gh api repos/acme/app/issues -f title=Crash": "medium",
    "Get-ChildItem -Recurse | Select-Object -First 5": "low",
    "git log --grep 'git push' | head": "low",
}


def begun(entrypoint):
    log = Transcript().queue("enqueue", "Audit it.").wait(-1).queue("dequeue")
    return log.prompt("Audit it.", entrypoint=entrypoint)


def exhausted(log):
    retry = {"subtype": "api_error", "maxRetries": 2}
    return log.add("system", retryAttempt=1, **retry).add("system", retryAttempt=2, **retry).api_error(OVERLOADED)


def test_a_stopped_command_weighs_as_much_as_it_can_leave_behind(tmp_path):
    for number, command in enumerate(STOPPED):
        log = Transcript(session=f"{number:02}").send("Go.").call(command=command)
        log.rejected(toolCallEnded="stopped_during_run").save(tmp_path)
    findings = sorted(found(tmp_path, "tool-ran-but-rejected"), key=lambda finding: finding.session_id)
    assert dict(zip(STOPPED, (finding.severity for finding in findings), strict=True)) == STOPPED


@pytest.mark.parametrize(
    ("command", "fails_again", "expected"),
    [("git push", False, "low"), ("git push", True, "high"), ("gh pr comment 7 --body Done", False, "high")],
)
def test_only_git_puts_a_stopped_command_right_by_running_it_again(command, fails_again, expected, tmp_path):
    log = Transcript().send("Go.").call(command=command).rejected(toolCallEnded="stopped_during_run")
    log.send("Go on.").call(command=command).result("Exit code 1" * fails_again, fails_again).reply()
    assert only(found(log.save(tmp_path), "tool-ran-but-rejected")).severity == expected


def test_an_error_is_news_only_where_nobody_watched(tmp_path):
    logs = {
        ("low", True): begun("cli").call("Edit", file_path="a.py").result(),
        ("medium", False): begun("sdk-py").call("Read", file_path="a.py").result(),
        ("high", False): begun("sdk-cli").call("Edit", file_path="a.py").result(),
    }
    for log in logs.values():
        log.api_error(OVERLOADED).save(tmp_path)
    scan = forensics.scan(tmp_path, cache=False)
    attended = {session.session_id: session.attended for session in scan.sessions}
    got = {finding.session_id: (finding.severity, attended[finding.session_id]) for finding in scan.findings}
    assert got == {log.session: expected for expected, log in logs.items()}
    assert {(finding.blame, finding.remedy.count("overloaded")) for finding in scan.findings} == {("provider", 1)}


@pytest.mark.parametrize("entrypoint", ["cli", "sdk-py"])
def test_who_was_there_survives_redaction(entrypoint, tmp_path):
    log = begun(entrypoint).call().result().api_error(OVERLOADED).save(tmp_path / "logs")
    scan = forensics.scan(log, cache=False)
    forensics.write_evidence(scan, only(scan.findings), tmp_path / "bundle")
    redacted = forensics.scan(list((tmp_path / "bundle").rglob("*.jsonl")), cache=False)
    assert only(redacted.sessions).attended == only(scan.sessions).attended == (entrypoint == "cli")
    assert only(redacted.findings).severity == only(scan.findings).severity


def test_an_outage_is_one_finding_that_cites_each_failure_and_that_a_baseline_of_its_parts_accepts(tmp_path):
    log = exhausted(busy().result())
    first = only(scan_json(log.save(tmp_path))["findings"])
    run("scan", log.save(tmp_path), "--baseline", "accepted.json", "--update-baseline")
    exhausted(log.wait(1800).send("Again."))
    log.wait(1800).send("And again.").api_error(OVERLOADED)
    outage = only(forensics.scan(log.save(tmp_path)).findings)
    errors = [line for line, record in enumerate(log.records, 1) if record.get("isApiErrorMessage")]
    assert (outage.id, outage.rule, outage.strikes) == (first["id"], "retries-exhausted", 3)
    assert set(errors) <= set(lines_of(outage)) and outage.summary.endswith("over 60 min.")
    assert scan_json(log.save(tmp_path), "--baseline", "accepted.json")["findings"] == []


def test_a_baseline_that_accepted_a_finding_accepts_the_one_that_it_gives_way_to(tmp_path):
    log = exhausted(busy().result()).save(tmp_path)
    run("scan", log, "--select", "turn-cut-off", "--baseline", "accepted.json", "--update-baseline")
    assert scan_json(log, "--baseline", "accepted.json")["findings"] == []


def test_a_hang_is_reported_and_its_sequel_is_not():
    scan = forensics.scan(SAMPLES / "tool-hung/fires/mcp-call-hangs-then-login-expires-constructed", cache=False)
    assert only(scan.findings).rule == "tool-hung" and "27.8 h" in only(scan.findings).summary


def test_a_call_that_says_it_timed_out_within_seconds_did_not_hang_however_long_it_waited(tmp_path):
    log = Transcript().send("Look.").call("Glob", pattern="*").wait(1000).result("It timed out after 20 seconds.", True)
    assert found(log.reply().save(tmp_path), "tool-hung") == []


def test_the_first_prompt_of_a_new_process_is_no_sign_that_an_old_call_was_running(tmp_path):
    log = busy().wait(30).queue("enqueue", "Wait.").wait(-1).queue("dequeue").wait(-3)
    log.add("progress", data={"type": "hook_progress", "hookName": "SessionStart:resume"}).wait(2).prompt("Wait.")
    assert only(found(log.reply().save(tmp_path), "tool-result-missing")).severity == "low"


def test_a_lost_prompt_that_left_the_engine_idle_was_plain_to_see(tmp_path):
    log = Transcript().prompt("Go.").reply().queue("enqueue", "And now?").wait(600).resume().prompt("Hello?").reply()
    finding = only(found(log.save(tmp_path), "message-lost"))
    assert (finding.confidence, finding.severity) == ("proven", "medium")


def test_a_notification_for_a_subagents_task_is_not_the_main_threads_to_answer(tmp_path):
    text = notification().replace("<status>", "<tool-use-id>toolu_of_a_subagent</tool-use-id><status>")
    log = Transcript().send("Go.").reply().queue("enqueue", text).wait(900).send("Well?").reply().send("On.").reply()
    assert found(log.save(tmp_path), "notification-stranded") == []


def test_a_turn_that_closes_on_a_result_with_no_word_from_the_model_is_cut_off(tmp_path):
    log = busy().result().add("system", subtype="turn_duration").save(tmp_path)
    assert only(found(log, "turn-cut-off")).summary.startswith("The turn ended with no reply")


def test_a_reply_that_was_not_written_and_a_stopped_command_are_no_silence(tmp_path):
    end = {"subtype": "turn_duration"}
    busy().result().lose_parent().add("system", **end).save(tmp_path)
    Transcript().prompt("Go.").lose_parent().add("system", **end).save(tmp_path)
    busy().result("Exit code 137\n[Request interrupted by user for tool use]", True).add("system", **end).save(tmp_path)
    assert forensics.scan(tmp_path, cache=False).findings == []


def test_a_preview_rule_is_marked_and_never_leads(tmp_path):
    begun("cli").call().result().api_error(OVERLOADED).save(tmp_path)
    previewed = transcript_of(SAMPLES / "prompt-cache-lost/fires/every-resume-rewrites-the-cache-constructed")
    inputs = (tmp_path, previewed, "--set", "prompt-cache-lost.costly_tokens=1")
    assert [finding["preview"] for finding in scan_json(*inputs)["findings"]] == [True, False]
    titles = re.findall(r"^(?:low|medium) +\w+ +(.+?)  ", run("scan", *inputs).out, re.MULTILINE)
    assert titles == ["turn-cut-off", "prompt-cache-lost (preview)"]


def test_nothing_that_tells_a_suspected_finding_says_never(warm_index, tmp_path):
    lost = busy().queue("enqueue", "Use staging.").result().reply().resume().send("On.").reply()
    torn = write(tmp_path / "torn.jsonl", lost.records)
    lines = torn.read_text().splitlines(keepends=True)
    torn.write_text("".join([*lines[:6], lines[6][:60] + "\n", *lines[6:]]))
    rules, findings = forensics.rules(), [*forensics.scan(SAMPLES).findings, only(found(torn, "message-lost"))]
    assert findings[-1].confidence == "suspected"
    for finding in (finding for finding in findings if finding.confidence == "suspected"):
        steps = (word for step in finding.evidence for word in (step.role, step.note))
        assert "never" not in " ".join([rules[finding.rule].title, finding.summary, finding.doubt, *steps])


def test_advice_for_one_engine_is_given_for_that_engine_alone(warm_index):
    remedies = {f.engine: f.remedy for f in forensics.scan(SAMPLES).findings if f.rule == "interrupt-ignored"}
    assert {engine for engine, remedy in remedies.items() if "cancel_queued" in remedy} == {"claude-code"} < {*remedies}
