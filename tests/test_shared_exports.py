"""`export --redact`, and several people's exports queried as one."""

import json
import re

import polars as pl
from constructed import Transcript, busy
from helpers import LOST, REJECTED, ROOT, SAMPLES, STORED, run, write

import forensics
from forensics.query.sql import table_names
from forensics.store import schema, segments

SECRET = "zebracorn"
IDS_AND_TAGS = re.compile(r"(?:[0-9a-f]{16}-|8000-0000|\d-)(?:[0-9a-f]{8}|[0-9a-f]{1,7}…)")
"""Tags are random, and a label that is cut short can end in part of one."""


def words_in(folder):
    """By the table and column that hold them."""
    found = {}
    for file in folder.glob("*.parquet"):
        for column in pl.read_parquet(file):
            if "String" in str(column.dtype):
                text = json.dumps(column.unique().to_list(), ensure_ascii=False).replace("\\n", " ")
                found[file.stem, column.name] = set(re.findall(r"[^\W\d_]+", IDS_AND_TAGS.sub(" ", text).lower()))
    return found


def rows(query, *exports):
    return json.loads(run("sql", query, *exports, "--format", "json").out)


def test_no_column_holds_a_word_that_the_product_did_not_write(warm_index, tmp_path):
    """So a new column or view that carries a log's words fails here, whatever its name."""
    run("export", SAMPLES, "--select", "all", "--redact", "--out", tmp_path / "redacted")
    code = "".join(
        p.name + p.read_text("utf-8") for glob in ("forensics/**/*.py", "queries/**/*.sql") for p in ROOT.glob(glob)
    )
    ours = set(re.findall(r"[^\W\d_]+", code.lower()))
    found = words_in(tmp_path / "redacted")
    leaks = {place: words - ours for place, words in found.items() if words - ours}
    assert not leaks, str(leaks)
    assert {table for table, _ in found} == set(table_names())

    scan = forensics.scan(SAMPLES, select=["all"])
    names = ["findings", "evidence", "rates", "events", "sessions", "messages", "tool_calls", "turns"]
    shared = {name: pl.read_parquet(tmp_path / f"redacted/{name}.parquet") for name in names}
    private = forensics.tables(scan, names)
    for name in names:
        assert len(shared[name]) == len(private[name]), name
    assert [id[:16] for id in shared["findings"]["id"]] == private["findings"]["id"].to_list()
    assert set(shared["findings"]["session_id"]) <= set(shared["sessions"]["session_id"])
    assert set(shared["events"]["digest"].drop_nulls()).isdisjoint(private["events"]["digest"])


def test_a_word_planted_everywhere_is_in_no_file_even_through_a_new_column(home, monkeypatch):
    folder = home / f".claude/projects/{SECRET}"
    for number in range(5):
        log = Transcript(version=f"2.1.250-{SECRET}", session=f"{SECRET}-{number}").send(f"Deploy {SECRET}.")
        log.reply(SECRET, model=SECRET).call(f"mcp__{SECRET}", f"{SECRET}{number}", path=SECRET).result(SECRET, True)
        log.call("Edit", file_path=f"/{SECRET}.py").result().call(command=f"pytest {SECRET}").result(SECRET, True)
        failed = {"type": "hook_non_blocking_error", "hookEvent": "PreToolUse", "hookName": SECRET, "exitCode": 127}
        log.add("attachment", attachment=failed | {"command": SECRET, "stderr": SECRET}).add(SECRET)
        log.api_error(f"API Error: 400 {SECRET}").send(SECRET).call().queue("enqueue", SECRET).result().wait(
            60
        ).resume()
        log.records = [record | {"cwd": f"/home/{SECRET}/{SECRET}", "entrypoint": SECRET} for record in log.records]
        with log.save(folder).open("a") as file:
            file.write(f'{{"{SECRET}\n')
    frame = {"type": "user", "session_id": SECRET, "priority": SECRET, "message": {"role": "user", "content": SECRET}}
    write(folder / "wire.jsonl", [{"ts": "2026-10-04T12:00:00.000Z", "dir": "stdin", "msg": frame}])
    doc, columns = schema.RESULT_TABLES["findings"]
    monkeypatch.setitem(schema.RESULT_TABLES, "findings", (doc, (*columns, schema.Column("quote", "VARCHAR", ""))))
    monkeypatch.setattr(segments, "EVENTS_PER_BATCH", 60)

    run("export", "--out", "private")
    run("export", "--redact", "--out", "shared")
    holders = {table for (table, _), words in words_in(home / "private").items() if SECRET in words}
    assert holders >= {*schema.TABLES, *schema.RESULT_TABLES} - {"coverage"}
    assert [place for place, words in words_in(home / "shared").items() if {SECRET, home.name} & words] == []
    assert SECRET in words_in(home / "private")["events", "status"]
    events = pl.read_parquet("shared/events.parquet")
    assert events["event_id"].is_unique().all() and events["log_id"].n_unique() == 6


def test_several_exports_are_one_set_of_tables(tmp_path):
    for name, flags in {"ana": ["--owner", "Ana"], "bo": []}.items():
        run("export", LOST, REJECTED, "--redact", *flags, "--out", tmp_path / "team" / name)
    alone = {file.stem: pl.read_parquet(file) for file in (tmp_path / "team/ana").iterdir()}
    both = forensics.tables([tmp_path / "team/ana", tmp_path / "team/bo"])
    assert {name: len(frame) for name, frame in both.items()} == {n: 2 * len(frame) for n, frame in alone.items()}
    for name, column in (("events", "event_id"), ("logs", "log_id"), ("findings", "id"), ("sessions", "session_id")):
        assert both[name][column].is_unique().all()
    for name, column in (("messages", "text"), ("messages", "digest"), ("sources", "path"), ("findings", "project")):
        assert both[name][column].drop_nulls().n_unique() == 2 * alone[name][column].drop_nulls().n_unique()

    whose = rows("SELECT DISTINCT export, owner FROM findings ORDER BY ALL", tmp_path / "team")
    assert whose[0] == {"export": "ana", "owner": "Ana"} and whose[1]["owner"] not in (None, "Ana")
    assert {row["owners"] for row in rows("causes", tmp_path / "team")} == {2}
    crossed = "FROM tool_calls AS c JOIN events AS e ON e.event_id = c.called WHERE e.export <> c.export"
    assert rows(crossed, tmp_path / "team") == []
    assert "only be queried with other exports" in run("sql", "causes", tmp_path / "team/bo", LOST, code=2).err


def test_a_session_in_two_exports_is_taken_from_the_fuller(tmp_path):
    session = busy().queue("enqueue", "Use staging.").result().wait(60).resume()
    run("export", session.save(tmp_path), "--out", "monday")
    run("export", session.send("More.").reply().save(tmp_path), "--out", "friday")
    names = ["sessions", "findings", "evidence", "sources"]
    for frame in forensics.tables(["monday", "friday", STORED / "export-1"], names).values():
        assert set(frame["export"]) == {"friday", "export-1"}
