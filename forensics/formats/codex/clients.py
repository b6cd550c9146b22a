"""Whether a person was there, from the client that Codex says it was started by."""

from forensics.model.values import Json

INTERACTIVE = ("codex-tui", "codex_cli_rs", "codex_vscode", "Codex Desktop", "codex_work_desktop")
UNATTENDED = ("exec", "mcp", "automation")


def is_attended(thread: Json) -> bool | None:
    """Every host of the app server has the source `vscode`, so only the originator tells the real extension."""
    if thread.get("source") in UNATTENDED or thread.get("thread_source") in UNATTENDED:
        return False
    return True if thread.get("source") == "cli" or thread.get("originator") in INTERACTIVE else None
