"""Finds what looks like a key or a password, by its shape or by the words ahead of it. This can miss."""

import re
from collections.abc import Callable

_NAME = (
    r"(?:pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd|auth|sig)(?![a-z])|secret|token(?!s|_?(?:count|usage))"
    r"|(?:api|access|account|private|[_-])key(?![a-z])|credential|authorization|cookie)"
)
_VALUE = r"""\\?"[^"\n]{1,500}"|'[^'\n]{1,500}'|["']?[^\s"',;<]+"""
_KNOWN_BY_SHAPE = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\s\S]*?(?:-----END [A-Z ]*-----|\Z)",
    # One line of such a key. Lower and upper case beyond F tell it from a hash.
    r"(?<![\w+/])(?=[\w+/]{0,69}[g-z])(?=[\w+/]{0,69}[G-Z])[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?(?![\w+/.-])",
    r"(?<![A-Za-z0-9])(?:[sprw]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|npm_|pypi-|hf_|AIza)[\w-]{12,}",
    r"(?<![A-Za-z0-9])(?:SG\.|ya29\.|eyJ[\w-]{8,}\.)[\w.-]{12,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"(?<=hooks\.slack\.com/)[\w/]+|(?<=/api/webhooks/)[\w/-]+",
    r"(?<=://)[^\s/:@]{0,200}:[^\s/]{1,200}(?=@)",
    r"[A-Za-z0-9+/=]{2000,}",
)
_KNOWN_BY_WHAT_PRECEDES = (
    rf"""{_NAME}[\w-]{{0,30}}\\?["']?(?:,\s*\\?"value\\?")?[ \t]*(?:[:=>]|\bis\b)[ \t]*(?:(?:bearer|basic) )?""",
    rf"--[\w-]{{0,30}}?{_NAME} |(?<![\w-])password ",
    r"\b(?:bearer|basic) (?=[\w+/=.-]{16})",
    r"\bcurl\b[^\n]{0,300}? (?:-u|--user) ?|\b(?:sshpass|mysql\w*)\b[^\n]{0,200}? -p ?",
)
_SHAPED = re.compile("|".join(_KNOWN_BY_SHAPE))
_INTRODUCED = re.compile(rf"(?i)({'|'.join(_KNOWN_BY_WHAT_PRECEDES)})({_VALUE})")
SECRET_NAME = re.compile(rf"(?i){_NAME}")
SECRET_FLAG = re.compile(rf"(?i)--[\w-]{{0,30}}?{_NAME}")


def without_secrets(text: str, mask: Callable[[str], str]) -> str:
    text = _SHAPED.sub(lambda match: mask(match[0]), text)
    return _INTRODUCED.sub(lambda match: match[1] + mask(match[2]), text)
