from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from forensics.cli.common import option
from forensics.cli.output import emit, note
from forensics.cli.request import SETTINGS, Request, refuse_a_path_as_id, with_request
from forensics.errors import ForensicsError
from forensics.model.results import is_known_as


@with_request("paths", *SETTINGS, "no_cache")
def evidence(
    request: Request,
    finding_id: Annotated[
        str,
        typer.Argument(metavar="FINDING_ID", help="A finding's id; or `last` or the id of a session with one."),
    ],
    out: Annotated[Path, option("--out", metavar="NAME.zip|DIR", help="A new zip, or a new or empty folder.")],
    keep_text: Annotated[bool, option("--keep-text", help="Keep text; mask secrets and home folders.")] = False,
    include_lines: Annotated[
        list[str] | None, option("--include-lines", metavar="[FILE:]A-B", help="Widen the excerpt to these lines.")
    ] = None,
    reproduction: Annotated[
        Path | None, option("--reproduction", metavar="DIR", help="Use the results of `forensics reproduce --out`.")
    ] = None,
) -> None:
    """Write a bug report and a redacted excerpt for a finding.

    \b
    forensics evidence 3f9a1c2b ~/.claude/projects --out evidence.zip
    """
    from forensics.api import write_evidence
    from forensics.bundle.packing import is_zip, issue_to_paste, require_unused
    from forensics.scanning.scan import run_scan, workings_of

    refuse_a_path_as_id(finding_id, "evidence")
    require_unused(out)
    # The finding is asked for by id, so no setting may hide it.
    scan = request.scan(
        select=(),
        ignore=(),
        min_severity="info",
        proven_only=False,
        suppress=(),
        focus=finding_id,
        hides_dismissed=False,
    )
    if len(scan.sessions) == 1 and (finding_id == "last" or scan.sessions[0].session_id.startswith(finding_id)):
        notable = [finding for finding in scan.findings if finding.severity != "info"] or scan.findings
        if not notable:
            raise ForensicsError(f"The session {scan.sessions[0].session_id} has no finding.")
        finding_id = notable[0].id if len(notable) == 1 else scan.sessions[0].session_id
    if not any(is_known_as(finding, finding_id) for finding in scan.findings):
        first = workings_of(scan)  # standard input cannot be read a second time
        scan = run_scan((), replace(first.options, select=["all"]), discovery=first.discovery)
    write_evidence(
        scan, finding_id, out, keep_text=keep_text, include_lines=include_lines or (), reproduction=reproduction
    )
    written = [out, issue_to_paste(out)] if is_zip(out) else sorted(out.rglob("*"))
    emit("".join(f"{path}\n" for path in written if path.is_file()))
    if keep_text:
        note(
            "Warning: the bundle holds your prompts, code and tool output. Masking can miss a secret, so read it first."
        )
    attachment = out if is_zip(out) else "a zip of the folder"
    note(f"Paste {issue_to_paste(out)} into the bug tracker's form, complete each FILL IN, and attach {attachment}.")
