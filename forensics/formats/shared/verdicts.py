"""Whether a command ran tests, and whether they passed. `unknown` is always better than a wrong `passed`.

a summary with a failure                          failed, whatever the exit code
a summary without one, for each run               passed, whatever a later command's exit code
no summary, but a failed test or a broken build   failed
no summary, and the exit code is the runner's     passed for 0, and failed for the rest
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from forensics.formats.shared.commands import reach_of_part
from forensics.formats.shared.runners import REWRITTEN, SCRIPT, TASK, Runner, runner_of, runners
from forensics.formats.shared.shell import Part, decides_exit_code

_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_ESCAPE = re.compile(r'\\(?:u001b|[nrt"\\])|"output": ?"')
_UNESCAPED = {"\\u001b": "\x1b", "\\r": "", "\\t": "\t", '\\"': '"', "\\\\": "\\"}
# Ahead of a line's own words: a number from grep or a file viewer, or the name that turbo, pnpm or Docker gives a task.
_PREFIX = re.compile(
    r"\n(?:[ \t]*+(?:\d++(?:[:→\t-])(?!\d\d \+)"
    r"|[@\w/.-]++[: ](?:test|e2e|check)[\w:-]*:(?<!cargo test:)(?<!Go test:)(?= )"
    r"|\[(?:test[\w:-]*|\d)\]|[\w.-]++ ++\|(?<!ok \|)(?<!FAILED \|)(?= )|Stdout:))?[ \t]*+"
)
_NO_TEST_RAN = re.compile(
    r"command not found|: not found|is not recognized as|No module named '?(?:pytest|unittest)\b|[Mm]issing script"
    r"|[Nn]o tests? (?:files? |suites? )?(?:ran|found|to run|were|collected|matching)|\[no test files\]|No rule to make"
    r"|Failed to spawn|unrecognized (?:arguments|subcommand)|file or directory not found|unexpected argument"
    r"|Ran 0 tests|running 0 tests|did not match any test files|(?:Script|Command) \S+ not found|can't open file"
    r"|\n(?:cd|rm|mkdir|touch): |: cd: |:cd:"
    r"|[Uu]nknown (?:option|command)|ERR_PNPM_NO_SCRIPT|No projects matched|no test specified"
    r"|(?:sh|line \d+): \S+: (?:No such file|Permission denied)|\b\d+ (?:skipped|deselected)(?:, \d+ \w+)* in "
)
_ANOTHER_CHECK_FAILED = re.compile(r"(?i)coverage.{0,80}(?:threshold|not reached|fail.under)|error TS\d| problems? \(")
_ECHOED_EXIT_CODE = re.compile(
    r"(?im)^[-= ]*(?:\w+[ _])?(?:exit|rc|status)(?:[ _]?(?:code|status))?[ =:]+(\d{1,3})[-= ]*$"
)
_TEST_TASK_FAILED = re.compile(
    r'ELIFECYCLE\s+Test failed|\nerror: script "test[^"]*" exited with code 1\b|\nnpm error Lifecycle script `test'
    r"|\nmake(?:\[\d+\])?: \*\*\* \[[^\]\n]*\btest[\w-]*\] Error [12]\b|\nerror: Recipe `test[^\n]* exit code 1\b"
)
_SETS_UP = re.compile(r"(?:cd|pushd|export|source|\.|set|unset|echo|printf|mkdir|sleep|rm|touch|Set-Location)(?: |$)")
_WORDS_OF_SUMMARIES = ("pass", "fail", "ok  ", "\nok", "error in", "errors in", " error\n", "success", "! ")
_HEAD = re.compile(r"head(?: -n ?| -)?(\d+)?")
_FIRST_CODE_OF_NO_VERDICT = 124
"""From here on an exit code means a time limit, a missing program or a signal."""
_LONGEST_OUTPUT = 200_000


class Printed(NamedTuple):
    """What a program recorded of a command."""

    text: str
    exit_code: float | None
    running_as: Sequence[str] = ()
    """If it is still running: the names by which later calls ask for the rest."""
    is_json: bool = False
    """Whether its line ends may be escaped."""
    is_cut: bool = False
    is_of_one_command: bool = True
    """False for a script, whose exit code may be that of any of its commands."""


class Verdict(NamedTuple):
    word: Literal["passed", "failed", "unknown"]
    line: str | None = None


class _Lines(NamedTuple):
    failed: list[str]
    passed: list[str]
    failing: list[str]
    passed_runs: int
    is_in_parts: bool


def plain_text(printed: Printed) -> str:
    """Every line follows a line end, and begins with its own words."""
    text = printed.text[-_LONGEST_OUTPUT:]
    if printed.is_json:
        text = _ESCAPE.sub(lambda escape: _UNESCAPED.get(escape[0], "\n"), text)
    return _PREFIX.sub("\n", "\n" + _COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def runs_among(parts: list[Part]) -> dict[int, Runner]:
    return {index: runner for index, part in enumerate(parts) if (runner := runner_of(part.words))}


def verdict_of(parts: list[Part], runs: dict[int, Runner], printed: Printed) -> Verdict:
    """With no `runs`, as for a commit whose hook may run tests, only a summary counts."""
    if not runs and not _may_hold_a_summary(printed.text):
        return Verdict("unknown")
    text = plain_text(printed)
    lines = _lines_in(text, set(runs.values()))
    exit_code = _exit_code_of_the_runs(parts, runs, printed, text)
    if lines.failed:
        # The same tests twice, failing and passing: a bug was put in or set aside on purpose, in some order.
        is_repeated = len({parts[index].words for index in runs}) == 1 < len(runs)
        return Verdict(
            "unknown" if is_repeated and lines.passed and not lines.is_in_parts else "failed", lines.failed[-1]
        )
    if lines.passed:
        return _verdict_of_passing_summaries(parts, runs, printed, text, lines, exit_code)
    if not runs:
        return Verdict("unknown")
    others = [part for index, part in enumerate(parts[: max(runs)]) if index not in runs]
    if lines.failing and exit_code != 0 and not any(reach_of_part(part.words) == "rebuildable" for part in others):
        return Verdict("failed", lines.failing[0])
    if sign := _NO_TEST_RAN.search(text):
        return Verdict("unknown", _line_around(text, sign.end()))
    if exit_code is None or (exit_code == 0 and any(runner.name == SCRIPT for runner in runs.values())):
        return Verdict("unknown")  # a home-made script may print its failures and exit with 0
    if report := _TEST_TASK_FAILED.search(text):
        return Verdict("failed", _line_around(text, report.end()).strip())
    return Verdict("failed" if exit_code else "passed", f"Exit code {exit_code}")


def _may_hold_a_summary(output: str) -> bool:
    """Far cheaper than trying every runner's patterns on the output of every commit and script."""
    return any(map(output.lower().__contains__, _WORDS_OF_SUMMARIES))


def _verdict_of_passing_summaries(
    parts: list[Part], runs: dict[int, Runner], printed: Printed, text: str, lines: _Lines, exit_code: int | None
) -> Verdict:
    line = lines.passed[-1]
    if exit_code == 0:
        return Verdict("passed", line)
    if lines.is_in_parts and lines.failing and (exit_code or text.rfind(lines.failing[-1]) > text.rfind(line[:12])):
        return Verdict("failed", lines.failing[-1])
    if exit_code and not _ANOTHER_CHECK_FAILED.search(text):
        return Verdict("unknown", f"The command failed after: {line}")
    was_killed = (printed.exit_code or 0) >= _FIRST_CODE_OF_NO_VERDICT
    is_unfinished = was_killed or printed.running_as or printed.is_cut or _is_cut_by_head(parts, runs, text)
    runs_expected = sum(parts[index].before != "||" for index in runs)
    if lines.passed_runs < runs_expected or (lines.is_in_parts and is_unfinished):
        return Verdict("unknown", f"Only a part is shown: {line}")
    return Verdict("passed", line)


def _lines_in(text: str, named: set[Runner]) -> _Lines:
    """A runner that is started by name is judged by its own lines alone, since its tests may print anything."""
    if named and all(runner.name not in (TASK, SCRIPT) for runner in named):
        return _lines_of(
            [runner for runner in runners().values() if runner in named or runner.name == REWRITTEN], named, text
        )
    lines = _lines_of([runner for runner in runners().values() if runner.name != SCRIPT], named, text)
    if named and not (lines.failed or lines.passed or lines.failing):
        return _lines_of([runners()[SCRIPT]], named, text)
    return lines


def _lines_of(speakers: list[Runner], named: set[Runner], text: str) -> _Lines:
    failed, passed, failing, counts, is_in_parts = [], [], [], {}, False
    for runner in [runner for runner in speakers if runner.speaks_in(text)]:
        found = runner.lines_in(text)
        failed += found["failed"][0] if found["failed"] else []
        failing += found["failing"][0] if found["failing"] else []
        if successes := found["passed"] or (found["passing"] if runner in named and not found["failing"] else []):
            passed += successes[0]
            counts[successes[0][0]] = max(map(len, successes))  # two runners may claim the same lines
            is_in_parts |= runner.in_parts
    return _Lines(failed, passed, failing, sum(counts.values()), is_in_parts)


def _exit_code_of_the_runs(parts: list[Part], runs: dict[int, Runner], printed: Printed, text: str) -> int | None:
    """None if the command's exit code may be another part's, or says nothing of the tests."""
    if not runs or printed.running_as:
        return None
    if _TEST_TASK_FAILED.search(text):
        return 1  # a pipe hides the exit code, but not a task runner's report of it
    last, code = max(runs), printed.exit_code
    echo = next((part for part in parts[last + 1 :] if part.before != "|"), None)
    is_echoed = echo and echo.before == ";" and echo.words.startswith(("echo", "printf")) and len(runs) == 1
    if echo and is_echoed and ("PIPESTATUS" in echo.words or ("$?" in echo.words and parts[last].after != "|")):
        stated = _ECHOED_EXIT_CODE.findall(text)
        code = int(stated[0]) if len(stated) == 1 else None
    elif code == 0:
        return 0 if all(decides_exit_code(parts, index) for index in runs) else None
    elif not _only_the_runs_can_fail(parts, runs) or (len(parts) > 1 and not printed.is_of_one_command):
        return None
    return int(code) if code is not None and 0 <= code < _FIRST_CODE_OF_NO_VERDICT else None


def _only_the_runs_can_fail(parts: list[Part], runs: dict[int, Runner]) -> bool:
    if not decides_exit_code(parts, max(runs)):
        return False
    start = max(index for index, part in enumerate(parts[: max(runs) + 1]) if part.before in ("", ";"))
    return all(
        index in runs or _SETS_UP.match(part.words) or (part.before == "|" and part.words.startswith(("tail", "tee")))
        for index, part in enumerate(parts[start:], start)
    )


def _is_cut_by_head(parts: list[Part], runs: dict[int, Runner], text: str) -> bool:
    heads = (_HEAD.match(part.words) for part in parts[min(runs, default=0) :] if part.before == "|")
    return any(text.rstrip().count("\n") >= int(head[1] or 10) for head in heads if head)


def _line_around(text: str, position: int) -> str:
    return text[text.rfind("\n", 0, position) + 1 :].partition("\n")[0]
