"""Redacts a session's tables so that rules describe private text, as in "a message of 45 characters"."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from forensics.judging.judge import warehouse_for
from forensics.judging.rule import Rule
from forensics.model.events import SHORT_TEXT
from forensics.query.tables import StoredLog, logs_in, warehouses_of
from forensics.redaction.disclosure import Disclosure
from forensics.redaction.redactor import STAND_IN, Redactor
from forensics.redaction.tables import redact_tables
from forensics.scanning.scan import Scan
from forensics.store.connection import load_frame
from forensics.store.warehouse import Warehouse
from forensics.support.resources import QUERIES

_MATCHES_NOTHING = r"\b\B"


@contextmanager
def described_tables(
    scan: Scan, rule: Rule, session_id: str, disclosure: Disclosure
) -> Iterator[tuple[Warehouse, list[StoredLog]]]:
    """With the macros of `queries/described.sql`, and the logs that the tables were read from."""
    for private in warehouses_of(scan, [session_id]):
        originals, logs = private.frames(), logs_in(private, scan)
    frames = redact_tables(disclosure, originals)
    frames["events"] = frames["events"].with_columns(stored_row=pl.lit(None, pl.String))
    lengths = _lengths(originals["events"].sort("event_id"), frames["events"].sort("event_id"))
    with warehouse_for([rule], frames) as warehouse:
        stand_in = STAND_IN.pattern if isinstance(disclosure, Redactor) else _MATCHES_NOTHING
        load_frame(warehouse.connection, "text_lengths", lengths)
        warehouse.set_variable("stand_in", "$1", stand_in)
        warehouse.set_variable("lengths", "(SELECT map(list(text), list(length)) FROM text_lengths)")
        warehouse.connection.execute((QUERIES / "described.sql").read_text(encoding="utf-8"))
        yield warehouse, logs


def _lengths(originals: pl.DataFrame, redacted: pl.DataFrame) -> pl.DataFrame:
    """By redacted text. The tables cut a long text short unless it is a message, so its length is unknown."""
    lengths = originals.select(pl.coalesce("full_text", "text").str.len_chars()).to_series()
    is_whole = pl.col("kind").str.starts_with("message_") | (pl.col("length") < SHORT_TEXT)
    texts = redacted.with_columns(length=lengths).filter(is_whole).drop_nulls("text").group_by("text")
    return texts.agg(pl.max("length"))
