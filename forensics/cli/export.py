from pathlib import Path
from typing import Annotated

from forensics.cli import common
from forensics.cli.common import option
from forensics.cli.output import emit, note


def export(
    out: Annotated[Path, option("--out", metavar="DIR", help="The folder for the Parquet files.")],
    paths: common.Paths = None,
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
    """Write every table and view, and the findings, as Parquet.

    \b
    forensics export ~/.claude/projects --out tables
    """
    from forensics.query.export import export_among, write_export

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
    scan = common.scanned(paths, options)
    common.warn_of_problems(scan)
    replaces = export_among([str(out)])
    emit("".join(f"{path}\n" for path in write_export(scan, out)))
    if replaces:
        note(f"Replaced the export in {out}. To keep an earlier one, choose another folder.")
