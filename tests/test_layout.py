"""Rules of the source that no linter checks."""

import ast
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def modules():
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_bytes())
        for path in (ROOT / "autograder").rglob("*.py")
    }


def test_no_two_public_classes_share_a_name(modules):
    homes = defaultdict(list)
    for module, tree in modules.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(module)
    assert homes and {name: places for name, places in homes.items() if len(places) > 1} == {}


def imports(tree, modules):
    """Those inside functions and under TYPE_CHECKING too, since they only hide a cycle."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "a relative import"
            for alias in node.names:
                yield inner if (inner := f"{node.module}.{alias.name}") in modules else node.module


def test_there_are_no_import_cycles(modules):
    # The package's own __init__ only offers the others' functions, and imports each when it is first used.
    graph = {name: set(imports(tree, modules)) & modules.keys() for name, tree in modules.items() if "." in name}
    assert any(graph.values())
    TopologicalSorter(graph).prepare()  # its CycleError lists the modules


LAUNCHER = "grading intake sandbox.parent sandbox.monitor sandbox.tree sandbox.system_calls sandbox.readable"
BESIDE_A_STUDENT = "candidate.requests candidate.endpoint candidate.forbidden candidate.ipython"


@pytest.mark.parametrize(
    ("kind", "not_needed"),
    [
        ("pytests", "examiner.cells examiner.programs"),  # it has a shell, for the `reference` fixture
        ("cells", "examiner.pytests examiner.programs candidate.shell"),
        ("programs", "examiner.cells examiner.pytests.suite candidate.shell"),
    ],
)
def test_a_sealed_examiner_loads_only_what_it_needs(kind, not_needed, modules):
    start = f"import sys, autograder.examiner.__main__, autograder.sandbox.server, autograder.examiner.{kind}.suite"
    code = f"{start}; print(*sys.modules); import autograder.candidate.requests; print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    sealed, unsealed = (set(line.split()) for line in output.splitlines())
    unwanted = {f"autograder.{name}" for name in f"{LAUNCHER} {BESIDE_A_STUDENT} testing {not_needed}".split()}
    assert unwanted <= modules.keys() and not unwanted & sealed
    assert ("pytest" in sealed) == (kind != "cells")
    # By the time an unsealed run imports the rest, an assignment's own file could hide a module that is not yet loaded.
    assert {name.partition(".")[0] for name in unsealed - sealed} - {*sys.builtin_module_names, "runpy"} == {
        "autograder"
    }
