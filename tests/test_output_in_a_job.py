"""A job's log gets no secret, and no command for its runner."""

import json
import re
from dataclasses import replace

import pytest
from constructed import busy
from helpers import LOST, run

import forensics
from forensics.output import ci
from forensics.testing import assert_clean

KEY = "ghp_" + "Zq7x" * 9
PEM = "-----BEGIN PRIVATE KEY-----\n" + "Zq7x" * 16 + "\nZq7x==\n-----END PRIVATE KEY-----"


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    text = f"Use {KEY} ##[warning]plover\n::error::now, with password=Zq7x\n{PEM}"
    return busy().queue("enqueue", text).result().wait(60).resume().save(tmp_path_factory.mktemp("logs"))


def check(printed):
    assert "plover" in printed and "Zq7x" not in printed
    assert "##[" not in printed and not re.search(r"^\s*::error::", printed, re.MULTILINE)


def test_every_command_is_safe_in_a_job(log, monkeypatch):
    assert KEY in run("scan", log).out
    for format in ("github", "markdown"):
        check(run("scan", log, "--format", format).out)
    monkeypatch.setenv("CI", "true")
    for command in ["scan"], ["show", "last", "--full"], ["sessions", "--grep", "plover"], ["sql", "FROM messages"]:
        check(run(*command, log).out)
        check(as_json := run(*command, log, "--format", "json").out)
        assert json.loads(as_json)
    check(run("sql", "SELECT text FROM messages", log, "--format", "csv").out)
    with pytest.raises(AssertionError) as failure:
        assert_clean(log)
    check(str(failure.value))


def test_an_annotation_keeps_its_advice_however_long_the_proof(warm_index):
    scan = forensics.scan(LOST)
    finding = replace(scan.findings[0], doubt="It may be late.", remedy="Send it again.")
    finding = replace(finding, evidence=(replace(finding.evidence[0], note="🙂" * 50),) * 100)
    message = ci.annotations(replace(scan, findings=[finding])).splitlines()[0].split("::")[2].replace("%0A", "\n")
    assert "It may be late.\nSend it again." in message and 4000 < len(message.encode("utf-16-le")) / 2 <= 4096
