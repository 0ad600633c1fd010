"""Compiles code so that it shows an observer each function that it calls or passes on. It does the same otherwise."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from itertools import count
from types import CodeType
from typing import Any

# Placeholders, which become the observer's objects once compiled. A constant needs no name in anyone's namespace.
_SITES, _SEE_TEXT = "\0sites", "\0see text"
_site_numbers = count()
_LEFT_ALONE = ("annotation", "returns", "pattern", "type_params")


def compile_observed(
    tree: Any,
    filename: str,
    mode: str,
    flags: int,
    *,
    sites: Mapping[int, Callable[[tuple[Any]], Any]],
    see_text: Callable[[Any, Any], Any],
    skips_line: Callable[[int], bool],
) -> CodeType:
    """Like `compile`. Each observed expression gets a number, and becomes `sites[number]((value,))`.

    That must return the value, and `sites` must be hashable. `see_text(eval, text)` gives what `eval` or `exec` gets.
    """
    observed = _Observe(skips_line).visit(tree)
    return _linked(compile(observed, filename, mode, flags, dont_inherit=True), {_SITES: sites, _SEE_TEXT: see_text})


def _linked(code: CodeType, objects: dict[str, Any]) -> CodeType:
    constants = (
        _linked(each, objects) if type(each) is CodeType else objects.get(each, each) if type(each) is str else each
        for each in code.co_consts
    )
    return code.replace(co_consts=tuple(constants))


class _Observe(ast.NodeVisitor):
    """Wraps what is called, what is passed to a call, and each dotted name that does not begin at a local variable.

    It builds new nodes, and leaves the tree that it was given as it is.
    """

    def __init__(self, skips_line: Callable[[int], bool]) -> None:
        self._skips_line = skips_line
        self._locals: set[str] = set()

    def generic_visit(self, node: Any) -> Any:
        new = ast.AST.__new__(type(node))
        vars(new).update(vars(node))
        for field in node._fields:
            value = None if field in _LEFT_ALONE else getattr(node, field, None)
            if isinstance(value, list):
                setattr(new, field, [self.visit(each) if isinstance(each, ast.AST) else each for each in value])
            elif isinstance(value, ast.AST) and value._fields:
                setattr(new, field, self.visit(value))
        return new

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return node

    def visit_FunctionDef(self, node: Any) -> Any:
        if any("jit" in ast.unparse(each) for each in getattr(node, "decorator_list", ())):
            return node  # a compiler such as Numba cannot compile a call of the observer
        outer, inside = self._locals, list(ast.walk(node))
        self._locals = outer | {each.arg for each in inside if isinstance(each, ast.arg)}
        self._locals |= {each.id for each in inside if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
        observed = self.generic_visit(node)
        self._locals = outer
        return observed

    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef

    def visit_Attribute(self, node: ast.Attribute | ast.Name) -> Any:
        root: ast.expr = node
        while isinstance(root, ast.Attribute):
            root = root.value
        if not isinstance(root, ast.Name):
            return self.generic_visit(node)
        return self._seen(node) if isinstance(node.ctx, ast.Load) and root.id not in self._locals else node

    visit_Name = visit_Attribute

    def visit_Call(self, node: Any) -> Any:
        called = node.func
        node = self.generic_visit(node)
        node.func = self._seen(node.func)
        node.args = [self._seen_if_function(each) for each in node.args]
        for keyword in node.keywords:
            keyword.value = self._seen_if_function(keyword.value)
        is_evaluation = isinstance(called, ast.Name) and called.id in ("eval", "exec")
        if is_evaluation and node.args and not isinstance(node.args[0], ast.Starred):
            at = _position(node)
            text = ast.Call(_placeholder(_SEE_TEXT, at), [called, node.args[0]], [], **at)
            node.args[0] = text if not self._skips_line(node.lineno) else node.args[0]
        return node

    def _seen_if_function(self, node: ast.expr) -> ast.expr:
        return self._seen(node) if isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript) else node

    def _seen(self, node: ast.expr) -> ast.expr:
        if hasattr(node, "is_observer") or self._skips_line(node.lineno):
            return node
        at = _position(node)
        site = ast.Subscript(_placeholder(_SITES, at), ast.Constant(next(_site_numbers), **at), ast.Load(), **at)
        call = ast.Call(site, [ast.Tuple([node], ast.Load(), **at)], [], **at)
        vars(call)["is_observer"] = True
        return call


def _position(node: ast.expr) -> dict[str, Any]:
    return {name: getattr(node, name) for name in node._attributes}


def _placeholder(text: str, at: dict[str, Any]) -> ast.expr:
    """The compiler warns of a constant that is called, but not of a conditional, which it then folds away."""
    return ast.IfExp(ast.Constant(True, **at), constant := ast.Constant(text, **at), constant, **at)
