"""An assertion for the tests of a program that hosts an agent. It needs no particular test framework."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rich.console import Console

from forensics import api
from forensics.errors import ForensicsError
from forensics.model.results import SEVERITIES, is_at_least
from forensics.output.names import Names
from forensics.output.terminal.writer import Terminal
from forensics.scanning.options import Selection
from forensics.scanning.scan import Scan, run_scan, workings_of
from forensics.scanning.settings import settle_options
from forensics.support.ci_jobs import safe_if_in_a_job
from forensics.support.paths import PathLike, Paths, as_path, listed
from forensics.support.text import counted, location, short_path

__all__ = ["assert_clean"]

_MOST_SHOWN = 10
_MESSAGES = """
SELECT
    m.fate, m.fate_note, coalesce(e.full_text, e.text) AS text, s.path, e.line,
    -- A capture may not echo a prompt. One that was sent between turns is shown to have arrived by the reply to it.
    m.fate_detail IN ('recorded', 'as_text')
    OR (m.fate = 'delivered' AND m.pairing = 'implied' AND NOT m.during_turn AND EXISTS (
        FROM events AS delivery JOIN events AS reply USING (log_id, turn)
        WHERE delivery.event_id = m.settled AND reply.kind = 'reply' AND reply.event_id > m.settled
    )) AS has_arrived
FROM messages AS m
JOIN events AS e ON e.session_id = m.session_id AND e.id = m.message_id AND starts_with(e.kind, 'message_')
JOIN sources AS s USING (source_id)
WHERE e.name IS NOT NULL AND e.text IS NOT NULL AND m.author IN ('person', 'command')
ORDER BY e.event_id
"""


def assert_clean(
    paths: Paths,
    *,
    require: Sequence[str] = (),
    delivered: Sequence[str] = (),
    fail_on: str | None = None,
    select: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    proven_only: bool | None = None,
    rules: Paths = (),
    settings: Mapping[str, Mapping[str, float]] | None = None,
    config: PathLike | None = None,
) -> Scan:
    """Raises `AssertionError`, with the proof, unless the logs at `paths` were read whole and show no fault.

    Each rule in `require` must have been able to check every session, and each text in `delivered` must be part of a
    message that is shown to have reached the model. A finding below `fail_on`, by default `low`, passes. The other
    arguments are those of `forensics.scan`, and a mistake in them raises `ForensicsError`.
    """
    __tracebackhide__ = True  # pytest then points at the caller
    texts = [delivered] if isinstance(delivered, str) else list(delivered)
    if not all(isinstance(text, str) and text.strip() for text in texts):
        raise ForensicsError("Each entry of `delivered` must be some text of a message.")
    options = settle_options(
        None if config is None else as_path(config),
        look_nearby=False,
        rules=listed(rules),
        settings=settings,
        select=select,
        ignore=ignore,
        proven_only=proven_only,
        fail_on=fail_on,
        cache=False,
    )
    options = replace(options, require=[*options.require, *([require] if isinstance(require, str) else require)])
    if (threshold := options.fail_on or "low") not in SEVERITIES:
        raise ForensicsError(f"The severity {threshold!r} is not one of {', '.join(SEVERITIES)}.")
    Selection(options)  # a mistake in the options is not the host's failure
    if not (names := listed(paths)):
        raise AssertionError("Nothing was checked: the list of paths is empty.")
    try:
        scan = run_scan(names, options)
    except ForensicsError as error:
        raise AssertionError(f"Nothing was checked. {error}") from None
    if report := _failures(scan, threshold, texts):
        raise AssertionError(safe_if_in_a_job(report))
    return scan


def _failures(scan: Scan, threshold: str, texts: Sequence[str]) -> str:
    """The first line sums it up, since that is all that a short test summary shows."""
    findings = [finding for finding in scan.findings if is_at_least(finding.severity, threshold)]
    undelivered = _undelivered(scan, texts) if texts else []
    problems = [f"Not read: {location(short_path(p.path), p.line)}: {p.message}" for p in scan.problems]
    counts = {
        "finding": len(findings),
        "undelivered message": len(undelivered),
        "unmet requirement": len(scan.unmet),
        "unreadable part": len(problems),
    }
    if not any(counts.values()):
        return ""
    written = io.StringIO()
    terminal = Terminal(Console(file=written, force_terminal=False, color_system=None), Names(scan.sessions))
    terminal.line("The logs are not clean: ", ", ".join(counted(n, noun) for noun, n in counts.items() if n), ".")
    terminal.line()
    for finding in findings[:_MOST_SHOWN]:
        terminal.finding(safe_if_in_a_job(finding), workings_of(scan).rules[finding.rule])
    for line in (*undelivered, *(f"Required: {reason}" for reason in scan.unmet), *problems[:_MOST_SHOWN]):
        terminal.line(line)
    if max(len(findings), len(problems)) > _MOST_SHOWN:
        terminal.line("`forensics scan --limit 0` on the same paths lists the rest.")
    return written.getvalue().rstrip()


def _undelivered(scan: Scan, texts: Sequence[str]) -> list[str]:
    messages, reasons = api.sql(_MESSAGES, scan).to_dicts(), []
    for text in texts:
        holders = [message for message in messages if text in message["text"]]
        if any(message["has_arrived"] for message in holders):
            continue
        why = "No message in the logs holds that text: the host never sent it, or these logs do not record it."
        if holders:
            last = holders[-1]
            fates = {"delivered": "its delivery can only be assumed", "withdrawn": "it was withdrawn"}
            fate = last["fate_note"] or fates.get(last["fate"], "it is still waiting")
            why = f"It was sent at {location(short_path(last['path']), last['line'])}, but {fate}."
        reasons.append(f"Not shown to have reached the model: {text!r}. {why}")
    return reasons
