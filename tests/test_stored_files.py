"""What 0.1.0 wrote still opens, whole. The files in `stored` are never made again."""

import shutil

import polars as pl
from helpers import LOST, LOST_TEXT, STORED, run, scan_json, transcript_of

import forensics
from forensics.store.schema import queries

EXPORT = STORED / "export-1"


def test_an_export_has_all_its_rows_and_todays_columns(warm_index):
    today, opened = forensics.tables(LOST), forensics.tables(EXPORT)
    assert {name: frame.schema for name, frame in opened.items()} == {n: frame.schema for n, frame in today.items()}
    for file in EXPORT.iterdir():
        stored = pl.read_parquet(file)
        assert opened[file.stem][stored.columns].rows() == stored.rows()
    assert opened["logs"]["attended"].to_list() == [None]
    for name in queries("saved"):
        forensics.sql(name, EXPORT)


def test_a_view_that_an_export_lacks_is_worked_out_from_its_tables(tmp_path):
    for name in ("events", "logs", "sources"):
        shutil.copy(EXPORT / f"{name}.parquet", tmp_path)
    assert LOST_TEXT in forensics.sql("FROM messages", tmp_path)["text"]


def test_a_zipped_bundle_verifies():
    assert run("verify", STORED / "bundle-1.zip").out.startswith("OK")


def test_what_new_has_shown_is_not_shown_again(home, warm_index):
    (home / "state").mkdir()
    shutil.copy(STORED / "shown-findings-1.txt", home / "state/shown-findings.txt")
    assert scan_json(transcript_of(LOST))["findings"] and not scan_json(transcript_of(LOST), "--new")["findings"]
