"""Test runs and their verdicts, file changes, commits and pushes."""

import tomllib
from pathlib import Path

import pytest
from constructed import Transcript
from helpers import SAMPLES, read, write

import forensics
from forensics.formats.shared.runners import runners
from forensics.formats.shared.shell import parts_of
from forensics.formats.shared.verdicts import Printed, runs_among, verdict_of

RUNNER_SAMPLES = tomllib.loads(Path(__file__).with_name("runner_samples.toml").read_text(encoding="utf-8"))
PASSED, FAILED = "3 passed in 0.1s", "1 failed, 2 passed in 0.1s"
CARGO_OK = "test result: ok. 5 passed; 0 failed"

# The command, its output, its exit code, and the verdict; None if it is no check.
CALLS = [
    *(
        (f"cd app && {sample['command']} 2>&1 | tail -20", output, 0, verdict)
        for sample in RUNNER_SAMPLES.values()
        for verdict in ("passed", "failed")
        for output in sample[verdict]
    ),
    # Without a summary, the exit code counts only if it is the runner's.
    ("pytest -qq", "...", 0, "passed"),
    ("cd app && .venv/bin/pytest -qq", "", 1, "failed"),
    ("pytest -qq && echo done | cat", "done", 0, "passed"),
    ("set -o pipefail; pytest | tail -1", "", 0, "passed"),
    ('pytest > /dev/null; echo "exit=$?"', "exit=1", 0, "failed"),
    ('pytest | tail -1; echo "exit=$?"', "exit=0", 0, "unknown"),
    ("pytest | grep slow", "", 0, "unknown"),
    ("pytest || true", "", 0, "unknown"),
    ("pytest; git status", "", 0, "unknown"),
    ("nohup pytest &", "", 0, "unknown"),
    ("tmux send-keys -t work 'pytest -q' Enter", "", 0, "unknown"),
    ("ruff check . && pytest", "Found 1 error.", 1, "unknown"),
    ("cargo clippy && cargo test", "error: could not compile `basket`", 101, "unknown"),
    ("timeout 5 pytest", "..", 124, "unknown"),
    ("python -m pytest", "/usr/bin/python: No module named pytest", 1, "unknown"),
    ("go test -run Nothing ./...", "ok  \texample.com/basket\t0.1s [no tests to run]", 0, "unknown"),
    ("python test_api.py", "401 Unauthorized", 0, "unknown"),
    ("pnpm test | tail -1", "ELIFECYCLE  Test failed. See above for more details.", 0, "failed"),
    ("pnpm test | tail", "Tests  9 passed (9)\nELIFECYCLE  Test failed.", 0, "unknown"),
    ("timeout 5 cargo test", CARGO_OK, 124, "unknown"),
    # Chains.
    ("pytest && ruff check .", f"{PASSED}\nFound 1 error.", 1, "passed"),
    ("pytest a | tail -1; pytest b | tail -1", f"{PASSED}\n{FAILED}", 0, "failed"),
    ("pytest a | tail -1; pytest b | tail -1", f"{PASSED}\nSegmentation fault", 0, "unknown"),
    ("git stash; pytest | tail -1; git stash pop; pytest | tail -1", f"{FAILED}\n{PASSED}", 0, "unknown"),
    ("cargo test | head -2", f"running 5 tests\n{CARGO_OK}", 0, "unknown"),
    ("cargo clippy; cargo test | tail -1", f"error: could not compile `basket`\n{CARGO_OK}", 0, "passed"),
    ("for n in 1 2; do conda run -n shop python -m pytest; done", f"{PASSED}\n{PASSED}", 0, "passed"),
    ("pytest -s | tail", f"Tests: 1 failed, 1 total\nport 5432 failed\n{PASSED}", 0, "passed"),
    # Named, and not run.
    ("git commit -m 'Run pytest; npm test'", "[main 1a2b3c4] Run pytest; npm test", 0, None),
    ("cat > notes.md <<'EOF'\npytest -q\nEOF", "", 0, None),
    ("# pytest\npip install pytest && which pytest", "", 0, None),
    ("pytest --collect-only", "3 tests collected", 0, None),
    ("cargo test --no-run", "", 0, None),
    ("npm run build:test", "", 0, None),
    ("tail -1 old-test.log && ./notify", FAILED, 0, None),
    ("cd /tmp && node test-imports.mjs", "Error: Cannot find module", 1, None),
    # Run, and not named.
    ("bun --bun run test | tail", "Test Files  1 failed (1)", 0, "failed"),
    ("git push", f"{FAILED}\nerror: failed to push some refs", 1, "failed"),
    ("npm run verify", PASSED, 0, "passed"),
    ("npm run verify", "No problems", 0, None),
]


def ran(transcript, command, output, exit_code=0, **fields):
    output = f"Exit code {exit_code}\n{output}" if exit_code else output
    return transcript.call(command=command, **fields).result(output, is_error=bool(exit_code))


def rows(query, records, tmp_path):
    write(tmp_path / "log.jsonl", records)
    return forensics.sql(query, forensics.scan(tmp_path, select=["message-lost"], cache=False)).rows()


def test_each_runner_has_a_sample_that_starts_it():
    started = {name: runs_among(parts_of(sample["command"])) for name, sample in RUNNER_SAMPLES.items()}
    expected = {name: [name] for name in runners()} | {"rewritten": ["vitest"]}
    assert {name: [run.name for run in runs.values()] for name, runs in started.items()} == expected


def test_each_call_gets_its_verdict(tmp_path):
    transcript = Transcript().prompt("Test it.")
    for number, (command, output, exit_code, _) in enumerate(CALLS):
        ran(transcript, command, output, exit_code, call_id=str(number))
    verdicts = dict(rows("SELECT call_id, verdict FROM checks", transcript.records, tmp_path))
    assert [(*call, got) for n, call in enumerate(CALLS) if (got := verdicts.get(str(n))) != call[-1]] == []


def test_a_run_in_the_background_is_joined_to_its_end(tmp_path):
    transcript = Transcript().prompt("Test it.")
    for task, command in {"b1": "pytest", "b2": "pytest | tail", "b3": "pytest | tail", "b4": "pytest"}.items():
        ran(transcript, command, f"Command running in background with ID: {task}x.", call_id=task)
    for task in ("b1", "b2", "b3"):
        summary = '<summary>Background command "Test" completed (exit code 0)</summary>'
        transcript.prompt(f"<task-notification><task-id>{task}x</task-id><status>completed</status>{summary}")
    ran(transcript, "tail -1 /tmp/tasks/b2x.output", FAILED)
    ran(transcript, "pytest > /tmp/run.log 2>&1 &", "", call_id="b5")
    ran(transcript, "sleep 60; tail -1 /tmp/run.log", PASSED)
    assert rows("SELECT call_id, verdict, verdict_line FROM checks ORDER BY 1", transcript.records, tmp_path) == [
        ("b1", "passed", "Exit code 0"),
        ("b2", "failed", FAILED),
        ("b3", "unknown", None),
        ("b4", "unknown", None),
        ("b5", "passed", PASSED),
    ]


def test_codex_gives_the_rest_of_a_run_under_another_call_and_patches_several_files(tmp_path):
    def exchange(call_id, name, arguments, output):
        call = {"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments}
        result = {"type": "function_call_output", "call_id": call_id, "output": output}
        return [{"timestamp": "2026-10-04T12:00:00Z", "type": "response_item", "payload": p} for p in (call, result)]

    running = "Process running with session ID 41\nOutput:\nok  \texample.com/shelf\t0.1s\n"
    ended = "Process exited with code 1\nOutput:\nFAIL\texample.com/basket\t0.2s\n"
    patch = "*** Begin Patch\n*** Add File: a, b.md\n+x\n*** Delete File: c.go\n*** End Patch"
    records = [
        read(SAMPLES / "work-after-cancel/fires/codex/rollout.jsonl")[0],
        *exchange("a", "exec_command", '{"cmd": "go test ./..."}', running),
        *exchange("b", "write_stdin", '{"session_id": 41, "chars": ""}', ended),
        *exchange("c", "apply_patch", patch, "Success."),
        *exchange("d", "apply_patch", patch, "apply_patch verification failed"),
    ]
    query = "SELECT call_id, verdict FROM checks UNION ALL SELECT call_id, path FROM changes ORDER BY ALL"
    assert rows(query, records, tmp_path) == [("a", "failed"), ("c", "a, b.md"), ("c", "c.go")]


@pytest.mark.parametrize("piece", ["-u ", "-e ", "--x y ", "'", '"\\', "<<a ", "sh -c ", "a=b ", "1", "1 a, ", "\n"])
def test_a_huge_and_repetitive_call_is_still_read(piece):
    for opening in ("env ", "docker run ", "pnpm ", "uv run ", "mvn "):
        parts = parts_of(f"npm test; {opening}{piece * 5_000}")
        assert runs_among(parts)[0].name == "task"
    assert verdict_of(parts, runs_among(parts), Printed(f"{piece * 20_000}\n{FAILED}", 0)).word == "failed"
