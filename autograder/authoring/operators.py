"""The small changes that mutation testing makes to a syntax tree."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from copy import copy
from itertools import pairwise
from typing import Any, TypeVar

Node = TypeVar("Node", bound=ast.AST)

_OPERATORS: dict[type[ast.AST], tuple[Any, ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div,),
    ast.Div: (ast.Mult,),
    ast.FloorDiv: (ast.Div,),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
}
_PAIRS = "min max,argmin argmax,amin amax,minimum maximum,sum mean,any all,floor ceil,zeros ones,hstack vstack"
_OPPOSITES = {a: b for pair in map(str.split, _PAIRS.split(",")) for a, b in (pair, pair[::-1])}
_SYMMETRIC = frozenset(
    "add allclose array_equal corrcoef equal gcd hypot isclose lcm logaddexp logical_and logical_or "  # noqa: SIM905
    "max maximum min minimum multiply intersect1d union1d".split()
)
_UNWRAPPED = frozenset({"abs", "sqrt", "log", "exp", "sort", "sorted", "reversed"})
_AXES = ("axis", "dim")
_FOR_SHOW = frozenset({"print", "display", "plt", "warnings", "logging"})
_NOT_BEHAVIOUR = ("annotation", "returns", "decorator_list", "cause")


def _with(node: Node, **fields: object) -> Node:
    changed = copy(node)
    vars(changed).update(fields)
    return changed


def _plus(node: ast.expr, sign: Any) -> ast.expr:
    return ast.BinOp(node, sign(), ast.Constant(1))


def _is_number(node: ast.AST | None) -> bool:
    inner = node.operand if isinstance(node, ast.UnaryOp) else node
    return isinstance(inner, ast.Constant) and type(inner.value) in (int, float)


def _swapped(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    for at, (first, second) in enumerate(pairwise(items)):
        if ast.dump(first) != ast.dump(second) and ast.Starred not in (type(first), type(second)):
            yield [*items[:at], second, first, *items[at + 2 :]]


def _numbers(value: float, is_axis: bool) -> Iterator[ast.AST]:
    if is_axis:
        others: list[float] = [0 if value else 1]
    elif isinstance(value, float):
        others = [value + 1]
    else:
        others = [value + 1, abs(value) if value < 0 else value - 1][: 1 + bool(value)]
    return (ast.parse(repr(other), mode="eval").body for other in others)


def _calls(call: ast.Call) -> Iterator[ast.AST]:
    """A call with the opposite function, without the function, or with its arguments changed."""
    function = call.func
    name = function.attr if isinstance(function, ast.Attribute) else getattr(function, "id", "")
    if name in _OPPOSITES and isinstance(function, ast.Attribute):
        yield _with(call, func=_with(function, attr=_OPPOSITES[name]))
    elif name in ("min", "max", "any", "all"):
        yield _with(call, func=_with(function, id=_OPPOSITES[name]))
    if name in _UNWRAPPED and len(call.args) == 1:
        yield call.args[0]
    if name not in _SYMMETRIC:
        yield from (_with(call, args=arguments) for arguments in _swapped(call.args))
    if name == "range" and len(call.args) in (1, 2) and not _is_number(call.args[-1]):
        yield _with(call, args=[*call.args[:-1], _plus(call.args[-1], ast.Sub)])
        yield _with(call, args=[*call.args[:-1], _plus(call.args[-1], ast.Add)])
    if any(keyword.arg in _AXES for keyword in call.keywords):
        yield _with(call, keywords=[keyword for keyword in call.keywords if keyword.arg not in _AXES])


def _replacements(node: ast.AST, parent: ast.AST) -> Iterator[ast.AST]:
    """The nodes that could stand in this one's place after a small slip."""
    match node:
        case ast.expr() if _is_number(node) and not isinstance(getattr(node, "op", None), ast.Not | ast.Invert):
            yield from _numbers(ast.literal_eval(node), getattr(parent, "arg", "") in _AXES)
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op):
            yield from (_with(node, op=other()) for other in _OPERATORS.get(type(op), ()))
        case ast.Compare(ops=ops):
            for at, each in enumerate(ops):
                yield from (_with(node, ops=[*ops[:at], other(), *ops[at + 1 :]]) for other in _OPERATORS[type(each)])
        case ast.UnaryOp(ast.USub() | ast.Not() | ast.Invert(), operand) | ast.Attribute(operand, "T", ast.Load()):
            yield operand
        case ast.Call():
            yield from _calls(node)
        case ast.Slice(lower, upper):
            if lower and not _is_number(lower):
                yield _with(node, lower=_plus(lower, ast.Add))
            if upper and not _is_number(upper):
                yield _with(node, upper=_plus(upper, ast.Sub))
        case ast.Tuple(items) if isinstance(parent, ast.Return | ast.Subscript):
            yield from (_with(node, elts=swapped) for swapped in _swapped(items))
        case ast.IfExp(_, body, orelse):
            yield from (body, orelse)
        case ast.Break():
            yield ast.Continue()
        case ast.Continue():
            yield ast.Break()


def _can_go(node: ast.AST, bound: set[str]) -> bool:
    """Dropping a name's only assignment would just raise NameError, which tells nothing about the tests."""
    if isinstance(node, ast.Assign):
        names = [each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)]
        return bound.issuperset(names)
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Call | ast.Yield | ast.YieldFrom)
    return isinstance(node, ast.AugAssign | ast.Raise | ast.Delete) or (isinstance(node, ast.If) and not node.orelse)


def _is_for_show(node: ast.AST) -> bool:
    call = node.value if isinstance(node, ast.Expr) else None
    is_output = isinstance(call, ast.Call) and ast.unparse(call.func).partition(".")[0] in _FOR_SHOW
    is_main = isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)
    return is_output or is_main or isinstance(node, ast.Assert)


def mutate(root: ast.Module) -> Iterator[tuple[ast.stmt, ast.stmt, int]]:
    """Changes the tree in place, one way at a time, and leaves it as it was.

    Each step gives a copy of the statement from before, what now stands for it, and the line of the change.
    """
    return _mutate_below(root, None, set())


def _mutate_below(
    parent: ast.AST, statement: ast.stmt | None, bound: set[str]
) -> Iterator[tuple[ast.stmt, ast.stmt, int]]:
    if isinstance(parent, ast.FunctionDef):
        bound = {each.arg for each in ast.walk(parent.args) if isinstance(each, ast.arg)}
    for field, value in ast.iter_fields(parent):
        for at, node in enumerate(value if isinstance(value, list) else [value]):
            if not isinstance(node, ast.AST) or field in _NOT_BEHAVIOUR or _is_for_show(node):
                continue
            own = node if isinstance(node, ast.stmt) else statement
            assert own
            others = [*_replacements(node, parent), *[ast.Pass()] * _can_go(node, bound)]
            before = ast.parse(ast.unparse(own)).body[0] if others else own
            for other in others:
                setattr(parent, field, [*value[:at], other, *value[at + 1 :]] if isinstance(value, list) else other)
                yield before, other if isinstance(other, ast.stmt) else own, getattr(node, "lineno", own.lineno)
            setattr(parent, field, value)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                bound.add(node.id)
            elif not (_is_number(node) or isinstance(node, ast.Raise)):
                yield from _mutate_below(node, own, bound)
