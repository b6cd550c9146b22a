"""Writes a bundle's `issue.md`, field by field as its bug tracker's form asks, and its page."""

import re

from forensics.bug_report.contents import Contents
from forensics.output.page.render import templates
from forensics.version import __version__


def render_issue(contents: Contents) -> str:
    return re.sub(r"\n{3,}", "\n\n", _render("issue.md", contents)).strip() + "\n"


def render_bundle_page(contents: Contents) -> str:
    return _render("bundle.html", contents)


def _render(name: str, contents: Contents) -> str:
    environment = templates(autoescape=name.endswith(".html"))
    return environment.get_template(name).render(vars(contents), tool_version=__version__)
