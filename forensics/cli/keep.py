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
    is_narrowed = any(request.given[name] for name in ("since", "until", "project"))
    if lists and (words or every or forgets or is_narrowed):
        raise ForensicsError("--list lists all that is kept, and takes no id, path or filter.")
    if forgets and (not ids or request.paths or every or is_narrowed):
        raise ForensicsError("--forget takes the ids of kept sessions, and nothing else. --list shows them.")
    if every and ids:
        raise ForensicsError("Give either --all or ids.")
    if lists:
        _list(format)
    elif forgets:
        _forget(ids, format)
    else:
        scan = request.scan(hides_dismissed=False)
        _keep(scan, _sessions_to_keep(scan, ids, every), format)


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
    elif not session_ids:
        emit("Nothing to keep: no session has a finding above low. Name a session, or use --all.\n")
    for path in outcome.shorter:
        note(f"{short_path(path)} is shorter than its copy, so the copy was left as it is.")
    if outcome.refused:
        causes = "".join(f"\n  {id}: {cause}" for id, cause in outcome.refused.items())
        raise ForensicsError(f"{counted(len(outcome.refused), 'session')} could not be kept.{causes}")


def _forget(starts: list[str], format: str) -> None:
    from forensics.output.data import to_json
    from forensics.scanning.keep import forget
    from forensics.sources.kept import kept_folder, read_manifest

    kept = read_manifest(kept_folder()).sessions
    ids = sorted({common.only_id(start, kept, "kept session", "forensics keep --list") for start in starts})
    sharers = sorted(forget(ids))
    emit(to_json({"forgotten": ids}, indent=True) if format == "json" else f"Forgot {counted(len(ids), 'session')}.\n")
    if sharers:
        some = ", ".join(sharers[:3]) + ", …" * (len(sharers) > 3)
        note(f"A file that other kept sessions also need stays until they are forgotten too: {some}")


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
