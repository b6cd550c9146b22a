"""Writes a bundle's `issue.md`, field by field as its bug tracker's form asks, and its page."""

import re

from forensics.bug_report.contents import Facts
from forensics.output.page.render import templates
from forensics.version import __version__


def render_issue(facts: Facts) -> str:
    return re.sub(r"\n{3,}", "\n\n", _render("issue.md", facts)).strip() + "\n"


def render_bundle_page(facts: Facts) -> str:
    return _render("bundle.html", facts)


def _render(name: str, facts: Facts) -> str:
    environment = templates(autoescape=name.endswith(".html"))
    return environment.get_template(name).render(vars(facts), tool_version=__version__)
