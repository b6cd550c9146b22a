"""The data that a page's script draws from, kept within a budget. The page says what was left out."""

from collections.abc import Sequence

import msgspec

from forensics.formats.registry import engine_title
from forensics.judging.releases import known_releases
from forensics.judging.rule import references_for
from forensics.model.results import Evidence, Finding, anchor_of, proof_of
from forensics.model.values import Json
from forensics.output.causes import Cause, causes_of
from forensics.output.page.details import Detail, details
from forensics.output.page.figure import chart_template
from forensics.output.page.overview import by_quarter_hour
from forensics.output.page.room import BYTES, room_for, shortened
from forensics.output.page.session_rows import SessionRows
from forensics.output.page.story_rows import StoryRow
from forensics.output.page.timeline import Shape
from forensics.redaction.disclosure import Disclosure
from forensics.scanning.scan import Scan, workings_of
from forensics.story.listing import newest_first
from forensics.support.text import counted

_MOST_FINDINGS = 6_000
_MOST_DRAWN_WITHOUT_FINDINGS = 200
_FEW_ENOUGH_TO_DRAW_ALL = 12
_QUOTE_CHARACTERS = 2_000
_BYTES_PER_REDACTED_FINDING = 5_000
"""Reserved, since a redacted finding's text is not known until its session is drawn."""


def encoded(value: object) -> bytes:
    """With no `<` in it, no log text can close the script element that holds it."""
    return msgspec.json.encode(value).replace(b"<", b"\\u003c")


class Payload:
    def __init__(self, scan: Scan, disclosure: Disclosure, sessions: SessionRows, draw_every_session: bool) -> None:
        self._scan, self._disclosure, self._rules = scan, disclosure, workings_of(scan).rules
        self._left = dict(BYTES)
        self._paths: dict[str, int] = {}
        self._records: list[object] = []
        self._findings: dict[str, Json] = {}
        self._disclosed: dict[str, Finding] = {}
        self._sessions: dict[str, Json] = {}
        affected = dict.fromkeys(finding.session_id for finding in scan.findings[:_MOST_FINDINGS])
        others = [session.session_id for session in newest_first(scan.sessions) if session.session_id not in affected]
        for session_id in (*affected, *others):
            row = sessions.row(session_id)
            if not self._fits("findings" if session_id in affected else "other sessions", row):
                break
            self._sessions[session_id] = row
        findings = [finding for finding in scan.findings[:_MOST_FINDINGS] if finding.session_id in self._sessions]
        draws_all = draw_every_session or len(scan.sessions) <= _FEW_ENOUGH_TO_DRAW_ALL
        self._to_draw = len(affected) + len(others) * draws_all
        drawn = list(self._sessions)[: min(self._to_draw, len(affected) + _MOST_DRAWN_WITHOUT_FINDINGS)]
        self._record_share = BYTES["records"] // max(1, sum(len(finding.evidence) for finding in findings))
        if not disclosure.hides:
            for finding in findings:
                self._add_finding(finding)
        spare = max(0, self._left["findings"] - _BYTES_PER_REDACTED_FINDING * len(findings) * disclosure.hides)
        self._left["findings"] -= spare
        self._left["drawings"] += spare
        for detail in details(scan, findings, drawn, disclosure, room_for(scan, drawn, self._left["drawings"])):
            self._add_detail(detail)

    @property
    def drawn(self) -> list[Json]:
        return [session for session in self._sessions.values() if "chart" in session]

    def data(self) -> Json:
        used = {row["rule"] for row in self._findings.values()}
        engines = {row["family"] for row in self._findings.values()}
        return {
            "findings": [self._findings[f.id] for f in self._scan.findings if f.id in self._findings],
            "causes": list(filter(None, map(self._cause, causes_of(self._scan.findings)))),
            "activity": self._activity(),
            "rules": {
                name: {key: getattr(rule, key) for key in ("title", "why", "absent", "preview")}
                | {"references": {engine: references_for(rule, engine) for engine in engines}}
                for name, rule in self._rules.items()
                if name in used
            },
            "sessions": list(self._sessions.values()),
            "paths": list(self._paths),
            "records": self._records,
            "template": chart_template(),
            "fields": {"shape": Shape._fields, "line": StoryRow._fields},
        }

    def omissions(self) -> list[str]:
        rows = self._findings.values()
        omitted: Sequence[tuple[int, str, str]] = (
            (len(self._scan.findings) - len(rows), "finding", "counted but not listed. --format json has them all"),
            (len(self._scan.sessions) - len(self._sessions), "older session", "counted but not listed"),
            (
                sum(not row.get("current") for row in rows),
                "finding",
                "shown without records: the log changed after the scan",
            ),
            (self._to_draw - len(self.drawn), "timeline", "left out. Draw one with --session"),
            (sum(bool(row["chart"].left_out) for row in self.drawn), "timeline", "cut to what is near the findings"),
            (
                sum(row.get("current", 0) and step[-1] is None for row in rows for step in row["steps"]),
                "raw record",
                "left out",
            ),
        )
        return [f"{counted(count, noun)} {what}." for count, noun, what in omitted if count]

    def _cause(self, cause: Cause) -> Json | None:
        """With those of its findings that are listed, the example first."""
        if not (listed := [self._disclosed[f.id] for f in cause.findings if f.id in self._disclosed]):
            return None
        worded = Cause(tuple(listed)) if self._disclosure.hides else cause
        return {
            "findings": [finding.id for finding in listed],
            "title": worded.title(self._rules[cause.example.rule]),
            "how_often": cause.how_often if len(cause.findings) > 1 else "",
            "how_bad": cause.how_bad,
            "how_sure": cause.how_sure,
            "reach": cause.reach,
            "blame": cause.blame,
            "times": by_quarter_hour(finding.time for finding in cause.findings),
        }

    def _activity(self) -> Json:
        sessions, affected = self._scan.sessions, {finding.session_id for finding in self._scan.findings}
        return {
            "sessions": by_quarter_hour(session.started for session in sessions),
            "affected": by_quarter_hour(session.started for session in sessions if session.session_id in affected),
        }

    def _fits(self, account: str, value: object) -> bool:
        cost = len(encoded(value))
        fits = cost <= self._left[account]
        self._left[account] -= cost if fits else 0
        return fits

    def _add_finding(self, finding: Finding) -> None:
        quote = finding.quote if finding.quote and finding.quote not in finding.summary else None
        if quote and len(quote) > _QUOTE_CHARACTERS and len(self._scan.findings) > 100:
            quote = quote[:_QUOTE_CHARACTERS] + " … (the whole text is in --format json)"
        row = {
            "id": finding.id,
            "rule": finding.rule,
            "severity": finding.severity,
            "confidence": finding.confidence,
            "session": finding.session_id,
            "engine": engine_title(finding.engine, finding.engine_version),
            "family": finding.engine,
            "model": finding.model,
            "time": finding.time,
            "headline": proof_of(finding).headline,
            "summary": finding.summary,
            "quote": quote,
            "doubt": finding.doubt,
            "remedy": finding.remedy,
            "releases": known_releases(self._rules[finding.rule], finding.engine, finding.engine_version),
            "steps": [self._step(step) for step in finding.evidence],
        }
        if self._fits("findings", row := {key: value for key, value in row.items() if value}):
            self._findings[finding.id], self._disclosed[finding.id] = row, finding

    def _step(self, step: Evidence) -> list[object]:
        """Path, line, time in milliseconds, role, note; the index of its raw record is appended later."""
        if (path := self._disclosure.path(step.path)) not in self._paths:
            self._paths[path] = len(self._paths)
            self._left["findings"] -= len(encoded(path))
        return [self._paths[path], step.line, anchor_of(step).time, step.role, step.note]

    def _add_detail(self, detail: Detail) -> None:
        session = self._sessions[detail.session_id]
        if self._fits("drawings", [detail.chart, detail.story, detail.focus, detail.recap]):
            session |= {"chart": detail.chart, "story": detail.story, "recap": detail.recap}
        kept: dict[tuple[str, int], int] = {}
        for key, record in detail.records.items():
            if self._fits("records", short := shortened(record, self._record_share)):
                kept[key] = len(self._records)
                self._records.append(short)
        for finding in detail.findings:
            if self._disclosure.hides:
                self._add_finding(finding)
            if row := self._findings.get(finding.id):
                row["current"] = all(anchor_of(step)[:2] in detail.records for step in finding.evidence)
                row["focus"] = detail.focus.get(finding.id) if "chart" in session else None
                for cells, step in zip(row["steps"], finding.evidence, strict=True):
                    cells.append(kept.get(anchor_of(step)[:2]))
