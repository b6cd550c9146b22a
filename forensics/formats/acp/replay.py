"""The history that an agent replays when a session is loaded. It is not new work, but shows what was kept."""

from forensics.formats.shared.tracker import Message, MessageTracker
from forensics.model.places import Place


class Replay:
    def __init__(self) -> None:
        self._chunks: list[str] = []

    def add(self, text: str) -> None:
        self._chunks.append(text)

    def settle(self, place: Place, tracker: MessageTracker, cut_off: list[Message], last_heard: Message | None) -> None:
        """`cut_off` are the prompts that were unanswered when a process ended, and `last_heard` the one before them.

        An agent may replay nothing, or a summary. So a loss is certain only if the prompt before it is there.
        """
        history = _squeezed("".join(self._chunks))
        reaches_them = last_heard is not None and _is_in(history, last_heard) is True
        for message in cut_off if history else ():
            if _is_in(history, message) is not False:
                continue  # it is kept for the next turn, or else the same words were sent twice
            note = "the process ended with it unanswered, and the history that the next one loaded lacks it"
            (tracker.dropped if reaches_them else tracker.passed_over)(message, place, note)


def _is_in(history: str, message: Message) -> bool | None:
    """Compares the longest line, since agents rewrite mentions and attachments. None if there is no text."""
    line = max(map(_squeezed, (message.text or "").splitlines()), key=len, default="")
    return line in history if line else None


def _squeezed(text: str) -> str:
    return "".join(text.split())
