"""A page has the raw record behind each step, unless the log has really changed."""

import pytest
from helpers import SAMPLES

import forensics
from forensics.output.page.payload import Payload
from forensics.output.page.session_rows import SessionRows
from forensics.redaction.disclosure import Unredacted
from forensics.redaction.redactor import Redactor


@pytest.mark.parametrize("disclosure", [Unredacted, Redactor])
def test_no_unchanged_log_of_any_format_is_said_to_have_changed(disclosure, warm_index):
    scan, disclosure = forensics.scan(SAMPLES), disclosure()
    payload = Payload(scan, disclosure, SessionRows(scan, disclosure), False)
    assert len(payload.data()["findings"]) > 50
    assert [omission for omission in payload.omissions() if "record" in omission] == []
