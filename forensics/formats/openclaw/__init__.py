"""OpenClaw, an assistant that is built on Pi. Pi's reader reads its sessions, with the help of `dialect`."""

from pathlib import Path
from typing import TYPE_CHECKING

from forensics.formats.shared.program import Home, Program, folder_from

if TYPE_CHECKING:
    from forensics.formats.shared.allow_list import AllowList
    from forensics.formats.shared.reader import Reader


def _readers() -> "tuple[type[Reader], ...]":
    return ()


def _homes() -> list[Home]:
    return [Home(folder_from("OPENCLAW_STATE_DIR", "~/.openclaw"), ("agents/*/sessions",))]


def _allow_list() -> "AllowList":
    from forensics.formats.openclaw.allowed import ALLOW_LIST

    return ALLOW_LIST


PROGRAM = Program(
    name="openclaw",
    title="OpenClaw",
    readers=_readers,
    allow_list=_allow_list,
    homes=_homes,
    advice={"tool-result-missing": "If it restarted OpenClaw's gateway, that is what ended the turn."},
    bug_forms=Path(__file__).with_name("bug_forms.toml"),
    repositories=("https://github.com/openclaw/",),
)
