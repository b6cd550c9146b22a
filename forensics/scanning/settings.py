"""A scan's options: those given, and the rest from `forensics.toml` or `[tool.forensics]` in `pyproject.toml`."""

import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from forensics.errors import ForensicsError
from forensics.model.results import Severity
from forensics.scanning.options import Options, Suppression
from forensics.support.validation import checked, refuse_unknown_keys


@dataclass(frozen=True)
class _File:
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    min_severity: Severity = "info"
    proven_only: bool = False
    fail_on: Severity | None = None
    require: tuple[str, ...] = ()
    baseline: str | None = None
    rules: tuple[str, ...] = ()
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    suppress: tuple[dict[str, str], ...] = ()


def settle_options(
    config: Path | None,
    look_nearby: bool,
    rules: Sequence[str | Path] = (),
    settings: Mapping[str, Mapping[str, object]] | None = None,
    **given: Any,
) -> Options:
    """Each `given` value but None overrules the file. With no `config`, `look_nearby` takes the nearest file."""
    path, section, notices = _named(config) if config else _nearest() if look_nearby else (None, None, [])
    stored = _options_in(path, section) if path else Options()
    given = {name: value for name, value in given.items() if value is not None}
    if given.get("select"):
        given.setdefault("ignore", ())  # a rule that is asked for runs even if the file ignores it
    if path:
        effects = "; ".join(_what_it_hides(stored, given))
        notices.append(f"Settings from {path}{': ' + effects if effects else ''}.")
    thresholds = {rule: dict(values) for rule, values in stored.settings.items()}
    for rule, values in (settings or {}).items():
        thresholds.setdefault(rule, {}).update(values)
    return replace(stored, rules=[*stored.rules, *rules], settings=thresholds, notices=notices, **given)


def _named(path: Path) -> tuple[Path, Any, list[str]]:
    if not path.is_file():
        raise ForensicsError(f"No such settings file: {path}")
    return path, _section(path) or {}, []


def _nearest() -> tuple[Path | None, Any, list[str]]:
    notices = []
    for path in (f / name for f in (Path.cwd(), *Path.cwd().parents) for name in ("forensics.toml", "pyproject.toml")):
        if not path.is_file():
            continue
        if _belongs_to_another_user(path):
            if path.name == "forensics.toml" or (os.access(path, os.R_OK) and b"tool.forensics" in path.read_bytes()):
                notices.append(f"Skipped {path}, which belongs to another user. To use it, name it with --config.")
        elif (section := _section(path)) is not None:
            return path, section, notices
    return None, None, notices


def _belongs_to_another_user(path: Path) -> bool:
    """Anybody can leave a file in a folder such as /tmp, and settings can hide findings."""
    if not hasattr(os, "getuid"):
        return False
    return not {path.lstat().st_uid, path.stat().st_uid} <= {os.getuid(), Path.cwd().stat().st_uid}


def _section(path: Path) -> Any:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.name == "pyproject.toml" and "forensics" not in text:
            return None
        content = tomllib.loads(text)
    except (OSError, ValueError) as error:
        raise ForensicsError(f"Cannot read the settings in {path}: {error}") from None
    tool = content.get("tool")
    section = tool.get("forensics") if isinstance(tool, dict) else None
    return section if section is not None or path.name == "pyproject.toml" else content


def _options_in(path: Path, section: Any) -> Options:
    try:
        if not isinstance(section, dict):
            raise ValueError("`tool.forensics` must be a table")
        refuse_unknown_keys(
            {key.replace("_", "-"): 0 for key in section}, [f.name.replace("_", "-") for f in fields(_File)]
        )
        file = checked({key.replace("-", "_"): value for key, value in section.items()}, _File)
        suppress = [checked(entry, Suppression) for entry in file.suppress]
        if not all(entry.keys() - {"reason"} and all(entry.values()) for entry in file.suppress):
            raise ValueError("each [[suppress]] needs one or more of id, rule, session and path, and may have a reason")
    except ValueError as error:
        raise ForensicsError(f"In {path}: {error}.") from None
    return Options(
        select=file.select,
        ignore=file.ignore,
        min_severity=file.min_severity,
        proven_only=file.proven_only,
        fail_on=file.fail_on,
        require=file.require,
        baseline=path.parent / file.baseline if file.baseline else None,
        rules=[path.parent / Path(folder).expanduser() for folder in file.rules],
        settings=file.settings,
        suppress=suppress,
    )


def _what_it_hides(stored: Options, overruled: Mapping[str, object]) -> Iterator[str]:
    changed = [f"{rule}.{name}" for rule, values in stored.settings.items() for name in values]
    effects = {
        "select": stored.select and f"runs only {', '.join(stored.select)}",
        "ignore": stored.ignore and f"switches off {', '.join(stored.ignore)}",
        "min_severity": stored.min_severity != "info" and f"hides findings below {stored.min_severity}",
        "proven_only": stored.proven_only and "hides suspected findings",
        "suppress": stored.suppress and f"has {len(stored.suppress)} [[suppress]]",
        "baseline": stored.baseline and f"hides the findings in {stored.baseline.name}",
        "settings": changed and f"changes {', '.join(changed)}",
    }
    return (str(effect) for option, effect in effects.items() if effect and option not in overruled)
