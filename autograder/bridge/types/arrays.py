"""NumPy. Raw bytes never become an object array, whose items would be memory addresses."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy import ascontiguousarray, dtype, empty, frombuffer, ndarray, uint8

from autograder.bridge.types.rule import Bulk, TypeRule, plain

_BULK_BYTES = 1 << 18
_SIMPLE_DTYPE = re.compile(r"[<>|]([biufcSUVmM]\d{1,9}(\[\w{1,12}\])?|O)")
_BIT_GENERATORS = {name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")}


def _describe(kind: Any) -> Any:
    if kind.names is not None:
        return tuple((name, _describe(kind[name].base), kind[name].shape) for name in kind.names)
    return "T" if kind.kind == "T" else kind.str


@lru_cache(maxsize=256)
def _dtype(description: Any) -> Any:
    if type(description) is tuple:
        return dtype([(plain(name, str), _dtype(inner), _integers(shape)) for name, inner, shape in description])
    if description != "T" and not _SIMPLE_DTYPE.fullmatch(description):
        raise ValueError("an unknown dtype")
    return dtype(description)


def _integers(sizes: Any) -> tuple[int, ...]:
    return tuple(plain(size, int) for size in plain(sizes, tuple))


def split_array(array: Any) -> tuple[Any, ...]:
    kind = array.dtype
    fortran = array.ndim > 1 and array.flags.fnc
    if fortran:
        array = array.T
    content: object
    if kind.hasobject:
        content = tuple(array.ravel().tolist())
    else:
        if kind.names is not None:
            array = array.astype(_dtype(_describe(kind)), copy=False)  # drops padding
        content = array.tobytes() if array.nbytes < _BULK_BYTES else Bulk(ascontiguousarray(array).ravel().view(uint8))
    return (_describe(kind), content, fortran, *array.shape)


def build_array(description: Any, content: Any, fortran: bool, *sizes: int) -> Any:
    kind = _dtype(description)
    if kind.hasobject:
        array = empty(len(plain(content, tuple)), kind)
        for index, item in enumerate(content):
            array[index] = item
    elif type(content) is bytes:
        array = frombuffer(content, kind).reshape(sizes)
        return array.T.copy("F") if fortran else array.copy()
    else:
        if plain(content, ndarray).dtype != uint8:
            raise TypeError("not raw bytes")
        array = frombuffer(content, kind)
    return array.reshape(sizes).T if fortran else array.reshape(sizes)


def _lies_within(whole: Any, offset: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> bool:
    """Worked out here, since NumPy's own check could overflow."""
    spans = [(size - 1) * step for size, step in zip(shape, strides, strict=True)]
    first, last = (offset + sum(extreme(0, span) for span in spans) for extreme in (min, max))
    fits = 0 < prod(shape) <= whole.size and first >= 0 and last + whole.itemsize <= whole.nbytes
    return bool(fits and not whole.dtype.hasobject)


def split_view(view: Any, known: Iterable[Any]) -> tuple[Any, ...]:
    """One of the known arrays that it is a view of, and where in that it lies. Empty if there is none."""
    for whole in known if view.base is not None else ():
        if type(whole) is ndarray and (view.base is whole or view.base is whole.base) and view.dtype == whole.dtype:
            place = view.ctypes.data - whole.ctypes.data, view.shape, view.strides
            if whole.flags.forc and _lies_within(whole, *place):
                return whole, whole.flags.fnc, *place
    return ()


def build_view(whole: Any, fortran: bool, offset: int, shape: Any, strides: Any) -> Any:
    flat = plain(whole, ndarray).ravel("F" if plain(fortran, bool) else "C")
    if not _lies_within(flat, plain(offset, int), _integers(shape), _integers(strides)):
        raise ValueError("a view outside its array")
    return ndarray(shape, flat.dtype, flat, offset, strides)


def _refill(old: Any, new: Any) -> None:
    if old.shape != new.shape:
        old.shape = new.shape
    old[...] = new


def _scalar(description: Any, content: bytes) -> Any:
    return frombuffer(plain(content, bytes), _dtype(description)).copy()[0]  # frombuffer refuses object dtypes


def _common_scalar(cls: Any, python: type) -> TypeRule:
    return TypeRule(
        f"numpy.{cls.__name__}", (cls,), lambda value: (value.item(),), lambda value: cls(plain(value, python))
    )


def _bit_generator(state: dict[str, Any]) -> Any:
    generator = _BIT_GENERATORS[plain(state, dict)["bit_generator"]](0)
    # These index a buffer in C, and NumPy does not check them.
    if not (0 <= plain(state["state"], dict).get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4):
        raise ValueError("a position outside the generator's state")
    generator.state = state
    return generator


def _random_state(state: dict[str, Any]) -> Any:
    generator = np.random.RandomState(_bit_generator(state))
    generator.set_state(state)
    return generator


_COMMON = {np.float64: float, np.int64: int, np.bool_: bool, np.str_: str, np.bytes_: bytes}
_OTHER_SCALARS = tuple({dtype(code).type for code in np.typecodes["All"]} - {np.object_, *_COMMON})

MASKED = TypeRule(
    "numpy.masked_array",
    (np.ma.MaskedArray,),
    lambda array: (array.data, np.ma.getmaskarray(array)),
    lambda data, mask: np.ma.MaskedArray(plain(data, ndarray), plain(mask, ndarray)),
    _refill,
)
MASKED_CONSTANT = TypeRule("numpy.masked", (type(np.ma.masked),), lambda _: (), lambda: np.ma.masked)

RULES = [
    TypeRule("numpy", (ndarray,), split_array, build_array, _refill, copyable=lambda _: True),  # a view may stay
    TypeRule("numpy.matrix", (np.matrix,), split_array, lambda *parts: build_array(*parts).view(np.matrix), _refill),
    TypeRule(
        "numpy.recarray", (np.recarray,), split_array, lambda *parts: build_array(*parts).view(np.recarray), _refill
    ),
    MASKED,
    MASKED_CONSTANT,
    *(_common_scalar(cls, python) for cls, python in _COMMON.items()),
    TypeRule(
        "numpy.scalar",
        _OTHER_SCALARS,
        lambda value: split_array(np.asarray(value))[:2],
        _scalar,
        copyable=lambda value: not value.dtype.hasobject,
    ),
    TypeRule(
        "numpy.dtype",
        tuple({type(dtype(code)) for code in np.typecodes["All"]}),
        lambda kind: (_describe(kind),),
        _dtype,
    ),
    TypeRule(
        "numpy.RandomState",
        (np.random.RandomState,),
        lambda generator: (generator.get_state(legacy=False),),
        _random_state,
        lambda old, new: old.set_state(new.get_state(legacy=False)),
    ),
    TypeRule(
        "numpy.Generator",
        (np.random.Generator,),
        lambda generator: (generator.bit_generator.state,),
        lambda state: np.random.Generator(_bit_generator(state)),
        lambda old, new: setattr(old.bit_generator, "state", new.bit_generator.state),
    ),
]
