"""The notification on each system, with a script in place of the system's program."""

import sys
from unittest import mock

import pytest
from helpers import LOST, posix_only

import forensics
from forensics.judging.rule import load_rules
from forensics.output.notification import notify_of


@posix_only
@pytest.mark.parametrize(
    ("platform", "program", "title"),
    [("linux", "notify-send", "$3"), ("darwin", "osascript", "$4"), ("win32", "powershell", "$FORENSICS_TITLE")],
)
def test_the_title_travels_as_data_and_a_failure_is_reported(platform, program, title, home, monkeypatch, warm_index):
    findings, rules = forensics.scan(LOST).findings, load_rules()
    monkeypatch.setenv("PATH", str(home))

    def is_sent(script=None):
        if script:
            (home / program).write_text(f"#!/bin/sh\n{script}\n")
            (home / program).chmod(0o700)
        with mock.patch.object(sys, "platform", platform):
            return notify_of(findings, rules)

    assert [is_sent(), is_sent("exit 1"), is_sent(f'echo "{title}" > title')] == [False, False, True]
    assert (home / "title").read_text() == rules[findings[0].rule].title + "\n"
