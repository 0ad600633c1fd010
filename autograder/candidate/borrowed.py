"""Stand-ins for a test's own functions and objects. Whatever is done with one is done in the examiner."""

from __future__ import annotations

from collections.abc import Callable
from types import MethodType
from typing import Any

Ask = Callable[..., Any]  # takes an operation, the object's number and the operation's arguments


class Borrowed:
    def __init__(self, *_: Any, **__: Any) -> None:
        self._borrowed_ask("getattr", "__init__")  # the examiner refuses, and knows why the check may fail

    def _borrowed_ask(self, operation: str, *arguments: Any) -> Any:
        raise NotImplementedError

    def __getattr__(self, name: str) -> Any:
        return self._borrowed_ask("getattr", name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._borrowed_ask("setattr", name, value)

    def __repr__(self) -> Any:
        return self._borrowed_ask("repr")

    def __str__(self) -> Any:
        return self._borrowed_ask("str")

    def __copy__(self) -> Any:
        return self._borrowed_ask("copy")

    def __deepcopy__(self, memo: Any) -> Any:
        return self._borrowed_ask("deepcopy")

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self._borrowed_ask("getattr", "__reduce_ex__")


class BorrowedFunction:
    """It can be called, and nothing else."""

    def __init__(self, ask: Ask, number: int, name: str, doc: str | None, binds: bool) -> None:
        self._ask, self._number, self._binds = ask, number, binds
        self.__name__ = self.__qualname__ = name
        self.__doc__ = doc

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._ask("call", self._number, arguments, tuple(keywords.items()))

    def __get__(self, instance: Any, cls: Any = None) -> Any:
        return MethodType(self, instance) if self._binds and instance is not None else self

    def __deepcopy__(self, memo: Any) -> BorrowedFunction:
        return self


async def borrowed_coroutine(ask: Ask, number: int) -> Any:
    return ask("await", number)


def _special(name: str) -> Callable[..., Any]:
    def apply(self: Borrowed, /, *arguments: Any, **keywords: Any) -> Any:
        if name == "__call__":
            return self._borrowed_ask("call", arguments, tuple(keywords.items()))
        return self._borrowed_ask("special", name, *((arguments[0], None, None) if name == "__exit__" else arguments))

    return apply


def borrowed_object(ask: Ask, number: int, name: str, specials: str, library_class: type) -> Any:
    """It has the special methods of the test's object, and passes for an instance of its nearest library class."""
    members: dict[str, Any] = {special: _special(special) for special in specials.split()}
    members["_borrowed_ask"] = lambda _, operation, *arguments: ask(operation, number, *arguments)
    members["__class__"] = property(lambda self: type(self) if library_class is object else library_class)
    members["__dict__"] = property(lambda self: self._borrowed_ask("getattr", "__dict__"))
    return object.__new__(type(name, (Borrowed,), {"__slots__": (), **members}))
