"""A tool that fails in the same way in many sessions, which no rule can see, because a rule looks at one session.

Each session's failures are counted while its rules run, and are kept with its verdicts. So a scan of unchanged logs
only adds them up.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from forensics.model.results import Session, ToolFailure, ToolUse, checks_of

if TYPE_CHECKING:
    from forensics.store.warehouse import Warehouse

_CALLS = """
SELECT session_id, tool, count(*) AS calls,
    bool_or(effect IN ('run', 'wait') OR exit_code IS NOT NULL) AS runs_commands,
    list(error ORDER BY called) FILTER (outcome = 'error' AND error <> '') AS errors
FROM tool_calls
WHERE effect IS DISTINCT FROM 'ask'
GROUP BY ALL
"""
_FEWEST_SESSIONS = 5
_LEAST_SHARE_OF_SESSIONS = 1 / 3
_LEAST_SHARE_OF_CALLS = 0.08
_LONGEST_ERROR = 80

_BROKEN_SETUP = re.compile(
    r"command not found|is not recognized as|unrecognized subcommand|permission denied|operation not permitted"
    r"|could not resolve host|ssh: connect to host|bad interpreter",
    re.IGNORECASE,
)
"""Commands fail all day, as tests and linters are meant to. One that cannot even run is news."""
_EXPECTED = re.compile(
    r"\bno (?:matches|results|files) |\btests?\b.*\bfail|\bfail.*\btests?\b|assert|^exit code|\(no output\)|\b404\b",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"</?\w+>")
_PARTICULARS = re.compile(r"""(?<!\w)(['"`]).*?\1|\S*[/\\]\S*|\S*\w\.\w\S*|\b(?![45]\d\d\b)\w*\d\w*""")
"""Quoted text, paths, names of files, and numbers other than an HTTP status."""


def count_tool_use(warehouse: "Warehouse", sessions: Mapping[str, Session]) -> None:
    warehouse.build(["tool_calls"])
    for row in warehouse.select(_CALLS):
        errors = (error for error in row["errors"] or () if not _EXPECTED.search(error))
        news = filter(_BROKEN_SETUP.search, errors) if row["runs_commands"] else errors
        use = ToolUse(row["calls"], dict(Counter(map(_in_general, news))))
        checks_of(sessions[row["session_id"]]).tools[row["tool"]] = use


def recurring_failures(sessions: Iterable[Session]) -> list[ToolFailure]:
    """For each owner apart, so that a team's healthy sessions do not hide one person's broken set-up."""
    uses: dict[tuple[str | None, str], list[ToolUse]] = defaultdict(list)
    for session in sessions:
        for tool, use in checks_of(session).tools.items():
            uses[session.owner, tool].append(use)
    found = []
    for (owner, tool), own in uses.items():
        calls = sum(use.calls for use in own)
        for error, hit in Counter(error for use in own for error in use.failures).items():
            if hit >= max(_FEWEST_SESSIONS, _LEAST_SHARE_OF_SESSIONS * len(own)):
                failures = sum(use.failures.get(error, 0) for use in own)
                if failures >= _LEAST_SHARE_OF_CALLS * calls or _BROKEN_SETUP.search(error):
                    found.append(ToolFailure(owner, tool, error, failures, calls, hit, len(own)))
    return sorted(found, key=lambda f: (-f.sessions, -f.failures, f.owner or "", f.tool, f.error))


def _in_general(error: str) -> str:
    """Without what differs from one call to the next."""
    words = " ".join(_PARTICULARS.sub("…", _MARKUP.sub("", error)).split())
    return re.sub("…(?: …)+", "…", words).partition(". ")[0].rstrip(".")[:_LONGEST_ERROR]
