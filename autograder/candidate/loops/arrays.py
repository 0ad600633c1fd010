"""The part of NumPy that a proof can go through: small arrays of numbers, and functions that only compute."""

from __future__ import annotations

import sys
from collections.abc import Collection
from functools import cache
from typing import Any

_LARGEST_ARRAY = 1 << 16  # bytes
_NUMBERS = "biufc"
_FUNCTIONS = (
    "all allclose any append argmax argmin array_equal clip copy dot isclose max mean min round sort std sum where"
)
_ATTRIBUTES = (
    "T all any argmax argmin clip copy dot fill flatten imag item max mean min ndim real reshape round shape size sort "
    "std sum tolist"
)


def _numpy() -> Any:
    return sys.modules["numpy"]


def is_from_numpy(module: object) -> bool:
    """Takes the name of a module."""
    return type(module) is str and module.partition(".")[0] == "numpy" and "numpy" in sys.modules


@cache
def _pure_functions() -> dict[int, Any]:
    names = vars(_numpy())
    found = [each for each in names.values() if type(each) is names["ufunc"]]
    return {id(each): each for each in (*found, *map(names.get, _FUNCTIONS.split()), names["linalg"].norm)}


def is_pure_function(value: Any) -> bool:
    return id(value) in _pure_functions()


def is_number(value: Any) -> bool:
    """Whether it is one of NumPy's scalars, and of no subclass."""
    cls = type(value)
    if "numpy" not in sys.modules or not issubclass(cls, _numpy().generic):
        return False
    return cls is _numpy().generic.dtype.__get__(value).type and value.dtype.kind in _NUMBERS


def is_small_array(value: Any) -> bool:
    return type(value) is _numpy().ndarray and value.dtype.kind in _NUMBERS and value.nbytes <= _LARGEST_ARRAY


def describe_array(array: Any) -> tuple[Any, ...] | None:
    """Its numbers and their place in its `base`, which the caller must record too. None if that is no plain memory."""
    base, offset = array.base, 0
    if base is not None:
        if type(base) not in (_numpy().ndarray, bytes, bytearray):
            return None
        whole = base if type(base) is _numpy().ndarray else _numpy().frombuffer(base, "u1")
        offset = array.ctypes.data - whole.ctypes.data
    elif not array.flags.owndata:
        return None
    return array.dtype.str, array.shape, array.strides, array.flags.writeable, offset, array.tobytes()


@cache
def attribute_names() -> frozenset[str]:
    """All that an array, a scalar or a function of NumPy's has."""
    numpy = _numpy()
    return frozenset({*dir(numpy.ndarray), *dir(numpy.generic), *dir(numpy.add)})


def only_computes(attributes: Collection[str]) -> bool:
    """For code that uses these attributes. NumPy must hold no function of the student's to call."""
    options = _numpy().get_printoptions()
    calls_back = _numpy().geterrcall() or options["formatter"] or options.get("override_repr")
    return not calls_back and attribute_names().intersection(attributes) <= set(_ATTRIBUTES.split())
