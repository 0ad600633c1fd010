"""What a row of the table of types says."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class TypeRule:
    """How one type is taken apart and put together. `build` gets hostile parts, and may raise anything on them."""

    tag: str
    types: tuple[type, ...]
    split: Callable[[Any], Collection[Any]]
    build: Callable[..., Any]
    refill: Callable[[Any, Any], object] | None = None  # makes a mutable value equal to another, in place
    container: bool = False  # its parts are objects in their own right, which keep their identity
    empty: Callable[..., Any] | None = None  # makes a value to refill, so that it can contain itself
    copyable: Callable[[Any], bool] | None = None  # where only some values of the type can cross
    headed: bool = False  # `empty` takes the first part
    memory: MemoryRule | None = None


@dataclass(frozen=True, slots=True)
class MemoryRule:
    """For types whose values can be views of one another."""

    as_array: Callable[[Any], Any]  # an array over the same memory, or None
    from_array: Callable[[Any], Any]
    base: Callable[[Any], Any]  # the value that it is a view of, or None
    has_other_users: Callable[[Any, Callable[[Any], int]], bool]  # given a count of references to overlook


@dataclass(frozen=True, slots=True)
class Bulk:
    """Bytes that travel beside the message, uncopied. They arrive as a writable array of uint8."""

    data: Any


@dataclass(frozen=True, slots=True)
class Pinned:
    """A value to hand over as a proxy although it could be copied."""

    value: Any


def plain(value: Any, *allowed: type) -> Any:
    """Keeps a proxy or a container away from a constructor that would act on it."""
    if type(value) not in allowed:
        raise TypeError(f"expected {allowed[0].__name__}, not {type(value).__name__}")
    return value
