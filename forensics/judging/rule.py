"""A rule is one SQL file, with its documentation in a TOML header."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.formats.registry import PROGRAMS
from forensics.judging.severity import HARMS, Harm
from forensics.model.results import SEVERITIES, Severity
from forensics.model.values import release
from forensics.model.vocabulary import CAPABILITIES, KINDS
from forensics.support.resources import QUERIES
from forensics.support.validation import checked

_LAYOUT = re.compile(r"\s*/\*(.*?)^\*/(.*)", re.DOTALL | re.MULTILINE)
_ONE_LINE_LAYOUT = re.compile(r"\s*/\*(.*?)\*/(.*)", re.DOTALL)
PLACEHOLDER = re.compile(r"\{(\w+)\}")
BLAMES = ("engine", "host", "model", "provider", "setup")
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]*")


@dataclass(frozen=True)
class PartialMend:
    release: str
    """The earliest in which a run or a recording shows it."""
    how: str
    """Follows "where"."""


@dataclass(frozen=True)
class Rule:
    name: str
    path: str
    sql: str = field(repr=False)
    title: str
    severity: Severity
    """The worst that a finding can be. A header gives this or `harm`, which lets each finding be weighed."""
    summary: str
    harm: Harm | None = None
    recurrence: str = "It happened {count} times{during}."
    needs: tuple[str, ...] = ()
    only_with: tuple[str, ...] = ()
    why: str = ""
    remedy: str = ""
    expected: str = ""
    headline: str = ""
    absent: str = ""
    out_of: str = ""
    undecided: str = ""
    blame: str = "engine"
    look_alikes: tuple[str, ...] = ()
    references: tuple[str, ...] = ()
    reference_notes: Mapping[str, str] = field(default_factory=dict)
    """What each of `references` reports, where the header gives them as a table."""
    gives_way_to: tuple[str, ...] = ()
    preview: bool = False
    default: bool = True
    settings: Mapping[str, float] = field(default_factory=dict)
    last_good: Mapping[str, str] = field(default_factory=dict)
    first_bad: Mapping[str, str] = field(default_factory=dict)
    mended: Mapping[str, str] = field(default_factory=dict)
    partly_mended: Mapping[str, PartialMend] = field(default_factory=dict)

    @property
    def is_built_in(self) -> bool:
        return Path(self.path).parent == QUERIES / "rules"


def load_rules(folders: Iterable[str | Path] = ()) -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for folder in dict.fromkeys([QUERIES / "rules", *(Path(folder).resolve() for folder in folders)]):
        if not folder.is_dir():
            raise ForensicsError(f"No such folder of rules: {folder}")
        if not (files := sorted(folder.glob("[!.]*.sql"))):
            raise ForensicsError(f"There are no rule files (*.sql) in {folder}.")
        for file in files:
            if file.stem in rules:
                raise refusal(str(file), f"its name is taken by {rules[file.stem].path}")
            rules[file.stem] = _parse(file)
    for rule in rules.values():
        if unknown := [name for name in rule.gives_way_to if name not in rules or name == rule.name]:
            raise refusal(rule.path, f"it gives way to {unknown[0]!r}, which is not another rule")
    return rules


def references_for(rule: Rule, engine: str) -> list[str]:
    """Without the reports that are about another engine."""
    others = tuple(url for name, program in PROGRAMS.items() if name != engine for url in program.repositories)
    return [url for url in rule.references if not url.startswith(others)]


def filled(template: str, values: Mapping[str, object]) -> str:
    """A sentence of a rule's header. A placeholder with no value is left out."""
    return PLACEHOLDER.sub(lambda match: "" if (value := values.get(match[1])) is None else str(value), template)


def refusal(path: str, cause: str) -> ForensicsError:
    return ForensicsError(f"The rule {Path(path).stem} ({path}) is refused: {cause.rstrip('.')}.")


def named(rules: Mapping[str, Rule], name: str) -> Rule:
    if name not in rules:
        close = difflib.get_close_matches(name, rules, n=1)
        hint = f"Did you mean {close[0]}?" if close else "`forensics rules` lists them."
        raise ForensicsError(f"There is no rule named {name!r}. {hint}")
    return rules[name]


def with_settings(rule: Rule, values: Mapping[str, object]) -> Rule:
    for name, value in values.items():
        if name not in rule.settings:
            known = ", ".join(rule.settings) or "none"
            raise ForensicsError(f"The rule {rule.name} has no setting {name!r}. Its settings: {known}.")
        if not _is_number(value):
            raise ForensicsError(f"The setting {rule.name}.{name} must be a number of 0 or more, not {value!r}.")
    return replace(rule, settings={**rule.settings, **values})  # type: ignore[dict-item]


def _parse(file: Path) -> Rule:
    path = str(file)
    if not _NAME.fullmatch(file.stem):
        raise refusal(path, "its name must be lower-case letters, digits and dashes")
    try:
        return _from_text(file, file.read_text(encoding="utf-8-sig") if file.is_file() else "")
    except (OSError, UnicodeDecodeError) as error:
        raise refusal(path, f"it cannot be read as UTF-8 text ({error})") from None


@lru_cache(maxsize=256)  # one command, and each change under `watch`, loads the rules again
def _from_text(file: Path, text: str) -> Rule:
    path = str(file)
    if not (parts := _LAYOUT.match(text) or _ONE_LINE_LAYOUT.match(text)):
        raise refusal(path, "it must begin with a /* ... */ header in TOML")
    try:
        header = tomllib.loads(parts[1])
    except tomllib.TOMLDecodeError as error:
        raise refusal(path, f"its header is not valid TOML ({error})") from None
    try:
        if "harm" in header:
            if header["harm"] not in tuple(HARMS):
                raise ValueError(f"`harm` must be one of {', '.join(HARMS)}")
            header.setdefault("severity", HARMS[header["harm"]][0])
        if header.get("severity", "low") not in SEVERITIES:
            raise ValueError(f"`severity` must be one of {', '.join(SEVERITIES)}")
        if isinstance(notes := header.get("references"), dict):
            header |= {"references": list(notes), "reference_notes": {url: notes[url] for url in notes if notes[url]}}
        rule = checked(header, Rule, {"name": file.stem, "path": path, "sql": parts[2].strip()})
        _check_words(rule)
        _check_releases(rule)
    except ValueError as error:
        raise refusal(path, f"in its header, {error}") from None
    return replace(rule, settings=header.get("settings", {}))  # as written: a whole number stays one


def _check_words(rule: Rule) -> None:
    if not all(map(_is_number, rule.settings.values())):
        raise ValueError("`settings` must be a table of numbers of 0 or more")
    if rule.blame not in BLAMES:
        raise ValueError(f"`blame` must be one of {', '.join(BLAMES)}")
    if unknown := [need for need in rule.needs if need not in CAPABILITIES]:
        raise ValueError(f"it needs {unknown[0]!r}, which is not one of {', '.join(CAPABILITIES)}")
    if unknown := [word for word in rule.only_with if word.partition(":")[0] not in (*KINDS, *CAPABILITIES)]:
        raise ValueError(f"`only_with` names {unknown[0]!r}, which is not a kind of event")


def _check_releases(rule: Rule) -> None:
    partly = {engine: mend.release for engine, mend in rule.partly_mended.items()}
    in_order = {
        "last_good": rule.last_good,
        "first_bad": rule.first_bad,
        "partly_mended": partly,
        "mended": rule.mended,
    }
    latest: dict[str, tuple[int, ...]] = {}
    for key, releases in in_order.items():
        for engine, version in releases.items():
            if engine not in PROGRAMS:
                raise ValueError(f"`{key}` names {engine!r}, which is not one of {', '.join(PROGRAMS)}")
            if not release(version):
                raise ValueError(f"`{key}` must give a version such as 1.2.3, not {version!r}")
            if release(version) <= latest.get(engine, ()):
                raise ValueError(f"{', '.join(f'`{name}`' for name in in_order)} must be releases in that order")
            latest[engine] = release(version)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e15
