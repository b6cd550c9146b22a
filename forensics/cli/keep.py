import os
import sys
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from forensics.cli import common
from forensics.cli.common import TextOrJson, option
from forensics.cli.output import emit, note
from forensics.cli.request import SETTINGS, Request, with_request
from forensics.errors import ForensicsError
from forensics.support.text import counted, printable, short_path, size

if TYPE_CHECKING:
    from forensics.scanning.scan import Scan
    from forensics.sources.kept import KeptLog

_WHAT = "`last`, or the starts of sessions' or findings' ids. Then files or folders, if not the usual ones."


@with_request("since", "until", "project", *SETTINGS)
def keep(
    request: Request,
    words: Annotated[list[str] | None, typer.Argument(metavar="[ID]... [PATH]...", help=_WHAT)] = None,
    every: Annotated[bool, option("--all", help="Every session, with a finding or without.")] = False,
    lists: Annotated[bool, option("--list", help="List what is kept.")] = False,
    forgets: Annotated[bool, option("--forget", help="Delete the kept copies of the sessions named.")] = False,
    format: TextOrJson = "text",
) -> None:
    """Keep a copy of sessions' logs, which their program may delete. By default, of those with a finding above low.

    \b
    forensics keep
    forensics keep last
    forensics keep --list
    forensics keep --forget ec4ae432
    """
    ids, request.paths = common.ids_and_paths(words or [])
    filters = " and ".join(f"--{name}" for name in ("since", "until", "project") if request.given[name])
    if lists and (words or every or forgets or filters):
        raise ForensicsError("--list lists all that is kept, and takes no id, path or filter.")
    if forgets and (not ids or request.paths or every or filters):
        raise ForensicsError("--forget takes ids, and no path or filter. --list shows what is kept.")
    if every and ids:
        raise ForensicsError("Give either --all or ids.")
    if lists:
        _list(format)
    elif forgets:
        _forget(request, ids, format)
    else:
        scan = request.scan(hides_dismissed=False)
        session_ids = _sessions_to_keep(scan, ids, every)
        _keep(scan, session_ids, format)
        if not session_ids and format == "text":
            emit(f"Nothing to keep: {_why_nothing(scan, filters)}\n")
        elif filters and not ids:
            note(f"Only sessions that match {filters} were considered.")


def _why_nothing(scan: "Scan", filters: str) -> str:
    if not scan.sessions:
        return f"no session matches {filters}."
    which = f"no session that matches {filters}" if filters else "no session"
    return f"{which} has a finding above low. Name a session, or use --all."


def _sessions_to_keep(scan: "Scan", ids: list[str], every: bool) -> set[str]:
    from forensics.scanning.cleanup import is_worth_keeping
    from forensics.scanning.scan import workings_of
    from forensics.sources.kept import kept_folder, read_manifest
    from forensics.story.show import named_by

    if ids:
        return {named_by(scan, id)[0].session_id for id in ids}
    wanted = {finding.session_id for finding in workings_of(scan).unfiltered if is_worth_keeping(finding)}
    wanted.update(read_manifest(kept_folder()).sessions)  # to bring them up to date
    return {session.session_id for session in scan.sessions if every or session.session_id in wanted}


def _keep(scan: "Scan", session_ids: set[str], format: str) -> None:
    from forensics.output.data import to_json
    from forensics.scanning import keep as kept
    from forensics.sources.kept import kept_folder

    common.warn_of_problems(scan, sorted(session_ids))
    outcome = kept.keep(scan, session_ids) if session_ids else kept.Outcome()
    counts = {"new": outcome.added, "brought up to date": outcome.updated, "unchanged": outcome.unchanged}
    if format == "json":
        emit(to_json(vars(outcome), indent=True))
    elif total := sum(map(len, counts.values())):
        how = ", ".join(f"{len(ids):,} {state}" for state, ids in counts.items() if ids)
        emit(f"Kept {counted(total, 'session')} in {printable(short_path(str(kept_folder())))}: {how}.\n")
    for path in outcome.shorter:
        note(f"{short_path(path)} is shorter than its copy, so the copy was left as it is.")
    if outcome.refused:
        causes = "".join(f"\n  {id}: {cause}" for id, cause in outcome.refused.items())
        raise ForensicsError(f"{counted(len(outcome.refused), 'session')} could not be kept.{causes}")


def _forget(request: Request, starts: list[str], format: str) -> None:
    from forensics.output.data import to_json
    from forensics.scanning.keep import forget
    from forensics.sources.kept import kept_folder, read_manifest

    manifest = read_manifest(kept_folder())
    ids = sorted({_kept_session(request, start, manifest.sessions) for start in starts})
    doomed = (log for log in manifest.logs.values() if set(log.sessions) <= set(ids))
    last_copies = sorted({id for log in doomed if _has_outlived_its_original(log) for id in log.sessions})
    named = printable(", ".join(last_copies))
    if last_copies and sys.stdin and sys.stdin.isatty():
        note(f"The original log of {named} is gone or cut short, so this may be the last copy.")
        if not typer.confirm("Delete it for good?", err=True):
            raise ForensicsError("Nothing was forgotten.")
    sharers = sorted(forget(ids))
    if format == "json":
        emit(to_json({"forgotten": ids, "last_copies": last_copies}, indent=True))
    else:
        emit(f"Forgot {counted(len(ids), 'session')}.\n")
        if last_copies:
            emit(f"That was the last copy of {named}, unless you have moved the original log or saved it elsewhere.\n")
    if sharers:
        some = ", ".join(sharers[:3]) + ", …" * (len(sharers) > 3)
        note(f"A file that other kept sessions also need stays until they are forgotten too: {some}")


def _kept_session(request: Request, start: str, kept: Collection[str]) -> str:
    """An id means what it does to `keep`. Only `last` and a finding's id need a scan."""
    from forensics.story.show import named_by

    if kept and (start == "last" or not any(id.startswith(start) for id in kept)):
        with suppress(ForensicsError):
            start = named_by(request.scan(hides_dismissed=False), start)[0].session_id
    return common.only_id(start, kept, "kept session", "forensics keep --list")


def _has_outlived_its_original(log: "KeptLog") -> bool:
    try:
        return os.path.getsize(log.original) < log.size and log.part is None
    except OSError:
        return True


def _list(format: str) -> None:
    from forensics.output.data import to_json
    from forensics.sources.kept import kept_folder, read_manifest
    from forensics.support.times import MINUTE, local

    folder = kept_folder()
    manifest = read_manifest(folder)
    sizes = {file: (folder / file).stat().st_size for file in manifest.logs if (folder / file).is_file()}
    files: dict[str, list[str]] = {}
    for file, log in manifest.logs.items():
        for id in log.sessions:
            files.setdefault(id, []).append(file)
    sessions = sorted(manifest.sessions.values(), key=lambda session: session.ended or "", reverse=True)
    if format == "json":
        rows = [s._asdict() | {"files": [str(folder / f) for f in files.get(s.session_id, ())]} for s in sessions]
        emit(to_json(rows, indent=True))
        return
    for session in sessions:
        own = size(sum(sizes.get(file, 0) for file in files.get(session.session_id, ())))
        ended, project = local(session.ended, MINUTE), short_path(session.project or "")
        emit(printable(f"{session.session_id:36}  {ended:16}  {session.engine:11}  {own:>8}  {project}") + "\n")
    total = f"{counted(len(sessions), 'session')}, {size(sum(sizes.values()))}," if sessions else "Nothing is kept"
    emit(f"{total} in {printable(short_path(str(folder)))}\n")
