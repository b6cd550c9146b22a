"""What Claude Code gives a hook on its standard input, and what it takes from its standard output.

Every release from 2.1.227 on knows both events. Output that is not JSON would be given to the model as it stands.
Of a very long message the engine shows the start, and names a file in which it has saved the whole.
"""

import json
import os
from typing import NamedTuple

AT_START, AT_PROMPT = "SessionStart", "UserPromptSubmit"
BY_RESUME, BY_FORK = "resume", "fork"
TO_PERSON = "systemMessage"
_CURSORS_EVENTS = ("sessionStart", "beforeSubmitPrompt")
"""Cursor imports the hooks in Claude Code's settings, and calls them under these names."""


class Call(NamedTuple):
    event: str
    session_id: str
    transcript: str
    is_resume: bool
    is_fork: bool
    prompt: str | None

    @property
    def subagent_transcripts(self) -> list[str]:
        folder = os.path.join(self.transcript.removesuffix(".jsonl"), "subagents")
        return [os.path.join(at, name) for at, _, names in os.walk(folder) for name in names if name.endswith(".jsonl")]

    @property
    def config_folder(self) -> str:
        """The engine's own, which a host can set for one process. A transcript is in its `projects/<folder>/`."""
        return os.path.dirname(os.path.dirname(os.path.dirname(self.transcript)))

    @property
    def logs(self) -> list[str]:
        """The session's own files. A debug log is there only with `--debug`."""
        debug_log = os.path.join(self.config_folder, "debug", f"{self.session_id}.txt")
        return [self.transcript, *self.subagent_transcripts, *filter(os.path.isfile, [debug_log])]


def read_call(given: bytes) -> Call | None:
    """None when the caller is Cursor."""
    try:
        fields = json.loads(given)
        if (event := fields["hook_event_name"]) in _CURSORS_EVENTS:
            return None
        session_id, path = str(fields["session_id"]), os.path.abspath(os.path.expanduser(fields["transcript_path"]))
    except (ValueError, KeyError, TypeError):
        raise ValueError("the hook's input is not a JSON object that names an event and a transcript") from None
    if event not in (AT_START, AT_PROMPT):
        raise ValueError(f"the hook was called for an event other than {AT_START} and {AT_PROMPT}")
    source = fields.get("source")
    call = Call(event, session_id, path, source == BY_RESUME, source == BY_FORK, fields.get("prompt"))
    if call.is_resume and not os.path.exists(path):  # resumed from another folder, the engine names the wrong project
        return call._replace(transcript=find_transcript(call.config_folder, session_id) or path)
    return call


def find_transcript(config_folder: str, session_id: str) -> str | None:
    from glob import escape, glob

    found = glob(os.path.join(escape(config_folder), "projects", "*", f"{escape(session_id)}.jsonl"))
    return max(found, key=os.path.getmtime, default=None)


def write_reply(call: Call, to_person: str, to_model: str) -> bytes:
    reply: dict[str, object] = {TO_PERSON: to_person} if to_person else {}
    if to_model:
        reply["hookSpecificOutput"] = {"hookEventName": call.event, "additionalContext": to_model}
    return json.dumps(reply).encode() + b"\n" if reply else b""
