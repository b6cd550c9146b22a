"""Runs the bug reports' short scripts on a real Claude Code, with a temporary home and loopback as its only network.

python scripts/check_issue_scripts.py 2.1.358                     each must print what the bug report says that it does
python scripts/check_issue_scripts.py 2.1.358 interrupt-ignored   only these
python scripts/check_issue_scripts.py 2.1.358 --keep              keep what they print, for the bug reports to quote
"""

import argparse
import json
import sys
import tempfile
import threading
from pathlib import Path

from forensics.bug_report.short_script import PRINTED, short_script
from forensics.reproduce import engines, sandbox
from forensics.reproduce.scenarios import SCENARIOS

SECONDS_FOR_A_SCRIPT = 180

# `run_trial` starts this in a new network namespace. It brings loopback up, and runs the script as a reader would.
STARTER = """
import fcntl, socket, struct, subprocess, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))
sys.exit(subprocess.call([sys.executable, "-I", "bug.py", sys.argv[1]], stdout=open("printed.txt", "w")))
"""


def printed_by(rule: str, engine: Path) -> tuple[list[str], str | None]:
    """Its lines, and why it did not run to its end, if it did not."""
    with tempfile.TemporaryDirectory(prefix="forensics-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch).resolve()
        (folder / "bug.py").write_text(short_script(rule).source, encoding="utf-8")
        (folder / "starter.py").write_text(STARTER, encoding="utf-8")
        (folder / "printed.txt").touch()
        failure = sandbox.run_trial(
            folder / "starter.py", engine, rule, folder, SECONDS_FOR_A_SCRIPT, threading.Event()
        )
        return (folder / "printed.txt").read_text(encoding="utf-8").splitlines(), failure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("version")
    parser.add_argument("rules", nargs="*", metavar="rule")
    parser.add_argument("--keep", action="store_true")
    options = parser.parse_args()
    if not engines.VERSION.fullmatch(options.version) or not set(options.rules) <= SCENARIOS.keys():
        parser.error(f"Give a version such as 2.1.358, and any of {', '.join(SCENARIOS)}.")
    sandbox.check_safety(require_isolation=True)
    engine, failures = engines.locate(options.version, print), 0
    for rule in options.rules or SCENARIOS:
        lines, failure = printed_by(rule, engine)
        kept = json.loads(PRINTED.read_bytes())
        if options.keep and not failure:
            kept.setdefault(rule, {})[options.version] = lines
            PRINTED.write_text(json.dumps(kept, indent=2, sort_keys=True) + "\n", encoding="utf-8")
        if not failure and lines != (wanted := kept.get(rule, {}).get(options.version)):
            failure = f"the bug report says {wanted}" if wanted else "nothing is kept for this release"
        print(f"FAILED {rule}: {failure}" if failure else f"ok     {rule}", *lines, sep="\n         ", flush=True)
        failures += bool(failure)
    sys.exit(failures)


if __name__ == "__main__":
    main()
