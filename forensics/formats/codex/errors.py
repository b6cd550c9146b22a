"""Reads Codex's errors. Its rollouts and its app server differ only in the case of the keys."""

from forensics.formats.shared.errors import add_api_error
from forensics.model.events import SHORT_TEXT, Log
from forensics.model.places import Place
from forensics.model.values import Json, mapping, number, string

OUT_OF_RETRIES = "exceeded retry limit"
_CAUSES = {
    "usagelimitexceeded": "limit",
    "ratelimitexceeded": "limit",
    "sessionbudgetexceeded": "limit",
    "modelnotfound": "request",
    "unauthorized": "login",
    "contextwindowexceeded": "request",
    "badrequest": "request",
    "serveroverloaded": "server",
    "internalservererror": "server",
    "httpconnectionfailed": "network",
    "responsestreamconnectionfailed": "network",
    "responsestreamdisconnected": "network",
}


def add_error(log: Log, place: Place, turn_id: str | None, error: Json) -> None:
    text, info = string(error.get("message")) or "", error.get("codex_error_info") or error.get("codexErrorInfo")
    # The kind of error is a word, or the only key of an object that holds its details.
    kind, details = next(iter(mapping(info).items()), (string(info) or "", None))
    kind, details = kind.replace("_", "").lower(), mapping(details)
    if kind == "responsetoomanyfailedattempts" or text.startswith(OUT_OF_RETRIES):
        log.add(place, "api_retry", status="last", text=text[:SHORT_TEXT])
    status = number(details.get("http_status_code") or details.get("httpStatusCode"))
    add_api_error(log, place, turn_id, text, status, "limit" if "spendlimit" in kind else _CAUSES.get(kind))
