"""A scan on one screen: the proofs if there are few, and otherwise one entry for each cause."""

from collections import Counter, deque
from collections.abc import Sequence
from functools import partial

from rich.cells import cell_len

from forensics.model.results import SEVERITIES, Coverage, Finding
from forensics.output.causes import Cause, by_harm, causes_of
from forensics.output.terminal import reminders, scan_notes
from forensics.output.terminal.hints import Hints
from forensics.output.terminal.weeks import Weeks
from forensics.output.terminal.writer import STYLES, Terminal, rule_label, shortened
from forensics.scanning.scan import Scan, workings_of
from forensics.support.text import counted, printable
from forensics.support.times import MINUTE, local, local_zone

_SCREEN = 40
_FEW = 3
_QUOTED_LINES = 4
_PROBLEMS_SHOWN = 3
_PATTERNS_OF_A_KIND = 2
_PARTS_TO_A_LINE = 3  # in a one-line entry, the name of the cause gets one of them
_ONE_LINE_ENTRIES = 5
_LINES_FOR_THE_REST = 2


class Digest:
    def __init__(self, terminal: Terminal, scan: Scan, hints: Hints, only_new: bool) -> None:
        self._terminal, self._scan, self._hints, self._only_new = terminal, scan, hints, only_new
        self._rules = workings_of(scan).rules
        options = workings_of(scan).options
        # Whoever names a rule wants to see its findings, whatever their severity.
        self._asked_for = {name.strip() for names in options.select for name in names.split(",")} & self._rules.keys()
        notable = (f for f in scan.findings if f.severity != "info" or f.rule in self._asked_for)
        self._notable = sorted(notable, key=by_harm)
        self._causes = causes_of(scan.findings)
        self._weeks = Weeks(self._notable, max((session.ended or "" for session in scan.sessions), default=None))
        self._patterns = [] if only_new else scan_notes.patterns_in(scan, terminal.names, _PATTERNS_OF_A_KIND)

    def print(self) -> None:
        """With `only_new` it leaves no cause out, since all that it was given then counts as seen."""
        scan_notes.headline(self._terminal, self._scan, self._only_new)
        self._terminal.line()
        room = _SCREEN - 2 - self._terminal.height_of(partial(self._footer, has_entries=True))
        if has_proofs := self._has_room_for_proofs(room):
            self._proofs()
        else:
            self._entries(room)
        self._footer(has_entries=not has_proofs)

    def _has_room_for_proofs(self, room: int) -> bool:
        count = len(self._notable)
        return count <= _FEW or (count <= 2 * _FEW and self._terminal.height_of(self._proofs) <= room)

    def _proofs(self) -> None:
        for finding in self._notable:
            self._terminal.finding(finding, self._rules[finding.rule], _QUOTED_LINES)

    def _entries(self, room: int) -> None:
        """The first causes in full, the next in a line each, and the rest as a count."""
        waiting = deque(self._causes)
        serious = sum(cause.example.severity != "low" for cause in waiting)
        while waiting:
            told = len(self._causes) - len(waiting)
            height = self._terminal.height_of(partial(self._entry, waiting[0]))
            kept_free = min(max(serious - told - 1, 0), _ONE_LINE_ENTRIES) + _LINES_FOR_THE_REST + 1
            if told and room - height < (kept_free if len(waiting) > 1 else 0):
                break
            self._entry(waiting.popleft())
            room -= height
        if not waiting:
            return
        for _ in range(len(waiting) if self._only_new else min(len(waiting), room - _LINES_FOR_THE_REST - 1)):
            self._one_line_entry(waiting.popleft())
        if waiting:
            self._count(waiting)
        self._terminal.line()

    def _entry(self, cause: Cause) -> None:
        terminal, example, is_group = self._terminal, cause.example, len(cause.findings) > 1
        extent = ", ".join(filter(None, [cause.how_often, cause.reach])) * is_group
        if _fits(terminal, title := _title(cause, terminal.columns), extent):
            terminal.line(*title, _rest_of_line(terminal, title, extent))
        else:
            _line_or_two(terminal, title[:2], extent)
            if cause.name:
                terminal.paragraph(shortened(cause.name, 2 * terminal.columns), 2, most_lines=2)
        if is_group:
            shares = [cause.how_bad * (len(cause.severities) > 1), cause.how_sure, cause.blame]
            bars = self._weeks.bars(cause.findings)
            lead = [(f"  {bars}", "cyan")] * bool(bars)
            _line_or_two(terminal, lead, " · ".join(filter(None, shares)))
        latest = f"Latest{f' {example.severity}' * (len(cause.severities) > 1)}: " * is_group
        terminal.line((shortened(f"  {latest}{self._instance(example)}", terminal.columns), "dim"))
        terminal.paragraph(example.summary, 2, most_lines=3)
        if example.remedy:
            terminal.paragraph(example.remedy, 2, "green")
        terminal.line()

    def _one_line_entry(self, cause: Cause) -> None:
        title, example = _title(cause, self._terminal.columns // _PARTS_TO_A_LINE), cause.example
        if len(cause.findings) > 1:
            worst = f" ({cause.severities[example.severity]:,} {example.severity})" * (len(cause.severities) > 1)
            facts = [f"{len(cause.findings):,} times{worst}", cause.reach, cause.how_sure, f"such as {example.id[:8]}"]
        else:
            facts = [self._instance(example), example.summary]
        self._terminal.line(*title, (_rest_of_line(self._terminal, title, " · ".join(filter(None, facts))), "dim"))

    def _instance(self, finding: Finding) -> str:
        names = self._terminal.names
        facts = [finding.id[:8], finding.confidence, local(finding.time, MINUTE)]
        return " · ".join(filter(None, [*facts, names.owner(finding.owner), names.project(finding.project)]))

    def _count(self, causes: Sequence[Cause]) -> None:
        rules = Counter(rule_label(finding) for cause in causes for finding in cause.findings)
        counts = ", ".join(f"{count:,} {rule}" for rule, count in rules.items())
        worst = min((cause.example.severity for cause in causes), key=SEVERITIES.index)
        more = f"And {counted(len(causes), 'more cause')}, {worst} at worst"
        self._terminal.paragraph(f"{more}: {counts}.", most_lines=_LINES_FOR_THE_REST)

    def _footer(self, has_entries: bool) -> None:
        terminal, scan = self._terminal, self._scan
        for pattern in self._patterns:
            terminal.paragraph(pattern, style="yellow", most_lines=2)
        reminders.warn_of_cleanup(terminal, scan, self._hints)
        has_bars = has_entries and any(self._weeks.bars(cause.findings) for cause in self._causes)
        shows_proofs = len(self._notable) <= _FEW
        info = sum(f.severity == "info" and not (shows_proofs and f.rule in self._asked_for) for f in scan.findings)
        listing = "--limit 0 without --new" if self._only_new else "--limit 0"  # all of these now count as seen
        asides = [
            f"{counted(info, 'finding')} of severity info {'is' if info == 1 else 'are'} only counted." if info else "",
            f"{listing} lists every finding, and --select RULE one rule's." if info or not shows_proofs else "",
            scan_notes.hidden_findings(scan, self._only_new),
            reminders.dismissed_findings(scan),
            self._weeks.legend if has_bars else "",
            local_zone(finding.time for finding in self._notable),
        ]
        if any(asides):
            terminal.paragraph(" ".join(filter(None, asides)), style="dim")
        if scan.sessions:
            self._coverage()
        scan_notes.list_problems(
            terminal, scan.problems, 0 if self._only_new else _PROBLEMS_SHOWN if shows_proofs else 1
        )
        if first := (self._causes[0].example if self._causes else next(iter(self._notable), None)):
            self._hints.offer(terminal, "Next, see what happened", ["show", first.id[:8]], first.session_id)
        else:
            self._hints.offer(terminal, "Next, list the sessions", ["sessions"])

    def _coverage(self) -> None:
        gaps, rules = scan_notes.gaps_in(self._scan), len(self._scan.coverage)
        if gaps:
            which = f"{len(gaps)} of the {rules} kinds of fault" if rules > 1 else "this kind of fault"
            self._terminal.paragraph(f"Some logs record too little to rule out {which}. --limit 0 says what they lack.")
        else:
            self._terminal.paragraph(f"Every session was checked against {counted(rules, 'rule')}.")
        scan_notes.explain_gaps(self._terminal, self._scan, list(filter(self._matters, gaps)))

    def _matters(self, gap: Coverage) -> bool:
        """Whether to explain this gap, because the lack of findings could be mistaken for an all-clear."""
        if gap.rule in self._asked_for:
            return True
        stats = self._scan.stats
        is_mostly_blind = gap.sessions_not_checkable > gap.sessions_checked
        seems_all_clear = not (self._notable or stats.findings_suppressed or stats.findings_dismissed)
        return seems_all_clear and self._rules[gap.rule].severity == "high" and (is_mostly_blind or gap.undecided > 0)


def _title(cause: Cause, longest_name: int) -> list[tuple[str, str]]:
    severity, name = cause.example.severity, shortened(cause.name, longest_name)
    return [(f"{severity:8}", STYLES[severity]), (rule_label(cause.example), "bold"), (f": {name}" * bool(name), "")]


def _fits(terminal: Terminal, start: Sequence[tuple[str, str]], text: str) -> bool:
    return cell_len(printable("".join(part for part, _ in start) + (text and f"  {text}"))) <= terminal.columns


def _line_or_two(terminal: Terminal, start: Sequence[tuple[str, str]], text: str) -> None:
    if _fits(terminal, start, text):
        terminal.line(*start, text and f"  {text}")
        return
    if start:
        terminal.line(*start)
    terminal.paragraph(text, 2)


def _rest_of_line(terminal: Terminal, start: Sequence[tuple[str, str]], text: str) -> str:
    return text and shortened(f"  {text}", terminal.columns - sum(cell_len(printable(part)) for part, _ in start))
