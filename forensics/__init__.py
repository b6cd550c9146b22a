"""Reads the logs of AI coding agents and proves where the harness let its user down.

The names here and in `forensics.testing` are the whole public API. Everything in another submodule is private.
"""

from typing import TYPE_CHECKING, Any

from forensics.errors import ForensicsError
from forensics.version import __version__

if TYPE_CHECKING:
    from forensics.api import (
        Line,
        Recap,
        Rule,
        Scan,
        SessionEntry,
        Story,
        rules,
        scan,
        sessions,
        show,
        sql,
        tables,
        timeline,
        write_evidence,
        write_report,
    )
    from forensics.model.results import Coverage, Evidence, Finding, Problem, Session, Stats

__all__ = [
    "Coverage",
    "Evidence",
    "Finding",
    "ForensicsError",
    "Line",
    "Problem",
    "Recap",
    "Rule",
    "Scan",
    "Session",
    "SessionEntry",
    "Stats",
    "Story",
    "__version__",
    "rules",
    "scan",
    "sessions",
    "show",
    "sql",
    "tables",
    "timeline",
    "write_evidence",
    "write_report",
]


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that `forensics --help`, `forensics record` and the guard start quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'forensics' has no attribute {name!r}")
    from forensics import api
    from forensics.model import results

    return getattr(api if hasattr(api, name) else results, name)


def __dir__() -> list[str]:
    return __all__
