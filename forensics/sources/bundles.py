"""Evidence bundles among a scan's inputs."""

import re
from collections.abc import Collection

CHECKSUMS = "SHA256SUMS"
EXCERPTS = "excerpt"

_NUMBERED = re.compile(rb"(?:\b|(?<=\\[nt]))(text|id|value)-(?=\d{5})")
_NUMBERED_UUID = re.compile(rb"(?<=\d{8}-0000-4000-8000-)0{12}")


def is_bundle(names: Collection[str]) -> bool:
    """`names` are the entries of a folder."""
    return all(name in names for name in ("manifest.json", CHECKSUMS, "issue.md"))


def renumbered(excerpt: bytes, bundle_number: int) -> bytes:
    """Every bundle numbers its stand-ins from 1. Unless they are moved apart, different sessions share their ids."""
    digits = b"%012d" % (bundle_number % 10**12)
    return _NUMBERED.sub(rb"\g<1>-" + digits[-6:], _NUMBERED_UUID.sub(digits, excerpt))
