"""A test cell's statements, and what can be told about them from the text."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autograder.course.model import TemplateCell
from autograder.examiner.rewriting import rewrite_statement
from autograder.pysource.names import REFLECTIVE
from autograder.pysource.statements import Statement, statements


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def nodes(line: Statement) -> Iterator[ast.AST]:
    return ast.walk(line.node) if line.node else iter(())


def names_used(line: Statement) -> set[str]:
    """`Statement.reads`, with the names that it deletes and those that its strings may stand for."""
    found = _deleted(line) | line.reads
    if not REFLECTIVE.isdisjoint(line.mentions):
        found.update(*(words(n.value) for n in nodes(line) if isinstance(n, ast.Constant) and type(n.value) is str))
    return found


class Line:
    """`binds` and `deletes` include what the cell's own functions do through `global`."""

    def __init__(self, statement: Statement, visible: bool, declared: set[str], deleted: set[str]) -> None:
        self.statement, self.visible = statement, visible
        self.runnable = rewrite_statement(statement)
        self.reads = names_used(statement)
        self.binds = set(statement.binds) | declared
        self.deletes = _deleted(statement) & statement.binds | deleted & declared
        self.defines = isinstance(statement.node, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)
        self.asserts = isinstance(statement.node, ast.Assert)
        self.verifies = bool(re.match(r"(\w+\.)*assert", statement.text)) and not statement.binds
        self.words = words(statement.text)


class CellSource:
    """The code of one check, and the names that it may read from the notebook."""

    def __init__(self, text: str, lines: list[Line]) -> None:
        self.text, self.lines = text, lines
        self.reads = set[str]().union(*(line.reads for line in lines))
        self.words = set[str]().union(*(line.words for line in lines))
        self.shows_value = not text.rstrip().endswith(";")

    @classmethod
    def of_cell(cls, cell: TemplateCell, visible_only: bool) -> CellSource:
        text = cell.source if visible_only else cell.full_source
        found = statements(text, "test")
        released = {each.text for each in statements(cell.source, "test")}
        declared = {name for each in found for node in nodes(each) if type(node) is ast.Global for name in node.names}
        deleted = set[str]().union(*map(_deleted, found))
        lines = [Line(part, each.text in released, declared, deleted) for each in found for part in _conditions(each)]
        return cls(text, lines)


def _conditions(line: Statement) -> list[Statement]:
    """`assert a and b` as two assertions, since one of them may be about given data alone."""
    match line.node:
        case ast.Assert(ast.BoolOp(ast.And(), values), message) as whole if line.code:
            parts = (ast.copy_location(ast.Assert(value, message), whole) for value in values)
            return [Statement(part, "", line.code.co_filename) for part in parts]
    return [line]


def _deleted(line: Statement) -> set[str]:
    return {node.id for node in nodes(line) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)}
