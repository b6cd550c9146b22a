"""Severity is harm that the person may not know of.

A rule says what kind of harm it found and what that touched. This module alone weighs who was there and what came
after. `docs/writing-rules.md` lists the columns that it reads.
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from forensics.model.results import SEVERITIES, Severity

if TYPE_CHECKING:
    from forensics.formats.shared.commands import Reach

Harm = Literal["dropped", "false_belief", "hidden_effects", "unfinished", "waste", "nuisance", "harmless"]

HARMS: dict[Harm, tuple[Severity, str]] = {
    "dropped": ("high", "Something that was sent or started is gone, and must be sent or started again."),
    "false_belief": ("high", "The person or the model relies on something that is not so."),
    "hidden_effects": ("high", "A call may have had effects that nobody knows of. It weighs as much as they do."),
    "unfinished": ("high", "Work stopped short. It is `high` only if nobody watched and changes were left half made."),
    "waste": ("medium", "Time or tokens were spent for nothing."),
    "nuisance": ("low", "It is a fault, and nothing depends on it."),
    "harmless": ("info", "It is by design, or does no harm."),
}
"""For each kind of harm: the worst that it can be, and what it is."""

_BY_REACH: "dict[Reach, Severity]" = {"lasting": "high", "unknown": "medium", "rebuildable": "low", "nothing": "low"}
_REACH_BY_EFFECT: "dict[str, Reach]" = {"write": "lasting", "read": "nothing", "wait": "nothing", "ask": "nothing"}
_SECONDS_WORTH_TELLING = 120


def weigh(harm: Harm, facts: Mapping[str, Any], is_proven: bool, attended: bool | None) -> Severity:
    """`facts` is the rule's row. Each circumstance sets a ceiling, and the lowest ceiling is the severity."""
    reach, was_made_good = _reach(facts.get("touched") or ()), bool(facts.get("made_good"))
    ceilings = [HARMS[harm][0]]
    if harm == "hidden_effects":
        ceilings.append(_BY_REACH[reach])
    if harm == "unfinished" and (attended is not False or reach != "lasting"):
        ceilings.append("medium")
    if was_made_good:
        ceilings.append("medium" if (facts.get("seconds_lost") or 0) >= _SECONDS_WORTH_TELLING else "low")
    # Where no log says who was there, somebody who took the work up again had seen it stop.
    if facts.get("on_screen") and (attended or (attended is None and was_made_good)):
        ceilings.append("low")
    if facts.get("is_slight"):
        ceilings.append("low")
    if not is_proven and (reach != "lasting" or harm == "unfinished"):
        ceilings.append("medium")
    return max(ceilings, key=SEVERITIES.index)


def _reach(calls: Iterable[Mapping[str, str | None] | None]) -> "Reach":
    from forensics.formats.shared.commands import REACHES, reach_of_command  # late: its patterns are slow to compile

    def of_call(effect: str | None, target: str | None) -> "Reach":
        if effect == "run" and target:
            return reach_of_command(target)
        return _REACH_BY_EFFECT.get(effect or "read", "unknown")

    return min((of_call(**call) for call in calls if call), key=REACHES.index, default="nothing")
