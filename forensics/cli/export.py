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
    redact: Annotated[
        bool, option("--redact", help="Replace all private text, so that it can be handed over.")
    ] = False,
    owner: Annotated[str | None, option("--owner", metavar="NAME", help="Name whose logs these are.")] = None,
) -> None:
    """Write every table and view, and the findings, as Parquet.

    \b
    forensics export ~/.claude/projects --out tables
    forensics export --redact --owner ana --out team/ana
    """
    from forensics.query.export import is_export, owned_by, write_export
    from forensics.redaction.export import redacted_frames

    scan = request.scan(hides_dismissed=False)
    common.warn_of_problems(scan)
    scan, replaces = owned_by(scan, owner) if owner else scan, is_export(out)
    written = write_export(redacted_frames(scan, names_the_owner=bool(owner)) if redact else scan, out)
    emit("".join(f"{path}\n" for path in written))
    if replaces:
        note(f"Replaced the export in {out}. To keep an earlier one, choose another folder.")
