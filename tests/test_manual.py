"""The manual's own commands and quoted output."""

import re
import shlex

import pytest
from helpers import ROOT, run


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [line for kind, block in fenced if kind == language for line in block.splitlines()]


def without_clocks_and_files(text):
    return re.sub(
        r"\S+\.jsonl:|[\d-]{10} \d\d:\d\d|[\d-]{10}$|\d\d:\d\d:[\d.]+|[\d.]+ s$", "", text, flags=re.M
    ).split()


@pytest.mark.usefixtures("in_new_york")
def test_the_walk_through_runs_and_prints_what_it_and_the_readme_quote():
    setting, *commands = blocks("docs/first-use.md", "sh")
    logs = shlex.quote(str(ROOT / setting.removeprefix("logs=")))
    printed = "".join(run(*shlex.split(command.replace("$logs", logs))[1:]).out for command in commands)
    assert "Nothing happened then" not in printed
    words = " ".join(without_clocks_and_files(printed))
    quoted = blocks("docs/first-use.md", "") + blocks("README.md", "")
    assert len(quoted) > 15 and [line for line in quoted if " ".join(without_clocks_and_files(line)) not in words] == []


def test_every_link_between_pages_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M) if anchor else []
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], (
                anchor
            )
