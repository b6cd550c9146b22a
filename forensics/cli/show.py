from dataclasses import replace
from typing import Annotated

import typer

from forensics.cli import common
from forensics.cli.common import TextOrJson, option
from forensics.cli.output import emit, paged_console
from forensics.cli.request import SETTINGS, Request, refuse_a_path_as_id, with_request
from forensics.errors import ForensicsError
from forensics.model.results import public_fields
from forensics.support.ci_jobs import safe_if_in_a_job


@with_request("paths", "project", *SETTINGS, "no_cache")
def show(
    request: Request,
    id: Annotated[str, typer.Argument(metavar="ID", help="`last`, or the start of a session's or a finding's id.")],
    around: Annotated[
        str | None, option("--around", metavar="WHEN", help="Only what happened near then, as in 14:05.")
    ] = None,
    grep: Annotated[str | None, option("--grep", metavar="WORD", help="Only the lines that have this in them.")] = None,
    full: Annotated[bool, option("--full", help="Fold and shorten nothing, and list every changed file.")] = False,
    recap: Annotated[bool, option("--recap", help="Only the recap: changes, tests, time and tokens.")] = False,
    format: TextOrJson = "text",
) -> None:
    """Tell a session as a story that ends with a recap, or what went on around a finding.

    \b
    forensics show last
    forensics show last --recap
    forensics show last --around 14:05
    forensics show 3f9a1c2b ~/.claude/projects
    """
    from forensics.output.data import to_json
    from forensics.scanning.scan import workings_of
    from forensics.story.show import scan_with_id, tell

    if recap and (around or grep):
        raise ForensicsError("--recap is of the whole session, so it cannot be used with --around or --grep.")
    refuse_a_path_as_id(id, "show")
    scan = scan_with_id(request.scan(focus=id), id)
    story = safe_if_in_a_job(tell(scan, id, around, grep, full))
    common.warn_of_problems(scan, [story.session.session_id])
    if format == "json":
        emit(to_json(public_fields(replace(story, lines=[]) if recap else story), indent=True))
        return
    from forensics.output.terminal.recap_text import print_recap
    from forensics.output.terminal.story_text import print_heading, print_story

    with paged_console() as console:
        terminal = common.terminal_for(scan, console)
        print_heading(terminal, story)
        if recap:
            if story.remark:
                terminal.paragraph(story.remark, style="yellow")
            print_recap(terminal, story.recap, story.findings, story.findings_dismissed, full)
            return
        print_story(terminal, story, workings_of(scan).rules, grep, full)
        if not (story.finding or around or grep):
            terminal.line()
            print_recap(terminal, story.recap, story.findings, story.findings_dismissed, full)
        if story.finding:
            terminal.line()
            request.hints(scan).offer_evidence(terminal, story.finding)
