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
CREDENTIALS = ("authentication", "Unauthorized", "credential", "API key", "api_key", "api-key", "token", "令牌")
"""Relays give status 401 to much else, so it is a login error only with one of these words. The last is token."""
PHRASES_BY_CAUSE = {
    "limit": ("usage limit", "rate limit", "rate_limit", "Request rate", "Too Many Requests", "quota"),
    "login": ("access token", "Unauthorized", "authentication", "API key", "OAuth token"),
    "network": (
        *("Connection error", "Unable to connect", "socket", "ECONNRESET", "ENOTFOUND", "fetch failed"),
        *("stream disconnected", "Stream idle timeout", "timed out"),
    ),
    "server": ("Overloaded", "Internal server", "high demand"),
}
_CAUSE_BY_STATUS = {400: "request", 413: "request", 401: "login", 402: "limit", 429: "limit"}
_ADDRESS = re.compile(r"https?://\S+")
_REQUEST_ID = re.compile(r"req_\w+")


def add_api_error(
    log: Log, place: Place, id: str | None, text: str, http_status: float | None = None, cause: str | None = None
) -> Event:
    """`cause` is given where the program's own fields or phrases say it."""
    return log.add(
        place,
        "api_error",
        id or f"record-{place.seq}",
        status=cause or _cause(_ADDRESS.sub("", text).lower(), int(http_status or 0)),
        text=text[:SHORT_TEXT],
        digest=digest(_REQUEST_ID.sub("", text)),
        amount=http_status,
    )


def _cause(text: str, http_status: int) -> str | None:
    def says(phrases: Iterable[str]) -> bool:
        return any(phrase.lower() in text for phrase in phrases)

    if http_status in (0, 400, 401, 403) and says(OUT_OF_MONEY):
        return "limit"
    if says(NO_SUCH_MODEL) or (http_status == 401 and not says(CREDENTIALS)):
        return None
    if http_status == 400 and says(OWN_FAILURES):
        return "server"
    if cause := "server" if http_status >= 500 else _CAUSE_BY_STATUS.get(http_status):
        return cause
    return next((cause for cause, phrases in PHRASES_BY_CAUSE.items() if says(phrases)), None)
