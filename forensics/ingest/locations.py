"""Where each program keeps its logs."""

import os
from pathlib import Path
from typing import NamedTuple


class Location(NamedTuple):
    program: str
    home: Path
    paths: list[Path]
    """What exists there. Only logs are named, so that credentials beside them are never opened."""


def usual_locations() -> list[Location]:
    def folder(variable: str, default: str) -> Path:
        return Path(os.path.expanduser(os.environ.get(variable) or default))

    claude, t3 = folder("CLAUDE_CONFIG_DIR", "~/.claude"), folder("T3CODE_HOME", "~/.t3")
    opencode, codex = folder("XDG_DATA_HOME", "~/.local/share") / "opencode", folder("CODEX_HOME", "~/.codex")
    t3_states = [t3 / name for name in ("userdata", "userdata-v2", "dev")]
    candidates = [
        Location("Claude Code", claude, [claude / "projects"]),
        Location("T3 Code", t3, [state / name for state in t3_states for name in ("logs/provider", "state.sqlite")]),
        Location("OpenCode", opencode, [opencode / (os.environ.get("OPENCODE_DB") or "opencode.db")]),
        Location("Codex", codex, [codex / "sessions", codex / "archived_sessions"]),
    ]
    return [place._replace(paths=[path for path in place.paths if os.path.exists(path)]) for place in candidates]
