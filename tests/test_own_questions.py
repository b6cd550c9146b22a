"""SQL, exports, and the user's own rules."""

import json
import re
import shutil
from datetime import datetime, timedelta

import polars as pl
import pytest
from constructed import Transcript, busy
from helpers import IGNORED, LOST, LOST_TEXT, REJECTED, ROOT, SAMPLES, SLOW, only, run, scan_json

import forensics

pytestmark = pytest.mark.usefixtures("warm_index")

HEADER = '/*\ntitle = "Mine"\nseverity = "low"\nsummary = "{tool} was called."\n*/\n'
COLUMNS = "session_id, call_id AS subject, 'proven' AS confidence, tool, [cite('called', called)] AS evidence"
SAVED = sorted(path.stem for path in (ROOT / "queries/saved").glob("*.sql"))


@pytest.fixture(scope="module")
def everything():
    return forensics.scan(SAMPLES)


def test_sql_prints_a_table_csv_or_json():
    query = "SELECT text, fate, arrived_at, '=1' AS cell, now() AS zoned FROM messages WHERE fate <> 'delivered'"
    assert LOST_TEXT in run("sql", query, LOST).out
    assert re.search(r",stranded,2026-12-25T[\d:.]+Z,'=1,", run("sql", query, LOST, "--format", "csv").out)
    assert only(json.loads(run("sql", query, LOST, "--format", "json").out))["cell"] == "=1"


@pytest.mark.parametrize(
    ("query", "message"),
    [("SELEC 1", "Parser Error"), ("SELECT nope FROM messages", "Binder Error"), ("slow", "slow-tools")],
)
def test_a_mistake_in_sql_gets_duckdbs_message(query, message):
    assert message in run("sql", query, LOST, code=2).err


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """Two sessions, for which each saved query's answer can be worked out by hand."""
    folder = tmp_path_factory.mktemp("known")
    log = busy().queue("enqueue", "Use staging.").wait(18).result().attach("Use staging.").queue("remove")
    log.call(command="make test").result("2 failed", is_error=True)
    log.call("Read", file_path="a.py").result("<tool_use_error>Sibling tool call errored</tool_use_error>", True)
    log.reply(context=30_000).send("Again.").reply(context=31_000).save(folder, "healthy.jsonl")
    busy(session="lost").queue("enqueue", "Wait.").result().wait(60).resume().save(folder)
    return forensics.scan(folder), log.session


def test_each_saved_query_gives_the_right_rows(known):
    scan, session = known
    assert {name: forensics.sql(name, scan).rows() for name in SAVED} == {
        "cache-rewrites": [(session, "2.1.250", 1, 31_000)],
        "cancelled-siblings": [("2.1.250", "Read", 1, 1)],
        "causes": [("message-lost", None, "host", 0, 1, 1, 1, 0, datetime(2026, 10, 4, 12, 0, 4))],
        "failing-tools": [("Bash", 3, 1, 33.3, "2 failed", 1)],
        "faults-by-project": [("/project/app", 2, 1, 50.0, 1)],
        "faults-by-version": [("claude-code", "2.1.250", 2, 1, 50.0, 1, 1, 1, 0, 9.5, None)],
        "message-waits": [("claude-code", "not recorded", 1, 21.0, 21.0, 21.0)],
        "slow-tools": [("Bash", 3, 23.0, 2.0, 18.2, 20.0), ("Read", 1, 1.0, 1.0, 1.0, 1.0)],
    }


def test_findings_join_the_tables(everything):
    lines = forensics.sql(
        """SELECT DISTINCT events.kind FROM findings JOIN evidence ON finding_id = findings.id JOIN sources USING (path)
        JOIN events USING (source_id, line) WHERE rule = 'interrupt-ignored' AND role = 'ran in full'""",
        everything,
    )
    assert lines["kind"].to_list() == ["turn_ended"]


def test_the_export_is_the_frames_that_python_gets(tmp_path):
    run("export", LOST, REJECTED, "--out", tmp_path)
    frames = forensics.tables([LOST, REJECTED])
    assert {path.stem for path in tmp_path.iterdir()} == frames.keys()
    for name, frame in frames.items():
        stored = pl.read_parquet(tmp_path / f"{name}.parquet")
        assert stored.columns == frame.columns
        assert sorted(map(repr, stored.rows())) == sorted(map(repr, frame.rows())), name
    assert frames["findings"].height == 2 and frames["events"]["event_id"].is_unique().all()


def test_an_export_is_queried_without_its_logs(tmp_path):
    logs = shutil.copytree(LOST, tmp_path / "logs")
    run("export", logs, "--out", tmp_path / "tables")
    assert "Replaced the export" in run("export", logs, "--out", tmp_path / "tables").err
    shutil.rmtree(logs)
    assert "is an export" in run("sessions", tmp_path / "tables", code=2).err
    assert LOST_TEXT in run("sql", "SELECT text FROM messages WHERE fate = 'stranded'", tmp_path / "tables").out


def test_intervals_and_columns_of_one_name_survive():
    assert forensics.sql("SELECT INTERVAL 90 SECOND AS a, 2 AS a").rows() == [(timedelta(seconds=90), 2)]
    assert list(only(json.loads(run("sql", "SELECT 1 AS a, 2 AS a", "--format", "json").out)).values()) == [1, 2]


def test_a_table_too_wide_for_the_terminal_is_given_a_line_a_column(monkeypatch):
    for name, value in {"TTY_COMPATIBLE": "1", "NO_COLOR": "1", "COLUMNS": "80", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    assert re.search(r"^engine_version +2.1.289", run("sql", "FROM findings", LOST).out, re.MULTILINE)


def test_a_query_that_names_no_table_needs_no_logs():
    assert json.loads(run("sql", "SELECT 6 * 7 AS answer", "--format", "json").out) == [{"answer": 42}]


def test_the_end_of_a_long_command_can_be_searched(tmp_path):
    Transcript().send("Ship.").call(command="make && " * 490 + "git push").save(tmp_path)
    assert forensics.sql("SELECT count(*) FROM tool_calls WHERE target LIKE '%git push'", tmp_path).item() == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda: forensics.scan(5),
        lambda: forensics.scan([LOST, None]),
        lambda: forensics.scan(LOST, config=5),
        lambda: forensics.rules(5),
        lambda: forensics.sql("FROM events", 5),
        lambda: forensics.sessions(5),
        lambda: forensics.write_report(forensics.scan(LOST), None),
    ],
)
def test_a_path_of_the_wrong_type_is_a_forensics_error(call):
    with pytest.raises(forensics.ForensicsError, match="must be a string or a Path"):
        call()


def test_the_rule_in_the_manual_works_everywhere(tmp_path):
    manual = (ROOT / "docs/writing-rules.md").read_text(encoding="utf-8")
    (tmp_path / "slow-command.sql").write_text(re.search(r"```sql\n(.*?)```", manual, re.DOTALL)[1])
    mine = ["--rules", tmp_path]
    shutil.copytree(SLOW, tmp_path / "cases/slow-command/fires/slow")
    assert "there is no case" in run("rules", "test", tmp_path, code=1).out
    shutil.copytree(IGNORED, tmp_path / "cases/slow-command/silent/quick")
    assert "2 passed, 0 failed" in run("rules", "test", tmp_path).out
    shutil.copytree(SLOW, tmp_path / "cases/slow-command/silent/slow")
    assert "the rule fired" in run("rules", "test", tmp_path, code=1).out

    finding = only(scan_json(SLOW, *mine, "--select", "slow-command", "--report", tmp_path / "r.html")["findings"])
    assert finding["id"] in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "yours" in run("rules", *mine).out
    assert "slow-command" in run("sql", "SELECT rule FROM findings", SLOW, *mine).out
    run("evidence", finding["id"], SLOW, *mine, "--out", tmp_path / "out")
    assert "slow-command" in run("verify", tmp_path / "out").out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("SELECT 1", "must begin with a /* ... */ header"),
        ("/*\ntitle = \n*/ SELECT 1", "not valid TOML"),
        (HEADER.replace("low", "grave") + "SELECT 1", "`severity` must be one of"),
        (HEADER.replace("title", "titel") + "SELECT 1", "unknown key 'titel'"),
        (HEADER + "SELECT session_id FROM sessions", "no column named subject"),
        (HEADER + f"SELECT {COLUMNS} FROM tool_cals", "tool_cals"),
        (HEADER + f"SELECT {COLUMNS.replace('proven', 'sure')} FROM tool_calls", "confidence 'sure'"),
        (HEADER + f"SELECT {COLUMNS.replace(', called', ', -5')} FROM tool_calls", "not an event of"),
    ],
)
def test_a_broken_rule_is_refused_by_name(text, cause, tmp_path):
    (tmp_path / "mine.sql").write_text(text)
    with pytest.raises(forensics.ForensicsError, match=rf"(?s)The rule mine .* is refused: .*{re.escape(cause)}"):
        forensics.scan(LOST, rules=tmp_path)


@pytest.mark.parametrize(
    "sql",
    [
        "COPY events TO '{folder}/stolen.csv'",
        f"WITH x AS (COPY events TO '{{folder}}/stolen.csv') SELECT {COLUMNS} FROM tool_calls",
        f"WITH x AS (DELETE FROM tool_calls RETURNING *) SELECT {COLUMNS} FROM x",
        f"SELECT {COLUMNS} FROM tool_calls, read_text('{{folder}}/secret.txt')",
        f"SELECT {COLUMNS} FROM tool_calls, glob('{{folder}}/*')",
        f"SET enable_external_access = true; SELECT {COLUMNS} FROM tool_calls",
        f"SELECT {COLUMNS} FROM tool_calls); COMMIT; DROP TABLE events; SELECT * FROM (SELECT 1",
        f"SELECT {COLUMNS} FROM tool_calls, enable_logging(storage = 'file', storage_path = '{{folder}}/log')",
        "ATTACH '{folder}/new.db'",
        "LOAD '{folder}/secret.txt'",
    ],
)
def test_a_rule_can_neither_write_nor_reach_a_file(sql, tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    (tmp_path / "mine.sql").write_text(HEADER + sql.replace("{folder}", tmp_path.as_posix()))
    with pytest.raises(forensics.ForensicsError, match=r"The rule mine .* is refused"):
        forensics.scan(LOST, rules=tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"mine.sql", "secret.txt"}


def test_a_rule_that_never_ends_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("forensics.judging.run.SECONDS_FOR_A_USER_RULE", 0.5)
    endless = "(SELECT sum(hash(range)) FROM range(1000000000000000)) > 0"
    (tmp_path / "mine.sql").write_text(HEADER + f"SELECT {COLUMNS} FROM tool_calls WHERE {endless}")
    with pytest.raises(forensics.ForensicsError, match="ran for over"):
        forensics.scan(LOST, rules=tmp_path)


def test_a_rule_with_a_huge_result_is_refused_by_name(tmp_path):
    huge = f"SELECT {COLUMNS}, repeat('x', 100000) AS quote FROM tool_calls, range(100000000)"
    (tmp_path / "mine.sql").write_text(HEADER + huge)
    with pytest.raises(forensics.ForensicsError, match=r"The rule mine .* is refused: its findings in one batch"):
        forensics.scan(LOST, rules=tmp_path)
