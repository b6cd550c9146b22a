"""What is known of a unit: a group of inputs that share sessions with each other and with nothing else.

This and the unit's rows are all that a worker sends back, and all that the index keeps.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from forensics.model.places import Source
from forensics.model.results import Finding, Problem, Session
from forensics.store.segments import Segment, UnitRows

Unit = tuple[Source, ...]


class Ties(NamedTuple):
    """What decides which other inputs an input is read with."""

    keys: frozenset[str]
    """Inputs that share a key are read together."""
    span: tuple[int, int] | None = None
    """The first and the last time in it."""
    moments: tuple[int, ...] = ()
    """For a side record, which may name no session: it is read with the inputs whose span holds one of these."""


@dataclass
class Account:
    """The result of reading one input."""

    format: str | None
    records: int
    ties: Ties
    problems: list[Problem]
    unknown: dict[str, int]
    has_gaps: bool


@dataclass
class UnitReading:
    accounts: list[Account]
    """In the order of the unit's inputs."""
    session_ids: list[str]
    rows: UnitRows

    @property
    def can_be_cached(self) -> bool:
        """A file that could not be opened may open next time without having changed."""
        return all(problem.kind != "unreadable-file" for account in self.accounts for problem in account.problems)


@dataclass
class Judgement:
    sessions: list[Session] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


@dataclass
class BatchResult:
    units: list[Unit]
    readings: list[UnitReading]
    judgements: list[Judgement]
    segment: Segment
