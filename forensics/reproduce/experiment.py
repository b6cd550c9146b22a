"""Runs a scenario's variants on an engine, and compares what really happened with what the rule finds."""

import json
import os
import shutil
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.model.values import Json
from forensics.reproduce import engines, sandbox
from forensics.reproduce.results import FORMAT, RESULTS
from forensics.reproduce.scenarios import SCENARIOS
from forensics.reproduce.script import repro_script
from forensics.scanning.options import Options
from forensics.scanning.scan import run_scan
from forensics.support.files import write_file

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE = "reproduced", "not reproduced", "inconclusive"


@dataclass(frozen=True)
class Run:
    engine_version: str
    variant: str
    number: int
    outcome: str
    observed: str
    rule_fired: bool | None
    agrees: bool | None


class Experiment:
    def __init__(self, rule: str, runs: int, timeout: float, out: Path | None, say: engines.Say) -> None:
        if rule not in SCENARIOS:
            raise ForensicsError(f"There is no scenario for {rule!r}. There is one for {', '.join(SCENARIOS)}.")
        self.rule, self.scenario = rule, SCENARIOS[rule]
        self.runs: list[Run] = []
        self.bisection: Json | None = None
        self.say = say
        self._repeats, self._timeout, self._out = runs, timeout, out
        self._script = repro_script(rule)
        self._scanning = threading.Lock()

    def measure(self, engine: str, variants: Sequence[str]) -> str:
        """Returns the outcome of the `fault` variant."""
        program, stop = engines.locate(engine, self.say), threading.Event()
        self.say(f"Running {self.rule} on {engine}: {self._repeats} × {', '.join(variants)}")  # noqa: RUF001
        trials = [(variant, number) for variant in variants for number in range(1, self._repeats + 1)]
        with ThreadPoolExecutor(min(3, os.cpu_count() or 1)) as pool:
            try:
                runs = list(pool.map(lambda trial: self._trial(engine, program, trial[0], trial[1], stop), trials))
            finally:
                stop.set()
        self.runs += runs
        return outcome_of([run for run in runs if run.variant == "fault"])

    def results(self) -> Json:
        return {
            "forensics_reproduction": FORMAT,
            "rule": self.rule,
            "network_isolated": bool(sandbox.namespace_command()),
            "steps": self.scenario.steps,
            "table": self.table(),
            "runs": [asdict(run) for run in self.runs],
            "disagreements": sum(run.agrees is False for run in self.runs),
            "bisect": self.bisection,
        }

    def table(self) -> list[Json]:
        rows = []
        for (version, variant), group in groupby(self.runs, key=lambda run: (run.engine_version, run.variant)):
            runs = list(group)
            rows.append(
                {
                    "engine_version": version,
                    "variant": variant,
                    "description": f"{variant.partition('-')[0]}: {self.scenario.variants[variant]}",
                    "outcome": outcome_of(runs),
                    "runs": len(runs),
                    "reproduced": sum(run.outcome == REPRODUCED for run in runs),
                    "inconclusive": sum(run.outcome == INCONCLUSIVE for run in runs),
                    "rule_fired": sum(bool(run.rule_fired) for run in runs),
                }
            )
        return rows

    def save(self) -> None:
        if self._out and self.runs:
            write_file(self._out / RESULTS, json.dumps(self.results(), indent=2) + "\n", private=False)
            write_file(self._out / "repro.py", self._script, private=False)

    def _trial(self, engine: str, program: Path, variant: str, number: int, stop: threading.Event) -> Run:
        with tempfile.TemporaryDirectory(prefix="forensics-", ignore_cleanup_errors=True) as scratch:
            script, folder = Path(scratch, "repro.py"), Path(scratch, "run").resolve()
            script.write_text(self._script, encoding="utf-8")
            folder.mkdir()
            failure = (
                "stopped" if stop.is_set() else sandbox.run_trial(script, program, variant, folder, self._timeout, stop)
            )
            result = {"outcome": INCONCLUSIVE, "observed": failure, "engine_version": None}
            result = result if failure else json.loads((folder / "result.json").read_bytes())
            logs = [path for path in (folder / "capture.jsonl", folder / "home/.claude/projects") if path.exists()]
            fired = None if result["outcome"] == INCONCLUSIVE else self._rule_fires(logs)
            version = engine if engines.VERSION.fullmatch(engine) else str(result["engine_version"] or "unknown")
            if self._out and not stop.is_set():
                name = version if engines.VERSION.fullmatch(version) else "unknown"
                _keep([*logs, folder / "stderr.log"], self._out / "runs" / name / f"{variant}-{number}")
        agrees = None if fired is None else fired == (result["outcome"] == REPRODUCED)
        return Run(version, variant, number, str(result["outcome"]), str(result["observed"]), fired, agrees)

    def _rule_fires(self, logs: list[Path]) -> bool:
        with self._scanning:
            scan = run_scan([str(log) for log in logs], Options(select=[self.rule], cache=False), may_be_empty=True)
        return bool(scan.findings)


def outcome_of(runs: Sequence[Run]) -> str:
    """One reproduction shows the fault. Its absence needs every run to have finished."""
    outcomes = {run.outcome for run in runs}
    return next(outcome for outcome in (REPRODUCED, INCONCLUSIVE, NOT_REPRODUCED) if outcome in outcomes)


def _keep(paths: list[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        if path.is_dir():
            shutil.copytree(path, folder / path.name)
        elif path.exists() and path.stat().st_size:
            shutil.copyfile(path, folder / path.name)
