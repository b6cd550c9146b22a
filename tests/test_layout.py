"""The shape of the code, as `docs/design.md` describes it."""

import ast
import re

import pytest
from helpers import ROOT

STAGES = (
    *("support", "model", "sources", "formats", "ingest", "store", "judging", "scanning", "query", "story"),
    *("redaction", "output", "record", "reproduce", "bundle", "bug_report", "guard"),
    *("api", "testing", "__init__", "cli", "__main__"),
)
"""`errors` and `version` come before them all."""
COMPOSES = {
    "t3": {"claude", "codex", "opencode", "cursor", "acp"},
    "acp": {"claude"},
    "pi": {"openclaw"},
    "guard": {"claude"},
}
"""A host or a protocol carries its engines' words, OpenClaw writes Pi's format, and the guard is one program's hook."""
PROGRAMS = {path.parent.name for path in (ROOT / "forensics/formats").glob("*/__init__.py")} - {"shared"}


@pytest.fixture(scope="module")
def modules():
    paths = (ROOT / "forensics").rglob("*.py")
    return {
        path.relative_to(ROOT / "forensics").with_suffix("").parts: list(ast.walk(ast.parse(path.read_bytes())))
        for path in paths
    }


@pytest.fixture(scope="module")
def imports(modules):
    """Each module with each name that it imports from the package, even inside a function."""
    names = [
        (module, f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name)
        for module, nodes in modules.items()
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    ]
    return [(module, tuple(name.split(".")[1:])) for module, name in names if name.startswith("forensics.")]


def is_private(name):
    return re.match("_[A-Za-z]", name) is not None


def test_a_stage_imports_only_from_those_before_it(imports):
    def rank(name):
        return STAGES.index(name[0]) if name[0] in STAGES else -1

    assert {path.parent.name for path in (ROOT / "forensics").glob("*/__init__.py")} <= set(STAGES)
    assert [(module, name) for module, name in imports if rank(name) > rank(module)] == []


def test_only_the_public_surface_stands_at_the_top():
    modules = {path.stem for path in (ROOT / "forensics").glob("*.py")}
    assert modules == {"__init__", "__main__", "api", "testing", "errors", "version"}


def test_a_program_is_reached_only_through_the_registry_or_by_what_composes_it(imports):
    strays = [
        (module, name)
        for module, name in imports
        if name[0] == "formats" and name[1] in PROGRAMS and module[:2] not in (name[:2], ("formats", "registry"))
        if not any(name[1] in COMPOSES.get(part, ()) for part in module[:2])
    ]
    assert strays == []


def test_no_module_uses_anothers_private_names(modules, imports):
    strays = [(module, name) for module, name in imports if any(map(is_private, name))]
    for module, nodes in modules.items():
        own = {"_replace", "_asdict", "_fields", "_make", "_exit"}  # the standard library's
        own |= {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        own |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        attributes = [node for node in nodes if isinstance(node, ast.Attribute) and is_private(node.attr)]
        own |= {n.attr for n in attributes if isinstance(n.ctx, ast.Store) and ast.unparse(n.value) == "self"}
        strays += [(module, node.attr) for node in attributes if node.attr not in own]
    assert strays == []


def test_no_line_of_sql_is_longer_than_a_line_of_python():
    lines = [
        (file.name, line) for file in ROOT.glob("queries/**/*.sql") for line in file.read_text("utf-8").splitlines()
    ]
    assert len(lines) > 1000 and [(name, line) for name, line in lines if len(line) > 120] == []
