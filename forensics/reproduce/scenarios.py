"""Each scenario says whether its fault really happened, judged from outside the logs, and how it knows.

Its docstring lists the steps. `variant` is `fault`, `control`, or a remedy.
"""

import signal
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass

from forensics.reproduce.lab import Lab, probe, prompt, request

Truth = tuple[bool, str]


def interrupt_ignored(lab: Lab, variant: str) -> Truth:
    """Start the engine with stream-json input, and let one turn complete.
    Write a prompt and an interrupt request in one write.
    The interrupt is answered with success. See whether the turn runs anyway."""
    lab.provider.script = {"Count slowly.": [{"type": "text", "text": "1 2 3 4 5 6 7 8 9 10 11 12", "seconds": 2}]}
    lab.start()
    lab.ask("Say ok.")
    if variant == "remedy-cancel-queued":
        lab.send(prompt("Count slowly.", uuid=str(uuid.uuid4())), request("interrupt", cancel_queued=True))
    else:
        lab.send(prompt("Count slowly."), *[request("interrupt")] * (variant != "control"))
    if variant in ("control", "remedy-resend"):
        lab.expect("init")
        lab.send(request("interrupt"))
    lab.wait(lambda: lab.seen("result") or lab.seen("cancelled"), "the turn to end")
    time.sleep(0.3 if lab.seen("result") else 3)
    ran = "Count slowly." in lab.provider.finished
    return (
        ran,
        "the provider streamed the whole reply" if ran else "the provider's reply was cut off or never asked for",
    )


def tool_ran_but_rejected(lab: Lab, variant: str) -> Truth:
    """Have the model run a command that writes a line each second.
    After five lines, send an interrupt request.
    Send another prompt, and read the tool's result in the request that the provider receives."""
    lab.provider.script = {"Run the probe.": [probe(30)]}
    lab.start(ask_permission=variant == "control")
    lab.send(prompt("Run the probe."))
    lab.wait(lambda: lab.ticks() >= 5 or lab.seen("control_request"), "the probe, or its permission prompt")
    lab.send(request("interrupt"))
    lab.expect("result")
    lab.ask("Say ok.")
    told = lab.provider.received("The tool use was rejected") is not None
    return (
        told and lab.ticks() > 0,
        f"the probe ran {lab.ticks()} s; the model was {'' if told else 'not '}told it was rejected",
    )


def message_lost(lab: Lab, variant: str) -> Truth:
    """Have the model run a long command, and after five seconds send a message with priority "now".
    Send an interrupt request and end the process at once, as a host's Stop button may.
    Resume the session and send a prompt. See whether the provider ever receives the message."""
    lab.provider.script = {"Run the probe.": [probe(8 if variant == "control" else 30)]}
    lab.start()
    lab.send(prompt("Run the probe."))
    session = lab.expect("init")["session_id"]
    lab.wait(lambda: lab.ticks() >= 5, "the probe")
    lab.send(prompt("The codeword is HERON.", priority="now"))
    time.sleep(1)
    if variant != "control":
        lab.send(request("interrupt"))
    if variant == "fault":
        lab.signal(signal.SIGTERM)
    else:
        lab.wait(lambda: lab.provider.received("HERON") and lab.frames[-1]["type"] == "result", "the message's turn")
    lab.close()
    lab.start("--resume", session)
    lab.ask("Which codeword did I give you?")
    lost = lab.provider.received("HERON") is None
    return lost, f"the provider {'never ' if lost else ''}received the message"


def steer_delayed(lab: Lab, variant: str) -> Truth:
    """Have the model run a command that takes 19 seconds.
    After five seconds, send a message with priority "now".
    Measure how long it takes to reach the provider."""
    lab.provider.script = {"Run the probe.": [probe(7 if variant == "control" else 19)]}
    lab.start()
    lab.send(prompt("Run the probe."))
    lab.wait(lambda: lab.ticks() >= 5, "the probe")
    as_human = {"uuid": str(uuid.uuid4()), "origin": {"kind": "human"}} if variant == "remedy-origin" else {}
    sent = lab.send(prompt("The codeword is HERON.", priority="now", **as_human))
    lab.wait(lambda: lab.provider.received("HERON") and lab.seen("assistant"), "the message to be answered")
    waited = (lab.provider.received("HERON") or sent) - sent
    return waited > 10, f"the provider received the message after {waited:.1f} s"


def background_work_killed(lab: Lab, variant: str) -> Truth:
    """Have the model start a background subagent, whose command writes a line each second for 14 seconds.
    In a new turn, have the model run a long command, and interrupt that turn.
    See whether the subagent's command gets to its end."""
    task = {
        "description": "Audit",
        "prompt": "Audit now.",
        "subagent_type": "general-purpose",
        "run_in_background": True,
    }
    lab.provider.script = {
        "Run the probe.": [probe(3 if variant == "control" else 30)],
        "Start an auditor.": [{"type": "tool_use", "name": "Agent", "input": task}],
        "Audit now.": [probe(14, "background")],
    }
    lab.start(perTaskStopAffordance=True) if variant == "remedy-affordance" else lab.start()
    lab.ask("Start an auditor.")
    lab.send(prompt("Run the probe."))
    lab.wait(lambda: lab.ticks() >= 2 and 0 < lab.ticks("background") < 12, "both probes to be running")
    if variant != "control":
        lab.send(request("interrupt"))
    lab.expect("result")
    before = -1
    while before < (before := lab.ticks("background")):
        time.sleep(2.5)
    return before < 14, f"the background probe ran {before} of 14 s"


def work_after_cancel(lab: Lab, variant: str) -> Truth:
    """Have the provider stream a tool call slowly.
    When it is half streamed, send the engine SIGINT.
    See whether the tool runs, or the provider is asked again."""
    lab.provider.script = {"Run the probe.": [{**probe(1), "seconds": 4}, probe(1), probe(1)]}
    lab.start()
    lab.send(prompt("Run the probe."))
    lab.wait(lambda: "Run the probe." in lab.provider.streaming, "the call to start streaming")
    time.sleep(1)
    asked = len(lab.provider.requests)
    lab.send(request("interrupt")) if variant == "control" else lab.signal(signal.SIGINT)
    lab.wait(lambda: lab.seen("result") or not lab.reader.is_alive(), "the turn to end")
    time.sleep(1)
    later = len(lab.provider.requests) - asked
    return (
        later > 0 or lab.ticks() > 0,
        f"after the cancel the probe ran {lab.ticks()} s, and {later} requests were made",
    )


@dataclass(frozen=True)
class Scenario:
    run: Callable[[Lab, str], Truth]
    variants: dict[str, str]

    @property
    def steps(self) -> list[str]:
        return [line.strip() for line in (self.run.__doc__ or "").splitlines() if line.strip()]


SCENARIOS = {
    "interrupt-ignored": Scenario(
        interrupt_ignored,
        {
            "fault": "Stop right after the prompt",
            "control": "Stop after the turn's init",
            "remedy-resend": "Stop sent again at init",
            "remedy-cancel-queued": "Stop with cancel_queued",
        },
    ),
    "tool-ran-but-rejected": Scenario(
        tool_ran_but_rejected, {"fault": "Stop while the tool runs", "control": "Stop at the permission prompt"}
    ),
    "message-lost": Scenario(
        message_lost,
        {
            "fault": "steer, then Stop and close",
            "control": "steer, and let the tool finish",
            "remedy-wait": "steer, Stop, and close after its turn",
        },
    ),
    "steer-delayed": Scenario(
        steer_delayed,
        {
            "fault": "steer behind a long tool",
            "control": "steer behind a short tool",
            "remedy-origin": "steer with a uuid and a human origin",
        },
    ),
    "background-work-killed": Scenario(
        background_work_killed,
        {
            "fault": "Stop beside a background agent",
            "control": "no Stop",
            "remedy-affordance": "Stop with perTaskStopAffordance",
        },
    ),
    "work-after-cancel": Scenario(
        work_after_cancel, {"fault": "SIGINT in a half-streamed call", "control": "Stop in a half-streamed call"}
    ),
}
