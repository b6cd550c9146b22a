"""The public functions. Each raises `ForensicsError`, with a message for the user, when it cannot do its job."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from forensics.errors import ForensicsError
from forensics.judging.rule import Rule as Rule
from forensics.judging.rule import load_rules
from forensics.model.recap import Recap as Recap
from forensics.model.results import Finding, Session
from forensics.scanning.options import Options, Selection
from forensics.scanning.scan import Scan as Scan
from forensics.scanning.scan import run_scan
from forensics.scanning.settings import settle_options
from forensics.story.lines import Line as Line
from forensics.story.listing import Search, list_sessions
from forensics.story.listing import SessionEntry as SessionEntry
from forensics.story.show import Story as Story
from forensics.story.show import scan_with_id, tell
from forensics.support.files import write_file
from forensics.support.paths import PathLike, Paths, as_path, listed

if TYPE_CHECKING:
    import polars as pl


def scan(
    paths: Paths | None = None,
    *,
    select: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    min_severity: str | None = None,
    proven_only: bool | None = None,
    since: str | datetime | None = None,
    until: str | datetime | None = None,
    session: str | None = None,
    project: str | None = None,
    baseline: PathLike | None = None,
    require: Sequence[str] | None = None,
    rules: Paths = (),
    settings: Mapping[str, Mapping[str, float]] | None = None,
    config: PathLike | None = None,
    cache: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Scan:
    """The job of `forensics scan`. With `paths` left out, each program's usual folder is scanned.

    No settings file is read unless `config` names one.
    """
    options = settle_options(
        None if config is None else as_path(config),
        look_nearby=False,
        rules=listed(rules),
        settings=settings,
        select=select,
        ignore=ignore,
        require=require,
        min_severity=min_severity,
        proven_only=proven_only,
        since=since,
        until=until,
        session=session,
        project=project,
        baseline=None if baseline is None else as_path(baseline),
        cache=cache,
        jobs=jobs,
        scheduler=scheduler,
    )
    return run_scan(_paths_to_scan(paths), options)


def sessions(
    source: Scan | Paths | None = None,
    *,
    grep: str | Sequence[str] | None = None,
    wrote: PathLike | None = None,
    tests: str | Sequence[str] = (),
    by: str = "anyone",
    min_minutes: float = 0,
    min_tokens: int = 0,
    sort: str = "newest",
    project: str | None = None,
    since: str | datetime | None = None,
    until: str | datetime | None = None,
    limit: int = 0,
) -> list[SessionEntry]:
    """The job of `forensics sessions`, on a scan or on paths: newest first, and all of them unless `limit` is set."""
    selection = Selection(Options(project=project, since=since, until=until))
    whole = source if isinstance(source, Scan) else scan(source)
    narrowed = replace(whole, sessions=list(filter(selection.wants_session, whole.sessions)))
    file = None if wrote is None else str(as_path(wrote))
    search = Search(_several(grep or ()), file, _several(tests), by, min_minutes, min_tokens, sort)
    return list_sessions(narrowed, search, limit)[0]


def show(
    id: Finding | Session | str,
    source: Scan | Paths | None = None,
    *,
    around: str | datetime | None = None,
    grep: str | None = None,
    full: bool = False,
) -> Story:
    """The job of `forensics show`, on a scan or on paths. `id` may be `"last"`, or the start of an id."""
    id = id.id if isinstance(id, Finding) else id.session_id if isinstance(id, Session) else id
    scanned = source if isinstance(source, Scan) else run_scan(_paths_to_scan(source), Options(focus=id))
    return tell(scan_with_id(scanned, id), id, around, grep, full)


def rules(folders: Paths = ()) -> dict[str, Rule]:
    """The built-in rules and those in `folders`, by name."""
    known = load_rules(listed(folders))
    if own := [rule for rule in known.values() if not rule.is_built_in]:
        from forensics.judging.judge import try_rules

        try_rules(own)
    return known


def sql(query: str, source: Scan | Paths | None = None) -> "pl.DataFrame":
    """Run SQL, or a saved query by its name, over a scan, over paths, or over the folders of exports."""
    import polars as pl

    from forensics.query import sql as queries

    text = queries.resolve(query)
    with queries.query(_queried(source, queries.needs_logs(text)), text) as relation:
        return pl.DataFrame() if relation is None else queries.as_frame(relation)


def tables(source: Scan | Paths | None = None, names: Sequence[str] | None = None) -> "dict[str, pl.DataFrame]":
    """The documented tables and views, and the findings, as polars frames: all of them, or those named."""
    from forensics.query import sql as queries

    return queries.frames(_queried(source, needs_logs=True), _several(names or queries.table_names()))


def timeline(scan: Scan, subject: Finding | str) -> Any:
    """A plotly figure of a finding, or of the session whose id begins with `subject`."""
    from plotly.graph_objects import Figure

    from forensics.output.page.details import details
    from forensics.output.page.figure import as_figure
    from forensics.output.page.room import Room
    from forensics.redaction.disclosure import Unredacted

    findings = [subject] if isinstance(subject, Finding) else []
    prefix = subject.session_id if isinstance(subject, Finding) else subject
    ids = [session.session_id for session in scan.sessions if session.session_id.startswith(prefix)]
    ids = [prefix] if prefix in ids else ids
    if len(ids) != 1:
        raise ForensicsError(f"{len(ids)} sessions of this scan have an id that begins with {prefix!r}.")
    for detail in details(scan, findings, ids, Unredacted(), Room()):
        if len(detail.focus) == len(findings):
            return Figure(as_figure(detail, next(iter(findings), None)))
    raise ForensicsError("The logs have changed since the scan. Scan them again.")


def write_report(scan: Scan, path: PathLike, *, redact: bool = False, every_session: bool = False) -> None:
    """Write the HTML report. `every_session` also draws sessions that have no finding."""
    from forensics.output.page.render import is_report, render_page
    from forensics.redaction.redactor import Redactor

    write_file(as_path(path), render_page(scan, Redactor() if redact else None, every_session), may_replace=is_report)


def write_evidence(
    scan: Scan,
    finding: Finding | str,
    folder: PathLike,
    *,
    keep_text: bool = False,
    include_lines: Sequence[str] = (),
    reproduction: PathLike | None = None,
) -> None:
    """The job of `forensics evidence`, for a finding of `scan` or the start of its id.

    If `folder` is named NAME.zip, the bundle is that zip, and the bug report is also left beside it as NAME.md.
    """
    from forensics.bug_report.write import find, write_bundle

    chosen = find(scan, finding.id if isinstance(finding, Finding) else finding)
    write_bundle(
        scan,
        chosen,
        as_path(folder),
        keep_text,
        _several(include_lines),
        as_path(reproduction) if reproduction else None,
    )


def _several(words: Sequence[str]) -> Sequence[str]:
    return [words] if isinstance(words, str) else words


def _paths_to_scan(paths: Paths | None) -> list[str]:
    named = [] if paths is None else listed(paths)
    if paths is not None and not named:
        raise ForensicsError("The list of paths is empty. Leave it out to scan each program's usual folder.")
    return named


def _queried(source: Scan | Paths | None, needs_logs: bool) -> Scan | list[Path] | None:
    from forensics.query.export import exports_among

    if isinstance(source, Scan):
        return source
    paths = None if source is None else listed(source)
    return exports_among(paths or ()) or (scan(paths) if needs_logs or paths else None)
