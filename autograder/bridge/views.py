"""Where a view lies in an array, so that the other side can take the same view of its own copy."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np
from numpy import ndarray

from autograder.bridge.types.arrays import describe_dtype, dtype_described, integers
from autograder.bridge.types.rule import plain


def address(array: Any) -> int:
    start: int = array.__array_interface__["data"][0]
    return start


def _lies_within(whole: Any, itemsize: int, offset: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> bool:
    """Worked out here, since NumPy's own check could overflow."""
    spans = [(size - 1) * step for size, step in zip(shape, strides, strict=True)]
    first, last = (offset + sum(extreme(0, span) for span in spans) for extreme in (min, max))
    return bool(0 < prod(shape) * itemsize <= whole.nbytes and first >= 0 and last + itemsize <= whole.nbytes)


def place_in(whole: Any, view: Any) -> tuple[Any, ...] | None:
    """The arguments for `view_at`, or None where the view is not within the whole."""
    if not whole.flags.forc or whole.dtype.hasobject or view.dtype.hasobject:
        return None
    place = address(view) - address(whole), view.shape, view.strides
    if not _lies_within(whole, view.itemsize, *place):
        return None
    return describe_dtype(view.dtype), whole.ndim > 1 and whole.flags.fnc, *place


def view_at(whole: Any, description: Any, fortran: bool, offset: int, shape: Any, strides: Any) -> Any:
    """The parts are hostile: no view may reach outside the whole, or make memory addresses out of bytes."""
    kind, place = dtype_described(description), (plain(offset, int), integers(shape), integers(strides))
    if plain(whole, ndarray).dtype.hasobject or kind.hasobject or not _lies_within(whole, kind.itemsize, *place):
        raise ValueError("a view outside its array")
    whole = whole.T if plain(fortran, bool) else whole
    copy = ndarray(shape, kind, whole.ravel(), offset, strides)  # a view already, if the whole is contiguous
    if whole.flags.c_contiguous or kind != whole.dtype or any(each % kind.itemsize for each in (offset, *strides)):
        return copy
    return _view_of_strided(whole, offset // kind.itemsize, shape, [step // kind.itemsize for step in strides], copy)


def _view_of_strided(whole: Any, first: int, shape: tuple[int, ...], steps: list[int], copy: Any) -> Any:
    """The other side's copy has no gaps, so each item is traced back to its place here."""
    index = np.unravel_index(first + _offsets(shape, steps), whole.shape)
    places = np.asarray(sum(each * step for each, step in zip(index, whole.strides, strict=True)))
    start = places.flat[0]
    strides = [int(places.take(min(1, size - 1), axis).flat[0] - start) for axis, size in enumerate(shape)]
    if not np.array_equal(places, start + _offsets(shape, strides)):
        return copy  # as NumPy too would have made one
    corner = tuple(slice(np.asarray(each).flat[0], None) for each in index)
    return np.lib.stride_tricks.as_strided(whole[corner], shape, strides)


def _offsets(shape: tuple[int, ...], steps: list[int]) -> Any:
    return sum(each * step for each, step in zip(np.indices(shape, sparse=True), steps, strict=True))
