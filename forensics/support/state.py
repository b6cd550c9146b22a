"""Where we remember which findings the user has seen. Losing it only makes them appear again."""

import os
from pathlib import Path

import platformdirs


def state_folder() -> Path:
    return Path(os.environ.get("FORENSICS_STATE_DIR") or platformdirs.user_state_dir("session-forensics")).absolute()
