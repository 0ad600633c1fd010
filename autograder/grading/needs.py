"""What a check needs of the bridge, where the reference would pass without it and so its run cannot tell."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import NamedTuple

_ABOUT_IDENTITY = frozenset(
    {"id", "assertIs", "assertIsNot", "assert_is", "assert_is_not", "shares_memory", "may_share_memory", "base"}
)
_MUTATORS = frozenset({"append", "extend", "insert", "add", "update", "pop", "remove", "clear", "fill"})
_METERS = frozenset(
    """
    process_time process_time_ns thread_time getrusage tracemalloc settrace setprofile cProfile memory_profiler
    """.split()  # noqa: SIM905
)


class Needs(NamedTuple):
    graphs: bool  # it differentiates through the student's tensors
    sharing: bool  # it looks at whether two names are one object, which copies would hide
    meter: str  # something that would measure the test's process in place of the student's


def needs_of(code: Iterable[ast.AST]) -> Needs:
    nodes = [node for each in code for node in ast.walk(each)]
    words = set(map(_word, nodes))
    arguments = {each.id for node in nodes if type(node) is ast.Call for each in node.args if type(each) is ast.Name}
    sharing = bool(words & _ABOUT_IDENTITY) or any(_tests_sharing(node, arguments) for node in nodes)
    return Needs(bool(words & {"backward", "autograd"}), sharing, min(words & _METERS, default=""))


def reached_from(names: Iterable[str], module: ast.Module) -> list[ast.AST]:
    """The functions of these names, and those that they mention in turn."""
    functions = [node for node in ast.walk(module) if type(node) is ast.FunctionDef]
    reached: list[ast.AST] = []
    wanted = set(names)
    while more := [each for each in functions if each.name in wanted and each not in reached]:
        reached += more
        wanted.update(_word(node) for each in more for node in ast.walk(each))
    return reached


def _word(node: ast.AST) -> str:
    return node.id if type(node) is ast.Name else node.attr if type(node) is ast.Attribute else ""


def _tests_sharing(node: ast.AST, arguments: set[str]) -> bool:
    """Only changes by a literal count, since a computed one could hand the student's code an expected value."""
    match node:
        case ast.Compare(left, [ast.Is() | ast.IsNot()], [right]):
            return ast.Constant not in (type(left), type(right))
        case ast.Compare(ast.Name(name), _, [ast.List() | ast.Dict() | ast.Set()]):
            return name in arguments
        case ast.Assign([ast.Subscript()], value) | ast.AugAssign(_, _, value):
            return _is_literal(value)
        case ast.Call(ast.Attribute(_, method), values) if method in _MUTATORS:
            return all(map(_is_literal, values))
    return type(node) is ast.Subscript and type(node.ctx) is ast.Del


def _is_literal(value: ast.expr) -> bool:
    return not any(type(node) is ast.Name for node in ast.walk(value))
