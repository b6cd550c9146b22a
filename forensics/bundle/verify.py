"""Checks a bundle's hashes, and derives its finding again from the excerpts alone."""

import json
from dataclasses import dataclass
from pathlib import Path

from forensics.bundle.manifest import FORMAT, MANIFEST, checksums, cited_lines, files_in, sha256
from forensics.bundle.packing import DamagedBundle, opened_bundle
from forensics.bundle.rederive import rederive
from forensics.errors import ForensicsError
from forensics.model.results import Finding, proof_of
from forensics.model.values import Json
from forensics.scanning.scan import workings_of
from forensics.scanning.stamps import rules_stamp
from forensics.sources.bundles import CHECKSUMS

CAVEAT = (
    "Counts here are of the excerpt. Those in the bug report are of the whole session, and can be higher. "
    "This shows that the bundle is intact and that its excerpt supports the finding. "
    "It does not show that the log is authentic: whoever made the bundle could have written both."
)


@dataclass(frozen=True)
class Verification:
    failures: list[str]
    files: int = 0
    finding: Finding | None = None
    withdrawn: str | None = None
    """The finding that another release claimed, if the files are intact and today's rules do not find it."""

    @property
    def ok(self) -> bool:
        return not self.failures


def verify(path: Path) -> Verification:
    try:
        with opened_bundle(path) as bundle:
            return _checked(bundle, path)
    except DamagedBundle as damage:
        return Verification([str(damage)])


def _checked(bundle: Path, path: Path) -> Verification:
    if not (bundle / MANIFEST).is_file():
        raise ForensicsError(f"{path} is not an evidence bundle: it has no {MANIFEST}.")
    present = files_in(bundle)
    if odd := [name for name in (*present, CHECKSUMS) if (bundle / name).is_symlink() or not (bundle / name).is_file()]:
        return Verification([f"{name} is missing, or is not a regular file." for name in odd])
    hashes = {name: sha256(bundle / name) for name in present}
    matches_checksums = (bundle / CHECKSUMS).read_bytes() == checksums(hashes)
    try:
        manifest = json.loads((bundle / MANIFEST).read_bytes())
        if manifest["forensics_bundle"] != FORMAT and matches_checksums:
            raise ForensicsError(f"{path} was written by a newer session-forensics. Upgrade to verify it.")
        if failures := _changed_files(manifest["sha256"], hashes):
            return Verification(failures)
        if not matches_checksums:
            return Verification([f"{MANIFEST} or {CHECKSUMS} has been changed."])
        return _rederived(bundle, manifest, len(hashes))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return Verification([f"{MANIFEST} has been changed: it is not a valid manifest."])


def _changed_files(listed: dict[str, str], found: dict[str, str]) -> list[str]:
    failures = [f"{name} is missing." for name in listed if name not in found]
    failures += [f"{name} has been changed." for name in listed if name in found and found[name] != listed[name]]
    return failures + [f"{name} has been added." for name in found if name not in listed and name != MANIFEST]


def _rederived(bundle: Path, manifest: Json, files: int) -> Verification:
    rule, claimed = manifest["rule"], manifest["finding"]
    names = [excerpt["file"] for excerpt in manifest["excerpts"]]
    if not names or any(name not in manifest["sha256"] for name in names):
        return Verification(["The manifest names an excerpt that is not part of the bundle."])
    lines = {(step["file"], step["line"]) for step in claimed["evidence"]}
    rescan = rederive(bundle, names, rule["name"], rule["settings"])
    for finding in rescan.findings:
        cited = {(step["file"], step["line"]) for step in cited_lines(finding, bundle)}
        # A later release may cite more or fewer of the steps, so the id is enough.
        if finding.confidence == claimed["confidence"] and (claimed["id"] in proof_of(finding).ids or cited == lines):
            return Verification(_gaps_in_the_searched_span(finding, manifest, bundle), files, finding)
    claim = f"{claimed['confidence']} {rule['name']} finding"
    if manifest["tool"].get("build") == rules_stamp(list(workings_of(rescan).rules.values())):
        return Verification([f"The excerpt does not give the {claim}."], files)
    return Verification([], files, withdrawn=f"the {claim} that the bundle claims")


def _gaps_in_the_searched_span(finding: Finding, manifest: Json, bundle: Path) -> list[str]:
    """Leaving out a delivery would fake a loss, so the span searched must be consecutive records of the log."""
    if not (searched := proof_of(finding).searched):
        return []
    start, end = searched
    for excerpt in manifest["excerpts"]:
        runs = [run["lines"] for run in excerpt["runs"]] if str(bundle / excerpt["file"]) == start.source else []
        if any(first <= start.seq + 1 and end.seq + 1 <= last for first, last in runs):
            return []
    return ["Records were left out of the span that the finding searched."]
