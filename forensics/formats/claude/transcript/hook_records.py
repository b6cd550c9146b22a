"""Tells a hook that failed from one that blocked on purpose, which a transcript can record alike."""

from forensics.formats.claude.content import Content
from forensics.model.places import Place
from forensics.model.values import Json, mappings, sequence, string
from forensics.model.vocabulary import HOOK_TIMED_OUT


class HookRecords:
    def __init__(self, content: Content) -> None:
        self._content = content
        self._feedback_seq: int | None = None
        self._reasons_to_block: set[str] = set()
        """The first line of each feedback. A hook's summary can be written long after the model has acted on it."""
        self._failed_runs: set[str | None] = set()

    def model_was_told(self, place: Place) -> None:
        """By the harness, as it is when a hook blocks."""
        self._feedback_seq = place.seq

    def stop_was_blocked(self, place: Place, text: str) -> None:
        self._reasons_to_block.add(_first_line(self._content.hook_feedback(place, text)))

    def attachment(self, place: Place, attachment: Json) -> None:
        kind = attachment.get("type")
        if kind == "hook_non_blocking_error" or (kind == "hook_cancelled" and _may_have_timed_out(attachment)):
            self._failed_runs.add(string(attachment.get("toolUseID")))
            self._content.hook_failed(
                place,
                string(attachment.get("command")),
                string(attachment.get("hookEvent")) or "unknown",
                string(attachment.get("stderr")) or (HOOK_TIMED_OUT if kind == "hook_cancelled" else ""),
                call=attachment.get("toolUseID"),
                exit_code=attachment.get("exitCode"),
            )
        elif kind in ("hook_blocking_error", "hook_stopped_continuation"):
            self.model_was_told(place)

    def stop_summary(self, place: Place, record: Json) -> None:
        """`hookErrors` holds deliberate blocks too. A block is fed back to the model; a failure is not."""
        errors = sequence(record.get("hookErrors"))
        if not errors or string(record.get("toolUseID")) in self._failed_runs:
            return
        if "failedHookErrorIndexes" in record:
            errors = [
                error for index, error in enumerate(errors) if index in sequence(record["failedHookErrorIndexes"])
            ]
        elif self._feedback_seq is not None and self._feedback_seq > self._content.latest_reply_seq:
            return
        hooks = mappings(record.get("hookInfos"))
        command = string(hooks[0].get("command")) if len(hooks) == 1 else None
        for error in errors:
            if type(error) is str and not error.startswith("[") and _first_line(error) not in self._reasons_to_block:
                self._content.hook_failed(place, command, "Stop", error)


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


def _may_have_timed_out(hook: Json) -> bool:
    """Older engines do not say. A guard that a Stop cancelled is told apart later, because its tool never ran."""
    return hook.get("timedOut") is True or ("timedOut" not in hook and hook.get("hookEvent") == "PreToolUse")
