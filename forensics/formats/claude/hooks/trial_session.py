"""A made-up session that was killed with a message in its queue, on which to try an installed hook."""

import time
import uuid
from pathlib import Path

import orjson

from forensics.formats.claude.hooks.calls import AT_START, BY_RESUME
from forensics.model.values import Json
from forensics.support.times import iso


def resume_after_losing(text: str, folder: Path) -> tuple[Path, bytes]:
    """Writes the transcript under `folder`, and returns it with the hook's input."""
    session_id, began = str(uuid.uuid4()), time.time_ns() // 1_000_000 - 60_000
    records: list[Json] = [
        {"type": "user", "uuid": "1", "message": {"role": "user", "content": "Begin."}},
        {"type": "assistant", "uuid": "2", "parentUuid": "1", "message": {"role": "assistant", "content": "Working."}},
        {"type": "queue-operation", "operation": "enqueue", "content": text},
    ]
    transcript = folder / "projects" / "trial" / f"{session_id}.jsonl"
    transcript.parent.mkdir(parents=True)
    with transcript.open("wb") as file:
        for step, record in enumerate(records):
            stamp = {"sessionId": session_id, "version": "2.1.227", "timestamp": iso(began + step * 5_000)}
            file.write(orjson.dumps(stamp | record) + b"\n")
    call = {"hook_event_name": AT_START, "source": BY_RESUME, "session_id": session_id}
    return transcript, orjson.dumps(call | {"transcript_path": str(transcript)})
