"""The short script in a bug report, which brings a fault about on the real engine and needs nothing of ours.

Each is `templates/issue_scripts/RULE.jinja`. `printed.json` there holds what it printed, by release, and is written by
`scripts/check_issue_scripts.py`.
"""

import json
from collections import defaultdict
from typing import NamedTuple

from forensics.model.values import release
from forensics.output.page.render import templates
from forensics.support.resources import TEMPLATES

PRINTED = TEMPLATES / "issue_scripts" / "printed.json"
_LAUNCH = "claude -p --verbose --input-format stream-json --output-format stream-json --allowed-tools Bash"


class ShortScript(NamedTuple):
    launch: str
    source: str
    printed: list[tuple[list[str], str]]
    """Releases, oldest first, and what it printed on each of them."""


def short_script(rule: str) -> ShortScript:
    template = templates(autoescape=False).get_template(f"issue_scripts/{rule}.jinja")
    runs = json.loads(PRINTED.read_bytes()).get(rule, {})
    releases = defaultdict(list)
    for version in sorted(runs, key=release):
        releases["\n".join(runs[version])].append(version)
    source = template.render(launch=_LAUNCH, uses_a_probe=False).strip()
    return ShortScript(_LAUNCH, source, [(versions, lines) for lines, versions in releases.items()])
