"""Explains a finding in its engine's own terms, from the `mechanisms.toml` in that program's folder.

An entry is used only if the quoted records have the fields that it names:

    [[interrupt-ignored]]                    the rule
    when.turn_started = { subtype = "init" } a quoted record of this kind of event has these fields, at any depth;
                                             `true` is any value, and `false` is none
    unless.tool_started = {}                 and no quoted record is like this
    says = "..."                             Markdown, for what happened
    fix = "..."                              a change that is known to work, or that the engine's own types provide for
    expected = "..."                         in place of the rule's, where a release has mended a part of the fault
    why = "..."                              likewise, for why it matters
"""

import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from forensics.bug_report.quoted_records import Quote
from forensics.formats.registry import PROGRAMS
from forensics.formats.shared.program import Program
from forensics.model.results import Session

Fields = Mapping[str, str | bool]


@dataclass(frozen=True)
class Mechanism:
    when: Mapping[str, Fields]
    unless: Mapping[str, Fields] = field(default_factory=dict)
    says: str = ""
    fix: str = ""
    expected: str = ""
    why: str = ""

    def fits(self, quotes: Sequence[Quote]) -> bool:
        def is_shown(kind: str, fields: Fields) -> bool:
            return any(kind in quote.record.kinds and _has(quote, fields) for quote in quotes)

        return all(map(is_shown, self.when, self.when.values())) and not any(
            map(is_shown, self.unless, self.unless.values())
        )


def mechanisms_in(program: Program) -> dict[str, list[Mechanism]]:
    """By rule."""
    tables = tomllib.loads(program.mechanisms.read_text(encoding="utf-8")) if program.mechanisms else {}
    return {rule: [Mechanism(**entry) for entry in entries] for rule, entries in tables.items()}


def mechanisms_for(rule: str, session: Session) -> Iterator[Mechanism]:
    """The engine's first, and then those of its host or its protocol."""
    for program in sorted(PROGRAMS.values(), key=lambda program: program.name != session.engine):
        if program.name in (session.engine, session.host) or any(
            r.format in session.formats for r in program.readers()
        ):
            yield from mechanisms_in(program).get(rule, ())


def keys_named_in(mechanisms: Sequence[Mechanism]) -> dict[str, set[str]]:
    """By kind of event. A quote shows these wherever it has them, so that one that it lacks is really absent."""
    keys: dict[str, set[str]] = defaultdict(set)
    for mechanism in mechanisms:
        for kind, fields in (*mechanism.when.items(), *mechanism.unless.items()):
            keys[kind].update(fields)
    return keys


def _has(quote: Quote, fields: Fields) -> bool:
    def holds(values: list[object], wanted: str | bool) -> bool:
        if isinstance(wanted, bool):
            return any(value is not False for value in values) == wanted
        return any(value == wanted or (" " in wanted and wanted in str(value)) for value in values)

    return all(holds(quote.values_of(key), wanted) for key, wanted in fields.items())
