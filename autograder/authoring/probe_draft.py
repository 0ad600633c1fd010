"""Rewrites a check that cannot be sealed as a probe and the assertions on its result, for `validate` to show."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable
from textwrap import indent
from typing import Any

from autograder.course.model import Assignment, Role
from autograder.pysource.statements import statements

_STAYS_WITH_THE_TEST = frozenset({"reference", "pytest", *vars(builtins)})


class _Observations(ast.NodeTransformer):
    """Takes each assertion out, and leaves a line that notes what the assertion looked at."""

    def __init__(self) -> None:
        self.assertions: list[str] = []
        self._is_conditional = False  # so that an assertion may run any number of times

    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        match node.test:
            case ast.BoolOp(ast.And(), parts):
                return [line for part in parts for line in self.visit_Assert(ast.Assert(part, None))]
            case ast.Compare(left, operators, rest) if not any(type(op) in (ast.Is, ast.IsNot) for op in operators):
                return self._note([left, *rest], lambda *v: ast.Assert(ast.Compare(v[0], operators, [*v[1:]]), None))
        return self._note([node.test], lambda value: ast.Assert(value, None))

    def visit_Expr(self, node: ast.Expr) -> Any:
        match node.value:
            case ast.Call(function, [_, _, *_] as values, keywords) if "assert" in ast.unparse(function):
                return self._note(values, lambda *each: ast.Expr(ast.Call(function, list(each), keywords)))
        return node

    def _note(self, values: list[ast.expr], assertion: Callable[..., ast.stmt]) -> list[ast.stmt]:
        key, noted = len(self.assertions), [value for value in values if _is_observed(value)]
        home = "each" if self._is_conditional else f"seen[{key}]"
        text = ast.unparse(
            assertion(*(ast.Name(f"{home}[{noted.index(value)}]") if value in noted else value for value in values))
        )
        note = ast.unparse(ast.List(noted))
        if self._is_conditional:
            self.assertions.append(f"for each in seen.get({key}, []):\n    {text}")
            return ast.parse(f"seen.setdefault({key}, []).append({note})").body
        self.assertions.append(text)
        return ast.parse(f"seen[{key}] = {note}").body

    def generic_visit(self, node: ast.AST) -> ast.AST:
        outer = self._is_conditional
        self._is_conditional |= not isinstance(node, ast.Module | ast.With)
        try:
            return super().generic_visit(node)
        finally:
            self._is_conditional = outer


def _is_observed(value: ast.expr) -> bool:
    names = {each.id for each in ast.walk(value) if type(each) is ast.Name}
    return not (names <= _STAYS_WITH_THE_TEST or "reference" in names)


def _draft(body: list[ast.stmt], parameters: list[str]) -> tuple[str, str]:
    """The probe, and the lines that take the place of the check's own."""
    observations, arguments = _Observations(), ", ".join(parameters)
    steps = ast.unparse(ast.fix_missing_locations(observations.visit(ast.Module(body, []))))
    lines = indent(f"seen = {{}}\n{steps}\nreturn seen", "    ")
    test = "\n".join([f"seen = observe({arguments})", *observations.assertions])
    return f"from autograder.testing import probe\n\n@probe\ndef observe({arguments}):\n{lines}", test


def probe_draft(assignment: Assignment, check: str) -> str:
    """Empty where the check's code cannot be found or read."""
    for cell in (cell for template in assignment.templates for cell in template.cells):
        if cell.role is Role.TEST and cell.question == check:
            # Parsed afresh, since the rewriting changes the tree.
            text = "\n".join(ast.unparse(line.node) for line in statements(cell.full_source, "test") if line.node)
            return "\n\n".join(_draft(ast.parse(text).body, []))
    *outer, name = check.partition("[")[0].split("::")
    files = assignment.hidden_tests
    for file in [part for part in outer if part in files] or [file for file in files if file.endswith(".py")]:
        for node in _nodes(files[file]):
            if type(node) is ast.FunctionDef and node.name == name:
                parameters = [each.arg for each in node.args.args]
                body = node.body[ast.get_docstring(node) is not None :]
                probe, test = _draft(body, [each for each in parameters if each not in ("self", "reference")])
                return f"{probe}\n\ndef {name}({', '.join(parameters)}):\n{indent(test, '    ')}"
    return ""


def _nodes(source: bytes) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # a data file with that ending
        return []
