"""The commands that a person may want to type next, on the same logs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from forensics.model.results import Finding
from forensics.output.terminal.writer import Terminal
from forensics.scanning.scan import Scan, workings_of
from forensics.support.platforms import shell_command

_PATHS_WORTH_REPEATING = 3


@dataclass(frozen=True)
class Hints:
    scan: Scan
    paths: Sequence[str]
    rule_flags: Sequence[str]
    """The flags without which another command would not make the same findings."""

    def offer(self, terminal: Terminal, purpose: str, words: Sequence[str], session_id: str | None = None) -> None:
        if "-" not in self.paths:  # standard input cannot be read again
            command = shell_command(["forensics", *words, *self._paths_for(session_id), *self.rule_flags])
            terminal.line((f"{purpose}: ", "dim"), (command, "bold"))

    def offer_evidence(self, terminal: Terminal, finding: Finding) -> None:
        words = ["evidence", finding.id[:8], "--out", "evidence.zip"]
        self.offer(terminal, "To file a report", words, finding.session_id)

    def _paths_for(self, session_id: str | None) -> Sequence[str]:
        if len(self.paths) <= _PATHS_WORTH_REPEATING:
            return self.paths
        unit = workings_of(self.scan).unit_of_session.get(session_id or "", ())
        holding = [path for path in self.paths if any(s.origin.startswith(os.path.abspath(path)) for s in unit)]
        return holding or ["PATH..."]
