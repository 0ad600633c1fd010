"""Compiles code so that it shows observers what it calls, catches and opens. It does the same otherwise."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection, Mapping
from itertools import count
from types import CodeType
from typing import Any, ClassVar, NamedTuple

from autograder.pysource.names import DEFINITIONS, nodes_in, root_name

# Placeholders, which become the observers' objects once compiled. A constant needs no name in anyone's namespace.
_SITES, _SEE_TEXT, _SEE_ERROR, _SEE_PATH, _EXCEPTION = "\0sites", "\0text", "\0error", "\0path", "\0Exception"
_site_numbers = count()
_LEFT_ALONE = ("annotation", "returns", "pattern", "type_params")
_MAY_WRITE = re.compile(r"(?i)write|save|dump|export|^to_")
_MAY_READ = re.compile(r"(?i)read|load|open|connect|file|capture|dataset|parse|classifier|^from")


class CallObserver(NamedTuple):
    """Each observed expression gets a key, and becomes `sites[key]((value,))`, which must return the value.

    The key is a number, a space, and for a dotted name such as `np.tanh` its first part. `sites` must be hashable.
    """

    sites: Mapping[str, Callable[[tuple[Any]], Any]]
    lines: Collection[int]  # on which expressions are observed
    see_text: Callable[[Any, Any], Any]  # `see_text(eval, text)` gives what `eval` or `exec` gets


def compile_observed(
    tree: Any,
    filename: str,
    mode: str,
    flags: int,
    *,
    see_error: Callable[[], object] | None,
    see_path: Callable[[Any, str, bool], Any] | None,
    calls: CallObserver | None,
) -> CodeType:
    """Like `compile`. `see_error()` is called wherever the code catches an error.

    An argument of a call such as `cv2.imread(path)` becomes `see_path(path, "cv2", False)`. The last says
    whether the call is named like one that writes.
    """
    objects: dict[str, Any] = {_SEE_ERROR: see_error, _SEE_PATH: see_path, _EXCEPTION: Exception}
    if calls:
        tree = _ObserveCalls(calls.lines).visit(tree)
        objects |= {_SITES: calls.sites, _SEE_TEXT: calls.see_text}
    if see_error or see_path:
        tree = _ObserveSurroundings(bool(see_error), bool(see_path)).visit(tree)
    return _linked(compile(tree, filename, mode, flags, dont_inherit=True), objects)


def _linked(code: CodeType, objects: dict[str, Any]) -> CodeType:
    constants = (
        _linked(each, objects) if type(each) is CodeType else objects.get(each, each) if type(each) is str else each
        for each in code.co_consts
    )
    return code.replace(co_consts=tuple(constants))


class _Copy:
    """Like `ast.NodeTransformer`, but quicker. It builds new nodes, and leaves the tree that it was given as it is."""

    _methods: ClassVar[dict[type, Any]]

    def __init_subclass__(cls) -> None:
        cls._methods = {getattr(ast, name[6:]): getattr(cls, name) for name in dir(cls) if name.startswith("visit_")}

    def generic_visit(self, node: Any) -> Any:
        new = ast.AST.__new__(type(node))
        fields = vars(new)
        fields.update(vars(node))
        for field in node._fields:
            value = None if field in _LEFT_ALONE else fields.get(field)
            if type(value) is list:
                fields[field] = [self.visit(each) if isinstance(each, ast.AST) else each for each in value]
            elif isinstance(value, ast.AST) and value._fields:
                fields[field] = self.visit(value)
        return new

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return node

    def visit(self, node: Any) -> Any:
        if type(node) in DEFINITIONS and any("jit" in ast.unparse(each) for each in node.decorator_list):
            return node  # a compiler such as Numba cannot compile a call of an observer
        method = self._methods.get(type(node))
        return method(self, node) if method else self.generic_visit(node)


class _ObserveSurroundings(_Copy):
    """Reports the errors that the code catches, and wraps the arguments of calls that may open a file."""

    def __init__(self, with_errors: bool, with_paths: bool) -> None:
        self._with_errors, self._with_paths = with_errors, with_paths

    def visit_ExceptHandler(self, node: Any) -> Any:
        node = self.generic_visit(node)
        if self._with_errors:
            node.body.insert(0, _report_error(_position(node)))
        return node

    def visit_With(self, node: Any) -> Any:
        node, at = self.generic_visit(node), _position(node)
        if self._with_errors and any("suppress" in _called_name(item.context_expr) for item in node.items):
            node.body = [_try(node.body, [_report_error(at), ast.Raise(**at)], at)]
        return node

    def visit_Call(self, node: Any) -> Any:
        root, name = root_name(_as_written(node.func)), _called_name(node)
        node = self.generic_visit(node)
        writes = bool(_MAY_WRITE.search(name))
        if self._with_paths and root and (writes or _MAY_READ.search(name)):
            node.args = [_path_seen(each, root, writes) for each in node.args]
            for keyword in node.keywords:
                keyword.value = _path_seen(keyword.value, root, writes)
        return node


def _as_written(node: Any) -> Any:
    """The expression without the observer of calls around it."""
    return node.args[0].elts[0] if hasattr(node, "is_observer") else node


def _called_name(node: ast.expr) -> str:
    """`imread` for `cv2.imread(path)`, and nothing for an expression that is no call."""
    called = _as_written(node.func) if isinstance(node, ast.Call) else None
    return str(getattr(called, "attr", None) or getattr(called, "id", ""))


def _path_seen(node: ast.expr, root: str, writes: bool) -> ast.expr:
    if isinstance(node, ast.Starred | ast.Constant):
        return node
    at = _position(node)
    return ast.Call(_placeholder(_SEE_PATH, at), [node, ast.Constant(root, **at), ast.Constant(writes, **at)], [], **at)


def _report_error(at: dict[str, Any]) -> ast.stmt:
    """The report itself may fail, as it does at the recursion limit."""
    return _try([ast.Expr(ast.Call(_placeholder(_SEE_ERROR, at), [], [], **at), **at)], [ast.Pass(**at)], at)


def _try(body: list[ast.stmt], handler: list[ast.stmt], at: dict[str, Any]) -> ast.stmt:
    return ast.Try(body, [ast.ExceptHandler(_placeholder(_EXCEPTION, at), None, handler, **at)], [], [], **at)


class _ObserveCalls(_Copy):
    """Wraps what is called, what is passed to a call, and each dotted name that does not begin at a local variable."""

    def __init__(self, lines: Collection[int]) -> None:
        self._lines = lines
        self._locals: set[str] = set()

    def visit_FunctionDef(self, node: Any) -> Any:
        outer, inside = self._locals, nodes_in(node)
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
            node.args[0] = text if node.lineno in self._lines else node.args[0]
        return node

    def _seen_if_function(self, node: ast.expr) -> ast.expr:
        return self._seen(node) if isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript) else node

    def _seen(self, node: ast.expr) -> ast.expr:
        if hasattr(node, "is_observer") or node.lineno not in self._lines:
            return node
        at = _position(node)
        root = node
        while isinstance(root, ast.Attribute):
            root = root.value
        key = f"{next(_site_numbers)} {root.id if isinstance(root, ast.Name) else ''}"
        site = ast.Subscript(_placeholder(_SITES, at), ast.Constant(key, **at), ast.Load(), **at)
        call = ast.Call(site, [ast.Tuple([node], ast.Load(), **at)], [], **at)
        vars(call)["is_observer"] = True
        return call


def _position(node: Any) -> dict[str, Any]:
    return {
        "lineno": node.lineno,
        "col_offset": node.col_offset,
        "end_lineno": node.end_lineno,
        "end_col_offset": node.end_col_offset,
    }


def _placeholder(text: str, at: dict[str, Any]) -> ast.expr:
    """The compiler warns of a constant that is called, but not of a conditional, which it then folds away."""
    return ast.IfExp(ast.Constant(True, **at), constant := ast.Constant(text, **at), constant, **at)
