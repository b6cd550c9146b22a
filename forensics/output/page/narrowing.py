"""Says how a scan's options narrowed it, so that a page with few findings is not taken for an all-clear."""

from forensics.judging.rule import load_rules
from forensics.model.results import is_at_least
from forensics.scanning.scan import Scan, workings_of
from forensics.support.text import counted


def narrowing_of(scan: Scan) -> list[str]:
    """The values of the options are left out, since a folder or an id may be private."""
    return [sentence for sentence in (_hidden(scan), _rules_left_out(scan), _sessions_left_out(scan)) if sentence]


def _hidden(scan: Scan) -> str:
    options, shown = workings_of(scan).options, {finding.id for finding in scan.findings}
    hidden = [finding for finding in workings_of(scan).unfiltered if finding.id not in shown]
    means = {
        "`--proven-only`": options.proven_only and any(finding.confidence != "proven" for finding in hidden),
        f"`--min-severity {options.min_severity}`": not all(
            is_at_least(f.severity, options.min_severity) for f in hidden
        ),
        "a baseline or a suppression": scan.stats.findings_suppressed,
        "`forensics dismiss`": scan.stats.findings_dismissed,
        "`--since`": options.since,
        "`--until`": options.until,
    }
    by = " or ".join(name for name, applies in means.items() if applies)
    verb = "is" if len(hidden) == 1 else "are"
    return f"{counted(len(hidden), 'finding')} {verb} hidden{f' by {by}' * bool(by)}." if hidden else ""


def _rules_left_out(scan: Scan) -> str:
    names = [name for name, rule in load_rules().items() if rule.default and name not in workings_of(scan).rules]
    which = ", ".join(f"`{name}`" for name in names) if len(names) <= 3 else f"{len(names)} of the default rules"
    return f"`--select` or `--ignore` left out {which}." if names else ""


def _sessions_left_out(scan: Scan) -> str:
    options = workings_of(scan).options
    flags = " or ".join(f"`--{name}`" for name in ("since", "until", "project") if getattr(options, name))
    count = len(workings_of(scan).unit_of_session) - len(scan.sessions)
    return f"{flags} left out {counted(count, 'session')}." if count and flags and not options.session else ""
