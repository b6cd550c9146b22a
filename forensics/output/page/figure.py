"""A timeline as a plotly figure, for notebooks. `templates/timeline.json` holds the styles, which the page shares."""

import html
import json
from collections import defaultdict
from typing import Any

from forensics.model.results import Finding
from forensics.output.page.details import Detail
from forensics.output.page.story_rows import StoryRow
from forensics.output.page.timeline import UNKNOWN_END, Chart, Focus
from forensics.support.resources import TEMPLATES
from forensics.support.text import printable
from forensics.support.times import iso, local

_TICKS_SHOWN = 6
_MARGIN = 6.0


def chart_template() -> dict[str, Any]:
    template: dict[str, Any] = json.loads((TEMPLATES / "timeline.json").read_text(encoding="utf-8"))
    return template | {"unknown_end": UNKNOWN_END}


class _Traces:
    def __init__(self) -> None:
        self.columns: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))

    def mark(self, style: str, **values: object) -> None:
        for name, value in values.items():
            self.columns[style][name].append(value)

    def bar(self, style: str, start: float, end: float, y: float, text: str = "", whole: str = "") -> None:
        self.mark(style, base=start, x=round(end - start, 2), y=y, text=text, hovertext=whole or text)


def as_figure(detail: Detail, finding: Finding | None) -> dict[str, Any]:
    chart, template, traces = detail.chart, chart_template(), _Traces()
    _add_shapes(traces, detail)
    window = [-1, chart.end + 1.5]
    if finding:
        focus = detail.focus[finding.id]
        _add_proof(traces, chart, focus, finding)
        places = [x for x, _ in focus.pins]
        window = [max(window[0], min(places) - _MARGIN), min(window[1], max(places) + _MARGIN)]
    ticks = [tick for tick in chart.ticks if window[0] <= tick[0] <= window[1]]
    ticks = ticks[:: len(ticks) // _TICKS_SHOWN + 1]
    lanes = list(dict.fromkeys(chart.rows))
    layout = template["layout"] | template["figure"] | {"height": 190 + 44 * len(chart.rows)}
    layout["xaxis"] |= {
        "range": window,
        "tickvals": [x for x, _ in ticks],
        "ticktext": [_tick_label(value) if chart.has_clock else f"line {value}" for _, value in ticks],
        "title": {"text": template["captions"]["clock" if chart.has_clock else "order"], "font": {"size": 11}},
    }
    layout["yaxis"] |= {
        "range": [len(chart.rows), -1.6 if finding else -0.6],
        "tickvals": [chart.rows.index(lane) for lane in lanes],
        "ticktext": lanes,
    }
    styles = ((name, style) for name, style in template["styles"].items() if name in traces.columns)
    return {
        "data": [template[style["type"]] | style | traces.columns[name] for name, style in styles],
        "layout": layout,
    }


def _add_shapes(traces: _Traces, detail: Detail) -> None:
    lines = {row.position: row for row in detail.story}
    for shape in detail.chart.shapes:
        line = lines.get(shape.line or 0)
        text, whole = (_plain(shape.label or _told(line, most)) for most in (28, 120))
        if shape.end is None:
            traces.mark(shape.style, x=shape.start, y=shape.row, text=text if shape.label else "", hovertext=whole)
            continue
        if shape.began is not None:
            traces.bar("idle", shape.start, shape.began, shape.row)
        traces.bar(shape.style, shape.began or shape.start, shape.end, shape.row, text, whole)
        if shape.is_open:
            traces.bar("unknown", shape.end, shape.end + UNKNOWN_END, shape.row)


def _told(line: StoryRow | None, most: int) -> str:
    if line is None:
        return ""
    words = f"{line.lead} {line.text[:most]}{'…' * (len(line.text) > most)}".strip()
    return ": ".join(filter(None, [words, line.outcome]))


def _add_proof(traces: _Traces, chart: Chart, focus: Focus, finding: Finding) -> None:
    for start, end, text in focus.gaps:
        traces.bar("gap", start, end, -1.2, text)
    for number, (step, (x, shape)) in enumerate(zip(finding.evidence, focus.pins, strict=True), 1):
        row = 0 if shape is None else chart.shapes[shape].row
        traces.mark("role", x=x, y=row - 0.45, text=_plain(step.role))
        traces.mark("step", x=x, y=row - 0.45, text=number, hovertext=_plain(step.note))


def _tick_label(milliseconds: int) -> str:
    time = iso(milliseconds)
    return f"{local(time, '%H:%M:%S')}.{milliseconds % 1000:03}<br>{local(time, '%Y-%m-%d')}"


def _plain(text: str) -> str:
    """plotly reads a subset of HTML in every label, and TeX between dollar signs."""
    return html.escape(printable(text), quote=False).replace("$", "&#36;")
