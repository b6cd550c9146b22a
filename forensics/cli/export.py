from pathlib import Path
from typing import Annotated

from forensics.cli import common
from forensics.cli.common import option
from forensics.cli.output import emit, note
from forensics.cli.request import SESSION_FILTERS, SETTINGS, Request, with_request


@with_request("paths", "select", *SESSION_FILTERS, *SETTINGS, "no_cache", "jobs")
def export(
    request: Request,
    out: Annotated[Path, option("--out", metavar="DIR", help="The folder for the Parquet files.")],
) -> None:
    """Write every table and view, and the findings, as Parquet.

    \b
    forensics export ~/.claude/projects --out tables
    """
    from forensics.query.export import export_among, write_export

    scan = request.scan(hides_dismissed=False)
    common.warn_of_problems(scan)
    replaces = export_among([str(out)])
    emit("".join(f"{path}\n" for path in write_export(scan, out)))
    if replaces:
        note(f"Replaced the export in {out}. To keep an earlier one, choose another folder.")
