"""An overview of many sessions in a real browser: its figures against the tables, and finding one's way in it."""

import re
from collections import Counter

import pytest
from browsing import boxes, is_within
from constructed import Transcript, busy
from helpers import SAMPLES, only, run
from pages import chat, lose_a_message, save_team
from playwright.sync_api import expect

import forensics

pytestmark = pytest.mark.usefixtures("warm_index")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = save_team(tmp_path_factory.mktemp("team"))
    upgraded = lose_a_message(Transcript(version="2.1.240", session="upgraded").wait(-150 * 86_400))
    upgraded.version = "2.1.280"
    chat(upgraded.prompt("Hello again.").reply(), 2).save(folder / "bo/claude")
    busy(version="2.1.240").queue("enqueue", "Wait.").result().save(folder / "cy/claude")
    scan = forensics.scan(folder)
    forensics.write_report(scan, folder / "report.html")
    return scan, folder / "report.html"


def table(tab, selector):
    script = "(rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim()).filter(Boolean))"
    return {name: cells for name, *cells in tab.eval_on_selector_all(f"{selector} tbody tr", script)}


def test_the_figures_by_release_and_owner_are_those_of_the_tables(report, visit):
    scan, tab = report[0], visit(report[1])
    by_release = "SELECT engine_version, sum(faults), sum(out_of) FROM rates WHERE rule = 'message-lost' GROUP BY 1"
    charted = table(tab, ".rates section:has([data-rule=message-lost])")
    assert charted == {
        f"Claude Code {version}" + ": worse" * (version == "2.1.250"): [f"{faults} of {out_of}"]
        for version, faults, out_of in forensics.sql(by_release, scan).rows()
    }
    assert charted["Claude Code 2.1.280"] == ["0 of 3"]
    for part, column, prefix in (("release", "engine_version", "Claude Code "), ("owner", "owner", "")):
        shown = {name: int(cells[0]) for name, cells in table(tab, f"#by-{part}").items() if cells[0] != "0"}
        assert shown == Counter(prefix + finding[column] for finding in scan.to_dict()["findings"])
    assert table(tab, "#by-release")["Claude Code 2.1.260"] == ["12", "12 of 12", "0"]
    assert table(tab, "#by-project")["ana/shop"] == ["8", "8 of 8"]
    expect(tab.locator("#patterns li")).to_have_text(re.compile("2.1.250 is worse for message-lost: 12 of 24"))
    expect(tab.locator(".rates h3 a").first).to_have_attribute("data-rule", "message-lost")


def test_a_card_says_what_is_true_of_all_and_dates_the_finding_that_it_quotes(report, visit):
    tab = visit(report[1])
    lost, cut_off = tab.locator(".causes li").all()
    for words in ("17 proven, 1 suspected", "18 times in 18 sessions", "3 owners, 4 projects"):
        expect(lost.locator(".facts")).to_contain_text(words)
    expect(cut_off.locator("h3")).to_have_text("A turn is cut off by a usage limit")
    weeks = lost.locator(".weeks").get_attribute("aria-label")
    assert weeks.startswith("1 finding in the week of 2026-05-04, 8 findings in the week of 2026-09-28")
    date = lost.locator(".instance").inner_text().partition(": ")[2].partition(" · ")[0]
    lost.locator("h3 a").click()
    expect(tab.locator("article > .facts")).to_contain_text(date)


def test_rates_leave_out_what_is_hidden_and_days_are_the_readers_own(tmp_path, visit):
    lose_a_message(Transcript().wait(8 * 3600)).save(tmp_path)
    busy().wait(8 * 3600).queue("enqueue", "Wait.").result().save(tmp_path)
    run("report", tmp_path, "--proven-only", "--out", tmp_path / "r.html")
    tab = visit(tmp_path / "r.html")
    expect(tab.locator(".rates .facts")).to_contain_text("1 of 4 messages")
    expect(tab.locator("#rules")).to_contain_text("options hide are not counted")
    expect(tab.locator(".columns li").last).to_have_attribute("title", "2026-10-05: findings in 1 of 1 session")


def test_a_finding_in_a_log_that_cannot_be_checked_in_full_is_in_no_rate(tmp_path, visit):
    rule = '/*\ntitle = "Odd"\nseverity = "low"\nsummary = "Odd."\nneeds = ["turn_results"]\n*/\n'
    query = "SELECT session_id, 'x' AS subject, 'proven' AS confidence, [cite('call', called)] AS evidence"
    (tmp_path / "odd.sql").write_text(f"{rule}{query} FROM tool_calls")
    options = [busy().result().reply().save(tmp_path), "--rules", tmp_path, "--select", "odd"]
    assert "odd: there may be more than was found" in run("scan", *options, "--report", tmp_path / "r.html").out
    tab = visit(tmp_path / "r.html")
    expect(tab.locator("#coverage td.checked")).to_have_text("there may be more than was found")
    expect(tab.locator(".rates")).to_contain_text("In no rate: 1 finding")
    expect(tab.locator(".rates tr")).to_have_count(0)


def test_links_look_like_links(report, visit):
    tab = visit(report[1])
    colours = "(nodes) => nodes.map((node) => getComputedStyle(node).color)"
    assert len(set(tab.eval_on_selector_all("nav a, h3 a, td a", colours))) == 1


def test_focus_follows_a_jump_a_return_and_show_more(report, visit):
    tab = visit(report[1])
    tab.get_by_role("link", name="Findings", exact=True).click()
    expect(tab.locator("#findings")).to_be_focused()
    tab.locator("#findings").get_by_role("button", name="Show more").click()
    row = tab.locator("#finding-table .main a").nth(15)
    expect(row).to_be_focused()
    row.click()
    expect(tab).to_have_title(re.compile(r"^A .* · \w{8} · session-forensics$"))
    tab.go_back()
    expect(row).to_be_focused()
    expect(tab).to_have_title("30 findings · session-forensics")


def test_next_finding_stays_under_the_pointer(report, visit):
    tab = visit(report[1])
    tab.locator("#finding-table .main a").first.click()
    step = tab.get_by_role("link", name="Next finding")
    before = step.bounding_box()
    step.click()
    expect(tab.get_by_role("link", name="Previous finding")).to_be_visible()
    assert step.bounding_box() == before


def test_a_cards_words_are_found_a_link_keeps_the_filters_and_they_can_be_cleared(report, visit):
    tab = visit(report[1])
    tab.fill("#search", "A turn is cut off by a usage limit")
    expect(tab.locator("#finding-table tbody tr")).to_have_count(12)
    tab.locator("#finding-table .main a").first.click()
    assert "?q=A+turn+is" in tab.get_by_role("button", name="Copy link").get_attribute("title")
    tab = visit(report[1], "?cause=gone#findings")
    expect(tab.locator("#findings [role=status]")).to_have_text("Nothing matches.")
    tab.locator("#findings").get_by_role("button", name="Clear the filters").click()
    expect(tab.locator("#finding-table tbody tr")).to_have_count(15)


def test_the_theme_survives_a_reload(report, visit):
    tab = visit(report[1])
    tab.click("#theme")
    tab.reload()
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 28)"


def test_a_phone_has_column_heads_the_newest_weeks_and_targets_for_a_finger(report, visit):
    tab = visit(report[1], screen="phone")
    expect(tab.locator("#coverage th.checked")).to_be_visible()
    pane, columns = only(boxes(tab, ".newest-in-view")), boxes(tab, ".columns li")
    assert is_within(columns[-1], pane) and not is_within(columns[0], pane)
    assert min(box["height"] for box in boxes(tab, "nav a, .facts a, h3 a, td > a")) >= 38
    tab = visit(report[1], "#session/upgraded", "phone")
    tab.locator(".chart").scroll_into_view_if_needed()
    flag = only(boxes(tab, ".flag"))
    tab.touchscreen.tap(flag["left"] + flag["width"] / 2, flag["bottom"] + 9)
    expect(tab.locator(".proof")).to_be_visible()


def test_print_opens_the_folds_and_a_program_with_no_version_is_named(tmp_path, visit):
    forensics.write_report(forensics.scan(SAMPLES / "message-lost"), tmp_path / "r.html")
    tab = visit(tmp_path / "r.html")
    assert "Pi (version unknown)" in table(tab, "#by-release")
    closed = tab.locator("#overview-page details:not([open])")
    before = closed.count()
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert closed.count() == 0 < before
    tab.evaluate("dispatchEvent(new Event('afterprint'))")
    assert closed.count() == before


def test_a_redacted_page_names_no_owner_hook_or_failing_tool(tmp_path):
    failure = {"type": "hook_non_blocking_error", "hookEvent": "Stop", "command": "heron-hook", "exitCode": 127}
    for number in range(10):
        log = Transcript().send("Go.").call("mcp__heron__fetch", what="x").result("The heron is away", True).reply()
        log.add("attachment", attachment=failure).save(tmp_path / f"heron-{number % 2}/claude")
    for flags, is_named in (([], True), (["--redact"], False)):
        run("report", tmp_path, *flags, "--out", tmp_path / "r.html")
        page = (tmp_path / "r.html").read_text(encoding="utf-8").partition('id="plotly"')[0]
        assert ("heron" in page) == is_named and page.count("failed in 5 of 5 sessions of") == 2
