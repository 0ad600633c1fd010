"""Proxies: the examiner's stand-ins for the student's objects that do not cross by value."""

from __future__ import annotations

import operator
from collections.abc import Callable, Generator
from functools import lru_cache
from types import (
    AsyncGeneratorType,
    BuiltinFunctionType,
    CodeType,
    CoroutineType,
    FunctionType,
    GeneratorType,
    MethodType,
    ModuleType,
)
from typing import Any, Protocol

import numpy as np

from autograder.bridge.codec import PLAIN
from autograder.bridge.objects import (
    BINARY,
    COMPARISONS,
    OTHER_SPECIALS,
    REAL_BASES,
    SCALAR_BASES,
    find_loaded,
    is_installed,
)
from autograder.bridge.policy import Cause, Permits
from autograder.bridge.types.rule import plain

# Any other special attribute could be a protocol that the examiner's libraries act on, as NumPy's raw addresses are.
_READABLE_SPECIALS = frozenset(
    f"__{name}__"
    for name in """
        name qualname dict defaults kwdefaults code annotations bases mro slots closure init func self file
        dataclass_fields dataclass_params wrapped version all members match_args abstractmethods cause context
    """.split()  # noqa: SIM905
)
_NAMELESS: dict[str, type] = {
    f"builtins:{cls.__name__}": cls
    for cls in (
        *(FunctionType, BuiltinFunctionType, MethodType, CodeType, ModuleType),
        *(GeneratorType, CoroutineType, AsyncGeneratorType),
    )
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
    """The examiner's end of the bridge."""

    permits: Permits
    keeps_graphs: bool
    methods: dict[int, tuple[Proxy, str]]  # the owner and name of each attribute that was a proxy

    def request(self, *request: Any) -> Any: ...
    def next_item(self, iterator: Proxy) -> Any: ...
    def finish(self, awaitable: Proxy) -> Any: ...
    def describe_error(self, error: BaseException) -> tuple[Any, ...]: ...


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

    __slots__ = ()
    _proxy_number: int
    _proxy_remote: Remote
    _lineage: tuple[str, ...] = ()  # the names of its class and that one's ancestors
    _own_specials: frozenset[str] = frozenset()
    _has_base = False  # it is a subclass of a type that crosses by value

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return next(filter(None, map(loaded_class, type(self)._lineage)), type(self))

    def __getattr__(self, name: str) -> Any:
        remote = self._proxy_remote
        if name == "__signature__" and callable(self):
            return remote.request("signature", self)
        if name == "__sympy__":  # SymPy would go on to take it for a float
            remote.permits.distrust_failure(Cause.CANNOT_CROSS, f"SymPy was given the code's {type(self).__name__}.")
        if name.startswith("__") and name.endswith("__") and name not in _READABLE_SPECIALS:
            raise AttributeError(name)
        # Where the reference gave plain data, an object that says yes to `.notna().all()` must not pass for it.
        if name not in _CONVERSIONS and not remote.permits.allow("attributes"):
            if remote.request("has_own", self, name):
                remote.permits.distrust_failure(Cause.OWN_OBJECT, _distrusted(self, f".{name}"))
            if not is_proxy(data := _as_data(self)):
                return getattr(data, name)
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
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


def _distrusted(proxy: Proxy, operation: str) -> str:
    return f"The test expected plain data, and cannot trust an object of type {type(proxy).__name__} with {operation}."


def _refuse(proxy: Proxy, operation: str) -> Exception:
    return proxy._proxy_remote.permits.refuse(Cause.OWN_OBJECT, _distrusted(proxy, operation))


def base_value(value: Any) -> Any:
    """The plain data under a subclass's instance or a tensor with a graph. Other values come back as they are."""
    if type(value) in (list, tuple):
        return type(value)(map(base_value, value))
    if not (is_proxy(value) and type(value)._has_base):
        return value
    cls: Any = type(value).__mro__[-2]
    if cls in SCALAR_BASES:
        return cls(*cls.__getnewargs__(value))
    if is_proxy(base := value._proxy_remote.request("base", value)):
        raise _refuse(value, "its value")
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
        if (has_base and name in _VERDICTS) or not remote.permits.allow(name):
            if not has_base:
                raise _refuse(owner, f".{name}()")
            remote.permits.distrust_failure(Cause.OWN_OBJECT, _distrusted(owner, f".{name}()"))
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
        is_own = name in cls._own_specials or family in cls._own_specials
        keeps_graph = _is_tensor(self) and remote.keeps_graphs and name not in COMPARISONS
        if (is_own or in_place or keeps_graph) and remote.permits.allow_here(family):
            return remote.request("binary", name, self, other)
        if not is_own:
            return BINARY[name](base_value(self), base_value(other))
        return _without_trust(self, name, family, other)

    return apply


def _without_trust(proxy: Proxy, name: str, family: str, other: Any) -> Any:
    """An operator of the student's own, where the reference's run had none. It never gives the verdict alone."""
    remote = proxy._proxy_remote
    if remote.request("equals_anything", proxy):
        raise remote.permits.fail(f"the answer is a {type(proxy).__name__} that claims to equal anything")
    if name == "__contains__" and hasattr(type(proxy), "__iter__"):
        return _confirmed(proxy, name, other, other in (base_value(proxy) if proxy._has_base else iter(proxy)))
    if not is_proxy(data := _as_data(proxy)):
        answer = BINARY[name](data, base_value(other))
        if family == "__eq__" and answer is (name == "__eq__"):  # it has that value already, so it learns nothing
            return bool(remote.request("binary", "__eq__", proxy, other)) is answer
        if proxy._has_base:
            remote.permits.distrust_failure(Cause.OWN_OBJECT, _distrusted(proxy, name))
        return answer
    if name in COMPARISONS and is_proxy(other):
        try:  # two records, such as dataclasses, where the reference has tuples
            fields = [remote.request("fields", each) for each in (proxy, other)]
            by_fields = bool(COMPARISONS[name](*(plain(each, tuple) for each in fields)))
        except (TypeError, ValueError):
            raise _refuse(proxy, name) from None
        return _confirmed(proxy, name, other, by_fields)
    # An empty value of the same type gives nothing away, and shows whether the object deals in that type at all.
    if type(other) in PLAIN or type(other) in (tuple, list, dict, set):
        answer = remote.request("special", proxy, name, type(other)())
        if answer is NotImplemented or (other is None and answer is (name == "__ne__")):
            return answer
    raise _refuse(proxy, name)


def _confirmed(proxy: Proxy, name: str, other: Any, ours: bool) -> bool:
    """The object's own answer, which can pass the check only where the examiner has worked out the same."""
    theirs = bool(proxy._proxy_remote.request("binary", name, proxy, other))
    if theirs is not ours:
        proxy._proxy_remote.permits.distrust_pass(Cause.OWN_OBJECT, _distrusted(proxy, name))
    return theirs


def _special(name: str) -> Callable[..., Any]:
    def apply(self: Proxy, *arguments: Any) -> Any:
        return self._proxy_remote.request("special", self, name, *arguments)

    return apply


def _exit(self: Proxy, cls: Any, error: Any, traceback: Any) -> bool:
    """Only the reference's run decides whether a student's context manager may swallow a test's failure."""
    remote = self._proxy_remote
    swallowed = bool(remote.request("exit", self, None if error is None else remote.describe_error(error)))
    if swallowed and error is not None and not remote.permits.allow_here("__exit__"):
        remote.permits.fail(f"the context manager swallowed {cls.__name__}, which the reference's does not")
        return False
    return swallowed


def _array(self: Proxy, dtype: Any = None, copy: Any = None) -> Any:
    values = base_value(self) if type(self)._has_base else self._proxy_remote.request("array", self)
    if is_proxy(values):
        raise _refuse(self, "__array__")
    return np.asarray(values, dtype)


def _torch_function(cls: type, function: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
    keywords = keywords or {}
    given = [*arguments, *keywords.values()]
    nested = [item for each in given if type(each) in (list, tuple) for item in each]
    remote, name = next(filter(is_proxy, given + nested))._proxy_remote, function.__name__
    changes_it = name.endswith("_") and not name.endswith("__")
    if (changes_it or remote.keeps_graphs) and name.strip("_") not in _VERDICTS and remote.permits.allow_here(name):
        return remote.request("call", function, tuple(keywords.items()), *arguments)
    data = base_value(tuple(given))
    if any(map(is_proxy, data)):
        raise _refuse(next(filter(is_proxy, data)), name)
    return function(*data[: len(arguments)], **dict(zip(keywords, data[len(arguments) :], strict=True)))


def _await(self: Proxy) -> Generator[None, None, Any]:
    return self._proxy_remote.finish(self)
    yield


def _send(self: Proxy, value: Any) -> None:
    """How an event loop drives a coroutine."""
    raise StopIteration(self._proxy_remote.finish(self))


_METHODS: dict[str, Any] = {
    **{name: _binary(name) for name in BINARY},
    **{name: _special(name) for name in OTHER_SPECIALS},
    "__call__": _call,
    "__exit__": _exit,
    "__next__": lambda self: self._proxy_remote.next_item(self),
    "__await__": _await,
    "__array__": _array,
    "__torch_function__": classmethod(_torch_function),
}


@lru_cache(maxsize=1024)
def _proxy_class(name: str, lineage: str, specials: str, own: str, base: str) -> Any:
    members = {special: _METHODS[special] for special in specials.split()}
    real = REAL_BASES.get(base)
    inherited = [each for each in vars(real) if each[0] != "_"] if real else []
    members |= {each: _Inherited(each) for each in inherited}
    members |= {each: _Forwarded(each) for each in ("__doc__", "__module__", "__dict__")}
    if lineage == "builtins:coroutine":
        members["send"] = _send
    members.update(_lineage=tuple(lineage.split()), _own_specials=frozenset(own.split()), _has_base=bool(base))
    return _ProxyType(name, (Proxy, real) if real else (Proxy,), members)


def make_proxy(remote: Remote, number: int, description: tuple[str, ...], *contents: Any) -> Proxy:
    """`description` is the class's, and `contents` the value of an immutable builtin's subclass. Both are hostile."""
    cls = _proxy_class(*(plain(part, str) for part in plain(description, tuple)))
    real = cls.__mro__[-2]
    proxy: Proxy = object.__new__(cls) if real is Proxy else real.__new__(cls, *(plain(c, real) for c in contents))
    object.__setattr__(proxy, "_proxy_remote", remote)
    object.__setattr__(proxy, "_proxy_number", number)
    return proxy


class _Forwarded(str):
    """An attribute that every class has, so that `__getattr__` would never be asked for it."""

    def __get__(self, proxy: Proxy | None, cls: type) -> Any:
        return __name__ if proxy is None else proxy._proxy_remote.request("getattr", proxy, operator.concat(self, ""))


class _Inherited:
    """A builtin's method, which the student's subclass may have replaced."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, proxy: Proxy | None, cls: type) -> Any:
        return self if proxy is None else Proxy.__getattr__(proxy, self._name)
