"""The one way to write output: whole or not at all, for its owner alone, and never over somebody else's file."""

import os
import secrets
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.support.signals import signals_deferred

MayReplace = bool | Callable[[Path], bool]
"""Whether a file that is already there may be replaced, or a function that tells from the file."""

DRAFT_PREFIX = ".forensics-draft-"


def write_file(path: Path, content: str | bytes, *, may_replace: MayReplace = False, private: bool = True) -> None:
    """Only its owner can read the file.

    `private=False` is for a file with no log text. It keeps the mode and owner of the file that it replaces.
    """
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if path.exists() and not path.is_file() and not path.is_dir():
        path.write_bytes(data)  # a pipe or a device, which must not be replaced
        return
    with _errors_named(path), ExitStack() as cleanup:
        require_replaceable(path, may_replace)
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        old = target.stat() if not private and target.exists() else None
        draft = target.with_name(DRAFT_PREFIX + secrets.token_hex(4))
        mode = 0o600 if private or old else 0o666
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            cleanup.callback(draft.unlink, missing_ok=True)
            if sys.platform != "win32" and old:
                with suppress(PermissionError):  # only root can give a file away
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


@contextmanager
def write_files(folder: Path, *, may_replace: MayReplace = False) -> Iterator[Path]:
    """Yields a draft folder. If the block succeeds, all of its files move into `folder`, for their owner alone."""
    with _errors_named(folder):
        is_new = not folder.is_dir()
        beside = folder.resolve().parent if is_new else folder.resolve()
        beside.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=beside) as name:
            draft, replaced = Path(name, "new"), Path(name, "old")
            draft.mkdir(mode=0o700)
            yield draft
            for entry in draft.rglob("*"):
                entry.chmod(0o700 if entry.is_dir() else 0o600)
            if is_new:
                draft.rename(folder.resolve())
                return
            replaced.mkdir()
            names = sorted(entry.name for entry in draft.iterdir())
            taken = [name for name in names if os.path.lexists(folder / name)]
            for name in taken:
                require_replaceable(folder / name, may_replace)
            # Every old file leaves before a new one arrives, so that not even a kill can leave a mix of the two.
            _move_all([(folder / n, replaced / n) for n in taken] + [(draft / n, folder / n) for n in names])


def require_replaceable(path: Path, may_replace: MayReplace) -> None:
    """An empty file, such as `mktemp` makes, has nothing to lose."""
    if path.is_dir():
        raise ForensicsError(f"Cannot write {path}: it is a folder.")
    if path.is_file() and path.stat().st_size and not (may_replace(path) if callable(may_replace) else may_replace):
        raise ForensicsError(f"{path} exists, and this command did not write it. Choose another name, or remove it.")


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ForensicsError(f"{folder} already exists and is not an empty folder. Choose another, or remove it.")


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    with signals_deferred(), ExitStack() as undo:
        for source, target in moves:
            source.rename(target)
            undo.callback(target.rename, source)
        undo.pop_all()


@contextmanager
def _errors_named(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ForensicsError(f"Cannot write {path}: {error.strerror or error}.") from None
