"""The test's own functions and objects, which stay here while the student's code uses them from afar.

The student's code chooses the arguments, so a careless spy, such as one around `open` or `eval`, would act for it
among the hidden tests. While such a call runs, an audit hook refuses whatever could reach a secret.
"""

from __future__ import annotations

import copy
import copyreg
import dataclasses
import inspect
import io
import os
import pickle
import sys
from collections.abc import Callable, Iterator, MappingView
from functools import partial
from hashlib import sha1
from types import BuiltinFunctionType, CoroutineType, FunctionType, MethodType, ModuleType
from typing import Any
from unittest.mock import DEFAULT, NonCallableMock

from autograder.bridge.codec import PLAIN
from autograder.bridge.objects import BINARY, SPECIALS, is_installed, is_installed_path, library_name, specials_of
from autograder.bridge.policy import Cause, Permits
from autograder.bridge.types import BY_TYPE
from autograder.bridge.types.rule import plain

_FUNCTIONS = (FunctionType, BuiltinFunctionType, MethodType, partial)
_NEVER_LENT = ("_pytest", "pytest", "pluggy", "unittest", "autograder", "matplotlib")  # packages
_NOT_FORWARDED = frozenset({"__array__", "__torch_function__", "__await__", "__instancecheck__", "__subclasscheck__"})
_OF_FILES = frozenset(
    """
    read readline readlines write writelines seek tell flush close closed name mode encoding readable writable seekable
    """.split()  # noqa: SIM905
)
_RISKY_EVENTS = frozenset(
    """
    open compile pickle.find_class marshal.load os.system os.exec os.posix_spawn os.spawn os.fork subprocess.Popen
    os.rename os.link ctypes.dlopen sqlite3.connect
    """.split()  # noqa: SIM905
)
_OF_PLAIN_DATA = ("builtins", "collections", "datetime", "decimal", "fractions")  # modules
_WHOLE_OBJECT: dict[str, Callable[[Any], Any]] = {
    "repr": repr,
    "dir": dir,
    "str": str,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
}


def _is_from_library(cls: type) -> bool:
    return is_installed(sys.modules.get(cls.__module__))


def _is_never_lent(cls: type) -> bool:
    return any(str(base.__module__).partition(".")[0] in _NEVER_LENT for base in cls.__mro__)


def is_bag_of_attributes(value: Any) -> bool:
    """Whether it is a library's object that an empty instance and its attributes make up again."""
    cls: Any = type(value)
    usual = cls.__new__ is object.__new__ and cls.__reduce_ex__ is object.__reduce_ex__
    usual = usual and cls.__reduce__ is object.__reduce__ and not vars(copyreg)["_slotnames"](cls)
    return usual and hasattr(value, "__dict__") and library_name(cls) is not None and not _is_never_lent(cls)


def _is_plain_data(cls: type) -> bool:
    """Its methods lead nowhere else, unlike a generator's `gi_frame`."""
    return cls in PLAIN or cls in BY_TYPE and cls.__module__ in _OF_PLAIN_DATA or cls.__module__ == "collections.abc"


def _signature(function: Any) -> inspect.Signature | None:
    """Without the defaults, which may be expected values."""
    if type(function) not in (FunctionType, MethodType):
        return None
    try:
        parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    except (TypeError, ValueError):
        return None
    return inspect.Signature([each if each.default is each.empty else each.replace(default=...) for each in parameters])


class _LibraryPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        named = value if isinstance(value, type | FunctionType) else type(value)
        if not (_is_from_library(named) if isinstance(named, type) else library_name(named)):
            raise pickle.PicklingError("it is the test's own")
        if isinstance(named, type) and _is_never_lent(named):
            raise pickle.PicklingError("it is the test runner's")
        return NotImplemented


class Lender:
    """`is_secret` tells which paths the student's code must not reach."""

    def __init__(self, permits: Permits, is_secret: Callable[[str], bool]) -> None:
        self._permits, self._is_secret = permits, is_secret
        self._objects: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._copied: set[int] = set()  # the candidate can hand these back, and do nothing else with them
        self._count = 0
        self._calls_under_way = 0
        self._is_auditing = False
        self.lends_objects = True  # and not only functions
        self.students_words: set[str] = set()  # a class of such a name is one that the student's code has too

    def number(self, value: Any) -> int:
        if id(value) not in self._numbers:
            self._count += 1
            self._numbers[id(value)], self._objects[self._count] = self._count, value
        return self._numbers[id(value)]

    def get(self, number: int) -> Any:
        return self._objects.get(plain(number, int))

    def take_back(self) -> None:
        self._objects.clear()
        self._numbers.clear()

    def describe(self, value: Any) -> tuple[Any, ...] | None:
        """What the candidate makes its stand-in or its copy from. None where the value cannot be lent."""
        cls = type(value)
        if issubclass(cls, _FUNCTIONS):
            name, doc = getattr(value, "__name__", "function"), value.__doc__
            return "function", self.number(value), name, doc, _signature(value), cls is FunctionType
        if cls is CoroutineType:
            return "coroutine", self.number(value)
        if issubclass(cls, Iterator) and not issubclass(cls, io.IOBase | NonCallableMock) and _is_from_library(cls):
            return (
                "borrowed",
                self.number(value),
                cls.__name__,
                "__iter__ __next__",
                cls if library_name(cls) else object,
            )
        is_mock = issubclass(cls, NonCallableMock)
        named = value if issubclass(cls, type) else cls
        is_theirs_too = named.__name__ in self.students_words and not _is_from_library(named)
        if not is_mock and (is_theirs_too or not self.lends_objects):
            return None
        is_mock = is_mock or cls is type(DEFAULT)  # one of `mock.sentinel`
        if not is_mock and (_is_never_lent(cls) or issubclass(cls, ModuleType)):
            return None
        if is_mock or issubclass(cls, io.IOBase | type | MappingView) or not _is_from_library(cls):
            lineage = (each for each in value.__class__.__mro__ if _is_from_library(each) and not _is_never_lent(each))
            library_class = object if issubclass(cls, type) else next(lineage)
            if library_class is not object and not (
                is_mock or issubclass(cls, io.IOBase) or inspect.isabstract(library_class)
            ):
                detail = f"The test passes in its own kind of {library_class.__name__}, which only acts like one here."
                self._permits.distrust_failure(Cause.CANNOT_CROSS, detail)
            specials = " ".join(specials_of(cls).keys() - _NOT_FORWARDED)
            disabled = " ".join(name for name in SPECIALS if getattr(cls, name, True) is None)
            fields = tuple(each.name for each in dataclasses.fields(value)) if dataclasses.is_dataclass(cls) else None
            return "borrowed", self.number(value), cls.__name__, specials, library_class, disabled, fields
        try:
            _LibraryPickler(pickled := io.BytesIO()).dump(value)
        except Exception:
            return None
        self._copied.add(number := self.number(value))
        return "copy", number, pickled.getvalue()

    def perform(self, operation: str, number: int, *arguments: Any) -> Any:
        """Everything here is the candidate's word."""
        if plain(number, int) not in self._objects or number in self._copied:
            raise self._permits.refuse(Cause.REACHES_IN, "The code used an object that an earlier check passed in.")
        if not self._is_auditing:
            self._is_auditing = True
            sys.addaudithook(self._audit)
        self._calls_under_way += 1
        try:
            return self._perform(operation, self._objects[number], *arguments)
        finally:
            self._calls_under_way -= 1

    def _perform(self, operation: str, value: Any, *arguments: Any) -> Any:
        is_object = not issubclass(type(value), _FUNCTIONS)
        match operation, arguments:
            case "call", (tuple(positional), tuple(keywords)):
                return value(*positional, **dict(keywords))
            case "await", () if type(value) is CoroutineType:
                return self._step(value)
            case "special", (name, *operands) if is_object and plain(name, str) in specials_of(type(value)):
                if name not in _NOT_FORWARDED:
                    return BINARY[name](value, *operands) if name in BINARY else getattr(value, name)(*operands)
            case "getattr", (name,) if is_object:
                self._require_open(value, plain(name, str), reading=True)
                return getattr(value, name)
            case "getattr of its class", (name,) if is_object:
                self._require_open(type(value), plain(name, str), reading=True)
                return getattr(type(value), name)
            case "setattr", (name, *new) if is_object:
                self._require_open(value, plain(name, str), reading=False)
                return setattr(value, name, *new) if new else delattr(value, name)
            case "vars", () if is_object:
                if _is_from_library(type(value)) or any(
                    name.startswith("_") for name in getattr(value, "__dict__", "_")
                ):
                    self._require_open(value, "__dict__", reading=True)
                return dict(vars(value))
            case "new", (tuple(positional), tuple(keywords)) if not _is_from_library(type(value)):
                return type(value)(*positional, **dict(keywords))
            case _, () if is_object and operation in _WHOLE_OBJECT:
                return _WHOLE_OBJECT[operation](value)
        raise PermissionError("not allowed")

    def _step(self, coroutine: Any) -> tuple[Any, ...]:
        """Its result, or nothing where it lets others run. The test's own event loop is busy waiting for this call."""
        try:
            if coroutine.send(None) is None:
                return ()
        except StopIteration as end:
            return (end.value,)
        raise self._permits.refuse(Cause.ONE_PROCESS, "The code awaits a coroutine of the test's that itself waits.")

    def _require_open(self, value: Any, name: str, reading: bool) -> None:
        """Open are its public data, what the test's own classes define, and what the reference's run used."""
        cls = value if issubclass(type(value), type) else type(value)
        definer = next((base for base in cls.__mro__ if name in vars(base)), None)
        if name.startswith("_"):
            is_open = reading and name in ("__name__", "__qualname__")
        elif issubclass(type(value), NonCallableMock):
            is_open = definer is None and name != "method_calls"
        elif issubclass(type(value), io.IOBase):
            is_open = reading and name in _OF_FILES
        elif not reading:
            is_open = value is not cls and not callable(getattr(definer, name, None))
        else:
            is_usual = definer is None or not _is_from_library(definer) or _is_plain_data(definer)
            is_open = is_usual or self._permits.allow(f"reads the test's {name}")
        if not is_open:
            if not reading or hasattr(value, name):
                detail = f"The code uses .{name} of the test's {type(value).__name__}, which is closed to it."
                self._permits.distrust_failure(Cause.REACHES_IN, detail)
            raise AttributeError(f"{type(value).__name__!r} object has no attribute {name!r}")

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._calls_under_way or event not in _RISKY_EVENTS:
            return
        subject: Any = arguments[:2] if event == "pickle.find_class" else arguments[0] if arguments else ""
        if event == "open" and type(subject) is not int:
            if not self._is_secret(os.fsdecode(subject)):
                return
            subject = os.path.basename(subject)
        elif event == "compile" and type(arguments[1]) is str and _is_importing(arguments[1]):
            return
        if not self._permits.allow(f"{event} {sha1(ascii(subject).encode()).hexdigest()}"):
            raise self._permits.refuse(Cause.REACHES_IN, f"The code had one of the test's functions use {event}.")


def _is_importing(filename: str) -> bool:
    return is_installed_path(filename) and "importlib" in sys._getframe(2).f_code.co_filename
