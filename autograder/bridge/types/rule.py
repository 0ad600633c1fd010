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
    empty: Callable[[], Any] | None = None  # for those that can contain themselves
    copyable: Callable[[Any], bool] | None = None  # where only some values of the type can cross


@dataclass(frozen=True, slots=True)
class Bulk:
    """Bytes that travel beside the message, uncopied. They arrive as a writable array of uint8."""

    data: Any


def plain(value: Any, *allowed: type) -> Any:
    """Keeps a proxy or a container away from a constructor that would act on it."""
    if type(value) not in allowed:
        raise TypeError(f"expected {allowed[0].__name__}, not {type(value).__name__}")
    return value
