"""Collects a transcript's queue records, and joins those that describe one step.

    dequeue, user                 one prompt
    dequeue, dequeue, user        several messages in one prompt
    dequeue, dequeue, user, user  or each in a record of its own
    remove, attachment            folded into the running turn; the two come in either order
    remove                        the same, up to 2.1.91
    dequeue, compaction           taken into the compaction's summary, with no record of its own
    dequeue, orphaned reply       taken, and the prompt's record was not written
    dequeue                       taken, with no prompt to show for it
    enqueue, dequeue, /context    a host's probe, in another process: no part of this queue

Queue records are written at once and the others in batches, so a queue record can stand ahead of its moment.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import takewhile

from forensics.formats.shared.tracker import Author
from forensics.model.places import Place

# An idle engine takes a prompt within milliseconds of queueing it.
AT_ONCE_MS = 1_000
_CLEARED_AT_THE_HOSTS_REQUEST = "cleared_on_cancel"
_SLOWEST_START_MS = 120_000
_PUT_BACK_MS = 100
_STEPS_BEHIND_A_PROBE = 200


@dataclass(eq=False)
class Enqueue:
    place: Place
    id: str
    text: str | None
    """None for a message that was sent as blocks, which the engine does not log."""
    turn: int | None
    """None if the engine was idle."""
    behind: str | None
    is_scheduled: bool = False


@dataclass(eq=False)
class Dequeue:
    place: Place
    fresh: Enqueue | None
    """The `enqueue` a moment before it."""
    follows: Enqueue | None
    """The `enqueue` before it, if an engine that was starting up could have taken that long."""
    enqueues_before: int
    has_prompt: bool = False
    may_be_unrecorded: bool = False
    next_text: str | None = None
    """Of an `enqueue` an instant later. A busy engine puts back what it has just taken."""


@dataclass(eq=False)
class Remove:
    place: Place
    text: str | None
    turn: int | None
    is_dropped: bool
    was_asked_for: bool
    has_attachment: bool = False


@dataclass(eq=False)
class TakeBack:
    place: Place
    text: str | None
    takes_all: bool


@dataclass(eq=False)
class Prompt:
    place: Place
    text: str
    author: Author
    turn: int | None
    dequeues: list[Dequeue] = field(default_factory=list)
    was_answered: bool = False
    turn_finished: bool = False


@dataclass(eq=False)
class Attachment:
    place: Place
    text: str
    author: Author
    turn: int | None
    enqueued_at: int | None
    host_id: str | None
    replies_before: int
    remove: Remove | None = None


@dataclass(eq=False)
class Restart:
    place: Place


Step = Enqueue | Dequeue | Remove | TakeBack | Prompt | Attachment | Restart


class QueueRecords:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.texts: set[str | None] = set()
        """Of every `enqueue`."""
        self.open_dequeues: list[Dequeue] = []
        """Those whose prompt may still come."""
        self._exit: tuple[Place, tuple[int, int]] | None = None
        self._open_removes: list[Remove] = []
        self._open_attachments: list[Attachment] = []
        self._enqueues_at: Counter[int | None] = Counter()
        self._enqueues = self._replies = 0
        self._latest_enqueue: Enqueue | None = None
        self._latest_prompt: Prompt | None = None
        self._scheduler_fired: Place | None = None

    def enqueue(self, place: Place, text: str | None, turn: int | None, behind: str | None) -> None:
        step = Enqueue(place, f"queued-{place.time}-{self._enqueues_at[place.time]}", text, turn, behind)
        step.is_scheduled = self._scheduler_fired is not None and within(self._scheduler_fired, place, AT_ONCE_MS)
        if self.steps and type(last := self.steps[-1]) is Dequeue and within(last.place, place, _PUT_BACK_MS):
            last.next_text = text
        self._enqueues_at[place.time] += 1
        self._enqueues += 1
        self._latest_enqueue, self._scheduler_fired = step, None
        self.texts.add(text)
        self.steps.append(step)

    def scheduler_fired(self, place: Place) -> None:
        if self._latest_enqueue and within(self._latest_enqueue.place, place, AT_ONCE_MS):
            self._latest_enqueue.is_scheduled = True
        else:
            self._scheduler_fired = place

    def dequeue(self, place: Place) -> None:
        latest = self._latest_enqueue
        is_next = latest and self.steps[-1:] == [latest] and within(latest.place, place, _SLOWEST_START_MS)
        follows = latest if is_next else None
        fresh = follows if follows and within(follows.place, place, AT_ONCE_MS) else None
        step = Dequeue(place, fresh, follows, self._enqueues)
        self.open_dequeues.append(step)
        self.steps.append(step)

    def remove(self, place: Place, text: str | None, reason: str | None, turn: int | None) -> None:
        is_dropped = reason is not None and not any(word in reason for word in ("absorbed", "deliver"))
        step = Remove(place, text, turn, is_dropped, was_asked_for=reason == _CLEARED_AT_THE_HOSTS_REQUEST)
        self.steps.append(step)
        if not is_dropped:
            self._open_removes.append(step)
            self._join_remove_and_attachment()

    def removes_from(self, position: int, most: int) -> int:
        """How many removes stand together from this step on."""
        return len(list(takewhile(lambda step: type(step) is Remove, self.steps[position : position + most])))

    def take_back(self, place: Place, text: str | None, takes_all: bool) -> None:
        self.steps.append(TakeBack(place, text, takes_all))

    def attachment(
        self, place: Place, text: str, author: Author, turn: int | None, enqueued_at: int | None, host_id: str | None
    ) -> None:
        step = Attachment(place, text, author, turn, enqueued_at, host_id, self._replies)
        self.steps.append(step)
        self._open_attachments.append(step)
        self._join_remove_and_attachment()

    def prompt(self, place: Place, text: str, author: Author, turn: int | None) -> None:
        """It accounts for the last unbroken run of dequeues before it."""
        earlier = [step for step in self.open_dequeues if not precedes(place, step.place)] or self.open_dequeues[:1]
        run = list(takewhile(lambda step: step.enqueues_before == earlier[-1].enqueues_before, reversed(earlier)))
        for dequeue in run:
            dequeue.has_prompt = True
        self.open_dequeues = [step for step in self.open_dequeues if not step.has_prompt]
        run.reverse()
        previous = self._latest_prompt
        if not run and previous and not previous.was_answered and within(previous.place, place, AT_ONCE_MS):
            run, previous.dequeues = previous.dequeues[1:], previous.dequeues[:1]
        self._latest_prompt = Prompt(place, text, author, turn, run)
        self.steps.append(self._latest_prompt)

    def prompt_may_be_unrecorded(self) -> None:
        for dequeue in self.open_dequeues:
            dequeue.may_be_unrecorded = True

    def forget_probe(self, place: Place, command: str) -> bool:
        """Takes out the `enqueue` and `dequeue` of a command that a host sent. Returns whether there were any.

        The command's record bears the time of its `dequeue`, but can be written after those of another prompt.
        """
        recent = self.steps[-_STEPS_BEHIND_A_PROBE:]
        fitting = [
            step
            for step in recent
            if type(step) is Dequeue
            and step.fresh
            and step.fresh.text in (None, command)
            and within(step.place, place, AT_ONCE_MS)
        ]
        if not fitting:
            return False
        own = min(fitting, key=lambda step: abs((step.place.time or 0) - (place.time or 0)))
        position = next((n for n, step in enumerate(recent) if step is own.fresh), 0)
        later = [step for step in recent[position:] if step not in (own, own.fresh)]
        self.steps[-len(recent) :] = recent[:position] + later
        self._close_the_gap(own, recent[:position], later)
        return True

    def _close_the_gap(self, probe: Dequeue, earlier: list[Step], later: list[Step]) -> None:
        """The probe's records may have split a run of dequeues from its prompt."""
        self._enqueues -= 1
        for step in later:
            if type(step) is Dequeue:
                step.enqueues_before -= 1
        prompt = next((step for step in later if type(step) not in (Dequeue, Restart)), None)
        if type(prompt) is Prompt and prompt.dequeues:
            run = takewhile(lambda step: type(step) is Dequeue and not step.has_prompt, reversed(earlier))
            stranded = [step for step in run if type(step) is Dequeue]
            prompt.dequeues = stranded[::-1] + [step for step in prompt.dequeues if step is not probe]
            for step in stranded:
                step.has_prompt = True
        self.open_dequeues = [step for step in self.open_dequeues if step is not probe and not step.has_prompt]

    def reply(self, place: Place) -> None:
        """The model answered, so whatever was on its way to it has arrived."""
        self._replies += 1
        if self._latest_prompt:
            self._latest_prompt.was_answered = True
        if self.open_dequeues or self._open_removes or self._open_attachments:
            self.open_dequeues = [step for step in self.open_dequeues if precedes(place, step.place)]
            self._open_removes = [step for step in self._open_removes if precedes(place, step.place)]
            self._open_attachments = []

    def turn_finished(self) -> None:
        if self._latest_prompt:
            self._latest_prompt.turn_finished = True

    def process_exits(self, place: Place) -> None:
        self._exit = place, (len(self.steps), self._replies)

    @property
    def last_exit(self) -> Place | None:
        """The sign that the process was ending, if nothing has been queued, read or answered since."""
        return self._exit[0] if self._exit and self._exit[1] == (len(self.steps), self._replies) else None

    def restart(self, place: Place) -> Restart:
        """A new process queues and takes its first prompts before it writes any sign of being new."""
        batch = [step for step in self.open_dequeues if step.enqueues_before == self.open_dequeues[-1].enqueues_before]
        position, step = len(self.steps), Restart(place)
        if batch and (latest := batch[0].follows):
            position = next((n for n in reversed(range(position)) if self.steps[n] is latest), position)
            earlier = reversed(self.steps[max(0, position - len(batch) + 1) : position])
            at_once = takewhile(lambda s: type(s) is Enqueue and within(s.place, latest.place, AT_ONCE_MS), earlier)
            position -= len(list(at_once))
        self.steps.insert(position, step)
        return step

    def _join_remove_and_attachment(self) -> None:
        for attachment in self._open_attachments:
            if remove := next((step for step in self._open_removes if step.text in (None, attachment.text)), None):
                attachment.remove, remove.has_attachment = remove, True
                self._open_attachments.remove(attachment)
                self._open_removes.remove(remove)
                return


def precedes(first: Place, second: Place) -> bool:
    """By the clock; False where a record has no time."""
    return first.time is not None and second.time is not None and first.time < second.time


def within(first: Place, second: Place, milliseconds: int) -> bool:
    return first.time is None or second.time is None or abs(first.time - second.time) <= milliseconds
