"""Names the cause of an API error from its status and its words, which providers share more or less."""

import re
from collections.abc import Iterable

from forensics.model.events import SHORT_TEXT, Event, Log
from forensics.model.places import Place
from forensics.model.values import digest

OUT_OF_MONEY = (
    *("Key limit exceeded", "usage limit", "spend limit", "spending limit", "quota", "billing hard limit"),
    *("credit balance", "Insufficient credits", "Insufficient Balance", "account balance", "budget has been exceeded"),
    *("额度", "余额"),  # quota and balance, in the words of Chinese providers
)
"""Providers report these under the status of a bad login or a bad request."""
NO_SUCH_MODEL = ("model_not_found", "model_not_supported")
"""Relays report these under the status of a server error."""
OWN_FAILURES = ("internal error", "Internal network", "Internal server", "Provider returned error")
"""Relays report these under the status of a bad request."""
OVERLOADED = ("overloaded",)
"""Providers report this under the status of a rate limit."""
CREDENTIALS = ("authentication", "Unauthorized", "credential", "API key", "api_key", "api-key", "token", "令牌")
"""Relays give status 401 to much else, so it is a login error only with one of these words. The last is token."""
TOO_LONG = (
    *("prompt is too long", "context length", "context window", "context_window_exceeded", "input length"),
    *("maximum content length", "context limit"),
)
PHRASES_BY_CAUSE = {
    "limit": ("usage limit", "rate limit", "rate_limit", "Request rate", "Too Many Requests", "quota"),
    "login": ("access token", "Unauthorized", "authentication", "API key", "OAuth token"),
    "network": (
        *("Connection error", "Unable to connect", "socket", "ECONNRESET", "ENOTFOUND", "fetch failed"),
        *("stream disconnected", "Stream idle timeout", "timed out", "connection lost", "network_error"),
    ),
    "server": ("Overloaded", "Internal server", "high demand"),
    "request": ("inappropriate content",),
}
_CAUSE_BY_STATUS = {400: "request", 413: "request", 401: "login", 402: "limit", 429: "limit"}
_ADDRESS = re.compile(r"https?://\S+")
_REQUEST_ID = re.compile(r"req_\w+")


def add_api_error(
    log: Log, place: Place, id: str | None, text: str, http_status: float | None = None, cause: str | None = None
) -> Event:
    """`cause` is given where the program's own fields or phrases say it."""
    words, status = _ADDRESS.sub("", text).lower(), int(http_status or 0)
    is_too_long = cause in (None, "request") and status in (0, 400, 413) and _says(words, TOO_LONG)
    error = log.add(
        place,
        "api_error",
        id or f"record-{place.seq}",
        status="request" if is_too_long else cause or _cause(words, status),
        text=text[:SHORT_TEXT],
        digest=digest(_REQUEST_ID.sub("", text)),
        amount=http_status,
    )
    error.detail = "too_long" if is_too_long else None
    return error


def _says(text: str, phrases: Iterable[str]) -> bool:
    return any(phrase.lower() in text for phrase in phrases)


def _cause(text: str, http_status: int) -> str | None:
    if http_status in (0, 400, 401, 403) and _says(text, OUT_OF_MONEY):
        return "limit"
    if _says(text, NO_SUCH_MODEL) or (http_status == 401 and not _says(text, CREDENTIALS)):
        return None
    if (http_status == 400 and _says(text, OWN_FAILURES)) or (http_status == 429 and _says(text, OVERLOADED)):
        return "server"
    if cause := "server" if http_status >= 500 else _CAUSE_BY_STATUS.get(http_status):
        return cause
    return next((cause for cause, phrases in PHRASES_BY_CAUSE.items() if _says(text, phrases)), None)
