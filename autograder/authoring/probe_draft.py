"""Rewrites a check that cannot be sealed as a probe and the assertions on its result, for `validate` to show."""

from __future__ import annotations

import ast
import builtins
from textwrap import indent

from autograder.course.model import Assignment, Role
from autograder.pysource.statements import statements

_STAYS_WITH_THE_TEST = frozenset({"reference", "pytest", *vars(builtins)})


class _Observations(ast.NodeTransformer):
    """Takes each assertion out, and leaves a line that notes what the assertion looked at."""

    def __init__(self) -> None:
        self.assertions: list[ast.Assert] = []
        self._count = 0

    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        test, noted = node.test, list[ast.stmt]()

        def observed(value: ast.expr) -> ast.expr:
            names = {each.id for each in ast.walk(value) if type(each) is ast.Name}
            if names <= _STAYS_WITH_THE_TEST or "reference" in names:
                return value
            noted.append(ast.parse(f"seen.append({ast.unparse(value)})").body[0])
            self._count += 1
            return ast.parse(f"seen[{self._count - 1}]", mode="eval").body

        if type(test) is ast.Compare and not any(type(each) in (ast.Is, ast.IsNot) for each in test.ops):
            test = ast.Compare(observed(test.left), test.ops, [observed(each) for each in test.comparators])
        else:
            test = observed(test)
        self.assertions.append(ast.Assert(test, None))
        return noted or [ast.Pass()]

    def generic_visit(self, node: ast.AST) -> ast.AST:
        # Anywhere else an assertion may run any number of times, so it has no fixed place in the list.
        return super().generic_visit(node) if isinstance(node, ast.Module | ast.With) else node


def _draft(body: list[ast.stmt], parameters: list[str]) -> tuple[str, str]:
    """The probe, and the lines that take the place of the check's own."""
    observations, arguments = _Observations(), ", ".join(parameters)
    steps = ast.unparse(ast.fix_missing_locations(observations.visit(ast.Module(body, []))))
    lines = indent(f"seen = []\n{steps}\nreturn seen", "    ")
    test = [f"seen = observe({arguments})", *map(ast.unparse, observations.assertions)]
    return f"from autograder.testing import probe\n\n@probe\ndef observe({arguments}):\n{lines}", "\n".join(test)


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
