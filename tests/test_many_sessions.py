"""Owners, projects, releases and rates over many sessions."""

import re
import subprocess
import sys

import pytest
from constructed import Transcript, busy
from helpers import COMMAND, only, run, scan_json, settle
from pages import chat, hit_a_limit, lose_a_message, save, save_team

import forensics
from forensics.output.causes import causes_of
from forensics.query.rates import rates
from forensics.scanning.attribution import repositories

OLD, NEW = "2.1.240", "2.1.250"


def test_a_finding_and_its_rate_belong_to_the_release_of_their_own_moment(tmp_path):
    log = chat(lose_a_message(Transcript(version=OLD)), 2)
    log.version = NEW
    chat(log.prompt("Hello again.").reply(), 3).save(tmp_path)
    scan = forensics.scan(tmp_path)
    assert only(scan.findings).engine_version == OLD and only(scan.sessions).engine_version == NEW
    by_release = rates(scan, forensics.rules()["message-lost"], lambda session: session.engine_version)
    assert {name: str(rate) for name, rate in by_release.items()} == {
        OLD: "1 of 4 messages",
        NEW: "0 of 4 messages",
    }
    assert forensics.sql("SELECT count(*) FROM messages", scan).item() == 8
    table = "SELECT engine_version, faults, out_of FROM rates WHERE rule = 'message-lost' ORDER BY 1"
    assert forensics.sql(table, scan).rows() == [(OLD, 1, 4), (NEW, 0, 4)]
    saved = forensics.sql("faults-by-version", scan)["engine_version", "sessions", "findings"]
    assert saved.rows() == [(OLD, 1, 1), (NEW, 1, 0)]
    assert str(only(rates(scan, forensics.rules()["turn-cut-off"], lambda _: "").values())) == "0 of 1 sessions"
    run("evidence", scan.findings[0].id, tmp_path, "--out", tmp_path / "bundle")
    assert "1 of 8 messages" in (tmp_path / "bundle/issue.md").read_text()


def test_owners_are_told_from_the_paths_of_the_logs(tmp_path, home):
    folders = {
        "team/ana/claude": "ana",
        "team/bo/codex/2026": "bo",
        "team/cy/desktop": "cy",
        "backup/di/.claude/projects/-srv-shop": "di",
        "backup/ed/.local/share/opencode/log": "ed",
        "loose/flo": "flo",
        "loose/shop": None,
        "archive/claude": None,
        str(home / "logs/claude"): home.name,
        str(home / "more logs/codex"): home.name,
    }
    for number, folder in enumerate(folders):
        save(lose_a_message(Transcript(session=f"s{number}")), tmp_path / folder, cwd="/Users/flo/shop")
    findings = scan_json(tmp_path, home / "logs", home / "more logs")["findings"]
    assert [f["owner"] for f in sorted(findings, key=lambda f: f["session_id"])] == list(folders.values())


def test_the_usual_folders_are_the_users_own_wherever_they_are(tmp_path, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "elsewhere"))
    hit_a_limit(Transcript()).send("Again.").reply().save(tmp_path / "elsewhere/projects/app")
    rows = forensics.sql("SELECT owner, cause, blame, model, strikes, preview FROM findings").rows()
    assert rows == [(home.name, "limit", "provider", "claude-sonnet-4-5", 1, False)]


@pytest.mark.parametrize(
    ("folder", "repository"),
    [
        ("/home/a/shop/.claude/worktrees/fix", "/home/a/shop"),
        ("/home/a/shop/.worktrees/fix/src", "/home/a/shop"),
        ("/home/a/shop-worktrees/fix", "/home/a/shop"),
        ("/home/a/.codex/worktrees/1f2e/shop", "/home/a/shop"),
        ("/home/a/.t3/worktrees/shop/fix", "/home/a/shop"),
        ("/home/b/.codex/worktrees/1f2e/shop", "/home/b/.codex/worktrees/shop"),
        (r"C:\Users\a\shop\.claude\worktrees\fix", r"C:\Users\a\shop"),
        ("/home/a/worktrees/shop", "/home/a/worktrees/shop"),
    ],
)
def test_a_worktree_belongs_to_its_repository(folder, repository):
    assert repositories([folder, "/home/a/shop"])[folder] == repository


def test_a_release_is_worse_only_if_several_owners_bear_it_out_and_never_for_a_limit(tmp_path):
    team = save_team(tmp_path)
    text = run("scan", team).out
    assert only(line for line in text.splitlines() if "is worse" in line) == (
        f"Claude Code {NEW} is worse for message-lost: 12 of 24 messages, with 3 owners hit, "
        "against 4 of 332 on other releases."
    )
    assert "16 times in 16 sessions, 3 owners, 3 projects" in text and "  █▄▄▄  proven" in text
    assert "turn-cut-off: a usage limit" in text and "Bars are the 4 weeks from 2026-09-28." in text
    scan = forensics.scan(team)
    rows = forensics.sql("faults-by-version", scan)["engine_version", "findings", "worse_for"].rows()
    assert rows == [(NEW, 12, "message-lost"), ("2.1.260", 0, None), ("2.1.270", 4, None), (OLD, 0, None)]
    assert forensics.sql("faults-by-project", scan).row(1)[:3] == ("/home/ana/shop", 8, 8)


def test_a_cause_that_hit_more_owners_comes_first_and_a_group_says_how_many_are_proven(tmp_path):
    for cwd in ("/a", "/b", "/c"):
        failure = {"type": "hook_non_blocking_error", "hookEvent": "PreToolUse", "command": "guard", "exitCode": 127}
        save(busy().add("attachment", attachment=failure).result().reply(), tmp_path / "ana/claude", cwd)
    lose_a_message(Transcript()).save(tmp_path / "ana/claude")
    for _ in range(2):
        busy().queue("enqueue", "Wait.").result().save(tmp_path / "bo/claude")
    lost, hook = causes_of(forensics.scan(tmp_path).findings)
    assert (lost.reach, lost.how_sure) == ("2 owners", "1 proven, 2 suspected")
    assert (hook.reach, hook.how_sure) == ("3 projects", "proven")


def test_the_same_tool_failure_in_many_sessions_is_news_and_a_failing_test_is_not(tmp_path):
    for number in range(6):
        log = Transcript().send("Go.").call("Read", file_path="a.py").result()
        log.call("Read", file_path=f"/x/{number}.md").result(f"ENOENT: no such file, open '/x/{number}.md'", True)
        log.call(command="pytest").result("Exit code 1\n2 failed", True)
        log.call(command="grep x y").result("Exit code 1", True)
        log.call("Grep", pattern="x").result("No matches found", True)
        log.call("mcp__ci__run", suite="all").result("3 tests failed", True).reply().save(tmp_path)
    settle()
    said = 'Read failed in 6 of 6 sessions (6 of 12 calls) with "ENOENT: no such file, open …".'
    assert only(line for line in run("scan", tmp_path).out.splitlines() if " failed in " in line) == said
    assert forensics.sql("SELECT tool, failures FROM tool_failures", tmp_path).rows() == [("Read", 6)]
    assert " failed in " not in run("scan", tmp_path, "--new").out
    again = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "scan", tmp_path], capture_output=True)
    assert said in again.stdout.decode() and not re.search(rb"\| +(duckdb|polars)\b", again.stderr)
