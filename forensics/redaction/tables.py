"""Redacts the tables, so that rules and views give the same findings without any private word."""

from collections.abc import Callable
from functools import partial

import polars as pl

from forensics.model.results import Finding, anchor_of
from forensics.redaction.disclosure import Disclosure, Origin
from forensics.store.frames import Frames

# In these kinds of event the reader wrote the column, and not the log.
_READERS_TEXT = pl.col("kind").is_in(["message_stranded", "tool_started"])
_READERS_NAME = pl.col("kind").str.contains(
    "^(message_|turn_|task_|suspect_content|api_error|tool_result|tool_started|check_ran)"
)
# A message's priority is whatever its host wrote. Every other status is a reader's word.
_READERS_STATUS = ~pl.col("kind").is_in(["message_sent", "message_queued"]) | pl.col("status").is_in(
    ["now", "next", "later"]
)


def proof_key(finding: Finding, source_name: Callable[[str], str] = str) -> tuple[object, ...]:
    """Equal for a finding and the same one on redacted tables. `source_name` redacts paths, if those tables did."""
    anchors = map(anchor_of, finding.evidence)
    return finding.rule, *((source_name(anchor.source), anchor.seq, anchor.kind) for anchor in anchors)


def redact_tables(disclosure: Disclosure, frames: Frames) -> Frames:
    """The paths in `sources` are kept, because anchors are built on them. Whoever shows one redacts it."""
    logs, events = frames["logs"].sort("log_id"), frames["events"].sort("event_id")
    for column in ("session_id", "engine", "host", "entrypoint", "model", "agent"):
        logs = _replaced(logs, column, disclosure.word)
    logs = _replaced(_replaced(logs, "project", disclosure.path), "version", disclosure.version)
    for column in ("session_id", "id", "parent", "agent", "record_id", "logged_id"):
        events = _replaced(events, column, disclosure.word)
    events = _replaced(events, "name", disclosure.text, unless=_READERS_NAME)
    events = _replaced(events, "status", disclosure.word, unless=_READERS_STATUS)
    for origin in Origin:
        kinds = [kind for kind in events["kind"].unique() if origin_of(kind) is origin]
        is_other = _READERS_TEXT | ~pl.col("kind").is_in(kinds)
        events = _replaced(events, "text", partial(disclosure.text, origin=origin), unless=is_other)
    events = _replaced(events, "record_version", disclosure.version)
    events = _replaced(events, "stored_row", lambda row: "a stored row")
    return frames | {"logs": logs, "events": events.with_columns(full_text=pl.lit(None, pl.String))}


def origin_of(kind: str) -> Origin:
    """Of the text of an event of this kind."""
    if kind.startswith("api_") or kind in ("turn_ended", "task_ended", "chain_broken"):
        return Origin.ERROR
    return Origin.RESULT if kind in ("tool_result", "hook_failed") else Origin.PROSE


def _replaced(
    frame: pl.DataFrame, column: str, replace: Callable[[str], str | None], unless: pl.Expr | None = None
) -> pl.DataFrame:
    is_kept = pl.lit(False) if unless is None else unless
    private = frame.filter(~is_kept)[column].drop_nulls().unique(maintain_order=True).to_list()
    stand_ins = pl.Series([replace(value) for value in private], dtype=pl.String)
    replaced = pl.col(column).replace_strict(pl.Series(private, dtype=pl.String), stand_ins, default=None)
    return frame.with_columns(pl.when(is_kept).then(column).otherwise(replaced).alias(column))
