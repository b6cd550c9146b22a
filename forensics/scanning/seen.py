"""Remembers which findings `scan --new` has shown. It keeps their ids, and no log text."""

from collections.abc import Iterable
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.model.results import Finding, proof_of
from forensics.scanning.scan import Scan, hiding
from forensics.support.state import state_folder


def only_news(scan: Scan) -> Scan:
    """A finding that was shown as a suspicion is news again once it is proven."""
    memory = _memory()
    shown = set(memory.read_text(errors="replace").splitlines()) if memory.is_file() else set()
    return hiding(scan, lambda f: not shown.isdisjoint([*_entries(f, f.confidence), *_entries(f, "proven")]))


def remember_as_shown(findings: Iterable[Finding]) -> None:
    lines = "".join(f"\n{entry}" for finding in findings for entry in _entries(finding, finding.confidence))
    memory = _memory()
    try:
        memory.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with memory.open("ab", buffering=0) as file:  # one append, so that two scans at once lose nothing
            file.write(lines.encode())
    except OSError as error:
        raise ForensicsError(f"Cannot write {memory}: {error.strerror}. The next --new will repeat these.") from None


def _entries(finding: Finding, confidence: str) -> list[str]:
    return [f"{id} {confidence}" for id in sorted(proof_of(finding).ids)]


def _memory() -> Path:
    return state_folder() / "shown-findings.txt"
