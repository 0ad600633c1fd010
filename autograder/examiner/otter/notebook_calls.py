"""What a case's text shows about its calls to the notebook's functions. It is read only where no reference has run."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Collection, Iterable, Iterator

from autograder.examiner.cells.source import CellSource, nodes

_ASSERTING = re.compile(r"(?i)assert|check|test|verify|expect|validate|compare")


def names_in(*trees: ast.AST) -> set[str]:
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def callee(call: ast.Call) -> str:
    """The name that it begins with: `f` in `f(x)`, and `utils` in `utils.f(x)`."""
    return ast.unparse(call.func).partition(".")[0]


class NotebookCalls:
    """`conditions` are the expressions that a doctest expects to be True or False. `own` are the test's modules."""

    def __init__(self, source: CellSource, conditions: Iterable[ast.expr], own: Collection[str]) -> None:
        found = [node for line in source.lines for node in nodes(line.statement)]
        self._flows = [pair for node in found for pair in _flows(node)]
        bound = set[str]().union(*(line.binds for line in source.lines))
        theirs = source.reads - bound - vars(builtins).keys() - set(own)
        self.calls = [node for node in found if isinstance(node, ast.Call) and callee(node) in theirs]
        self._derived = set(theirs)
        for _ in self._flows:  # as often as the longest chain of assignments could need
            self._derived.update(*(names for names, value in self._flows if names_in(value) & self._derived))
        asserted = [node.test for node in found if isinstance(node, ast.Assert)]
        statements = (node.value for node in found if isinstance(node, ast.Expr))
        deciding = [part for each in (*conditions, *asserted) for part in self._parts(each)]
        deciding += [c for c in statements if isinstance(c, ast.Call) and _ASSERTING.search(ast.unparse(c.func))]
        # Such as `close_to(answer, 2)`: whatever stands under that name gives the verdict on another of their values.
        self.judging = [call for call in self.calls if call in deciding and self.takes_an_answer(call)]

    def takes_an_answer(self, call: ast.Call) -> bool:
        return not names_in(*call.args, *call.keywords).isdisjoint(self._derived)

    def _parts(self, condition: ast.expr) -> list[ast.expr]:
        """All that decides its truth, following each of the case's variables back to its values."""
        parts = [condition]
        for part in parts:
            values = (value for names, value in self._flows if isinstance(part, ast.Name) and part.id in names)
            parts += [each for each in (*_truth_operands(part), *values) if each not in parts]
        return parts


def _flows(node: ast.AST) -> Iterator[tuple[set[str], ast.expr]]:
    """The names that it binds, and the expression that they come from."""
    match node:
        case ast.Assign(targets, value):
            yield names_in(*targets), value
        case ast.For(target, value) | ast.comprehension(target, value) | ast.NamedExpr(target, value):
            yield names_in(target), value


def _truth_operands(node: ast.expr) -> list[ast.expr]:
    """Those whose truth alone decides its truth."""
    match node:
        case ast.BoolOp(_, values) | ast.Call(ast.Name("bool" | "all" | "any"), values):
            return values
        case ast.UnaryOp(ast.Not(), value) | ast.Compare(value, _, [ast.Constant(True | False)]):
            return [value]
        case ast.GeneratorExp(value) | ast.ListComp(value) | ast.Call(ast.Attribute(value, "all" | "any"), []):
            return [value]
    return []
