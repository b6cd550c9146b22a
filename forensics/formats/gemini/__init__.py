"""Gemini CLI. Its logs show neither a queue nor a Stop's fate; a capture of its `--acp` mode shows more."""

from pathlib import Path
from typing import TYPE_CHECKING

from forensics.formats.shared.program import Home, Program, folder_from

if TYPE_CHECKING:
    from forensics.formats.shared.allow_list import AllowList
    from forensics.formats.shared.reader import Reader


def _readers() -> "tuple[type[Reader], ...]":
    from forensics.formats.gemini.chat import ChatReader
    from forensics.formats.gemini.stream import StreamReader

    return ChatReader, StreamReader


def _homes() -> list[Home]:
    """The second is where it writes under macOS's sandbox."""
    home = folder_from("GEMINI_CLI_HOME", "~")
    return [Home(home / folder, ("tmp/*/chats",)) for folder in (".gemini", ".cache/.gemini")]


def _allow_list() -> "AllowList":
    from forensics.formats.gemini.allowed import ALLOW_LIST

    return ALLOW_LIST


PROGRAM = Program(
    name="gemini-cli",
    title="Gemini CLI",
    readers=_readers,
    allow_list=_allow_list,
    homes=_homes,
    bug_forms=Path(__file__).with_name("bug_forms.toml"),
    repositories=("https://github.com/google-gemini/",),
    session_keys=("sessionId", "session_id"),
)
