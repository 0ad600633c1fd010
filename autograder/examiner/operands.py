"""The two values that a failed assertion compared, read from its traceback once it has failed."""

from __future__ import annotations

import ast
import linecache
from collections.abc import Callable, Mapping
from itertools import islice
from types import CodeType, TracebackType
from typing import Any

from autograder.bridge.objects import ABSENT

# The first two parameters of the assertions in unittest, numpy.testing, pandas.testing and torch.testing.
_PARAMETERS = (
    *(("first", "second"), ("actual", "desired"), ("actual", "expected"), ("left", "right"), ("x", "y")),
    *(("list1", "list2"), ("tuple1", "tuple2"), ("seq1", "seq2"), ("set1", "set2"), ("d1", "d2")),
)
_COMPARING = frozenset({"allclose", "isclose", "array_equal", "equal", "assertTrue"})


def expression_at(code: CodeType, instruction: int) -> ast.AST | None:
    """The statement or expression that an instruction belongs to, if its source is known."""
    first, last, start, end = next(islice(code.co_positions(), instruction // 2, None))
    lines = [
        line.encode(errors="replace") for line in linecache.getlines(code.co_filename)[(first or 1) - 1 : last or 0]
    ]
    if not lines:
        return None
    lines[-1] = lines[-1][:end]
    text = b"".join(lines)[start:].decode(errors="replace")
    try:
        node: Any = ast.parse(text if text.startswith("assert") else f"({text})").body[0]
    except (SyntaxError, ValueError):
        return None
    found: ast.AST = node.test if type(node) is ast.Assert else getattr(node, "value", node)
    return found


def _links(error: BaseException) -> list[TracebackType]:
    links, link = [], error.__traceback__
    while link:
        links.append(link)
        link = link.tb_next
    return links


def _unwrapped(value: Any) -> Any:
    return value.expected if type(value).__module__.startswith("_pytest") else value  # of pytest.approx


def of_a_library(error: BaseException) -> tuple[Any, Any] | None:
    """The arguments of the library's function that raised, in the order in which the test gave them."""
    if vars(error).get("expected") is not None and "from_student" not in vars(error):  # one of `testing`'s
        return vars(error)["actual"], vars(error)["expected"]
    for frame in (link.tb_frame for link in _links(error)):
        code, module = frame.f_code, str(frame.f_globals.get("__name__"))
        is_comparison = code.co_name.startswith("assert") and "not" not in code.co_name.lower()
        if is_comparison and module.startswith(("unittest", "numpy", "pandas", "torch")):
            names = tuple(name for name in code.co_varnames[: code.co_argcount] if name != "self")[:2]
            if names in _PARAMETERS and "less" not in code.co_name and "Count" not in code.co_name:
                return frame.f_locals.get(names[0]), frame.f_locals.get(names[1])
    return None


def of_the_statement(
    error: BaseException, is_test_file: Callable[[str], bool], results: Mapping[str, Any]
) -> tuple[Any, Any] | None:
    """The sides of `a == b`, `np.allclose(a, b)` or `abs(a - b) < limit`. Nothing is run a second time.

    A side is ABSENT unless it is a name, a literal, or a call of a function whose last result is among `results`.
    """
    links = [link for link in _links(error) if is_test_file(link.tb_frame.f_code.co_filename)]
    if not links:
        return None
    frame = links[-1].tb_frame

    def value(node: ast.expr) -> Any:
        match node:
            case ast.Name(name):
                return _unwrapped(frame.f_locals.get(name, frame.f_globals.get(name, ABSENT)))
            case ast.Call(ast.Name("approx") | ast.Attribute(_, "approx" | "array"), [inner, *_]):
                return value(inner)
            case ast.Call(ast.Name(name) | ast.Attribute(_, name) as function) if name in results:
                is_right = ast.unparse(function).startswith("reference.")
                return ABSENT if is_right else results[name]
        try:
            return ast.literal_eval(node)
        except (ValueError, TypeError):
            return ABSENT

    def sides(node: ast.AST | None) -> tuple[Any, Any] | None:
        match node:
            case ast.Compare(left, [ast.Eq()], [right]):
                return value(left), value(right)
            case ast.Compare(ast.Call(_, [ast.BinOp(left, ast.Sub(), right)]), [ast.Lt() | ast.LtE()]):
                return value(left), value(right)
            case ast.Call(ast.Attribute(inner, "all"), []) | ast.Call(ast.Attribute(_, "all"), [inner]):
                return sides(inner)
            case ast.Call(ast.Name(name) | ast.Attribute(_, name), [left, *others]) if name in _COMPARING:
                return sides(left) if name == "assertTrue" or not others else (value(left), value(others[0]))
        return None

    found = sides(expression_at(frame.f_code, links[-1].tb_lasti))
    return found if found and found[0] is not found[1] else None
