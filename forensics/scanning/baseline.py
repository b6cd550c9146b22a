"""A list of accepted findings, so that only new ones are reported. It holds no log text, so it can be committed."""

import json
from collections.abc import Iterable
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.model.results import Finding, proof_of
from forensics.model.values import Json
from forensics.support.files import write_file

FORMAT = 1


def read_baseline(path: Path) -> set[str]:
    return {id for entry in _entries(path) for id in _ids(entry)}


def add_to_baseline(path: Path, findings: Iterable[Finding]) -> None:
    """No entry is dropped: a finding that this scan lacks may be behind a filter, or in a log that it was not given."""
    entries = {entry["id"]: entry for entry in _entries(path)} if path.exists() and path.stat().st_size else {}
    for finding in findings:
        entry = entries.setdefault(finding.id, {"id": finding.id, "rule": finding.rule})
        # A finding goes by another id when some of its session's logs are left out of a scan.
        if others := sorted((_ids(entry) | proof_of(finding).ids) - {finding.id}):
            entry["other_ids"] = others
    ordered = sorted(entries.values(), key=lambda entry: (str(entry.get("rule")), entry["id"]))
    text = json.dumps({"forensics_baseline": FORMAT, "findings": ordered}, indent=2) + "\n"
    write_file(path, text, may_replace=True, private=False)


def _entries(path: Path) -> list[Json]:
    try:
        content = json.loads(path.read_bytes())
        if (version := content["forensics_baseline"]) != FORMAT:
            raise ForensicsError(f"The baseline {path} has format {version!r}. Upgrade session-forensics to read it.")
        if not all(isinstance(id, str) for entry in content["findings"] for id in _ids(entry)):
            raise TypeError
        return list(content["findings"])
    except FileNotFoundError:
        raise ForensicsError(f"There is no baseline at {path}. Create it with --update-baseline.") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise ForensicsError(f"{path} is not a baseline that `forensics scan --update-baseline` wrote.") from None


def _ids(entry: Json) -> set[str]:
    return {entry["id"], *entry.get("other_ids", ())}
