"""What the guard says. The person is shown log text; the model never is."""

from collections.abc import Sequence

from forensics.formats.claude.hooks.calls import Call
from forensics.formats.claude.tools import TOOLS
from forensics.guard.faults import FAILED_OPEN, KILLED, LOST, Fault
from forensics.guard.hook import SPEAKER
from forensics.support.text import counted, printable, printable_lines

_MOST_FAULTS = 10


def to_person(faults: Sequence[Fault], call: Call) -> str:
    """Lost messages come last, where a long one hides nothing else."""
    told = [
        *(printable(fault.finding.summary) for fault in faults if fault.finding.rule == FAILED_OPEN),
        *(_killed(fault) for fault in faults if fault.finding.rule == KILLED),
        *(_lost(fault) for fault in faults if fault.finding.rule == LOST and not _is_being_sent_again(fault, call)),
    ]
    if rest := told[_MOST_FAULTS:]:
        told[_MOST_FAULTS:] = [f"`forensics scan --session {printable(call.session_id[:8])}` has {len(rest):,} more."]
    return "\n".join(f"{SPEAKER}: {paragraph}" for paragraph in told)


def to_model(faults: Sequence[Fault]) -> str:
    facts = [_had_started(fault) for fault in faults if fault.is_for_the_model]
    return "\n".join(facts[-_MOST_FAULTS:])


def _is_being_sent_again(fault: Fault, call: Call) -> bool:
    return isinstance(call.prompt, str) and fault.text is not None and call.prompt.strip() == fault.text.strip()


def _killed(fault: Fault) -> str:
    return printable(f"At a Stop, {fault.row['work']} ended unfinished. Start again what you still need.")


def _lost(fault: Fault) -> str:
    fate = "never reached the model"
    if fault.finding.confidence != "proven":
        fate = "left the queue as the last process ended, and is not in the conversation"
    if not fault.text:
        return f"A message of yours {fate}. The log does not hold its text."
    text = "\t".join(map(printable_lines, fault.text.replace("\r\n", "\n").split("\t")))
    return f"This message of yours {fate}. Send it again if you still want it:\n{text}"


def _had_started(fault: Fault) -> str:
    """A tool's name is log text too, unless it is one that we know."""
    tool = f" ({fault.row['tool']})" if fault.row["tool"] in TOOLS.effects else ""
    which = f"the latest tool call that is reported as rejected{tool}"
    if fault.rejections_since:
        later = counted(fault.rejections_since, "such call")
        which = f"a tool call that is reported as rejected{tool}, with {later} after it,"
    return (
        f"{SPEAKER}: In this session's log, {which} had started before it was stopped. "
        "It may have had effects, which its result does not show."
    )
