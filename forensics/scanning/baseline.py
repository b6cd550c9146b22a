"""A list of accepted findings, so that only new ones are reported."""

import json
from collections.abc import Iterable
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.model.results import Finding, proof_of
from forensics.support.files import write_file

FORMAT = 1


def read_baseline(path: Path) -> set[str]:
    try:
        content = json.loads(path.read_bytes())
        version = content["forensics_baseline"]
        ids = {str(id) for entry in content["findings"] for id in (entry["id"], *entry.get("other_ids", ()))}
    except FileNotFoundError:
        raise ForensicsError(f"There is no baseline at {path}. Create it with --update-baseline.") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise ForensicsError(f"{path} is not a baseline that `forensics scan --update-baseline` wrote.") from None
    if version != FORMAT:
        raise ForensicsError(f"The baseline {path} has format {version!r}. Upgrade session-forensics to read it.")
    return ids


def write_baseline(path: Path, findings: Iterable[Finding]) -> None:
    """It holds no log text, so it can be committed."""
    if path.exists() and path.stat().st_size:
        read_baseline(path)  # never overwrite some other file
    entries = [_entry(finding) for finding in sorted(findings, key=lambda finding: (finding.rule, finding.id))]
    text = json.dumps({"forensics_baseline": FORMAT, "findings": entries}, indent=2) + "\n"
    write_file(path, text, may_replace=True, private=False)


def _entry(finding: Finding) -> dict[str, object]:
    """A finding has other ids when some of its session's logs are left out of a scan."""
    others = sorted(proof_of(finding).ids - {finding.id})
    return {"id": finding.id, "rule": finding.rule, **({"other_ids": others} if others else {})}
