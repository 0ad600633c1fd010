"""Small changes to the tests' code, where Python gives a proxy no say: `type(x)`, `Stack.__init__`, an assignment.

As written, those would look at or change the examiner's side alone, and a test of them would pass anything.
"""

from __future__ import annotations
import __future__

import ast
import copy
from typing import Any

from autograder.bridge.proxy import is_proxy, loaded_class
from autograder.bridge.types.standard import is_copied_named_tuple
from autograder.examiner.context import RUNNING
from autograder.examiner.patches import PATCHES, noting_delattr, noting_setattr
from autograder.pysource.statements import Statement, imported_modules

_OF_A_PROXY = frozenset({"__doc__", "__module__", "__dict__", "__name__"})  # it forwards these itself


def _is_special(name: object) -> bool:
    return type(name) is str and name[:2] == name[-2:] == "__" and name not in _OF_A_PROXY


class _Redirect(ast.NodeTransformer):
    """`builtins` are the names to take from `BUILTINS`."""

    def __init__(self, builtins: set[str]) -> None:
        self._builtins = builtins
        self._in_verdict = self.changed = False

    def _call(self, function: str, *arguments: ast.expr) -> ast.expr:
        self.changed = True
        return ast.Call(ast.Name(function, ast.Load()), list(arguments), [])

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.pattern):  # only dotted names may stand there
            return node
        outer = self._in_verdict
        self._in_verdict |= type(node) is ast.Assert or (type(node) is ast.If and type(node.body[0]) is ast.Raise)
        new = self._redirected(self.generic_visit(node))
        self._in_verdict = outer
        return ast.fix_missing_locations(ast.copy_location(new, node)) if new is not node else node

    def _redirected(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.Attribute(owner, name, ast.Load()) if _is_special(name):
                return self._call("__special__", owner, ast.Constant(name))
            case ast.Attribute(owner, name, ast.Store() | ast.Del() as use):
                return ast.Attribute(self._call("__touch__", owner, ast.Constant(name)), name, use)
            case ast.Name(name, ast.Load()) if name in self._builtins:
                return ast.Name(f"__our_{name}__", ast.Load())
            case ast.Compare(name, [ast.In() | ast.NotIn() as op], [ast.Attribute(ast.Name("sys"), "modules")]):
                return ast.Compare(name, [op], [self._call("__imported__")]) if self._in_verdict else node
        return node


def rewrite_module(module: ast.Module) -> ast.Module:
    nodes = list(ast.walk(module))
    bound = {getattr(node, field, None) for node in nodes for field in ("arg", "name", "asname")}
    bound |= {node.id for node in nodes if type(node) is ast.Name and type(node.ctx) is not ast.Load}
    rewritten: ast.Module = _Redirect({name for name in BUILTINS if name not in bound}).visit(module)
    return rewritten


def rewrite_statement(statement: Statement) -> Statement:
    """Of a test cell, which gets `BUILTINS` from its own table of names."""
    if statement.code is None:
        return statement
    redirect = _Redirect(set())
    node = redirect.visit(copy.deepcopy(statement.node))
    flags = statement.code.co_flags & __future__.annotations.compiler_flag
    return Statement(node, "", statement.code.co_filename, flags) if redirect.changed else statement


def _is_their_class(value: Any) -> bool:
    return is_proxy(value) and isinstance(value, type)


def _class_of(value: Any) -> Any:
    """For a student's object, the class that the test knows by name."""
    if is_proxy(value):
        lineage = type(value)._lineage
        return (lineage and loaded_class(lineage[0])) or value._proxy_remote.request("type_of", value)
    if (bridge := RUNNING.bridge) and is_copied_named_tuple(value):
        theirs = bridge.request("type_of", value)
        return theirs if _is_their_class(theirs) else type(value)
    return type(value)


def _special(owner: Any, name: str) -> Any:
    if name == "__class__" and (is_proxy(owner) or is_copied_named_tuple(owner)):
        return _class_of(owner)
    is_shadowed = _is_their_class(owner) or (is_proxy(owner) and name == "__init__")  # by the proxy's own
    if not (is_shadowed and owner._proxy_remote.permits.allow_here(name)):
        return getattr(owner, name)
    if name in vars(object) and _is_their_class(owner) and not any(name in vars(c) for c in owner.__mro__[:-1]):
        return getattr(object, name)
    return owner._proxy_remote.request("getattr", owner, name)


def _hasattr(owner: Any, name: str) -> bool:
    if _is_special(name) and is_proxy(owner) and name not in dir(type if _is_their_class(owner) else object):
        return name in dir(owner)
    return hasattr(owner, name)


def _issubclass(cls: Any, others: Any) -> bool:
    if not _is_their_class(cls) or is_proxy(others):
        return issubclass(cls, others)
    return cls._proxy_remote.request("binary", "__subclasscheck__", others, cls) is True


def _imported() -> set[str]:
    """From the text, since either process has loaded modules that the student never asked for."""
    modules = (module.split(".") for source in RUNNING.sources for module in imported_modules(source))
    return {".".join(parts[: length + 1]) for parts in modules for length in range(len(parts))}


class _TypeOfType(type):
    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        if cls is not _TYPE:
            return super().__call__(*arguments, **keywords)
        found = _class_of(*arguments) if len(arguments) == 1 else type(*arguments, **keywords)
        return _TYPE if found is type else found

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, type) if cls is _TYPE else super().__instancecheck__(value)

    def __eq__(cls, other: object) -> bool:
        return other is cls or (cls is _TYPE and other is type)

    def __getitem__(cls, item: Any) -> Any:
        return type[item]

    __hash__ = type.__hash__


_TYPE: type = _TypeOfType("type", (type,), {"__module__": "builtins"})

BUILTINS: dict[str, Any] = {
    "type": _TYPE,
    "hasattr": _hasattr,
    "issubclass": _issubclass,
    "setattr": noting_setattr,
    "delattr": noting_delattr,
}
# What rewritten code calls.
HELPERS: dict[str, Any] = {
    "__special__": _special,
    "__touch__": PATCHES.touch,
    "__imported__": _imported,
    **{f"__our_{name}__": value for name, value in BUILTINS.items()},
}
