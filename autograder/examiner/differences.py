"""How one value differs from another: the kind of difference, and the entries that are wrong.

This explains a verdict and never gives one. It runs none of the student's code.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from autograder.bridge.objects import is_tensor
from autograder.bridge.proxy import is_proxy
from autograder.results import FailureKind as Kind

ROUNDING = 1e-6  # the relative difference up to which two numbers are the same
_CLOSE = 5e-3
_MAX_ITEMS = 2000  # that are walked one by one
_MAX_PARTS = 10_000  # of one value, which may hold the same list many times over
_MAX_STUDIED = 100_000  # numbers in an array
_NUMBERS = frozenset({bool, int, float, np.bool_, np.int32, np.int64, np.float32, np.float64})
_FACTORS = (2, 10, 100, 1000, np.log(2), np.log(10), 180 / np.pi)  # by which even a single number is plainly off

# A wrong entry's place, what stands there, and what should. Anything but a number is given as text.
Entry = tuple[str, float | str, float | str]


class _Unknown:
    """A value that cannot be read here, and so differs from nothing."""


class _Table(NamedTuple):
    """A DataFrame or a Series."""

    labels: list[Any]
    columns: Any


def _read(value: Any, budget: Iterator[int] | None = None) -> Any:
    """Numbers, however they are nested, become an array. Other sequences become lists, and mappings dicts."""
    kind = type(value)
    if value is None or kind is str:
        return value
    if is_proxy(value):
        return _Unknown() if kind._has_base else object()
    budget = budget or iter(range(1, _MAX_PARTS))
    if not next(budget, 0):
        return _Unknown()
    if is_tensor(value):
        value = value.detach().numpy()
    elif hasattr(kind, "toarray"):
        return _read(value.toarray(), budget) if np.prod(value.shape, dtype=float) < 1e6 else _Unknown()
    elif kind.__name__ == "DataFrame":
        columns = {name: _read(column.to_numpy(), budget) for name, column in value.items()}
        return _Table(value.index[:_MAX_ITEMS].tolist(), columns)
    elif kind.__name__ == "Series":
        return _Table(value.index[:_MAX_ITEMS].tolist(), _read(value.to_numpy(), budget))
    if isinstance(value, Number | np.ndarray | np.generic):
        array = np.asarray(value)
        if array.dtype.kind in "biufc":
            return array
        if isinstance(value, Number):  # a Fraction, a Decimal or a huge integer
            return np.array(float(value)) if abs(value) < 1e300 else _Unknown()  # type: ignore[arg-type]
        return _read((array[:_MAX_ITEMS] if array.ndim else array).tolist(), budget)
    if isinstance(value, Mapping):
        pairs = islice(value.items(), _MAX_ITEMS)
        return {key: _read(item, budget) for key, item in pairs if not is_proxy(key)}
    if isinstance(value, set | frozenset):
        return frozenset(item for item in value if not is_proxy(item))
    if isinstance(value, list | tuple):
        if _NUMBERS.issuperset(map(type, value)) and (array := np.array(value)).dtype.kind != "O":
            return array
        items = [_read(item, budget) for item in value[:_MAX_ITEMS]]
        are_rows = kind is list and all(type(item) is np.ndarray and item.shape == items[0].shape for item in items)
        return np.array(items) if are_rows else items
    return value if kind.__module__ in ("builtins", "datetime") and not callable(value) else _Unknown()


def difference(actual: Any, expected: Any, tolerance: float = ROUNDING) -> Kind | None:
    """None where the two hold the same data, whatever containers hold it, or where that cannot be told."""
    with np.errstate(all="ignore"):
        return _difference(_read(actual), _read(expected), tolerance)


def _difference(got: Any, want: Any, tolerance: float) -> Kind | None:
    if _Unknown in (type(got), type(want)) or type(want) is object:
        return None
    if got is None:
        return None if want is None else Kind.NONE
    if type(got) is _Table and type(want) is _Table:
        if _same_items(got.labels, want.labels) and got.labels != want.labels:
            return Kind.ORDER
        return _difference(got.columns, want.columns, tolerance) or (Kind.KEYS if got.labels != want.labels else None)
    got, want = (each.columns if type(each) is _Table else each for each in (got, want))
    if type(got) is type(want) is np.ndarray:
        return _of_arrays(got, want, tolerance)
    got, want = _as_list(got, want), _as_list(want, got)
    if type(got) is not type(want):
        return Kind.VALUE if want is None else Kind.TYPE
    if type(want) is list:
        return _of_lists(got, want, tolerance)
    if type(want) is dict:
        if got.keys() != want.keys():
            return Kind.KEYS
        return _of_parts([got[key] for key in want], list(want.values()), tolerance)
    if got == want:
        return None
    if type(want) is frozenset:
        return Kind.TOO_SHORT if got < want else Kind.TOO_LONG if got > want else Kind.VALUE
    if type(want) is str and _letters(got) == _letters(want) != "":
        return Kind.SPELLING
    return Kind.ORDER if type(want) is str and sorted(got) == sorted(want) else Kind.VALUE


def _as_list(value: Any, other: Any) -> Any:
    """An array as its rows, where the other value is a list."""
    is_rows = type(value) is np.ndarray and value.ndim and type(other) is list
    return [np.asarray(row) for row in value[:_MAX_ITEMS]] if is_rows else value


def _letters(text: str) -> str:
    """A number keeps its sign and its point."""
    return "".join(re.findall(r"-?\d+(?:\.\d+)?|[^\W\d_]", text.casefold()))


def _same_items(first: list[Any], second: list[Any]) -> bool:
    return sorted(map(_text, first)) == sorted(map(_text, second))


def _text(value: Any) -> str:
    if type(value) is np.ndarray:
        return f"{value.shape}{[f'{number + 0.0:.5g}' for number in value.ravel()[:50].tolist()]}"
    if type(value) is list:
        return f"[{', '.join(map(_text, value))}]"  # quoting the items' texts would double the escapes at each level
    return type(value).__name__ if type(value) in (object, _Unknown) else repr(value)


def _of_lists(got: list[Any], want: list[Any], tolerance: float) -> Kind | None:
    if len(got) != len(want):
        return Kind.TOO_SHORT if len(got) < len(want) else Kind.TOO_LONG
    kind = _of_parts(got, want, tolerance)
    return Kind.ORDER if kind and _same_items(got, want) else kind


def _of_parts(got: list[Any], want: list[Any], tolerance: float) -> Kind | None:
    if all(type(each) is np.ndarray and not each.ndim for each in (*got, *want)):
        return _of_arrays(np.array(got), np.array(want), tolerance)
    return next(filter(None, (_difference(*pair, tolerance) for pair in zip(got, want, strict=True))), None)


def _same(got: Any, want: Any, tolerance: float) -> Any:
    size = np.abs(want)
    is_near = np.abs(got - want) <= tolerance * size + min(tolerance, 1e-4) * 1e-2
    return (got == want) | (is_near & np.isfinite(size)) | ((got != got) & (want != want))


def _wrong(got: Any, want: Any, tolerance: float) -> Any:
    """A mask, for arrays of one shape. Whole numbers are exact, and single precision has a wider tolerance."""
    if got.dtype.kind in "biu" and want.dtype.kind in "biu":
        return got != want
    if tolerance and np.float32 in (got.dtype, want.dtype):
        tolerance = max(tolerance, 1e-4)
    return ~_same(got + 0.0, want + 0.0, tolerance)


def _of_arrays(got: Any, want: Any, tolerance: float) -> Kind | None:
    if got.shape != want.shape:
        return _of_shapes(got, want, tolerance)
    wrong = _wrong(got, want, tolerance)
    if not wrong.any():
        return None
    if "b" in (got.dtype.kind, want.dtype.kind) or want.size > _MAX_STUDIED:
        return Kind.VALUE
    are_whole = got.dtype.kind in "iu" and want.dtype.kind in "iu"
    got, want = got + 0.0, want + 0.0

    def match(first: Any, second: Any = want) -> bool:
        return bool(_same(first, second, 1e-5).all())

    if (~np.isfinite(got) & np.isfinite(want)).any():
        return Kind.NOT_FINITE
    if want.ndim == 2 and len(want) == len(want.T) and match(got.T) and not match(got):
        return Kind.TRANSPOSED
    if match(np.abs(got), np.abs(want)) and not match(got):
        are_codes = set(np.unique(np.abs(want)).tolist()) <= {0, 1}  # such as classes, or -1 for "not found"
        if not are_codes or (want.size > 2 and match(-got)):
            return Kind.SIGN
    if not are_whole and not match(got) and "c" not in (got.dtype.kind, want.dtype.kind):
        roundings = (np.floor(want), np.trunc(want), *(np.round(want, digits) for digits in range(5)))
        if got.any() and any(_same(got, each, 1e-12).all() for each in roundings):
            return Kind.ROUNDED
    if not are_whole and _same(got, want, _CLOSE).all():
        return Kind.CLOSE
    is_varied = want.size <= 3 * len(np.unique(want)) or match(np.flip(got))  # labels often have like counts by chance
    if is_varied and match(np.sort(got, axis=None), np.sort(want, axis=None)):
        return Kind.ORDER
    largest = np.abs(want).argmax()
    factor, offset = got.flat[largest] / want.flat[largest], got.flat[largest] - want.flat[largest]
    has_several = len(np.unique(want[want != 0])) > 1
    if are_whole and abs(offset) == 1 and match(got - offset):
        return Kind.OFF_BY_ONE
    is_familiar = not are_whole and any(abs(abs(np.log(abs(factor))) - abs(np.log(each))) < 1e-5 for each in _FACTORS)
    if factor and (has_several or is_familiar) and match(got / factor):
        return Kind.SCALE
    if has_several and match(got - offset):
        return Kind.OFFSET
    return Kind.SOME_VALUES if want.size >= 4 and wrong.mean() < 0.5 else Kind.VALUE


def _of_shapes(got: Any, want: Any, tolerance: float) -> Kind:
    if want.ndim > 1 and got.T.shape == want.shape and not _wrong(got.T, want, max(tolerance, 1e-5)).any():
        return Kind.TRANSPOSED
    if (got.ndim == want.ndim and got.shape[1:] == want.shape[1:]) or (0,) in (got.shape, want.shape):
        return Kind.TYPE if not (got.ndim and want.ndim) else Kind.TOO_SHORT if len(got) < len(want) else Kind.TOO_LONG
    return Kind.SHAPE


def wrong_entries(actual: Any, expected: Any, most: int) -> list[Entry]:
    """The first few, in the order of the expected value."""
    with np.errstate(all="ignore"):
        return list(islice(_entries(_read(actual), _read(expected), "", most), most))


def _entries(got: Any, want: Any, place: str, most: int) -> Iterator[Entry]:
    got, want = (each.columns if type(each) is _Table else each for each in (got, want))
    got, want = _as_list(got, want), _as_list(want, got)
    if type(got) is type(want) is np.ndarray and got.shape == want.shape:
        for index in np.flatnonzero(_wrong(got, want, ROUNDING))[:most].tolist():
            yield f"{place}[{index}]", float(got.flat[index].real), float(want.flat[index].real)
    elif type(got) is type(want) is list and len(got) == len(want):
        for index, pair in enumerate(zip(got, want, strict=True)):
            yield from _entries(*pair, f"{place}[{index}]", most)
    elif type(got) is type(want) is dict and got.keys() == want.keys():
        for key in want:
            yield from _entries(got[key], want[key], f"{place}[{key!r:.40}]", most)
    elif _difference(got, want, ROUNDING):
        yield place, _text(got)[:200], ""
