"""Claude Code: the terminal, Desktop and the Agent SDKs."""

import glob
import os
from pathlib import Path
from typing import TYPE_CHECKING

from forensics.formats.claude.advice import ADVICE
from forensics.formats.claude.side.debug_lines import is_debug_log
from forensics.formats.claude.typed import as_typed
from forensics.formats.shared.program import Cleanup, Home, Program, application_folders, folder_from

if TYPE_CHECKING:
    from forensics.formats.shared.allow_list import AllowList
    from forensics.formats.shared.reader import Reader


def _readers() -> "tuple[type[Reader], ...]":
    from forensics.formats.claude.side.debug import DebugLogReader
    from forensics.formats.claude.side.diagnostics import DiagnosticsReader
    from forensics.formats.claude.stream.reader import StreamReader
    from forensics.formats.claude.transcript.reader import TranscriptReader

    return TranscriptReader, StreamReader, DebugLogReader, DiagnosticsReader


def config_folder() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")


def _homes() -> list[Home]:
    cowork = "local-agent-mode-sessions/*/*/local_*/.claude/projects"
    store_apps = folder_from("LOCALAPPDATA", "~/AppData/Local") / "Packages"
    homes = [
        Home(config_folder(), ("projects", "debug/*.txt", "diagnostics.jsonl")),
        *(Home(folder / "Claude", (cowork,)) for folder in application_folders()),
        Home(store_apps, (f"Claude_*/LocalCache/Roaming/Claude/{cowork}",)),
        Home(Path("~/Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig").expanduser(), ("projects",)),
    ]
    if named := os.environ.get("CLAUDE_CODE_DIAGNOSTICS_FILE"):
        homes.append(Home(Path(named).parent, (glob.escape(Path(named).name),)))
    return homes


def _cleanup() -> Cleanup:
    from forensics.formats.claude.cleanup import cleanup

    return cleanup()


def _subagent_meta(location: str) -> str | None:
    """It names the call that launched the subagent."""
    name = location.removesuffix(".gz")
    is_subagent = name.endswith(".jsonl") and "agent-" in name
    return name.removesuffix(".jsonl") + ".meta.json" if is_subagent else None


def _allow_list() -> "AllowList":
    from forensics.formats.claude.allowed import ALLOW_LIST

    return ALLOW_LIST


PROGRAM = Program(
    name="claude-code",
    title="Claude Code",
    readers=_readers,
    allow_list=_allow_list,
    homes=_homes,
    cleanup=_cleanup,
    bug_forms=Path(__file__).with_name("bug_forms.toml"),
    mechanisms=Path(__file__).with_name("mechanisms.toml"),
    repositories=("https://github.com/anthropics/",),
    better_logs={
        "hooks": "A Claude Code stream does so only with `--include-hook-events`.",
        "interrupt_receipts": "Or, for Claude Code 2.1.358 and later under a host, set `CLAUDE_CODE_DIAGNOSTICS_FILE` "
        "and scan that file too: it adds to any session that had a Stop.",
    },
    advice=ADVICE,
    session_keys=("sessionId", "session_id"),
    record_keys=("sessionId", "session_id", "leafUuid", "snapshot"),
    # It holds what tools printed, which may be a piece of some other log.
    folders_without_logs=("tool-results",),
    is_text_log=is_debug_log,
    companion_of=_subagent_meta,
    as_typed=as_typed,
)
