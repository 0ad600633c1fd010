"""Whether a test module can be loaded once for all students, with only its imports of their modules put off.

It can if nothing else that it does on import could depend on the student or on the working folder. Only what is known
to be harmless counts, so a wrong no costs nothing but time.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator

from autograder.pysource.names import bound_by

_PURE_BUILTINS = frozenset(
    """
    range len list tuple dict set frozenset sorted reversed zip enumerate int float complex str bytes bool abs min max
    sum round chr ord staticmethod classmethod property object ImportError
    """.split()  # noqa: SIM905
)
_PURE_MODULES = frozenset(
    "pytest unittest gradescope_utils math fractions decimal itertools collections typing dataclasses".split()  # noqa: SIM905
)
_OF_TESTS = re.compile("test|setup|teardown", re.IGNORECASE)
_PLAIN = (ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def imported(node: ast.stmt) -> list[ast.Import | ast.ImportFrom]:
    """The imports of a statement that does nothing else, or only rewords their failure."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [node]
    if not isinstance(node, ast.Try) or node.orelse or node.finalbody:
        return []
    only_rewords = all(isinstance(handler.body[-1], ast.Raise) for handler in node.handlers)
    found = [each for each in node.body if isinstance(each, ast.Import | ast.ImportFrom)]
    return found if only_rewords and len(found) == len(node.body) else []


def could_concern_pytest(names: Iterable[str]) -> bool:
    """Whether a module that defines or imports these could give pytest a test or a fixture."""
    return any(map(_OF_TESTS.search, names))


def is_inert(body: list[ast.stmt], put_off: list[ast.stmt], late: set[str]) -> bool:
    """`put_off` are those of the statements that import the student's modules, and `late` is all that they can bind."""
    rest = [node for node in body if node not in put_off and not _is_idle(node)]
    bound = [name for node in rest for name in bound_by(node)]
    pure = set(_PURE_BUILTINS.difference(bound))
    for node in rest:
        if isinstance(node, ast.Import):
            pure.update(name for each in node.names if _is_pure(each.name) for name in bound_by(each))
        elif isinstance(node, ast.ImportFrom) and _is_pure(node.module or "") and not node.level:
            pure.update(bound_by(node))
    # Another module's `*` could hide a name of the student's, or hand on one that is not there yet.
    if "*" in {*late, *bound} or late.intersection(bound) or not all(isinstance(node, _PLAIN) for node in rest):
        return False
    return all(_is_harmless(part, late, pure) for node in rest for part in _run_on_import(node))


def _is_pure(module: str) -> bool:
    return module.partition(".")[0] in _PURE_MODULES


def _is_idle(node: ast.stmt) -> bool:
    if isinstance(node, ast.If):
        return ast.unparse(node.test) == "__name__ == '__main__'" and not node.orelse
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _run_on_import(node: ast.AST) -> Iterator[ast.AST]:
    """Each part of a statement, but for the bodies of its functions. A decorator counts as a call."""
    yield node
    yield from (ast.Call(each, [], []) for each in getattr(node, "decorator_list", ()))
    skipped = node.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else ()
    for child in ast.iter_child_nodes(node):
        if child not in skipped:
            yield from _run_on_import(child)


def _is_harmless(node: ast.AST, late: set[str], pure: set[str]) -> bool:
    if isinstance(node, ast.Name):
        return node.id not in late and node.id != "__file__"
    if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
        return False
    if not isinstance(node, ast.Call):
        return True
    if isinstance(callee := node.func, ast.Attribute) and callee.attr in ("start", "main", "importorskip"):
        return False
    while isinstance(callee, ast.Attribute | ast.Call):
        callee = callee.value if isinstance(callee, ast.Attribute) else callee.func
    return isinstance(callee, ast.Constant) or (isinstance(callee, ast.Name) and callee.id in pure)
