"""The global names that a piece of parsed or compiled code binds, reads and changes."""

from __future__ import annotations

import ast
import dis
import symtable
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
# Code that uses one of these may name things in its strings.
REFLECTIVE = frozenset({"eval", "exec", "globals", "locals", "vars", "get_ipython", "patch", "__main__"})
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_OWN_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_GROWING_METHODS = frozenset({"add", "append", "extend", "insert", "setdefault", "update"})
_BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)


class Flow(NamedTuple):
    """One simple statement, or the header of a block: where its values come from, and where they go."""

    lines: range
    reads: frozenset[str]
    binds: frozenset[str]
    changes: frozenset[str]  # in place, as `table[key] = value` and `items.append(value)` do


def bound_by(node: ast.AST) -> Iterator[str]:
    """The names that it may bind or delete in its own scope. `from a import *` gives `*`."""
    if isinstance(node, DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    elif not isinstance(node, _OWN_SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from bound_by(child)


def root_name(node: ast.AST) -> str:
    """`a` for `a.b[0].c()`, and nothing for an expression that does not begin with a name."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def flows(node: ast.AST) -> Iterator[Flow]:
    """Those of a top-level statement, in the order written. A definition is one, and reads nothing yet."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, DEFINITIONS):
        yield Flow(_lines([node, *node.decorator_list]), frozenset(), frozenset({node.name}), frozenset())
        return
    header = [child for child in children if not isinstance(child, _BLOCKS)]
    if parts := [part for child in header for part in ast.walk(child) if hasattr(part, "lineno")]:
        reads = {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)}
        binds = frozenset(name for child in header for name in bound_by(child))
        changes = frozenset(root_name(part) for part in parts if _changes_in_place(part))
        yield Flow(
            _lines(parts), frozenset(reads | binds if isinstance(node, ast.AugAssign) else reads), binds, changes
        )
    for child in children:
        if isinstance(child, _BLOCKS):
            yield from flows(child)


def _changes_in_place(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
            return True
        case ast.Call(ast.Attribute(attr=method)):
            return method in _GROWING_METHODS
    return False


def _lines(nodes: list) -> range:  # type: ignore[type-arg]
    return range(min(node.lineno for node in nodes), max(node.end_lineno or node.lineno for node in nodes) + 1)


def globals_of(source: str) -> tuple[frozenset[str], frozenset[str]] | None:
    """The global names that the text binds, and those that it reads. None if it is not Python. Nothing is compiled."""
    try:
        with warnings.catch_warnings(action="ignore"):
            table = symtable.symtable(source, "answer", "exec")
    except UNPARSABLE:
        return None
    binds = (symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned() or symbol.is_imported())
    return frozenset(binds), frozenset(_globals_used(table))


def _globals_used(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (symbol.get_name() for symbol in table.get_symbols() if symbol.is_global() and symbol.is_referenced())
    for child in table.get_children():
        yield from _globals_used(child)


def nodes_in(tree: ast.AST) -> list[ast.AST]:
    """Like `ast.walk`, in a third of the time."""
    found = [tree]
    for node in found:
        for value in vars(node).values():
            if type(value) is list:
                found += [each for each in value if isinstance(each, ast.AST)]
            elif type(value) is not int and isinstance(value, ast.AST):
                found.append(value)
    return found


def nested_code(code: CodeType | None) -> Iterator[CodeType]:
    """The code itself, and that of every function and class inside it."""
    if code is not None:
        yield code
        for constant in code.co_consts:
            if type(constant) is CodeType:
                yield from nested_code(constant)


def names_in(code: CodeType | None) -> set[str]:
    """Its global names and attributes, but not its functions' local names."""
    return {name for each in nested_code(code) for name in each.co_names}


def globals_read(code: CodeType | None) -> set[str]:
    steps = (step for each in nested_code(code) for step in dis.get_instructions(each))
    return {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
