"""A session's page opens with its recap."""

import json

import pytest
from browsing import SCREENS, boxes
from constructed import Transcript
from pages import data_of
from playwright.sync_api import expect

import forensics


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recap")
    log = Transcript().prompt("Mend zebra <img src=x onerror=alert(1)>.")
    log.call(command="pytest zebra | tail -1").result("FAILED zebra.py::test_zebra")
    for name in "abcde":
        log.call("Edit", file_path=f"/project/app/zebra/{name}.py").result()
    log.call(command="git commit -am zebra && git push").result("[zebra 1a2b3c4] zebra\n * [new branch] zebra -> zebra")
    log.reply("All zebra tests pass.").save(folder)
    scan = forensics.scan(folder)
    for name in ("plain", "redacted"):
        forensics.write_report(scan, folder / f"{name}.html", redact=name == "redacted", every_session=True)
    return folder


@pytest.mark.parametrize("screen", SCREENS)
def test_the_recap_comes_first_and_leads_into_a_fold_of_the_story(browser, pages, screen):
    tab = browser.visit(pages / "plain.html", screen=screen)
    expect(tab.locator(".recap .is-fault")).to_contain_text("Failed: FAILED zebra.py::test_zebra")
    (recap,), (chart,) = boxes(tab, ".recap"), boxes(tab, ".chart")
    assert recap["bottom"] <= chart["top"] and recap["right"] <= SCREENS[screen]["viewport"]["width"]
    tab.locator(".recap dd", has_text="5 files changed since the tests last ran").get_by_role("button").click()
    selected = tab.locator(".story [aria-current=true]")
    expect(selected).to_contain_text("zebra/e.py")
    expect(selected).to_be_in_viewport()
    assert browser.trouble == []


def test_a_redacted_recap_keeps_its_facts_and_no_private_word(pages):
    page = pages / "redacted.html"
    recap = json.dumps(data_of(page)["sessions"][0]["recap"])
    assert "Failed: " in recap and "5 files changed since" in recap and "Commits" in recap
    assert [word for word in ("zebra", "1a2b3c4", "project/app") if word in page.read_text(encoding="utf-8")] == []
