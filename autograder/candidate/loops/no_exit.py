"""Recognises a loop that only an error can end. Unlike a proof, this holds whatever its body calls."""

from __future__ import annotations

import ast
import gc
import sys
from collections import deque
from collections.abc import Collection
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from autograder.bridge.objects import is_installed
from autograder.candidate.loops.outside import is_guarded, may_catch
from autograder.candidate.loops.proof import local_variables, value_of
from autograder.candidate.loops.state import instructions
from autograder.pysource.loops import (
    Loop,
    condition_names,
    has_plain_condition,
    has_way_out,
    keeps_to_itself,
    measured_names,
    rebound_names,
)
from autograder.pysource.names import names_in

_IMMUTABLE = {id(each) for each in (int, float, bool, str, bytes, type(None))}
_CONTAINERS = {id(each) for each in (list, tuple, dict, set, deque)}
_READERS = {each.__name__: each for each in (len, max, min, sum, sorted)}
_FIND_ANYTHING = frozenset({"globals", "eval", "exec", "vars", "__globals__", "_getframe", "f_locals", "modules"})
_MAX_OBJECTS = 20_000


def only_an_error_ends(frame: FrameType, loop: Loop) -> bool:
    """Whether it has no way out, its condition is true for good, and no caller could catch an error."""
    if not isinstance(loop, ast.While) or has_way_out(loop) or not has_plain_condition(loop):
        return False
    code, names = frame.f_code, condition_names(loop)
    if not set(names) <= set(code.co_varnames) - set(code.co_cellvars) - rebound_names(loop):
        return False
    header = [each.offset for line, each in instructions(code, code.co_filename) if line == loop.lineno]
    if code.co_name.startswith("__") or any(is_guarded(code, each) for each in header) or may_catch(frame.f_back):
        return False
    with local_variables(frame) as found:
        variables = dict(found)
    bound = {*frame.f_globals, *code.co_varnames, *code.co_cellvars, *code.co_freevars}
    readers = {name: each for name, each in _READERS.items() if name not in bound}
    if not all(name in variables and _is_fixed(name, loop, frame, variables, readers) for name in names):
        return False
    return "len" in readers and bool(value_of(loop.test, readers | variables))


def _is_fixed(
    name: str, loop: ast.While, frame: FrameType, variables: dict[str, Any], readers: Collection[str]
) -> bool:
    """A container counts if only its length matters, and the body has no way to change that."""
    value = variables[name]
    if id(type(value)) in _IMMUTABLE:
        return True
    is_array = type(value) is getattr(sys.modules.get("numpy"), "ndarray", None)
    if not (is_array or id(type(value)) in _CONTAINERS) or name not in measured_names(loop, by_truth=not is_array):
        return False
    if not keeps_to_itself(loop, name, readers):
        return False
    others = [each for other, each in variables.items() if other != name]
    return not _may_reach(value, [*others, *gc.get_referents(value), *_named_by(frame.f_code, frame.f_globals)])


def _named_by(code: CodeType, scope: dict[str, Any]) -> list[Any]:
    """The globals, built-ins and modules that the code may use. `...` stands for anything at all."""
    names = set(names_in(code))
    if not names.isdisjoint(_FIND_ANYTHING):
        return [...]
    places = scope, vars(sys.modules["builtins"]), sys.modules
    return [place[name] for place in places for name in names if name in place]


def _may_reach(target: Any, values: list[Any]) -> bool:
    """A library is taken to hold nothing of the student's but in its objects. The test can reach anything."""
    seen: set[int] = set()
    for value in values:  # which grows as it goes
        if value is target or value is ... or len(values) > _MAX_OBJECTS:
            return True
        if id(value) in seen:
            continue
        seen.add(id(value))
        cls = type(value)
        if cls is FunctionType or issubclass(cls, type):
            home = value.__globals__.get("__name__") if cls is FunctionType else value.__module__
            if str(home).startswith("autograder."):
                return True
            is_library = is_installed(sys.modules.get(str(home)))
        else:
            is_library = cls is ModuleType and is_installed(value)
        if cls is FunctionType:
            values += [value.__closure__, value.__defaults__, value.__kwdefaults__, vars(value)]
            values += [] if is_library else _named_by(value.__code__, value.__globals__)
        elif not is_library:
            values += gc.get_referents(value)
    return False
