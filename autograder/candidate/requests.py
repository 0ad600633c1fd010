"""What the examiner can ask of the student's notebook. Each public method is one request."""

from __future__ import annotations

import json
import os
import sys
import time
import traceback
from collections.abc import Sequence
from hashlib import sha1
from types import ModuleType
from typing import Any

from autograder.bridge.frozen import freeze
from autograder.bridge.objects import ABSENT, library_name
from autograder.candidate import forbidden  # noqa: F401 - loaded now, so that no child pays when the shell needs it
from autograder.candidate.own_errors import ErrorFinder
from autograder.candidate.program import Program
from autograder.candidate.shell import CheckRemarks, Shell
from autograder.candidate.strays import may_read
from autograder.pysource.statements import remember


class Requests:
    def __init__(self, shell: Shell) -> None:
        self._shell, self.namespace, self.outputs = shell, shell.namespace, shell.outputs
        self.module, self.load, self.run = shell.module, shell.load, shell.run
        self.last_error: BaseException | None = None
        self.own_program = Program(lambda error: setattr(self, "last_error", error))
        self._replaced: dict[str, Any] = {}
        self._set_aside: dict[str, Any] = {}

    @property
    def is_watched(self) -> bool:
        """Whether the assignment forbids anything."""
        return self._shell.watch is not None

    def begin_check(self) -> None:
        self.last_error = None

    def end_check(self, names: Sequence[str]) -> CheckRemarks:
        return self._shell.end_check(names, self.last_error)

    def last_traceback(self) -> list[tuple[str, int, str, str]]:
        """The student's own frames of the last error: each one's file, line number, function and text."""
        frames = traceback.extract_tb(self.last_error.__traceback__ if self.last_error else None)
        folder = os.path.join(os.getcwd(), "")
        own = [frame for frame in frames if frame.filename.startswith(("<cell", folder))][-10:]
        return [(each.filename.removeprefix(folder), each.lineno or 0, each.name, each.line or "") for each in own]

    def shown(self) -> str:
        return json.dumps(self._shell.shown())

    def own_errors(self, modules: Sequence[str]) -> str:
        """As JSON, the errors of the cells that have run, and of importing these modules."""
        finder = ErrorFinder(*self._shell.own_work())
        for error, position in self._shell.raised or ():
            finder.note(error, position)
        finder.import_modules(modules, self.own_program)
        return json.dumps(finder.errors(self.namespace, modules))

    def take_output(self) -> tuple[tuple[str, str], ...]:
        return tuple(self.outputs.take()) if self.outputs.pieces and not self.outputs.showing else ()

    def get(self, name: str) -> Any:
        if name not in self.namespace:
            raise NameError(f"name {name!r} is not defined")
        return self.namespace[name]

    def names(self) -> list[str]:
        return list(self.namespace)

    def reads_globals(self, names: Sequence[str]) -> bool:
        """Whether the notebook's code may yet read what these names stand for now."""
        return may_read(set(names), *self._shell.statements_so_far_and_to_come())

    def bind(self, name: str, value: Any) -> None:
        self.namespace[name] = value

    def unbind(self, name: str) -> None:
        self.namespace.pop(name, None)

    def set_aside(self, name: str) -> None:
        self._set_aside[name] = self.namespace.get(name, ABSENT)

    def put_back(self, name: str) -> None:
        self.unbind(name) if self._set_aside[name] is ABSENT else self.bind(name, self._set_aside[name])

    def evaluate(self, function: str, text: str, scopes: tuple[Any, ...], names: dict[str, Any]) -> Any:
        """`eval` or `exec` in the test's own scopes, or else in the notebook's with these names added."""
        self.namespace.update(names)
        try:
            return (eval if function == "eval" else exec)(text, *scopes or [self.namespace])
        finally:
            for scope in scopes[:1]:
                scope.pop("__builtins__", None)

    def probe(self, name: str, sources: dict[str, str], imports: dict[str, Any], in_notebook: bool) -> Any:
        """A test's function, made from its text. One from a test cell also sees the notebook's names."""
        scope = {**(self.namespace if in_notebook else {}), **imports}
        for source in sources.values():
            exec(compile(source, remember(source, "probe"), "exec", dont_inherit=True), scope)
        return scope[name]

    def given_data(self, cheap: Sequence[str], costly: Sequence[str]) -> dict[str, Any]:
        """The values of these names. A costly one is sent only if something else refers to it, as a view would."""
        present = self.namespace.keys()
        aliased = [name for name in present & costly if sys.getrefcount(self.namespace[name]) > 2]
        return {name: self.namespace[name] for name in sorted({*aliased, *(present & cheap)})}

    def library_name(self, name: str) -> tuple[str, str] | None:
        return library_name(self.namespace.get(name))

    def finish_figures(self) -> None:
        self.outputs.finish_figures()

    def stand_in(self, functions: dict[str, Any]) -> None:
        """Replace these names, after putting back those replaced last time."""
        self.namespace.update(self._replaced)
        self._replaced = {name: self.namespace.get(name) for name in functions}
        self.namespace.update(functions)

    def import_module(self, name: str, members: tuple[str, ...]) -> Any:
        return __import__(name, fromlist=members)

    def program(self, operation: str, *arguments: Any) -> Any:
        return getattr(self.own_program, operation)(*arguments)

    def cpu_seconds(self) -> float:
        return time.process_time()

    def modules(self) -> list[str]:
        return [name for name, module in list(sys.modules.items()) if library_name(module)]

    def digests(self, names: Sequence[str]) -> dict[str, bytes]:
        """Of those of the names that are bound, and empty for what is not plain data."""
        frozen = ((name, freeze(self.namespace[name])) for name in names if name in self.namespace)
        return {name: sha1(data).digest() if data else b"" for name, data in frozen}

    def origin(self, name: str) -> tuple[Any, ...] | None:
        """Of a traced name: its cell, its statement, its name in a library, its module, and its data."""
        if name not in self.namespace or name not in (self._shell.origins or ()):
            return None
        assert self._shell.origins
        value, (position, statement) = self.namespace[name], self._shell.origins[name]
        module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        return position, statement.text, library_name(value), module if type(module) is str else "", freeze(value)
