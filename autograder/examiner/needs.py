"""What a check needs of the bridge, where the reference would pass without it and so its run cannot tell."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import NamedTuple

_ABOUT_IDENTITY = frozenset(
    {"id", "assertIs", "assertIsNot", "assert_is", "assert_is_not", "shares_memory", "may_share_memory"}
)
_MUTATORS = frozenset({"append", "extend", "insert", "add", "update", "pop", "remove", "clear", "fill"})
_METERS = frozenset(
    """
    process_time process_time_ns thread_time getrusage tracemalloc settrace setprofile cProfile memory_profiler
    get_traced_memory owndata
    """.split()  # noqa: SIM905
)


class Needs(NamedTuple):
    graphs: bool  # it differentiates through the student's tensors
    sharing: bool  # it looks at whether two names are one object, which copies would hide
    probed: frozenset[str]  # the names that it looks at in that way
    meter: str  # something that would look at the test's process in place of the student's


def needs_of(code: Iterable[ast.AST]) -> Needs:
    nodes = [node for each in code for node in ast.walk(each)]
    words = set(map(_word, nodes))
    arguments = {each.id for node in nodes if type(node) is ast.Call for each in node.args if type(each) is ast.Name}
    probed = frozenset(_word(part) for node in nodes for each in _probed(node) for part in ast.walk(each))
    sharing = bool(probed) or any(_is_checked_as_unchanged(node, arguments) for node in nodes)
    return Needs(bool(words & {"backward", "autograd"}), sharing, probed, min(words & _METERS, default=""))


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


def _probed(node: ast.AST) -> list[ast.expr]:
    """What it compares by identity, or changes by a literal. A computed change could give away an expected value."""
    match node:
        case ast.Compare(left, [ast.Is() | ast.IsNot()], [right]) if not any(map(_is_one_of_a_kind, (left, right))):
            return [left, right]
        case ast.Call(function, values) if _word(function) in _ABOUT_IDENTITY:
            return values[:2]
        case ast.Attribute(owner, "base") | ast.Subscript(owner, _, ast.Del()):
            return [owner]
        case ast.Assign([ast.Subscript(owner)], value) | ast.AugAssign(owner, _, value) if _is_literal(value):
            return [owner]
        case ast.Call(ast.Attribute(owner, method), values) if method in _MUTATORS and all(map(_is_literal, values)):
            return [owner]
    return []


def _is_checked_as_unchanged(node: ast.AST, arguments: set[str]) -> bool:
    match node:
        case ast.Compare(ast.Name(name), _, [ast.List() | ast.Dict() | ast.Set()]):
            return name in arguments
    return False


def _is_one_of_a_kind(value: ast.expr) -> bool:
    return type(value) is ast.Constant or (type(value) is ast.Call and _word(value.func) == "type")


def _is_literal(value: ast.expr) -> bool:
    return not any(type(node) is ast.Name for node in ast.walk(value))
