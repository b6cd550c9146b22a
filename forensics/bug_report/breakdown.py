"""How often a fault happened in each circumstance, for a rule that has a query in `queries/breakdowns`.

That query reads the views and `occasions`, the rule's own rows, and gives `circumstance` and `went_wrong`.
"""

from collections import defaultdict

from forensics.judging.rule import Rule
from forensics.model.results import Session, checks_of
from forensics.query.rates import Rate
from forensics.query.tables import warehouses_of
from forensics.scanning.scan import Scan
from forensics.store.schema import views_in
from forensics.support.resources import QUERIES


def breakdown(scan: Scan, rule: Rule, faulty: Session) -> list[tuple[str, Rate]]:
    """Over the sessions of the same release that the rule can check."""
    file = QUERIES / "breakdowns" / f"{rule.name}.sql"
    if not file.is_file():
        return []
    alike = [s for s in scan.sessions if (s.engine, s.engine_version) == (faulty.engine, faulty.engine_version)]
    checkable = [session.session_id for session in alike if checks_of(session).shows.issuperset(rule.needs)]
    sql = f"WITH occasions AS (\n{rule.sql}\n)\n{file.read_text(encoding='utf-8')}"
    rates: dict[str, Rate] = defaultdict(lambda: Rate("went wrong"))
    for warehouse in warehouses_of(scan, checkable):
        warehouse.build(views_in(sql))
        for row in warehouse.select(sql, rule.settings):
            rates[row["circumstance"]].count += row["went_wrong"]
            rates[row["circumstance"]].out_of += 1
    return sorted(rates.items())
