"""Remembers the state in which each finding was shown, so that it is shown again only when it gets worse.

The file holds no log text. It is only appended to, with a line for each of a finding's ids:

    ID CONFIDENCE SEVERITY open|settled MARK     MARK says what the user did; `scan --new` writes `shown`
    ID CONFIDENCE                                shown by 0.1.0, which kept no severity
"""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from forensics.errors import ForensicsError
from forensics.model.results import SEVERITIES, Finding, Severity, is_at_least, proof_of
from forensics.support.state import state_folder

SHOWN = "shown"


class _State(NamedTuple):
    confidence: str
    severity: Severity
    stage: str
    """`open` while later records can still clear the finding, as for a message that is still in the queue."""

    def is_as_bad_as(self, other: "_State") -> bool:
        return (
            self.confidence in ("proven", other.confidence)
            and is_at_least(self.severity, other.severity)
            and self.stage in ("settled", other.stage)
        )


class Seen:
    """Findings, each with the states in which it was seen. A finding is known by any of its ids."""

    def __init__(self) -> None:
        self._states: dict[str, set[_State]] = defaultdict(set)

    @classmethod
    def stored(cls, mark: str = SHOWN) -> "Seen":
        """A damaged line is passed over, which only repeats a finding."""
        seen = cls()
        for line in _file().read_text(errors="replace").splitlines() if _file().is_file() else ():
            match line.split():
                case [id, confidence] if mark == SHOWN:
                    seen._states[id].add(_State(confidence, "high", "settled"))
                case [id, confidence, severity, stage, own_mark] if own_mark == mark and severity in SEVERITIES:
                    seen._states[id].add(_State(confidence, severity, stage))
        return seen

    def add(self, finding: Finding) -> None:
        for id in proof_of(finding).ids:
            self._states[id].add(_state_of(finding))

    def covers(self, finding: Finding) -> bool:
        """Whether it has been seen, and is no worse now."""
        now = _state_of(finding)
        return any(state.is_as_bad_as(now) for id in proof_of(finding).ids for state in self._states.get(id, ()))


def remember(findings: Iterable[Finding], mark: str = SHOWN) -> None:
    lines = "".join(f"\n{id} {' '.join(_state_of(f))} {mark}" for f in findings for id in sorted(proof_of(f).ids))
    try:
        _file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _file().open("ab", buffering=0) as file:  # one append, so that two scans at once lose nothing
            file.write(lines.encode())
    except OSError as error:
        raise ForensicsError(f"Cannot write {_file()}: {error.strerror}.") from None


def _state_of(finding: Finding) -> _State:
    return _State(finding.confidence, finding.severity, "open" if proof_of(finding).is_open else "settled")


def _file() -> Path:
    return state_folder() / "shown-findings.txt"
