"""Builds the recap of each session in a warehouse, from its story and the views of its work."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

from forensics.formats.shared.commands import seems_to_write_files
from forensics.formats.shared.forms import is_slash_command
from forensics.model.events import SHORT_TEXT
from forensics.model.recap import Check, Fact, Recap, TimeSpent, Tokens, TurnCost
from forensics.story.call_text import call_text
from forensics.story.lines import Line
from forensics.story.time_spent import Stretch, stretches_in, totals_of
from forensics.story.wording import gist_of
from forensics.support.text import counted, truncated
from forensics.support.times import iso

if TYPE_CHECKING:
    from forensics.store.warehouse import Row, Warehouse

_QUERIES = {
    "session": "SELECT session_id, project, ending, shows, last_run, changed_since, tests "
    "FROM sessions JOIN _test_states USING (session_id)",
    "checks": "SELECT * EXCLUDE (time) FROM checks ORDER BY time NULLS FIRST, began",
    "changes": "SELECT * EXCLUDE (time) FROM changes ORDER BY time NULLS FIRST, began, path",
    "git": """
        SELECT session_id, event_id, id AS call_id, status AS action, text, detail
        FROM events
        WHERE kind = 'git_ran'
        QUALIFY log_id = min(log_id) OVER (PARTITION BY session_id, id)
        ORDER BY time, event_id
    """,
    "tokens": "SELECT * REPLACE (epoch_ms(time) AS time) FROM _token_use",
    "end": """
        SELECT session_id, epoch_ms(time) AS time, path, line
        FROM events
        JOIN sources USING (source_id)
        WHERE kind = 'turn_ended' AND agent IS NULL
        QUALIFY row_number() OVER (PARTITION BY session_id ORDER BY time DESC NULLS LAST, event_id DESC) = 1
    """,
    "subagents' tasks": """
        SELECT session_id, text, epoch_ms(time) AS time, path, line
        FROM events
        JOIN sources USING (source_id)
        WHERE kind = 'message_delivered' AND agent IS NOT NULL AND text <> ''
        QUALIFY event_id = min(event_id) OVER (PARTITION BY session_id, agent)
        ORDER BY time, event_id
    """,
    "records": """
        SELECT session_id, event_id, id, epoch_ms(time) AS time, path, line
        FROM events
        JOIN sources USING (source_id)
        WHERE kind IN ('check_ran', 'git_ran') OR event_id IN (SELECT called FROM _first_calls)
    """,
}
RECAP_VIEWS = ("sessions", "_test_states", "_token_use", "_spans", "requests")
_COSTLIEST_TURNS = 3


def recaps_in(warehouse: "Warehouse", stories: Mapping[str, Sequence[Line]]) -> dict[str, Recap]:
    warehouse.build(RECAP_VIEWS)
    rows: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for name, selected in zip(_QUERIES, warehouse.map(warehouse.select, list(_QUERIES.values())), strict=True):
        for row in selected:
            rows[row["session_id"]][name].append(row)
    stretches = stretches_in(warehouse)
    return {
        id: _Recapper(own, stories.get(id, ())).recap(stretches.get(id)) for id, own in rows.items() if own["session"]
    }


def _prompts_among(lines: Sequence[Line]) -> Iterator[Line]:
    """Leaves out commands that the model did not answer, such as /clear."""
    steps = [line for line in lines if line.speaker in ("person", "model", "tool")]
    for line, following in zip_longest(steps, steps[1:]):
        is_answered = line.kind == "prompt" and following is not None and following.speaker != "person"
        is_delivered = line.speaker == "person" and (line.outcome or "").endswith("delivered")
        if is_delivered and line.text and (is_answered or not is_slash_command(gist_of(line))):
            yield line


@dataclass
class _Recapper:
    rows: dict[str, list["Row"]]
    lines: Sequence[Line]

    def __post_init__(self) -> None:
        self._session = self.rows["session"][0]
        self._records = {row["event_id"]: row for row in self.rows["records"]}
        self._calls = {line.id: line for line in self.lines if line.kind == "call"}
        self._main = [line for line in self.lines if line.agent is None] or list(self.lines)
        self._has_only_subagents = bool(self.lines) and all(line.agent for line in self.lines)
        self._prompts = list(_prompts_among(self._main))

    def recap(self, stretches: Sequence[Stretch] | None) -> Recap:
        checks = {row["began"]: self._check(row) for row in self.rows["checks"]}
        files, later = self._files(), set(self._session["changed_since"])
        replies = [line for line in self._main if line.kind == "reply" and line.outcome != "placeholder"]
        return Recap(
            prompts=tuple(map(self._said, self._prompts)) or self._subagents_tasks(),
            ending="unknown" if self._has_only_subagents else self._session["ending"],
            last_step=self._last_step(),
            files=tuple(file for file, _ in files),
            commits=self._git("commit"),
            pushes=self._git("push"),
            tests=self._session["tests"],
            checks=tuple(checks.values()),
            last_check=checks.get(self._session["last_run"]),
            changed_since=tuple(file for file, began in files if began in later),
            last_reply=self._said(replies[-1], most=None) if replies else None,
            seconds=None if stretches is None else sum(part.end - part.start for part in stretches) / 1000,
            time=tuple(self._time(stretches or ())),
            tokens=self._tokens(),
            costliest_turns=self._costliest_turns(),
            findings=tuple(id for line in self.lines for id in line.findings),
            limits=tuple(self._limits()),
        )

    def _said(self, line: Line, most: int | None = SHORT_TEXT) -> Fact:
        text = call_text(line.text, self._session["project"]) if line.kind == "call" else gist_of(line)
        text = truncated(text.strip(), most) if most else text.strip()
        return Fact(text, line.time, line.path, line.line, line.position)

    def _subagents_tasks(self) -> tuple[Fact, ...]:
        rows = self.rows["subagents' tasks"] if self._has_only_subagents else []
        return tuple(Fact(row["text"], iso(row["time"]), row["path"], row["line"], None) for row in rows)

    def _last_step(self) -> Fact | None:
        """The story's last line, cited at the record that closed its turn if there is one."""
        if not self._main:
            return None
        step = self._said(last := self._main[-1])
        for end in self.rows["end"] if self._session["ending"] != "still open" else ():
            time = iso(end["time"])
            if time and last.time and time >= last.time:
                return replace(step, time=time, path=end["path"], line=end["line"])
        return step

    def _recorded(self, text: str, event_id: int) -> Fact:
        record = self._records[event_id]
        call = self._calls.get(record["id"])
        return Fact(text, iso(record["time"]), record["path"], record["line"], call.position if call else None)

    def _check(self, row: "Row") -> Check:
        command = self._recorded(call_text(row["command"], self._session["project"]), row["began"])
        return Check(row["verdict"], command, self._recorded(row["verdict_line"] or "", row["settled"]))

    def _files(self) -> list[tuple[Fact, int]]:
        """Each with the event of its last change. One file may be named by its whole path, and from the root."""
        last_change = {
            call_text(row["path"], self._session["project"]).removeprefix("./"): row["began"]
            for row in self.rows["changes"]
        }
        inside_first = sorted(last_change, key=lambda path: PureWindowsPath(path).root != "")
        return [(self._recorded(path, last_change[path]), last_change[path]) for path in inside_first]

    def _git(self, action: str) -> tuple[Fact, ...]:
        made = (row for row in self.rows["git"] if row["action"] == action and not row["detail"])
        return tuple(self._recorded(row["text"] or "", row["event_id"]) for row in made)

    def _time(self, stretches: Sequence[Stretch]) -> Iterator[TimeSpent]:
        in_order = sorted(self._main, key=lambda line: line.event_id)
        ended_by = {line.ended: line for line in self._main if line.speaker == "person"}
        for activity, milliseconds, event_id in totals_of(stretches):
            line = ended_by.get(event_id) if event_id is not None else None
            if not line and event_id is not None and in_order:
                line = in_order[max(0, bisect_right(in_order, event_id, key=lambda line: line.event_id) - 1)]
            yield TimeSpent(activity, milliseconds / 1000, self._said(line) if line else None)

    def _tokens(self) -> Tokens | None:
        uses = self.rows["tokens"]
        read, cached, written = (sum(use[column] for use in uses) for column in ("input", "cached", "output"))
        of_subagents = sum(use["input"] + use["output"] for use in uses if use["is_subagents"])
        is_undercounted = any(use["is_undercounted"] for use in uses)
        output = None if is_undercounted and not written else written
        return Tokens(read, cached, output, of_subagents, is_undercounted) if read or written else None

    def _costliest_turns(self) -> tuple[TurnCost, ...]:
        """A subagent's log is placed among the prompts by the clock. A log without one has only its order."""
        by_clock = all(line.time for line in self._prompts) and all(use["time"] for use in self.rows["tokens"])
        prompts = sorted(self._prompts, key=lambda line: (line.time if by_clock else "", line.event_id))
        starts = [(line.time or "" if by_clock else "", line.event_id) for line in prompts]
        costs: Counter[int] = Counter()
        for use in self.rows["tokens"]:
            if turn := bisect_right(starts, (iso(use["time"]) or "" if by_clock else "", use["event_id"])):
                costs[turn - 1] += use["input"] + use["output"]
        costliest = costs.most_common(_COSTLIEST_TURNS)
        return tuple(TurnCost(self._said(prompts[turn]), tokens) for turn, tokens in costliest if tokens)

    def _limits(self) -> Iterator[str]:
        shows, calls = self._session["shows"], self._calls.values()
        commands = [line.text or "" for line in calls if line.effect == "run" and line.outcome != "denied"]
        if self._has_only_subagents:
            yield "Only its subagents' logs are here."
        if "tools" not in shows:
            yield "These logs hold no tool calls, so no changes and no test runs."
        if writers := sum(map(seems_to_write_files, commands)):
            yield f"{counted(writers, 'shell command')} may have changed files. Such changes are not listed."
        elif commands:
            yield "If a shell command changed a file, that is not listed."
        if not all(row["is_confirmed"] for row in self.rows["changes"]):
            yield "The log leaves results out, so a change that is listed may have failed."
        for action, count in Counter(row["action"] for row in self.rows["git"] if row["detail"]).items():
            yield f"The outcome of {counted(count, f'`git {action}` command')} is not shown."
        launches = {line.id for line in calls if line.effect == "agent" and line.outcome in ("ok", "elided")}
        if (unseen := len(launches) - len({line.agent for line in self.lines} - {None})) > 0:
            yield f"The work of {counted(unseen, 'subagent')} is not in these logs."
        if calls and "requests" not in shows and "clock" in shows:
            yield "A wait for permission that was granted counts as the tool's time."
        if any(line.kind == "unreadable" for line in self.lines):
            yield "Some records could not be read."
