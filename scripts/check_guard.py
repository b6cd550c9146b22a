"""Runs the guard's scenarios on a real Claude Code, with a temporary home and loopback as its only network.

python scripts/check_guard.py 2.1.227                every scenario
python scripts/check_guard.py 2.1.358 lost-message   only these

The scenario `powershell` needs `pwsh` on the PATH.
"""

import json
import shutil
import sys
import tempfile
import threading
from pathlib import Path

import guard_scenarios

from forensics.model.values import release
from forensics.reproduce import engines, sandbox

SECONDS_FOR_A_SCENARIO = 180


def why_skipped(name: str, version: str) -> str | None:
    if name == "powershell" and not shutil.which("pwsh"):
        return "`pwsh` is not on the PATH"
    first = guard_scenarios.FIRST_RELEASE.get(name)
    if first and engines.VERSION.fullmatch(version) and release(version) < release(first):
        return f"it needs {first}"
    return None


def passes(engine: Path, name: str) -> bool:
    with tempfile.TemporaryDirectory(prefix="forensics-", ignore_cleanup_errors=True) as scratch:
        script, folder = Path(guard_scenarios.__file__).resolve(), Path(scratch).resolve()
        failure = sandbox.run_trial(script, engine, name, folder, SECONDS_FOR_A_SCENARIO, threading.Event())
        result = {"observed": failure} if failure else json.loads((folder / "result.json").read_bytes())
    has_passed = result.get("outcome") == "reproduced"
    print("ok    " if has_passed else "FAILED", f"{name}: {result['observed']}", flush=True)
    return has_passed


def main() -> None:
    names = sys.argv[2:] or list(guard_scenarios.SCENARIOS)
    if not sys.argv[1:] or not set(names) <= guard_scenarios.SCENARIOS.keys():
        sys.exit(f"{__doc__}\nThe scenarios: {', '.join(guard_scenarios.SCENARIOS)}.")
    sandbox.check_safety(require_isolation=True)
    engine = engines.locate(sys.argv[1], print)
    failures = 0
    for name in names:
        if reason := why_skipped(name, sys.argv[1]):
            print(f"skip   {name}: {reason}", flush=True)
        else:
            failures += not passes(engine, name)
    sys.exit(failures)


if __name__ == "__main__":
    main()
