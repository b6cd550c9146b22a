"""Cursor: the editor, the `agent` command and the SDK.

It needs its maker's service to run, so these readers were built from public files and not from a run.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from forensics.formats.shared.program import Home, Program, application_folders, folder_from

if TYPE_CHECKING:
    from forensics.formats.shared.allow_list import AllowList
    from forensics.formats.shared.reader import Reader


def _readers() -> "tuple[type[Reader], ...]":
    from forensics.formats.cursor.editor import EditorReader
    from forensics.formats.cursor.stream import StreamReader
    from forensics.formats.cursor.transcript import TranscriptReader

    return TranscriptReader, StreamReader, EditorReader


def _homes() -> list[Home]:
    editors = [Home(folder / "Cursor", ("User/globalStorage/state.vscdb",)) for folder in application_folders()]
    return [Home(folder_from("CURSOR_DATA_DIR", "~/.cursor"), ("projects/*/agent-transcripts",)), *editors]


def _allow_list() -> "AllowList":
    from forensics.formats.cursor.allowed import ALLOW_LIST

    return ALLOW_LIST


PROGRAM = Program(
    name="cursor",
    title="Cursor",
    readers=_readers,
    allow_list=_allow_list,
    homes=_homes,
    bug_forms=Path(__file__).with_name("bug_forms.toml"),
    repositories=("https://forum.cursor.com/",),
    better_logs={"interrupts": "For Cursor, record `agent acp`: its own files can prove little."},
    session_keys=("session_id",),
)
