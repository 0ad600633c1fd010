"""Comparisons. Each walks the expected value, and reads from the student's only what that calls for."""

from __future__ import annotations

from collections.abc import Mapping, Set
from functools import partial
from math import dist, isfinite
from os.path import commonprefix
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograder.results import FailureKind
from autograder.testing.mismatch import Mismatch, describe, subscript
from autograder.testing.plain import (
    NUMBERS,
    NUMERIC_KINDS,
    SCALARS,
    as_array,
    as_key,
    as_tuple,
    is_a,
    is_atom,
    is_sparse,
    to_array,
    unwrap,
)

__tracebackhide__ = True

RTOL = 1e-5
ATOL = 1e-7
_FLOATS = (float, np.float64)
_UNBOUNDED = 2**62  # the expected value is the author's own


def assert_same(
    actual: object, expected: object, *, rtol: float = RTOL, atol: float = ATOL, what: str = "result"
) -> None:
    """Fail with a `Mismatch` that says what differs and where, unless `actual` holds the same data as `expected`.

    Numbers may differ by `atol + rtol * |expected|`, but by default whole numbers are exact. NaN equals NaN. Shapes
    must agree: nothing is broadcast. Lists, tuples, arrays and tensors stand for one another. `what` names the value.
    """
    try:
        _compare(actual, expected, what, rtol, atol)
    except Mismatch as mismatch:
        raise Mismatch(str(mismatch), actual, expected) from None


def assert_same_partition(actual: object, expected: object, *, what: str = "result") -> None:
    """Fail unless two vectors of labels group the items alike, whatever they call the groups."""
    wanted = as_array(expected, (None,), what="expected")
    try:
        labels = as_array(actual, wanted.shape, what=what)
    except Mismatch as mismatch:
        raise Mismatch(str(mismatch), actual, expected, mismatch.kind) from None
    differs = partial(Mismatch, actual=actual, expected=expected, kind=FailureKind.VALUE)  # labels have no scale
    first_with_label: dict[object, int] = {}
    first_in_group: dict[object, int] = {}
    for item, (label, group) in enumerate(zip(labels.tolist(), wanted.tolist(), strict=True)):
        if label != label:
            raise differs(f"{what}[{item}] is nan, expected a label")
        placed_with, belongs_with = first_with_label.setdefault(label, item), first_in_group.setdefault(group, item)
        if placed_with < belongs_with:
            raise differs(f"{what} puts items {placed_with} and {item} together, expected apart")
        if belongs_with < placed_with:
            raise differs(f"{what} puts items {belongs_with} and {item} apart, expected together")


def _compare(actual: Any, expected: Any, where: str, rtol: float, atol: float) -> None:
    kind = type(expected)
    if kind is np.ndarray:
        _compare_arrays(actual, expected, where, rtol, atol)
    elif kind in _FLOATS and type(actual) in _FLOATS and isfinite(expected):
        if not abs(float(actual) - float(expected)) <= atol + rtol * abs(expected):
            raise _differs(float(actual), float(expected), where)
    elif kind in SCALARS:
        _compare_scalars(actual, expected, where, rtol, atol)
    elif kind is tuple or kind is list:
        _compare_sequences(actual, expected, where, rtol, atol)
    elif isinstance(expected, Mapping):
        _compare_mappings(actual, expected, where, rtol, atol)
    elif isinstance(expected, Set):
        if type(members := unwrap(actual, len(expected))) not in (set, frozenset):
            raise Mismatch(f"{where} is {describe(actual)}, expected a set")
        _compare_keys(list(map(as_key, members)), list(map(as_key, expected)), where, "member")
    elif is_a(expected, "pandas", "DataFrame"):
        _compare_frames(actual, expected, where, rtol, atol)
    elif is_a(expected, "pandas", "Series"):
        _compare_series(actual, expected, where, rtol, atol)
    elif is_sparse(expected) and is_sparse(actual):
        _compare_sparse(actual, expected, where, rtol, atol)
    elif is_atom(expected):
        if not (actual is expected or (is_atom(actual) and expected == actual)):
            raise Mismatch(f"{where} is {actual if is_atom(actual) else describe(actual)}, expected {expected}")
    elif (plain := unwrap(expected, _UNBOUNDED)) is not expected:
        _compare(actual, plain, where, rtol, atol)
    else:
        raise TypeError(f"assert_same cannot compare {describe(expected)} ({where}): compare its attributes instead")


def _differs(actual: object, expected: object, where: str, more: str = "") -> Mismatch:
    return Mismatch(f"{where} is {describe(actual)}, expected {describe(expected)}{more}")


def _compare_scalars(actual: Any, expected: Any, where: str, rtol: float, atol: float) -> None:
    value = unwrap(actual, 0)
    if type(value) is np.ndarray and not value.ndim:
        value = unwrap(value.item(), 0)
    if type(value) in SCALARS and value == expected:
        return
    if type(value) in NUMBERS and type(expected) in NUMBERS:
        got, want = np.array(value), np.array(expected)
        if "O" not in (got.dtype.kind, want.dtype.kind) and _same_numbers(got, want, rtol, atol):
            return
    if type(value) is str and type(expected) is str and len(expected) > 20:
        raise _differs(value, expected, where, f" (they part at character {len(commonprefix([value, expected]))})")
    raise _differs(value if type(value) in SCALARS else actual, expected, where)


def _compare_sequences(actual: Any, expected: Any, where: str, rtol: float, atol: float) -> None:
    if len(expected) > 8 and set(map(type, expected)) in ({float}, {int}):
        _compare_arrays(actual, np.array(expected), where, rtol, atol)
        return
    parts = as_tuple(actual, len(expected), what=where)
    for index, item in enumerate(expected):
        _compare(parts[index], item, f"{where}[{index}]", rtol, atol)


def _compare_mappings(actual: Any, expected: Mapping[Any, Any], where: str, rtol: float, atol: float) -> None:
    if type(mapping := unwrap(actual, len(expected))) is not dict:
        raise Mismatch(f"{where} is {describe(actual)}, expected a dict")
    items = {as_key(key): item for key, item in mapping.items()}
    keys = list(map(as_key, expected))
    _compare_keys(list(items), keys, where, "key")
    for key, item in zip(keys, expected.values(), strict=True):
        _compare(items[key], item, f"{where}[{key!r}]", rtol, atol)


def _compare_keys(actual: list[Any], expected: list[Any], where: str, noun: str) -> None:
    for keys, others, verb in ((expected, set(actual), "lacks the"), (actual, set(expected), "has the unexpected")):
        if odd := [key for key in keys if key not in others]:
            more = f" and {len(odd) - 1} more" if len(odd) > 1 else ""
            raise Mismatch(f"{where} {verb} {noun} {odd[0]!r:.80}{more}")


def _compare_arrays(actual: Any, expected: NDArray[Any], where: str, rtol: float, atol: float) -> None:
    array = actual if type(actual) is np.ndarray else to_array(actual, where, max((expected.size, *expected.shape)))
    if array.shape != expected.shape:
        if type(actual) is list and not array.size and array.shape == expected.shape[: array.ndim]:
            return  # an empty list cannot say how long its rows would be
        if not array.ndim:
            raise _differs(array.item(), expected, where)
        raise Mismatch(f"{where} has shape {array.shape}, expected {expected.shape}")
    got, want = array.dtype.kind, expected.dtype.kind
    if want != "O" and array.dtype == expected.dtype and array.tobytes() == expected.tobytes():
        return
    small_reals = array.size <= 256 and got + want in ("ff", "fi", "if")
    if small_reals and dist(array.ravel().tolist(), expected.ravel().tolist()) <= atol:
        return  # mere rounding, the usual case, is seen several times faster without NumPy
    if got in NUMERIC_KINDS and want in NUMERIC_KINDS:
        same = _same_numbers(array, expected, rtol, atol)
    elif got == want and got in "USMm":
        same = (array == expected) | ((array != array) & (expected != expected))
    else:
        for index in np.ndindex(expected.shape):
            _compare(array.item(index), expected.item(index), where + subscript(index), rtol, atol)
        return
    if not same.all():
        index = tuple(map(int, np.unravel_index(same.argmin(), same.shape)))
        count = f" ({same.size - same.sum()} of {same.size} values differ)" if same.size > 1 else ""
        values = (str(side[index]) if got in "Mm" else side.item(index) for side in (array, expected))
        raise _differs(next(values), next(values), where + subscript(index), count)


def _compare_frames(actual: Any, expected: Any, where: str, rtol: float, atol: float) -> None:
    if not is_a(actual, "pandas", "DataFrame"):
        raise Mismatch(f"{where} is {describe(actual)}, expected a DataFrame")
    _compare_keys(list(map(as_key, actual.columns)), list(map(as_key, expected.columns)), where, "column")
    _compare_arrays(_values(actual.columns), _values(expected.columns), f"{where}.columns", 0, 0)
    _compare_arrays(_values(actual.index), _values(expected.index), f"{where}.index", rtol, atol)
    for position, name in enumerate(expected.columns):
        got, want = (_values(frame.iloc[:, position]) for frame in (actual, expected))
        _compare_arrays(got, want, f"{where}[{name!r}].iloc", rtol, atol)


def _compare_series(actual: Any, expected: Any, where: str, rtol: float, atol: float) -> None:
    if is_a(actual, "pandas", "Series"):
        _compare_arrays(_values(actual.index), _values(expected.index), f"{where}.index", rtol, atol)
        _compare_arrays(_values(actual), _values(expected), f"{where}.iloc", rtol, atol)
    else:
        _compare_arrays(actual, _values(expected), where, rtol, atol)


def _values(column: Any) -> NDArray[Any]:
    """A column or an index as an array, with NaN for each of pandas' ways to say "missing"."""
    values: NDArray[Any] = column.to_numpy()
    if values.dtype.kind == "O" and getattr(column, "nlevels", 1) == 1:
        values = values.copy()
        values[np.asarray(column.isna())] = np.nan
    return values


def _compare_sparse(actual: Any, expected: Any, where: str, rtol: float, atol: float) -> None:
    """Looks only where either has an entry, so that neither is made dense."""
    if actual.shape != expected.shape:
        raise Mismatch(f"{where} has shape {actual.shape}, expected {expected.shape}")
    places = (abs(actual) + abs(expected)).nonzero()
    if not len(places[0]):
        return
    got, want = (np.asarray(matrix.tocsr()[places]).ravel() for matrix in (actual, expected))
    if not (same := _same_numbers(got, want, rtol, atol)).all():
        first = int(same.argmin())
        raise _differs(got.item(first), want.item(first), where + subscript(tuple(int(axis[first]) for axis in places)))


def _same_numbers(actual: NDArray[Any], expected: NDArray[Any], rtol: float, atol: float) -> NDArray[np.bool_]:
    """Element by element, for numeric arrays of one shape. NaN equals NaN, and an infinity only itself."""
    same: NDArray[np.bool_] = actual == expected
    counts = expected.dtype.kind in "biu" and rtol <= RTOL
    if counts and actual.dtype.kind in "biu" and atol < 1:
        return same
    wide = np.result_type(actual, expected, np.float64)
    got, want = actual.astype(wide), expected.astype(wide)
    finite = np.isfinite(want)
    size = np.where(finite, np.abs(want), 0)
    if atol == ATOL and np.float32 in (actual.dtype, expected.dtype):
        # In single precision, rounding of the large values leaves its noise on those that should be zero.
        atol = max(atol, min(1e-6 * size.max(initial=0), 1e-5))
    # A count that is off by one is wrong, however large it is.
    slack = np.minimum(rtol * size, 0.25) if counts else rtol * size
    with np.errstate(invalid="ignore", over="ignore"):
        same |= (finite & (np.abs(got - want) <= atol + slack)) | (np.isnan(got) & np.isnan(want))
    return same
