"""The student's exceptions in the examiner, rebuilt from hostile parts without running any constructor."""

from __future__ import annotations

import sys
from typing import Any, TypeGuard

from autograder.bridge.proxy import loaded_class
from autograder.bridge.types.rule import plain

_TEST_RUNNERS = ("unittest", "_pytest", "nose", "autograder")  # some of their exceptions end a test without failing it
_BUILTIN_FIELDS = ("errno", "strerror", "filename", "code", "value")


def is_exception(cls: Any) -> TypeGuard[type[BaseException]]:
    return issubclass(type(cls), type) and issubclass(cls, BaseException)


def is_mirror(cls: type) -> bool:
    return vars(cls).get("__str__") is _students_text


def exception_class(name: str, bases: tuple[type, ...]) -> type:
    """A library's class if it is loaded here, or else a mirror: a new one with the same ancestry."""
    known = loaded_class(plain(name, str))
    if is_exception(known) and not any(base.__module__.startswith(_TEST_RUNNERS) for base in known.__mro__):
        return known
    if not (plain(bases, tuple) and all(map(is_exception, bases))):
        raise TypeError("not an exception")
    module, _, own_name = name.rpartition(":")
    is_students = hasattr(sys.modules.get(module), "__theirs__")  # a doctest spells out the module
    return type(own_name, bases, {"__module__": module if is_students else "__main__", "__str__": _students_text})


def _students_text(error: BaseException) -> str:
    return str(vars(error).get("from_student", BaseException.__str__(error)))


def rebuild(cls: Any, arguments: Any, text: Any, attributes: Any = ()) -> BaseException:
    if not is_exception(cls):
        raise TypeError("not an exception")
    if issubclass(cls, BaseExceptionGroup):
        cls = RuntimeError
    builtin: Any = cls
    while builtin.__module__ != "builtins":
        builtin = builtin.__base__
    error: BaseException = builtin.__new__(cls)
    error.args = plain(arguments, tuple) if cls is builtin or is_mirror(cls) else (text,)
    for name, value in plain(attributes, tuple):
        if plain(name, str) in _BUILTIN_FIELDS and hasattr(builtin, name):
            getattr(builtin, name).__set__(error, value)
        elif not (name.startswith("_") or hasattr(cls, name)):
            vars(error)[name] = value
    vars(error)["from_student"] = plain(text, str)
    return error
