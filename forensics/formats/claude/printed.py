"""What a shell command printed and how it ended, from its own result or from a later report of a background task."""

import re

from forensics.formats.claude import markers
from forensics.formats.shared.verdicts import Printed
from forensics.model.values import Json, string

_IN_BACKGROUND = re.compile(r"Command [^\n]{0,80}background(?:ed by user)? (?:with |\()ID: (\w+)")
_EXIT_CODE_OF_A_TASK = re.compile(r"<exit_code>(-?\d{1,10})</exit_code>")
_EXIT_CODE_IN_SUMMARY = re.compile(r"exit code (-?\d{1,10})\)?$")
_LONGEST_HEADER = 400


def printed_by(tool: str | None, outcome: str, output: str, details: Json) -> Printed | None:
    if tool in ("TaskOutput", "BashOutput"):
        stated = _EXIT_CODE_OF_A_TASK.search(output, 0, _LONGEST_HEADER)
        return Printed(output, int(stated[1]) if stated else None)
    if tool not in ("Bash", "PowerShell"):
        return None
    if outcome != "ok":
        return Printed(output, markers.exit_code(output))
    moved = _IN_BACKGROUND.match(output)  # a subagent's results have no details
    if task_id := string(details.get("backgroundTaskId")) or (moved and moved[1]):
        return Printed(output, None, [task_id])
    exit_code = None if "returnCodeInterpretation" in details else 0
    if output.startswith("<persisted-output>"):
        return Printed(string(details.get("stdout")) or output, exit_code, is_cut=True)
    return Printed(output, exit_code)


def exit_code_in_summary(summary: str) -> int | None:
    stated = _EXIT_CODE_IN_SUMMARY.search(summary)
    return int(stated[1]) if stated else None
