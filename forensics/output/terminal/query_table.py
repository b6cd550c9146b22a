"""The rows of a query as a table, and the list of what can be queried."""

from decimal import Decimal
from itertools import islice

from duckdb import DuckDBPyRelation
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from forensics.output.rows import plain, rows_in
from forensics.output.terminal.writer import Terminal
from forensics.store.schema import RESULT_TABLES, TABLES, public_views, queries
from forensics.support.ci_jobs import safe_if_in_a_job
from forensics.support.text import counted, printable, truncated

_ROWS_IN_A_TABLE = 200
_CHARACTERS_IN_A_CELL = 200
_SHORT_VALUE = 16
_WIDTH_OF_A_PIPE = 10_000


def print_catalogue(console: Console) -> None:
    terminal = Terminal(console)
    tables = {name: doc for name, (doc, _) in (RESULT_TABLES | TABLES).items()}
    for heading, docs in (
        ("Saved queries", {name: query.doc for name, query in queries("saved").items()}),
        ("Tables and views", tables | {name: view.doc for name, view in public_views().items()}),
    ):
        terminal.line((heading, "bold"))
        for name, doc in docs.items():
            terminal.line(f"  {name:20}", (doc, "dim"))
        terminal.line()
    terminal.line('For the columns of one: forensics sql "DESCRIBE messages"')


def print_table(console: Console, relation: DuckDBPyRelation) -> None:
    rows = list(islice(rows_in(relation), _ROWS_IN_A_TABLE + 1))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, name in enumerate(relation.columns):
        is_number = any(isinstance(row[position], int | float | Decimal) for row in rows)
        table.add_column(Text(printable(name)), justify="right" if is_number else "left", overflow="fold")
    for row in rows[:_ROWS_IN_A_TABLE]:
        table.add_row(*(Text(_cell(value)) for value in row))
    if not console.is_terminal:
        console.width = _WIDTH_OF_A_PIPE
    if sum(_least_width(name, [row[n] for row in rows]) + 3 for n, name in enumerate(relation.columns)) > console.width:
        table = _a_line_a_column(relation.columns, rows[:_ROWS_IN_A_TABLE])
    console.print(table)
    more = f"The first {_ROWS_IN_A_TABLE} rows. --format csv gives them all."
    console.print(more if len(rows) > _ROWS_IN_A_TABLE else counted(len(rows), "row"), style="dim")


def _least_width(name: str, values: list[object]) -> int:
    """At which a column breaks neither its name nor a short value."""
    return max(len(name), min(max((len(_cell(value)) for value in values), default=0), _SHORT_VALUE))


def _a_line_a_column(names: list[str], rows: list[tuple[object, ...]]) -> Table:
    table = Table.grid(Column(style="dim"), Column(overflow="fold"), padding=(0, 2))
    for row in rows:
        for name, value in zip(names, row, strict=True):
            table.add_row(Text(printable(name)), Text(_cell(value)))
        table.add_row()
    return table


def _cell(value: object) -> str:
    text = "" if value is None else printable(safe_if_in_a_job(str(plain(value))))
    return truncated(text, _CHARACTERS_IN_A_CELL)
