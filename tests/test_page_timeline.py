"""A timeline and its story, in a real browser, on a desktop and on a phone."""

import pytest
from browsing import SCREENS, boxes, drawn, is_within, overlapping, visible_range
from constructed import CASES, Transcript
from helpers import LOST_TEXT, SAMPLES, all_in_ci, only, write
from pages import allowed_late, hung_up, two_days
from playwright.sync_api import expect

import forensics

pytestmark = pytest.mark.usefixtures("warm_index")

ATTACK = "</script><img src=x onerror=alert(1)><a href='//x'>y</a><b>z</b> $x$ %{x}"
KILLED = "f525284e"
"""message-lost/fires/sent-as-blocks: a message waits behind a call, and the host sends SIGKILL."""

on_both_screens = pytest.mark.parametrize("screen", SCREENS)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    for rule, (fires, _) in CASES.items():
        fires(folder / "logs" / rule)
    for log in (hung_up(), allowed_late(), two_days()):
        log.save(folder / "logs")
    log = Transcript(session=ATTACK).send("Go.").call(ATTACK, command=ATTACK).queue("enqueue", ATTACK).wait(60).resume()
    write(folder / "logs/attack.jsonl", [record | {"cwd": ATTACK, "version": ATTACK} for record in log.records])
    scan = forensics.scan([*SAMPLES.glob("*/fires"), folder / "logs"], select=["all"])
    forensics.write_report(scan, folder / "report.html")
    return scan, folder / "report.html"


@pytest.fixture
def show(report, visit):
    """Opens a session's finding of one rule, or with no rule the session itself."""

    def show(session, rule=None, screen="desktop"):
        scan, path = report
        ids = [f.id for f in scan.findings if f.session_id.startswith(session) and f.rule == rule]
        return visit(path, f"#finding/{only(ids)}" if rule else f"#session/{session}", screen)

    return show


def centre(box):
    return box["left"] + box["width"] / 2, box["top"] + box["height"] / 2


def bar_labelled(tab, text):
    label = tab.locator(".on-bar", has_text=text)
    label.scroll_into_view_if_needed()
    return centre(label.evaluate("(node) => node.getBoundingClientRect().toJSON()"))


@pytest.mark.parametrize("screen", all_in_ci(SCREENS))
def test_every_rules_finding_opens_on_its_whole_proof_with_no_label_over_another(report, visit, screen):
    scan, path = report
    examples = {finding.rule: finding for finding in scan.findings}
    assert examples.keys() == forensics.rules().keys()
    for finding in examples.values():
        tab = visit(path, f"#finding/{finding.id}", screen)
        expect(tab.locator(".summary")).to_have_text(finding.summary)
        steps = {f"{number}{step.role}" for number, step in enumerate(finding.evidence, 1)}
        named = set(tab.locator(".on-step").all_text_contents())
        assert named == steps or (len(steps) > 8 and named and named < steps)
        assert overlapping(tab, ".label, g.xtick") == []
        chart = only(boxes(tab, ".chart"))
        assert all(is_within(label, chart) for label in boxes(tab, ".label"))
        assert tab.evaluate("document.documentElement.scrollWidth") == SCREENS[screen]["viewport"]["width"]
        assert tab.locator(".line.at-fault[aria-current]").count() == 1
        assert tab.locator(".proof pre").first.text_content().startswith("{")


@on_both_screens
def test_the_story_tells_the_conversation_around_a_lost_message(show, screen):
    tab = show(KILLED, "message-lost", screen)
    said = ["Run the long migration.", LOST_TEXT, "Which ticket did I give you?", "None was given."]
    expect(tab.locator(".line:is(.prompt, .message, .reply) .text")).to_have_text(said)
    expect(tab.locator(".line[aria-current]")).to_contain_text("never delivered")
    labels = tab.locator(".on-mark").all_text_contents()
    assert set(said if screen == "desktop" else [LOST_TEXT]) <= set(labels)


def test_times_are_local_and_say_so(show):
    tab = show(KILLED, "message-lost")
    expect(tab.locator(".line[aria-current] time")).to_have_text("09:44:37")
    expect(tab.locator("g.xtick").first).to_contain_text("09:44:25")
    expect(tab.locator(".proof time").first).to_contain_text("09:44:37")
    expect(tab.locator("footer")).to_contain_text("Times are local (Asia/")


@on_both_screens
def test_a_long_story_opens_at_the_fault_and_is_linked_both_ways(show, screen):
    tab = show("two-days", "message-lost", screen)
    assert is_within(only(boxes(tab, ".line.at-fault")), only(boxes(tab, ".story")))
    tab.locator(".line", has_text="Take step 3 of").click()
    label, ring = drawn(tab).locator(".on-mark", has_text="Take step 3 of"), only(boxes(tab, ".highlight"))
    assert label.bounding_box()["x"] == pytest.approx(centre(ring)[0], abs=3)
    tab.locator(".story").evaluate("(story) => story.scrollTo(0, 3000)")
    tab.evaluate("scrollTo(0, 0)")
    calls = [bar for bar in boxes(tab, ".bars .point path") if bar["width"] < 60 and bar["left"] > centre(ring)[0]]
    tab.mouse.click(*centre(min(calls, key=lambda bar: bar["left"])))
    expect(tab.locator(".line[aria-current]")).to_contain_text("make step-3-0")
    assert is_within(only(boxes(tab, ".line[aria-current]")), only(boxes(tab, ".story")))


def test_the_story_is_reached_and_read_by_keyboard(show):
    tab = show("two-days", "message-lost")
    tab.get_by_role("button", name="Open all folds").focus()
    tab.keyboard.press("Tab")
    expect(tab.locator(":focus")).to_contain_text("Not to production!")
    for key in ("Home", "ArrowDown"):
        tab.keyboard.press(key)
    expect(tab.locator(":focus")).to_contain_text("10 commands, none failed")
    for key in ("Enter", "ArrowDown"):
        tab.keyboard.press(key)
    expect(tab.locator(":focus")).to_contain_text("make step-0-0")
    assert visible_range(tab)[0] < 0


@on_both_screens
def test_an_unknown_end_looks_unknown_and_a_step_with_no_time_has_no_gap(show, screen):
    tab = show("hung-up", "message-lost", screen)
    call = tab.locator(".on-bar", has_text="no result").bounding_box()
    queued = tab.locator(".on-step", has_text="queued").locator(".pin").bounding_box()
    assert call["x"] + call["width"] == pytest.approx(queued["x"] + queued["width"] / 2, abs=2)
    expect(tab.locator(".unknown-end")).to_have_count(3)
    expect(tab.locator(".legend")).to_contain_text("end unknown")
    expect(tab.locator(".on-gap")).to_have_count(0)
    expect(tab.locator(".proof time").last).to_have_text("no time")


def test_after_a_kill_no_bar_runs_on_into_the_next_process(show):
    tab = show(KILLED, "message-lost")
    restart = tab.locator(".on-mark", has_text="Restart").bounding_box()["x"]
    begun_before = [bar for bar in boxes(tab, ".bars .point path") if bar["left"] < restart]
    assert len(begun_before) == 5 and max(bar["right"] for bar in begun_before) <= restart + 1


@on_both_screens
def test_the_chart_shows_the_same_run_as_the_summary(show, screen):
    tab = show("allowed-late", "tool-ran-but-rejected", screen)
    expect(tab.locator(".summary")).to_contain_text("ran for 13.0 s")
    assert set(tab.locator(".on-gap").all_text_contents()) == {"29.0 s before it ran", "ran for 13.0 s"}


@on_both_screens
def test_a_long_session_has_dates_and_marks_and_its_labels_never_pile_up(show, screen):
    tab = show("two-days", screen=screen)
    ticks = " ".join(tab.locator("g.xtick").all_text_contents())
    assert "2026-10-04" in ticks and "2026-10-05" in ticks
    expect(tab.locator(".on-pause")).to_have_text("15.0 h pause")
    expect(tab.locator(".failure")).to_have_count(4)
    expect(tab.locator(".flag.high")).to_have_count(1)
    for _ in range(5):
        assert tab.locator(".on-mark").count() > 0 and overlapping(tab, ".label, g.xtick") == []
        tab.get_by_role("button", name="Zoom in").click()
        drawn(tab)
    tab.get_by_role("button", name="Whole session").click()
    drawn(tab).locator(".flag.high").click()
    expect(tab.locator(".summary")).to_contain_text("Not to production!")


def test_the_wheel_with_ctrl_zooms_and_a_drag_pans_but_not_out_of_the_data(show):
    tab = show("two-days")
    whole, (x, y) = visible_range(tab), centre(only(boxes(tab, ".chart")))
    tab.mouse.move(x, y)
    tab.keyboard.down("Control")
    tab.mouse.wheel(0, -100)
    start, end = visible_range(drawn(tab))
    assert whole[0] < start < end < whole[1]
    tab.mouse.down()
    tab.mouse.move(x + 600, y, steps=2)
    tab.mouse.up()
    assert visible_range(tab) == pytest.approx([whole[0], whole[0] + end - start])
    tab.mouse.move(x, y)
    tab.mouse.wheel(0, 3000)
    tab.keyboard.up("Control")
    assert visible_range(drawn(tab)) == pytest.approx(whole)


def swipe(tab, start, right, down):
    session = tab.context.new_cdp_session(tab)
    for step in range(7):
        point = {"x": start[0] + right * step / 6, "y": start[1] + down * step / 6}
        session.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": [point]}
        )
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    drawn(tab)


def test_on_a_phone_the_fault_is_on_the_first_screen_and_a_tooltip_fits(show):
    tab = show(KILLED, "message-lost", "phone")
    screen = {"left": 0, "top": 0, "right": 390, "bottom": 844}
    assert is_within(only(boxes(tab, ".chart")), screen)
    assert tab.locator(".on-gap").count() == tab.locator(".bracket").count() > 0
    tab.touchscreen.tap(*bar_labelled(tab, "never delivered"))
    expect(tab.locator(".tooltip")).to_contain_text(LOST_TEXT)
    assert is_within(only(boxes(tab, ".tooltip")), screen)


def test_a_swipe_across_the_chart_pans_it_and_a_swipe_up_scrolls_the_page(show):
    tab = show("two-days", "message-lost", "phone")
    before, middle = visible_range(tab), centre(only(boxes(tab, ".chart")))
    swipe(tab, middle, 120, 0)
    panned = visible_range(tab)
    assert panned[0] < before[0] and tab.evaluate("scrollY") == 0
    swipe(tab, middle, 0, -200)
    tab.wait_for_function("() => scrollY > 100")
    assert visible_range(tab) == panned


def test_a_capture_with_no_clock_says_so(report, visit):
    finding = only(f for f in report[0].findings if "t3-code-replay-constructed" in f.evidence[0].path)
    tab = visit(report[1], f"#finding/{finding.id}")
    expect(tab.locator("figcaption")).to_contain_text("no clock")
    expect(tab.locator("g.xtick").first).to_contain_text("line")


def test_hostile_text_stays_text(report, show, visit):
    tab = show(ATTACK, "message-lost")
    tab.mouse.move(*bar_labelled(tab, "never delivered"))
    for part in (".summary", ".tooltip", ".line.at-fault", ".line.call", "article > .facts"):
        expect(tab.locator(part)).to_contain_text(ATTACK.split("/")[-1])
    assert tab.locator("img, b, a[href='//x']").count() == 0
    tab.get_by_role("link", name="session </script").click()
    expect(tab.locator("#detail-page h1")).to_have_text("Session </script")
    assert tab.locator("img, b, a[href='//x']").count() == 0
