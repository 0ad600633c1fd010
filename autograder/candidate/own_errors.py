"""Finds the errors in a student's code that show without any test: in loading it, and in names that nothing defines."""

from __future__ import annotations

import builtins
import os
import sys
import traceback
from ast import Name
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from autograder.candidate.program import Program
from autograder.pysource import lexical
from autograder.pysource.names import globals_of
from autograder.pysource.statements import remember, statements

_USUAL_IMPORTS = {
    "np": "numpy as np",
    "pd": "pandas as pd",
    "plt": "matplotlib.pyplot as plt",
    "nn": "torch.nn as nn",
    **{name: name for name in ("numpy", "pandas", "scipy", "sklearn", "torch", *sys.stdlib_module_names)},
}


class FoundError(NamedTuple):
    """One error, as the candidate reports it."""

    place: int | str  # a cell's position among those that ran, or a module's path
    line: int
    message: str
    undefined: str = ""  # the name, where the error is that nothing defines it
    is_in_the_text: bool = True  # else it may come only from importing a module that is meant to be run


class ErrorFinder:
    """`cells` are the student's own, by position. `files` are the paths of the other files that they handed in."""

    def __init__(self, cells: dict[int, str], files: Collection[str]) -> None:
        self._cells = cells
        self._modules = {os.path.abspath(path): path for path in files if path.endswith(".py")}
        self._places: dict[str, int | str] = {remember(source): position for position, source in cells.items()}
        self._places |= self._modules
        self._found: list[FoundError] = []

    def note(self, error: BaseException, place: int | str) -> None:
        """An error that running a cell, or importing a module, has raised. It lies at the student's innermost line."""
        frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        lines = [(self._places[file], line) for file, line in frames if file in self._places]
        if isinstance(error, SyntaxError) and (error.filename in self._places or not lines):
            lines.append((self._places.get(error.filename or "", place), error.lineno or 1))
        if not lines or isinstance(error, NotImplementedError | SystemExit | KeyboardInterrupt):
            return
        if type(error) is NameError and error.name:
            self._found.append(_undefined(*lines[-1], error.name))
        else:
            message = f"{error.msg}" if isinstance(error, SyntaxError) else str(error)
            message = f"{type(error).__name__}: {message}".removesuffix(": ")
            self._found.append(FoundError(*lines[-1], message, "", isinstance(error, SyntaxError | ImportError)))

    def import_modules(self, paths: Sequence[str], program: Program) -> None:
        """Import a program's modules, as its tests would."""
        homes = {path: _home(Path(path)) for path in paths}
        names = {path: ".".join(Path(path).relative_to(home).with_suffix("").parts) for path, home in homes.items()}
        program.open([], [name.partition(".")[0] for name in names.values()])
        for path, home in homes.items():
            try:
                program.load(names[path].removesuffix(".__init__"), str(home), False)
            except BaseException as error:
                self.note(error, path)

    def errors(self, namespace: Collection[str], also_read: Collection[str]) -> list[FoundError]:
        """Those noted, then the undefined names in the cells, in the modules that loaded, and in those `also_read`."""
        # A name that the student did set out to define is missing only because of another error.
        meant = {name for source in self._cells.values() for name in _meant_names(source)}
        broken = any(not each.undefined for each in self._found)
        found = [each for each in self._found if not (broken and each.undefined in meant)]
        for position, source in self._cells.items():
            found += _undefined_names(position, source, {*namespace, *meant})
        scopes = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
        loaded = {str(scope.get("__file__")): scope for scope in scopes}
        for file, path in self._modules.items():
            with suppress(OSError):
                source = lexical.python_text(Path(file).read_bytes())
                if file in loaded or (path in also_read and "*" not in lexical.imports(source)):
                    found += _undefined_names(path, source, {*loaded.get(file, ()), *_meant_names(source)})
        return found


def _home(path: Path) -> Path:
    """The folder that a module is imported from: the nearest that is no package."""
    return next((folder for folder in path.parents if not (folder / "__init__.py").exists()), Path())


def _meant_names(source: str) -> set[str]:
    """The global names that the text defines, or would if it had no error."""
    names = lexical.bindings(source) | lexical.imports(source)
    return names.union(*(statement.binds | statement.declared_globals for statement in statements(source)))


def _undefined_names(place: int | str, source: str, known: set[str]) -> Iterator[FoundError]:
    """The names that functions read and nothing defines. Each raises as soon as a call reaches its line."""
    for statement in statements(source):
        missing = statement.reads - known - vars(builtins).keys()
        if missing and "NameError" not in statement.mentions and (names := globals_of(statement.text)):
            for name in sorted(name for name in missing & names[1] if not name.startswith("__")):
                lines = [node.lineno for node in statement.nodes if type(node) is Name and node.id == name]
                yield _undefined(place, min(lines, default=1), name)


def _undefined(place: int | str, line: int, name: str) -> FoundError:
    advice = f". Is `import {_USUAL_IMPORTS[name]}` missing?" if name in _USUAL_IMPORTS else ""
    return FoundError(place, line, f"NameError: name {name!r} is not defined{advice}", name)
