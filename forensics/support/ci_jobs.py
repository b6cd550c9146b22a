"""Makes output fit for a CI job, whose log is read by many people, and by a runner that obeys commands in it."""

import copy
import dataclasses
import os
import re
from typing import Any, TypeVar

T = TypeVar("T")

_SET_IN_A_JOB = ("CI", "GITHUB_ACTIONS", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION")
# GitHub obeys `##[name]` anywhere in a line and `::name::` at its start. Azure has `##vso[`, and TeamCity its own.
_INSIDE_A_COMMAND = re.compile(r"##(?=(?:vso|teamcity)?\[)|^[^\S\n]*:(?=:)", re.MULTILINE | re.IGNORECASE)


def is_in_a_job() -> bool:
    return any(os.environ.get(name, "").lower() not in ("", "0", "false") for name in _SET_IN_A_JOB)


def safe_if_in_a_job(value: T) -> T:
    return safe_for_a_job(value) if is_in_a_job() else value


def safe_for_a_job(value: T) -> T:
    """Masks the secrets and breaks the runner's commands in a text, or in every text that a result holds."""
    safe: T = _safe(value)
    return safe


def _safe(value: Any) -> Any:
    if isinstance(value, str):
        from forensics.support.secrets import without_secrets  # its patterns are slow to compile

        return _INSIDE_A_COMMAND.sub(r"\g<0> ", without_secrets(value, lambda _: "***"))
    if type(value) in (list, tuple):
        return type(value)(map(_safe, value))
    if isinstance(value, dict):
        return {_safe(key): _safe(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        value = copy.copy(value)
        vars(value).update({name: _safe(item) for name, item in vars(value).items() if not name.startswith("_")})
    return value
