"""`forensics reproduce`, against a stand-in engine. `.ci/run` runs it against the real one."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import psutil
import pytest
from helpers import IGNORED, only, posix_only, run, skip_for_lack_of, start, wait_for

import forensics

pytestmark = posix_only
NAMESPACES = ["unshare", "--user", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc"]
FAKE_NPM = """
import json, pathlib, shutil, sys
releases = pathlib.Path(__file__).parent / "releases"
if sys.argv[1] == "view":
    print(json.dumps([path.stem for path in releases.iterdir()]))
else:
    shutil.copy(releases / (sys.argv[2].rpartition("@")[2] + ".tgz"), ".")
"""


@pytest.fixture(autouse=True)
def _needs_a_namespace():
    if not shutil.which("unshare") or subprocess.run([*NAMESPACES, "true"], capture_output=True).returncode:
        skip_for_lack_of("a network namespace")


def program(path, text):
    path.write_text(f"#!{os.path.realpath(sys.executable)}\n{text}")
    path.chmod(0o755)
    return path


def engine(folder, behaviour, version="9.0.0"):
    source = Path(__file__).with_name("fake_engine.py").read_text()
    return program(folder / "engine", f"SETUP = {(version, behaviour)!r}\n{source}")


def reproduce(*options, code=0, **more):
    return run("reproduce", "interrupt-ignored", "--isolated", "--runs", 1, *options, code=code, **more)


def processes_of(path):
    return [
        process for process in psutil.process_iter(["cmdline"]) if str(path) in (process.info["cmdline"] or [])[-1:]
    ]


def test_the_fault_its_control_and_what_is_kept(tmp_path):
    out, secrets = tmp_path / "out", {"ANTHROPIC_API_KEY": "real-key", "AWS_PROFILE": "real"}
    done = reproduce(
        "--engine", engine(tmp_path, "ignores"), "--out", out, "--format", "json", env=os.environ | secrets
    )
    results = json.loads(done.out)
    outcomes = {row["variant"]: (row["outcome"], row["rule_fired"]) for row in results["table"]}
    assert (outcomes["fault"], outcomes["control"]) == (("reproduced", 1), ("not reproduced", 0))
    assert results["disagreements"] == 0

    seen = json.loads((out / "runs/9.0.0/fault-1/stderr.log").read_text())
    assert seen["home"] == [] and "eth0" not in seen["net"] and "real" not in seen["env"].values()
    assert (seen["env"]["ANTHROPIC_API_KEY"], seen["env"]["ANTHROPIC_BASE_URL"][:17]) == (
        "made-up-key",
        "http://127.0.0.1:",
    )

    alone = [*NAMESPACES, sys.executable, "-I", "-S", out / "repro.py", tmp_path / "engine", "--raise-loopback"]
    assert ": REPRODUCED" in subprocess.run([*alone, "--variant", "fault"], capture_output=True, text=True).stdout

    run("evidence", only(forensics.scan(IGNORED).findings).id, IGNORED, "--reproduction", out, "--out", tmp_path / "e")
    assert "| 9.0.0 | fault: Stop right after the prompt | 1 / 1 |" in (tmp_path / "e/issue.md").read_text()
    assert "OK" in run("verify", tmp_path / "e").out and (tmp_path / "e/repro.py").exists()


def test_a_disagreement_is_loud(tmp_path):
    assert "DISAGREEMENT, our bug" in reproduce("--engine", engine(tmp_path, "lies"), code=1).out


@pytest.mark.parametrize("behaviour", ["crashes", "hangs"])
def test_a_failed_run_is_inconclusive_and_leaves_nothing_running(behaviour, tmp_path):
    out = reproduce("--engine", engine(tmp_path, behaviour), "--timeout", 2, code=1).out
    assert "interrupt-ignored: inconclusive" in out and "not reproduced" not in out
    assert processes_of(tmp_path / "engine") == []


def test_ctrl_c_leaves_nothing_running(tmp_path):
    with start(
        "reproduce", "interrupt-ignored", "--isolated", "--engine", engine(tmp_path, "hangs"), "--runs", 1
    ) as run:
        wait_for(lambda: processes_of(tmp_path / "engine"))
        run.send_signal(signal.SIGINT)
        assert run.wait(30) == 130
    wait_for(lambda: not processes_of(tmp_path / "engine"), seconds=5)


@pytest.fixture
def npm(tmp_path, monkeypatch):
    (tmp_path / "releases").mkdir()
    for patch, behaviour in enumerate(["honours", "honours", "crashes", "honours", "ignores"], 8):
        with tarfile.open(tmp_path / f"releases/1.0.{patch}.tgz", "w:gz") as archive:
            archive.add(engine(tmp_path, behaviour, f"1.0.{patch}"), "package/claude")
    program(tmp_path / "npm", FAKE_NPM)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")


@pytest.mark.usefixtures("npm")
def test_bisection_steps_over_a_broken_release_and_prunes_old_ones(home):
    out = reproduce("--bisect", "1.0.8..1.0.12").out
    assert out.strip().endswith("The last good release is 1.0.11. The first bad release is 1.0.12.")
    assert len(list((home / "cache/engines").iterdir())) == 3


@pytest.mark.usefixtures("npm")
def test_bisection_checks_its_ends():
    assert "nothing to bisect: on 1.0.9, given as bad" in reproduce("--bisect", "1.0.8..1.0.9", code=1).out


def test_without_npm_it_points_to_a_path(tmp_path):
    (tmp_path / "unshare").symlink_to(shutil.which("unshare"))
    error = reproduce("--engine", "2.1.358", code=2, env=os.environ | {"PATH": str(tmp_path)}).err
    assert "needs npm" in error and "--engine PATH" in error


@pytest.mark.parametrize("rule", ["message-lost", "steer-delayed", "background-work-killed", "work-after-cancel"])
def test_every_scenarios_script_runs(rule, tmp_path):
    done = run("reproduce", rule, "--isolated", "--runs", 1, "--engine", engine(tmp_path, "crashes"), code=1)
    assert "the run failed" not in done.out and f"{rule}: inconclusive" in done.out
