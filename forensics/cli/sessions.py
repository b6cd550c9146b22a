import re
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from forensics.cli import common
from forensics.cli.common import TextOrJson, option
from forensics.cli.output import emit
from forensics.cli.request import SETTINGS, Request, with_request
from forensics.errors import ForensicsError
from forensics.model.results import public_fields
from forensics.support.ci_jobs import safe_if_in_a_job
from forensics.support.text import counted

if TYPE_CHECKING:
    from forensics.scanning.scan import Scan
    from forensics.story.listing import Search

_LISTED_AS_TEXT = 20
_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}


@with_request("paths", "project", "since", "until", *SETTINGS, "no_cache")
def sessions(
    request: Request,
    grep: Annotated[
        list[str] | None,
        option("--grep", metavar="WORD", help="Only sessions in which this was said or run. Repeat it for several."),
    ] = None,
    wrote: Annotated[
        str | None, option("--wrote", metavar="FILE", help="Only sessions that changed a path that ends in this.")
    ] = None,
    tests: Annotated[
        list[str] | None,
        option("--tests", metavar="STATE", help="By their tests: passed, failed, stale, unknown or never-run."),
    ] = None,
    by: Annotated[
        Literal["person", "script", "anyone"] | None,
        option("--by", help="Who ran them. A plain list that is too long leaves scripts out."),
    ] = None,
    min_minutes: Annotated[float, option("--min-minutes", metavar="N", help="Only those at least this long.")] = 0,
    min_tokens: Annotated[
        str, option("--min-tokens", metavar="N", help="Only those that used this many, as in 500k or 10M.")
    ] = "0",
    sort: Annotated[
        Literal["newest", "length", "tokens", "tests"], option("--sort", help="What comes first. Default: newest.")
    ] = "newest",
    limit: Annotated[
        int | None, option("--limit", metavar="N", help="List this many; 0 for all. Default: 20 as text, all as JSON.")
    ] = None,
    format: TextOrJson = "text",
) -> None:
    """List the sessions with their length, tokens and the state of their tests, or search them.

    \b
    forensics sessions --since yesterday --project api
    forensics sessions --tests failed --tests stale
    forensics sessions --wrote src/basket.py
    forensics sessions --grep "git push" --grep release
    """
    from forensics.story.listing import Search, list_sessions

    search = Search(grep or (), wrote, tests or (), by or "anyone", min_minutes, _token_count(min_tokens), sort)
    scan = request.scan()
    if format == "text":
        _print(request, scan, search, _LISTED_AS_TEXT if limit is None else limit, may_hide_scripts=by is None)
        return
    from forensics.output.data import to_json

    entries, _ = list_sessions(scan, search, limit or 0)
    common.warn_of_problems(scan, [entry.session_id for entry in entries])
    emit(to_json(public_fields(entries), indent=True))


def _token_count(typed: str) -> int:
    """In any form that the list prints."""
    if not (match := re.fullmatch(r"(\d{1,18}(?:\.\d+)?)([kmb]?)\+?", typed.replace(",", "").strip().lower())):
        raise ForensicsError(f"--min-tokens takes a number such as 20000, 500k or 1.5M, and not {typed!r}.")
    return round(float(match[1]) * _MULTIPLES[match[2]])


def _print(request: Request, scan: "Scan", search: "Search", limit: int, may_hide_scripts: bool) -> None:
    from forensics.output.terminal.session_list import print_sessions
    from forensics.story.listing import Search, list_sessions

    remark, scripts = "", sum(session.attended is False for session in scan.sessions)
    if may_hide_scripts and search == Search() and 0 < limit < len(scan.sessions) and 0 < scripts < len(scan.sessions):
        search, remark = (
            Search(by="person"),
            f"Left out: {counted(scripts, 'run')} by a script; --by script lists them.",
        )
    entries, total = list_sessions(scan, search, limit)
    if not entries and len(words := " ".join(search.grep).split()) > len(search.grep):
        entries, total = list_sessions(scan, apart := replace(search, grep=words), limit)
        if entries:
            search, remark = apart, "No session has those words together. These have each of them somewhere."
    common.warn_of_problems(scan, [entry.session_id for entry in entries])
    terminal = common.terminal_for(scan)
    print_sessions(terminal, safe_if_in_a_job(entries), total, search, remark)
    if entries:
        first = entries[0].session_id
        words = ["show", terminal.names.session(first), *(["--grep", search.grep[0]] if search.grep else [])]
        request.hints(scan).offer(terminal, "To read one", words, first)
