"""Watches the student's code for the functions that a question forbids.

Only the student's own code is compiled to report what it calls, so a library's internal calls are never seen, and no
library is changed. Functions are compared by identity, so it does not matter how the code came by one.
"""

from __future__ import annotations

import ast
import gc
import linecache
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import islice
from operator import itemgetter
from traceback import walk_stack
from types import BuiltinFunctionType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from autograder.candidate.libraries import ForbiddenObjects
from autograder.candidate.plan import RunPlan
from autograder.pysource.names import bound_by, nodes_in

_watches: list[Watch] = []  # the last is in force
_MAX_SEARCHED = 2000  # objects, when looking for a value among a function's arguments
_TURNS_WATCHED = 20


class Use(NamedTuple):
    """One use of a forbidden name."""

    rule: str  # the entry of `forbid`
    name: str  # what was used, as the student is told
    owner: str  # the answer in whose code it was used, if any


class _Sites(dict[str, Any]):
    """What each observed expression passes its value to.

    Only the first turns of each expression in a check are looked at, so that loops stay fast.
    """

    def __init__(self) -> None:
        self.turns: Counter[str] = Counter()

    def __missing__(self, site: str) -> Any:
        return partial(self._see, site)

    def _see(self, site: str, boxed: tuple[Any]) -> Any:
        (value,) = boxed
        if _watches and callable(value):
            _watches[-1].look_at(value, sys._getframe(1), site.partition(" ")[2])
        self.turns[site] += 1
        if self.turns[site] >= _TURNS_WATCHED:
            self[site] = itemgetter(0)
        return value

    def __hash__(self) -> int:  # type: ignore[override]
        return 0

    def __reduce__(self) -> str:
        return "_sites"  # joblib pickles a function's constants for its worker processes


_sites = _Sites()


class Watch:
    """Collects the uses that the student's code makes, once `own_code` has compiled it to report them."""

    def __init__(self, plan: RunPlan, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._plan = plan
        self._objects = ForbiddenObjects(plan.forbidden)
        self._own_files: set[str] = set()
        self._imported: set[str] = set()  # the names that the student's imports bind
        self._given: list[Any] = []  # the values that the instructor's code has bound
        self._uses: dict[Use, int] = {}
        self._passed_in: dict[int, Any] = {}

    def start(self) -> None:
        _watches.append(self)

    def stop(self) -> None:
        _watches.remove(self)

    def take_uses(self) -> dict[Use, int]:
        """The uses since the last call, each with the line of the student's outermost code that led to it."""
        uses, self._uses, self._passed_in = self._uses, {}, {}
        _sites.clear()
        _sites.turns.clear()
        return uses

    def uses_of(self, value: Any, owner: str) -> list[Use]:
        """The rules that a value breaks by being what it is, as after `from numpy import median`."""
        return [Use(rule, name, owner) for rule, name in self._objects.rules_against(value)] if callable(value) else []

    def look_at(self, value: Any, frame: FrameType, root: str) -> None:
        """Note it if a rule forbids the value that the code in this frame is using.

        `root` is the first part of the dotted name by which the code reached it, if it did.
        """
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
            elif not self._comes_from_a_given_table(value, root, frame):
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

    def sites_for(self, tree: ast.AST, filename: str) -> tuple[Mapping[str, Any], set[int]]:
        """Take this code for the student's. Returns what it is to report to, and the lines that are not given."""
        nodes = nodes_in(tree)
        self._own_files.add(filename)
        self._imported.update(name for node in nodes if type(node) is ast.alias for name in bound_by(node))
        lines = {node.lineno for node in nodes if isinstance(node, ast.expr)}
        return _sites, {line for line in lines if not self._is_given_line(filename, line)}

    def note_given(self, names: Iterable[str]) -> None:
        """The instructor's code has bound these names."""
        self._given += [self._namespace.get(name) for name in names if not name.startswith("__")]

    def _comes_from_a_given_table(self, value: Any, root: str, frame: FrameType) -> bool:
        """Whether the instructor stored it, as in `{"tanh": np.tanh}`, and the code does not name it by itself."""
        is_named = root in self._imported or root == getattr(value, "__name__", None)
        if is_named or isinstance(frame.f_globals.get(root), ModuleType):
            return False
        modules = (sys.modules.get(path.removesuffix(".py").replace("/", ".")) for path in self._plan.given_modules)
        in_modules = (each for module in filter(None, modules) for name, each in vars(module).items() if name[0] != "_")
        return any(_holds([table], value) for table in (*self._given, *in_modules) if table is not value)


def _is_among_arguments(value: Any, frame: FrameType) -> bool:
    """Whether the frame's function was given the value, perhaps inside a container or an object."""
    code, variables = frame.f_code, frame.f_locals
    count = code.co_argcount + code.co_kwonlyargcount + (code.co_flags & 0b1100).bit_count()  # *args and **kwargs
    return _holds([variables.get(name) for name in code.co_varnames[:count]], value)


def _holds(level: list[Any], value: Any) -> bool:
    """Whether the value is one of these objects, or lies not far inside one."""
    for _ in range(4):
        if any(each is value for each in level):
            return True
        holders = (each for each in level if not _is_code(each))
        level = list(islice((part for each in holders for part in gc.get_referents(each)), _MAX_SEARCHED))
    return False


def _is_code(value: Any) -> bool:
    """A notebook's own class is not, since it may be a table of functions."""
    if issubclass(type(value), type):
        return bool(value.__module__ != "__main__")
    return issubclass(type(value), ModuleType | FunctionType | BuiltinFunctionType)
