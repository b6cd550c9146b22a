from typing import Annotated, Literal

import typer

from forensics.cli import common
from forensics.cli.common import option
from forensics.cli.output import console, emit
from forensics.cli.request import SESSION_FILTERS, SETTINGS, Request, with_request
from forensics.errors import ForensicsError


@with_request("paths", "select", *SESSION_FILTERS, *SETTINGS, "no_cache", "jobs")
def sql(
    request: Request,
    query: Annotated[str | None, typer.Argument(metavar="[QUERY]", help="SQL, or the name of a saved query.")] = None,
    format: Annotated[Literal["table", "csv", "json"], option("--format", help="Default: table.")] = "table",
) -> None:
    """Query the logs, or exports, with DuckDB's SQL. With no query, list the saved queries and the tables.

    \b
    forensics sql slow-tools
    forensics sql "SELECT tool, count(*) FROM tool_calls GROUP BY ALL" sample_logs
    forensics sql causes team/ana team/bo
    """
    from forensics.output import rows
    from forensics.query import sql as queries
    from forensics.query.export import exports_among

    if query is None:
        from forensics.output.terminal.query_table import print_catalogue

        print_catalogue(console())
        return
    text = queries.resolve(query)
    source: queries.Queried = exports_among(request.paths)
    if source and any(request.given[name] for name in ("select", *SESSION_FILTERS)):
        raise ForensicsError("An export is queried whole. Filter it in the query.")
    if source is None and (request.paths or queries.needs_logs(text)):
        source = request.scan(hides_dismissed=False)
        common.warn_of_problems(source)
    with queries.query(source, text) as relation:
        if relation is not None and format == "table":
            from forensics.output.terminal.query_table import print_table  # late: rich is slow to import

            print_table(console(), relation)
        elif relation is not None:
            for chunk in rows.as_csv(relation) if format == "csv" else rows.as_json(relation):
                emit(chunk)
