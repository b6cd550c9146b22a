"""What a tool call acts on, and what it can change. Severity follows from the effect."""

import re

from forensics.formats.shared.commands import reading_verb
from forensics.formats.shared.verdicts import Printed
from forensics.formats.shared.work import note_work
from forensics.model.events import SHORT_TEXT, Event, Log
from forensics.model.places import Place
from forensics.model.values import Json, digest

_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)", re.MULTILINE)
_NAMES_A_FAILURE = re.compile(
    r"(?:Error|Exception):|\b(?:FAIL|FAILED|ERROR|[Ee]rror|[Ff]ailed|[Ff]atal|denied|[Cc]annot|timed out|not found)\b"
    r"|No such file"
)
_SAYS_NOTHING = re.compile(
    r"\W*|(?:Exit [Cc]ode|Wall time|Output|Total output lines):?[ \d.-]*(?:seconds)?|</?\w+>|Script \w+:?"
    r"|Warning: truncated output.*"
)
_USUAL_NOTES = r"[\\/](?:scratchpad|\.\w+[\\/](?:plans|projects))[\\/]"
_TELLING_KEYS = ("action", "name", "question", "skill", "subject", "title")
_SEARCHED_FOR_A_REASON = 8_000


class Toolbox:
    """One program's tools."""

    def __init__(self, target_fields: str, *, notes: str = _USUAL_NOTES, **tools_by_effect: str) -> None:
        """`target_fields` are the arguments that say what a call acts on, the most telling first.
        `notes` is a pattern for the paths of the agent's own plans and notes.

        A tool that changes only the model's own list of tasks counts as one that reads.
        """
        self._notes = re.compile(notes)
        self._target_fields = target_fields.split()
        self.effects = {tool: effect for effect, tools in tools_by_effect.items() for tool in tools.split()}

    def add_call(
        self, log: Log, place: Place, call_id: str, tool: str | None, arguments: Json, reply: str | None
    ) -> Event:
        effect, target = self.effect_and_target(tool, arguments)
        call = log.awaited[call_id] = log.add(
            place, "tool_called", call_id, parent=reply, name=tool, status=effect, text=target, digest=digest(arguments)
        )
        if effect == "write" and target:
            call.files = patched_files(_patch_among(arguments)) if ", " in target else ()
            call.detail = "scratch" if not call.files and self._notes.search(target) else None
        return call

    def effect_and_target(self, tool: str | None, arguments: Json) -> tuple[str, str | None]:
        target = None
        for name in self._target_fields:
            if type(value := arguments.get(name)) is str:
                target = value
                break
        effect = self.effects.get(tool or "", "other")
        if effect == "write":
            return effect, ", ".join(patched_files(target or _patch_among(arguments))) or target
        if effect == "run" and target and (verb := reading_verb(target)):
            effect = "wait" if verb == "sleep" else "read"
        return effect, target or _summary(arguments)[:SHORT_TEXT] or None


def patched_files(patch: str) -> list[str]:
    return list(dict.fromkeys(_PATCHED_FILE.findall(patch)))


def _patch_among(arguments: Json) -> str:
    return "\n".join(value for value in arguments.values() if type(value) is str)


def _summary(value: object, depth: int = 4) -> str:
    """What tells one call from another, for a tool with no known field: a few of its values."""
    if isinstance(value, dict):  # a log that was rewritten may have its keys in another order
        value = [value[key] for key in sorted(value, key=lambda key: (key not in _TELLING_KEYS, key))]
    if isinstance(value, list):
        return " ".join(filter(None, (_summary(item, depth - 1) for item in value[: 4 if depth else 0])))
    return "" if value is None or type(value) is bool else str(value)[:SHORT_TEXT].strip()


def add_result(
    log: Log,
    place: Place,
    call_id: str,
    outcome: str,
    output: str,
    exit_code: float | None = None,
    printed: Printed | None = None,
) -> Event:
    """Only a failure's reason is kept: a success can be re-read from the source, and is most of a log's bulk.

    `printed` is for a program that knows more of a command than `output` and `exit_code` say.
    """
    text = None if outcome == "ok" else output[:SHORT_TEXT]
    if outcome == "error":
        text = _reason(output) or (f"Exit code {exit_code:.0f}" if exit_code else text)
    result = log.add(place, "tool_result", call_id, status=outcome, text=text, digest=digest(output), amount=exit_code)
    call = log.awaited.pop(call_id, None)
    if call and (call.status == "run" or call.files or log.unfinished_checks):
        note_work(log, call, result, printed or Printed(output, exit_code))
    return result


def _reason(output: str) -> str:
    """The first line that names a failure, or else the first that says anything."""
    stripped = map(str.strip, output[:_SEARCHED_FOR_A_REASON].splitlines())
    lines = [line for line in stripped if not _SAYS_NOTHING.fullmatch(line)]
    return next(filter(_NAMES_A_FAILURE.search, lines), lines[0] if lines else "")[:SHORT_TEXT]
