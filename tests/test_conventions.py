"""What every program and every format must do. `docs/adding-a-program.md` says the same in words."""

import ast
import json
import re
import subprocess
import sys
import tomllib
from collections import defaultdict

import pytest
from helpers import ROOT, STORIES

from forensics.formats.claude.hook_failures import CRASH_PHRASES
from forensics.formats.registry import PROGRAMS, readers, usual_locations
from forensics.formats.shared.reader import Match
from forensics.ingest.preview import preview
from forensics.ingest.read import read
from forensics.ingest.records import records
from forensics.ingest.usual_folders import discover
from forensics.model.vocabulary import CAPABILITIES
from forensics.redaction.redactor import Redactor

FORMATS = ROOT / "forensics/formats"
PROTOCOLS = {"acp"}
"""They are no one program, so they have no folder of logs and no bug tracker."""
CREDENTIALS = ("auth.json", ".credentials.json", "oauth_creds.json", "mcp-auth.json", "settings.json", ".env")

each_program = pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
each_format = pytest.mark.parametrize("reader", readers().values(), ids=readers())


@pytest.fixture(scope="module")
def readings():
    return [read([source]) for file in discover(map(str, STORIES)).files for source, _ in preview(file)]


@pytest.fixture(scope="module")
def samples(readings):
    """The sample files, and the sessions of sample databases, by the format that reads them."""
    by_format = defaultdict(list)
    for reading in readings:
        by_format[reading.format].append(reading.source)
    return by_format


def test_every_folder_is_a_registered_program():
    folders = {path.parent.name for path in FORMATS.glob("*/__init__.py")} - {"shared"}
    assert {program.readers.__module__.rpartition(".")[2] for program in PROGRAMS.values()} == folders


def test_no_two_formats_share_a_name_or_a_title():
    listed = [reader for program in PROGRAMS.values() for reader in program.readers()]
    assert len({reader.format for reader in listed}) == len({reader.title for reader in listed}) == len(listed)


def test_the_declarations_import_no_reader():
    code = "import sys, forensics.formats.registry; sys.exit('forensics.formats.shared.reader' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@each_program
def test_a_program_says_what_redaction_keeps_and_is_in_the_manual(program):
    allowed = program.allow_list()
    assert allowed.keys and allowed.words
    rows = re.findall(r"^\| ([^|]+)", (ROOT / "docs/reference/programs.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert any(program.title in row for row in rows) or program.name in PROTOCOLS


@each_program
def test_a_programs_folders_lead_to_no_credentials(program, home):
    assert program.homes() or program.name in PROTOCOLS
    for folder, _ in program.homes():
        assert folder.is_relative_to(home), "tests/conftest.py must unset the variable that moves it"
        folder.mkdir(parents=True, exist_ok=True)
        for name in CREDENTIALS:
            (folder / name).write_text("{}")
    assert [path for location in usual_locations() for path in location.paths if path.endswith(CREDENTIALS)] == []


@pytest.mark.parametrize("name", sorted(PROGRAMS.keys() - PROTOCOLS))
def test_a_program_has_a_bug_tracker_of_its_own(name):
    forms = tomllib.loads(PROGRAMS[name].bug_forms.read_text(encoding="utf-8"))
    blocks = re.findall(r"{% macro (\w+)\(\)", (ROOT / "templates/issue_blocks.md").read_text(encoding="utf-8"))
    forms.pop("modes", None)
    assert forms
    for form in forms.values():
        assert form["url"].startswith("https://") and ("/anthropics/" in form["url"]) == (name == "claude-code")
        assert {block for _, *named in form["sections"] for block in named} <= set(blocks)


@each_format
def test_a_format_is_explained_and_has_a_sample(reader, samples):
    assert reader.__doc__ and reader.shows <= CAPABILITIES.keys() and samples[reader.format]
    assert f"`{reader.format}`" in (ROOT / "docs/reference/programs.md").read_text(encoding="utf-8")
    assert not [table.name for table in reader.tables if re.search("auth|account|credential|secret|token", table.name)]


@each_format
def test_no_other_format_claims_any_record_of_its_samples(reader, samples):
    """An excerpt, or a file that was cut, can begin at any record."""
    claims = {
        (source.path, other.format)
        for source in samples[reader.format]
        for place, record in records([source])
        for other in readers().values()
        if isinstance(record, dict) and other is not reader and other.recognises(record, place.prefix) is Match.SURE
    }
    assert claims == set()


@each_format
def test_a_redacted_sample_tells_the_same_story(reader, samples, tmp_path):
    def story(source):
        reading = read([source])
        return reading.format, [(e.kind, e.turn, e.place.time) for log in reading.logs for e in log.events]

    source, redactor = max(samples[reader.format], key=lambda source: source.size), Redactor()
    lines = (
        f"{redactor.prefix(place.prefix)} {json.dumps(redactor.record(record, reader.frame_path(record)))}\n".lstrip()
        for place, record in records([source])
        if isinstance(record, dict)
    )
    (tmp_path / "redacted").write_text("".join(lines))
    assert story(discover([str(tmp_path / "redacted")]).files[0]) == story(source)


def test_no_sample_fits_two_formats_or_breaks_a_reader(readings):
    problems = (problem for reading in readings for problem in reading.problems)
    assert [problem for problem in problems if problem.kind in ("ambiguous-format", "reader-error")] == []


def test_no_programs_own_words_appear_outside_the_formats():
    """Those that cannot be mistaken for ours: camelCase keys, dotted or slashed names, and whole phrases."""
    lists = [program.allow_list() for program in PROGRAMS.values()]
    names = {name for kept in lists for name in (*kept.keys, *kept.words) if re.search(r"[a-z][A-Z./][A-Za-z]", name)}
    phrases = {phrase for kept in lists for phrase in kept.phrases if phrase.count(" ") > 1}
    phrases -= set(CRASH_PHRASES)  # these are shells' and interpreters'
    texts = []
    for path in (ROOT / "forensics").rglob("*.py"):
        if not path.is_relative_to(FORMATS):
            nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            texts += [(path, n.value) for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    for path in (ROOT / "queries").rglob("*.sql"):
        query = path.read_text(encoding="utf-8").rpartition("*/")[2]
        texts += [(path, text) for text in re.findall(r"'([^'\n]*)'", query)]
    found = {
        (str(path.relative_to(ROOT)), text[:60])
        for path, text in texts
        if text in names or any(p in text for p in phrases)
    }
    assert found == set()
