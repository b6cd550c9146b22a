"""Small constructed logs, each with one thing that a reader could miss or misread."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from helpers import SAMPLES, only, read, run, scan_json, write
from pins import PINNED

import forensics
from forensics.formats.registry import PROGRAMS, readers, usual_locations
from forensics.ingest.preview import preview
from forensics.ingest.read import read as read_input
from forensics.ingest.records import records
from forensics.ingest.together import read_together
from forensics.ingest.usual_folders import discover
from forensics.redaction.redactor import Redactor

CASES = Path(__file__).with_name("reader_cases")
OTHER_PROGRAMS = Path(__file__).with_name("other_programs")
OPENCODE_DATABASES = ("tool-result-missing/fires/opencode-1", "message-lost/fires/opencode")
each_case = pytest.mark.parametrize("case", sorted(CASES.iterdir()), ids=lambda case: case.name)


def sources_in(path):
    return [source for file in discover([str(path)]).files for source, _ in preview(file)]


def logs_in(path):
    readings, logs = read_together(sources_in(path))
    assert [problem for reading in readings for problem in reading.problems] == []
    return logs


def events_in(path, *kinds):
    return [event for log in logs_in(path) for event in log.events if event.kind in kinds]


def records_of(case):
    return read(only((CASES / case).iterdir()))


@each_case
def test_a_cases_events(case, pins):
    fields = ("turn", "name", "status", "amount", "context_tokens", "cached_tokens", "pairing")
    lines = []
    for log in logs_in(case):
        lines.append(f"{log.engine} session={log.session_id} agent={log.agent} attended={log.attended}")
        for event in log.events:
            values = [f"{name}={value}" for name in fields if (value := getattr(event, name)) is not None]
            text = [repr(event.text[:60])] if event.text else []
            lines.append("  ".join(["", f"{event.place.line}", event.kind, *values, *text]))
    pins.check(PINNED / "reader_cases" / f"{case.name}.txt", "\n".join(lines) + "\n")


@each_case
def test_redaction_keeps_every_fact(case, tmp_path):
    def facts(path):
        logs = logs_in(path)
        of_events = [
            (e.kind, e.turn, e.place.time, e.amount, e.context_tokens, e.cached_tokens)
            + (() if e.kind == "tool_called" else (e.status,))
            + ((e.name,) if e.kind.startswith(("turn_", "message_")) else ())
            for log in logs
            for e in log.events
            if e.kind not in ("check_ran", "git_ran", "file_patched")  # from a command's words, which are private
        ]
        of_logs = [(log.engine in PROGRAMS and log.engine, log.attended) for log in logs]
        return len({log.session_id for log in logs}), of_logs, of_events

    redactor = Redactor()
    for source in sources_in(case):
        reader = readers()[read_input([source]).format]
        redacted = [redactor.record(record, reader.frame_path(record)) for _, record in records([source])]
        write(tmp_path / Path(source.path).name, redacted)
    assert facts(tmp_path) == facts(case)


def test_the_story_has_notices_and_the_calls_have_exit_codes():
    scan = forensics.scan([CASES / "gemini-gets-past-malformed-call", CASES / "gemini-exit-code"], cache=False)
    assert forensics.sql("SELECT DISTINCT speaker FROM story WHERE kind = 'notice'", scan).rows() == [("harness",)]
    assert forensics.sql("SELECT outcome FROM tool_calls WHERE exit_code = 1", scan).rows() == [("error",)]


def test_a_call_that_is_written_after_the_cancel_began_with_the_reply_before():
    call, result, stop, *_ = events_in(CASES / "gemini-cancelled-call", "tool_called", "tool_result", "interrupt_noted")
    assert (result.place.time - call.place.time, stop.kind) == (130_150, "interrupt_noted")


def test_a_cursor_prompt_has_the_time_that_it_carries():
    assert only(events_in(CASES / "cursor-time", "turn_started")).place.time == 1_780_338_000_000  # 18:20 UTC


@pytest.mark.parametrize(
    ("time", "error", "is_late", "ending"),
    [
        ("09:05:23", "aborted", False, ("aborted", None)),
        ("09:05:23", "LLM idle timeout (120s): no response from model", False, ("failed", "halted")),
        ("09:11:40", "aborted", True, ("failed", "halted")),
    ],
)
def test_openclaws_time_limit_is_told_from_a_stop(time, error, is_late, ending, tmp_path):
    entries = records_of("openclaw-time-limit")
    entries[7]["timestamp"], entries[7]["data"]["error"] = f"2026-06-01T{time}.050Z", error
    if is_late:
        entries[7], entries[8] = entries[8], entries[7]
    path = write(tmp_path / "session.jsonl", entries)
    assert [(end.status, end.name) for end in events_in(path, "turn_ended")][1] == ending
    assert len(events_in(path, "interrupt_noted")) == (ending[0] == "aborted")


@pytest.mark.parametrize(
    ("text", "time", "endings"),
    [
        (None, "05.100", ["completed"]),
        ("Continue where you left off. The previous model attempt failed or timed out.", "05.100", ["completed"]),
        (None, "50.000", ["failed", "completed"]),
        ("Add milk.", "05.100", ["failed", "completed"]),
    ],
)
def test_openclaws_fallback_to_another_model_is_a_retry(text, time, endings, tmp_path):
    *head, prompt, failure, _, _, again, reply = records_of("openclaw-scheduler")
    failure["message"] |= {"content": [], "stopReason": "error", "errorMessage": "429 Too Many Requests"}
    again["timestamp"] = f"2026-06-01T09:00:{time}Z"
    again["message"]["content"] = text or prompt["message"]["content"]
    path = write(tmp_path / "session.jsonl", [*head, prompt, failure, again, reply])
    assert [end.status for end in events_in(path, "turn_ended")] == endings
    assert len(events_in(path, "api_retry")) == 2 - len(endings)


def test_openclaw_may_compact_for_minutes_before_it_tries_again(tmp_path):
    *head, prompt, failure, _, _, again, reply = records_of("openclaw-scheduler")
    failure["message"] |= {"content": [], "stopReason": "error", "errorMessage": "400 prompt is too long"}
    compaction = {"type": "compaction", "id": "c1", "parentId": failure["id"], "timestamp": again["timestamp"]}
    again["message"]["content"] = prompt["message"]["content"]
    path = write(tmp_path / "session.jsonl", [*head, prompt, failure, compaction, again, reply])
    assert [end.status for end in events_in(path, "turn_ended")] == ["completed"]


@pytest.mark.parametrize("has_aborted_reply", [False, True])
def test_openclaws_fallback_after_a_time_out_is_a_retry(has_aborted_reply, tmp_path):
    *head, prompt, aborted, _, _, again, reply = records_of("openclaw-scheduler")
    timed_out = {"type": "custom", "id": "e1", "parentId": prompt["id"], "timestamp": aborted["timestamp"]}
    timed_out |= {"customType": "openclaw:prompt-error", "data": {"error": "LLM idle timeout (120s)"}}
    aborted["message"] |= {"content": "", "stopReason": "aborted"}
    again["timestamp"], again["message"]["content"] = "2026-06-01T09:00:09.000Z", prompt["message"]["content"]
    path = write(tmp_path / "session.jsonl", [*head, prompt, timed_out, *[aborted] * has_aborted_reply, again, reply])
    assert [end.status for end in events_in(path, "turn_ended")] == ["completed"]
    assert only(events_in(path, "api_retry")).text == "LLM idle timeout (120s)"


def test_time_outs_with_no_reply_between_are_one_finding_however_far_apart(tmp_path):
    *head, prompt = records_of("openclaw-scheduler")[:5]
    timed_out = {"type": "custom", "customType": "openclaw:prompt-error", "data": {"error": "LLM idle timeout (120s)"}}
    for hour in (10, 12, 14):
        head.append(prompt | {"id": f"p{hour}", "timestamp": f"2026-06-01T{hour}:00:00Z"})
        head[-1]["message"] = {"role": "user", "content": "[cron:1] Report."}
        head.append(timed_out | {"id": f"e{hour}", "parentId": f"p{hour}", "timestamp": f"2026-06-01T{hour}:02:00Z"})
    assert only(forensics.scan(write(tmp_path / "session.jsonl", head)).findings).strikes == 3


def test_a_reply_that_thinks_until_its_limit_on_tokens_did_not_complete(tmp_path):
    *head, reply = records_of("openclaw-scheduler")
    reply["message"] |= {"content": [{"type": "thinking", "thinking": "Hmm."}], "stopReason": "length"}
    finding = only(forensics.scan(write(tmp_path / "session.jsonl", [*head, reply])).findings)
    assert finding.rule == "turn-cut-off" and "the limit on tokens" in finding.summary


def test_openclaws_placeholder_for_no_content_is_no_reply(tmp_path):
    *head, aborted = records_of("openclaw-scheduler")[:6]
    placeholder = {"type": "text", "text": "[assistant turn failed before producing content]"}
    aborted["message"] |= {"content": [placeholder], "stopReason": "aborted"}
    assert events_in(write(tmp_path / "session.jsonl", [*head, aborted]), "reply") == []


def test_a_call_that_openclaw_removed_from_a_reply_is_known_by_its_result(tmp_path):
    *head, emptied, result, _, _, reply = records_of("openclaw-scheduler")
    emptied["message"] |= {"content": [{"type": "thinking", "thinking": ""}], "stopReason": "toolUse"}
    result["message"] = {"role": "toolResult", "toolCallId": "c1", "toolName": "browse", "isError": True}
    path = write(tmp_path / "session.jsonl", [*head, emptied, result, result | {"id": "again"}, reply])
    assert [(call.id, call.name) for call in events_in(path, "tool_called")] == [("c1", "browse"), ("c1#2", "browse")]
    assert [(end.status, end.name) for end in events_in(path, "turn_ended")] == [("completed", None)]


def test_geminis_own_prompt_to_continue_is_no_persons_whatever_it_displays(tmp_path):
    chat = json.loads(only(list((CASES / "gemini-gets-past-malformed-call").rglob("*.json"))).read_bytes())
    own = only([record for record in chat["messages"] if "Please continue." in str(record.get("content"))])
    own |= {"content": [{"text": "System: Please continue."}], "displayContent": [{"text": "Add the chart."}]}
    path = write(tmp_path / "chat.jsonl", [chat])
    assert [end.status for end in events_in(path, "turn_ended")] == ["completed"]


@pytest.mark.parametrize(("was_answered", "expected"), [(False, 1), (True, 0)])
def test_equal_messages_under_one_time_were_typed_again_if_each_was_answered(was_answered, expected, tmp_path):
    meta = records_of("codex-tokens")[0]
    typed = meta | {"type": "event_msg", "payload": {"type": "user_message", "message": "A"}}
    answer = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "And now?"}]}
    exchange = [typed, *[meta | {"type": "response_item", "payload": answer}] * was_answered]
    start = meta | {"type": "event_msg", "payload": {"type": "task_started", "turn_id": "t1"}}
    path = write(tmp_path / "rollout.jsonl", [meta, start, *exchange * 3])
    assert len(forensics.scan(path, select=["message-delivered-twice"]).findings) == expected


def test_the_error_of_a_codex_mcp_tool_is_its_text_and_not_its_json(tmp_path):
    meta = records_of("codex-tokens")[0]
    output = 'Wall time: 1 seconds\nOutput:\n[{"type":"text","text":"No such page."}]'
    rows = [
        ("response_item", {"type": "function_call", "name": "js", "arguments": "{}"}),
        ("event_msg", {"type": "mcp_tool_call_end", "result": {"Ok": {"isError": True}}}),
        ("response_item", {"type": "function_call_output", "output": output}),
    ]
    rollout = [meta, *(meta | {"type": kind, "payload": payload | {"call_id": "c1"}} for kind, payload in rows)]
    result = only(events_in(write(tmp_path / "rollout.jsonl", rollout), "tool_result"))
    assert (result.status, result.text) == ("error", "No such page.")


@pytest.mark.parametrize(("was_retried", "restarts", "endings"), [(True, 0, ["halted", None]), (False, 1, [None])])
def test_openclaw_can_end_a_run_after_a_retry_while_its_process_lives(was_retried, restarts, endings, tmp_path):
    *head, prompt, failure, _, call, again, reply = records_of("openclaw-scheduler")
    failure["message"] |= {"content": [], "stopReason": "error", "errorMessage": "429 Too Many Requests"}
    call["message"]["content"] = [{"type": "toolCall", "id": "c1", "name": "exec", "arguments": {"command": "make"}}]
    path = write(tmp_path / "session.jsonl", [*head, prompt, *[failure] * was_retried, call, again, reply])
    assert len(events_in(path, "process_started")) == restarts
    assert [end.name for end in events_in(path, "turn_ended")] == endings


SENDER = 'Sender (untrusted metadata):\n```json\n{\n  "name": "Ana"\n}\n```\n\n'
OPENCLAW_PROMPTS = {
    f"{SENDER}[Mon 2026-06-01 09:33 UTC] Add milk.": "Add milk.",
    "System: [2026-06-01 09:30:00 UTC] Gateway connected.\n\n[Chat Ana +1m 2026-06-01 09:33 UTC] Add milk.\n"
    "[message_id: 17]": "Add milk.",
    "[Chat Ana 2026-06-01T09:33Z] Add milk.": "Add milk.",
    "[Queued announce messages while agent was busy]\n\n---\nQueued #1\nIt is done.": None,
    f"Note: some memories follow.\nBread.\n\n{SENDER}Add milk.": "Add milk.",
    "[urgent] Add milk.": "[urgent] Add milk.",
    f"{SENDER}Water the plants.\nCurrent time: Monday, June 1st, 2026": None,
    '[Mon 2026-06-01 09:33 UTC] A subagent task "Shop" just completed successfully.': None,
}


@pytest.mark.parametrize(("prompt", "persons_words"), OPENCLAW_PROMPTS.items())
def test_only_a_persons_words_count_as_theirs_in_openclaw_even_when_redacted(prompt, persons_words, tmp_path):
    *head, user, call, _, failure = records_of("openclaw-scheduler")[:8]
    user["message"]["content"] = prompt
    call["message"]["content"] = [{"type": "toolCall", "id": "c1", "name": "exec", "arguments": {"command": "make"}}]
    failure["message"] |= {"content": [], "stopReason": "error", "errorMessage": "429 Too Many Requests"}
    scan = forensics.scan(write(tmp_path / "session.jsonl", [*head, user, call, failure]))
    rows = forensics.sql("SELECT text FROM messages WHERE author = 'person'", scan).rows()
    assert rows == ([(persons_words,)] if persons_words else [])
    forensics.write_evidence(scan, only(scan.findings), tmp_path / "bundle")
    redacted = forensics.scan(list((tmp_path / "bundle").rglob("*.jsonl")))
    assert only(redacted.sessions).attended == only(scan.sessions).attended == bool(persons_words)


@pytest.mark.parametrize(
    ("path", "detail"),
    [("memory/today.md", "scratch"), ("/home/dev/.openclaw/workspace/MEMORY.md", "scratch"), ("app/memory/a.py", None)],
)
def test_openclaws_memory_is_its_own_notes(path, detail, tmp_path):
    *head, call = records_of("openclaw-scheduler")[:6]
    call["message"]["content"] = [{"type": "toolCall", "id": "c1", "name": "write", "arguments": {"path": path}}]
    assert only(events_in(write(tmp_path / "session.jsonl", [*head, call]), "tool_called")).detail == detail


def test_nobody_attends_a_scheduler_or_codex_exec(tmp_path):
    write(tmp_path / "openclaw.jsonl", records_of("openclaw-scheduler")[:-2])
    rollout = records_of("codex-tokens")
    rollout[0]["payload"] |= {"source": "exec", "originator": "Codex Desktop"}
    write(tmp_path / "rollout.jsonl", rollout)
    assert [log.attended for log in logs_in(tmp_path)] == [False, False]


def test_a_subagents_subagent_is_in_the_same_session(tmp_path):
    shutil.copytree(CASES / "codex-subagent", tmp_path, dirs_exist_ok=True)
    meta, *rest = read(max(tmp_path.iterdir()))
    meta["payload"]["source"]["subagent"]["thread_spawn"]["parent_thread_id"] = meta["payload"]["id"]
    meta["payload"]["id"] = "00000000-0000-4000-8000-00000000abcd"
    write(tmp_path / "grandchild.jsonl", [meta, *rest])
    counts = "SELECT count(DISTINCT session_id), count(*), count(*) FILTER (author = 'person') FROM messages"
    assert forensics.sql(counts, tmp_path).rows() == [(1, 3, 1)]


def codex_fork(original):
    meta = original[0]["payload"]
    return [original[0] | {"payload": meta | {"id": "fork", "forked_from_id": meta["id"]}}, *original]


def pi_fork(original):
    _, header, *entries = original
    return [header | {"id": "fork", "parentSession": f"/sessions/2026_{header['id']}.jsonl"}, *entries]


@pytest.mark.parametrize(("case", "fork"), [("codex-tokens", codex_fork), ("pi-title", pi_fork)])
def test_what_a_fork_copied_counts_once_and_is_kept_if_its_origin_is_not_read(case, fork, tmp_path):
    write(tmp_path / "fork.jsonl", fork(records_of(case)))
    assert len(events_in(tmp_path, "tool_called")) == 1
    write(tmp_path / "origin.jsonl", records_of(case))
    counts = "SELECT (SELECT count(*) FROM tool_calls), (SELECT count(*) FROM messages)"
    assert forensics.sql(counts, tmp_path).rows() == [(1, 1)]


def test_a_stopped_pi_script_is_aborted_and_its_write_is_a_call(tmp_path):
    entries = records_of("pi-title")
    result = next(entry["message"] for entry in entries if entry.get("message", {}).get("role") == "toolResult")
    text = "Script failed\nWall time 1.0 seconds\nOutput:\nScript error:\nScript aborted: Execution aborted"
    nested = {"id": "call/1", "name": "write", "arguments": {"path": "a.txt"}, "status": "ok", "durationMs": 3}
    result |= {"isError": True, "content": [{"type": "text", "text": text}], "nestedCalls": {"calls": [nested]}}
    _, *rest = events_in(write(tmp_path / "session.jsonl", entries), "tool_called", "tool_result")
    assert [event.status for event in rest] == ["write", "ok", "aborted"] and rest[0].text == "a.txt"


@pytest.mark.parametrize("waits_for_the_answer", [True, False])
def test_a_prompt_after_a_new_pi_session_counts_once(waits_for_the_answer, tmp_path):
    entries = records_of("pi-title")
    prompt = next(entry["message"] for entry in entries if entry.get("message", {}).get("role") == "user")
    answer = ("stdout", {"type": "response", "command": "new_session", "success": True})
    sending = ("stdin", {"type": "prompt", "message": prompt["content"][0]["text"]})
    frames = [
        ("stdout", {"type": "response", "command": "get_state", "success": True, "data": {"sessionId": "earlier"}}),
        ("stdin", {"type": "new_session"}),
        *([answer, sending] if waits_for_the_answer else [sending, answer]),
        ("stdout", {"type": "agent_start"}),
        ("stdout", {"type": "message_end", "message": prompt}),
    ]
    write(tmp_path / "capture.jsonl", [{"ts": prompt["timestamp"], "dir": way, "msg": frame} for way, frame in frames])
    write(tmp_path / "session.jsonl", entries)
    assert forensics.sql("SELECT session_id FROM messages", tmp_path).rows() == [(entries[1]["id"],)]


def test_a_session_that_is_only_in_the_older_tables_is_read(tmp_path):
    older, newer = (SAMPLES / story / "opencode.db" for story in OPENCODE_DATABASES)
    both = shutil.copyfile(newer, tmp_path / "opencode.db")
    with closing(sqlite3.connect(both)) as database:
        database.execute("ATTACH ? AS older", [str(shutil.copyfile(older, tmp_path / "older.db"))])
        for table in ("session", "message", "part"):
            database.execute(f"CREATE TABLE {table} AS SELECT * FROM older.{table}")
    assert {log.format for log in logs_in(both)} == {"opencode-1-database", "opencode-database"}


def test_what_opencode_2_stores_beside_prompts_and_replies_is_read(tmp_path):
    export = json.loads((SAMPLES / OPENCODE_DATABASES[1] / "export.json").read_bytes())
    kinds = ("compaction", "model-switched", "shell", "synthetic")
    export["data"]["messages"] = [{"id": kind, "type": kind, "text": "Go on.", "command": "ls"} for kind in kinds]
    events = only(logs_in(write(tmp_path / "export.json", [export]))).events
    assert [event.kind for event in events] == ["compaction", "command_ran", "notice", "message_delivered"]


@pytest.mark.parametrize(("name", "program"), [("qwen.jsonl", "Qwen Code"), ("droid.jsonl", "Factory Droid")])
def test_another_programs_log_is_named_and_gets_no_all_clear(name, program):
    assert program in run("scan", OTHER_PROGRAMS / name, code=2).err


def test_a_rollout_from_before_codex_wrapped_its_records_is_listed_even_in_a_folder(tmp_path):
    prompt = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Go."}]}
    write(tmp_path / "rollout.jsonl", [{"id": "s1", "instructions": None}, {"record_type": "state"}, prompt])
    write(tmp_path / "known.jsonl", records_of("codex-tokens"))
    assert "an early release of Codex" in only(scan_json(tmp_path)["problems"])["message"]


def test_a_look_alike_that_nobody_knows_is_listed_even_in_a_folder(tmp_path):
    kinds = ("session.opened", "person.said", "model.said", "tool.ran")
    write(tmp_path / "unknown.jsonl", [{"type": kind, "id": kind, "data": {}} for kind in kinds])
    write(tmp_path / "known.jsonl", records_of("codex-tokens"))
    assert only(scan_json(tmp_path)["problems"])["kind"] == "unrecognised-program"


def test_logs_are_found_where_a_setting_or_a_sandbox_moved_them(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("CURSOR_DATA_DIR", str(tmp_path / "cursor"))
    write(tmp_path / ".pi/agent/settings.json", [{"sessionDir": "~/moved"}])
    logs = (
        ".openclaw/agents/main/sessions",
        ".cache/.gemini/tmp/demo/chats",
        "cursor/projects/demo/agent-transcripts",
        "moved/a.jsonl",
    )
    for log in logs:
        write(tmp_path / log, [])
    found = {Path(path) for location in usual_locations() for path in location.paths}
    assert found >= {tmp_path / log for log in logs}
