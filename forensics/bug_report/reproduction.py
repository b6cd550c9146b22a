"""Reads what `forensics reproduce --out` kept, or says how to run it."""

import json
from dataclasses import dataclass
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.judging.rule import Rule
from forensics.model.values import Json, release
from forensics.reproduce.engines import ENGINE, FIRST_RUNNABLE
from forensics.reproduce.results import FORMAT, RESULTS
from forensics.reproduce.scenarios import SCENARIOS


@dataclass(frozen=True)
class Reproduction:
    steps: list[str]
    rows: list[Json]
    first_bad: str | None
    last_good: str | None
    script: bytes | None


def has_scenario(rule: Rule, engine: str) -> bool:
    return engine == ENGINE and rule.is_built_in and rule.name in SCENARIOS


def command_for(rule: Rule, version: str | None) -> str:
    runnable = version if release(version) >= release(FIRST_RUNNABLE) else "VERSION"
    return f"forensics reproduce {rule.name} --engine {runnable} --out repro"


def read_reproduction(folder: Path, rule: str) -> Reproduction:
    try:
        results = json.loads((folder / RESULTS).read_bytes())
        if results["forensics_reproduction"] != FORMAT:
            raise ForensicsError(f"{folder} was written by a newer session-forensics. Upgrade to read it.")
        if results["rule"] != rule:
            raise ForensicsError(f"{folder} is a reproduction of {results['rule']}, but the finding is {rule}.")
        columns = ("engine_version", "description", "runs", "reproduced", "inconclusive")
        rows = [{name: row[name] for name in columns} for row in results["table"]]
        bisection = results["bisect"] or {}
        script = (folder / "repro.py").read_bytes() if (folder / "repro.py").is_file() else None
        return Reproduction(
            list(results["steps"]), rows, bisection.get("first_bad"), bisection.get("last_good"), script
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise ForensicsError(f"{folder} does not hold the {RESULTS} that `forensics reproduce --out` writes.") from None
