"""Fingerprints of the code and the rules that a stored result depends on. A wheel and a clone give the same ones."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from forensics.judging.rule import Rule
from forensics.support.resources import PACKAGE, QUERIES
from forensics.version import __version__


@cache
def readers_stamp() -> str:
    stages = ("model", "sources", "formats", "ingest", "store")
    files = [PACKAGE / "support/times.py", PACKAGE / "scanning/units.py", PACKAGE / "scanning/work.py"]
    found = (file for stage in stages for file in _code_and_tables_in(PACKAGE / stage))
    return _of_files(PACKAGE, [*files, *found])


@cache
def code_stamp() -> str:
    """Of everything between a log and a rule."""
    views = _of_files(QUERIES, [QUERIES / "macros.sql", *(QUERIES / "views").glob("*.sql")])
    return fingerprint([readers_stamp(), views, _of_files(PACKAGE, (PACKAGE / "judging").glob("*.py"))])


def rules_stamp(rules: Sequence[Rule]) -> str:
    return fingerprint([code_stamp(), *(repr(replace(rule, path="")) + rule.sql for rule in rules)])


def fingerprint(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="backslashreplace")).hexdigest()[:24]


def _code_and_tables_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != "__pycache__"]
        yield from (Path(parent, name) for name in names if name.endswith((".py", ".toml")))


def _of_files(folder: Path, files: Iterable[Path]) -> str:
    """As text, because a clone on Windows has other line ends."""
    ordered = sorted(files, key=lambda file: file.parts[len(folder.parts) :])
    return fingerprint([__version__, *(file.read_text(encoding="utf-8") for file in ordered)])
