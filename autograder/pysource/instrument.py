"""Compiles code so that it shows an observer each function that it calls or passes on. It does the same otherwise."""

from __future__ import annotations

import ast
import copy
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
    observed = ast.fix_missing_locations(_Observe(skips_line).visit(copy.deepcopy(tree)))
    return _linked(compile(observed, filename, mode, flags, dont_inherit=True), {_SITES: sites, _SEE_TEXT: see_text})


def _linked(code: CodeType, objects: dict[str, Any]) -> CodeType:
    constants = (
        _linked(each, objects) if type(each) is CodeType else objects.get(each, each) if type(each) is str else each
        for each in code.co_consts
    )
    return code.replace(co_consts=tuple(constants))


class _Observe(ast.NodeVisitor):
    """Wraps what is called, what is passed to a call, and each dotted name that does not begin at a local variable."""

    def __init__(self, skips_line: Callable[[int], bool]) -> None:
        self._skips_line = skips_line
        self._locals: set[str] = set()

    def generic_visit(self, node: Any) -> Any:
        for field, value in ast.iter_fields(node):
            if field not in _LEFT_ALONE and isinstance(value, list):
                value[:] = [self.visit(each) if isinstance(each, ast.AST) else each for each in value]
            elif field not in _LEFT_ALONE and isinstance(value, ast.AST):
                setattr(node, field, self.visit(value))
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return node

    def visit_FunctionDef(self, node: Any) -> Any:
        if any("jit" in ast.unparse(each) for each in getattr(node, "decorator_list", ())):
            return node  # a compiler such as Numba cannot compile a call of the observer
        outer, inside = self._locals, list(ast.walk(node))
        self._locals = outer | {each.arg for each in inside if isinstance(each, ast.arg)}
        self._locals |= {each.id for each in inside if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
        self.generic_visit(node)
        self._locals = outer
        return node

    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef

    def visit_Attribute(self, node: ast.Attribute | ast.Name) -> Any:
        root: ast.expr = node
        while isinstance(root, ast.Attribute):
            root = root.value
        if not isinstance(root, ast.Name):
            return self.generic_visit(node)
        return self._seen(node) if isinstance(node.ctx, ast.Load) and root.id not in self._locals else node

    visit_Name = visit_Attribute

    def visit_Call(self, node: ast.Call) -> ast.AST:
        called = node.func
        self.generic_visit(node)
        node.func = self._seen(node.func)
        node.args = [self._seen_if_function(each) for each in node.args]
        for keyword in node.keywords:
            keyword.value = self._seen_if_function(keyword.value)
        is_evaluation = isinstance(called, ast.Name) and called.id in ("eval", "exec")
        if is_evaluation and node.args and not isinstance(node.args[0], ast.Starred):
            text = ast.Call(_placeholder(_SEE_TEXT), [copy.copy(called), node.args[0]], [])
            node.args[0] = text if not self._skips_line(node.lineno) else node.args[0]
        return node

    def _seen_if_function(self, node: ast.expr) -> ast.expr:
        return self._seen(node) if isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript) else node

    def _seen(self, node: ast.expr) -> ast.expr:
        if hasattr(node, "is_observer") or self._skips_line(node.lineno):
            return node
        site = ast.Subscript(_placeholder(_SITES), ast.Constant(next(_site_numbers)), ast.Load())
        call = ast.copy_location(ast.Call(site, [ast.Tuple([node], ast.Load())], []), node)
        vars(call)["is_observer"] = True
        return call


def _placeholder(text: str) -> ast.expr:
    """The compiler warns of a constant that is called, but not of a conditional, which it then folds away."""
    return ast.IfExp(ast.Constant(True), ast.Constant(text), ast.Constant(None))
