"""The rows of a query, as CSV or JSON."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from itertools import islice

from duckdb import DuckDBPyRelation

from forensics.output.data import to_csv, to_json
from forensics.query.sql import with_distinct_names

_ROWS_AT_A_TIME = 10_000


def as_csv(relation: DuckDBPyRelation) -> Iterator[str]:
    yield to_csv([relation.columns])
    for rows in _chunks(relation):
        yield to_csv([to_json(cell).strip() if isinstance(cell, list | dict) else cell for cell in row] for row in rows)


def as_json(relation: DuckDBPyRelation) -> Iterator[str]:
    opening, relation = "[", with_distinct_names(relation)
    for rows in _chunks(relation):
        yield opening + ",".join(to_json(dict(zip(relation.columns, row, strict=True))) for row in rows)
        opening = ","
    yield "[]\n" if opening == "[" else "]\n"


def _chunks(relation: DuckDBPyRelation) -> Iterator[list[list[object]]]:
    remaining = rows_in(relation)
    while rows := list(islice(remaining, _ROWS_AT_A_TIME)):
        yield [list(map(plain, row)) for row in rows]


def rows_in(relation: DuckDBPyRelation) -> Iterator[tuple[object, ...]]:
    """Times with a zone are fetched as text, because DuckDB would need pytz to convert them."""
    zoned = ["WITH TIME ZONE" in str(kind) for kind in relation.types]
    if any(zoned):
        relation = relation.project(", ".join(f"#{n}" + "::VARCHAR" * cast for n, cast in enumerate(zoned, 1)))
    return iter(relation.iter_rows())


def plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds") + "Z"
    if isinstance(value, Decimal) or (isinstance(value, int) and abs(value) >= 1 << 63):
        return float(value) if isinstance(value, Decimal) else str(value)
    return value
