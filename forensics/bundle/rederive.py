"""Runs one rule on a bundle's excerpts and nothing else."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from forensics.scanning.options import Options
from forensics.scanning.scan import Scan, run_scan

RULE_FOLDER = "rule"


def rederive(bundle: Path, files: Iterable[str], rule: str, settings: Mapping[str, object]) -> Scan:
    folders = [bundle / RULE_FOLDER] if (bundle / RULE_FOLDER).is_dir() else []
    options = Options(select=[rule], rules=folders, settings={rule: settings}, cache=False)
    return run_scan([str(bundle / name) for name in files], options, may_be_empty=True)
