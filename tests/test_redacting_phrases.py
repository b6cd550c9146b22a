"""A phrase of an engine's errors survives redaction in such an error, and not where somebody else wrote it."""

import json

import pytest
from constructed import busy
from helpers import only

import forensics
from forensics.formats.registry import PROGRAMS
from forensics.formats.shared.allowed import ALLOW_LIST
from forensics.redaction.mask import Masker
from forensics.redaction.redactor import Redactor

EVERYDAY = " and ".join(ALLOW_LIST.error_phrases)
SENTENCES = [phrase for p in PROGRAMS.values() for phrase in p.allow_list().phrases if phrase[0].isalpha()]


def redacted(record):
    return json.dumps(Redactor().record(record), ensure_ascii=False)


@pytest.mark.parametrize(
    "record",
    [
        lambda text: {"type": "user", "message": {"role": "user", "content": text}},
        lambda text: {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}},
        lambda text: {"type": "event_msg", "payload": {"type": "user_message", "message": text}},
        lambda text: {"type": "tool_use", "input": {"command": text}},
    ],
)
def test_no_phrase_survives_in_a_message_a_reply_or_a_command(record):
    for phrase in (*SENTENCES, *ALLOW_LIST.error_phrases):
        assert phrase not in redacted(record(f"{phrase} is what I saw, yes, {phrase}"))


def test_everyday_words_survive_in_an_error_and_not_in_a_tools_output():
    error = {"type": "assistant", "isApiErrorMessage": True, "message": {"content": EVERYDAY}}
    output = {"type": "tool_result", "is_error": True, "content": EVERYDAY}
    for phrase in ALLOW_LIST.error_phrases:
        assert phrase in redacted(error) and phrase not in redacted(output)


def test_neither_a_page_nor_a_bundle_keeps_typed_phrases(tmp_path):
    log = busy().queue("enqueue", "Invalid API key, or the access token.").result().wait(60).resume().save(tmp_path)
    scan, out = forensics.scan(log, select=["message-lost"], cache=False), tmp_path / "out"
    forensics.write_evidence(scan, only(scan.findings), out)
    forensics.write_report(scan, out / "page.html", redact=True)
    text = "".join(path.read_text(encoding="utf-8") for path in out.rglob("*.*"))
    assert "Invalid API key" not in text and "or the access token" not in text and " API key " not in text


def test_a_version_holds_nothing_but_a_version_even_where_text_is_kept():
    versions = ["2.1.0-beta.3", "2.1.289\x1b[2J` <img src=x>", "$(reboot)", None]
    assert list(map(Masker().version, versions)) == ["2.1.0-beta.3", "2.1.289", None, None]
