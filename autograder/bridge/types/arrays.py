"""NumPy. Raw bytes never become an object array, whose items would be memory addresses."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from sys import getrefcount
from typing import Any

import numpy as np
from numpy import ascontiguousarray, dtype, empty, frombuffer, ndarray, uint8

from autograder.bridge.types.rule import Bulk, MemoryRule, TypeRule, plain

_BULK_BYTES = 1 << 18
_SIMPLE_DTYPE = re.compile(r"[<>|]([biufcSUVmM]\d{1,9}(\[\w{1,12}\])?|O)")
_BIT_GENERATORS = {name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")}


def describe_dtype(kind: Any) -> Any:
    if kind.names is not None:
        return tuple((name, describe_dtype(kind[name].base), kind[name].shape) for name in kind.names)
    return "T" if kind.kind == "T" else kind.str


@lru_cache(maxsize=256)
def dtype_described(description: Any) -> Any:
    if type(description) is tuple:
        return dtype(
            [(plain(name, str), dtype_described(inner), integers(shape)) for name, inner, shape in description]
        )
    if description != "T" and not _SIMPLE_DTYPE.fullmatch(description):
        raise ValueError("an unknown dtype")
    return dtype(description)


def integers(sizes: Any) -> tuple[int, ...]:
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
            array = array.astype(dtype_described(describe_dtype(kind)), copy=False)  # drops padding
        content = array.tobytes() if array.nbytes < _BULK_BYTES else Bulk(ascontiguousarray(array).ravel().view(uint8))
    return (describe_dtype(kind), content, fortran, *array.shape)


def build_array(description: Any, content: Any, fortran: bool, *sizes: int) -> Any:
    kind = dtype_described(description)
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


def _refill(old: Any, new: Any) -> None:
    if old.size != new.size:
        old.resize(new.shape, refcheck=False)
    elif old.shape != new.shape:
        old.shape = new.shape
    if old.flags.writeable:  # a read-only view follows the array that it was taken from
        old[...] = new


def _has_other_users(array: Any, overlooked: Callable[[Any], int]) -> bool:
    if array.base is None or type(array.base) is bytes:
        return False
    return type(array.base) is not ndarray or getrefcount(array.base) - overlooked(array.base) > 2


_MEMORY = MemoryRule(lambda array: array, lambda array: array, lambda array: array.base, _has_other_users)


def _scalar(description: Any, content: bytes) -> Any:
    return frombuffer(plain(content, bytes), dtype_described(description)).copy()[0]  # frombuffer refuses object dtypes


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
    TypeRule("numpy", (ndarray,), split_array, build_array, _refill, memory=_MEMORY),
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
        lambda kind: (describe_dtype(kind),),
        dtype_described,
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
