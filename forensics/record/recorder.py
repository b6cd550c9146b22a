"""`forensics-recorder`, for a host that takes only a program's path. Every argument belongs to the engine."""

import os
import sys
import time
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.record.descriptors import warn
from forensics.record.wrapper import exit_as, record


def main() -> None:
    # The engine does not inherit these, so a recorder that is set to run itself stops, and does not loop.
    folder = os.environ.pop("FORENSICS_RECORD_DIR", None)
    engine = os.environ.pop("FORENSICS_RECORD_ENGINE", None) or "claude"
    label = os.environ.pop("FORENSICS_RECORD_LABEL", None)
    arguments = sys.argv[1:]
    try:
        if not folder:
            raise ForensicsError(
                "Set FORENSICS_RECORD_DIR to a folder for the captures. The arguments go to `claude`, "
                "or to the program in FORENSICS_RECORD_ENGINE."
            )
        is_version_check = arguments in (["-v"], ["--version"])
        capture = Path(os.devnull) if is_version_check else _new_capture(Path(os.path.expanduser(folder)))
        exit_as(record([os.path.expanduser(engine), *arguments], capture, label))
    except ForensicsError as error:
        warn(str(error))
        sys.exit(2)


def _new_capture(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ForensicsError(f"Cannot make the folder {folder} for the captures: {error.strerror}.") from None
    return folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.jsonl"
