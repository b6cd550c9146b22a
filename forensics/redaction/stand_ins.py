"""Numbers for private values. Equal values get equal numbers, so that records still pair up.

A stand-in is a counter, never a hash: a short secret could be found from its hash by guessing.
"""

import hashlib

DEEPEST = 40
"""No redacted value is nested deeper than this."""
_LONGEST_KEY = 200


class StandIns:
    def __init__(self) -> None:
        self._numbers: dict[object, int] = {}
        self._paths: dict[str, str] = {}

    def number(self, value: object) -> int:
        is_short = type(value) is str and len(value) < _LONGEST_KEY
        key = value if is_short else hashlib.blake2b(ascii(value).encode(), digest_size=16).digest()
        return self._numbers.setdefault(key, len(self._numbers) + 1)

    def path(self, path: str) -> str:
        return self._paths.setdefault(path, f"path-{len(self._paths) + 1}")
