"""Tests that look at how an answer is made. Run as written, they would see the examiner's side and pass anything."""

from __future__ import annotations
import __future__

import ast
import copy
from collections.abc import Callable
from typing import Any

from autograder.bridge.proxy import is_proxy
from autograder.examiner.context import Context
from autograder.pysource.statements import Statement, imported_modules

_OF_A_PROXY = frozenset({"__class__", "__doc__", "__module__", "__dict__", "__name__"})  # it forwards these itself


def _is_special(name: object) -> bool:
    return type(name) is str and name[:2] == name[-2:] == "__" and name not in _OF_A_PROXY


class _Redirect(ast.NodeTransformer):
    def __init__(self) -> None:
        self._in_verdict = self.changed = False

    def _call(self, function: str, *arguments: ast.expr) -> ast.expr:
        self.changed = True
        return ast.Call(ast.Name(function, ast.Load()), list(arguments), [])

    def visit(self, node: Any) -> Any:
        outer = self._in_verdict
        self._in_verdict |= type(node) is ast.Assert or (type(node) is ast.If and type(node.body[0]) is ast.Raise)
        new = self._redirected(self.generic_visit(node))
        self._in_verdict = outer
        return ast.copy_location(new, node)

    def _redirected(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.Attribute(owner, name, ast.Load()) if _is_special(name):
                return self._call("__special__", owner, ast.Constant(name))
            case ast.Compare(name, [ast.In() | ast.NotIn() as op], [ast.Attribute(ast.Name("sys"), "modules")]):
                return ast.Compare(name, [op], [self._call("__imported__")]) if self._in_verdict else node
        return node


def redirected(statement: Statement) -> Statement:
    """With `Stack.__init__` and `assert "scipy" not in sys.modules` put to functions of ours."""
    if statement.code is None:
        return statement
    redirect = _Redirect()
    node = ast.fix_missing_locations(redirect.visit(copy.deepcopy(statement.node)))
    flags = statement.code.co_flags & __future__.annotations.compiler_flag
    return Statement(node, "", statement.code.co_filename, flags) if redirect.changed else statement


def inspectors(context: Context, sources: Callable[[], list[str]]) -> dict[str, Any]:
    """`sources` gives the cells that have run."""

    def is_their_class(value: Any) -> bool:
        return is_proxy(value) and isinstance(value, type)

    def special(owner: Any, name: str) -> Any:
        is_shadowed = is_their_class(owner) or (is_proxy(owner) and name == "__init__")  # by the proxy's own
        if not (is_shadowed and context.bridge and context.bridge.permits(name, here=True)):
            return getattr(owner, name)
        if name in vars(object) and is_their_class(owner) and not any(name in vars(c) for c in owner.__mro__[:-1]):
            return getattr(object, name)
        return context.bridge.request("getattr", owner, name)

    def has(owner: Any, name: str) -> bool:
        if _is_special(name) and is_their_class(owner) and name not in dir(type):
            return name in dir(owner)
        return hasattr(owner, name)

    def imported() -> set[str]:
        """From the text, since either process has loaded modules that the student never asked for."""
        modules = (module.split(".") for source in sources() for module in imported_modules(source))
        return {".".join(parts[: length + 1]) for parts in modules for length in range(len(parts))}

    return {"__special__": special, "__imported__": imported} | ({"hasattr": has} if context.bridge else {})
