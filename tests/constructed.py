"""Logs built by hand, for faults and near misses of which there is no recording."""

import uuid
from datetime import UTC, datetime, timedelta

from helpers import SAMPLES, read, write

LIMIT = "You've hit your limit · resets 3pm"
REJECTION = "The user doesn't want to proceed with this tool use. The tool use was rejected."


class Transcript:
    """Each method appends records, a second after the last, and returns the transcript."""

    def __init__(self, version="2.1.250", session=None):
        self.records, self.version, self.session = [], version, session or str(uuid.uuid4())
        self.time, self.parent = datetime(2026, 10, 4, 12, tzinfo=UTC), None
        self.call_id = self.reply_id = None

    def wait(self, seconds):
        self.time += timedelta(seconds=seconds)
        return self

    def add(self, kind, **fields):
        stamp = self.wait(1).time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        record = {"type": kind, "sessionId": self.session, "timestamp": stamp}
        if kind != "queue-operation":
            record |= {
                "parentUuid": self.parent,
                "uuid": str(uuid.uuid4()),
                "version": self.version,
                "cwd": "/project/app",
            }
            self.parent = record["uuid"]
        self.records.append(record | fields)
        return self

    def queue(self, operation, content=None, **fields):
        return self.add("queue-operation", operation=operation, **({"content": content} if content else {}), **fields)

    def prompt(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def send(self, text):
        return self.queue("enqueue", text).wait(-1).queue("dequeue").prompt(text)

    def attach(self, text, **fields):
        return self.add("attachment", attachment={"type": "queued_command", "prompt": text, **fields})

    def reply(self, text="Done.", model="claude-sonnet-4-5", context=1000, block=None, **fields):
        self.reply_id = f"msg_{uuid.uuid4().hex}"
        message = {
            "id": self.reply_id,
            "model": model,
            "content": [block or {"type": "text", "text": text}],
            "stop_reason": "tool_use" if block else "end_turn",
            "usage": {"input_tokens": context, "output_tokens": 10},
        }
        return self.add("assistant", message=message, **fields)

    def call(self, tool="Bash", call_id=None, **arguments):
        self.call_id = call_id or f"toolu_{uuid.uuid4().hex}"
        arguments = arguments or {"command": "make deploy"}
        return self.reply(block={"type": "tool_use", "id": self.call_id, "name": tool, "input": arguments})

    def result(self, text="ok", is_error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": self.call_id, "content": text, "is_error": is_error}
        return self.prompt([block], **fields)

    def rejected(self, **fields):
        return self.result(REJECTION, is_error=True, **fields).prompt("[Request interrupted by user for tool use]")

    def api_error(self, text):
        return self.reply(text, model="<synthetic>", isApiErrorMessage=True)

    def resume(self):
        return self.reply("No response requested.", model="<synthetic>")

    def compact(self, trigger="auto"):
        return self.add("system", subtype="compact_boundary", compactMetadata={"trigger": trigger})

    def lose_parent(self):
        self.parent = str(uuid.uuid4())
        return self

    def save(self, folder, name=None):
        return write(folder / (name or f"{self.session}.jsonl"), self.records)


def notification(status="completed"):
    return f"<task-notification>\n<task-id>b1</task-id>\n<status>{status}</status>\n</task-notification>"


def busy(**options):
    return Transcript(**options).send("Deploy.").call()


def editing():
    return Transcript().send("Rename it.").call("Edit", file_path="/project/app/a.py").result()


def _broken(context):
    before = Transcript().send("One.").reply(context=113_000).lose_parent().send("Two.").reply(context=114_000)
    return before.resume().send("Three.").reply(context=context)


def _compactions(replies_between):
    log = Transcript().send("Work.")
    for _ in range(3):
        for number in range(replies_between):
            log.call(command=f"make {number}").result()
        log.compact()
    return log.reply()


def _folded(times_queued):
    log = (
        busy().queue("enqueue", "Use staging.").result().attach("Use staging.", source_uuid="a").queue("remove").call()
    )
    if times_queued == 2:
        log.queue("enqueue", "Use staging.").queue("remove")
    return log.result().attach("Use staging.", source_uuid="a" if times_queued == 1 else "b").reply()


def _replayed_result():
    log = busy().result()
    log.records.append(log.records[-1])
    return log.reply()


def _queued_compact(delivered_as):
    return busy().queue("enqueue", "/compact").result().reply().queue("dequeue").prompt(delivered_as).reply()


def _without_result(keep_exit):
    def save(folder):
        rows = read(SAMPLES / "interrupt-ignored/silent/stop-while-idle/capture.jsonl")
        for row in rows:
            row["msg"] |= {"session_id": "a-session-of-its-own"} if row["dir"] == "stdout" else {}
        last_result = max(index for index, row in enumerate(rows) if row["msg"].get("type") == "result")
        return write(folder / "capture.jsonl", rows[:last_result] + rows[-1:] * keep_exit)

    return save


def _switch(*between):
    log = Transcript().send("One.").reply(model="claude-opus-4-5")
    for text in between:
        log.prompt(text)
    return log.send("Two.").reply()


def _notified(version):
    return (
        busy(version=version)
        .queue("enqueue", notification())
        .result()
        .reply()
        .send("Next.")
        .reply()
        .send("On.")
        .reply()
    )


# For each rule: how to save a log on which it fires, and its near miss.
CASES = {
    "history-chain-broken": (_broken(60_000).save, _broken(115_000).save),
    "notification-stranded": (_notified("2.1.250").save, _notified("2.1.40").save),
    "turn-never-finished": (_without_result(keep_exit=True), _without_result(keep_exit=False)),
    "message-delivered-twice": (_folded(times_queued=1).save, _folded(times_queued=2).save),
    "tool-result-duplicated": (busy().result().result().reply().save, _replayed_result().save),
    "queued-command-misfired": (
        _queued_compact("/compact").save,
        _queued_compact("<command-name>/compact</command-name>").save,
    ),
    "compaction-thrash": (_compactions(1).save, _compactions(8).save),
    "model-switched": (_switch().save, _switch("<command-name>/model</command-name>").save),
    "model-stalled": (
        busy().result().wait(900).prompt("[Request interrupted by user]").save,
        busy().result().wait(900).reply().save,
    ),
}
