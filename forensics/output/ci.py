"""A scan for a CI service: GitHub's workflow annotations, and Markdown for a job summary.

Paths are relative to the working folder, which in a job is the checkout. Secrets are always masked.
"""

import os
from collections.abc import Iterator, Sequence

from forensics.formats.registry import engine_title
from forensics.judging.rule import Rule
from forensics.model.results import Finding
from forensics.scanning.scan import Scan, workings_of
from forensics.support.ci_jobs import safe_for_a_job
from forensics.support.text import counted, location, markdown, printable, printable_lines, truncated

_LEVELS = {"high": "error", "medium": "warning", "low": "notice", "info": "notice"}
_QUOTED_IN_SUMMARY = 90
_LONGEST_QUOTE = 2_000
_SUMMARY_BYTES = 800_000
"""GitHub drops a step's whole summary if it is over 1 MiB."""
_MOST_PROBLEMS = 100
_ANNOTATION_CHARACTERS = 4096
"""The runner cuts a longer one. It counts in UTF-16, where an emoji is two."""


def annotations(scan: Scan) -> str:
    """The worst come first, since GitHub shows only ten of each level from one step."""
    scan = safe_for_a_job(scan)
    lines = [_command("error", reason, title="A required rule could not check everything") for reason in scan.unmet]
    for finding in scan.findings:
        rule, first = workings_of(scan).rules[finding.rule], finding.evidence[0]
        message = _annotation(finding)
        title = f"{finding.rule} ({finding.severity}, {finding.confidence}): {rule.title}"
        lines.append(
            _command(_LEVELS[finding.severity], message, file=_place(first.path), line=first.line, title=title)
        )
    lines += [
        _command("warning", printable(problem.message), file=_place(problem.path), line=problem.line, title="Not read")
        for problem in scan.problems
    ]
    return "\n".join([*lines, _totals(scan)]) + "\n"


def job_summary(scan: Scan) -> tuple[str, list[Finding]]:
    """The Markdown, and the findings that it had room for."""
    scan = safe_for_a_job(scan)
    listed = scan.findings
    blocks, size = [f"# {_totals(scan)}"], 0
    blocks += [f"**Required:** {markdown(reason)}" for reason in scan.unmet]
    for shown, finding in enumerate(scan.findings):
        if size > _SUMMARY_BYTES:
            blocks.append(f"… and {len(scan.findings) - shown:,} more, listed by `forensics scan --format json`.")
            listed = scan.findings[:shown]
            break
        blocks.append("\n\n".join(_finding(finding, workings_of(scan).rules[finding.rule])))
        size += len(blocks[-1].encode())
    if problems := [f"- {markdown(_place(p.path, p.line))}: {markdown(p.message)}" for p in scan.problems]:
        rest = [f"- … and {len(problems) - _MOST_PROBLEMS:,} more"] * (len(problems) > _MOST_PROBLEMS)
        blocks += ["## Problems", "\n".join([*problems[:_MOST_PROBLEMS], *rest])]
    return "\n\n".join([*blocks, _coverage(scan)]) + "\n", listed


def _totals(scan: Scan) -> str:
    hidden = scan.stats.findings_suppressed + scan.stats.findings_dismissed
    accepted = f" ({hidden:,} more hidden)" if hidden else ""
    return f"{counted(len(scan.findings), 'finding')} in {counted(scan.stats.sessions, 'session')}{accepted}"


def _place(path: str, line: int | None = None) -> str:
    return location(path.removeprefix(os.path.join(os.getcwd(), "")).replace(os.sep, "/"), line)


def _annotation(finding: Finding) -> str:
    """The doubt and the remedy always fit, and a long proof is cut."""
    leading = [_cut(printable(text), _ANNOTATION_CHARACTERS // 4) for text in (finding.summary, *_advice(finding))]
    steps = [printable(f"{_place(step.path, step.line)}: {step.note}") for step in finding.evidence]
    return _cut("\n".join([*leading, *steps]), _ANNOTATION_CHARACTERS)


def _cut(text: str, characters: int) -> str:
    units = text.encode("utf-16-le")
    return text if len(units) <= 2 * characters else units[: 2 * characters - 2].decode("utf-16-le", "ignore") + "…"


def _advice(finding: Finding) -> list[str]:
    return [*([f"Not proven: {finding.doubt}"] if finding.doubt else []), *filter(None, [finding.remedy])]


def _command(level: str, message: str, **properties: object) -> str:
    def escaped(text: str, characters: Sequence[str]) -> str:
        return text.translate({ord(character): f"%{ord(character):02X}" for character in characters})

    given = (f"{name}={escaped(printable(str(value)), '%:,')}" for name, value in properties.items() if value)
    body = escaped(message, "%\r\n")
    return f"::{level} {','.join(given)}::{body}"


def _finding(finding: Finding, rule: Rule) -> Iterator[str]:
    yield f"## {markdown(rule.title)}"
    yield f"**{finding.severity}**, {finding.confidence}: {markdown(finding.summary)}"
    if finding.quote and (len(finding.quote) > _QUOTED_IN_SUMMARY or "\n" in finding.quote):
        text = printable_lines(truncated(finding.quote, _LONGEST_QUOTE))
        yield "\n".join(f"    {line}" for line in text.split("\n"))  # no text can close an indented block
    yield "\n".join(
        f"{number}. {markdown(_place(step.path, step.line))}: {markdown(step.note)}"
        for number, step in enumerate(finding.evidence, 1)
    )
    yield from map(markdown, _advice(finding))
    engine = markdown(engine_title(finding.engine, finding.engine_version))
    yield f"`{finding.rule}`, finding `{finding.id}`, in session {markdown(finding.session_id)} on {engine}."


def _coverage(scan: Scan) -> str:
    whole = sum(not entry.sessions_not_checkable for entry in scan.coverage)
    return "\n".join(
        [
            "<details>",
            f"<summary>Coverage: {whole} of {counted(len(scan.coverage), 'rule')} checked every session</summary>",
            "",
            "| Rule | Checked | Not checkable | Undecided | Why |",
            "|---|--:|--:|--:|---|",
            *(
                f"| {c.rule} | {c.sessions_checked} | {c.sessions_not_checkable} | {c.undecided} | {c.why} |"
                for c in scan.coverage
            ),
            "",
            "</details>",
        ]
    )
