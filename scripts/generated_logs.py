"""Generates Claude Code transcripts of any size and shape, for the benchmark."""

import random
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import orjson

from forensics.support.times import iso

_WORDS = "the a schema table index test build passes fails returns import class value error line file".split()  # noqa: SIM905


class Writer:
    def __init__(self, file: BinaryIO, seed: int) -> None:
        self._file, self._random = file, random.Random(seed)
        self._session, self._time = self._id(), 1_790_000_000_000 + seed % 200 * 86_400_000
        self._version = f"2.1.{200 + seed % 12}"
        self._parent: str | None = None
        self._prose = "\n".join(" ".join(self._random.choices(_WORDS, k=12)) for _ in range(20))

    def prompt(self, text: str) -> None:
        self.queue("enqueue", text)
        self.queue("dequeue")
        self._message("user", {"role": "user", "content": text})

    def queue(self, operation: str, text: str | None = None) -> None:
        self._write({"type": "queue-operation", "operation": operation, **({"content": text} if text else {})})

    def attach(self, text: str) -> None:
        self._chained({"type": "attachment", "attachment": {"type": "queued_command", "prompt": text}})

    def reply(self, block: dict[str, object], model: str = "claude-sonnet-4-5") -> None:
        usage = {"input_tokens": 3, "cache_read_input_tokens": 50_000, "cache_creation_input_tokens": 900}
        reason = "tool_use" if block["type"] == "tool_use" else "end_turn"
        message: dict[str, object] = {
            "id": f"msg_{self._id()}",
            "model": model,
            "content": [block],
            "stop_reason": reason,
            "usage": usage,
        }
        self._message("assistant", message)

    def call(self) -> str:
        call_id = f"toolu_{self._id()}"
        self.reply({"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": f"make {call_id}"}})
        return call_id

    def result(self, call_id: str, size: int) -> None:
        output = (self._prose * (size // len(self._prose) + 1))[:size]
        block = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        self._message("user", {"role": "user", "content": [block]}, toolUseResult={"stdout": output, "stderr": ""})

    def turn(self, calls: int, output_bytes: int) -> None:
        self.prompt(f"Do task {self._id()}.")
        for _ in range(calls):
            self.result(self.call(), output_bytes)
        self.reply({"type": "text", "text": self._prose[:300]})

    def lose_a_message(self) -> None:
        self.prompt(f"Do task {self._id()}.")
        call_id = self.call()
        self.queue("enqueue", f"Do not touch {self._id()}.")
        self.result(call_id, 100)
        self.reply({"type": "text", "text": "No response requested."}, model="<synthetic>")

    def _id(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))

    def _message(self, kind: str, message: dict[str, object], **fields: object) -> None:
        self._chained({"type": kind, "message": message, **fields})

    def _chained(self, record: dict[str, object]) -> None:
        parent, self._parent = self._parent, self._id()
        context = {"isSidechain": False, "userType": "external", "cwd": "/home/dev/demo", "version": self._version}
        self._write({"parentUuid": parent, **context, **record, "uuid": self._parent})

    def _write(self, record: dict[str, object]) -> None:
        self._time += 40
        self._file.write(orjson.dumps({**record, "sessionId": self._session, "timestamp": iso(self._time)}) + b"\n")


@contextmanager
def session(folder: Path, number: int) -> Iterator[Writer]:
    path = folder / f"project-{number // 1000}" / f"{number}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        yield Writer(file, number)


def typical(folder: Path) -> None:
    """400 sessions of about 1 MB, with records of the size that real transcripts have."""
    for number in range(400):
        with session(folder, number) as log:
            for _ in range(14):
                log.turn(calls=10, output_bytes=3_000)
            if number % 10 == 0:
                log.lose_a_message()


def tiny_files(folder: Path) -> None:
    """50,000 sessions of one turn."""
    for number in range(50_000):
        with session(folder, number) as log:
            log.turn(calls=1, output_bytes=100) if number % 1000 else log.lose_a_message()


def one_huge_session(folder: Path) -> None:
    """1 GB in one file, with one line of 70 MB."""
    with session(folder, 0) as log:
        for _ in range(4_300):
            log.turn(calls=10, output_bytes=10_000)
        log.turn(calls=1, output_bytes=35_000_000)
        log.lose_a_message()


def crowded_session(folder: Path, scale: float = 1) -> None:
    """100,000 calls and 20,000 queued messages, half of which wait through 50,000 calls together."""
    with session(folder, 0) as log:
        log.prompt("Work.")
        backlog = [f"Note {number % 5_000}." for number in range(int(10_000 * scale))]
        for text in backlog:
            log.queue("enqueue", text)
        for _ in range(int(50_000 * scale)):
            log.result(log.call(), 50)
        for text in reversed(backlog):
            log.queue("remove")
            log.attach(text)
        for _ in range(int(10_000 * scale)):
            log.turn(calls=5, output_bytes=50)
        log.lose_a_message()


def half_crowded_session(folder: Path) -> None:
    """Half of the above. If no rule is quadratic, it takes half the time."""
    crowded_session(folder, 0.5)


def many_findings(folder: Path) -> None:
    """5,000 findings over 1,000 sessions."""
    for number in range(1_000):
        with session(folder, number) as log:
            for _ in range(5):
                log.turn(calls=8, output_bytes=400)
                log.lose_a_message()


SHAPES = {
    shape.__name__.replace("_", "-"): shape
    for shape in (typical, tiny_files, one_huge_session, crowded_session, half_crowded_session, many_findings)
}
