"""For `--keep-text`: prose stays, and what looks like a secret or a home folder is masked. This can miss."""

import re
from typing import Any

from forensics.model.values import Json
from forensics.redaction.disclosure import Origin
from forensics.redaction.stand_ins import DEEPEST, StandIns
from forensics.support.secrets import SECRET_FLAG, SECRET_NAME, without_secrets

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}\.[\w.-]{2,200}")
_VERSION = re.compile(r"\d[0-9A-Za-z.+-]{0,40}")
_HOME = re.compile(
    r"""(?i)(?:[a-z]:)?(?:(?:/|\\{1,2})(?:home|users)(?:/|\\{1,2})[^/\\\s"':]+|/root\b)|-(?:home|users)-[^-/\\\s"']+"""
)


class Masker:
    hides = True

    def __init__(self) -> None:
        self._stand_ins = StandIns()

    def path(self, path: str) -> str:
        return self._stand_ins.path(path)

    def version(self, version: str | None) -> str | None:
        """A bug report puts it into a command, so it stops at the first character that no version has."""
        match = _VERSION.match(self.text(version or ""))
        return match[0] if match else None

    def record(self, record: Json, frame_path: tuple[str, ...] = ()) -> Json:
        masked: Json = self._masked(record, 0)
        return masked

    def word(self, text: str) -> str:
        return self.text(text)

    def prefix(self, prefix: str) -> str:
        return self.text(prefix)

    def text(self, text: str, origin: Origin = Origin.PROSE) -> str:
        text = _EMAIL.sub(lambda match: self._hidden(match[0]), without_secrets(text, self._hidden))
        return _HOME.sub("~", text)

    def _hidden(self, secret: object) -> str:
        return f"masked-{self._stand_ins.number(secret):05d}"

    def _masked(self, value: Any, depth: int, is_named_a_secret: object = False) -> Any:
        if is_named_a_secret and type(value) in (str, int, float):
            return self._hidden(value)
        if isinstance(value, dict | list) and depth > DEEPEST:
            return "too deep"
        if isinstance(value, dict):
            names = {key: str(value.get("name")) if key == "value" else key for key in value}
            return {
                self.text(key): self._masked(item, depth + 1, SECRET_NAME.search(names[key]))
                for key, item in value.items()
            }
        if isinstance(value, list):
            flags = [isinstance(item, str) and SECRET_FLAG.fullmatch(item) for item in [None, *value]]
            return [self._masked(item, depth + 1, flag) for item, flag in zip(value, flags, strict=False)]
        return self.text(value) if isinstance(value, str) else value
