"""Follows a student's code from one answer, through their helpers, to the library names that it uses."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Collection, Iterator
from importlib import import_module

from autograder.course.scopes import COMPREHENSIONS, FUNCTIONS, Binding, Place, Scope, imported_names
from autograder.course.syntax import parse_cell

_MAX_STEPS = 200_000
_BUILTINS = frozenset(vars(builtins)) | {"display", "get_ipython"}
_SAFE_TO_ASK = ("math", "numpy")  # what `*` brings; no other module that a student names is ever imported here
_ANNOTATIONS = ("annotation", "returns")


class TooTangled(Exception):
    """Following the code would take too long."""


class Search:
    """One question's search.

    `is_forbidden` judges a full name, or one like ".relu" for a method of an unknown object. `module` gives the scope
    of one of the student's own files. The code of `other_answers`, and the instructor's `given` lines, are not judged.
    """

    def __init__(
        self,
        is_forbidden: Callable[[str], bool],
        module: Callable[[str], Scope | None],
        other_answers: Collection[str],
        given: Collection[str],
    ) -> None:
        self._is_forbidden, self._module, self._others, self._given = is_forbidden, module, other_answers, given
        self._meanings: dict[Binding, list[str]] = {}
        self._followed: set[ast.AST] = set()
        self._pending: list[tuple[ast.AST, Place]] = []
        self._steps = 0

    def first_use(self, notebook: Scope, answers: Collection[str]) -> str:
        """The first forbidden name that these answers reach, or nothing."""
        try:
            return next(filter(self._is_forbidden, self._uses(notebook, answers)), "")
        except RecursionError:
            raise TooTangled from None

    def _uses(self, notebook: Scope, answers: Collection[str]) -> Iterator[str]:
        for name in sorted(answers):
            if any(binding.place.is_own for binding in notebook.names.get(name, ())):
                yield from self._name(name, Place(notebook, [], True))
            elif notebook.stars:  # a library's function may have the answer's name
                yield from self._unbound(name, notebook)
        while self._pending:
            node, place = self._pending.pop()
            self._step()
            if isinstance(node, ast.expr | ast.Import | ast.ImportFrom) and (uses := self._used_by(node, place)):
                line = place.lines[node.lineno - 1].strip() if node.lineno <= len(place.lines) else ""
                yield from () if line in self._given else uses
            inner = place.scope.inside(node, place) if isinstance(node, FUNCTIONS + COMPREHENSIONS) else place
            for field, value in reversed(list(ast.iter_fields(node))):
                children: list[object] = value if isinstance(value, list) else [] if field in _ANNOTATIONS else [value]
                where = place if field in ("args", "decorator_list") else inner
                self._pending += [(child, where) for child in reversed(children) if isinstance(child, ast.AST)]

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise TooTangled

    def _used_by(self, node: ast.expr | ast.Import | ast.ImportFrom, place: Place) -> list[str]:
        match node:
            case ast.Import() | ast.ImportFrom():
                return list(imported_names(node))
            case ast.Call(ast.Attribute(owner, method)) if not self._resolve(owner, place):
                return [f".{method}"]
            case ast.Call(ast.Name("eval" | "exec"), [ast.Constant(str(code)), *_]):
                self._pending += [(statement, place) for statement, _ in parse_cell(code.strip())]
        return self._resolve(node, place) if isinstance(getattr(node, "ctx", ast.Load()), ast.Load) else []

    def _resolve(self, node: ast.expr, place: Place) -> list[str]:
        """The full names in libraries that an expression may stand for."""
        self._step()
        match node:
            case ast.Name(name):
                return self._name(name, place)
            case ast.Attribute(owner, name) | ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]):
                return [each for base in self._resolve(owner, place) for each in self._imported(f"{base}.{name}")]
            case ast.Call(function, [ast.Constant(str(name)), *_]) | ast.Subscript(function, ast.Constant(str(name))):
                functions = self._resolve(function, place)
                if {"builtins.__import__", "importlib.__import__"}.intersection(functions):
                    return [name, name.partition(".")[0]]
                if {"importlib.import_module", "sys.modules"}.intersection(functions):
                    return [name]
        return []

    def _name(self, name: str, place: Place) -> list[str]:
        scope = place.scope
        while name not in scope.names and scope.parent:
            scope = scope.parent
        found, is_bound = [], False
        for binding in scope.bindings(name, place.time):
            self._step()
            if binding:
                is_bound = True
                found += self._follow(binding, is_other_answer=scope.parent is None and name in self._others)
        return list(dict.fromkeys(found)) if is_bound else self._unbound(name, scope)

    def _follow(self, binding: Binding, is_other_answer: bool) -> list[str]:
        if binding not in self._meanings:
            self._meanings[binding] = []  # a name may be defined by itself
            if binding.imported:
                self._meanings[binding] = self._imported(binding.imported)
            elif binding.code and binding.place.is_own and not is_other_answer:
                # A local's code lies within a function that is being read already.
                if binding.place.scope.parent is None and binding.code not in self._followed:
                    self._followed.add(binding.code)
                    self._pending.append((binding.code, binding.place))
                self._meanings[binding] = self._resolve(binding.value, binding.place) if binding.value else []
        return self._meanings[binding]

    def _imported(self, full_name: str) -> list[str]:
        self._step()
        module, _, name = full_name.rpartition(".")
        scope = self._module(module)
        return self._name(name, Place(scope, [], True)) if scope and not self._module(full_name) else [full_name]

    def _unbound(self, name: str, scope: Scope) -> list[str]:
        unknown = []
        for star in reversed(scope.stars):
            self._step()
            if own := self._module(star):
                if name in own.names:
                    return self._name(name, Place(own, [], True))
            elif star not in _SAFE_TO_ASK:
                unknown.append(star)
            elif name in _exports(star):
                return [f"{star}.{name}"]
        if name in _BUILTINS:
            return [f"builtins.{name}"]
        # Where several modules could have brought the name, it counts only if a rule names it or covers them all.
        unsure = [] if all(map(self._is_forbidden, unknown)) else list(filter(self._is_forbidden, unknown))
        return [f"{star}.{name}" for star in unknown if star not in unsure]


def _exports(name: str) -> Collection[str]:
    module = import_module(name)
    return getattr(module, "__all__", vars(module))
