"""Reads the inputs that share sessions, and joins those that are parts of one log."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from forensics.ingest.link import link
from forensics.ingest.read import Reading, attach, read
from forensics.ingest.relatives import settle_relatives
from forensics.model.events import Log
from forensics.model.places import Source
from forensics.model.values import Json


def read_together(
    sources: Sequence[Source], unwritten: Mapping[Source, Sequence[Json]] | None = None
) -> tuple[list[Reading], list[Log]]:
    """`unwritten` are records of what is known to have happened since an input's last line."""
    readings = [read([source], unwritten=(unwritten or {}).get(source, ())) for source in sources]
    logs: list[Log] = []
    for group in _parts_of_one_log(readings):
        whole = read([reading.source for reading in group], group[0].format) if len(group) > 1 else group[0]
        if whole is not group[0]:
            group[0].problems += [problem for problem in whole.problems if problem.kind == "missing-file"]
        logs += whole.logs
    settle_relatives(logs)
    own_accounts = {(log.session_id, log.agent) for log in logs if not log.is_relayed}
    logs = [log for log in logs if not (log.is_relayed and (log.session_id, log.agent) in own_accounts)]
    logs.sort(key=lambda log: (log.session_id, log.richness, log.agent is not None, -len(log.events)))
    link(logs)
    if added := [log for reading in readings if reading.side for log in attach(reading, logs)]:
        logs = sorted(logs + added, key=lambda log: log.session_id)
    for log in logs:
        log.events.sort(key=lambda event: event.place.seq)
    return readings, logs


def _parts_of_one_log(readings: list[Reading]) -> list[list[Reading]]:
    """Rotated files continue each other. A host's input and the engine's output answer each other."""
    by_join: dict[str, list[Reading]] = defaultdict(list)
    for reading in readings:
        for join in sorted(reading.joins):
            by_join[join].append(reading)
    group_of = {id(reading): [reading] for reading in readings}
    for join, members in by_join.items():
        role, _, name = join.partition(":")
        if role == "part":
            group_of.update((id(member), members) for member in members)
        for host in members if role == "host" else ():
            engines = [engine for engine in by_join.get(f"engine:{name}", ()) if _overlap(host, engine)]
            if len(engines) == 1 and len(group_of[id(host)]) == len(group_of[id(engines[0])]) == 1:
                group_of[id(host)] = group_of[id(engines[0])] = [engines[0], host]
    return list({id(group): group for group in group_of.values()}.values())


def _overlap(host: Reading, engine: Reading) -> bool:
    start_up_ms = 60_000
    if not (host.span and engine.span):
        return False
    return host.span[0] <= engine.span[1] and engine.span[0] <= host.span[1] + start_up_ms
