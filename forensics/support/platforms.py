"""Paths and command lines as each operating system spells them. `platform` is a value of `sys.platform`."""

import ntpath
import os
import posixpath
import re
import shlex
import sys
from collections.abc import Iterable
from urllib.parse import quote

_PLAIN_WORD = re.compile(r"--?\w[\w-]*|[\w./][\w./:-]*")
# Between double quotes, cmd.exe still expands %NAME%. PowerShell expands $name, escapes with a backtick, and takes
# curly quotes for straight ones. Neither shell understands the other's way to prevent that.
_HAS_NO_COMMON_SPELLING = re.compile(r'["`\u201c-\u201e\x00-\x1f]|%.*[%:]|\$[\w({?^$:]')


def sqlite_uri(path: str | os.PathLike[str], platform: str = sys.platform) -> str:
    """A `file:` URI with no query. SQLite refuses a URI that names a host, so a server's name stays in the path."""
    if platform != "win32":
        return "file://" + quote(os.fsencode(posixpath.abspath(path)))
    name = ntpath.abspath(path).replace("\\", "/")
    return ("file://" if name.startswith("/") else "file:///") + quote(name, safe="/:", errors="surrogatepass")


def shell_command(arguments: Iterable[str], platform: str = sys.platform) -> str:
    """A line to paste into a POSIX shell or, on Windows, into either cmd.exe or PowerShell.

    An argument that one of those two would expand or run, however it were quoted, is shown as FILL_IN.
    """
    return " ".join(map(_quoted_for_windows if platform == "win32" else shlex.quote, arguments))


def _quoted_for_windows(argument: str) -> str:
    if _PLAIN_WORD.fullmatch(argument):
        return argument
    if _HAS_NO_COMMON_SPELLING.search(argument):
        return "FILL_IN"
    last_backslashes = argument[len(argument.rstrip("\\")) :]  # doubled, or they would escape the closing quote
    return f'"{argument}{last_backslashes}"'
