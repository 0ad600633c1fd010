"""Stand-ins, in the examiner, for the student's objects that do not cross by value."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import lru_cache
from types import CodeType, FunctionType, GeneratorType, MethodType
from typing import Any, Protocol

import numpy as np

from autograder.bridge.objects import BINARY, COMPARISONS, OTHER_SPECIALS, find_loaded, is_installed

# Any other special attribute could be a protocol that the examiner's libraries act on, as NumPy's raw addresses are.
_READABLE_SPECIALS = frozenset(
    f"__{name}__"
    for name in """
        name qualname dict defaults kwdefaults code annotations bases mro slots closure init func self file
        dataclass_fields wrapped version
    """.split()  # noqa: SIM905
)
_NAMELESS: dict[str, type] = {
    f"builtins:{cls.__name__}": cls for cls in (FunctionType, MethodType, GeneratorType, CodeType)
}
_CONVERSIONS = frozenset(
    """
    shape ndim size dtype item items keys values tolist to_list numpy to_numpy toarray todense detach cpu requires_grad
    grad_fn __name__
    """.split()  # noqa: SIM905
)
_RELATIVES = {"__ne__": "__eq__", "__gt__": "__lt__", "__le__": "__lt__", "__ge__": "__lt__"}
_VERDICTS = frozenset({"allclose", "isclose", "equal", "equals", "eq", "ne", "lt", "le", "gt", "ge", "compare"})


class Remote(Protocol):
    keeps_graphs: bool
    methods: dict[int, tuple[Proxy, str]]

    def request(self, *request: Any) -> Any: ...
    def permits(self, operation: str, *, here: bool) -> bool: ...
    def refuse(self, target: Proxy, operation: str) -> Exception: ...


def loaded_class(name: str) -> type | None:
    if name in _NAMELESS:
        return _NAMELESS[name]
    module, _, attribute = name.partition(":")
    found = find_loaded(module, attribute)
    return found if issubclass(type(found), type) and is_installed(find_loaded("sys", "modules")[module]) else None


class _ProxyType(type):
    _lineage: tuple[str, ...]

    def __eq__(cls, other: object) -> bool:
        if is_proxy(other) and isinstance(other, type):  # `x.__class__ == Stack`
            return cls._lineage[:1] == (f"{other.__module__}:{other.__qualname__}",)
        return cls is other or (bool(cls._lineage) and loaded_class(cls._lineage[0]) is other)

    __hash__ = type.__hash__


class Proxy(metaclass=_ProxyType):
    """Each of the student's classes gets a subclass with just its special methods, so `callable` and the like hold."""

    __slots__ = ("__weakref__", "_proxy_number", "_proxy_remote")
    _proxy_number: int
    _proxy_remote: Remote
    _lineage: tuple[str, ...] = ()
    _own_specials: frozenset[str] = frozenset()
    _has_base = False

    def __init__(self, remote: Remote, number: int) -> None:
        object.__setattr__(self, "_proxy_remote", remote)
        object.__setattr__(self, "_proxy_number", number)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return next(filter(None, map(loaded_class, type(self)._lineage)), type(self))

    def __getattr__(self, name: str) -> Any:
        remote = self._proxy_remote
        if name == "__signature__" and callable(self):
            return remote.request("signature", self)
        if name.startswith("__") and name.endswith("__") and name not in _READABLE_SPECIALS:
            raise AttributeError(name)
        # Where the reference gave plain data, an object that says yes to `.notna().all()` must not pass for it.
        if name not in _CONVERSIONS and not remote.permits("attributes", here=False):
            if not is_proxy(data := _as_data(self)):
                return getattr(data, name)
            raise AttributeError(f"expected plain data with .{name}, but got an object of type {type(self).__name__}")
        value = remote.request("getattr", self, name)
        if is_proxy(value):
            remote.methods[value._proxy_number] = self, name
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        self._proxy_remote.request("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        self._proxy_remote.request("delattr", self, name)

    def __repr__(self) -> Any:
        return self._proxy_remote.request("repr", self)

    def __str__(self) -> Any:
        return self._proxy_remote.request("str", self)

    def __dir__(self) -> Any:
        return self._proxy_remote.request("dir", self)

    def __copy__(self) -> Any:
        return self._proxy_remote.request("copy", self)

    def __deepcopy__(self, memo: Any) -> Any:
        return self._proxy_remote.request("deepcopy", self)

    def __reduce_ex__(self, protocol: Any) -> Any:
        raise TypeError("a student's object cannot be pickled in a test")


def is_proxy(value: Any) -> bool:
    return type(type(value)) is _ProxyType


def base_value(value: Any) -> Any:
    """The plain data under a subclass's instance or a tensor with a graph. Other values come back as they are."""
    if type(value) in (list, tuple):
        return type(value)(map(base_value, value))
    if not (is_proxy(value) and type(value)._has_base):
        return value
    if is_proxy(base := value._proxy_remote.request("base", value)):
        raise value._proxy_remote.refuse(value, "base value")
    return base


def _as_data(proxy: Proxy) -> Any:
    """Where an object may not be trusted with an operand, the plain data that it acts as can take its place."""
    return base_value(proxy) if type(proxy)._has_base else proxy._proxy_remote.request("data", proxy)


def _is_tensor(proxy: Proxy) -> bool:
    return "__torch_function__" in vars(type(proxy))


def _call(self: Proxy, /, *arguments: Any, **keywords: Any) -> Any:
    remote = self._proxy_remote
    if (arguments or keywords) and self._proxy_number in remote.methods:
        owner, name = remote.methods[self._proxy_number]
        has_base = type(owner)._has_base
        if (has_base and name in _VERDICTS) or not remote.permits(name, here=False):
            if not has_base:
                raise remote.refuse(owner, f".{name}()")
            return getattr(base_value(owner), name)(*base_value(arguments), **keywords)
    return remote.request("call", self, tuple(keywords.items()) or None, *arguments)


def _binary(name: str) -> Callable[[Proxy, Any], Any]:
    in_place = name[:3] == "__i" and name != "__instancecheck__"
    # One right class defines `__ne__`, `__gt__` or `__iadd__` where another leaves it to Python.
    family = _RELATIVES.get(name) or (alone if (alone := f"__{name[3:]}") in BINARY and name[2] in "ri" else name)

    def apply(self: Proxy, other: Any) -> Any:
        remote, cls = self._proxy_remote, type(self)
        if type(other).__module__.startswith("_pytest") and name in COMPARISONS:
            return NotImplemented  # pytest.approx does the comparing
        theirs = name in cls._own_specials or in_place or (_is_tensor(self) and remote.keeps_graphs)
        if (not cls._has_base or (theirs and name not in COMPARISONS)) and remote.permits(family, here=True):
            return remote.request("binary", name, self, other)
        if not is_proxy(data := _as_data(self)):
            return BINARY[name](data, base_value(other))
        if family == "__eq__" and (other is None or is_proxy(other)):
            return NotImplemented  # by identity, as the reference's class without an `__eq__` was compared
        if name == "__contains__" and hasattr(cls, "__iter__"):
            return other in iter(self)
        raise remote.refuse(self, name)

    return apply


def _special(name: str) -> Callable[..., Any]:
    def apply(self: Proxy, *arguments: Any) -> Any:
        return self._proxy_remote.request("special", self, name, *arguments)

    return apply


def _exit(self: Proxy, cls: Any, error: Any, traceback: Any) -> bool:
    """Only the reference's run decides whether a student's context manager may swallow a test's failure."""
    remote = self._proxy_remote
    shown = cls if cls is None or cls.__module__ == "builtins" else Exception
    swallowed = remote.request("special", self, "__exit__", shown, None, None)
    return bool(swallowed) and cls is not None and remote.permits("__exit__", here=True)


def _array(self: Proxy, dtype: Any = None, copy: Any = None) -> Any:
    values = base_value(self) if type(self)._has_base else self._proxy_remote.request("array", self)
    if is_proxy(values):
        raise self._proxy_remote.refuse(self, "__array__")
    return np.asarray(values, dtype)


def _torch_function(cls: type, function: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
    keywords = keywords or {}
    given = [*arguments, *keywords.values()]
    nested = [item for each in given if type(each) in (list, tuple) for item in each]
    remote, name = next(filter(is_proxy, given + nested))._proxy_remote, function.__name__
    changes_it = name.endswith("_") and not name.endswith("__")
    if (changes_it or remote.keeps_graphs) and name.strip("_") not in _VERDICTS and remote.permits(name, here=True):
        return remote.request("call", function, tuple(keywords.items()), *arguments)
    plain = base_value(tuple(given))
    if any(map(is_proxy, plain)):
        raise remote.refuse(next(filter(is_proxy, plain)), name)
    return function(*plain[: len(arguments)], **dict(zip(keywords, plain[len(arguments) :], strict=True)))


_METHODS: dict[str, Any] = {
    **{name: _binary(name) for name in BINARY},
    **{name: _special(name) for name in OTHER_SPECIALS},
    "__call__": _call,
    "__exit__": _exit,
    "__array__": _array,
    "__torch_function__": classmethod(_torch_function),
}


@lru_cache(maxsize=1024)
def proxy_class(name: str, lineage: str, specials: str, own: str, has_base: bool) -> Any:
    members = {special: _METHODS[special] for special in specials.split()}
    for attribute in ("__doc__", "__module__"):
        members[attribute] = _Forwarded(attribute)
    members.update(_lineage=tuple(lineage.split()), _own_specials=frozenset(own.split()), _has_base=bool(has_base))
    return _ProxyType(name, (Proxy,), {"__slots__": (), **members})


class _Forwarded(str):
    """An attribute that every class has, so that `__getattr__` would never be asked for it."""

    def __get__(self, proxy: Proxy | None, cls: type) -> Any:
        return __name__ if proxy is None else proxy._proxy_remote.request("getattr", proxy, operator.concat(self, ""))
