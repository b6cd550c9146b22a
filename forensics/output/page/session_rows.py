"""What a page says of each session, whether or not it draws it."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from forensics.formats.registry import engine_title
from forensics.model.places import Source, printable_path
from forensics.model.results import Session
from forensics.model.values import Json
from forensics.output.names import Names
from forensics.redaction.disclosure import Disclosure
from forensics.scanning.scan import Scan, workings_of
from forensics.story.wording import ending_in_words
from forensics.support.platforms import shell_command
from forensics.support.text import truncated

_PROMPT_CHARACTERS = 160


class SessionRows:
    def __init__(self, scan: Scan, disclosure: Disclosure) -> None:
        self._workings, self._disclosure = workings_of(scan), disclosure
        self._disclosed = {session.session_id: self._disclose(session) for session in scan.sessions}
        self.names = Names(list(self._disclosed.values()))
        self._shown = Counter(finding.session_id for finding in scan.findings)
        self._found = Counter(finding.session_id for finding in self._workings.unfiltered)

    def row(self, session_id: str) -> Json:
        session = self._disclosed[session_id]
        logs = [] if self._disclosure.hides else _paths_to_scan(self._workings.unit_of_session[session_id])
        return {
            "id": session.session_id,
            "short": self.names.session(session.session_id),
            "project": self.names.project(session.project),
            "owner": self.names.owner(session.owner),
            "folder": session.project,
            "engine": engine_title(session.engine, session.engine_version),
            "started": session.started,
            "ended": session.ended,
            "prompt": session.first_prompt,
            "ending": ending_in_words(session.ending),
            "findings": self._shown[session_id],
            "hidden": self._found[session_id] - self._shown[session_id],
            "quoted_logs": shell_command(logs or ["PATH"]),
            "quoted_id": "ID" if self._disclosure.hides else shell_command([self.names.session(session_id)]),
        }

    def _disclose(self, session: Session) -> Session:
        disclosure = self._disclosure
        return replace(
            session,
            session_id=disclosure.word(session.session_id),
            project=session.project and disclosure.path(session.project),
            repository=session.repository and disclosure.path(session.repository),
            owner=session.owner and disclosure.path(session.owner),
            engine=disclosure.word(session.engine),
            engine_version=disclosure.version(session.engine_version),
            first_prompt=None if disclosure.hides else truncated(session.first_prompt or "", _PROMPT_CHARACTERS),
        )


def _paths_to_scan(sources: Sequence[Source]) -> list[str]:
    """The one file, or the outermost folders of several. Standard input cannot be read again."""
    if any(source.is_piped for source in sources):
        return []
    files = {printable_path(source.origin) for source in sources}
    folders = {os.path.dirname(file) for file in files}
    outermost = [folder for folder in folders if not any(folder.startswith(other + os.sep) for other in folders)]
    return sorted(files if len(files) == 1 else outermost)
