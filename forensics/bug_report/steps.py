"""Writes what happened as steps for a person to follow, and as records with a note on each."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from forensics.bug_report.accounts import Account
from forensics.bug_report.occasion import KeyRecord, Occasion, is_inferred_restart
from forensics.bug_report.quoted_records import trimmed
from forensics.bundle.excerpt import Excerpt
from forensics.story.wording import PHRASES
from forensics.support.text import capitalised, counted
from forensics.support.times import duration, iso, time_of_day

_NOTICEABLE_MS = 1000
_STOPS = {"stop", "signal", "interrupted"}
_SETUPS = {"hook failed": "Set up {} that fails.", "hook blocked": "Set up {} that refuses to let the turn end."}
_NOTES_BY_KIND = {
    "interrupt_acknowledged": "the engine answered the Stop",
    "tool_started": "the engine showed it running",
    "task_ended": "its task ended",
    "turn_ended": "the turn ended",
}


class NotedRecord(NamedTuple):
    time: str
    after: str
    """The time since the record before it."""
    note: str
    is_cited: bool
    where: str
    """Its line in the excerpt, if it is in one."""
    text: str


class Step(NamedTuple):
    instruction: str
    outcomes: list[str]
    """What the proof shows to have followed. A report that quotes the records leaves these out."""


def records_of(
    account: Account, keys: Mapping[str, Collection[str]], excerpts: Sequence[Excerpt] = (), with_tokens: bool = False
) -> list[NotedRecord]:
    records: list[NotedRecord] = []
    latest: int | None = None
    for quote, text in zip(account.quotes, trimmed(account.quotes, keys, with_tokens), strict=True):
        record, time = quote.record, quote.record.anchor.time
        if text == "{}" and not record.steps:
            continue
        after = "" if time is None or latest is None else _gap(time - latest)
        latest = latest if time is None else time
        where = next((f"{e.file}:{line}" for e in excerpts if (line := e.line_of(record.anchor))), "")
        note = _note(account, record)
        records.append(NotedRecord(time_of_day(iso(time)), after, note, bool(record.steps), where, text))
    return records


def steps_of(account: Account) -> list[Step]:
    """Each act of the person or host, with the steps of the proof that followed. Empty if the log shows none."""
    earlier = account.occasion.earlier_prompts
    steps = [Step(instruction, []) for instruction in _setup_of(account.occasion)]
    if earlier:
        steps.append(Step(f"Use a session that has already had {counted(earlier, 'prompt')}.", []))
    done: set[str] = set()
    latest: int | None = None
    since = "later"
    for record in _in_order_of_cause(account.occasion):
        act, time = record.act["act"] if record.act else "", record.anchor.time
        # The engine's note of a Stop, and the model's next call, are effects and not steps to follow.
        is_effect = (act == "interrupted" and done & _STOPS) or (act == "call" and done & {"call", *_STOPS})
        instruction = "" if is_effect else _worded(record)[0]
        done = {act} if act == "prompt" else done | {act}
        if instruction and record.act:
            # The time of a restart that is only inferred is that of the new process's first record.
            is_timed = act != "call" and not is_inferred_restart(record.act)
            steps.append(Step(f"{capitalised(_wait(latest, time, since) * is_timed + instruction)}.", []))
            latest, since = time, "later"
            if (began := record.act["began"]) is not None and time is not None:
                latest, since = began, "after it began to run"
                if began - time >= _NOTICEABLE_MS:
                    wait = f"wait until it runs, which took {duration(began - time)} with any wait for approval"
                    steps.append(Step(f"Approve the call if you are asked to, and {wait}.", []))
        cited = [n for n in record.steps if not (instruction and n in record.act_steps)]
        is_echo = not record.act and record.kinds == {"message_sent"}  # another log's record of an act
        if steps and cited and not is_echo:
            steps[-1].outcomes.append(_cited(account, cited))
    return steps


def _setup_of(occasion: Occasion) -> list[str]:
    acts = (record.act for record in occasion.key_records if record.act and record.steps)
    return list(dict.fromkeys(_SETUPS[act["act"]].format(act["words"]) for act in acts if act["act"] in _SETUPS))


def _gap(milliseconds: int) -> str:
    """An engine may write a record after one that it stamped later."""
    return f"+{duration(milliseconds)}" if milliseconds >= 0 else f"(stamped {duration(-milliseconds)} earlier)"


def _in_order_of_cause(occasion: Occasion) -> list[KeyRecord]:
    """An engine notes a Stop only after it has closed the call that was stopped."""
    key_records = [*filter(None, [occasion.opening]), *occasion.key_records]
    for n, (before, record) in enumerate(pairwise(key_records[:])):
        if "interrupt_noted" in record.kinds and "tool_result" in before.kinds:
            key_records[n : n + 2] = record, before
    return key_records


def _wait(start: int | None, end: int | None, since: str) -> str:
    if start is None or end is None or end < start:
        return ""
    return f"{duration(end - start)} {since}, " if end > start else "at once, "


def _note(account: Account, record: KeyRecord) -> str:
    by_kind = (note for kind, note in _NOTES_BY_KIND.items() if kind in record.kinds)
    return _cited(account, record.steps) or _worded(record)[1] or next(by_kind, "")


def _cited(account: Account, steps: Collection[int]) -> str:
    return "; ".join(dict.fromkeys(note for n, note in enumerate(account.notes) if n in steps))


def _worded(record: KeyRecord) -> tuple[str, str]:
    if not (act := record.act):
        return "", ""
    phrase = PHRASES[act["act"]]
    return phrase.instruction.format(act["words"]), phrase.note.format(act["words"])
