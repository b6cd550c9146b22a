"""Logs that strain a page or a digest, and a way to read a page's data without a browser."""

import json
import re

from constructed import Transcript, busy
from helpers import write


def hung_up():
    """The log ends on a record with no time, while a call is open and a message waits behind it."""
    log = busy(session="hung-up").wait(2).queue("enqueue", "Also check the backups.")
    log.records.append({"type": "last-prompt", "lastPrompt": "Deploy.", "sessionId": log.session})
    return log


def allowed_late():
    """A call waits 29 s for permission, and is stopped after it has run for 13 s."""
    log = busy(session="allowed-late").wait(30)
    log.add("progress", parentToolUseID=log.call_id, data={"type": "bash_progress", "elapsedTimeSeconds": 2})
    return log.wait(10).rejected()


def two_days():
    """500 calls, of which 4 fail; a night's pause; and one lost message."""
    log = Transcript(session="two-days")
    for turn in range(50):
        log.send(f"Take step {turn} of the plan, and say how it went.")
        for call in range(10):
            log.call(command=f"make step-{turn}-{call}").result(is_error=(turn % 12, call) == (6, 5))
        log.reply(f"Step {turn} is done.").wait(15 * 3600 if turn == 20 else 0)
        if turn == 35:
            log.send("Deploy.").call().queue("enqueue", "Not to production!").result().wait(60).resume()
    return log


def five_lost():
    log = Transcript(session="five-lost")
    for _ in range(5):
        log.send("Deploy.").call().queue("enqueue", "Not that one.").result().wait(60).resume()
    return log


def lose_a_message(log):
    return log.send("Deploy.").call().queue("enqueue", "Wait.").result().wait(60).resume()


def chat(log, prompts):
    for number in range(prompts):
        log.send(f"Step {number}.").reply()
    return log


def hit_a_limit(log):
    return log.send("Go.").call().result().api_error("API Error: 429 You have reached your usage limit")


def save(log, folder, cwd="/project/app"):
    return write(folder / f"{log.session}.jsonl", [r | {"cwd": cwd} if "cwd" in r else r for r in log.records])


def save_team(folder):
    """Three people lose messages on one release, and hit a limit on another. One loses them on a third too."""
    for number, owner in enumerate(("ana", "bo", "cy")):
        logs = folder / owner / "claude"
        save(chat(Transcript(version="2.1.240"), 100), logs)
        for week in range(4):
            log = lose_a_message(Transcript(version="2.1.250").wait(week * 7 * 86_400))
            save(log, logs, cwd=f"/home/{owner}/shop/.claude/worktrees/w{week}")
            save(hit_a_limit(Transcript(version="2.1.260")).send("Again.").reply(), logs)
        for _ in range(4 * (number == 0)):
            save(lose_a_message(Transcript(version="2.1.270")), logs, cwd="/home/ana/shop")
    return folder


def data_of(page):
    """With each shape and line as a dictionary."""
    data = json.loads(re.search(r'id="data">(.*?)</script>', page.read_text(encoding="utf-8"), re.DOTALL)[1])
    for session in data["sessions"]:
        if "chart" in session:
            session["story"] = [dict(zip(data["fields"]["line"], row, strict=True)) for row in session["story"]]
            session["shapes"] = [
                dict(zip(data["fields"]["shape"], row, strict=True)) for row in session["chart"]["shapes"]
            ]
    return data
