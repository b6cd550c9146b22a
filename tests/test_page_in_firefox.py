"""The main path through a page in Firefox. Playwright drives only its own build, so this uses Firefox's own driver."""

import shutil

import pytest
from helpers import LOST, LOST_TEXT, skip_for_lack_of
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette
from pages import two_days

import forensics

pytestmark = pytest.mark.usefixtures("warm_index")


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        skip_for_lack_of("Firefox")
    browser = Marionette(bin=program, port=0, headless=True, gecko_log=str(tmp_path / "firefox.log"))
    try:
        browser.start_session()
        browser.timeout.implicit = 15
        browser.set_window_rect(width=1280, height=1000)
        yield browser
    finally:
        browser.cleanup()


def test_from_the_overview_to_a_finding_its_session_a_search_and_back(firefox, tmp_path):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def count(selector):
        return len(firefox.find_elements(By.CSS_SELECTOR, selector))

    forensics.write_report(forensics.scan([LOST, two_days().save(tmp_path)]), tmp_path / "r.html")
    firefox.navigate((tmp_path / "r.html").as_uri())
    assert "2 times in 2 sessions" in find(".causes .facts").text and count(".columns li") > 1
    find("#search").send_keys("heron")
    find("#finding-table .main a").click()
    assert LOST_TEXT in find(".line.at-fault[aria-current]").text
    assert count(".on-step") == count(".proof li") > 1 and count(".bars .point") > 1
    firefox.go_back()
    Wait(firefox).until(lambda _: find("#search").is_displayed())
    assert find("#search").get_property("value") == "heron"

    find("#session-table a[href$=two-days]").click()
    assert find(".line[hidden=until-found]").rect["height"] == 0
    find(".story-tools input").send_keys("step-17-3")
    assert "make step-17-3" in find(".line.match[aria-current]").text
    Wait(firefox).until(lambda _: count(".found") == 1)
