from pathlib import Path
from typing import Annotated

from forensics.cli import common
from forensics.cli.common import option
from forensics.cli.request import FINDING_FILTERS, SESSION_FILTERS, SETTINGS, Request, with_request


@with_request("paths", *FINDING_FILTERS, *SESSION_FILTERS, *SETTINGS, "no_cache")
def report(
    request: Request,
    out: Annotated[Path, option("--out", metavar="FILE.html", help="Default: report.html.")] = Path("report.html"),
    in_browser: common.Open = False,
    redact: common.Redact = False,
) -> None:
    """Write an HTML report, or draw any one session.

    \b
    forensics report --open
    forensics report ~/.claude/projects --session ec4ae432 --out session.html
    """
    scan = request.scan()
    common.write_page(scan, out, redact, in_browser, bool(request.options.session) or len(scan.sessions) == 1)
