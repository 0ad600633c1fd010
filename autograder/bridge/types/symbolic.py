"""SymPy's expressions and matrices. No text is ever parsed, since SymPy does that with `eval`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import sympy
from sympy.core.function import Application, AppliedUndef
from sympy.core.operations import AssocOp
from sympy.core.relational import Relational
from sympy.core.singleton import Singleton

from autograder.bridge.types.rule import TypeRule, plain

_PARTS = tuple(f"sympy.{name}" for name in ("core", "functions", "logic", "sets", "integrals", "concrete", "series"))
_NAME = re.compile(r"[\w\\{}^]{1,100}")  # a test's `lambdify` would put it in code


def _descendants(cls: type) -> Iterator[type]:
    children: list[type] = type.__subclasses__(cls)
    for each in children:
        yield each
        yield from _descendants(each)


_CLASSES = {
    f"{cls.__module__}:{cls.__name__}": cls
    for cls in _descendants(sympy.Basic)
    if str(cls.__module__).startswith(_PARTS)
}


def _split(value: Any) -> tuple[Any, ...]:
    cls = type(value)
    if cls is sympy.Symbol:
        return "symbol", value.name, *value._assumptions_orig.items()
    if cls is sympy.Integer or cls is sympy.Rational:
        return "rational", int(value.p), int(value.q)
    if cls is sympy.Float:
        return "float", value._prec, *map(int, value._mpf_)
    if isinstance(value, AppliedUndef):
        return "call", cls.__name__, *map(_split, value.args)
    return f"{cls.__module__}:{cls.__name__}", *map(_split, value.args)


def _name(text: Any) -> str:
    if not _NAME.fullmatch(plain(text, str)):
        raise ValueError("not a name")
    return str(text)


def _build(form: str, *parts: Any) -> Any:
    if form == "symbol":
        return sympy.Symbol(_name(parts[0]), **{plain(k, str): plain(v, bool, type(None)) for k, v in parts[1:]})
    if form == "rational":
        return sympy.Rational(*(plain(part, int) for part in parts))
    if form == "float":
        precision, *number = (plain(part, int) for part in parts)
        return sympy.Float._new(tuple(number), precision, zero=False)
    cls: Any = sympy.Function(_name(parts[0])) if form == "call" else _CLASSES[form]
    arguments = [_build(*plain(part, tuple)) for part in parts[form == "call" :]]
    if (
        isinstance(cls, Singleton)
        or form == "call"
        or not issubclass(cls, AssocOp | Application | Relational | sympy.Pow)
    ):
        return cls(*arguments)
    return cls(*arguments, evaluate=False)


def _comes_back_equal(value: Any) -> bool:
    try:
        return bool(_build(*_split(value)) == value)
    except Exception:
        return False


def _refill(old: Any, new: Any) -> None:
    vars(old).update(vars(new))


def _matrix(cls: Any, **options: Any) -> TypeRule:
    return TypeRule(
        f"sympy.{cls.__name__}",
        (cls,),
        lambda matrix: (*matrix.shape, *map(_split, matrix)),
        lambda rows, columns, *items: cls(plain(rows, int), plain(columns, int), [_build(*each) for each in items]),
        copyable=lambda matrix: all(map(_comes_back_equal, matrix)),
        **options,
    )


RULES = [
    TypeRule("sympy", tuple(_CLASSES.values()), _split, _build, copyable=_comes_back_equal),
    _matrix(sympy.ImmutableDenseMatrix),
    _matrix(sympy.MutableDenseMatrix, refill=_refill),
]
