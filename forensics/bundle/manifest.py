"""A bundle's `manifest.json` and `SHA256SUMS`."""

import hashlib
import json
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from forensics.bundle.excerpt import Excerpt
from forensics.judging.rule import Rule
from forensics.model.results import Finding
from forensics.model.values import Json
from forensics.redaction.disclosure import Disclosure
from forensics.scanning.stamps import rules_stamp
from forensics.sources.bundles import CHECKSUMS
from forensics.version import __version__

FORMAT = 1
MANIFEST = "manifest.json"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_in(bundle: Path) -> list[str]:
    """Leaves out hidden files, which the operating system adds."""
    names = (path.relative_to(bundle).as_posix() for path in bundle.rglob("[!.]*") if not path.is_dir())
    return sorted(name for name in names if name != CHECKSUMS)


def checksums(hashes: dict[str, str]) -> bytes:
    return "".join(f"{digest}  {name}\n" for name, digest in sorted(hashes.items())).encode()


def cited_lines(finding: Finding, bundle: Path) -> list[Json]:
    return [
        {"role": step.role, "file": Path(step.path).relative_to(bundle).as_posix(), "line": step.line}
        for step in finding.evidence
    ]


def write_manifest(
    bundle: Path, finding: Finding, rule: Rule, excerpts: Sequence[Excerpt], redactor: Disclosure, keeps_text: bool
) -> None:
    hashes = {name: sha256(bundle / name) for name in files_in(bundle)}
    manifest = {
        "forensics_bundle": FORMAT,
        "tool": {"name": "session-forensics", "version": __version__, "build": rules_stamp([rule])},
        "redaction": "secrets-masked" if keeps_text else "allow-list",
        "rule": {
            "name": rule.name,
            "sha256": hashlib.sha256(rule.sql.encode()).hexdigest(),
            "settings": dict(rule.settings),
            "built_in": rule.is_built_in,
        },
        "finding": {
            "id": finding.id,
            "severity": finding.severity,
            "confidence": finding.confidence,
            "summary": finding.summary,
            "evidence": cited_lines(finding, bundle),
        },
        "excerpts": [{"file": e.file, "format": e.cut.format, "runs": _runs(e, redactor)} for e in excerpts],
        "sha256": hashes,
    }
    (bundle / MANIFEST).write_bytes(json.dumps(manifest, indent=2).encode() + b"\n")
    (bundle / CHECKSUMS).write_bytes(checksums(hashes | {MANIFEST: sha256(bundle / MANIFEST)}))


def _runs(excerpt: Excerpt, redactor: Disclosure) -> list[Json]:
    """Stretches of the excerpt that were consecutive records of the log."""
    runs = []
    for _, members in groupby(enumerate(excerpt.origins, 1), key=lambda pair: pair[1].seq - pair[0]):
        run = list(members)
        (first_line, first), (last_line, last) = run[0], run[-1]
        runs.append(
            {
                "lines": [first_line, last_line],
                "from": {"file": redactor.path(first.source.path), "line": first.line},
                "to": {"file": redactor.path(last.source.path), "line": last.line},
            }
        )
    return runs
