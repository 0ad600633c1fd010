"""Watches the student's code for the functions that a question forbids.

Only the student's own code is compiled to report what it calls, so a library's internal calls are never seen, and no
library is changed. Functions are compared by identity, so it does not matter how the code came by one.
"""

from __future__ import annotations

import ast
import gc
import linecache
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import islice
from operator import itemgetter
from traceback import walk_stack
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from autograder.candidate.libraries import ForbiddenObjects
from autograder.candidate.plan import RunPlan
from autograder.pysource.instrument import compile_observed
from autograder.pysource.names import nested_code
from autograder.pysource.statements import Statement, statements

_watches: list[Watch] = []  # the last is in force
_MAX_SEARCHED = 2000  # objects, when looking for a value among a function's arguments
_TURNS_WATCHED = 20


class Use(NamedTuple):
    """One use of a forbidden name."""

    rule: str  # the entry of `forbid`
    name: str  # what was used, as the student is told
    owner: str  # the answer in whose code it was used, if any


class _Sites(dict[int, Any]):
    """What each observed expression passes its value to.

    Only the first turns of each expression in a check are looked at, so that loops stay fast.
    """

    def __init__(self) -> None:
        self.turns: Counter[int] = Counter()

    def __missing__(self, site: int) -> Any:
        return partial(self._see, site)

    def _see(self, site: int, boxed: tuple[Any]) -> Any:
        (value,) = boxed
        if _watches and callable(value):
            _watches[-1].look_at(value, sys._getframe(1))
        self.turns[site] += 1
        if self.turns[site] >= _TURNS_WATCHED:
            self[site] = itemgetter(0)
        return value

    def __hash__(self) -> int:  # type: ignore[override]
        return 0

    def __reduce__(self) -> str:
        return "_sites"  # joblib pickles a function's constants for its worker processes


_sites = _Sites()


def see_text(function: Any, text: Any) -> Any:
    """Observed code passes the first argument of `eval` and `exec` through here."""
    if _watches and (function is eval or function is exec) and type(text) is str:
        with suppress(SyntaxError, ValueError):  # the call itself will say so
            return _watches[-1].compile(text.lstrip(" \t") if function is eval else text, "<string>", function.__name__)
    return text


def compile_watched(source: Any, filename: str, mode: str, flags: int = 0) -> CodeType:
    """Like `compile`, for more of the student's code. It is watched if anything is forbidden."""
    if _watches:
        return _watches[-1].compile(source, filename, mode, flags)
    return compile(source, filename, mode, flags, dont_inherit=True)  # type: ignore[no-any-return]


class Watch:
    """Compiles the student's code and collects the uses that it makes. It is the import hook for their modules."""

    def __init__(self, plan: RunPlan, folder: str, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._plan, self._folder = plan, os.path.join(folder, "")
        self._objects = ForbiddenObjects(plan.forbidden)
        self._own_files: set[str] = set()
        self._uses: dict[Use, int] = {}
        self._passed_in: dict[int, Any] = {}

    def start(self) -> None:
        _watches.append(self)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def take_uses(self) -> dict[Use, int]:
        """The uses since the last call, each with the line of the student's outermost code that led to it."""
        uses, self._uses, self._passed_in = self._uses, {}, {}
        _sites.clear()
        _sites.turns.clear()
        return uses

    def uses_of(self, value: Any, owner: str) -> list[Use]:
        """The rules that a value breaks by being what it is, as after `from numpy import median`."""
        return [Use(rule, name, owner) for rule, name in self._objects.rules_against(value)] if callable(value) else []

    def look_at(self, value: Any, frame: FrameType) -> None:
        """Note it if a rule forbids the value that the code in this frame is using."""
        function = value.__func__ if type(value) is MethodType else value
        if type(function) is FunctionType and function.__code__.co_filename in self._own_files:
            return
        if not (rules := self._objects.rules_against(value)):
            return
        frames = [each for each, _ in walk_stack(frame) if each.f_code.co_filename in self._own_files]
        owner = self._owner(value, frames)
        uses = [use for rule, name in rules if (use := Use(rule, name, owner)) not in self._uses]
        if uses and frames and id(value) not in self._passed_in:
            if any(self._is_called_by_instructor(each) and _is_among_arguments(value, each) for each in frames):
                self._passed_in[id(value)] = value  # the instructor chose it, not the student
            else:
                self._uses.update(dict.fromkeys(uses, frames[-1].f_lineno))

    def _owner(self, value: Any, frames: list[FrameType]) -> str:
        """The answer that the value itself is, as after `median = np.median`, else the innermost that is running."""
        answers = {name: self._namespace.get(name) for name in sorted(self._plan.answers)}
        by_code = {each.__code__: name for name, each in answers.items() if type(each) is FunctionType}
        names = [name for name, each in answers.items() if each is value]
        names += (by_code.get(each.f_code) or each.f_code.co_qualname.partition(".")[0] for each in frames)
        return next((name for name in names if name in answers), "")

    def _is_called_by_instructor(self, frame: FrameType) -> bool:
        caller = frame.f_back
        if caller is None or caller.f_code.co_filename not in self._own_files:
            return True
        return self._is_given_line(caller.f_code.co_filename, caller.f_lineno)

    def _is_given_line(self, filename: str, number: int) -> bool:
        return linecache.getline(filename, number).strip() in self._plan.given_lines

    def compile(self, source: Any, filename: str, mode: str, flags: int = 0) -> CodeType:
        """Like the builtin. The instructor's modules and lines are compiled as they are."""
        path = os.path.abspath(filename).removeprefix(self._folder)
        if path in self._plan.given_modules:
            return compile(source, filename, mode, flags, dont_inherit=True)  # type: ignore[no-any-return]
        tree = compile(source, filename, mode, flags | ast.PyCF_ONLY_AST, dont_inherit=True)
        is_given = partial(self._is_given_line, filename)
        self._own_files.add(filename)
        try:
            return compile_observed(tree, filename, mode, flags, sites=_sites, see_text=see_text, skips_line=is_given)
        except RecursionError:  # such as a sum of a thousand terms, which Python itself can compile
            return compile(source, filename, mode, flags, dont_inherit=True)  # type: ignore[no-any-return]

    def code_of(self, statement: Statement, filename: str = "") -> CodeType | None:
        if statement.code is None or statement.is_import:
            return statement.code
        return self.compile(statement.tree, filename or statement.code.co_filename, statement.mode, statement.flags)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec and type(spec.loader) is SourceFileLoader and self._is_in_folder(spec.loader.path):
            spec.loader = _Loader(name, spec.loader.path)
        return spec

    def _is_in_folder(self, path: str) -> bool:
        """A student's own folder may also hold their Python, and the visible tests."""
        is_test = os.path.basename(path).startswith(("test_", "conftest."))
        is_library = "-packages" in path or path.startswith(os.path.dirname(os.__file__))
        return os.path.abspath(path).startswith(self._folder) and not (is_test or is_library)

    @contextmanager
    def over_running_session(self) -> Iterator[None]:
        """Watch the functions that a student's live notebook has already defined, by swapping their code."""
        originals = {
            each: each.__code__
            for each in gc.get_objects()
            if type(each) is FunctionType
            and (
                each.__globals__ is self._namespace or self._is_in_folder(str(each.__globals__.get("__file__") or "/"))
            )
        }
        observed = {
            _place(code): code
            for filename in {code.co_filename for code in originals.values()}
            for statement in statements("".join(linecache.getlines(filename)))
            for code in nested_code(self.code_of(statement, filename))
        }
        self.start()
        try:
            for function, code in originals.items():
                function.__code__ = observed.get(_place(code), code)
            yield
        finally:
            _watches.remove(self)
            sys.meta_path.remove(self)
            for function, code in originals.items():
                function.__code__ = code


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType | None:
        return compile_watched(self.get_data(self.path), self.path, "exec")


def _place(code: CodeType) -> tuple[Any, ...]:
    return code.co_filename, code.co_qualname, code.co_firstlineno, code.co_freevars, code.co_varnames


def _is_among_arguments(value: Any, frame: FrameType) -> bool:
    """Whether the frame's function was given the value, perhaps inside a container or an object."""
    code, variables = frame.f_code, frame.f_locals
    count = code.co_argcount + code.co_kwonlyargcount + (code.co_flags & 0b1100).bit_count()  # *args and **kwargs
    level = [variables.get(name) for name in code.co_varnames[:count]]
    for _ in range(4):
        if any(each is value for each in level):
            return True
        holders = (each for each in level if not issubclass(type(each), ModuleType | type | FunctionType))
        level = list(islice((part for each in holders for part in gc.get_referents(each)), _MAX_SEARCHED))
    return False
