"""What a page holds: its charts against the tables, its size, and what redaction leaves."""

from collections import Counter

import pytest
from constructed import Transcript, busy
from helpers import IGNORED, LOST, LOST_TEXT, SAMPLES, only, read, run, transcript_of, write
from pages import allowed_late, data_of, hung_up

import forensics
from forensics.output.page.room import BYTES

pytestmark = pytest.mark.usefixtures("warm_index")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder, scan = tmp_path_factory.mktemp("page"), forensics.scan(SAMPLES)
    forensics.write_report(scan, folder / "r.html", every_session=True)
    sessions = {session["id"]: session for session in data_of(folder / "r.html")["sessions"]}
    assert len(sessions) == len(scan.sessions) > 100 and all("chart" in session for session in sessions.values())
    return scan, sessions


def shapes_in(session, lane):
    lines = {line["position"]: line for line in session["story"] if not line["folds"]}
    shapes = [shape for shape in session["shapes"] if session["chart"]["rows"][shape["row"]] == lane]
    return [shape | {"line": lines.get(shape["line"])} for shape in shapes]


def test_each_call_of_every_sample_is_one_bar_between_its_own_times(samples):
    scan, sessions = samples
    query = """
        SELECT session_id, tool, outcome, epoch_ms(called_at) AS called_at, epoch_ms(result_at) AS result_at
        FROM tool_calls
    """
    calls = forensics.sql(query, scan).to_dicts()
    bars = [(id, bar) for id, session in sessions.items() for bar in shapes_in(session, "Tools") if not bar["label"]]
    drawn = Counter((id, bar["line"]["lead"], bar["line"]["time"], bar["style"] == "failed") for id, bar in bars)
    assert drawn == Counter((c["session_id"], c["tool"], c["called_at"], c["outcome"] == "error") for c in calls)
    ends = {}
    for call in calls:
        is_known = call["outcome"] not in (None, "missing", "unknown")
        ends.setdefault((call["session_id"], call["called_at"]), []).append((is_known, call["result_at"]))
    for id, bar in bars:
        chart, own = sessions[id]["chart"], ends[id, bar["line"]["time"]]
        time_at = dict(map(tuple, chart["ticks"]))
        if bar["is_open"]:
            assert bar["style"] == "cut" and not any(map(str.isdigit, bar["line"]["outcome"])), id
        elif chart["has_clock"] and bar["end"] - bar["start"] > 0.5:
            assert (True, time_at.get(bar["end"])) in own, id
        else:
            assert any(is_known for is_known, _ in own), id


def test_each_message_and_reply_of_every_sample_is_drawn_once(samples):
    scan, sessions = samples
    messages = forensics.sql("SELECT session_id FROM messages WHERE author IN ('person', 'command')", scan)
    marks = [id for id, session in sessions.items() for shape in session["shapes"] if shape["style"] == "message"]
    assert Counter(marks) == Counter(messages["session_id"])
    fork = only(session for id, session in sessions.items() if id.startswith("d11ae4d7"))
    said = [mark["line"]["text"] for lane in ("You", "Model") for mark in shapes_in(fork, lane)]
    assert said.count("Read the notes.") == 1
    assert [mark["line"]["time"] // 1000 % 60 for mark in shapes_in(fork, "Model")].count(21) == 1


def test_in_no_sample_does_a_bar_that_was_cut_short_reach_the_next_process(samples):
    checked = 0
    for session in samples[1].values():
        restarts = [mark["start"] for mark in shapes_in(session, "Engine") if mark["label"] == "Restart"]
        for bar in shapes_in(session, "Tools") + shapes_in(session, "Turns") + shapes_in(session, "Tasks"):
            for restart in (x for x in restarts if bar["start"] < x and (bar["is_open"] or bar["style"] == "cut")):
                assert bar["end"] + 0.9 * bar["is_open"] < restart, (session["id"], bar)
                checked += 1
    assert checked > 10


def figure_of(log, folder, **options):
    scan = forensics.scan(log.save(folder), **options)
    figure = forensics.timeline(scan, scan.findings[0])
    return {trace.name: trace for trace in figure.data}


def test_a_figure_shows_an_unknown_end_after_the_message_that_the_call_blocked(tmp_path):
    traces = figure_of(hung_up(), tmp_path)
    assert traces["cut short"].base[0] + traces["cut short"].x[0] == pytest.approx(traces["message"].x[-1])
    assert traces["message"].x[-1] in traces["end unknown"].base
    assert "time between steps" not in traces


def test_a_figure_tells_the_wait_for_permission_from_the_run(tmp_path):
    assert figure_of(allowed_late(), tmp_path)["time between steps"].text == ("29.0 s before it ran", "ran for 13.0 s")


def test_a_race_and_a_night_are_both_legible(tmp_path):
    log = busy().wait(-0.999).queue("enqueue", "Wait.").wait(8 * 3600).resume()
    traces = figure_of(log, tmp_path, select=["message-lost"])
    call, wait = traces["cut short"], traces["never delivered"]
    assert wait.base[0] - call.base[0] > wait.x[0] / 6


def test_a_log_that_changed_after_the_scan_is_noticed(tmp_path):
    log = write(tmp_path / "s.jsonl", read(transcript_of(LOST)))
    scan = forensics.scan(log)
    write(log, read(log)[5:])
    forensics.write_report(scan, tmp_path / "r.html")
    assert "the log changed after the scan" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_redacted_page_keeps_every_storys_shape_and_nothing_private(samples, tmp_path):
    scan, sessions = samples
    forensics.write_report(scan, tmp_path / "r.html", redact=True, every_session=True)
    text, data = (tmp_path / "r.html").read_text(encoding="utf-8"), data_of(tmp_path / "r.html")
    private = [
        LOST_TEXT[-11:],
        "migrate.sh",
        "/home/dev",
        "sample_logs",
        "guard.sh",
        "None was given",
        "long migration",
    ]
    assert [word for word in [*private, transcript_of(IGNORED).stem[:8]] if word in text] == []
    assert [finding["id"] for finding in data["findings"]] == [finding.id for finding in scan.findings]

    def outline(session):
        return [(line["kind"], line["time"], line["outcome"], line["findings"]) for line in session["story"]]

    assert list(map(outline, data["sessions"])) == list(map(outline, sessions.values()))


def test_sessions_in_later_batches_are_drawn_too(tmp_path, monkeypatch):
    monkeypatch.setattr("forensics.store.segments.EVENTS_PER_BATCH", 1)
    scan = forensics.scan([LOST, IGNORED])
    forensics.write_report(scan, tmp_path / "r.html")
    assert [finding["current"] for finding in data_of(tmp_path / "r.html")["findings"]] == [True, True]
    assert forensics.tables(scan, ["events"])["events"]["event_id"].is_unique().all()


def test_only_the_longest_session_is_cut_when_room_is_short(tmp_path, monkeypatch):
    monkeypatch.setitem(BYTES, "drawings", 20_000)
    monkeypatch.setitem(BYTES, "findings", 4_000)
    log = Transcript(session="long")
    for number in range(200):
        log.call(command=f"make {number}").result(is_error=number == 5)
    log.queue("enqueue", "Wait.").wait(60).resume().save(tmp_path)
    run("report", tmp_path, LOST, "--out", tmp_path / "r.html")
    long, short = sorted(data_of(tmp_path / "r.html")["sessions"], key=lambda session: session["id"] != "long")
    assert long["chart"]["left_out"] > 50 and not short["chart"]["left_out"]
    assert only(line for line in long["story"] if line["findings"])["text"] == "Wait."
    assert "1 timeline cut to what is near the findings" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_page_cannot_outgrow_25_mb(tmp_path, monkeypatch):
    """At a fiftieth of the scale, with text that takes six bytes a character."""
    for account, size in list(BYTES.items()):
        monkeypatch.setitem(BYTES, account, size // 50)
    for number in range(24):
        log = Transcript()
        for _ in range(5):
            log.prompt("<" * 900).call(command="<" * 300).queue("enqueue", f"<{number}" * 60)
            log.result().wait(60).resume()
        log.save(tmp_path / "logs")
    run("report", tmp_path / "logs", "--out", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    data = len(page.partition('id="data">')[2].partition("</script>")[0])
    assert "120 findings in 24" in page and "counted but not listed" in page
    assert 10_000_000 < len(page.encode()) + 49 * data < 25_000_000


def test_a_command_is_told_as_typed_and_a_turn_that_an_error_ended_is_not_drawn_as_completed(tmp_path):
    log = Transcript().prompt("<command-name>/fix</command-name>\n<command-args>now</command-args>").call().result()
    log.api_error("API Error: 500").add("system", subtype="turn_duration", durationMs=5)
    forensics.write_report(forensics.scan(log.save(tmp_path)), tmp_path / "r.html", every_session=True)
    session = only(data_of(tmp_path / "r.html")["sessions"])
    assert session["story"][0]["text"] == "/fix now"
    assert [(shape["style"], shape["label"]) for shape in shapes_in(session, "Turns")] == [("cut", "Turn 1: failed")]
