"""Typed access to untrusted JSON: a field of the wrong type costs that field and nothing else."""

import re
import zlib
from datetime import UTC, datetime, timedelta
from typing import Any

import orjson

from forensics.support.times import EPOCH

Json = dict[str, Any]

EMPTY: Json = {}
_MILLISECOND = timedelta(milliseconds=1)
_LATEST_MILLISECOND = 253_402_300_799_000
_ESCAPE = re.compile(r"\\(?:ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(ud[89a-f][0-9a-f]{2})|\\)", re.IGNORECASE)
_HOLDS_AN_OBJECT = re.compile(r'\A\s*\{|\{"|":')
_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})")


def string(value: object) -> str | None:
    return value if type(value) is str and value else None


def mapping(value: object) -> Json:
    return value if type(value) is dict else EMPTY


def sequence(value: object) -> list[Any]:
    return value if type(value) is list else []


def mappings(value: object) -> list[Json]:
    return [item for item in value if type(item) is dict] if type(value) is list else []


def number(value: object) -> float | None:
    return value if (type(value) is int or type(value) is float) and -1e15 < value < 1e15 else None


def identifier(value: object) -> str | None:
    """Request ids are strings for some hosts and integers for others, which a rewritten file may spell `3.0`."""
    if type(value) is int or (type(value) is float and value.is_integer()):
        return str(int(value))
    return string(value)


def embedded(value: object) -> Json:
    """An object that may have been stored as a JSON string. `is_torn_json` tells a failure from an absence."""
    if type(value) is str and value.lstrip()[:1] == "{":
        try:
            return mapping(orjson.loads(without_lone_surrogates(value)))
        except ValueError:
            return EMPTY
    return mapping(value)


def is_torn_json(value: object) -> bool:
    return type(value) is str and _HOLDS_AN_OBJECT.search(value) is not None and embedded(value) is EMPTY


def without_lone_surrogates(json_text: str) -> str:
    """JavaScript writes half an emoji as an escape, which is valid JSON and no valid Unicode."""
    if "\\ud" not in json_text and "\\uD" not in json_text:
        return json_text
    return _ESCAPE.sub(lambda match: "\\ufffd" if match[1] else match[0], json_text)


def moment(value: object) -> int | None:
    """Milliseconds since 1970, from ISO 8601 text or from a count of seconds or milliseconds."""
    if type(value) is str:
        try:
            parsed = datetime.fromisoformat(value)
            count = ((parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)) - EPOCH) // _MILLISECOND
        except (ValueError, OverflowError):
            return None
    elif (numeric := number(value)) and numeric > 1e9:
        count = round(numeric if numeric > 1e11 else numeric * 1000)
    else:
        return None
    return count if 0 <= count <= _LATEST_MILLISECOND else None


def prose(content: object) -> str:
    """The text of a value that is either a string or a list of blocks."""
    if type(content) is str:
        return content
    return "\n".join([block["text"] for block in mappings(content) if type(block.get("text")) is str])


def digest(value: object) -> int:
    """A cheap fingerprint for testing two values for equality: their length and CRC-32."""
    if type(value) is str:
        data = value.encode()
    else:
        try:
            data = orjson.dumps(value)
        except TypeError:  # nested deeper than orjson writes
            data = b"%d" % id(value)
    return len(data) << 32 | zlib.crc32(data)


def release(version: str | None) -> tuple[int, ...]:
    """A version as numbers that can be compared; empty when it is unknown."""
    match = _VERSION.match(version or "")
    return tuple(map(int, match.groups())) if match else ()


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
