"""Whether a person was at a session, as its transcript shows.

the terminal, an editor or the desktop app                         a person
an SDK, and a Stop, a refusal or a second typed prompt             a person, behind some host
an SDK, and one prompt                                             a script
`claude -p`, resumed with further prompts                          either
"""

from forensics.formats.claude.transcript.queue_records import Prompt, QueueRecords
from forensics.model.events import Log

_PRINT_MODE = "sdk-cli"
_DRIVEN_BY_A_PROGRAM = ("sdk-", "mcp", "claude-code-github-action")


def was_attended(log: Log, queue: QueueRecords, has_a_persons_mark: bool) -> bool | None:
    """`has_a_persons_mark` is true if a record says that a person typed, or a host's window wrapped the prompt."""
    prompts = [step for step in queue.steps if type(step) is Prompt and step.author.name in ("person", "command")]
    if has_a_persons_mark or (log.entrypoint and not log.entrypoint.startswith(_DRIVEN_BY_A_PROGRAM)):
        return True
    if any(_only_a_person_does(event.kind, event.status) for event in log.events):
        return True
    if not prompts:
        return None
    # Older releases name no entry point. There only an SDK puts the first prompt through the queue.
    if not log.entrypoint and not prompts[0].dequeues:
        return True if "queue" in log.shows or len(prompts) > 1 else None
    if len(prompts) == 1:
        # Before entry points were named, an editor looked like a script that sends its prompt as blocks.
        return None if not log.entrypoint and (None in queue.texts or not queue.texts) else False
    return None if log.entrypoint == _PRINT_MODE else True


def _only_a_person_does(kind: str, status: str | None) -> bool:
    return kind == "interrupt_noted" or (kind == "tool_result" and status == "rejected")
