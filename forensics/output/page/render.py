"""One HTML file that works offline."""

import re
from functools import cache
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from forensics.output.page.narrowing import narrowing_of
from forensics.output.page.overview import Overview
from forensics.output.page.payload import Payload, encoded
from forensics.output.page.session_rows import SessionRows
from forensics.redaction.disclosure import Disclosure, Unredacted
from forensics.scanning.scan import Scan
from forensics.support import text
from forensics.support.garbage import garbage_collection_paused
from forensics.support.resources import TEMPLATES
from forensics.version import __version__

_PROBLEMS_SHOWN = 200
_START_OF_A_REPORT = re.compile(r"<!doctype html>.*<title>[^<]* · session-forensics</title>".encode(), re.DOTALL)


def is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return _START_OF_A_REPORT.match(file.read(4096)) is not None


@cache
def templates(autoescape: bool) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=autoescape,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": text.counted, "size": text.size, "md": text.markdown}
    environment.filters |= {"printable": text.printable, "thousands": "{:,}".format}
    return environment


@garbage_collection_paused()
def render_page(scan: Scan, disclosure: Disclosure | None = None, draw_every_session: bool = False) -> str:
    disclosure = disclosure or Unredacted()
    sessions = SessionRows(scan, disclosure)
    payload = Payload(scan, disclosure, sessions, draw_every_session)
    is_of_one_session = draw_every_session and len(scan.sessions) == len(payload.drawn) == 1
    opening = f"session/{quote(payload.drawn[0]['id'], safe='')}" if is_of_one_session else "overview"
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8") if payload.drawn else ""
    return (
        templates(autoescape=True)
        .get_template("report.html")
        .render(
            scan=scan,
            disclosure=disclosure,
            overview=Overview(scan, disclosure, sessions.names),
            narrowing=narrowing_of(scan),
            omissions=payload.omissions(),
            problems=scan.problems[:_PROBLEMS_SHOWN],
            version=__version__,
            data=Markup(encoded(payload.data() | {"opening": opening}).decode()),
            plotly=Markup(plotly),
            asset=lambda name: Markup((TEMPLATES / name).read_text(encoding="utf-8")),
        )
    )
