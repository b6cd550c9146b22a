"""What a call did, taken from its result while that is at hand: tests that ran, commits, pushes and patched files.

call, result with a summary                       a check and its verdict
call, result "still running as X", call on X      the later result goes on with the same check
call that writes to a file, call that reads it    likewise
"""

import re
from collections.abc import Sequence

from forensics.formats.shared.commands import reach_of_part
from forensics.formats.shared.runners import SCRIPT, Runner
from forensics.formats.shared.shell import Part, decides_exit_code, parts_of
from forensics.formats.shared.verdicts import Printed, Verdict, plain_text, runs_among, verdict_of
from forensics.model.events import SHORT_TEXT, Event, Log
from forensics.model.places import Place

# Most commands have none of these, and are never parsed. A command of each runner must have one.
_WORDS_OF_INTEREST = (
    *("test", "spec", "jest", "mocha", "e2e", "bats", "tox", "nox", "nose", "pest", "phpunit", "ginkgo", "cypress"),
    *(
        "karma",
        "npm t",
        "cargo ",
        "npx tap",
        "npx ava",
        "commit",
        "push",
        "verify",
        "validate",
        "check",
        "make",
        "just ",
    ),
    *("mvn", "preflight", "quality", "coverage", "run ci", "ci.sh"),
)
_MAY_START_TESTS = re.compile(
    r"(?!sed |curl |gh |cp |mv |rm |mkdir |chmod |git (?:add|checkout) )"
    rf".*?(?:{'|'.join(map(re.escape, _WORDS_OF_INTEREST))})",
    re.IGNORECASE,
)
_PRINTS_A_RECORD = re.compile(
    r"(?:cat|head|tail|grep|rg|sed|nl) .*(?:\.(?:log|out|output|txt|md)\b|/tmp/|\$)"
    r"|(?:curl|gh|(?:docker|kubectl) logs|git (?:show|diff)(?!.* --(?:stat|check))) "
)
_LOG_FILE = re.compile(r"(?:> ?|^tee (?:-a )?)(?!&|/dev/)(?:\S*/)?([\w.-]{5,})(?: |$)")
_GIT = re.compile(r"git(?: -[Cc] \S+| --\S+)* (commit|push|stash)(?: |$)(?!.*--(?:dry-run|help)|pop|apply|list|drop)")
_GIT_SUCCEEDED = {
    "commit": re.compile(r"\n(\[[^\]\n]+ [0-9a-f]{7,40}\] .*)"),
    "push": re.compile(r"\n(?:\+ )?((?:[0-9a-f]{7,}\.{2,3}[0-9a-f]{7,}|\* \[new \w+\]) +\S+ -> .*|- \[deleted\] .*)"),
}
_LOGGED_COMMIT = re.compile(r"\n([0-9a-f]{7,40} (?:\([^)\n]*\) )?(.{8,}))")
_FETCHED = re.compile(r"\nFrom \S+(?:\n.* -> .*)+")
_GIT_DID_NOTHING = re.compile(
    r"\n(?:fatal|error): |nothing (?:added )?to commit|no changes added|Everything up-to-date|rejected\]|script failed"
)
_MOST_KEPT_OF_A_RUN = 50_000
_MOST_UNFINISHED = 20


def note_work(log: Log, call: Event, result: Event, printed: Printed) -> None:
    if result.status == "ok":
        for path in call.files:
            log.add(result.place, "file_patched", call.id, text=path).agent = call.agent
    if _is_of_interest(call):
        parts = parts_of(call.text or "")
        if result.status in ("ok", "error"):
            _note_git(log, call, result.place, parts, printed)
        if result.status != "ok" and printed.exit_code is None:
            printed = printed._replace(is_cut=True)  # it was stopped, or ran out of time
        if _note_check(log, call, result.place, parts, printed):
            return
    if log.unfinished_checks and call.status != "write" and result.status in ("ok", "error"):
        _go_on_with_a_check(log, call, result.place, printed)


def note_background_exit(log: Log, place: Place, name: str, exit_code: int | None) -> None:
    """For a program that reports a background command's end by itself."""
    if name in log.unfinished_checks and exit_code is not None:
        call, text = log.unfinished_checks[name]
        parts = parts_of(call.text or "")
        verdict = verdict_of(parts, runs_among(parts), Printed(text, exit_code))
        if verdict.word != "unknown":
            _add_check(log, place, call, parts, verdict)


def note_checks_without_results(log: Log) -> None:
    for call in log.awaited.values():
        if _is_of_interest(call):
            parts = parts_of(call.text or "")
            if runs_among(parts):
                _add_check(log, call.place, call, parts, Verdict("unknown"))
    log.awaited, log.unfinished_checks = {}, {}


def _is_of_interest(call: Event) -> bool:
    return call.status == "run" and any(map((call.text or "").lower().__contains__, _WORDS_OF_INTEREST))


def _note_check(log: Log, call: Event, place: Place, parts: list[Part], printed: Printed) -> bool:
    """Returns whether the call is a check."""
    runs = runs_among(parts)
    if not runs and not _may_run_tests(parts):
        return False
    verdict = verdict_of(parts, runs, printed)
    if _is_a_probe(call.text or "", runs, verdict):
        return False
    if is_check := bool(runs or verdict.line):
        _add_check(log, place, call, parts, verdict)
    names = list(printed.running_as)
    if runs:
        files = [file[1] for part in parts[min(runs) :] if (file := _LOG_FILE.search(part.words))]
        for name in files:
            log.unfinished_checks.pop(name, None)  # the file no longer holds that run
        names += files if verdict.word == "unknown" else []
    if names:
        _await_the_rest(log, call, names, plain_text(printed) if printed.is_json else printed.text)
    return is_check


def _is_a_probe(command: str, runs: dict[int, Runner], verdict: Verdict) -> bool:
    """A script that is written on the spot may be called a test. Unless it counts its results, it is none."""
    is_throwaway = "<<" in command or "/tmp" in command
    has_summary = verdict.word != "unknown" and not (verdict.line or "").startswith("Exit code")
    return is_throwaway and {runner.name for runner in runs.values()} == {SCRIPT} and not has_summary


def _may_run_tests(parts: list[Part]) -> bool:
    """A hook or a script may. But a summary among the lines of an old log is no run."""
    if not any(_MAY_START_TESTS.match(words) and reach_of_part(words) != "nothing" for words, _, _ in parts):
        return False
    prints_a_record = any(part.before != "|" and _PRINTS_A_RECORD.match(part.words) for part in parts)
    return not prints_a_record or any(_LOG_FILE.search(part.words) for part in parts)


def _await_the_rest(log: Log, call: Event, names: list[str], text: str) -> None:
    for name in names:
        log.unfinished_checks[name] = call, text[-_MOST_KEPT_OF_A_RUN:]
    for name in list(log.unfinished_checks)[:-_MOST_UNFINISHED]:
        del log.unfinished_checks[name]


def _go_on_with_a_check(log: Log, reader: Event, place: Place, printed: Printed) -> None:
    target = reader.text or ""
    # A shell's own exit code is that of `tail` or `sleep`. A tool that waits for a process gives that of the process.
    is_poll = reader.status == "wait" and not target.lstrip().startswith("sleep")
    names = [
        name
        for name in log.unfinished_checks
        if name in target and (is_poll or not name.isdigit()) and re.search(rf"\b{re.escape(name)}\b", target)
    ]
    if len({log.unfinished_checks[name][0].id for name in names}) != 1:
        return
    call, earlier = log.unfinished_checks[names[0]]
    parts, text = parts_of(call.text or ""), earlier + plain_text(printed)
    exit_code = printed.exit_code if is_poll else None
    running_as = printed.running_as if is_poll else ()
    is_cut = is_poll and exit_code is None
    whole = printed._replace(text=text, exit_code=exit_code, running_as=running_as, is_json=False, is_cut=is_cut)
    verdict = verdict_of(parts, runs_among(parts), whole)
    if verdict.word != "unknown":
        _add_check(log, place, call, parts, verdict)
    if exit_code is None:
        _await_the_rest(log, call, [*names, *running_as], text)
    else:
        _settle_git(log, call, place, parts, whole)
        for name in names:
            del log.unfinished_checks[name]


def _add_check(log: Log, place: Place, call: Event, parts: list[Part], verdict: Verdict) -> None:
    line = verdict.line and verdict.line[:SHORT_TEXT]
    check = log.add(place, "check_ran", call.id, name="test", status=verdict.word, text=line)
    check.agent, check.turn = call.agent, call.turn if place is call.place else log.turn
    before_the_last_run = parts[: max(runs_among(parts), default=0)]
    stashes = [part.words for part in before_the_last_run if part.words.startswith("git stash")]
    check.detail = "stashed" if stashes and _GIT.match(stashes[-1]) else None


def _note_git(
    log: Log, call: Event, place: Place, parts: list[Part], printed: Printed, noted: Sequence[Event] = ()
) -> None:
    """`noted` is what an earlier part of the same output showed."""
    for action, success in _GIT_SUCCEEDED.items():
        indexes = [index for index, part in enumerate(parts) if (git := _GIT.match(part.words)) and git[1] == action]
        text = _FETCHED.sub("", plain_text(printed)) if indexes else ""
        lines = success.findall(text)
        if action == "commit" and len(lines) < len(indexes):  # a quiet commit is often followed by `git log --oneline`
            logged = {
                found[1][:7]: found[1] for found in _LOGGED_COMMIT.finditer(text) if found[2] in (call.text or "")
            }
            lines += [line for hash, line in logged.items() if hash not in "".join(lines)][: len(indexes) - len(lines)]
        for line in lines[sum(event.status == action for event in noted) :]:
            log.add(place, "git_ran", call.id, status=action, text=" ".join(line.split())[:SHORT_TEXT])
        for index in () if _GIT_DID_NOTHING.search(text) else indexes[len(lines) :]:
            if not printed.exit_code or parts[index].after:
                # Where some printed a line, there is no telling which of them did not.
                is_sure = printed.exit_code == 0 and all(
                    decides_exit_code(parts, n) for n in (indexes if lines else [index])
                )
                log.add(place, "git_ran", call.id, status=action).detail = None if is_sure else "unconfirmed"


def _settle_git(log: Log, call: Event, place: Place, parts: list[Part], whole: Printed) -> None:
    """For a command that outlasted its call: its end takes the place of what was unconfirmed."""
    if any(_GIT.match(part.words) for part in parts):
        earlier = [event for event in log.events if event.kind == "git_ran" and event.id == call.id]
        unconfirmed = {id(event) for event in earlier if event.detail}
        log.events[:] = [event for event in log.events if id(event) not in unconfirmed]
        _note_git(log, call, place, parts, whole, [event for event in earlier if not event.detail])
