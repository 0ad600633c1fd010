"""Compiles the student's own cells and modules, so that they report what grading needs to see.

That is the errors which they catch (`caught`), the paths which they hand to libraries (`folder`), and their use of
forbidden names (`forbidden`). Code with nothing to report is compiled as usual.
"""

from __future__ import annotations

import ast
import gc
import linecache
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from autograder.candidate.caught import see_error
from autograder.candidate.folder import see_path
from autograder.candidate.plan import RunPlan
from autograder.pysource.instrument import CallObserver, compile_observed
from autograder.pysource.names import nested_code
from autograder.pysource.statements import Statement, statements

if TYPE_CHECKING:
    from autograder.candidate.forbidden import Watch

_compilers: list[OwnCode] = []  # the last is in force


def compile_own(source: Any, filename: str, mode: str, flags: int = 0) -> CodeType:
    """Like `compile`, for more of the student's code."""
    if _compilers:
        return _compilers[-1].compile(source, filename, mode, flags)
    return compile(source, filename, mode, flags, dont_inherit=True)  # type: ignore[no-any-return]


def see_text(function: Any, text: Any) -> Any:
    """Watched code passes the first argument of `eval` and `exec` through here."""
    if _compilers and (function is eval or function is exec) and type(text) is str:
        with suppress(SyntaxError, ValueError):  # the call itself will say so
            return compile_own(text.lstrip(" \t") if function is eval else text, "<string>", function.__name__)
    return text


class OwnCode:
    """The compiler for one submission. Once started, it is also the import hook for the student's modules."""

    def __init__(self, plan: RunPlan, folder: str, watch: Watch | None) -> None:
        self._plan, self._folder, self._watch = plan, os.path.join(folder, ""), watch

    def start(self) -> None:
        _compilers.append(self)
        if self._watch:
            self._watch.start()
        if self._watch or any(path.endswith(".py") for path in self._plan.handed_in):
            sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def compile(self, source: Any, filename: str, mode: str, flags: int = 0) -> CodeType:
        """Like the builtin."""
        text = source.decode("latin-1") if type(source) is bytes else source
        may_catch = type(text) is not str or "except" in text or "suppress" in text
        observed = self._observed(source, filename, mode, flags, may_catch)
        return observed or compile(source, filename, mode, flags, dont_inherit=True)

    def code_of(self, statement: Statement, is_written: bool = True, filename: str = "") -> CodeType | None:
        """`is_written` is false for a cell of the instructor's, who meant it to catch its errors."""
        if statement.code is None or not (self._watch or is_written):
            return statement.code
        filename, may_catch = filename or statement.code.co_filename, is_written and statement.catches_errors
        return self._observed(statement.tree, filename, statement.mode, statement.flags, may_catch) or statement.code

    def _observed(self, source: Any, filename: str, mode: str, flags: int, may_catch: bool) -> CodeType | None:
        """None where the code has nothing to report."""
        errors = see_error if may_catch and self._plan.has_moved else None
        paths = see_path if self._plan.has_foreign_paths else None
        if not (self._watch or errors or paths):
            return None
        if os.path.abspath(filename).removeprefix(self._folder) in self._plan.given_modules:
            return None
        tree = source
        if not isinstance(source, ast.AST):
            tree = compile(source, filename, mode, flags | ast.PyCF_ONLY_AST, dont_inherit=True)
        sites, lines = self._watch.sites_for(tree, filename) if self._watch else ({}, set())
        if lines or errors or paths:
            calls = CallObserver(sites, lines, see_text) if lines else None
            with suppress(RecursionError):  # such as a sum of a thousand terms, which Python itself can compile
                return compile_observed(tree, filename, mode, flags, see_error=errors, see_path=paths, calls=calls)
        return None

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec and type(spec.loader) is SourceFileLoader and self._is_own(spec.loader.path):
            spec.loader = _Loader(name, spec.loader.path)
        return spec

    def _is_own(self, path: str) -> bool:
        """A student's own folder may also hold their Python, and the visible tests."""
        if not self._watch:
            return os.path.abspath(path).removeprefix(self._folder) in self._plan.handed_in
        is_test = os.path.basename(path).startswith(("test_", "conftest."))
        is_library = "-packages" in path or path.startswith(os.path.dirname(os.__file__))
        return os.path.abspath(path).startswith(self._folder) and not (is_test or is_library)

    @contextmanager
    def over_running_session(self, namespace: dict[str, Any]) -> Iterator[None]:
        """Watch the functions that a student's live notebook has already defined, by swapping their code."""
        assert self._watch
        originals = {
            each: each.__code__
            for each in gc.get_objects()
            if type(each) is FunctionType
            and (each.__globals__ is namespace or self._is_own(str(each.__globals__.get("__file__") or "/")))
        }
        observed = {
            _place(code): code
            for filename in {code.co_filename for code in originals.values()}
            for statement in statements("".join(linecache.getlines(filename)))
            for code in nested_code(self.code_of(statement, filename=filename))
        }
        self.start()
        try:
            for function, code in originals.items():
                function.__code__ = observed.get(_place(code), code)
            yield
        finally:
            self._watch.stop()
            _compilers.remove(self)
            sys.meta_path.remove(self)
            for function, code in originals.items():
                function.__code__ = code


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType | None:
        return compile_own(self.get_data(self.path), self.path, "exec")


def _place(code: CodeType) -> tuple[Any, ...]:
    return code.co_filename, code.co_qualname, code.co_firstlineno, code.co_freevars, code.co_varnames
