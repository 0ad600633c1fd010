"""Turns an untrusted value into plain data. The value is asked for its contents, and is never handed anything.

Types are read with `type`, since an object can lie to `isinstance`. NumPy never sees an unknown object: it would
iterate without a bound, and follow a raw pointer in `__array_interface__`.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograder.results import FailureKind
from autograder.testing.mismatch import Mismatch, describe

__tracebackhide__ = True

NUMBERS = frozenset({bool, int, float, complex})
SCALARS = NUMBERS | {str, bytes, type(None)}
NUMERIC_KINDS = "biufc"
MAX_ITEMS = 1_000_000  # read from an iterator whose length nothing else bounds
MAX_DIMENSIONS = 8

_PLAIN = SCALARS | {list, tuple, dict, set, frozenset, np.ndarray}
_NUMBERS_IN_LISTS = NUMBERS | {np.bool_, np.int32, np.int64, np.float32, np.float64}
_ATOMS = [
    *(("datetime", name) for name in ("date", "time", "datetime", "timedelta")),
    *(("pandas", name) for name in ("Timestamp", "Timedelta", "Period", "Interval")),
    *(("pathlib", name) for name in ("PosixPath", "WindowsPath")),
]
_BASE_VALUES: dict[type, Callable[[Any], Any]] = {
    np.generic: lambda value: np.asarray(value).item(),
    str: str.__str__,
    bytes: bytes.__bytes__,
    int: int.__int__,
    float: float.__float__,
    list: list.copy,
    tuple: lambda value: tuple(tuple.__iter__(value)),
    Fraction: lambda value: float(value) if abs(value) <= sys.float_info.max else value,
    Decimal: float,
}


def is_a(value: object, module: str, name: str) -> bool:
    """Whether the value is of a library's class. A library that nobody has imported can have made no value."""
    return issubclass(type(value), getattr(sys.modules.get(module), name, ()))


def is_sparse(value: object) -> bool:
    return is_a(value, "scipy.sparse", "sparray") or is_a(value, "scipy.sparse", "spmatrix")


def unwrap(value: Any, limit: int = MAX_ITEMS) -> Any:
    """The outermost layer as a builtin or an array, or the value itself where it offers no contents.

    An iterator gives one item more than `limit` at most, which is enough to tell that it is too long.
    """
    kind = type(value)
    if kind in _PLAIN:
        return value
    for base, base_value in _BASE_VALUES.items():
        if issubclass(kind, base):
            return base_value(value)
    if issubclass(kind, np.ndarray):
        if is_a(value, "numpy.ma", "MaskedArray") and np.ma.is_masked(value):
            return np.where(np.ma.getmaskarray(value), np.array(None), np.asarray(value).astype(object))
        return np.asarray(value)
    if is_sparse(value):
        return value.toarray() if np.prod(value.shape, dtype=float) <= max(limit, MAX_ITEMS) else value
    for read in (_tensor, _array, _mapping, _items, _number):
        with suppress(TypeError, ValueError, AttributeError):
            if type(contents := read(value, limit)) in _PLAIN:
                return contents
    return value


def _tensor(value: Any, limit: int) -> Any:
    tensor = value.detach()
    if not is_a(tensor, "torch", "Tensor"):
        raise TypeError
    tensor = tensor.to_dense().cpu()
    return (tensor.float() if str(tensor.dtype) == "torch.bfloat16" else tensor).numpy(force=True)


def _array(value: Any, limit: int) -> Any:
    return value.__array__()


def _mapping(value: Any, limit: int) -> Any:
    return {as_key(key): item for key, item in islice(value.items(), limit + 1)}


def _items(value: Any, limit: int) -> Any:
    items = list(islice(value, limit + 1))
    return set(map(as_key, items)) if issubclass(type(value), set | frozenset) else items


def _number(value: Any, limit: int) -> Any:
    return float(value)


def is_atom(value: object) -> bool:
    """Dates and the like: they hold no other object, so two of them can be compared with `==`."""
    kind = type(value)
    return any(kind is getattr(sys.modules.get(module), name, None) for module, name in _ATOMS)


def as_key(value: Any) -> Any:
    """A stand-in that is safe to hash and compare. That of an unknown object equals nothing."""
    if type(value) in SCALARS or is_atom(value):
        return value
    value = unwrap(value, 0) if issubclass(type(value), tuple(_BASE_VALUES)) else value
    if type(value) in (tuple, frozenset):
        return type(value)(map(as_key, value))
    return value if type(value) in SCALARS or is_atom(value) else object()


def to_array(value: Any, what: str, limit: int = MAX_ITEMS, depth: int = MAX_DIMENSIONS) -> NDArray[Any]:
    """Nested sequences as one array. Whatever is not all numbers or all text becomes an object array."""
    value = unwrap(value, limit)
    if type(value) is np.ndarray:
        return value
    if type(value) in SCALARS:
        return np.array(value)
    if type(value) not in (list, tuple) or not depth:
        box = np.empty((), dtype=object)
        box[()] = value
        return box
    kinds = set(map(type, value))
    if kinds <= _NUMBERS_IN_LISTS or kinds <= {str, np.str_}:
        return np.array(value)
    rows = [to_array(row, what, limit, depth - 1) for row in value]
    if len({row.shape for row in rows}) > 1:
        raise Mismatch(f"{what} has rows of different lengths", value, kind=FailureKind.SHAPE)
    families = {"number" if row.dtype.kind in NUMERIC_KINDS else row.dtype.kind for row in rows}
    return np.stack(rows if len(families) == 1 else [row.astype(object) for row in rows])


def as_array(actual: object, shape: tuple[int | None, ...] | None = None, *, what: str = "result") -> NDArray[Any]:
    """The student's array, list, Series or tensor as an array of numbers or of text, for testing its properties.

    None in `shape` allows any length.
    """
    array = to_array(actual, what)
    if array.dtype.kind == "O":
        items = [unwrap(item, 0) for item in array.flat]
        kinds = set(map(type, items))
        if not (kinds <= NUMBERS or kinds == {str}):
            odd = next((item for item in items if type(item) not in NUMBERS | {str}), items[0])
            verb = "holds" if array.ndim else "is"
            raise Mismatch(
                f"{what} {verb} {describe(odd)}, expected only numbers or only text", actual, kind=FailureKind.TYPE
            )
        array = np.array(items).reshape(array.shape)
    if shape is not None and (
        array.ndim != len(shape) or any(want not in (None, got) for got, want in zip(array.shape, shape, strict=True))
    ):
        wanted = str(shape).replace("None", "any")
        raise Mismatch(f"{what} has shape {array.shape}, expected {wanted}", actual, kind=FailureKind.SHAPE)
    return array


def as_number(actual: object, *, what: str = "result") -> float:
    """The student's single real number as a float."""
    array = as_array(actual, (), what=what)
    if array.dtype.kind not in "biuf":
        raise Mismatch(f"{what} is {describe(array.item())}, expected a number", actual, kind=FailureKind.TYPE)
    return float(array)


def as_tuple(actual: object, length: int | None, *, what: str = "result") -> tuple[Any, ...]:
    """The parts of the student's tuple, list or generator. They are as untrusted as the whole."""
    value = unwrap(actual, MAX_ITEMS if length is None else length)
    if not (type(value) in (list, tuple) or (type(value) is np.ndarray and value.ndim)):
        raise Mismatch(f"{what} is {describe(value)}, expected a sequence", actual, kind=FailureKind.TYPE)
    if length is not None and len(value) != length:
        kind = FailureKind.TOO_SHORT if len(value) < length else FailureKind.TOO_LONG
        raise Mismatch(f"{what} has length {len(value)}, expected {length}", actual, kind=kind)
    return tuple(value)
