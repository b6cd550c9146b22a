"""A page's overview, its links and its notices, in a real browser."""

import shlex

import pytest
from browsing import SCREENS, boxes
from helpers import HOSTILE, LOST, SAMPLES, only, run, transcript_of, write
from pages import data_of, five_lost, hung_up
from playwright.sync_api import expect

import forensics
from forensics.output.causes import causes_of

pytestmark = pytest.mark.usefixtures("warm_index")

on_both_screens = pytest.mark.parametrize("screen", SCREENS)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write(folder / "it's here/five.jsonl", [record | {"cwd": "/srv/clients/shop"} for record in five_lost().records])
    rules = ("interrupt-ignored", "hook-failed-open", "tool-result-missing", "steer-delayed")
    scan = forensics.scan([*(SAMPLES / rule for rule in rules), HOSTILE, folder / "it's here"])
    forensics.write_report(scan, folder / "report.html")
    return scan, folder / "report.html"


def rows(tab):
    return tab.locator("#finding-table tbody tr")


@on_both_screens
def test_it_opens_with_the_causes_that_matter(report, visit, screen):
    scan, path = report
    tab = visit(path, screen=screen)
    entries = tab.locator("#digest > .causes li")
    expect(entries.locator(".example")).to_have_text([cause.example.summary for cause in causes_of(scan.findings)[:5]])
    assert boxes(tab, "#digest li")[0]["bottom"] < SCREENS[screen]["viewport"]["height"]
    assert tab.evaluate("document.documentElement.scrollWidth") == SCREENS[screen]["viewport"]["width"]
    tab.locator("#digest summary").click()
    lost = tab.locator("#digest li", has_text="Not that one.")
    for text in ("shop", "Latest: 2026-10-04 17:34", "Send it again"):
        expect(lost).to_contain_text(text)
    lost.get_by_role("link", name="5 times in 1 session").click()
    expect(rows(tab)).to_have_count(5)


def test_rates_by_version_are_a_chart_with_denominators(report, visit):
    tab = visit(report[1])
    chart = tab.locator(".rates section", has=tab.locator("[data-rule=interrupt-ignored]"))
    clean, faulty = (chart.locator("tr", has_text=version) for version in ("2.1.168", "2.1.289"))
    expect(clean).to_contain_text("0 of 1")
    expect(clean.locator(".bar span")).to_have_count(0)
    expect(faulty).to_contain_text("1 of 1")
    seen, least = (bar.bounding_box()["width"] for bar in faulty.locator(".bar span").all())
    assert least / seen == pytest.approx(0.207, abs=0.01)


@on_both_screens
def test_five_lost_messages_can_be_told_apart_and_found_by_all_that_a_row_shows(report, visit, screen):
    tab = visit(report[1], screen=screen)
    tab.fill("#search", "/srv/clients/shop")
    expect(rows(tab)).to_have_count(5)
    finding = min((f for f in report[0].findings if f.session_id == "five-lost"), key=lambda finding: finding.time)
    shown = rows(tab).filter(has_text=finding.id[:8]).inner_text()
    assert "17:30:04" in shown and "five-los" in shown and len(set(rows(tab).all_inner_texts())) == 5
    tab.fill("#search", rows(tab).filter(has_text=finding.id[:8]).evaluate(WORDS_SHOWN))
    expect(rows(tab)).to_have_count(1)


WORDS_SHOWN = """(row) => [...row.querySelectorAll("td, td *")].flatMap((node) => [...node.childNodes])
    .filter((node) => node.nodeType === Node.TEXT_NODE).map((node) => node.data).join(" ").replace("·", "")"""


@on_both_screens
def test_filters_live_in_the_url_and_survive_back_and_reload(report, visit, screen):
    tab = visit(report[1], screen=screen)
    tab.select_option("#rule", "message-lost")
    tab.fill("#search", "that one")
    for _ in range(2):
        tab.click("[data-sort=time]")
    expect(rows(tab)).to_have_count(5)
    listed = rows(tab).all_inner_texts()
    assert "17:34" in listed[0] and "?rule=message-lost&q=that+one&sort=-time" in tab.url
    rows(tab).locator(".main a").first.click()
    expect(tab.locator(".summary")).to_be_visible()
    for step in (tab.go_back, tab.reload):
        step()
        expect(tab.locator("#search")).to_have_value("that one")
        assert rows(tab).all_inner_texts() == listed
    tab.click("[data-rule=interrupt-ignored]")
    expect(tab.locator("#search")).to_have_value("")
    tab.go_back()
    expect(tab.locator("#rule")).to_have_value("message-lost")
    assert rows(tab).all_inner_texts() == listed


def test_short_ids_are_links_and_a_link_is_copied(report, visit):
    scan, path = report
    finding = scan.findings[0]
    for target in (f"#finding/{finding.id[:5]}", f"#{finding.id[:8]}"):
        expect(visit(path, target).locator(".summary")).to_have_text(finding.summary)
    tab = visit(path, f"#finding/{finding.id}")
    tab.get_by_role("button", name="Copy link").click()
    expect(tab.get_by_role("button", name="Copied")).to_be_visible()
    assert tab.evaluate("navigator.clipboard.readText()") == f"{path.as_uri()}#finding/{finding.id[:8]}"
    expect(visit(path, "#session/five").locator("#detail-page h1")).to_have_text("Session five-los")
    expect(visit(path, "#finding/zz%").locator("#detail-page h1")).to_have_text("No id on this page begins with “zz%”")
    expect(visit(path, "#finding/").locator("#detail-page h1")).to_contain_text(f"{len(scan.findings)} ids begin with")


def test_it_works_by_keyboard(report, visit):
    tab = visit(report[1])
    tab.keyboard.press("/")
    tab.keyboard.type("guard.sh 127")
    only(rows(tab).locator(".main a").all()).press("Enter")
    expect(tab.locator("#detail-page h1")).to_be_focused()
    tab.keyboard.press("Escape")
    expect(rows(tab).locator(".main a")).to_be_focused()


def test_a_session_with_no_finding_is_listed_with_a_command_that_draws_it(report, visit, home):
    tab = visit(report[1])
    tab.select_option("[name=findings]", "without")
    tab.fill("[name=session]", transcript_of(HOSTILE).stem)
    expect(tab.locator("#session-table tbody tr")).to_contain_text("no findings")
    run(*shlex.split(tab.locator("#session-table .command code").inner_text())[1:])
    session = only(data_of(home / "session.html")["sessions"])
    assert session["id"] == transcript_of(HOSTILE).stem and session["shapes"] and session["story"]


def test_a_dark_page_prints_its_proofs_on_white(report, visit):
    tab = visit(report[1], screen="phone")
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 28)"
    tab.emulate_media(media="print")
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(tab.locator("#print-page .proof").first).to_be_visible()
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    tab.evaluate("dispatchEvent(new Event('afterprint'))")
    tab.emulate_media(media="screen")


def test_a_page_says_that_options_hid_findings_and_that_it_quotes_private_text(tmp_path, visit):
    run("report", hung_up().save(tmp_path), "--proven-only", "--ignore", "tool-hung", "--out", tmp_path / "r.html")
    tab = visit(tmp_path / "r.html", screen="phone")
    said = "1 finding is hidden by --proven-only. --select or --ignore left out tool-hung."
    expect(tab.locator("#narrowing")).to_have_text(said)
    expect(tab.locator("#detail-page h2").last).to_have_text("No findings shown")
    tab.get_by_text("Quotes private text").click()
    expect(tab.locator("#privacy p")).to_be_in_viewport(ratio=1)
    tab.click("#back")
    expect(tab.locator("h1")).to_have_text("No findings shown in 1 session")


def test_a_redacted_page_says_so_and_explains_its_stand_ins(tmp_path, visit):
    run("report", LOST, "--redact", "--out", tmp_path / "r.html")
    tab = visit(tmp_path / "r.html", "#overview")
    expect(tab.locator("#digest .example")).to_contain_text('You sent "text-0')
    tab.get_by_text("Redacted", exact=True).click()
    expect(tab.locator("#privacy p")).to_contain_text("Equal values have equal numbers")
    expect(tab.locator("#narrowing")).to_have_count(0)
