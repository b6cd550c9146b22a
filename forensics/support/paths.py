"""Paths as the public functions accept them."""

import os
from collections.abc import Iterable
from pathlib import Path

from forensics.errors import ForensicsError

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]


def listed(paths: Paths) -> list[str]:
    is_several = isinstance(paths, Iterable) and not isinstance(paths, str | bytes | os.PathLike)
    return list(map(_name, paths if is_several else [paths]))  # type: ignore[arg-type]


def as_path(path: PathLike) -> Path:
    return Path(_name(path))


def _name(path: PathLike) -> str:
    try:
        return os.fsdecode(path)
    except TypeError:
        raise ForensicsError(f"A path must be a string or a Path, not {type(path).__name__}.") from None
