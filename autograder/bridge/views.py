"""Where a view lies in an array, so that the other side can take the same view of its own copy."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy import ndarray

from autograder.bridge.types.arrays import describe_dtype, dtype_described, integers
from autograder.bridge.types.rule import plain


def address(array: Any) -> int:
    start: int = array.__array_interface__["data"][0]
    return start


def lowest_address(array: Any) -> int:
    backwards = (min(0, (size - 1) * step) for size, step in zip(array.shape, array.strides, strict=True))
    return address(array) + sum(backwards)


def layout_of(array: Any) -> tuple[tuple[int, bool, bool], ...] | None:
    """Of a strided array: its axes from the widest step down, and whether each runs backwards and has gaps."""
    if array.flags.forc or array.dtype.hasobject:
        return None
    steps = list(map(abs, array.strides))
    axes = sorted(
        (axis for axis, size in enumerate(array.shape) if size > 1 and steps[axis]), key=lambda axis: -steps[axis]
    )
    within = [*(steps[axis] * array.shape[axis] for axis in axes[1:]), array.itemsize]
    return tuple((axis, array.strides[axis] < 0, steps[axis] != span) for axis, span in zip(axes, within, strict=False))


def laid_out(values: Any, layout: tuple[tuple[int, bool, bool], ...]) -> Any:
    """A copy with such gaps, though narrow ones, so that `ravel` and `reshape` copy just where the original's would."""
    strides, span, offset = [0] * values.ndim, values.itemsize, 0
    for axis, is_backwards, has_gaps in reversed(layout):
        step = span + has_gaps * values.itemsize
        strides[axis], span = -step if is_backwards else step, step * values.shape[axis]
        offset += (span - step) * is_backwards
    array = ndarray(values.shape, values.dtype, np.zeros(span, np.uint8), offset, strides)
    array[...] = values
    return array


def _lies_within(whole: Any, itemsize: int, offset: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> bool:
    """Worked out here, since NumPy's own check could overflow."""
    spans = [(size - 1) * step for size, step in zip(shape, strides, strict=True)]
    first, last = (offset + sum(extreme(0, span) for span in spans) for extreme in (min, max))
    return bool(0 < prod(shape) * itemsize <= whole.nbytes and first >= 0 and last + itemsize <= whole.nbytes)


def place_in(whole: Any, view: Any) -> tuple[Any, ...] | None:
    """The arguments for `view_at`, or None where the view is not within the whole."""
    if whole.dtype.hasobject or view.dtype.hasobject:
        return None
    if not whole.flags.forc:
        return (
            _place_in_strided(whole, view) if np.may_share_memory(whole, view) and view.dtype == whole.dtype else None
        )
    place = address(view) - address(whole), view.shape, view.strides
    if not _lies_within(whole, view.itemsize, *place):
        return None
    return describe_dtype(view.dtype), whole.ndim > 1 and whole.flags.fnc, *place


def _place_in_strided(whole: Any, view: Any) -> tuple[Any, ...] | None:
    """Its place in a copy of the whole that has no gaps."""
    places = np.ravel(_offsets(whole.shape, whole.strides))
    wanted, order = address(view) - address(whole) + _offsets(view.shape, view.strides), np.argsort(places)
    index = order[np.searchsorted(places, wanted, sorter=order) % places.size]
    if view.size > whole.size or not np.array_equal(places[index], wanted) or not (steps := _evenly_spaced(index)):
        return None
    first, *strides = (each * view.itemsize for each in steps)
    return describe_dtype(view.dtype), False, first, view.shape, tuple(strides)


def _evenly_spaced(places: Any) -> list[int] | None:
    """The first of the places and the step along each axis, if those give them all."""
    places = np.asarray(places)
    first = int(places.flat[0])
    steps = [int(places.take(min(1, size - 1), axis).flat[0]) - first for axis, size in enumerate(places.shape)]
    return [first, *steps] if np.array_equal(places, first + _offsets(places.shape, steps)) else None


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
    if not (spacing := _evenly_spaced(sum(each * step for each, step in zip(index, whole.strides, strict=True)))):
        return copy  # as NumPy too would have made one
    corner = tuple(slice(np.asarray(each).flat[0], None) for each in index)
    return np.lib.stride_tricks.as_strided(whole[corner], shape, spacing[1:])


def _offsets(shape: tuple[int, ...], steps: Sequence[int]) -> Any:
    return sum(each * step for each, step in zip(np.indices(shape, sparse=True), steps, strict=True))
