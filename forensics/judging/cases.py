"""Runs the cases of a folder of rules: `cases/<rule>/fires/*` and `cases/<rule>/silent/*`, one log or folder each."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from forensics.errors import ForensicsError
from forensics.judging.judge import try_rules
from forensics.judging.rule import load_rules
from forensics.model.results import Coverage, Finding

Check = Callable[[str, Path], tuple[list[Finding], list[Coverage]]]
"""Runs the rule of that name on a case."""


class CaseResult(NamedTuple):
    rule: str
    case: str
    failure: str | None


def run_cases(folder: Path, check: Check) -> Iterator[CaseResult]:
    rules = [rule for rule in load_rules([folder]).values() if Path(rule.path).parent == folder.resolve()]
    try_rules(rules)
    for rule in rules:
        for expectation in ("fires", "silent"):
            home = folder / "cases" / rule.name / expectation
            cases = [case for case in sorted(home.glob("*")) if not case.name.startswith(".")]
            if not cases:
                yield CaseResult(rule.name, expectation, f"there is no case in {home}")
            for case in cases:
                yield CaseResult(rule.name, f"{expectation}/{case.name}", _failure(check, rule.name, case, expectation))


def _failure(check: Check, rule: str, case: Path, expectation: str) -> str | None:
    try:
        findings, (coverage,) = check(rule, case)
    except ForensicsError as error:
        return str(error)
    if expectation == "fires":
        return None if findings else "the rule did not fire"
    if findings:
        return f"the rule fired: {findings[0].summary}"
    return None if coverage.sessions_checked else f"the rule cannot check this log. {coverage.why}"
