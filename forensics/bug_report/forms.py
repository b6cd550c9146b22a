"""Which tracker a report belongs in, and that tracker's form, from the `bug_forms.toml` in a program's folder."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from forensics.formats.registry import PROGRAMS, plain_bug_form
from forensics.judging.rule import Rule
from forensics.model.results import Session
from forensics.model.values import Json


@dataclass(frozen=True)
class Form:
    url: str
    title_prefix: str
    sections: Sequence[Sequence[str]]
    """Each field's heading, and then the blocks of `issue_blocks.md` that fill it."""
    choices: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For a field that is a list to choose from, by its heading: a pattern for the answer, and the entry to choose."""

    def answer(self, heading: str, text: str) -> str:
        choices = self.choices.get(heading, {})
        return next((f"Choose: {entry}" for pattern, entry in choices.items() if re.search(pattern, text)), text)


def form_for(rule: Rule, session: Session) -> Form:
    """The host's form for a host's fault, and otherwise the engine's."""
    host, engine = _forms_of(session.host), _forms_of(session.engine)
    form = host.get(rule.blame) or engine.get(rule.blame) or engine.get("engine") or plain_bug_form(session.engine)
    return Form(**form)


def is_for_the_host(rule: Rule, session: Session) -> bool:
    return rule.blame in _forms_of(session.host)


def _forms_of(name: str | None) -> Json:
    program = PROGRAMS.get(name or "")
    return tomllib.loads(program.bug_forms.read_text(encoding="utf-8")) if program and program.bug_forms else {}
