"""Whose name is it? The reference's run answers that once for each test cell, and every other run follows."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple

from msgspec.structs import replace

from autograder.candidate.plan import CellMode
from autograder.examiner.cells.modules import LocalModules
from autograder.examiner.cells.names import DATA, IMPORTED, LIBRARY, STATEMENT, STUDENT, TEST, Names, digest
from autograder.examiner.cells.source import CellSource, names_used, nodes
from autograder.examiner.context import Context
from autograder.examiner.messages import SHARED_STATE, NameSource
from autograder.pysource.names import names_in
from autograder.pysource.statements import Statement, statements

_HOMES_OF_CHECKERS = ("unittest", "functools", "__main__")


class Origin(NamedTuple):
    """Of a name in the reference's notebook."""

    cell: int
    text: str  # of the statement that bound it
    library: tuple[str, str] | None
    module: str
    data: bytes | None


class NameTable:
    def __init__(self, context: Context, names: Names, modules: LocalModules) -> None:
        self._context, self._names, self._modules = context, names, modules
        self.bound_after: dict[str, int] = {}  # how many cells had run when a test bound the name

    def make(self, check: str, cell: CellSource, pushed: Mapping[str, bytes]) -> None:
        """`pushed` has the digests of the tests' values that the reference's cells were given."""
        table, self._blank = self._context.policy.names, self._context.job.blank.get(check, {})
        pending, seen = sorted(cell.reads), set(cell.reads)
        answered_by_import = {}
        while pending:
            name = pending.pop()
            found = self._context.ask("origin", name)
            origin, reaches = found and Origin(*found), set[str]()
            binding = self._binding(name, origin) if origin else NameSource(TEST)
            if self._is_still_the_tests(name, origin, pushed):
                table[name] = replace(binding, by_test=True)
                reaches = _reached_by(self._names.globals.get(name), self._names.globals)
            elif origin or name in self._names.globals:
                table[name] = binding if origin else NameSource(STUDENT)
                if binding.source == STATEMENT:
                    reaches = names_used(statements(binding.text[0], "test")[0])
                if binding.source == LIBRARY and name not in self._blank:
                    answered_by_import[name] = replace(binding, source=IMPORTED)
            pending += sorted(reaches - seen)
            seen |= reaches
        # A cell that uses nothing else of the student's can only be testing the import itself.
        if not any(binding.source == STUDENT for binding in table.values()):
            table.update(answered_by_import)

    def _is_still_the_tests(self, name: str, origin: Origin | None, pushed: Mapping[str, bytes]) -> bool:
        if name not in self._names.globals and name not in self._names.deleted:
            return False
        if origin and origin.cell >= self.bound_after.get(name, 0):
            return False
        return name not in pushed or self._context.ask("digests", [name]).get(name, b"") == pushed[name]

    def _binding(self, name: str, origin: Origin) -> NameSource:
        line = statements(origin.text, "test")[0]
        given = self._context.job.cells[origin.cell][1] == CellMode.GIVEN
        shares_state = self._context.policy.level >= SHARED_STATE
        if imported := self._import_of(name, line, origin):
            return imported
        if not given:
            return NameSource(STUDENT)
        if isinstance(line.node, ast.FunctionDef) or isinstance(getattr(line.node, "value", None), ast.Lambda):
            keeps_state = any(isinstance(node, ast.Global) for node in nodes(line))
            return NameSource(STUDENT) if keeps_state else NameSource(STATEMENT, (origin.text,))
        if name not in self._blank or not self._answers_bind.isdisjoint(names_used(line) - line.binds):
            return NameSource(STUDENT)
        if origin.library:
            return NameSource(LIBRARY, origin.library)
        if origin.data and self._blank[name] == (key := digest(origin.data)):
            if shares_state and self._is_used_elsewhere(name, line):
                return NameSource(STUDENT)
            if key not in self._names.data:
                self._names.data[key] = self._context.policy.data[key] = origin.data
            return NameSource(DATA, digest=key)
        # Such as a TestCase: it gives verdicts, and no other cell has a use for it.
        home = origin.module.partition(".")[0]
        is_checker = home in _HOMES_OF_CHECKERS or home in self._modules.local
        if is_checker and isinstance(line.node, ast.Assign | ast.ClassDef) and not shares_state:
            return NameSource(STUDENT) if self._is_used_elsewhere(name, line) else NameSource(STATEMENT, (origin.text,))
        return NameSource(STUDENT)

    def _import_of(self, name: str, line: Statement, origin: Origin) -> NameSource | None:
        for module, text in _imports(name, line):
            is_local = module.partition(".")[0] in self._modules.local
            if self._modules.is_students(module) or (is_local and name not in self._blank):
                return NameSource(STUDENT)
            if origin.library:
                return NameSource(LIBRARY, origin.library)
            with suppress(Exception):  # it may be the branch of a `try` that failed
                self._names.make(name, NameSource(STATEMENT, (text,)))
                changed = is_local and origin.data and self._blank[name] != digest(origin.data)
                return NameSource(STUDENT) if changed else NameSource(STATEMENT, (text,))
        return None

    def _is_used_elsewhere(self, name: str, line: Statement) -> bool:
        return any(name in names_used(other) and other.text != line.text for other, _ in self._lines)

    @cached_property
    def _lines(self) -> list[tuple[Statement, str]]:
        return [(line, how) for source, how in self._context.job.cells for line in statements(source)]

    @cached_property
    def _answers_bind(self) -> set[str]:
        """What the answers bind, other than by importing."""
        answers = (line for line, how in self._lines if how != CellMode.GIVEN)
        return set[str]().union(
            *(each.binds for each in answers if type(each.node) not in (ast.Import, ast.ImportFrom))
        )

    def read_by_cells(self) -> set[str]:
        return set[str]().union(*(names_used(line) for line, _ in self._lines))


def _imports(name: str, line: Statement) -> Iterator[tuple[str, str]]:
    """The module and the text of each import that may have bound the name."""
    for node in () if isinstance(line.node, ast.FunctionDef | ast.ClassDef) else nodes(line):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                if (alias.asname or alias.name.partition(".")[0]) in (name, "*"):
                    yield getattr(node, "module", None) or alias.name, ast.unparse(node)


def _reached_by(value: Any, scope: dict[str, Any]) -> set[str]:
    """The names that a test's own function, or the methods of its own class, may read."""
    cls = value if issubclass(type(value), type) else type(value)
    functions = (each for each in (value, *vars(cls).values()) if type(each) is FunctionType)
    return set[str]().union(*(names_in(each.__code__) for each in functions if each.__globals__ is scope))
