"""A scan as data: JSON, JSON Lines and CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

import orjson

from forensics.model.results import Finding, public_fields
from forensics.scanning.scan import Scan
from forensics.support.ci_jobs import safe_if_in_a_job
from forensics.support.text import csv_cell, location

_CSV_FIELDS = ("id", "rule", "severity", "confidence", "session_id", "engine", "engine_version", "time", "summary")
_UNSAFE_ON_A_TERMINAL = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def to_json(value: object, indent: bool = False) -> str:
    option = orjson.OPT_NON_STR_KEYS | (orjson.OPT_INDENT_2 if indent else 0)
    text = orjson.dumps(safe_if_in_a_job(value), default=str, option=option)
    return _UNSAFE_ON_A_TERMINAL.sub(lambda match: f"\\u{ord(match[0]):04x}", text.decode()) + "\n"


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(csv_cell, safe_if_in_a_job(list(row))) for row in rows)
    return buffer.getvalue()


def findings_as_jsonl(findings: Iterable[Finding]) -> str:
    return "".join(to_json(public_fields(finding)) for finding in findings)


def scan_as_csv(scan: Scan) -> str:
    rows = (
        [
            *(getattr(finding, name) for name in _CSV_FIELDS),
            finding.project,
            " ".join(location(step.path, step.line) for step in finding.evidence),
        ]
        for finding in scan.findings
    )
    return to_csv([[*_CSV_FIELDS, "project", "evidence"], *rows])
