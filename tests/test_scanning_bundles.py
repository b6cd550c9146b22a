"""Evidence bundles as the input of a scan."""

import shutil

import pytest
from constructed import busy
from helpers import LOST, only, run

import forensics


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    logs, folder = tmp_path_factory.mktemp("logs"), tmp_path_factory.mktemp("bundles")
    for seconds in (60, 70, 80):
        busy().queue("enqueue", "Wait.").result().wait(seconds).resume().save(logs)
    scan = forensics.scan(logs, select=["message-lost"])
    for finding, name in zip(scan.findings, ("a.zip", "b.zip", "c"), strict=True):
        forensics.write_evidence(scan, finding, folder / name)
    return [folder / name for name in ("a.zip", "b.zip", "c")]


def test_bundles_of_different_sessions_stay_apart_and_a_copy_counts_once(bundles, tmp_path):
    by_hand = shutil.make_archive(tmp_path / "by-hand", "zip", bundles[2].parent, "c")
    alone = only(forensics.scan(by_hand).findings)
    assert alone.id in (bundles[2] / "manifest.json").read_text()
    for _ in ("read", "from the index"):
        scan = forensics.scan([*bundles, by_hand])
        assert len(scan.sessions) == len({finding.id for finding in scan.findings}) == 3


def test_bundles_in_a_folder_are_skipped_with_a_word(bundles, warm_index):
    assert "Skipped 3 evidence bundles" in run("scan", LOST, bundles[0].parent, "--fail-on", "high", code=1).err
    assert "give its own path" in run("scan", bundles[0].parent, code=2).err
