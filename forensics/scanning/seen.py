"""Remembers the state in which each finding was shown, so that it is shown again only when it gets worse.

The file holds no log text. It is only appended to, with a line for each of a finding's ids:

    ID CONFIDENCE SEVERITY open|settled shown                          by `scan --new`
    ID CONFIDENCE SEVERITY open|settled dismissed FINDING RULE DATE    by `dismiss`; FINDING is the id that it went by
    ID not dismissed                                                   takes back the lines above with that id and mark
    ID CONFIDENCE                                                      shown by 0.1.0, which kept no severity
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from forensics.errors import ForensicsError
from forensics.model.results import SEVERITIES, Finding, Severity, is_at_least, proof_of
from forensics.support.state import state_folder

SHOWN, DISMISSED = "shown", "dismissed"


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


class Line(NamedTuple):
    id: str
    state: _State
    remarks: list[str]


class Seen:
    """Findings, each with the states in which it was seen. A finding is known by any of its ids."""

    def __init__(self) -> None:
        self._states: dict[str, set[_State]] = defaultdict(set)

    @classmethod
    def stored(cls, mark: str = SHOWN) -> "Seen":
        seen = cls()
        for line in lines_marked(mark):
            seen._states[line.id].add(line.state)
        return seen

    def add(self, finding: Finding) -> None:
        for id in proof_of(finding).ids:
            self._states[id].add(_state_of(finding))

    def covers(self, finding: Finding) -> bool:
        """Whether it has been seen, and is no worse now."""
        now = _state_of(finding)
        return any(state.is_as_bad_as(now) for id in proof_of(finding).ids for state in self._states.get(id, ()))


def lines_marked(mark: str) -> list[Line]:
    """A damaged line is passed over, which only repeats a finding."""
    lines: dict[str, list[Line]] = defaultdict(list)
    for text in _file().read_text(errors="replace").splitlines() if os.path.isfile(_file()) else ():
        match text.split():
            case [id, confidence] if mark == SHOWN:
                lines[id].append(Line(id, _State(confidence, "high", "settled"), []))
            case [id, "not", own_mark] if own_mark == mark:
                lines.pop(id, None)
            case [id, confidence, severity, stage, own_mark, *remarks] if own_mark == mark and severity in SEVERITIES:
                lines[id].append(Line(id, _State(confidence, severity, stage), remarks))
    return [line for own in lines.values() for line in own]


def remember(
    findings: Iterable[Finding], mark: str = SHOWN, remarks: Callable[[Finding], Iterable[str]] = lambda _: ()
) -> None:
    _append(" ".join([id, *_state_of(f), mark, *remarks(f)]) for f in findings for id in sorted(proof_of(f).ids))


def take_back(ids: Iterable[str], mark: str) -> None:
    _append(f"{id} not {mark}" for id in sorted(ids))


def _append(lines: Iterable[str]) -> None:
    try:
        _file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _file().open("ab", buffering=0) as file:  # one append, so that two scans at once lose nothing
            file.write("".join(f"\n{line}" for line in lines).encode())
    except OSError as error:
        raise ForensicsError(f"Cannot write {_file()}: {error.strerror}.") from None


def _state_of(finding: Finding) -> _State:
    return _State(finding.confidence, finding.severity, "open" if proof_of(finding).is_open else "settled")


def _file() -> Path:
    return state_folder() / "shown-findings.txt"
