"""Tells a restart from a second process that writes to the same file while the first lives on.

start hook, start hook, prompt, reply             one restart, however many records show it
start hook, (the earlier turn gets a reply)       a second process: the first one is still at work
start hook, /context, (nothing builds on them)    a second process, which a host ran to draw its gauge
start hook, /context, prompt, reply               a restart, since the conversation goes on from these records
"""

from dataclasses import dataclass, field

from forensics.formats.claude.transcript.queue_records import QueueRecords, Restart, precedes, within
from forensics.model.events import Event, Log
from forensics.model.places import Place

_ONE_START_MS = 60_000


@dataclass
class _Start:
    """The first sign of a new process. The next reply from the model shows whether it took the session over."""

    event: Event
    step: Restart
    own_records: set[str | None]
    """The sign, and the records that descend from it."""
    later_prompts: set[str | None] = field(default_factory=set)
    """Prompts since then that do not descend from it, and the records that descend from them."""
    has_prompt: bool = False
    ran_a_probe: bool = False


class Restarts:
    def __init__(self, log: Log, queue: QueueRecords) -> None:
        self._log, self._queue = log, queue
        self.undecided: _Start | None = None

    def sign(self, place: Place, is_certain: bool = False) -> None:
        start = self.undecided
        is_same_start = start and not (start.has_prompt or start.ran_a_probe or is_certain)
        if start and is_same_start and within(start.event.place, place, _ONE_START_MS):
            start.own_records.add(place.record_id)
            return
        self.finish()
        event = self._log.add(place, "process_started", status="resumed")
        self.undecided = _Start(event, self._queue.restart(place), {place.record_id})

    def record(self, uuid: str, parent_id: object) -> None:
        """Follows the chains of records while a start is undecided."""
        if (start := self.undecided) and type(parent_id) is str:
            for chain in (start.own_records, start.later_prompts):
                if parent_id in chain:
                    chain.add(uuid)

    def prompt(self, place: Place) -> None:
        """Anything that can set the model going: a person's prompt, or the engine's own."""
        if (start := self.undecided) and not precedes(place, start.event.place):
            start.later_prompts.add(place.record_id)
            start.has_prompt = True

    def probe(self) -> None:
        if self.undecided:
            self.undecided.ran_a_probe = True

    def reply(self, place: Place) -> None:
        start = self.undecided
        if not start or precedes(place, start.event.place):
            return
        self.undecided = None
        # Some releases leave a hook's records out of the chain, so a new prompt need not descend from them.
        is_new_work = place.record_id in start.later_prompts and not start.ran_a_probe
        if place.record_id not in start.own_records and not is_new_work:
            self._withdraw(start)

    def finish(self) -> None:
        start, self.undecided = self.undecided, None
        if start and start.ran_a_probe:
            self._withdraw(start)

    def _withdraw(self, start: _Start) -> None:
        self._log.events = [event for event in self._log.events if event is not start.event]
        self._queue.steps.remove(start.step)
