"""Gathers what a bundle's bug report and page say of a finding, from the records and any reproduction."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from forensics.bug_report.accounts import Account, Wording, accounts_of
from forensics.bug_report.breakdown import breakdown
from forensics.bug_report.forms import Form, form_for, has_form_of_host, mode_of
from forensics.bug_report.mechanisms import Mechanism, keys_named_in, mechanisms_for
from forensics.bug_report.reproduction import Reproduction, command_for, has_scenario
from forensics.bug_report.short_script import ShortScript, short_script
from forensics.bug_report.steps import NotedRecord, Step, records_of, steps_of
from forensics.bundle.excerpt import Excerpt
from forensics.formats.registry import engine_title
from forensics.judging.findings import usual_remedy
from forensics.judging.releases import upgrade_advice
from forensics.judging.rule import Rule, references_for
from forensics.model.results import Finding, Session, proof_of
from forensics.model.values import release
from forensics.query.rates import Rate, rates
from forensics.redaction.disclosure import Disclosure
from forensics.redaction.redactor import Redactor
from forensics.scanning.scan import Scan, workings_of

_MOST_SETUPS = 6
_SYSTEMS = {r"/Users/": "macOS", r"/home/|/root\b": "Linux", r"[A-Za-z]:\\": "Windows"}


@dataclass(frozen=True)
class Setup:
    """The programs and versions in use. A name that redaction hides is None, so that the form asks for it."""

    engine: str
    version: str | None
    model: str | None
    entrypoint: str | None
    mode: str | None
    host: str | None
    system: str | None


@dataclass(frozen=True)
class Contrast:
    engine: str | None
    """None if it is from the finding's own session."""
    turn: int | None
    records: list[NotedRecord]


@dataclass(frozen=True)
class Contents:
    rule: Rule
    finding: Finding
    """As the original logs give it. Its words are private; those to publish are in `wording`."""
    wording: Wording
    setup: Setup
    records: list[NotedRecord]
    steps: list[Step]
    acts_left_out: int
    mechanisms: list[Mechanism]
    contrast: Contrast | None
    searched: tuple[str, int, int] | None
    overall: Rate | None
    suspected: int
    """How many of those are not proven."""
    is_of_one_session: bool
    """Whether only the finding's session was scanned, so that the rates say nothing of any other."""
    kept_left_out: int
    """How many sessions the rates leave out, because only `forensics keep` still has them."""
    by_setup: list[tuple[str, Rate]]
    by_circumstance: list[tuple[str, Rate]]
    upgrade_advice: str
    usual_remedy: str
    first_bad: str | None
    last_good: str | None
    reproduction: Reproduction | None
    reproduce_command: str | None
    script: ShortScript | None
    references: list[str]
    form: Form
    may_be_the_hosts: bool
    keeps_text: bool


def gather_contents(
    scan: Scan,
    finding: Finding,
    rederived: Finding,
    excerpts: Sequence[Excerpt],
    disclosure: Disclosure,
    reproduction: Reproduction | None,
) -> Contents:
    rule = workings_of(scan).rules[finding.rule]
    wording, fault, healthy = accounts_of(scan, rule, finding, rederived, disclosure)
    session, version = fault.session, disclosure.version(finding.engine_version)
    mechanisms = list(mechanisms_for(rule.name, session))
    keys = keys_named_in(mechanisms)
    bisected = reproduction if reproduction and reproduction.first_bad else None
    is_dated = release(version) >= release(rule.first_bad.get(finding.engine)) or not version
    is_scripted = has_scenario(rule, finding.engine)
    sample = _without_kept(scan)
    sampled = {other.session_id for other in sample.sessions}
    return Contents(
        rule=rule,
        finding=finding,
        wording=wording,
        setup=_setup(session, version, disclosure),
        records=records_of(fault, keys, excerpts, with_tokens="tokens" in wording.summary),
        steps=steps_of(fault),
        acts_left_out=fault.occasion.acts_left_out,
        mechanisms=[mechanism for mechanism in mechanisms if mechanism.fits(fault.quotes)],
        contrast=_contrast(healthy, fault, keys) if healthy else None,
        searched=_searched(finding, excerpts),
        overall=rates(sample, rule, lambda s: s.engine).get(session.engine),
        suspected=sum(
            (other.rule, other.engine, other.confidence) == (rule.name, session.engine, "suspected")
            for other in workings_of(scan).unfiltered
            if other.session_id in sampled
        ),
        is_of_one_session=len(scan.sessions) == 1,
        kept_left_out=sum(s.engine == session.engine and s.session_id not in sampled for s in scan.sessions),
        by_setup=_by_setup(sample, rule, replace(session, engine_version=finding.engine_version)),
        by_circumstance=breakdown(sample, rule, session),
        upgrade_advice=upgrade_advice(rule, finding.engine, version),
        usual_remedy=usual_remedy(rule, finding.engine),
        first_bad=bisected.first_bad if bisected else rule.first_bad.get(finding.engine) if is_dated else None,
        last_good=bisected.last_good if bisected else rule.last_good.get(finding.engine) if is_dated else None,
        reproduction=reproduction,
        reproduce_command=command_for(rule, version) if is_scripted else None,
        script=short_script(rule.name) if is_scripted else None,
        references=references_for(rule, finding.engine),
        form=form_for(finding.blame, session),
        may_be_the_hosts=finding.blame == "host" and not has_form_of_host(session),
        keeps_text=not isinstance(disclosure, Redactor),
    )


def _without_kept(scan: Scan) -> Scan:
    """Sessions are kept for their faults and outlive the healthy ones, so they would inflate a rate."""
    kept, units = workings_of(scan).discovery.kept.keys(), workings_of(scan).unit_of_session
    return replace(scan, sessions=[s for s in scan.sessions if not kept >= set(units[s.session_id])])


def _setup(session: Session, version: str | None, disclosure: Disclosure) -> Setup:
    def name(word: str | None) -> str | None:
        return word if word and disclosure.word(word) == word else None

    host = name(session.host)
    return Setup(
        engine=_title(session.engine, version),
        version=version,
        model=name(session.model),
        entrypoint=name(session.entrypoint),
        mode=mode_of(session),
        host=host and engine_title(host),
        system=next((system for path, system in _SYSTEMS.items() if re.match(path, session.project or "")), None),
    )


def _by_setup(scan: Scan, rule: Rule, faulty: Session) -> list[tuple[str, Rate]]:
    """By release and entry point: the finding's own, those with the most occasions, and the others as one."""
    redactor = Redactor()

    def setup(session: Session) -> str:
        is_named = session.entrypoint and redactor.word(session.entrypoint) == session.entrypoint
        version = redactor.version(session.engine_version) or "An unknown release"
        entrypoint = session.entrypoint if is_named else session.entrypoint and "another entry point"
        return ", ".join(filter(None, [version, entrypoint])) if session.engine == faulty.engine else ""

    each = {name: rate for name, rate in rates(scan, rule, setup).items() if name}
    named = {"", *sorted(each, key=lambda name: (name != setup(faulty), -each[name].out_of, name))[:_MOST_SETUPS]}
    rows = rates(scan, rule, lambda session: name if (name := setup(session)) in named else "The others")
    return [(name, rows[name]) for name in sorted(filter(None, rows), key=lambda n: (not release(n), release(n), n))]


def _contrast(healthy: Account, fault: Account, keys: dict[str, set[str]]) -> Contrast:
    session = healthy.session
    engine = None if session is fault.session else _title(session.engine, session.engine_version)
    turn = next((r.turn for r in reversed(healthy.occasion.key_records) if r.steps and r.turn), None)
    return Contrast(engine, turn, records_of(healthy, keys))


def _title(engine: str, version: str | None) -> str:
    redactor = Redactor()
    return engine_title(engine if redactor.word(engine) == engine else "the agent", redactor.version(version))


def _searched(finding: Finding, excerpts: Sequence[Excerpt]) -> tuple[str, int, int] | None:
    for excerpt in excerpts if proof_of(finding).searched else ():
        first, last = (excerpt.line_of(anchor) for anchor in proof_of(finding).searched or ())
        if first and last:
            return excerpt.file, first, last
    return None
