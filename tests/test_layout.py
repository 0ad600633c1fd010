"""Two rules of the source that no linter checks."""

import ast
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
