"""Logs that have no reader, and that could pass for a known format or for no log at all."""

from collections.abc import Iterable

from forensics.model.values import Json, mapping


def unsupported_program(records: Iterable[Json]) -> str | None:
    """The program that wrote these opening records, in words, if they show that no reader is meant for them."""
    return next(filter(None, map(_writer_of, records)), None)


def _writer_of(record: Json) -> str | None:
    kind, message = record.get("type"), mapping(record.get("message"))
    if kind == "session_start" and "id" in record and ("title" in record or "owner" in record):
        return "Factory Droid"
    if kind == "session.start" and "copilotVersion" in mapping(record.get("data")):
        return "GitHub Copilot CLI"
    if "parentUuid" in record and "parts" in message and "content" not in message:
        return "Qwen Code"
    if record == {"record_type": "state"}:
        return "an early release of Codex"
    return None
