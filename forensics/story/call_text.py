"""What tells one tool call from another, for a row that has little room."""

import re
from functools import lru_cache

_LEADING_CD = re.compile(r"""\A(?:\s*cd\s+(?:/d\s+)?(?:"[^"\n]*"|'[^'\n]*'|(?:\\.|[^\s;&|])+)[ \t]*(?:&&|;|\n)\s*)+""")


def call_text(target: str | None, project: str | None) -> str:
    """A call's path or command, with paths from the project's root and without a leading `cd`."""
    text = _LEADING_CD.sub("", target or "") or target or ""
    return _under(project).sub("", text) if project and project.strip("/\\") else text


@lru_cache(maxsize=64)
def _under(project: str) -> re.Pattern[str]:
    """On Windows one folder is written with either slash, and in either case."""
    folder = r"[\\/]".join(map(re.escape, re.split(r"[\\/]", project.rstrip("/\\"))))
    flags = re.IGNORECASE if project[1:2] == ":" else re.NOFLAG
    return re.compile(rf"""(?<![^\s"'=(,]){folder}[\\/](?=[^\s"'\\/])""", flags)
