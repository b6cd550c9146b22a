"""An experiment's results, for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from forensics.model.values import Json
from forensics.output.terminal.writer import Terminal
from forensics.reproduce.experiment import INCONCLUSIVE, REPRODUCED


def print_summary(console: Console, results: Json) -> None:
    terminal = Terminal(console)
    console.width = console.width if console.is_terminal else 140
    console.print(_table(results["table"]))
    terminal.line()
    shown = results["runs"] if not results["bisect"] else [r for r in results["runs"] if r["outcome"] == INCONCLUSIVE]
    for (variant, outcome), observed in {(run["variant"], run["outcome"]): run["observed"] for run in shown}.items():
        terminal.paragraph(f"{variant}, {outcome}: {observed}.", style="dim")
    for run in results["runs"]:
        if run["agrees"] is False:
            rule_says = "fired" if run["rule_fired"] else "was silent"
            where = f"{run['engine_version']} {run['variant']} run {run['number']}"
            terminal.paragraph(
                f"DISAGREEMENT, our bug: in {where}, {run['observed']}, but the rule {rule_says}.", style="bold red"
            )
    if not results["network_isolated"]:
        terminal.paragraph("No network namespace was permitted, so only its environment kept the engine on loopback.")
    if not results["disagreements"] and any(run["agrees"] for run in results["runs"]):
        terminal.paragraph("The rule agreed with what really happened in every run that finished.")
    skipped = results["bisect"]["skipped"] if results["bisect"] else []
    for reason in dict.fromkeys(row["reason"] for row in skipped):
        terminal.paragraph(f"Skipped ({reason}): {', '.join(r['version'] for r in skipped if r['reason'] == reason)}.")
    fault = results["table"][0]
    verdict = f"{results['rule']}: {fault['outcome']} on {fault['engine_version']}."
    terminal.paragraph(results["bisect"]["conclusion"] if results["bisect"] else verdict, style="bold")


def _table(rows: list[Json]) -> Table:
    table = Table("version", "run", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in ("fault happened", "did not", "inconclusive", "rule fired"):
        table.add_column(title, justify="right")
    for row in rows:
        counts = row["reproduced"], row["runs"] - row["reproduced"] - row["inconclusive"], row["inconclusive"]
        cells = [f"{count} / {row['runs']}" for count in (*counts, row["rule_fired"])]
        style = "red" if row["outcome"] == REPRODUCED else "yellow" if row["outcome"] == INCONCLUSIVE else ""
        table.add_row(Text(row["engine_version"]), row["description"], *cells, style=style)
    return table
