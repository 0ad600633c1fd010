"""The functions and data of a given module that the program imports too, as the tests get them.

Test and program need the same classes and the same state, so those stay in the candidate. The rest is made here from
the instructor's file, where the student's code cannot change a checker or an expected value.
"""

from __future__ import annotations

import ast
import builtins
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from autograder.examiner.programs.loading import TopStatement
from autograder.pysource.names import bound_by

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_READING_METHODS = frozenset({"get", "items", "keys", "values", "copy", "count", "index"})
_CHANGING_FUNCTIONS = ("shuffle", "heap", "insort", "next", "setattr")
_IN_A_CONSTANT = (ast.Constant, ast.Tuple, ast.UnaryOp, ast.BinOp, ast.unaryop, ast.operator, ast.Load)


def sealed_names(given: dict[str, ast.Module], program: list[ast.Module]) -> dict[str, set[str]]:
    """For each given module, the names that the tests take from the instructor's file."""
    statements = [node for tree in given.values() for node in tree.body if not _is_main(node)]
    binding: defaultdict[str, list[ast.stmt]] = defaultdict(list)
    for node in statements:
        for name in () if isinstance(node, _IMPORTS) else bound_by(node):
            binding[name].append(node)
    parts = [part for tree in (*program, *statements) for part in ast.walk(tree)]
    actions = [node for node in statements if not (_defined(node) or isinstance(node, ast.ClassDef))]
    reached = _reached([*program, *actions], binding)
    rebound, changed = set(_rebound(parts)), set(_changed(parts))
    callees = {part.func for part in parts if isinstance(part, ast.Call)}
    passed = {_name(part) for part in parts if part not in callees and isinstance(getattr(part, "ctx", 0), ast.Load)}
    data = {name: node for node in statements if (name := _defined(node)) and not isinstance(node, _FUNCTIONS)}
    mutable = {name for name, node in data.items() if not _is_constant(node)}
    state = binding.keys() & rebound | mutable & changed

    def is_sealed(name: str, node: ast.stmt) -> bool:
        if name.startswith("__") or name in state:
            return False
        if isinstance(node, _FUNCTIONS):  # one that is passed around has an identity, and may carry state
            return not (node.decorator_list or name in passed & reached | changed or state & _mentioned(node))
        return name not in mutable or not (name in reached or state & _reached([node], binding))

    def of(tree: ast.Module) -> set[str]:
        bound = [name for node in tree.body if not _is_main(node) for name in bound_by(node)]
        return {name for node in tree.body if bound.count(name := _defined(node)) == 1 and is_sealed(name, node)}

    return {path: of(tree) for path, tree in given.items()}


def _is_main(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


def _defined(node: ast.stmt) -> str:
    """The name of a function, or the one name that a plain assignment binds."""
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.Assign([ast.Name(name)]):
            return name
        case ast.AnnAssign(ast.Name(name), value=ast.expr()):
            return name
    return ""


def _is_constant(assignment: Any) -> bool:
    return all(isinstance(part, _IN_A_CONSTANT) for part in ast.walk(assignment.value))


def _name(node: ast.AST) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.alias(name):
            return name
    return ""


def _mentioned(node: ast.AST) -> set[str]:
    return set(map(_name, ast.walk(node)))


def _reached(nodes: Iterable[ast.AST], binding: dict[str, list[ast.stmt]]) -> set[str]:
    """The names that this code mentions, itself or through the definitions that it uses."""
    pending, found = list(nodes), set[str]()
    while pending:
        new = _mentioned(pending.pop()) - found
        found |= new
        pending += (node for name in new for node in binding.get(name, ()))
    return found


def _rebound(parts: list[ast.AST]) -> Iterator[str]:
    for part in parts:
        match part:
            case ast.Global(names):
                yield from names
            case ast.Attribute(ast.Name(owner), name, ast.Store() | ast.Del()) if owner != "self":
                yield name


def _changed(parts: list[ast.AST]) -> Iterator[str]:
    """The names whose values may be changed in place, or are there to be filled."""
    for part in parts:
        if isinstance(part, ast.Call) and part.args and _name(part.func).startswith(_CHANGING_FUNCTIONS):
            yield _name(part.args[0])
        match part:
            case ast.FunctionDef(name, options) if any(
                isinstance(each, ast.List | ast.Dict) for each in options.defaults
            ):
                yield name
            case ast.Assign(value=ast.Name(name)):  # under another name
                yield name
            case ast.Subscript(value, ctx=ast.Store() | ast.Del()) | ast.Attribute(value, ctx=ast.Store() | ast.Del()):
                yield from _mentioned(value)
            case ast.Call(ast.Attribute(value, method)) if method not in _READING_METHODS:
                yield from _mentioned(value)
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                if isinstance(value, ast.List | ast.Dict | ast.Call) and ast.unparse(value) in ("[]", "{}", "set()"):
                    yield _defined(part)


class GivenScope(dict[str, Any]):
    """The globals of a given module's sealed names. Each is made when it is first needed."""

    def __init__(self, names: set[str], statements: Callable[[], list[TopStatement]]) -> None:
        self.names, self._statements = names, statements
        self.shared: Callable[[str], Any]  # reads a name of the candidate's copy
        self._binding: dict[str, list[TopStatement]] = {}

    def _bound_by(self, name: str) -> list[TopStatement]:
        if not self._binding:
            for statement in (each for each in self._statements() if not _is_main(each.node)):
                for bound in bound_by(statement.node):
                    self._binding.setdefault(bound, []).append(statement)
        return self._binding.get(name, [])

    def is_shared(self, name: str) -> bool:
        """Whether the name is read from the candidate. A library's and a built-in one are not."""
        if not (binding := self._bound_by(name)):
            return not hasattr(builtins, name)
        return name not in self.names and not all(isinstance(each.node, _IMPORTS) for each in binding)

    def __missing__(self, name: str) -> Any:
        if self.is_shared(name):
            return self.shared(name)
        for statement in self._bound_by(name):
            exec(statement.code, self)
        if name not in self:
            raise KeyError(name)
        return self[name]
