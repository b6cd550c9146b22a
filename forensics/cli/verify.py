from pathlib import Path
from typing import Annotated

import typer

from forensics.cli.output import console


def verify(bundle: Annotated[Path, typer.Argument(metavar="BUNDLE", help="A bundle's zip or folder.")]) -> None:
    """Check a bundle's hashes, and derive its finding again.

    Exits 0 if both hold, 1 if the bundle was changed, and 3 if it is intact but does not give the finding.

    \b
    forensics verify evidence.zip
    """
    from forensics.bundle.verify import CAVEAT
    from forensics.bundle.verify import verify as check
    from forensics.output.terminal.writer import Terminal

    result, terminal = check(bundle), Terminal(console())
    if result.withdrawn:
        terminal.line(("INTACT", "bold yellow"), f"  {result.files} files match their hashes.")
        terminal.paragraph(f"But today's rules do not find {result.withdrawn} in the excerpt.", 2)
        terminal.paragraph("Either the rule has been corrected since, or the records never showed it.", 2)
        raise typer.Exit(3)
    if not result.ok or not result.finding:
        terminal.line(("FAILED", "bold red"))
        for failure in result.failures:
            terminal.paragraph(failure, 2)
        raise typer.Exit(1)
    finding = result.finding
    terminal.line(
        ("OK", "bold green"), f"  {result.files} files match their hashes, and the excerpt gives the finding:"
    )
    terminal.line(f"  {finding.severity}  {finding.confidence}  ", (finding.rule, "bold"))
    terminal.paragraph(finding.summary, 2)
    terminal.line()
    terminal.paragraph(CAVEAT)
