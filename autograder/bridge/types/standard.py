"""Builtins and the standard library."""

from __future__ import annotations

import array
import datetime as dt
import io
import random
import re
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from inspect import Parameter, Signature
from itertools import chain
from operator import attrgetter
from pathlib import Path, PurePosixPath
from types import MappingProxyType, SimpleNamespace
from typing import Any
from zoneinfo import ZoneInfo

from autograder.bridge.types.rule import TypeRule, plain


def _flat(mapping: Any) -> list[Any]:
    return list(chain.from_iterable(mapping.items()))


def _dict(*flat: Any) -> dict[Any, Any]:
    return dict(zip(flat[::2], flat[1::2], strict=True))


def _replace_items(old: Any, new: Any) -> None:
    old[:] = new


def _replace_members(old: Any, new: Any) -> None:
    old.clear()
    (old.extend if type(old) is deque else old.update)(new)


def _replace_stream(old: Any, new: Any) -> None:
    if new.closed or old.closed:
        old.close()
        return
    old.seek(0)
    old.truncate()
    old.write(new.getvalue())
    old.seek(new.tell())


def _stream(cls: type) -> TypeRule:
    def build(content: Any = None, position: int = 0) -> Any:
        stream = cls(content)
        stream.close() if content is None else stream.seek(position)
        return stream

    return TypeRule(
        cls.__name__,
        (cls,),
        lambda s: () if s.closed else (s.getvalue(), s.tell()),
        build,
        _replace_stream,
    )


def _namespace(*flat: Any) -> SimpleNamespace:
    # NumPy would take an attribute named __array_interface__ for a memory address.
    if any(plain(name, str).startswith("__") for name in flat[::2]):
        raise ValueError("a special attribute")
    return SimpleNamespace(**_dict(*flat))


def _random(state: Any) -> random.Random:
    generator = random.Random(0)
    generator.setstate(plain(state, tuple))
    return generator


def _mapping(cls: type, **options: Any) -> TypeRule:
    return TypeRule(cls.__name__, (cls,), _flat, lambda *flat: cls(_dict(*flat)), container=True, **options)


def _by_fields(cls: type, fields: str, build: Callable[..., Any] | None = None, **options: Any) -> TypeRule:
    names = fields.split()
    return TypeRule(
        cls.__name__, (cls,), lambda value: [getattr(value, name) for name in names], build or cls, **options
    )


def _moment(cls: Any, fields: str) -> TypeRule:
    clock = attrgetter(*fields.split())
    return TypeRule(
        cls.__name__,
        (cls,),
        lambda moment: (*clock(moment), zone_of(moment), moment.fold),
        lambda *parts: cls(*parts[:-1], fold=parts[-1]),
    )


def zone_of(moment: Any) -> Any:
    """Another library's time zone crosses as its offset at that moment."""
    if moment.tzinfo is None or type(moment.tzinfo) in (dt.timezone, ZoneInfo):
        return moment.tzinfo
    return None if moment.utcoffset() is None else dt.timezone(moment.utcoffset(), moment.tzname() or "")


def _view(cls: type, build: Callable[..., Any]) -> TypeRule:
    return TypeRule(cls.__name__, (cls, type(getattr(OrderedDict(), cls.__name__[5:])())), list, build, container=True)


def _parameter(name: str, kind: Any, *default: Any) -> Parameter:
    return Parameter(name, kind, default=default[0] if default else Parameter.empty)


@lru_cache(maxsize=256)
def _named_tuple_type(name: str, fields: tuple[str, ...]) -> Any:
    return namedtuple(plain(name, str), [plain(field, str) for field in fields], rename=True, module=__name__)


def _named_tuple(name: str, fields: tuple[str, ...], *items: Any) -> Any:
    key = name, plain(fields, tuple)
    return (OWN_NAMED_TUPLES.get(key) or _named_tuple_type(*key))._make(items)


def is_copied_named_tuple(value: Any) -> bool:
    return isinstance(value, tuple) and type(value).__module__ == __name__


OWN_NAMED_TUPLES: dict[tuple[str, tuple[str, ...]], Any] = {}  # the student's classes, for values that come back
NAMED_TUPLE = TypeRule(
    "namedtuple",
    (),
    lambda value: (type(value).__name__, value._fields, *value),
    _named_tuple,
    container=True,
)

RULES = [
    TypeRule("tuple", (tuple,), lambda items: items, lambda *items: items, container=True),
    TypeRule("list", (list,), lambda items: items, lambda *items: list(items), _replace_items, True, list),
    TypeRule("dict", (dict,), _flat, _dict, _replace_members, True, dict),
    TypeRule("set", (set,), list, lambda *items: set(items), _replace_members, True),
    TypeRule("frozenset", (frozenset,), list, lambda *items: frozenset(items), container=True),
    TypeRule(
        "deque", (deque,), lambda d: (d.maxlen, *d), lambda most, *items: deque(items, most), _replace_members, True
    ),
    NAMED_TUPLE,
    _mapping(OrderedDict, refill=_replace_members),
    _mapping(Counter, refill=_replace_members),
    _mapping(MappingProxyType),
    TypeRule(
        "defaultdict",
        (defaultdict,),
        lambda mapping: (mapping.default_factory, *_flat(mapping)),
        lambda factory, *flat: defaultdict(factory, _dict(*flat)),
        _replace_members,
        True,
    ),
    TypeRule(
        "SimpleNamespace",
        (SimpleNamespace,),
        lambda namespace: _flat(vars(namespace)),
        _namespace,
        lambda old, new: _replace_members(vars(old), vars(new)),
        True,
    ),
    _view(type({}.keys()), lambda *keys: dict.fromkeys(keys).keys()),
    _view(type({}.values()), lambda *values: dict(enumerate(values)).values()),
    _view(type({}.items()), lambda *items: dict(items).items()),
    TypeRule("bytearray", (bytearray,), lambda b: (bytes(b),), lambda b: bytearray(plain(b, bytes)), _replace_items),
    TypeRule("array", (array.array,), lambda a: (a.typecode, a.tobytes()), array.array, _replace_items),
    TypeRule(
        "Random",
        (random.Random,),
        lambda generator: (generator.getstate(),),
        _random,
        lambda old, new: old.setstate(new.getstate()),
    ),
    _stream(io.StringIO),
    _stream(io.BytesIO),
    _by_fields(complex, "real imag"),
    _by_fields(range, "start stop step"),
    _by_fields(slice, "start stop step"),
    _by_fields(Fraction, "numerator denominator", lambda top, bottom: Fraction(plain(top, int), plain(bottom, int))),
    TypeRule("Decimal", (Decimal,), lambda number: (str(number),), lambda text: Decimal(plain(text, str))),
    TypeRule("Ellipsis", (type(...),), lambda _: (), lambda: ...),
    TypeRule("NotImplemented", (type(NotImplemented),), lambda _: (), lambda: NotImplemented),
    _by_fields(dt.date, "year month day"),
    _by_fields(dt.timedelta, "days seconds microseconds"),
    _moment(dt.time, "hour minute second microsecond"),
    _moment(dt.datetime, "year month day hour minute second microsecond"),
    TypeRule("timezone", (dt.timezone,), lambda zone: zone.__getinitargs__(), dt.timezone),
    _by_fields(ZoneInfo, "key", lambda key: ZoneInfo(plain(key, str))),
    TypeRule("Path", (type(Path()),), lambda path: (str(path),), lambda text: Path(plain(text, str))),
    TypeRule(
        "PurePosixPath", (PurePosixPath,), lambda path: (str(path),), lambda text: PurePosixPath(plain(text, str))
    ),
    _by_fields(re.Pattern, "pattern flags", lambda text, flags: re.compile(plain(text, str, bytes), flags & ~re.DEBUG)),
    TypeRule(
        "Parameter",
        (Parameter,),
        lambda p: (p.name, int(p.kind)) if p.default is p.empty else (p.name, int(p.kind), p.default),
        _parameter,
    ),
    TypeRule("Signature", (Signature,), lambda s: list(s.parameters.values()), lambda *each: Signature(each)),
]
