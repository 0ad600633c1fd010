"""The end beside the student's code. It is trusted with nothing, so it need only serve honest students well."""

from __future__ import annotations

import builtins
import copy
import inspect
import io
import operator
import sys
import warnings
from collections import UserList, UserString
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import ExitStack, suppress
from enum import Enum
from fractions import Fraction
from functools import cache
from numbers import Rational
from os import _exit, getpid
from types import SimpleNamespace
from typing import Any, Protocol, SupportsFloat, SupportsIndex

from numpy import asarray, generic, ndarray, seterr

from autograder.bridge import ambient
from autograder.bridge.codec import FOREIGN, PLAIN, Encoder, SharedObjects
from autograder.bridge.objects import BINARY, SPECIALS, has_graph, import_named, is_tensor
from autograder.bridge.peer import Peer
from autograder.bridge.types import rule_for
from autograder.bridge.types.arrays import split_view
from autograder.bridge.types.standard import NAMED_TUPLE, OWN_NAMED_TUPLES
from autograder.bridge.wire import Channel

_SPECIALS = frozenset(SPECIALS)
_ACTS_AS: tuple[tuple[Any, Callable[[Any], Any]], ...] = (
    *((Mapping, dict), (Set, set), (UserList, list), (UserString, str)),
    *((SupportsIndex, operator.index), (Rational, Fraction), (SupportsFloat, float)),
)
_SCALARS = (int, float, complex, str, bytes, generic)


class Host(Protocol):
    """Runs the student's cells. Its public methods are requests too."""

    last_error: BaseException | None

    def take_output(self) -> tuple[tuple[str, str], ...]: ...


def _name(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


@cache
def _data_base(cls: type) -> type | None:
    """The nearest ancestor that crosses by value."""
    return next((base for base in cls.__mro__ if base in PLAIN or rule_for(base)), None)


@cache
def _describe(cls: type) -> tuple[Any, ...]:
    """The class's name and ancestors, its special methods, and those of them that are not its data base's."""
    base = _data_base(cls)
    its, usual = _specials(cls), _specials(base or object)
    own = [name for name, method in its.items() if method is not usual.get(name)]
    return cls.__name__, " ".join(map(_name, cls.__mro__[:-1])), " ".join(its), " ".join(own), base is not None


def _specials(cls: type) -> dict[str, Any]:
    found = {name: vars(base)[name] for base in cls.__mro__[-2::-1] for name in _SPECIALS.intersection(vars(base))}
    return {name: found[name] for name in sorted(found) if found[name] is not None}


def _base_value(value: Any) -> Any:
    cls: Any = type(value)
    base: Any = _data_base(cls)
    if is_tensor(value):
        return value.detach().to_dense().as_subclass(base)
    if isinstance(value, ndarray):
        return ndarray.view(value, base)
    if base in PLAIN:
        return base.__getnewargs__(value)[0]
    kind = rule_for(base)
    assert kind
    return kind.build(*kind.split(value))


def _as_data(value: Any) -> Any:
    """The builtin that it acts as, such as a SymPy number's or a UserDict's. Anything else comes back as it is."""
    with suppress(Exception):
        for protocol, builtin in _ACTS_AS:
            if isinstance(value, protocol) and not operator.eq(value, object()):  # one that equals anything is none
                return builtin(value)
    return value


def _adds_nothing(value: Any) -> bool:
    """Whether a subclass's instance is as good as its base value."""
    if isinstance(value, Enum) or getattr(value, "__dict__", None):
        return False
    if isinstance(value, _SCALARS):
        return not any(name[0] != "_" for name in vars(type(value)))
    own = set().union(*(vars(cls) for cls in type(value).__mro__[:-2]))
    return isinstance(value, tuple) and hasattr(value, "_fields") and own - set(value._fields) <= _OF_NAMED_TUPLES


_OF_NAMED_TUPLES = {*vars(type(NAMED_TUPLE.build("T", ()))), "__annotations__", "__orig_bases__", "__firstlineno__"}


class _Pinned(SimpleNamespace):
    """A value to hand over as a proxy although it could be copied."""


class CandidateEndpoint(Peer):
    def __init__(self, channel: Channel, host: Host) -> None:
        super().__init__(channel)
        self._host, self._pid = host, getpid()
        self._objects: dict[int, Any] = {}
        self._handles: dict[int, Callable[..., Any]] = {}
        self._builtins = {**vars(builtins), "input": self._input}
        del self._builtins["open"]  # the shell wraps it, for paths on the student's own machine
        self._print = print
        self._forwarding = ExitStack()
        self._own_recursion_limit: int | None = None
        self.running_student_code = False

    def follow_period(self, period: int) -> None:
        if period != self._period:
            self._period, self._lasting = period, SharedObjects()

    def stays(self, value: Any) -> bool:
        return bool(split_view(value, self._lasting.objects)) if type(value) is ndarray else has_graph(value)

    def asides(self) -> Any:
        return self._host.take_output() or None

    def hear(self, asides: Any) -> None:
        for topic, value in asides:
            if topic == "seed":
                ambient.seed_everything(value)
            elif topic == "print":
                self._builtins["print"] = self._forwarded_print if value else self._print
            elif topic == "warnings":
                self._forward_warnings(value)
            elif topic == "stdin":
                sys.stdin = _ForwardedInput(self) if value else sys.__stdin__
            elif topic == "float errors":
                seterr(**dict(value))
            elif topic == "recursion":
                self._limit_recursion(value)
            elif topic == "grad":
                import_named("torch", "set_grad_enabled")(value)
            else:
                ambient.set_state(topic, value)

    def call_back(self, *request: Any) -> Any:
        self.running_student_code = False
        try:
            return self.request(*request)
        finally:
            self.running_student_code = True

    def _input(self, *prompt: Any) -> Any:
        return self.call_back("input", *prompt)

    def _limit_recursion(self, limit: int | None) -> None:
        """With None, the student's own limit holds again."""
        own = self._own_recursion_limit or sys.getrecursionlimit()
        self._own_recursion_limit = own if limit else None
        sys.setrecursionlimit(limit or own)

    def _forward_warnings(self, wanted: bool) -> None:
        self._forwarding.close()
        if wanted:
            self._forwarding.enter_context(warnings.catch_warnings(action="always"))
            vars(warnings)["showwarning"] = lambda text, category, *_: self.call_back("warn", category, str(text))

    def _forwarded_print(self, *values: Any, **options: Any) -> None:
        if options.get("file") in (None, sys.stdout, sys.stderr):
            options.pop("file", None)
            self.call_back("print", values, options)
        else:
            self._print(*values, **options)

    def perform(self, operation: str, *arguments: Any) -> Any:
        method = _OPERATIONS.get(operation) or getattr(self._host, operation)
        # Student code may replace builtins, but not those that this end goes on to use.
        restore, originals = builtins.__dict__.update, self._builtins
        restore(originals)
        try:
            self.running_student_code = True
            return method(*arguments)
        except BaseException as error:
            self._host.last_error = error
            raise
        finally:
            self.running_student_code = False
            restore(originals)
            if getpid() != self._pid:  # a fork that ran on past the student's code
                _exit(0)

    def export(self, value: Any, encoder: Encoder, depth: int) -> Any:
        cls: Any = type(value)
        if cls is _Pinned:
            value = value.value
            cls = type(value)
        elif type(value) is _Callback:
            return [FOREIGN, "handle", value.number]
        elif cls is ndarray:
            return [FOREIGN, "view", *map(encoder.encode, split_view(value, self._lasting.objects))]
        elif _data_base(cls) and not is_tensor(value) and _adds_nothing(value):
            if isinstance(value, tuple):
                OWN_NAMED_TUPLES[cls.__name__, cls._fields] = cls
                return encoder.state(value, NAMED_TUPLE, depth, False)
            return encoder.encode(_base_value(value), depth + 1)
        self._objects[id(value)] = value
        if issubclass(cls, type) and issubclass(value, BaseException):
            bases = tuple(base for base in value.__bases__ if issubclass(base, BaseException))
            return [FOREIGN, "exception", id(value), _name(value), encoder.encode(bases, depth + 1, False)]
        return [FOREIGN, "object", id(value), _name(value) if isinstance(value, type) else None, *_describe(cls)]

    def adopt(self, *parts: Any) -> Any:
        form, *details = parts
        if form == "object":
            return self._objects[details[0]]
        if form == "named":
            return import_named(*details)
        if details[0] not in self._handles:
            self._handles[details[0]] = _Callback(self, *details)
        return _drain(self._handles[details[0]]) if form == "iterator" else self._handles[details[0]]

    def rebuild_error(self, cls: Any, arguments: Any, text: Any, attributes: Any = ()) -> BaseException:
        error: BaseException = cls.__new__(cls, *arguments)
        error.args = arguments
        return error

    def describe_error(self, error: BaseException) -> tuple[Any, ...]:
        text, attributes = "", {}
        with suppress(Exception):
            text = str(error)[:2000]
            # An AttributeError holds the whole object that was searched.
            names = () if isinstance(error, AttributeError) else dir(error)
            attributes = {name: getattr(error, name, None) for name in names if name[0] != "_" and name != "args"}
        return type(error), error.args, text, tuple(each for each in attributes.items() if _is_worth_sending(each[1]))


def _is_worth_sending(value: Any) -> bool:
    return value is not None and not callable(value)


class _ForwardedInput(io.TextIOBase):
    def __init__(self, peer: CandidateEndpoint) -> None:
        self._peer = peer

    def read(self, size: int | None = -1) -> Any:
        return self._peer.call_back("stdin", "read", size)

    def readline(self, size: int | None = -1) -> Any:
        return self._peer.call_back("stdin", "readline", size)


class _Callback:
    """A test's function. It can be called, and nothing else."""

    def __init__(self, peer: CandidateEndpoint, number: int, name: str) -> None:
        self._peer, self.number, self.__name__ = peer, number, name

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._peer.call_back("call", self.number, arguments, tuple(keywords.items()))

    def __deepcopy__(self, memo: Any) -> _Callback:
        return self


def _drain(next_item: Callable[[], Any]) -> Iterator[Any]:
    return iter(next_item, object())  # ends on the test's StopIteration


def _attribute(target: Any, name: str) -> Any:
    value = getattr(target, name)
    return _Pinned(value=value) if name == "data" and has_graph(target) else value  # tests write weights through it


def _special_method(target: Any, name: str, *arguments: Any) -> Any:
    return getattr(type(target), name)(target, *arguments)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "call": lambda function, keywords, *arguments: function(*arguments, **dict(keywords or ())),
    "binary": lambda name, target, other: BINARY[name](target, other),
    "special": _special_method,
    "getattr": _attribute,
    "setattr": setattr,
    "delattr": delattr,
    "base": _base_value,
    "data": _as_data,
    "array": asarray,
    "repr": repr,
    "str": str,
    "dir": dir,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "signature": inspect.signature,
}
