"""What a scan returns.

What later stages need and users must not rely on is in one underscore field of each class. It is left out of the JSON,
and other modules reach it through `anchor_of`, `proof_of` and `checks_of`.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Severity = Literal["high", "medium", "low", "info"]
Confidence = Literal["proven", "suspected"]

SEVERITIES: tuple[Severity, ...] = ("high", "medium", "low", "info")


def is_at_least(severity: Severity, threshold: str) -> bool:
    return threshold in SEVERITIES[SEVERITIES.index(severity) :]


class Anchor(NamedTuple):
    """Finds an event in the tables, and its record in the log."""

    source: str
    seq: int
    kind: str
    time: int | None
    offset: int | None
    record_id: str | None
    order: tuple[int, int, int]
    """Sorts the records of one session as they happened: `moment` of the view `_moments`, `log_id` and `seq`."""
    id: str | None
    """The call or message, which tells two events of one kind in one record apart."""

    @property
    def position(self) -> tuple[str, int, str]:
        """The part that redaction leaves as it is."""
        return self.source, self.seq, self.kind


@dataclass(frozen=True)
class Evidence:
    """One step of a proof, and the record that it rests on."""

    role: str
    path: str
    line: int | None
    """None for a database, whose row is named in `note`."""
    note: str
    time: str | None
    """ISO 8601 in UTC; a time of day alone where the log has no dates."""
    _anchor: Anchor = field(repr=False, compare=False)


@dataclass(frozen=True)
class Proof:
    ids: frozenset[str]
    """Every id that the finding has with some or all of its session's logs."""
    headline: str
    searched: tuple[Anchor, Anchor] | None
    about: frozenset[str]
    is_open: bool
    richness: int
    worst_strike: tuple[Evidence, ...] = ()
    """If the fault repeated: the steps of the case that the summary describes."""


@dataclass(frozen=True)
class Finding:
    id: str
    rule: str
    severity: Severity
    confidence: Confidence
    session_id: str
    engine: str
    engine_version: str | None
    time: str | None
    summary: str
    evidence: tuple[Evidence, ...]
    project: str | None
    """The working folder, or the repository that it is a worktree of."""
    host: str | None
    quote: str | None
    """The full text of a lost message."""
    doubt: str | None
    """For a suspected finding: what else would explain it, and how to settle it."""
    remedy: str | None
    """What to do about it."""
    preview: bool
    """Whether its rule has yet to find a confirmed fault in a real log."""
    strikes: int
    """How many times the fault happened in this incident."""
    blame: str
    """Whose fault it is: `engine`, `host`, `model`, `provider` or `setup`, which is the user's own."""
    model: str | None
    """The model that was in use when it happened."""
    cause: str | None
    """What it shares with others of its rule, such as a hook's command or `limit`. A digest groups by it."""
    owner: str | None
    """Whose logs it came from, where their paths tell."""
    _proof: Proof = field(repr=False, compare=False)


class Tally(NamedTuple):
    """The occasions on which a rule could have fired in a session, by what came of them."""

    clear: int = 0
    undecided: int = 0
    faulty: int = 0


class ToolUse(NamedTuple):
    calls: int
    failures: dict[str, int]
    """By error, without those that are to be expected, such as a test that fails."""


class Checks(NamedTuple):
    shows: frozenset[str]
    releases: tuple[str | None, ...]
    """Those that the session ran on. One that is resumed after an upgrade has several."""
    tallies_by_release: dict[str, dict[str | None, Tally]]
    """By rule, and then by the release of each occasion."""
    tools: dict[str, ToolUse]

    @property
    def tallies(self) -> dict[str, Tally]:
        """By rule."""
        return {
            rule: Tally(*map(sum, zip(*tallies.values(), strict=True)))
            for rule, tallies in self.tallies_by_release.items()
        }


@dataclass(frozen=True)
class Session:
    session_id: str
    engine: str
    engine_version: str | None
    project: str | None
    host: str | None
    entrypoint: str | None
    model: str | None
    started: str | None
    ended: str | None
    formats: tuple[str, ...]
    first_prompt: str | None
    """The start of the first thing that a person sent."""
    ending: str
    """`finished`, `no reply`, `stopped`, `cut off`, or `still open` if the log ends mid-turn."""
    attended: bool | None
    """Whether a person was there; None if no log shows."""
    owner: str | None
    """Whose logs it came from, where their paths tell."""
    repository: str | None
    """`project`, or the repository that it is a worktree of."""
    _checks: Checks = field(repr=False)


@dataclass(frozen=True)
class ToolFailure:
    """One error of one tool that comes back in many of an owner's sessions."""

    owner: str | None
    tool: str
    error: str
    """With `…` for paths, numbers and quoted text."""
    failures: int
    calls: int
    sessions: int
    sessions_with_calls: int


@dataclass(frozen=True)
class Coverage:
    rule: str
    sessions_checked: int
    sessions_not_checkable: int
    undecided: int
    """Occasions on which the log could not tell."""
    why: str


@dataclass(frozen=True)
class Problem:
    """A file or a line that could not be read."""

    path: str
    line: int | None
    kind: str
    message: str


@dataclass(frozen=True)
class Stats:
    files: int
    bytes: int
    records: int
    sessions: int
    seconds: float
    files_skipped: int
    """Files in a folder that are not logs."""
    sessions_from_cache: int
    findings_suppressed: int
    formats: dict[str, int]
    """Files, by format."""
    unknown: dict[str, int]
    """Record types and fields that no reader knows, with their counts."""
    files_unreadable: int
    """Files that may be logs, and that a problem kept from giving any session."""
    findings_dismissed: int
    """Hidden by `forensics dismiss`."""


def anchor_of(step: Evidence) -> Anchor:
    return step._anchor


def proof_of(finding: Finding) -> Proof:
    return finding._proof


def checks_of(session: Session) -> Checks:
    return session._checks


def is_known_as(finding: Finding, id_prefix: str) -> bool:
    return any(id.startswith(id_prefix.lower()) for id in finding._proof.ids)


def public_fields(value: Any) -> Any:
    """A result as plain JSON values."""
    if isinstance(value, tuple | list):
        return [public_fields(item) for item in value]
    if hasattr(value, "__dataclass_fields__"):
        return {name: public_fields(item) for name, item in vars(value).items() if not name.startswith("_")}
    return value
