"""Short names that tell one scan's projects and sessions apart."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile

from forensics.model.results import Session
from forensics.support.text import base_name

_SHORTEST_ID = 8
_LETTERS_THAT_MAKE_A_NAME = 4


class Names:
    def __init__(self, sessions: Sequence[Session]) -> None:
        self._projects = project_names(session.repository for session in sessions if session.repository)
        self._projects |= {s.project: self._projects[s.repository] for s in sessions if s.project and s.repository}
        self.has_several_owners = len({session.owner for session in sessions} - {None}) > 1
        ids = sorted(session.session_id for session in sessions)
        self._ids = {
            id: id[: max(_SHORTEST_ID, *(_shared_length(id, other) + 1 for other in (before, after)))]
            for before, id, after in zip(["", *ids], ids, [*ids[1:], ""], strict=False)
        }

    def project(self, folder: str | None) -> str:
        """A worktree has its repository's name."""
        return self._projects.get(folder or "") or base_name(folder)

    def owner(self, owner: str | None) -> str:
        """Empty if all the logs are one person's."""
        return owner if owner and self.has_several_owners else ""

    def session(self, session_id: str) -> str:
        return self._ids.get(session_id, session_id[:_SHORTEST_ID])


def _shared_length(one: str, other: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, one, other))))


def project_names(folders: Iterable[str]) -> dict[str, str]:
    """The end of each path: as few of its parts as say something, and differ from every other's."""
    endings = {}
    for folder in set(folders):
        parts = re.split(r"[\\/]", folder.rstrip("\\/"))
        endings[folder] = ["/".join(parts[start:]) for start in reversed(range(1, len(parts)))]
    uses = Counter(ending for own in endings.values() for ending in own)
    return {
        folder: next((e for e in own if uses[e] == 1 and sum(map(str.isalpha, e)) >= _LETTERS_THAT_MAKE_A_NAME), folder)
        for folder, own in endings.items()
    }
