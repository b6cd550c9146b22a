"""Which bug tracker a report belongs in, and its form, from the `bug_forms.toml` in a program's folder."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from forensics.formats.registry import PROGRAMS, plain_bug_forms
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
    entrypoints: Sequence[str] = ()
    """For the form of one of the program's clients: that client's names in a log."""
    asks_for_brevity: str = ""
    """What the reporter is told, if the bug tracker wants short reports."""

    def answer(self, heading: str, text: str) -> str:
        choices = self.choices.get(heading, {})
        return next((f"Choose: {entry}" for pattern, entry in choices.items() if re.search(pattern, text)), text)

    def spells_out(self, block: str) -> bool:
        """Whether a field gives this block's text, and not just the nearest entry of a list."""
        return any(block in blocks and heading not in self.choices for heading, *blocks in self.sections)


def form_for(blame: str, session: Session) -> Form:
    """The host's form for a host's fault, and otherwise the engine's."""
    host, engine = _forms_of(session.host), _forms_of(session.engine)
    client = next((form for form in engine.values() if session.entrypoint in form.get("entrypoints", ())), None)
    form = host.get(blame) or client or engine.get(blame) or engine.get("engine")
    return Form(**form or plain_bug_forms(session.engine)["engine"])


def has_form_of_host(session: Session) -> bool:
    return "host" in _forms_of(session.host)


def mode_of(session: Session) -> str | None:
    modes = plain_bug_forms(session.engine)["modes"] | _forms_of(session.engine).get("modes", {})
    return next((modes[name] for name in (*session.formats, session.entrypoint) if name in modes), None)


def _forms_of(name: str | None) -> Json:
    program = PROGRAMS.get(name or "")
    return tomllib.loads(program.bug_forms.read_text(encoding="utf-8")) if program and program.bug_forms else {}
