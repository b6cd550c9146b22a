"""Pairs each `enqueue` of a transcript with the record that took it off the queue, and tells the tracker how.

    enqueue, dequeue, user                     delivered as a prompt
    enqueue, remove, attachment                delivered into the running turn
    enqueue, popAll                            taken back to be edited
    enqueue, dequeue, enqueue, dequeue, user   queued again by an engine that was busy: one message
    enqueue, (a later prompt is answered)      overtaken
    enqueue, (new process)                     lost

The records carry no id, and the queue is not first in, first out. So they are paired by text where they have any, and
otherwise by order, in the way that accuses nobody. If another pairing would fit too, that is a guess.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, islice

from forensics.formats.claude import markers
from forensics.formats.claude.transcript.queue_records import (
    AT_ONCE_MS,
    Attachment,
    Dequeue,
    Enqueue,
    Prompt,
    QueueRecords,
    Remove,
    Restart,
    TakeBack,
    precedes,
    within,
)
from forensics.formats.claude.transcript.shelf import TEXTLESS, Shelf, sort_of
from forensics.formats.shared.forms import has_machines_form
from forensics.formats.shared.tracker import SYSTEM, Author, Message, MessageTracker, add_unqueued_message
from forensics.model.events import Log
from forensics.model.places import Place
from forensics.model.values import EMPTY, release
from forensics.model.vocabulary import Pairing

_PEOPLE_FIRST = (TEXTLESS, "person", "command", "task", "system")
_PEOPLE_LAST = _PEOPLE_FIRST[::-1]
_NEIGHBOURS = 20
_FOLDING_MS = 200
_DISTINCTIVE_LENGTH = 20
_FIRST_TO_RECORD_EVERY_DELIVERY = (2, 1, 101)
_OVERTAKEN_WHILE_IDLE = "a later prompt was delivered instead"


class QueuePairing:
    def __init__(self, log: Log, records: QueueRecords) -> None:
        self._log, self._records, self._tracker = log, records, MessageTracker(log)
        self._waiting = Shelf()
        self._taken = Shelf()  # by a `dequeue` with no prompt, in this process
        self._missing = Shelf()  # overtaken, or lost with a process; a later record may yet name one
        self._last_dequeue = -1
        self._overtaken: list[Message] = []
        self._message_of: dict[Enqueue | None, Message] = {}
        self._queued_at: dict[int | None, list[Message]] = defaultdict(list)
        self._attached: dict[object, tuple[Message, int]] = {}
        self._guesses: Counter[str] = Counter()
        self._guesses_at_arrival: dict[Message, int] = {}
        self._scheduled_texts = {s.text for s in records.steps if type(s) is Prompt and s.author == SYSTEM}
        # How often each text is still to be delivered by name, less how often it is still to be queued.
        self._promised: Counter[str | None] = Counter(filter(None, map(_text_named_by, records.steps)))
        self._promised.subtract(step.text for step in records.steps if type(step) is Enqueue)

    def run(self, last: Place) -> None:
        for position, step in enumerate(self._records.steps):
            if text := _text_named_by(step):
                self._promised[text] -= 1
            if type(step) is Dequeue:
                self._last_dequeue = step.place.seq
            match step:
                case Prompt():
                    self._prompt(step)
                case Enqueue():
                    self._enqueue(step)
                case Attachment():
                    self._attachment(step)
                case Dequeue(has_prompt=False):
                    may_have_arrived = step.may_be_unrecorded or step in self._records.open_dequeues[-_NEIGHBOURS:]
                    self._take(step, log_goes_on=not may_have_arrived)
                case Remove(has_attachment=False):
                    self._remove(step, self._records.removes_from(position, most=_NEIGHBOURS))
                case TakeBack():
                    self._take_back(step)
                case Restart():
                    self._restart(step.place)
        for message in list(self._tracker.waiting.values()):
            self._unread(message)
        if place := self._records.last_exit:
            self._tracker.process_ended(place, "the process was ending with it still in the queue", is_certain=False)
        self._tracker.finish(last, "the log ends with it still in the queue")

    def _enqueue(self, step: Enqueue) -> None:
        text = step.text or ""
        unaccounted = Author("system", "guess") if has_machines_form(text) else Author("person", "form")
        is_scheduled = step.is_scheduled or step.text in self._scheduled_texts
        author = markers.author_of(text, EMPTY, SYSTEM if is_scheduled else unaccounted)
        again = self._queued_again(text)
        self._log.turn = step.turn
        message = self._tracker.queued(
            step.place, again.id if again else step.id, step.text, author, behind=step.behind
        )
        self._log.events[-1].logged_id = step.id
        self._leave_shelves(message)
        self._message_of[step] = message
        self._queued_at[step.place.time].append(message)
        self._promised[step.text] += 1
        self._guesses_at_arrival[message] = self._guesses[sort_of(message)]
        if text.startswith(markers.TASK_NOTE):
            self._tracker.out_of_sight(message)
        else:
            self._waiting.add(message)

    def _queued_again(self, text: str) -> Message | None:
        """A busy engine takes a message and puts it back. With no dequeue between, the words were typed twice."""
        twin = self._waiting.with_text(text)
        return self._taken.with_text(text) or (twin if twin and twin.arrival.place.seq < self._last_dequeue else None)

    def _prompt(self, step: Prompt) -> None:
        dequeues = list(step.dequeues)
        paired: list[tuple[Message, Pairing]] = [(message, "text") for message in self._named_in(step)]
        for message, _ in paired:
            self._leave_shelves(message)
        while len(paired) < len(dequeues):
            # The engine may expand a text on its way, so a prompt that names nothing may be any one message.
            sorts = (TEXTLESS,) if paired else _sorts_like(step.author)
            if not (found := self._by_order(dequeues[len(paired)], sorts, leaving=len(dequeues) - len(paired))):
                break
            paired.append(found)
        for dequeue in dequeues[len(paired) :]:
            self._take(dequeue, log_goes_on=True)
        for position, (message, pairing) in enumerate(paired):
            self._deliver(message, pairing, step, dequeues[position] if dequeues[position:] else None, len(paired) == 1)
        if not paired:
            self._unqueued(step)
        if step.was_answered and step.author.name == "person":
            self._overtake(step, paired[0][0] if paired else None)

    def _named_in(self, step: Prompt) -> list[Message]:
        """A prompt holds one message's text, or those of several joined by newlines."""
        fresh = self._message_of.get(step.dequeues[0].fresh) if step.dequeues else None
        if fresh and fresh in self._waiting and fresh.text == step.text:
            return [fresh]
        # With no dequeue, the words of a message that went missing were typed again.
        if message := self._named(step.text, or_missing=bool(step.dequeues) or step.author.name != "person"):
            return [message]
        wanted = max(1, len(step.dequeues))
        nearby = chain(
            islice(self._waiting, wanted + _NEIGHBOURS),
            *(islice(reversed(shelf), _NEIGHBOURS) for shelf in (self._waiting, self._taken)),
            islice(reversed(self._missing), _NEIGHBOURS if step.dequeues else 0),
        )
        shortest = 1 if step.dequeues else _DISTINCTIVE_LENGTH
        held = (m for m in dict.fromkeys(nearby) if m.text and len(m.text) >= shortest and m.text in step.text)
        return list(islice(held, wanted))

    def _deliver(
        self, message: Message, pairing: Pairing, step: Prompt, dequeue: Dequeue | None, is_alone: bool
    ) -> None:
        """A batch's record has the texts of all its messages, and the id of only one."""
        if (
            dequeue
            and self._message_of.get(dequeue.fresh) is message
            and within(message.arrival.place, dequeue.place, 50)
        ):
            message.arrival.turn = None  # it was taken at once, so the engine was idle whatever it seemed
        if is_alone:
            message.learn(step.text, step.author)
        if is_alone and _is_built_in_command(step.text):
            self._tracker.delivered_as_text(message, step.place, pairing, step.turn)
            return
        host_id = step.place.record_id if is_alone else None
        self._tracker.delivered(message, dequeue.place if dequeue else step.place, pairing, step.turn, host_id)
        self._notice_new_session(message)

    def _attachment(self, step: Attachment) -> None:
        key = step.host_id or (step.text, step.enqueued_at)
        earlier, replies_then = self._attached.get(key, (None, 0))
        found = self._named_by_attachment(step)
        if earlier and not found:
            if replies_then < step.replies_before:  # or else it is a second copy, for display
                self._tracker.delivered(earlier, step.place, "id" if step.host_id else "text", step.turn, step.host_id)
        elif found := found or self._by_order(step, (TEXTLESS, step.author.name)):
            message, pairing = found
            self._leave_shelves(message)
            message.learn(step.text, step.author)
            if _is_built_in_command(step.text):
                self._tracker.delivered_as_text(message, step.place, pairing, step.turn)
            else:
                # An attachment bears the time of its enqueue. The time of delivery is on the queue's own record.
                self._tracker.delivered(message, (step.remove or step).place, pairing, step.turn, step.host_id)
            self._attached[key] = message, step.replies_before
        else:
            self._unqueued(step)

    def _named_by_attachment(self, step: Attachment) -> tuple[Message, Pairing] | None:
        for message in self._queued_at.get(step.enqueued_at or 0, ())[:_NEIGHBOURS]:
            if message.text in (None, step.text) and (message in self._waiting or message in self._missing):
                return message, "id"
        named = self._named(step.text)
        return (named, "text") if named else None

    def _remove(self, step: Remove, removes_left: int) -> None:
        named = self._named(step.text) if step.text else None
        found: tuple[Message, Pairing] | None = (named, "text") if named else None
        if not step.text:
            found = self._by_order(step, _PEOPLE_FIRST, passing_over=self._no_longer_queued(step, removes_left))
        if found:
            message, pairing = found
            self._leave_shelves(message)
            if step.is_dropped:
                self._tracker.withdrawn(message, step.place, pairing, on_request=step.was_asked_for)
            else:
                self._tracker.delivered(message, step.place, pairing, step.turn)

    def _no_longer_queued(self, step: Remove, removes_left: int) -> list[Message]:
        """The engine folds in all that was typed at once. With too few records for all, the oldest had already gone."""
        typed = list(islice(self._waiting.of_sort("person"), _NEIGHBOURS))
        in_time = [message for message in typed if not within(message.arrival.place, step.place, _FOLDING_MS)]
        if len(in_time) < removes_left or len(typed) == _NEIGHBOURS:
            return []
        waiting = chain(in_time, islice(self._waiting.of_sort(TEXTLESS), _NEIGHBOURS))
        return [message for message in waiting if message.arrival.place.seq < in_time[-removes_left].arrival.place.seq]

    def _take(self, step: Dequeue, log_goes_on: bool) -> None:
        found: tuple[Message, Pairing] | None
        if put_back := self._waiting.with_text(step.next_text) if step.next_text else None:
            self._leave_shelves(put_back)
        if found := (put_back, "text") if put_back else self._by_order(step, _PEOPLE_LAST):
            message, pairing = found
            self._tracker.taken(message, step.place, pairing, log_goes_on)
            self._taken.add(message)
            self._notice_new_session(message)

    def _take_back(self, step: TakeBack) -> None:
        named = self._named(step.text) if step.text else None
        typed = (message for message in reversed(self._waiting) if message.author in ("person", "command"))
        for message in [named] if named else list(islice(typed, None if step.takes_all and not step.text else 1)):
            self._leave_shelves(message)
            self._tracker.withdrawn(message, step.place, "text" if named else "order", on_request=True)

    def _restart(self, place: Place) -> None:
        for message in list(self._tracker.waiting.values()):
            self._unread(message)
        self._tracker.process_ended(place, "the session was resumed in a new process without it")
        self._taken, self._overtaken = Shelf(), []

    def _overtake(self, step: Prompt, newcomer: Message | None) -> None:
        arrived = newcomer.arrival.place if newcomer else step.place
        earlier, self._overtaken = self._overtaken, []
        for message in (message for message in earlier if message.id in self._tracker.waiting):
            self._tracker.overtaken(message, step.place)
        while (oldest := next(iter(self._waiting), None)) and _came_before(oldest.arrival.place, arrived):
            self._unread(oldest)
            if oldest.id in self._tracker.waiting:
                self._tracker.overtaken(oldest, step.place)
                self._overtaken.append(oldest)
                # An idle engine drains its queue, so a message that it passed over was no longer in it.
                was_idle = newcomer and newcomer.arrival.turn is None
                if was_idle and step.turn_finished and not within(oldest.arrival.place, arrived, AT_ONCE_MS):
                    self._tracker.dropped(oldest, step.place, _OVERTAKEN_WHILE_IDLE)

    def _unread(self, message: Message) -> None:
        """The queue has moved on without it."""
        place = message.arrival.place
        if message in self._waiting:
            message.is_contested = self._guesses[sort_of(message)] > self._guesses_at_arrival[message]
            self._waiting.discard(message)
            self._missing.add(message)
        if message.author != "person" and release(place.version) < _FIRST_TO_RECORD_EVERY_DELIVERY:
            self._tracker.delivered(message, place, "implied", message.arrival.turn)

    def _notice_new_session(self, left: Message) -> None:
        """`/clear` takes the rest of the queue with it, into a session that is another file."""
        if left.text and left.text.startswith(markers.SESSION_COMMANDS):
            for message in list(self._waiting):
                self._waiting.discard(message)
                self._tracker.out_of_sight(message)

    def _named(self, text: str, or_missing: bool = True) -> Message | None:
        message = self._waiting.with_text(text) or self._taken.with_text(text)
        return message or (self._missing.with_text(text) if or_missing else None)

    def _by_order(
        self,
        step: Dequeue | Remove | Attachment,
        sorts: Sequence[str],
        leaving: int = 1,
        passing_over: Sequence[Message] = (),
    ) -> tuple[Message, Pairing] | None:
        """Takes the likeliest message of these sorts off the shelves. `leaving` is how many leave in this step."""
        candidates = [
            message
            for sort in sorts
            for message in islice(self._waiting.of_sort(sort), leaving + _NEIGHBOURS)
            if message.arrival.place.seq < step.place.seq and self._promised[message.text] <= 0
        ]
        fresh = self._message_of.get(step.fresh) if type(step) is Dequeue and leaving == 1 else None
        likeliest = min(candidates, key=passing_over.__contains__, default=None)
        chosen = fresh if fresh and fresh in self._waiting and sort_of(fresh) in sorts else likeliest
        # A record that fits no waiting message shows that one which seemed to be missing was not.
        chosen = chosen or next(reversed(self._missing.of_sort(TEXTLESS)), None)
        if chosen is None:
            return None
        is_guess = chosen in self._missing or len({chosen, *candidates}) > leaving
        self._leave_shelves(chosen)
        self._guesses.update(sorts if is_guess else ())
        return chosen, "guess" if is_guess else "order"

    def _leave_shelves(self, message: Message) -> None:
        for shelf in (self._waiting, self._taken, self._missing):
            shelf.discard(message)

    def _unqueued(self, step: Prompt | Attachment) -> None:
        self._log.turn = step.turn
        author = SYSTEM if self._log.agent and step.author.name == "person" else step.author
        add_unqueued_message(self._log, step.place, step.place.record_id, step.text, author)


def _is_built_in_command(text: str) -> bool:
    return text.partition(" ")[0].strip() in markers.BUILT_IN_COMMANDS


def _text_named_by(step: object) -> str | None:
    names_a_message = (
        (type(step) is Prompt and step.dequeues)
        or type(step) in (Attachment, TakeBack)
        or (type(step) is Remove and not step.has_attachment)
    )
    return getattr(step, "text", None) if names_a_message else None


def _sorts_like(author: Author) -> tuple[str, ...]:
    if author.name == "command":  # its record is written when it has run, which can be after the next dequeue
        return "command", TEXTLESS
    likeliest = (TEXTLESS, "person") if author.name == "person" else (author.name,)
    return tuple(dict.fromkeys((*likeliest, *_PEOPLE_FIRST)))


def _came_before(first: Place, second: Place) -> bool:
    return first.seq < second.seq and not precedes(second, first)
