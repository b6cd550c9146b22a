"""Pi, the coding agent: its sessions, and what it prints in its JSON and RPC modes."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from forensics.formats.shared.program import Home, Program, folder_from

if TYPE_CHECKING:
    from forensics.formats.shared.allow_list import AllowList
    from forensics.formats.shared.reader import Reader


def _readers() -> "tuple[type[Reader], ...]":
    from forensics.formats.pi.session import SessionReader
    from forensics.formats.pi.stream import StreamReader

    return SessionReader, StreamReader


def _homes() -> list[Home]:
    folder = folder_from("PI_CODING_AGENT_DIR", "~/.pi/agent")
    moved = (os.environ.get("PI_CODING_AGENT_SESSION_DIR"), _session_folder_setting(folder / "settings.json"))
    others = [Home(Path(os.path.expanduser(name)), ("*.jsonl", "*/*.jsonl")) for name in dict.fromkeys(moved) if name]
    return [Home(folder, ("sessions",)), *others]


def _session_folder_setting(settings: Path) -> str | None:
    from forensics.model.values import embedded, string

    try:
        return string(embedded(settings.read_text(encoding="utf-8-sig")).get("sessionDir"))
    except (OSError, ValueError):
        return None


def _allow_list() -> "AllowList":
    from forensics.formats.pi.allowed import ALLOW_LIST

    return ALLOW_LIST


PROGRAM = Program(
    name="pi",
    title="Pi",
    readers=_readers,
    allow_list=_allow_list,
    homes=_homes,
    bug_forms=Path(__file__).with_name("bug_forms.toml"),
    mechanisms=Path(__file__).with_name("mechanisms.toml"),
    repositories=("https://github.com/earendil-works/",),
    record_keys=("parentId",),
)
