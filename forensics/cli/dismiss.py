from typing import Annotated

import typer

from forensics.cli import common
from forensics.cli.common import TextOrJson, option
from forensics.cli.output import emit, note
from forensics.cli.request import SETTINGS, Request, with_request
from forensics.errors import ForensicsError
from forensics.support.text import printable

_WHAT = "The starts of findings' ids. Then files or folders, if the findings are not in the usual ones."


@with_request(*SETTINGS)
def dismiss(
    request: Request,
    words: Annotated[list[str] | None, typer.Argument(metavar="[ID]... [PATH]...", help=_WHAT)] = None,
    undoes: Annotated[bool, option("--undo", help="Show these findings again.")] = False,
    lists: Annotated[bool, option("--list", help="List what is dismissed.")] = False,
    format: TextOrJson = "text",
) -> None:
    """Hide findings from yourself, in every folder, until they get worse. --fail-on still counts them.

    \b
    forensics dismiss 3f9a1c2b
    forensics dismiss --list
    forensics dismiss --undo 3f9a1c2b
    """
    from forensics.output.data import to_json
    from forensics.scanning import dismissals
    from forensics.story.show import named_by

    ids, request.paths = common.ids_and_paths(words or [])
    if lists == bool(ids) or (lists and undoes):
        raise ForensicsError("Give either the ids of findings, which `forensics scan` prints, or --list.")
    if lists:
        entries = dismissals.standing()
    elif undoes:
        known = {id: entry for entry in dismissals.standing() for id in entry.ids}
        named = (common.only_id(id.lower(), known, "dismissed finding", "forensics dismiss --list") for id in ids)
        entries = list(dict.fromkeys(known[id] for id in named))
        dismissals.undo(entries)
    else:
        scan = request.scan(hides_dismissed=False)
        findings = {id: named_by(scan, id)[1] for id in ids}
        if sessions := [id for id, finding in findings.items() if not finding]:
            raise ForensicsError(f"{sessions[0]} is a session. `forensics show {sessions[0]}` has its findings' ids.")
        entries = dismissals.dismiss(filter(None, findings.values()))

    if format == "json":
        emit(to_json([entry._asdict() | {"ids": sorted(entry.ids)} for entry in entries], indent=True))
        return
    for entry in entries:
        start = f"{entry.date}  " if lists else "Restored " if undoes else "Dismissed "
        emit(printable(f"{start}{entry.id}  {entry.severity} {entry.rule}  {entry.confidence}") + "\n")
    if not entries:
        emit("Nothing is dismissed.\n")
    elif not (lists or undoes):
        note(f"A finding comes back if it gets worse. To undo: forensics dismiss --undo {' '.join(ids)}")
