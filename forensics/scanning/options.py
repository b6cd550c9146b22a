"""Which rules to run, with which settings, and which of their findings to show."""

import fnmatch
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.judging.rule import Rule, load_rules, named, with_settings
from forensics.model.results import SEVERITIES, Finding, Session, is_at_least, is_known_as
from forensics.support.typed_times import instant


@dataclass(frozen=True)
class Suppression:
    """Hides the findings that match every field given."""

    id: str | None = None
    rule: str | None = None
    session: str | None = None
    path: str | None = None
    reason: str | None = None

    def matches(self, finding: Finding) -> bool:
        patterns = (self.path, os.path.join("*", self.path)) if self.path else ("*",)
        return (
            is_known_as(finding, self.id or "")
            and self.rule in (None, finding.rule)
            and finding.session_id.startswith(self.session or "")
            and any(fnmatch.fnmatch(step.path, pattern) for step in finding.evidence for pattern in patterns)
        )


@dataclass(frozen=True)
class Options:
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    min_severity: str = "info"
    proven_only: bool = False
    since: str | datetime | None = None
    until: str | datetime | None = None
    session: str | None = None
    project: str | None = None
    focus: str | None = None
    """`last`, or the start of an id. If that is a session's, the scan is of it alone, and reads only its files."""
    rules: Sequence[str | os.PathLike[str]] = ()
    settings: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    suppress: Sequence[Suppression] = ()
    baseline: Path | None = None
    hides_dismissed: bool = False
    """Only commands do. A program that calls the API, such as a host's test, gets the same findings for every user."""
    require: Sequence[str] = ()
    fail_on: str | None = None
    cache: bool = True
    jobs: int | None = None
    scheduler: str | None = None
    notices: Sequence[str] = ()
    """What to tell the user about settings files."""


class Selection:
    """Options, checked and resolved."""

    def __init__(self, options: Options) -> None:
        if options.min_severity not in SEVERITIES:
            raise ForensicsError(f"The severity {options.min_severity!r} is not one of {', '.join(SEVERITIES)}.")
        if options.jobs is not None and options.jobs < 1:
            raise ForensicsError("The number of jobs must be 1 or more.")
        known = load_rules([os.fspath(folder) for folder in options.rules])
        for name, values in options.settings.items():
            known[name] = with_settings(named(known, name), values)
        for suppression in options.suppress:
            named(known, suppression.rule or next(iter(known)))
        self.required = _expand(options.require, known)
        chosen = _expand(options.select or ["default"], known) - _expand(options.ignore, known) | self.required
        if not chosen:
            raise ForensicsError("No rule is left to run.")
        self.options = options
        self.rules = {name: rule for name, rule in known.items() if name in chosen}
        # Every default rule is run whatever is selected, so that one stored judgement serves every selection.
        self.rules_to_run = [
            rule
            for name, rule in known.items()
            if name in chosen or (options.cache and rule.default and rule.is_built_in)
        ]
        self._since, self._until = _as_text(options.since), _as_text(options.until, at_its_end=True)

    def wants_session(self, session: Session) -> bool:
        return (
            _overlaps(session.started, session.ended, self._since, self._until)
            and session.session_id.startswith(self.options.session or "")
            and any(_comparable(self.options.project) in _comparable(f) for f in (session.project, session.repository))
        )

    def is_in_period(self, finding: Finding) -> bool:
        return _overlaps(finding.time, max(step.time or "" for step in finding.evidence), self._since, self._until)

    def wants_finding(self, finding: Finding) -> bool:
        is_sure_enough = finding.confidence == "proven" or not self.options.proven_only
        return is_sure_enough and is_at_least(finding.severity, self.options.min_severity)

    def fails_the_gate(self, finding: Finding) -> bool:
        return is_at_least(finding.severity, self.options.fail_on or "")

    def suppresses(self, finding: Finding) -> bool:
        return any(suppression.matches(finding) for suppression in self.options.suppress)


def _comparable(folder: str | None) -> str:
    return str(folder or "").casefold().replace("\\", "/")


def _expand(names: Sequence[str], known: Mapping[str, Rule]) -> set[str]:
    chosen: set[str] = set()
    for name in (part.strip() for entry in ([names] if isinstance(names, str) else names) for part in entry.split(",")):
        if name in ("all", "default"):
            chosen.update(rule.name for rule in known.values() if rule.default or name == "all")
        else:
            chosen.update(fnmatch.filter(known, name) or [named(known, name).name])
    return chosen


def _as_text(when: str | datetime | None, at_its_end: bool = False) -> str:
    """In the form of a finding's time, so that the two compare as text."""
    return "" if when is None else instant(when, at_its_end).isoformat("T", "milliseconds")[:23] + "Z"


def _overlaps(first: str | None, last: str | None, since: str, until: str) -> bool:
    """A session or a finding with no date is kept, since it may lie within the period."""
    return not (first and last) or (last >= since and (not until or first <= until))
