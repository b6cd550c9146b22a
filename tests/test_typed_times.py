"""Typed times are on the clock that printed times are on."""

from datetime import date, datetime, timedelta

import pytest
from helpers import LOST

import forensics
from forensics.support.typed_times import instant

pytestmark = pytest.mark.usefixtures("in_new_york")


def length(when):
    return instant(when, at_its_end=True) - instant(when)


def test_a_date_is_the_local_day(warm_index):
    for day, is_found in ("2026-12-24", True), ("2026-12-25", False):
        assert bool(forensics.scan(LOST, since=day, until=day).findings) is is_found


@pytest.mark.parametrize(
    "when", ["2026-12-24 22:55", "2026-12-24T22:55", "2026-12-25T03:55Z", datetime(2026, 12, 24, 22, 55)]
)
def test_a_time_is_local_unless_it_has_an_offset(when):
    assert instant(when).isoformat() == "2026-12-25T03:55:00+00:00"


def test_a_day_on_which_the_clocks_change_is_whole():
    for day, hours in ("2026-03-08", 23), ("2026-11-01", 25), ("2026-11-02", 24):
        assert length(day) == timedelta(hours=hours, milliseconds=-1)
    assert length("2026-11-01 01:30") == timedelta(hours=1)


def test_weekdays_and_weeks():
    def days_ago(when, at_its_end=False):
        return (date.today() - instant(when, at_its_end).astimezone().date()).days

    since_monday, today = date.today().weekday(), date.today().strftime("%A")
    assert days_ago("Monday") == days_ago("monday 09:30") == days_ago("this week") == since_monday
    assert (days_ago("last week"), days_ago("last week", True)) == (since_monday + 7, since_monday + 1)
    assert (days_ago(today), days_ago(f"last {today}")) == (0, 7)


def test_around_looks_across_midnight(tmp_path):
    log = next((LOST / "transcript").glob("*.jsonl")).read_text()
    (tmp_path / "s.jsonl").write_text(log.replace("T03:55:", "T05:01:"))
    assert forensics.show("last", tmp_path, around="23:59").remark is None
