"""Drives one engine as a host would, and captures both directions. Standard library only, like the provider."""

import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from forensics.reproduce.provider import Json, Provider

# The only command that is ever run. It adds a line to a file each second, and stops if that file's folder goes.
PROBE = 'for i in $(seq "$1"); do echo tick >> "$PWD/$2" || exit 1; sleep 1; done\n'
FLAGS = (
    "-p --input-format stream-json --output-format stream-json --verbose --strict-mcp-config --permission-mode default"
)


class Inconclusive(Exception):
    pass


def probe(seconds: int, name: str = "ticks") -> Json:
    return {"type": "tool_use", "name": "Bash", "input": {"command": f"sh probe.sh {seconds} {name}"}}


def prompt(text: str, **fields: object) -> Json:
    return {"type": "user", "session_id": "", "message": {"role": "user", "content": text}, **fields}


def request(subtype: str, **fields: object) -> Json:
    return {"type": "control_request", "request_id": uuid.uuid4().hex, "request": {"subtype": subtype, **fields}}


def kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


class Lab:
    def __init__(self, engine: str, folder: Path) -> None:
        self.engine, self.folder, self.provider = engine, folder, Provider()
        self.frames: list[Json] = []
        self.process: subprocess.Popen[bytes] | None = None
        self.lock, self.mark = threading.Lock(), 0
        self.setting_sources = ""
        for name in ("bin", "home", "tmp", "work"):
            (folder / name).mkdir()
        (folder / "work/probe.sh").write_text(PROBE)
        if node := shutil.which("node"):  # for an engine that is a script, ahead of any older one in /usr/bin
            (folder / "bin/node").symlink_to(os.path.abspath(node))

    def environment(self) -> dict[str, str]:
        return {
            "PATH": f"{self.folder / 'bin'}:/usr/bin:/bin",
            "HOME": str(self.folder / "home"),
            "TMPDIR": str(self.folder / "tmp"),
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self.provider.server_port}",
            "ANTHROPIC_API_KEY": "made-up-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def start(self, *flags: str, ask_permission: bool = False, **options: object) -> None:
        tools = ["--permission-prompt-tool", "stdio"] if ask_permission else ["--allowed-tools", "Bash(sh probe.sh:*)"]
        with (self.folder / "stderr.log").open("ab") as errors:
            self.process = subprocess.Popen(
                [self.engine, *FLAGS.split(), "--setting-sources", self.setting_sources, *flags, *tools],
                cwd=self.folder / "work",
                env=self.environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                bufsize=0,
                start_new_session=True,
            )
        self.log("process", {"event": "spawn"})
        self.reader = threading.Thread(target=self.read, args=(self.process,), daemon=True)
        self.reader.start()
        self.send(request("initialize", **options))
        self.expect("control_response")

    def send(self, *frames: Json) -> float:
        """In one write, so that a race between the frames is certain."""
        assert self.process and self.process.stdin
        self.mark = len(self.frames)
        for frame in frames:
            self.log("stdin", frame)
        with suppress(BrokenPipeError):  # the next wait says why the engine has gone
            self.process.stdin.write("".join(json.dumps(frame) + "\n" for frame in frames).encode())
        return time.monotonic()

    def seen(self, kind: str) -> list[Json]:
        """The engine's frames of this type, subtype or state since the last send."""
        return [f for f in self.frames[self.mark :] if kind in (f.get("type"), f.get("subtype"), f.get("state"))]

    def expect(self, kind: str, count: int = 1) -> Json:
        self.wait(lambda: len(self.seen(kind)) >= count, f"a {kind} frame")
        frame = self.seen(kind)[count - 1]
        if frame.get("is_error") and frame.get("subtype") == "success":
            raise Inconclusive(f"the turn failed: {frame.get('result')}")
        return frame

    def ask(self, text: str) -> Json:
        self.send(prompt(text))
        return self.expect("result")

    def ticks(self, name: str = "ticks") -> int:
        path = self.folder / "work" / name
        return len(path.read_text().split()) if path.exists() else 0

    def wait(self, condition: Callable[[], object], what: str, seconds: float = 45) -> None:
        deadline = time.monotonic() + seconds
        while True:
            has_exited = not self.reader.is_alive()
            if condition():
                return
            if has_exited:
                raise Inconclusive(f"the engine exited while waiting for {what}{self.complaint()}")
            if time.monotonic() > deadline:
                raise Inconclusive(f"timed out while waiting for {what}")
            time.sleep(0.002)

    def complaint(self) -> str:
        """The engine's error, such as an unknown flag. Long lines are skipped: they are source that Node.js prints."""
        lines = (self.folder / "stderr.log").read_text(errors="replace").splitlines()
        short = [line.strip() for line in lines if 0 < len(line.strip()) < 200]
        said = [line for line in short if re.match(r"\w*error\b", line, re.IGNORECASE)] or short
        return f" ({said[-1]})" if said else ""

    def signal(self, number: signal.Signals) -> None:
        assert self.process
        self.log("process", {"event": "signal", "signal": number.name})
        self.process.send_signal(number)

    def close(self, patience: float = 15) -> None:
        process, self.process = self.process, None
        if process and process.stdin:
            self.log("process", {"event": "stdin_closed"})
            process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(patience)
            kill_group(process.pid)
            self.reader.join(2)
            self.log("process", {"event": "exit", "code": process.wait()})

    def read(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdout
        for line in io.BufferedReader(process.stdout):  # type: ignore[type-var]
            with suppress(ValueError):
                if isinstance(frame := json.loads(line), dict):
                    self.log("stdout", frame)
                    self.frames.append(frame)

    def log(self, direction: str, message: Json) -> None:
        with self.lock, (self.folder / "capture.jsonl").open("a") as capture:
            now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
            capture.write(json.dumps({"ts": now, "dir": direction, "msg": message}) + "\n")
