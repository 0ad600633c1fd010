"""Whose name is it? For each test cell, a table made in the reference's run says where each name is found."""

from __future__ import annotations

import ast
import builtins
import os
from collections.abc import Iterable
from hashlib import sha1
from pathlib import PurePosixPath
from types import FunctionType
from typing import Any

from autograder.bridge.frozen import freeze, thaw
from autograder.bridge.objects import import_named
from autograder.candidate.shell import execute
from autograder.candidate.statements import Statement, names_in, statements
from autograder.candidate.ways import GIVEN
from autograder.grading.context import SHARED_STATE, Context
from autograder.grading.protocol import Binding, Setup

TEST, LIBRARY, STATEMENT, DATA, STUDENT = "test", "library", "statement", "data", "student"


def local_modules(files: Iterable[str]) -> set[str]:
    return {PurePosixPath(file).parts[0].removesuffix(".py") for file in files if file.endswith(".py")}


class Names(dict[str, Any]):
    """Stands as the test cells' builtins, so it is asked for every name that they have not bound themselves."""

    def __init__(self, context: Context, setup: Setup) -> None:
        super().__init__(__import__=self._import, __build_class__=builtins.__build_class__)
        self._context = context
        self._editable = local_modules(setup.editable_files)
        self._local = local_modules(setup.given_files) | self._editable
        self._data = {digest: data for each in context.record.habits.values() for digest, data in each.data.items()}
        self._made: dict[tuple[str, tuple[str, ...], bytes], Any] = {}
        self.globals: dict[str, Any] = {"__name__": "__main__", "__builtins__": self}
        self.bound_after: dict[str, int] = {}  # how many cells had run when a test bound the name
        self.pushed: dict[str, bytes | None] = {}  # its data when it was passed to the student's code
        self.deleted: set[str] = set()
        if context.recording:
            self._data.clear()

    def __missing__(self, name: str) -> Any:
        binding = self._context.habits.names.get(name)
        if name not in self.deleted and binding and binding.source in (LIBRARY, STATEMENT, DATA):
            key = name, binding.text, binding.digest
            if key not in self._made:
                self._made[key] = self._make(name, binding)
            return self._made[key]
        if hasattr(builtins, name) and (binding is None or name in self.deleted):
            return getattr(builtins, name)
        try:
            return self._context.ask("get", name)
        except NameError:
            raise KeyError(name) from None

    def _make(self, name: str, binding: Binding) -> Any:
        if binding.source == LIBRARY:
            return import_named(*binding.text)
        if binding.source == DATA:
            return thaw(self._data[binding.digest])
        before = dict(self.globals)
        execute(statements(binding.text[0], "test")[0], self.globals)
        value = self.globals[name]
        self.globals.clear()
        self.globals.update(before)
        return value

    def _is_students(self, module: str) -> bool:
        top = module.partition(".")[0]
        written = f"{top}.py" in self._context.record.shared_files or (self._context.recording and self._wrote(top))
        shares_state = top in self._local and self._context.habits.level >= SHARED_STATE
        return top in self._editable or shares_state or (written and top not in self._local)

    def _wrote(self, module: str) -> bool:
        return os.path.exists(f"{module}.py")

    def _import(self, name: str, scope: Any = None, inner: Any = None, members: Any = (), level: int = 0) -> Any:
        if not level and self._is_students(name):
            return self._context.ask("import_module", name, tuple(members or ()))
        return builtins.__import__(name, scope, inner, members, level)

    def follow_table(self) -> None:
        """Forget what tests bound, where the reference's own cells have bound or changed it since."""
        for name, binding in self._context.habits.names.items():
            if binding.source != TEST:
                self.globals.pop(name, None)
                self.deleted.discard(name)

    def make_table(self, check: str, lines: Iterable[Statement]) -> None:
        """In the reference's run, just before the cell."""
        table, blank = self._context.habits.names, self._context.job.blank.get(check, {})
        pending = sorted(set().union(*(line.mentions for line in lines)))
        seen, answered_by_import = set(pending), []
        while pending:
            name = pending.pop()
            origin = self._context.ask("origin", name)
            reaches: set[str] = set()
            if name in self.globals and not self._changed_since(name, origin):
                table[name] = Binding(TEST)
                if type(value := self.globals[name]) is FunctionType:
                    reaches = names_in(value.__code__)
            elif origin is not None:
                table[name] = self._binding(name, origin, blank)
                if table[name].source == STATEMENT:
                    reaches = set(statements(origin[1], "test")[0].mentions)
                if table[name].source == LIBRARY and name not in blank:
                    answered_by_import.append(name)
            pending += sorted(reaches - seen)
            seen |= reaches
        # A cell that uses nothing else of the student's can only be testing the import itself.
        if not any(binding.source in (STUDENT, TEST) for binding in table.values()):
            table.update(dict.fromkeys(answered_by_import, Binding(STUDENT)))

    def _changed_since(self, name: str, origin: Any) -> bool:
        if origin is not None and origin[0] >= self.bound_after.get(name, 0):
            return True
        return name in self.pushed and self._context.ask("digests", [name]).get(name, b"") != _digest(self.pushed[name])

    def _binding(self, name: str, origin: Any, blank: dict[str, bytes]) -> Binding:
        cell, text, library, module, data = origin
        habits, node = self._context.habits, statements(text, "test")[0].node
        given = self._context.job.cells[cell][1] == GIVEN
        imported = isinstance(node, ast.Import | ast.ImportFrom)
        if library and (imported or (given and name in blank and not self._answers_mention(text))):
            return Binding(LIBRARY, library)
        if imported and module.partition(".")[0] in self._local:
            return Binding(STUDENT) if self._is_students(module) or "*" in text else Binding(STATEMENT, (text,))
        shares_state = habits.level >= SHARED_STATE
        if given and (isinstance(node, ast.FunctionDef) or isinstance(getattr(node, "value", None), ast.Lambda)):
            keeps_state = any(isinstance(inner, ast.Global) for inner in ast.walk(node))  # type: ignore[arg-type]
            return Binding(STUDENT) if keeps_state else Binding(STATEMENT, (text,))
        if (given or imported) and data and blank.get(name) == _digest(data):
            if shares_state and name in self._answer_names():
                return Binding(STUDENT)
            if _digest(data) not in self._data:
                self._data[_digest(data)] = habits.data[_digest(data)] = data
            return Binding(DATA, digest=_digest(data))
        return Binding(STUDENT)

    def _answer_names(self) -> set[str]:
        answers = (source for source, how in self._context.job.cells if how != GIVEN)
        return set().union(*(line.mentions for source in answers for line in statements(source)))

    def _answers_mention(self, text: str) -> bool:
        """Whether a given statement may have chosen its value by way of an answer."""
        answers = (source for source, how in self._context.job.cells if how != GIVEN)
        bound = set().union(*(line.binds for source in answers for line in statements(source)))
        return not bound.isdisjoint(statements(text, "test")[0].mentions)

    def note_push(self, name: str) -> None:
        if self._context.recording:
            self.pushed[name] = freeze(self.globals.get(name))


def _digest(data: bytes | None) -> bytes:
    return sha1(data).digest() if data else b""
