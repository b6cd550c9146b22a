"""Reading one session in a real browser: search, folds, long texts, and keeping one's place."""

import re
import shlex

import pytest
from browsing import SCREENS, boxes, drawn, is_within, overlapping, visible_range
from constructed import Transcript
from helpers import only, run
from pages import data_of, hit_a_limit, two_days
from playwright.sync_api import expect

import forensics
from forensics.output.page.room import BYTES

pytestmark = pytest.mark.usefixtures("warm_index")

LONG_REPLY = "All is well so far. " * 500 + "The very end."
DEEP = "services/billing/src/main/handlers/invoices"


def everyday():
    log = Transcript(session="everyday").send("Tidy up.").reply(LONG_REPLY).send("Go on.")
    for name in ("alpha", "beta", "gamma", "delta"):
        log.call("Read", file_path=f"/project/app/{DEEP}/{name}.py").result()
    log.call(command="cd /project/app && make lint").result("Exit code 2\nmake: no rule to make target", True)
    log.call("Skill", skill="release-notes").result()
    log.call("AskUserQuestion", questions=[{"question": "Which branch?"}]).result()
    return log.reply().send("Thank you, that was all that I needed from you today.")


def mild_then_grave():
    log = hit_a_limit(Transcript(session="mild-then-grave"))
    return log.send("Deploy.").call().queue("enqueue", "Not now!").result().wait(60).resume()


def struck_often():
    log = Transcript(session="struck-often").send("Go.")
    for number in range(150):
        failure = {"type": "hook_non_blocking_error", "hookEvent": "PreToolUse", "command": "guard", "exitCode": 127}
        log.call(command=f"make {number}").add("attachment", attachment=failure).result()
    return log.reply()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reading")
    for log in (everyday(), mild_then_grave(), struck_often(), two_days()):
        log.save(folder)
    scan = forensics.scan(folder)
    forensics.write_report(scan, folder / "report.html")
    return scan, folder / "report.html"


@pytest.fixture
def show(report, visit):
    return lambda session, screen="desktop": visit(report[1], f"#session/{session}", screen)


@pytest.mark.parametrize("screen", SCREENS)
def test_a_search_finds_folded_calls_and_marks_them_on_the_timeline(show, screen):
    tab = show("two-days", screen)
    tab.keyboard.press("/")
    tab.keyboard.type("make 7-3")
    expect(tab.locator(".story-tools [role=status]")).to_have_text("1 of 5")
    expect(drawn(tab).locator(".found")).to_have_count(5)
    tab.keyboard.press("Enter")
    expect(tab.locator(".line[aria-current]")).to_contain_text("make step-17-3")
    assert is_within(only(boxes(tab, ".line[aria-current]")), only(boxes(tab, ".story")))
    tab.keyboard.type("zz")
    expect(tab.locator(".story-tools [role=status]")).to_have_text("Nothing matches")
    expect(drawn(tab).locator(".found, .match")).to_have_count(0)


def test_a_fold_names_its_files_and_opens_for_a_button_and_for_the_browsers_find(show):
    tab = show("everyday")
    expect(tab.locator(".fold .note")).to_have_text("alpha.py, beta.py, gamma.py, delta.py")
    for label, hidden in (("Open all folds", 0), ("Close all folds", 4)):
        tab.get_by_role("button", name=label).click()
        expect(tab.locator(".line[hidden=until-found]")).to_have_count(hidden)
    assert {box["height"] for box in boxes(tab, ".line[hidden]")} == {0}
    tab.locator(".line[hidden]").last.dispatch_event("beforematch")
    expect(tab.locator(".line[hidden]")).to_have_count(0)


def test_a_row_shows_what_tells_its_call_apart_and_why_it_failed(show):
    tab = show("everyday")
    targets = tab.locator(".line.call .text").all_text_contents()
    assert targets[3:] == [f"{DEEP}/delta.py", "make lint", "release-notes", "Which branch?"]
    expect(tab.locator(".line.call.fault .note")).to_have_text("make: no rule to make target")
    assert only(boxes(tab, ".story"))["width"] > 1100


def test_a_long_reply_is_whole_and_a_click_below_it_lands(show):
    tab = show("everyday")
    tab.locator(".line.reply").first.click()
    expect(tab.locator(".line[aria-current] .text")).to_have_text(LONG_REPLY)
    tab.locator(".fold").click(delay=50)
    expect(tab.locator(".fold")).to_have_attribute("aria-expanded", "true")


def test_a_text_that_had_to_be_cut_comes_with_the_command_that_prints_it(tmp_path, monkeypatch, visit):
    monkeypatch.setitem(BYTES, "drawings", 9_000)
    monkeypatch.setitem(BYTES, "findings", 0)
    run("report", everyday().save(tmp_path), "--out", tmp_path / "r.html")
    command = visit(tmp_path / "r.html").locator("#detail-page .command code").inner_text()
    assert "The very end." in run(*shlex.split(command)[1:]).out


def test_the_wheel_over_the_chart_scrolls_the_page(report, visit):
    tab = visit(report[1], f"#finding/{only(f for f in report[0].findings if f.session_id == 'two-days').id}")
    before = visible_range(tab)
    tab.locator(".chart").hover()
    tab.mouse.wheel(0, 120)
    tab.wait_for_function("() => scrollY > 0")
    assert visible_range(tab) == before


def test_zooming_keeps_the_selected_finding_and_back_keeps_the_zoom(show):
    tab = show("two-days")
    for _ in range(4):
        tab.get_by_role("button", name="Zoom in").click()
        drawn(tab)
    zoomed = visible_range(tab)
    tab.locator(".flag.high").click()
    expect(tab.locator(".proof")).to_be_visible()
    tab.go_back()
    expect(tab.locator("#detail-page h1")).to_have_text("Session two-days")
    assert visible_range(tab) == zoomed


def test_a_label_near_the_right_edge_starts_at_its_own_mark(show):
    tab = show("everyday")
    label = tab.locator(".on-mark", has_text="Thank you").bounding_box()
    last_mark = max(box["left"] + box["width"] / 2 for box in boxes(tab, ".scatterlayer .point"))
    assert label["x"] == pytest.approx(last_mark, abs=3) and label["width"] > 100


def test_a_session_opens_on_its_worst_finding(show):
    tab = show("mild-then-grave")
    expect(tab.locator(".own-findings li")).to_have_count(2)
    expect(tab.locator(".line[aria-current]")).to_contain_text("Not now!")


@pytest.mark.parametrize("screen", SCREENS)
def test_a_finding_of_very_many_steps_stays_legible(report, visit, screen):
    finding = only(f for f in report[0].findings if f.strikes == 150)
    tab = visit(report[1], f"#finding/{finding.id}", screen)
    expect(tab.locator(".line.at-fault[aria-current] .pin").first).to_have_text("1")
    expect(tab.locator(".proof li:visible")).to_have_count(8)
    expect(tab.locator(".more-steps > summary")).to_have_text(f"{len(finding.evidence) - 8} more steps")
    assert tab.locator(".on-step", has_text=f"1{finding.evidence[0].role}").count() == 1
    tab.get_by_role("button", name="Whole session").click()
    assert drawn(tab).locator(".on-step, .step-tick").count() >= len(finding.evidence) - 4
    assert tab.locator(".guide").count() == 4 and overlapping(tab, ".label") == []


def test_a_few_healthy_sessions_are_all_drawn(tmp_path):
    for _ in range(2):
        Transcript().send("Go.").reply().save(tmp_path)
    run("report", tmp_path, "--out", tmp_path / "r.html")
    assert ["chart" in session for session in data_of(tmp_path / "r.html")["sessions"]] == [True, True]


def test_a_redacted_error_keeps_its_status_and_its_words_apart(tmp_path, visit):
    log = Transcript().send("Go.").call().result().api_error("429 Too Many Requests; see plan-seven")
    run("report", log.save(tmp_path), "--redact", "--out", tmp_path / "r.html")
    said = visit(tmp_path / "r.html").locator(".line.error .text")
    expect(said).to_have_text(re.compile(r"^429 Too Many Requests\W+text-\d+$"))
