"""Finds the session that a fork was made from.

A fork copies the conversation and not the queue, so only the original's transcript shows a lost message. The hook's
input does not name the original, and the fork's own transcript is written only after its first prompt.
"""

import os
import re
from pathlib import Path

from forensics.formats.claude.hooks.calls import Call, find_transcript
from forensics.formats.claude.hooks.process import Engine

_NEWEST_SEARCHED = 50
_UUID = re.compile(rb'"uuid": ?"([0-9a-f-]{36})"')
_TIMESTAMP = re.compile(rb'"timestamp": ?"([^"]+)"')


def has_conversation(fork: Call) -> bool:
    return bool(_record_ids(Path(fork.transcript)))


def resume_of_original(fork: Call, engine: Engine) -> Call | None:
    """The call that a plain resume of the original would have made, if the original can be found yet."""
    original = _by_command_line(fork, engine) or _by_shared_records(Path(fork.transcript))
    # A process that forks its own session, as `/branch` does, may take its queue along.
    if not original or (engine.started and os.path.getmtime(original) > engine.started):
        return None
    return fork._replace(session_id=Path(original).stem, transcript=original, is_resume=True, is_fork=False)


def _by_command_line(fork: Call, engine: Engine) -> str | None:
    session_id = engine.value_of("--resume", "-r") if engine.has_flag("--fork-session") else None
    return find_transcript(fork.config_folder, session_id) if session_id else None


def _by_shared_records(fork: Path) -> str | None:
    """Two forks of one session share as much with each other as with it, so a tie goes to the file that began first."""
    if not (copied := _record_ids(fork)):
        return None
    newest_first = sorted(set(fork.parent.glob("*.jsonl")) - {fork}, key=os.path.getmtime, reverse=True)
    candidates = []
    for path in newest_first[:_NEWEST_SEARCHED]:
        if copied[0] in (content := path.read_bytes()):
            shared, began = set(copied).intersection(_UUID.findall(content)), _TIMESTAMP.search(content)
            candidates.append((-len(shared), began[1] if began else b"", str(path)))
    return min(candidates)[-1] if candidates else None


def _record_ids(transcript: Path) -> list[bytes]:
    return _UUID.findall(transcript.read_bytes()) if transcript.exists() else []
