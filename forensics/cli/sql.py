from typing import Annotated, Literal

import typer

from forensics.cli import common
from forensics.cli.common import option
from forensics.cli.output import console, emit
from forensics.errors import ForensicsError


def sql(
    query: Annotated[str | None, typer.Argument(metavar="[QUERY]", help="SQL, or the name of a saved query.")] = None,
    paths: common.Paths = None,
    format: Annotated[Literal["table", "csv", "json"], option("--format", help="Default: table.")] = "table",
    select: common.Select = None,
    since: common.Since = None,
    until: common.Until = None,
    project: common.Project = None,
    session: common.SessionId = None,
    rules: common.RuleFolders = None,
    settings: common.Settings = None,
    config_file: common.ConfigFile = None,
    no_cache: common.NoCache = False,
    jobs: common.Jobs = None,
) -> None:
    """Query the logs, or an export, with DuckDB's SQL. With no query, list the saved queries and the tables.

    \b
    forensics sql slow-tools
    forensics sql "SELECT tool, count(*) FROM tool_calls GROUP BY ALL" sample_logs
    """
    from forensics.output import rows
    from forensics.query import sql as queries
    from forensics.query.export import export_among

    if query is None:
        rows.print_catalogue(console())
        return
    text = queries.resolve(query)
    options = common.configured(
        config_file,
        rules,
        settings,
        select=select,
        since=since,
        until=until,
        project=project,
        session=session,
        no_cache=no_cache,
        jobs=jobs,
    )
    source: queries.Queried = export_among(paths or ())
    if source and (select or since or until or project or session):
        raise ForensicsError("An export is queried whole. Filter it in the query.")
    if source is None and (paths or queries.needs_logs(text)):
        source = common.scanned(paths, options)
        common.warn_of_problems(source)
    with queries.query(source, text) as relation:
        if relation is not None and format == "table":
            rows.print_table(console(), relation)
        elif relation is not None:
            for chunk in rows.as_csv(relation) if format == "csv" else rows.as_json(relation):
                emit(chunk)
