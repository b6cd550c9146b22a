from typing import Annotated

from forensics.cli import common
from forensics.cli.common import TextOrJson, option
from forensics.cli.output import emit
from forensics.cli.request import SETTINGS, Request, with_request
from forensics.model.results import public_fields
from forensics.support.ci_jobs import safe_if_in_a_job


@with_request("paths", "project", "since", "until", *SETTINGS, "no_cache")
def sessions(
    request: Request,
    grep: Annotated[
        str | None, option("--grep", metavar="WORD", help="Only sessions in which this was said or run, in any case.")
    ] = None,
    limit: Annotated[
        int | None, option("--limit", metavar="N", help="List this many; 0 for all. Default: 20 as text, all as JSON.")
    ] = None,
    format: TextOrJson = "text",
) -> None:
    """List the sessions, newest first, or search what was said and run in them.

    \b
    forensics sessions
    forensics sessions --since yesterday --project api
    forensics sessions --grep "git push"
    """
    from forensics.story.listing import list_sessions

    scan = request.scan()
    entries, total = list_sessions(scan, grep, limit if limit is not None else 20 if format == "text" else 0)
    common.warn_of_problems(scan, [entry.session_id for entry in entries])
    if format == "json":
        from forensics.output.data import to_json

        emit(to_json(public_fields(entries), indent=True))
        return
    from forensics.output.terminal.session_list import print_sessions

    terminal = common.terminal_for(scan)
    print_sessions(terminal, safe_if_in_a_job(entries), total, grep)
    if entries:
        newest = entries[0].session_id
        words = ["show", terminal.names.session(newest), *(["--grep", grep] if grep else [])]
        request.hints(scan).offer(terminal, "To read one", words, newest)
