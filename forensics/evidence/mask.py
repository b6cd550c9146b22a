"""For `--keep-text`: prose stays, and what looks like a secret or a home folder is masked. This can miss."""

import re
from typing import Any

from forensics.evidence.redact import DEEPEST, Redactor
from forensics.ingest.values import Json

_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|secret|token(?!s|_?(?:count|usage))|(?:api|access|private)[_-]?key"
    r"|credential|authorization|cookie)"
)
_SECRET = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)"
    r"|(?<![A-Za-z0-9])(?:[sprw]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|npm_|pypi-|hf_|AIza|ya29\.)[\w-]{12,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}"
    r"|(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
    r"|(?<=://)[^\s/:@]{0,200}:[^\s/@]{1,200}(?=@)"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}\.[\w.-]{2,200}"
)
_NAMED_SECRET = re.compile(
    rf"(?i)((?:{_SECRET_NAME}[\w-]{{0,30}}\\?[\"']?[ \t]*(?:[:=]|\bis\b)[ \t]*"
    rf"|--{_SECRET_NAME} |\b(?=(?:bearer|basic) [\w+/=.-]{{16}}))"
    r"(?:(?:bearer|basic) )?)(\\?\"[^\"\n]{1,500}\"|'[^'\n]{1,500}'|[^\s\"',;]+)"
)
_SECRET_KEY = re.compile(rf"(?i){_SECRET_NAME}")
_HOME = re.compile(
    r"(?i)(?:[a-z]:)?(?:(?:/|\\{1,2})(?:home|users)(?:/|\\{1,2})[^/\\\s\"':]+|/root\b)"
    r"|-(?:home|users)-[^-/\\\s\"']+"
)
_BLOB = re.compile(r"[A-Za-z0-9+/=]{2000,}")


class Masker(Redactor):
    def record(self, record: Json) -> Json:
        masked: Json = self._masked(record, 0)
        return masked

    def word(self, text: str) -> str:
        return self.text(text)

    def prefix(self, prefix: str) -> str:
        return self.text(prefix)

    def text(self, text: str) -> str:
        text = _BLOB.sub(lambda match: self._hidden(match[0]), text)
        text = _SECRET.sub(lambda match: self._hidden(match[0]), text)
        text = _NAMED_SECRET.sub(lambda match: match[1] + self._hidden(match[2]), text)
        return _HOME.sub("~", text)

    def _hidden(self, secret: str) -> str:
        return f"masked-{self._number(secret):05d}"

    def _masked(self, value: Any, depth: int) -> Any:
        if isinstance(value, dict | list) and depth > DEEPEST:
            return "too deep"
        if isinstance(value, dict):
            return {
                self.text(key): self._hidden(item)
                if isinstance(item, str) and _SECRET_KEY.search(key)
                else self._masked(item, depth + 1)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._masked(item, depth + 1) for item in value]
        return self.text(value) if isinstance(value, str) else value
