"""A scripted model provider on loopback. Standard library only: it is copied into every `repro.py`."""

import json
import threading
import time
import uuid
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


class Provider(ThreadingHTTPServer):
    """`script` maps a prompt to the content blocks of the replies that follow it. Anything else gets "ok"."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), MessagesApi)
        self.script: dict[str, list[Json]] = {}
        self.requests: list[tuple[float, str]] = []
        self.streaming: set[str] = set()
        self.finished: set[str] = set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def received(self, text: str) -> float | None:
        """When a request first held this text."""
        return next((when for when, body in self.requests if text in body), None)

    def reply_to(self, messages: list[Json]) -> tuple[str, Json]:
        for index in reversed(range(len(messages))):
            text = json.dumps(messages[index]["content"]) if messages[index]["role"] == "user" else ""
            for prompt, blocks in self.script.items():
                step = sum(message["role"] == "assistant" for message in messages[index:])
                if prompt in text:
                    return (prompt, blocks[step]) if step < len(blocks) else ("", {"type": "text", "text": "ok"})
        return "", {"type": "text", "text": "ok"}


class MessagesApi(BaseHTTPRequestHandler):
    server: Provider

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_count = "count_tokens" in self.path
        prompt, block = "", {"type": "text", "text": "ok"}
        if request.get("tools") and not is_count:  # requests without tools are the engine's side calls
            self.server.requests.append((time.monotonic(), json.dumps(request["messages"])))
            prompt, block = self.server.reply_to(request["messages"])
        self.send_response(200)
        self.send_header("Content-Type", "application/json" if is_count else "text/event-stream")
        self.end_headers()
        try:
            for chunk in ['{"input_tokens": 100}'] if is_count else self.stream(request["model"], prompt, block):
                self.wfile.write(chunk.encode())
            self.server.finished.add(prompt)
        except OSError:
            pass  # the engine hung up, so this reply does not count as finished

    def stream(self, model: str, prompt: str, block: Json) -> Iterator[str]:
        def event(kind: str, **fields: object) -> str:
            return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

        is_call, usage = block["type"] == "tool_use", {"input_tokens": 100, "output_tokens": 20}
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}
        yield event("message_start", message={**message, "content": [], "usage": usage})
        call: Json = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": block.get("name"), "input": {}}
        yield event("content_block_start", index=0, content_block=call if is_call else {"type": "text", "text": ""})
        text = json.dumps(block["input"]) if is_call else block["text"]
        kind, field = ("input_json_delta", "partial_json") if is_call else ("text_delta", "text")
        for character in text:
            yield event("content_block_delta", index=0, delta={"type": kind, field: character})
            self.server.streaming.add(prompt)
            time.sleep(block.get("seconds", 0) / len(text))
        yield event("content_block_stop", index=0)
        yield event("message_delta", delta={"stop_reason": "tool_use" if is_call else "end_turn"}, usage=usage)
        yield event("message_stop")

    def log_message(self, format: str, *args: object) -> None:
        pass
