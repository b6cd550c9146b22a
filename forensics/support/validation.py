"""Checks a TOML table against a dataclass."""

import dataclasses
import re
from collections.abc import Collection, Mapping
from typing import TypeVar

import msgspec

T = TypeVar("T")

# msgspec speaks of JSON's types, and the user wrote TOML.
_TYPE_NAMES = {"array": "a list", "object": "a table", "str": "a string", "bool": "true or false"}


def checked(table: Mapping[str, object], shape: type[T], given: Mapping[str, object] | None = None) -> T:
    """Raises ValueError with the cause. `given` are the fields that are not the user's to set."""
    known = [field.name for field in dataclasses.fields(shape) if field.name not in (given or ())]  # type: ignore[arg-type]
    refuse_unknown_keys(table, known)
    try:
        return msgspec.convert({**table, **(given or {})}, shape)
    except msgspec.ValidationError as error:
        cause, _, where = str(error).partition(" - at ")
        cause = re.sub(r"`(\w+)(?: \| null)?`", lambda match: _TYPE_NAMES.get(match[1], match[0]), cause)
        raise ValueError(": ".join(filter(None, [where.replace("$.", ""), cause[0].lower() + cause[1:]]))) from None


def refuse_unknown_keys(table: Mapping[str, object], known: Collection[str]) -> None:
    if unknown := [key for key in table if key not in known]:
        raise ValueError(f"unknown key {unknown[0]!r}; the keys are {', '.join(known)}")
