import pytest
from helpers import IGNORED, SAMPLES, run

pytestmark = pytest.mark.usefixtures("warm_index")

RULE = """/*
title = "A turn"
severity = "high"
summary = "A turn."
{}
*/
SELECT session_id, session_id AS subject, 'proven' AS confidence, [cite('began', started)] AS evidence FROM turns"""


def scanned(header, folder, code=0):
    (folder / "turn.sql").write_text(RULE.format(header))
    return run("scan", IGNORED, "--rules", folder, "--select", "turn", code=code)


def test_the_ignored_stop_is_dated_for_its_engine_alone():
    dated = "This fault came in Claude Code 2.1.210."
    assert dated in run("scan", IGNORED).out and dated in run("rules", "interrupt-ignored").out
    assert "2.1.210" not in run("scan", SAMPLES / "interrupt-ignored/fires/pi").out


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ('first_bad.claude-code = "2.1.9"\nmended.claude-code = "2.1.300"', "2.1.9, and was mended in 2.1.300.\n"),
        ('mended.claude-code = "2.1.227"', "Claude Code 2.1.227. This log is from 2.1.227, so it may have come back."),
        ('mended.claude-code = "2.1.300"', "Try Claude Code 2.1.300 or later."),
        ('partly_mended.claude-code = { release = "2.1.300", how = "it waits" }', "2.1.300 or later, where it waits."),
        ('first_bad.claude-code = "2.1.228"', "This log is from an earlier release"),
    ],
)
def test_the_scan_sets_the_logs_release_against_the_known_ones(header, words, tmp_path):
    assert words in scanned(header, tmp_path).out


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ('first_bad = "2.1.9"', "first_bad`: expected a table"),
        ('first_bad.claude = "2.1.9"', "names 'claude', which is not one of claude-code"),
        ('mended.codex = "soon"', "must give a version such as 1.2.3"),
        ('first_bad.codex = "0.10.0"\nmended.codex = "0.9.0"', "must be releases in that order"),
    ],
)
def test_a_header_with_senseless_releases_is_refused(header, cause, tmp_path):
    assert cause in scanned(header, tmp_path, code=2).err
