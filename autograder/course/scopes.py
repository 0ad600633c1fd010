"""What each name in a student's code may stand for, found without running it."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from autograder.course.syntax import parse_cell

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_GROWING = frozenset({"add", "append", "extend", "insert", "setdefault", "update"})
_END = sys.maxsize


@dataclass(frozen=True)
class Place:
    """Where some code stands. Top-level code sees the bindings from before `time`; a function's body sees the last."""

    scope: Scope
    lines: list[str]
    is_own: bool  # rather than the instructor's
    time: int = _END


@dataclass(eq=False)
class Binding:
    place: Place
    replaces: bool  # the earlier ones, for certain
    code: ast.AST | None = None  # what goes into the value
    value: ast.expr | None = None  # where the name is just another for this
    imported: str = ""


@dataclass(eq=False)
class Scope:
    parent: Scope | None = None
    names: dict[str, list[Binding]] = field(default_factory=dict)
    stars: dict[str, None] = field(default_factory=dict)  # modules imported with *
    _time: int = 0

    def add_cell(self, source: str, is_own: bool) -> None:
        for statement, lines in parse_cell(source):
            self._declare(statement, Place(self, lines, is_own), True)

    def bindings(self, name: str, time: int = _END) -> Iterator[Binding | None]:
        """Those that may hold, latest first, and None for each that is passed over, so that the work can be counted."""
        for binding in reversed(self.names.get(name, ())):
            is_earlier = self.parent is not None or binding.place.time < time
            yield binding if is_earlier else None
            if is_earlier and binding.replaces:
                return

    def inside(self, node: ast.AST, place: Place) -> Place:
        """The place within a function or a comprehension that stands in this scope."""
        scope = Scope(self)
        inner = replace(place, scope=scope, time=_END if isinstance(node, FUNCTIONS) else place.time)
        if isinstance(node, FUNCTIONS):
            for argument in (each for each in ast.iter_child_nodes(node.args) if isinstance(each, ast.arg)):
                scope._bind(argument.arg, Binding(inner, False))
            for statement in node.body if isinstance(node.body, list) else ():
                scope._declare(statement, inner, False)
            for walrus in _walruses(node):
                scope._assign(walrus.target, walrus.value, inner, False, is_alias=True)
        for generator in getattr(node, "generators", ()):
            scope._assign(generator.target, generator.iter, inner, False)
        return inner

    def _is_own_object(self, name: str) -> bool:
        return name in self.names and not self.names[name][-1].imported

    def _bind(self, name: str, binding: Binding) -> None:
        self.names.setdefault(name, []).append(binding)

    def _declare(self, node: ast.AST, place: Place, certain: bool) -> None:
        if self.parent is None:
            self._time += 1
            place = replace(place, time=self._time)
        match node:
            case ast.Import(aliases):
                for alias in aliases:
                    root = alias.name.partition(".")[0]
                    imported = alias.name if alias.asname else root
                    self._bind(alias.asname or root, Binding(place, certain, imported=imported))
            case ast.ImportFrom(module, [ast.alias("*")]):
                self.stars[module or ""] = None
            case ast.ImportFrom(_, aliases):
                for alias, name in zip(aliases, imported_names(node), strict=True):
                    self._bind(alias.asname or alias.name, Binding(place, certain, imported=name))
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                self._bind(name, Binding(place, certain and not _is_stub(node), node))
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, value, place, certain, is_alias=True)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, value, place, certain, is_alias=True)
            case ast.AugAssign(target, _, value) | ast.For(target, value) | ast.withitem(value, ast.expr() as target):
                self._assign(target, value, place, False)
            case ast.Expr(ast.Call(ast.Attribute(target, method)) as call) if method in _GROWING:
                self._assign(ast.Attribute(target, method), call, place, False)
        if not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            for child in ast.iter_child_nodes(node):
                if isinstance(child, ast.stmt | ast.withitem | ast.ExceptHandler | ast.match_case):
                    self._declare(child, place, False)

    def _assign(self, target: ast.expr, value: ast.expr, place: Place, certain: bool, is_alias: bool = False) -> None:
        match target, value:
            case ast.Name(name), _:
                self._bind(name, Binding(place, certain, value, value if is_alias else None))
            case ast.Tuple(targets), ast.Tuple(values) if is_alias and len(targets) == len(values):
                for each, its_value in zip(targets, values, strict=True):
                    self._assign(each, its_value, place, certain, is_alias)
            case ast.Tuple(targets) | ast.List(targets), _:
                for each in targets:
                    self._assign(each, value, place, certain)
            case ast.Starred(inner), _:
                self._assign(inner, value, place, certain)
            case ast.Attribute(ast.Name(name)) | ast.Subscript(ast.Name(name)), _ if not self._is_own_object(name):
                pass  # np.append(a, b) puts nothing into np
            case ast.Attribute(inner) | ast.Subscript(inner), _ if self.parent is None:
                self._assign(inner, value, place, False)


def imported_names(node: ast.Import | ast.ImportFrom) -> Iterable[str]:
    module = getattr(node, "module", None)
    return [f"{module}.{alias.name}" if module else alias.name for alias in node.names]


def _walruses(node: ast.AST) -> Iterator[ast.NamedExpr]:
    for child in (child for child in ast.iter_child_nodes(node) if not isinstance(child, FUNCTIONS)):
        yield from [child] if isinstance(child, ast.NamedExpr) else ()
        yield from _walruses(child)


def _is_stub(node: ast.AST) -> bool:
    """Grading does not let a stub undo an answer above it."""
    match getattr(node, "body", None):
        case [ast.Raise(ast.expr() as error)] | [ast.Expr(ast.Constant()), ast.Raise(ast.expr() as error)]:
            return getattr(getattr(error, "func", error), "id", "") == "NotImplementedError"
    return False
