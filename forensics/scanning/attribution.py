"""Whose logs a session came from, and which repository it worked in.

Both depend on what else is scanned, so they are worked out after the index, and never stored in it.

    /home/ana/.claude/projects/-srv-shop/1.jsonl    ana, whose home holds the program's folder
    team/ana/claude/1.jsonl, team/bo/codex/2.jsonl  ana and bo, since neighbouring folders hold programs' folders
    team/ana/1.jsonl, for work in /Users/ana/shop   ana, since the log's path and its working folder agree
    ~/Downloads/1.jsonl                             this user
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from forensics.formats.registry import PROGRAMS
from forensics.model.results import Finding, Session
from forensics.scanning.units import Unit
from forensics.support.text import base_name

_PROGRAM = "|".join(sorted({word for name in PROGRAMS for word in (name, name.partition("-")[0])}))
_APPLICATION_DATA = r"(?:\.local/share|\.config|Library/Application Support|AppData/\w+)"
_IN_A_HOME = re.compile(rf"(.*)/(?:\.|{_APPLICATION_DATA}/)(?:{_PROGRAM})/", re.IGNORECASE)
_IN_A_FOLDER = re.compile(rf"(.*)/([^/]+)/(?:{_PROGRAM})/", re.IGNORECASE)
_ARCHIVE_SUFFIX = re.compile(r"\.(?:zip|tgz|tar(?:\.\w+)?)\Z")
_HOME = re.compile(r"(?:[A-Za-z]:)?[\\/](?:Users|home)[\\/]([^\\/]+)")

_SLASH, _NAME = r"[\\/]", r"[^\\/]+"
_WORKTREES_OUTSIDE = [
    re.compile(rf"(?P<store>.*{_SLASH}{pattern})")
    for pattern in (
        rf"\.codex{_SLASH}worktrees{_SLASH}){_NAME}{_SLASH}(?P<name>{_NAME}",
        rf"(?:\.t3|\.cursor){_SLASH}worktrees{_SLASH})(?P<name>{_NAME}",
        rf"conductor{_SLASH}workspaces{_SLASH})(?P<name>{_NAME}",
    )
]
"""Programs that keep every repository's worktrees in one folder, so that the path holds only the repository's name."""
_WORKTREE_BESIDE = re.compile(rf"(.+?)(?:{_SLASH}\.\w+{_SLASH}|{_SLASH}\.|[-.])worktrees{_SLASH}{_NAME}")
"""As in `shop/.claude/worktrees/fix`, `shop/.worktrees/fix` and `shop-worktrees/fix`."""


def attributed_sessions(sessions: Sequence[Session], units: Mapping[str, Unit], are_own: bool) -> list[Session]:
    """`are_own` says that the logs are from this user's usual folders, wherever those are."""
    home = os.path.expanduser("~").replace("\\", "/")
    folders = {
        s.session_id: units[s.session_id][0].path.replace("\\", "/").replace("!", "/").rpartition("/")[0]
        for s in sessions
    }
    owners = {} if are_own else _owners(set(folders.values()), home)
    repository = repositories(session.project for session in sessions if session.project)

    @cache
    def attribution(folder: str, project: str | None) -> dict[str, Any]:
        own = base_name(home) if are_own or f"{folder}/".startswith(f"{home}/") else None
        owner = own if are_own else owners.get(folder) or _login_in_both(project, folder) or own
        return {"owner": owner, "repository": repository.get(project or "")}

    return [Session(**vars(s) | attribution(folders[s.session_id], s.project)) for s in sessions]


def attributed_findings(findings: Iterable[Finding], sessions: Iterable[Session]) -> list[Finding]:
    by_id = {session.session_id: session for session in sessions}
    return [replace(f, owner=by_id[f.session_id].owner, project=by_id[f.session_id].repository) for f in findings]


def _owners(folders: set[str], home: str) -> dict[str, str]:
    homes = {folder: match[1] for folder in folders if (match := _IN_A_HOME.match(f"{folder}/"))}
    members = defaultdict(set)
    for folder in folders:
        if folder in homes:
            team, _, member = homes[folder].rpartition("/")
            members[team].add(member)
        elif match := _IN_A_FOLDER.match(f"{folder}/"):
            members[match[1]].add(match[2])
    teams = [f"{team}/" for team, names in members.items() if len(names) > 1 and team != home]
    owners = {folder: base_name(its_home) for folder, its_home in homes.items()}
    for folder in folders - homes.keys():
        if team := max(filter(folder.startswith, teams), key=len, default=None):
            owners[folder] = folder.removeprefix(team).partition("/")[0]
    return {folder: _ARCHIVE_SUFFIX.sub("", name) for folder, name in owners.items()}


def _login_in_both(project: str | None, folder: str) -> str | None:
    home = _HOME.match(project or "")
    return home[1] if home and home[1].casefold() in folder.casefold().split("/") else None


def repositories(folders: Iterable[str]) -> dict[str, str]:
    """For each working folder: the repository that it is a worktree of, or else the folder itself."""
    found, outside = {}, {}
    for folder in set(folders):
        if match := next(filter(None, (pattern.match(folder) for pattern in _WORKTREES_OUTSIDE)), None):
            outside[folder] = match
        else:
            found[folder] = beside[1] if (beside := _WORKTREE_BESIDE.match(folder)) else folder
    clones = defaultdict(set)
    for repository in found.values():
        clones[_login(repository), base_name(repository)].add(repository)
    for folder, match in outside.items():
        candidates = clones[_login(folder), match["name"]]
        found[folder] = min(candidates) if len(candidates) == 1 else match["store"] + match["name"]
    return found


def _login(folder: str) -> str | None:
    return home[1] if (home := _HOME.match(folder)) else None
