"""Keeps a command that is run as root, in a user's home, from leaving files there that the user cannot write."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def owned_like_their_folders(*paths: Path) -> Iterator[None]:
    """If the block creates one of `paths`, or a folder above it, that gets the owner of the folder that holds it."""
    new = {part for path in map(Path.resolve, paths) for part in (path, *path.parents) if not os.path.lexists(part)}
    try:
        yield
    finally:
        if sys.platform != "win32" and os.geteuid() == 0:
            for path in sorted(new):  # a folder sorts before what it holds
                with suppress(OSError):
                    folder = path.parent.stat()
                    os.lchown(path, folder.st_uid, folder.st_gid)
