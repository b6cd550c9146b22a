"""What the guard must do on a real engine, judged from outside it. `check_guard.py` runs this in a network namespace.

Each scenario says whether the guard did as it should, and what was seen.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from forensics.formats.claude.hooks import obstacles
from forensics.formats.claude.hooks.commands import POWERSHELL
from forensics.formats.claude.hooks.settings import group_for
from forensics.guard.install import ENGINE_TIMEOUT_SECONDS, current_hooks
from forensics.reproduce import runner, scenarios
from forensics.reproduce.lab import Inconclusive, Lab, probe, prompt, request
from forensics.reproduce.scenarios import Truth

SPEAKER = "session-forensics:"
HAD_STARTED = "had started before it was stopped"
LOST_TEXT = "The codeword is HERON."
CANNOT_START = "The guard cannot start"
STORED_SETTINGS = Path(__file__).resolve().parents[1] / "tests/stored/guard-1/settings.json"
FIRST_RELEASE = {"setting-types": "2.1.358", "interrupt-shows-nothing": "2.1.358"}
"""For the scenarios that use what an older engine lacks."""


def forensics(lab: Lab, *arguments: str) -> str:
    command, environment = [sys.executable, "-m", "forensics", *arguments], {"HOME": str(lab.folder / "home")}
    environment["PATH"] = f"{lab.folder / 'bin'}:{os.defpath}"
    return subprocess.run(command, env=environment, cwd=lab.folder / "work", stdout=subprocess.PIPE, text=True).stdout


def told(lab: Lab) -> list[str]:
    """The frames in which the host was given our words. One that reports a slow hook's progress is only an echo."""
    frames = (frame for frame in lab.frames if frame.get("subtype") != "hook_progress")
    return [text for frame in frames if SPEAKER in (text := json.dumps(frame))]


def rules_fired(lab: Lab) -> list[str]:
    lab.close()
    logs = [str(lab.folder / name) for name in ("capture.jsonl", "home/.claude/projects")]
    return sorted(json.loads(line)["rule"] for line in forensics(lab, "scan", *logs, "--format", "jsonl").splitlines())


def settings_of(lab: Lab) -> Path:
    return lab.folder / "home/.claude/settings.json"


def times_told(lab: Lab, text: str = LOST_TEXT) -> int:
    return sum(text in frame for frame in told(lab))


def kill_with_a_message_queued(lab: Lab) -> str:
    """Returns the session's id."""
    lab.provider.script = {"Run the probe.": [probe(10)]}
    lab.start()
    lab.send(prompt("Run the probe."))
    session: str = lab.expect("init")["session_id"]
    lab.wait(lab.ticks, "the probe")
    lab.send(prompt(LOST_TEXT))
    time.sleep(1)
    lab.signal(signal.Signals["SIGKILL"])
    lab.close()
    return session


def through_a_launcher(lab: Lab) -> Path:
    """Has the hooks start Python by way of a script, which a scenario can then remove."""
    launcher = lab.folder / "python"
    launcher.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    launcher.chmod(0o700)
    settings_of(lab).write_text(settings_of(lab).read_text().replace(sys.executable, str(launcher)))
    return launcher


def lost_message(lab: Lab) -> Truth:
    """After steer, kill and resume, the host is given the lost text once, and the provider never is."""
    is_lost, observed = scenarios.message_lost(lab, "fault")
    lab.ask("Say ok.")
    times, rules = times_told(lab), rules_fired(lab)
    is_lost = is_lost and lab.provider.received("HERON") is None
    return is_lost and times == 1 and rules == ["message-lost"], f"told {times}x; {observed}; a scan finds {rules}"


def stopped_subagent(lab: Lab) -> Truth:
    """After a Stop while a foreground subagent runs a command, the very next request says once that it had started."""
    task = {"description": "Audit", "prompt": "Audit now.", "subagent_type": "general-purpose"}
    lab.provider.script = {
        "Delegate.": [{"type": "tool_use", "name": "Agent", "input": task | {"run_in_background": False}}],
        "Audit now.": [probe(30)],
    }
    lab.start()
    lab.send(prompt("Delegate."))
    lab.wait(lambda: lab.ticks() >= 3, "the probe")
    lab.send(request("interrupt"))
    lab.expect("result")
    lab.ask("Say ok.")
    following = next(body for _, body in lab.provider.requests if "Say ok." in body)
    by_guard, by_engine = following.count(HAD_STARTED), following.count("this call was stopped while running")
    return by_guard + by_engine == 1, f"the next request says so {by_guard}x by the guard, {by_engine}x by the engine"


def killed_background_work(lab: Lab) -> Truth:
    """After a Stop kills a background agent, the host is told at the next prompt."""
    was_killed, observed = scenarios.background_work_killed(lab, "fault")
    lab.ask("Say ok.")
    times = times_told(lab, "Audit")
    return was_killed and times == 1, f"told {times}x; {observed}"


def failed_guard_hook(lab: Lab) -> Truth:
    """After another hook fails and lets a command through, the host is told once."""
    settings = json.loads(settings_of(lab).read_bytes())
    settings["hooks"]["PreToolUse"] = [{"hooks": [{"type": "command", "command": "./no-such-check"}]}]
    settings_of(lab).write_text(json.dumps(settings))
    lab.provider.script = {"Run the probe.": [probe(1)]}
    lab.start()
    for _ in range(3):
        lab.ask("Run the probe.")
        time.sleep(0.5)
    times = times_told(lab, "no-such-check")
    return times == 1, f"told {times}x"


def healthy(lab: Lab) -> Truth:
    """A steer that is delivered, a resume, and a Stop at a permission prompt: nobody is told anything."""
    is_lost, observed = scenarios.message_lost(lab, "control")
    lab.close()
    lab.start(ask_permission=True)
    lab.send(prompt("Run the probe."))
    lab.expect("control_request")
    lab.send(request("interrupt"))
    lab.expect("result")
    lab.ask("Say ok.")
    is_silent, status = not (told(lab) or lab.provider.received(SPEAKER)), forensics(lab, "guard", "status")
    errors = "error" in status or "It works" not in status
    return is_silent and not (is_lost or errors), f"{observed}; silent: {is_silent}; errors of its own: {errors}"


def resumed_twice(lab: Lab) -> Truth:
    """A second process resumes the session, with a prompt at once, while the first still has a message queued."""
    lab.provider.script = {"Run the probe.": [probe(12)]}
    lab.start()
    lab.send(prompt("Run the probe."))
    session = lab.expect("init")["session_id"]
    lab.wait(lab.ticks, "the probe")
    lab.send(prompt(LOST_TEXT))
    time.sleep(0.5)
    first = lab.process  # noqa: F841 (it must stay open)
    lab.start("--resume", session)
    lab.wait(lambda: lab.provider.received("HERON"), "the message's delivery")
    return not told(lab), f"told {len(told(lab))}x of a message that was then delivered"


def broken_or_uninstalled(lab: Lab) -> Truth:
    """In mid-session the guard's Python goes, which the host is told. Once it is uninstalled, turns are as before."""
    launcher = through_a_launcher(lab)
    lab.start()
    lab.ask("Say ok.")
    launcher.unlink()
    answers = [lab.ask("Say ok.")["result"]]
    forensics(lab, "guard", "uninstall")
    lab.close()
    lab.start()
    answers.append(lab.ask("Say ok.")["result"])
    has_leaked = any(lab.provider.received(text) for text in (SPEAKER, "forensics.guard", "not found", str(launcher)))
    times, rules = times_told(lab, CANNOT_START), rules_fired(lab)
    is_right = times == 1 and answers == ["ok", "ok"] and not (has_leaked or rules)
    return is_right, f"told {times}x; answers {answers}; the model heard: {has_leaked}; a scan finds {rules}"


def print_mode(lab: Lab) -> Truth:
    """`claude -p` shows no message of a hook's, so a loss waits for the next resume that does."""
    session = kill_with_a_message_queued(lab)
    printed = [
        subprocess.check_output(
            [lab.engine, *flags, "Say ok.", "--resume", session],
            cwd=lab.folder / "work",
            env=lab.environment(),
            stdin=subprocess.DEVNULL,
            text=True,
        )
        for flags in (["-p"], ["-p", "--output-format=json"], [])  # in a pipe it prints even without `-p`
    ]
    lab.start("--resume", session)
    lab.ask("Say ok.")
    is_printed = any(LOST_TEXT in text for text in printed)
    return times_told(lab) == 1 and not is_printed, f"printed: {is_printed}; then told {times_told(lab)}x"


def fork(lab: Lab) -> Truth:
    """A fork of a killed session is told of the loss as it starts, and only then."""
    lab.start("--resume", kill_with_a_message_queued(lab), "--fork-session")
    return told_once_by_prompt(lab, 1)


def fork_of_the_latest(lab: Lab) -> Truth:
    """With `--continue` nothing names the original, until the fork has a transcript to compare."""
    kill_with_a_message_queued(lab)
    lab.start("--continue", "--fork-session")
    return told_once_by_prompt(lab, 2)


def resumed_from_another_folder(lab: Lab) -> Truth:
    """The engine names a transcript that does not exist, and the loss is told at the resume all the same."""
    session = kill_with_a_message_queued(lab)
    (lab.folder / "elsewhere").mkdir()
    (lab.folder / "work").rename(lab.folder / "first")
    (lab.folder / "work").symlink_to("elsewhere")
    lab.start("--resume", session)
    return told_once_by_prompt(lab, 1)


def told_once_by_prompt(lab: Lab, number: int) -> Truth:
    totals = []
    for _ in range(3):
        lab.ask("Say ok.")
        time.sleep(0.5)
        totals.append(times_told(lab))
    return set(totals[number - 1 :]) == {1}, f"times told after each prompt: {totals}"


def powershell(lab: Lab) -> Truth:
    """The hooks that `install` writes on Windows hand back a lost message, and say when their Python has gone."""
    (lab.folder / "bin/pwsh").symlink_to(shutil.which("pwsh") or "pwsh")
    hooks = {hook.event: [group_for(hook, ENGINE_TIMEOUT_SECONDS)] for hook in current_hooks(POWERSHELL)}
    settings_of(lab).write_text(json.dumps({"hooks": hooks}))
    launcher, works = through_a_launcher(lab), "It works" in forensics(lab, "guard", "status")
    lab.start("--resume", kill_with_a_message_queued(lab))
    lab.ask("Say ok.")
    launcher.unlink()
    answer, times = lab.ask("Say ok.")["result"], (times_told(lab), times_told(lab, CANNOT_START))
    is_right = works and times == (1, 1) and answer == "ok" and not lab.provider.received(SPEAKER)
    return is_right, f"status passes: {works}; told of the loss {times[0]}x, and of the missing Python {times[1]}x"


def hooks_of_the_first_release(lab: Lab) -> Truth:
    """The hooks that 0.1.0 installed still hand back a lost message."""
    stored = STORED_SETTINGS.read_text().replace("/home/user/.venv/bin/python", sys.executable)
    settings_of(lab).write_text(stored.replace("/home/user", str(lab.folder / "home")))
    lab.start("--resume", kill_with_a_message_queued(lab))
    return told_once_by_prompt(lab, 1)


def hooks_switched_off(lab: Lab) -> Truth:
    """Under each setting that might stop hooks, `status` passes exactly when the engine runs ours."""
    if os.getpid() != 1:
        raise Inconclusive("it hides /etc, so it runs only in the namespaces that check_guard.py makes")
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/etc"], check=True)
    user, managed = settings_of(lab), obstacles.MANAGED_FOLDER / "managed-settings.json"
    project, local = (lab.folder / "work/.claude" / name for name in ("settings.json", "settings.local.json"))
    installed, off = json.loads(user.read_bytes()), {"disableAllHooks": True}
    cases: list[dict[Path, object]] = [
        {user: installed | {"cleanupPeriodDays": "30"}},
        {user: installed | {"model": None}},
        {project: off},
        {project: off | {"model": None}},
        {project: off, local: {"disableAllHooks": False}},
        {managed: off},
        {managed.with_suffix(".d") / "hooks.json": {"allowManagedHooksOnly": True}},
        {managed: {"strictPluginOnlyCustomization": ["hooks"]}},
        {managed: {"strictPluginOnlyCustomization": ["skills"]}},
    ]
    lab.setting_sources, ran, passed = "user,project,local", [], []
    for case in cases:
        for path, values in ({user: installed} | case).items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        lab.start()
        session = lab.ask("Say ok.")["session_id"]
        lab.close()
        ran.append(any((lab.folder / "home").glob(f".local/state/*/guard/sessions/{session}.jsonl")))
        passed.append("It works" in forensics(lab, "guard", "status"))
        for path in case:
            path.unlink()
    return ran == passed and any(ran), f"the hook ran: {ran}; status passed: {passed}"


def setting_types(lab: Lab) -> Truth:
    """The engine rejects every value that `status` says it rejects."""
    names = [name for group in obstacles.setting_types().values() for name in group]
    values: tuple[object, ...] = (None, True, 0, 30, "text", [], {})
    wrong, count = [], 0
    for value in values:
        nested: dict[str, dict[str, object]] = {}
        for section, _, key in (name.partition(".") for name in names if "." in name):
            nested.setdefault(section, {})[key] = value
        for settings in ({name: value for name in names if "." not in name}, nested):
            settings_of(lab).write_text(json.dumps(settings))
            lab.start()
            lab.send(request("get_hooks_listing"))
            errors = lab.expect("control_response")["response"]["response"].get("errors", [])
            lab.close(patience=0)
            blamed = {name for name, _ in obstacles.mistyped(settings)}
            wrong += [f"{name}={value!r}" for name in blamed - {error["path"] for error in errors}]
            count += len(blamed)
    return count > 0 and not wrong, f"of {count} values that status blames, the engine accepts {wrong or 'none'}"


def interrupt_shows_nothing(lab: Lab) -> Truth:
    """An `Interrupt` hook runs, but its message reaches nobody. If this fails, the guard can speak at the Stop."""
    command = f"touch ran; echo '{json.dumps({'systemMessage': f'{SPEAKER} stopped'})}'"
    hooks = {"Interrupt": [{"hooks": [{"type": "command", "command": command}]}]}
    settings_of(lab).write_text(json.dumps({"hooks": hooks}))
    lab.provider.script = {"Run the probe.": [probe(10)]}
    lab.start()
    lab.send(prompt("Run the probe."))
    lab.wait(lab.ticks, "the probe")
    lab.send(request("interrupt"))
    lab.expect("result")
    lab.wait((lab.folder / "work/ran").exists, "the hook")
    lab.ask("Say ok.")
    return not told(lab), f"it ran, and was shown {len(told(lab))}x"


SCENARIOS: dict[str, Callable[[Lab], Truth]] = {
    scenario.__name__.replace("_", "-"): scenario
    for scenario in (
        lost_message,
        stopped_subagent,
        killed_background_work,
        failed_guard_hook,
        healthy,
        resumed_twice,
        broken_or_uninstalled,
        print_mode,
        fork,
        fork_of_the_latest,
        resumed_from_another_folder,
        powershell,
        hooks_of_the_first_release,
        hooks_switched_off,
        setting_types,
        interrupt_shows_nothing,
    )
}


def with_the_guard(lab: Lab, name: str) -> Truth:
    if "is installed" not in forensics(lab, "guard", "install", "--yes"):
        raise Inconclusive("the guard could not be installed")
    lab.setting_sources = "user"
    return SCENARIOS[name](lab)


if __name__ == "__main__":
    runner.main(with_the_guard, {name: scenario.__doc__ or "" for name, scenario in SCENARIOS.items()})
