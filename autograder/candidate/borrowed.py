"""Stand-ins for a test's own functions and objects. Whatever is done with one is done in the examiner.

Where a stand-in is asked for what it cannot give, it asks the examiner all the same, which then knows not to trust a
failure of the check.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

Ask = Callable[..., Any]  # takes an operation, the object's number and the operation's arguments


class _BorrowedType(type):
    def __call__(cls, /, *arguments: Any, **keywords: Any) -> Any:
        return vars(cls)["_borrowed_ask"](None, "new", arguments, tuple(keywords.items()))

    def __getattr__(cls, name: str) -> Any:
        if "_borrowed_ask" not in vars(cls) or cls is Borrowed:
            raise AttributeError(name)
        return vars(cls)["_borrowed_ask"](None, "getattr of its class", name)


class Borrowed(metaclass=_BorrowedType):
    __slots__ = ("__weakref__",)

    def _borrowed_ask(self, operation: str, *arguments: Any) -> Any:
        raise NotImplementedError

    def __getattr__(self, name: str) -> Any:
        return self._borrowed_ask("vars") if name == "__dict__" else self._borrowed_ask("getattr", name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "__signature__":  # pyplot sets that of its `show`, which tests often replace
            setattr(type(self), name, value)
        else:
            self._borrowed_ask("setattr", name, value)

    def __delattr__(self, name: str) -> None:
        self._borrowed_ask("setattr", name)

    def __repr__(self) -> Any:
        return self._borrowed_ask("repr")

    def __str__(self) -> Any:
        return self._borrowed_ask("str")

    def __dir__(self) -> Any:
        return self._borrowed_ask("dir")

    def __copy__(self) -> Any:
        return self._borrowed_ask("copy")

    def __deepcopy__(self, memo: Any) -> Any:
        return self._borrowed_ask("deepcopy")

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self._borrowed_ask("getattr", "__reduce_ex__")


def borrowed_function(
    ask: Ask, number: int, name: str, doc: str | None, signature: Signature | None, binds: bool
) -> Any:
    """It can be called, and nothing else. Only one that `binds` becomes a method where a class has it."""

    def function(*arguments: Any, **keywords: Any) -> Any:
        return ask("call", number, arguments, tuple(keywords.items()))

    made = function if signature is None else _with_signature(function, signature)
    made.__name__, made.__qualname__, made.__doc__ = name, name, doc
    return made if binds else _Unbinding(made)


def _with_signature(function: Callable[..., Any], signature: Signature) -> Any:
    """Some code counts a function's parameters. An argument that is left out arrives as `...`, and stays left out."""

    def forward(given: dict[str, Any]) -> Any:
        bound = signature.bind_partial()
        for name, value in given.items():
            if value is not ... and (signature.parameters[name].kind is not Parameter.VAR_POSITIONAL or value):
                bound.arguments[name] = value
        return function(*bound.args, **bound.kwargs)

    arguments = ", ".join(f"{name!r}: {name}" for name in signature.parameters)
    return eval(f"lambda {str(signature)[1:-1]}: __forward__({{{arguments}}})", {"__forward__": forward})


class _Unbinding(staticmethod):  # type: ignore[type-arg]
    def __deepcopy__(self, memo: Any) -> Any:
        return self


async def borrowed_coroutine(ask: Ask, number: int) -> Any:
    import asyncio

    while not (result := ask("await", number)):
        await asyncio.sleep(0)
    return result[0]


def _special(name: str) -> Callable[..., Any]:
    def apply(self: Borrowed, /, *arguments: Any, **keywords: Any) -> Any:
        if name == "__call__":
            return self._borrowed_ask("call", arguments, tuple(keywords.items()))
        return self._borrowed_ask("special", name, *((arguments[0], None, None) if name == "__exit__" else arguments))

    return apply


def borrowed_object(
    ask: Ask, number: int, name: str, specials: str, library_class: type, disabled: str = "", fields: Any = None
) -> Any:
    """It has the special methods of the test's object, and passes for an instance of its nearest library class."""
    members: dict[str, Any] = {special: _special(special) for special in specials.split()}
    members |= dict.fromkeys(disabled.split())
    members["_borrowed_ask"] = lambda _, operation, *arguments: ask(operation, number, *arguments)
    members["__class__"] = property(lambda self: type(self) if library_class is object else library_class)
    if fields is not None:
        members["__dataclass_fields__"] = vars(dataclasses.make_dataclass(name, fields))["__dataclass_fields__"]
    cls: Any = _BorrowedType(name, (Borrowed,), {"__slots__": (), **members})
    return object.__new__(cls)
