"""Makes a long story short: by folding runs of successful calls, or by keeping one part of it."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta
from itertools import groupby

from forensics.story.lines import Line

_SHORTEST_FOLD = 4
_LINES_EACH_SIDE = 10
_LINES_BESIDE_A_PROOF = 4
_NOUNS = {"read": "read", "write": "edit", "run": "command", "wait": "wait"}


def folded(lines: Sequence[Line]) -> list[Line]:
    return [line for run in quiet_runs(lines) for line in ([fold_of(run)] if len(run) > 1 else run)]


def quiet_runs(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """Every line, in order: those that fold in one list, and each of the others in a list by itself."""
    for (is_quiet, _), members in groupby(lines, key=lambda line: (_is_quiet(line), line.agent)):
        run = list(members)
        yield from [run] if is_quiet and len(run) >= _SHORTEST_FOLD else ([line] for line in run)


def fold_of(run: Sequence[Line]) -> Line:
    counts = Counter(_NOUNS.get(line.effect or "", "other call") if line.kind == "call" else "remark" for line in run)
    parts = [f"{count:,} {noun}{'s' * (count > 1)}" for noun, count in counts.most_common()]
    return replace(
        run[0],
        speaker="tool",
        kind="fold",
        id=None,
        name=None,
        effect=None,
        text=", ".join([*parts, "none failed"]),
        outcome=None,
        seconds=None,
        covers=len(run),
        ended=run[-1].ended or run[-1].event_id,
    )


def mentions(line: Line, word: str) -> bool:
    return line.kind in ("prompt", "message", "reply", "call") and _comparable(word) in _comparable(line.text or "")


def _comparable(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def around_finding(lines: Sequence[Line], finding_id: str) -> list[Line]:
    """Each step of its proof with the lines beside it, and the prompt that began the work."""
    cited = [n for n, line in enumerate(lines) if finding_id in line.cited_by]
    prompts = [n for n, line in enumerate(lines[: min(cited, default=0)]) if line.kind == "prompt"]
    beside = range(-_LINES_BESIDE_A_PROOF, _LINES_BESIDE_A_PROOF + 1)
    kept = {n + step for n in cited for step in beside}.union(prompts[-1:])
    return [line for n, line in enumerate(lines) if n in kept]


def nearest(lines: Sequence[Line], when: datetime | time) -> tuple[int, timedelta] | None:
    """The index of the line closest to `when`, and how far off it is. A time of day is local, on any of the days."""
    distances = [(_distance(line.time, when), -n) for n, line in enumerate(lines) if line.time]
    return (-min(distances)[1], min(distances)[0]) if distances else None


def around(lines: Sequence[Line], position: int) -> list[Line]:
    middle = sum(line.position <= position for line in lines) - 1
    return list(lines[max(0, middle - _LINES_EACH_SIDE) : middle + _LINES_EACH_SIDE + 1])


def _distance(written: str, when: datetime | time) -> timedelta:
    has_date = "T" in written
    if has_date and isinstance(when, datetime):
        return abs(datetime.fromisoformat(written) - when)
    clock = datetime.fromisoformat(written).astimezone().time() if has_date else time.fromisoformat(written)
    wanted = when if isinstance(when, time) else when.astimezone().time()
    apart = abs(datetime.combine(datetime.min, clock) - datetime.combine(datetime.min, wanted))
    return min(apart, timedelta(days=1) - apart)  # 23:59 is two minutes from 00:01


def _is_quiet(line: Line) -> bool:
    went_well = line.kind == "call" and line.outcome in ("ok", "elided") and line.effect not in ("agent", "ask")
    return (went_well or (line.kind == "reply" and line.agent is not None)) and not (line.cited_by or line.verdict)
