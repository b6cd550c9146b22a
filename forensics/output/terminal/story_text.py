"""A story at a terminal: one line an event."""

from collections.abc import Mapping, Sequence

from rich.cells import cell_len

from forensics.formats.registry import engine_title
from forensics.judging.rule import Rule
from forensics.model.results import Finding, Session
from forensics.output.terminal.writer import STYLES, Terminal, shortened
from forensics.story.call_text import call_text
from forensics.story.lines import Line
from forensics.story.show import Story
from forensics.story.wording import ending_in_words, gist_of, words_for
from forensics.support.garbage import garbage_collection_paused
from forensics.support.text import counted
from forensics.support.times import local, local_zone

_TONES = {"plain": "dim", "doubt": "yellow", "fault": "bold red"}
_VOICES = {"person": "bold", "model": "", "tool": "", "host": "yellow", "harness": "dim"}
_DAY = "%a %Y-%m-%d"
_TIME_AND_SPEAKER = 19
_CHARACTERS_BEFORE_A_MATCH = 20


def print_heading(terminal: Terminal, story: Story) -> None:
    session = story.session
    facts = [terminal.names.project(session.project), engine_title(session.engine, session.engine_version)]
    terminal.line(("Session ", "dim"), (session.session_id, "bold"))
    terminal.paragraph(
        " · ".join(
            filter(
                None,
                [
                    *facts,
                    "run by a script" * (session.attended is False),
                    ending_in_words(session.ending),
                    counted(len(story.findings), "finding"),
                    f"{story.findings_dismissed:,} dismissed" * bool(story.findings_dismissed),
                ],
            )
        )
    )
    terminal.paragraph(local_zone([session.started, session.ended]) or "Its logs have no dates.", style="dim")
    terminal.line()


@garbage_collection_paused()
def print_story(terminal: Terminal, story: Story, rules: Mapping[str, Rule], grep: str | None, full: bool) -> None:
    if story.finding:
        terminal.finding(story.finding, rules[story.finding.rule])
    if story.remark:
        terminal.paragraph(story.remark, style="yellow")
    with terminal.lines_at_once():
        _print_lines(terminal, story, grep, full)
    if story.left_behind:
        terminal.line()
        terminal.line(("What it may have left behind", "bold"))
    for line in story.left_behind:
        print_line(terminal, line, story.session, full=True)


def _print_lines(terminal: Terminal, story: Story, grep: str | None, full: bool) -> None:
    findings = {finding.id: finding for finding in story.findings}
    day, minute, reached = "", "", 0
    for line in story.lines:
        if not grep:
            _mark_gap(terminal, line.position - reached - 1)
        if line.time and line.time[:16] != minute:
            minute = line.time[:16]
            if (new_day := local(line.time, _DAY)) not in ("", day):
                terminal.line(((day := new_day), "bold"))
        print_line(terminal, line, story.session, grep, full)
        if line.findings:
            _mark_findings(terminal, [findings[id] for id in line.findings])
        reached = line.position + line.covers - 1
    if not grep:
        _mark_gap(terminal, story.length - reached)


def print_line(
    terminal: Terminal, line: Line, session: Session, grep: str | None = None, full: bool = False, indent: int = 0
) -> None:
    words = words_for(line)
    speaker = "script" if line.speaker == "person" and session.attended is False else words.speaker
    margin = " " * indent + f"{local(line.time, '%H:%M:%S'):8}  {speaker:7}  " + "│ " * (line.agent is not None)
    lead = shortened(words.lead, terminal.columns // 2) + ("" if not (words.lead and line.text) else "  ")
    fate = words.outcome or (line.outcome if grep and line.kind == "prompt" else "")
    outcome = f"  [{fate}]" if fate else ""
    text, more = line.text or "", []
    if full:
        text, *more = text.split("\n")
    else:
        gist = call_text(text, session.project) if line.kind == "call" else gist_of(line)
        gist = text if grep and grep.lower() not in gist.lower() else gist
        text = shortened(_from_the_match(gist, grep), terminal.columns - cell_len(margin + lead + outcome))
    lead_style = "cyan" if line.kind == "call" else _TONES[words.tone]
    text_style = "dim" if line.kind == "fold" else _VOICES[line.speaker]
    terminal.line((margin, "dim"), (lead, lead_style), (text, text_style), (outcome, _TONES[words.tone]))
    for text in more:
        terminal.line(" " * len(margin), (text, text_style))
    if line.reason:
        reason = (
            line.reason
            if full
            else shortened(call_text(line.reason, session.project), terminal.columns - len(margin) - 2)
        )
        terminal.line(" " * (len(margin) + 2), (reason, "red"))


def _from_the_match(text: str, word: str | None) -> str:
    text = " ".join(text.split())
    start = text.lower().find(" ".join(word.lower().split())) - _CHARACTERS_BEFORE_A_MATCH if word else 0
    return "…" + text[start:] if start > 0 else text


def _mark_findings(terminal: Terminal, findings: Sequence[Finding]) -> None:
    for finding in findings:
        mark = " " * (_TIME_AND_SPEAKER - 9) + f"▲ {finding.severity} {finding.rule}"
        terminal.line((mark, STYLES[finding.severity]), (f"  {finding.confidence}  {finding.id[:8]}", "dim"))
        if finding.severity != "info":
            terminal.paragraph(
                finding.summary, _TIME_AND_SPEAKER - 7, STYLES[finding.severity].removeprefix("bold "), 2
            )


def _mark_gap(terminal: Terminal, lines: int) -> None:
    if lines > 0:
        terminal.line((f"{'⋮':>5}{' ' * (_TIME_AND_SPEAKER - 5)}{counted(lines, 'line')} not shown", "dim"))
