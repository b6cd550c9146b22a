"""Writing output so that a failure leaves nothing half done, and nothing of the user's is replaced."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from forensics.errors import ForensicsError


def write_atomically(path: Path, content: str | bytes) -> None:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if path.exists() and not path.is_file() and not path.is_dir():
        path.write_bytes(data)  # a pipe or a device, which must not be replaced
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            if target.is_file():
                shutil.copymode(target, draft)  # before it holds anything that the old file kept private
            file.write(data)
        draft.replace(target)
    except OSError as error:
        if draft.exists():
            draft.unlink()
        raise ForensicsError(f"Cannot write {path}: {error.strerror}.") from None


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ForensicsError(f"{folder} already exists and is not an empty folder. Choose another, or remove it.")


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """A private draft, whose files move to `folder` only if the block succeeds."""
    require_empty(folder)
    with tempfile.TemporaryDirectory(prefix="forensics-") as draft:
        yield Path(draft).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for entry in Path(draft).iterdir():
            shutil.move(entry, folder / entry.name)
