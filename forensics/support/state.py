"""Where we remember what the user has been told. It cannot be rebuilt, but losing it only repeats old news."""

import os
from pathlib import Path

import platformdirs


def state_folder() -> Path:
    return Path(os.environ.get("FORENSICS_STATE_DIR") or platformdirs.user_state_dir("session-forensics")).absolute()
