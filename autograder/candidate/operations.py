"""What the examiner can ask of one of the student's objects, and how their classes are described to it."""

from __future__ import annotations

import ast
import copy
import dataclasses
import inspect
import linecache
import operator
import sys
from collections import UserList, UserString
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from fractions import Fraction
from functools import cache
from numbers import Rational
from typing import Any, NamedTuple, SupportsFloat, SupportsIndex

from numpy import asarray, generic, ndarray

from autograder.bridge.codec import PLAIN
from autograder.bridge.objects import BINARY, REAL_BASES, has_graph, is_tensor, specials_of
from autograder.bridge.types import rule_for
from autograder.bridge.types.rule import Pinned
from autograder.bridge.types.standard import NAMED_TUPLE

_ACTS_AS: tuple[tuple[Any, Callable[[Any], Any]], ...] = (
    *((Mapping, dict), (Set, set), (UserList, list), (UserString, str)),
    *((SupportsIndex, operator.index), (Rational, Fraction), (SupportsFloat, float)),
)
_OF_NAMED_TUPLES = {
    *vars(type(NAMED_TUPLE.build("T", ()))),
    *("__annotations__", "__annotate_func__", "__annotations_cache__", "__orig_bases__", "__firstlineno__"),
}
_IMMUTABLE = frozenset({int, float, str, bytes, tuple, frozenset})
_failed_ahead: dict[int, BaseException] = {}  # by iterator: what it raised while it was read ahead


class SameAsArgument(NamedTuple):
    """A result that is one of the call's own immutable arguments, which a copy would not be."""

    position: int


def class_name(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


@cache
def data_base(cls: type) -> type | None:
    """The nearest ancestor that crosses by value."""
    return next((base for base in cls.__mro__ if base in PLAIN or rule_for(base)), None)


@cache
def real_base(cls: type) -> Any:
    """The builtin that a proxy for an instance can really derive from."""
    if getattr(data_base(cls), "__module__", "") not in ("builtins", "collections"):
        return None
    return next((base for base in cls.__mro__ if base in REAL_BASES.values()), None)


@cache
def describe(cls: type, real: type | None) -> tuple[str, ...]:
    """Its name, ancestors and special methods, those of these that are not its data base's, and that base."""
    base = data_base(cls)
    its, usual = specials_of(cls), specials_of(base or object)
    own = [name for name, method in its.items() if method is not usual.get(name)]
    lineage = " ".join(map(class_name, cls.__mro__[:-1]))
    return cls.__name__, lineage, " ".join(its), " ".join(own), real.__name__ if real else "data" if base else ""


def is_plain_named_tuple(value: Any) -> bool:
    if not (isinstance(value, tuple) and hasattr(value, "_fields")) or getattr(value, "__dict__", None):
        return False
    return set().union(*(vars(cls) for cls in type(value).__mro__[:-2])) - set(value._fields) <= _OF_NAMED_TUPLES


def base_value(value: Any) -> Any:
    cls: Any = type(value)
    base: Any = data_base(cls)
    if is_tensor(value):
        return value.detach().to_dense().as_subclass(sys.modules["torch"].Tensor)
    if isinstance(value, ndarray):
        return ndarray.view(value, base)
    if base in PLAIN or base is complex:
        return base(*base.__getnewargs__(value))
    rule = rule_for(base)
    assert rule
    return rule.build(*rule.split(value))


def _equals_anything(value: Any) -> bool:
    with suppress(Exception):
        return operator.eq(value, object()) is True
    return False


def _as_data(value: Any) -> Any:
    """The builtin that it acts as, such as a UserDict's. Anything else comes back as it is."""
    if _equals_anything(value):
        return value
    for protocol, builtin in _ACTS_AS:
        with suppress(Exception):
            if isinstance(value, protocol):
                return builtin(value)
    return value


def _has_own(value: Any, name: str) -> bool:
    cls: Any = type(value)
    return hasattr(value, name) and getattr(cls, name, None) is not getattr(data_base(cls), name, value)


def _fields(value: Any) -> tuple[Any, ...] | None:
    if dataclasses.is_dataclass(value):
        return tuple(getattr(value, field.name) for field in dataclasses.fields(value) if field.compare)
    slots = [getattr(value, name) for name in getattr(value, "__slots__", ()) if name[:2] != "__"]
    return (*slots, *getattr(value, "__dict__", {}).values()) or None


def _call(function: Any, keywords: Any, *arguments: Any) -> Any:
    result = function(*arguments, **dict(keywords or ()))
    if type(result) in _IMMUTABLE:
        for position, argument in enumerate(arguments):
            if result is argument:
                return SameAsArgument(position)
    return result


def _attribute(target: Any, name: str) -> Any:
    value = getattr(target, name)
    return Pinned(value) if name == "data" and has_graph(target) else value  # tests write weights through it


def _special_method(target: Any, name: str, *arguments: Any) -> Any:
    return getattr(type(target), name)(target, *arguments)


def _is_constant(value: Any) -> bool:
    cls = type(value)
    return cls in PLAIN or issubclass(cls, generic) or (cls is tuple and all(map(_is_constant, value)))


def _next_items(iterator: Any, most: int) -> tuple[Any, ...]:
    """At least one. It stops at an item that the iterator could go on to change."""
    if _failed_ahead and id(iterator) in _failed_ahead:
        raise _failed_ahead.pop(id(iterator))
    items = [next(iterator)]
    try:
        while len(items) < most and (
            _is_constant(items[-1])
            or (type(items[-1]) is list and sys.getrefcount(items[-1]) == 2 and all(map(_is_constant, items[-1])))
        ):
            items.append(next(iterator))
    except Exception as error:
        _failed_ahead[id(iterator)] = error
    return tuple(items)


@cache
def _event_loop() -> Any:
    import asyncio

    return asyncio.new_event_loop()


def _finish(awaitable: Any) -> Any:
    async def wait() -> Any:
        return await awaitable

    return _event_loop().run_until_complete(wait())


def _source(value: Any) -> tuple[list[str], int]:
    """As `inspect.getsourcelines`, which cannot find a class that was defined in a cell."""
    if not (isinstance(value, type) and value.__module__ == "__main__"):
        return inspect.getsourcelines(value)
    for filename in reversed([name for name in linecache.cache if name.startswith("<cell")]):
        lines = linecache.getlines(filename)
        with suppress(SyntaxError):
            for node in ast.walk(ast.parse("".join(lines))):
                if type(node) is ast.ClassDef and node.name == value.__name__:
                    first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
                    return lines[first - 1 : node.end_lineno], first
    raise OSError("could not get source code")


OPERATIONS: dict[str, Callable[..., Any]] = {
    "call": _call,
    "binary": lambda name, target, other: BINARY[name](target, other),
    "special": _special_method,
    "next": _next_items,
    "await": _finish,
    "getattr": _attribute,
    "setattr": setattr,
    "delattr": delattr,
    "has_own": _has_own,
    "type_of": type,
    "base": base_value,
    "data": _as_data,
    "fields": _fields,
    "equals_anything": _equals_anything,
    "array": asarray,
    "repr": repr,
    "str": str,
    "dir": dir,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "signature": inspect.signature,
    "source": _source,
}
