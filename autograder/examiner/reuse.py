"""Whether an examiner may take a second student. A fresh fork costs more than most students' checks do.

It may only if nothing can pass from one student to the next: the tests must use only libraries that compute, must
neither configure one nor run text as code, and everything that they can reach must be just as it was.
"""

from __future__ import annotations

import ast
import gc
import re
import sys
import threading
import warnings
from collections.abc import Collection, Iterable
from operator import is_
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from autograder.bridge.codec import PLAIN
from autograder.bridge.frozen import freeze
from autograder.bridge.objects import is_installed
from autograder.bridge.types import rule_for
from autograder.pysource.statements import imported_modules, statements

_COMPUTING_ONLY = frozenset(
    """
    __future__ abc array bisect cmath collections copy csv dataclasses datetime enum fractions functools hashlib heapq
    inspect io itertools json math numbers operator pathlib random re statistics string textwrap time types typing
    unittest autograder numpy pandas pytest scipy sklearn torch
    """.split()  # noqa: SIM905
)
_RISKY_WORD = re.compile(
    r"eval|exec|query|\w*pickle|ctypes|__import__|get_ipython|sys|os|mock|\w*patch|\w*plot\w*|setattr|delattr|vars"
    r"|use\w*|register\w*|enable\w*|disable\w*|\w*filter\w+|simplefilter|\w*context|set_\w+"
    r"|set(?!default|diff|xor)[a-z]+"
)
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8
_TRANSPARENT = {
    "cell",
    "method",
    "staticmethod",
    "classmethod",
    "property",
    "partial",
    "_lru_cache_wrapper",
    "UnionType",
}
_MAX_OBJECTS = 200_000


def is_tame(source: str, local: Collection[str] = ()) -> bool:
    """`local` modules are judged by their own source. An unknown library may keep something, as `signal` an alarm."""
    if {module.partition(".")[0] for module in imported_modules(source)}.difference(_COMPUTING_ONLY, local):
        return False
    for statement in statements(source, "test"):
        for node in ast.walk(statement.node) if statement.node else ():
            fields = ("name",) if isinstance(node, ast.alias) else ("id", "attr", "arg", "module")
            words = (word for field in fields for word in (getattr(node, field, None) or "").split("."))
            if any(map(_RISKY_WORD.fullmatch, words)):
                return False
            if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
                target = node.value if isinstance(node, ast.Subscript) else node
                if isinstance(target, ast.Attribute) and getattr(target.value, "id", "") != "self":
                    return False
    return True


def _local_modules() -> list[ModuleType]:
    return [module for name, module in sys.modules.items() if _is_local(name, module)]


def _is_local(name: str, module: Any) -> bool:
    return name != "__main__" and bool(vars(module).get("__file__")) and not is_installed(module) and "." not in name


def _belongs_to_a_library(value: Any) -> bool:
    if isinstance(value, ModuleType):
        return is_installed(value)
    home = type(value).__module__.partition(".")[0]
    if home in ("_pytest", "autograder", "_frozen_importlib", "__future__", "typing"):
        return True
    if isinstance(value, type | FunctionType):
        return is_installed(sys.modules.get(value.__module__))
    return type(value).__name__ in _LIBRARY_CALLABLES


_LIBRARY_CALLABLES = {"builtin_function_or_method", "ufunc", "_ArrayFunctionDispatcher"} | {
    f"{kind}_descriptor" for kind in ("getset", "member", "method", "wrapper")
}


class Snapshot:
    """All that can be reached from some roots and from local modules, short of the libraries."""

    def __init__(self, roots: Iterable[object]) -> None:
        self._modules, self._module_count = _local_modules(), len(sys.modules)
        self._holders: list[Any] = []
        self._data: list[Any] = []
        self.complete = self._explore([*roots, *self._modules])
        self._referents, self._rest = gc.get_referents(*self._holders), self._state()

    def _explore(self, pending: list[Any]) -> bool:
        seen = {id(vars(sys.modules["builtins"]))}
        while pending:
            value = pending.pop()
            if type(value) in PLAIN or type(value) is CodeType or id(value) in seen or _belongs_to_a_library(value):
                continue
            seen.add(id(value))
            kind = rule_for(type(value))
            if kind and not kind.container:
                self._data += [value] if kind.refill else []
            elif kind or _shows_its_state(type(value)):
                self._holders.append(value)
                pending += gc.get_referents(value)
            else:
                return False
            if len(seen) > _MAX_OBJECTS:
                return False
        return True

    def _state(self) -> list[Any]:
        torch = sys.modules.get("torch")
        return [
            [_digest(value) for value in self._data],
            [
                list(value) for value in self._holders if isinstance(value, dict)
            ],  # the collector does not list text keys
            (threading.active_count(), list(warnings.filters), np.geterr(), sys.stdout, sys.stderr),
            torch and (torch.is_grad_enabled(), torch.get_default_dtype()),
        ]

    def still_holds(self) -> bool:
        referents = gc.get_referents(*self._holders)
        if len(referents) != len(self._referents) or not all(map(is_, referents, self._referents)):
            return False
        if len(sys.modules) != self._module_count and _local_modules() != self._modules:
            return False
        self._module_count = len(sys.modules)
        return self._state() == self._rest


def _shows_its_state(cls: type) -> bool:
    """Whether the garbage collector can list all of it, which it cannot for what is kept in C."""
    if issubclass(cls, type | FunctionType | ModuleType) or cls.__name__ in _TRANSPARENT:
        return True
    written_in_python = [base.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE for base in cls.__mro__]
    return all(
        each or base in (object, tuple, list, dict) for each, base in zip(written_in_python, cls.__mro__, strict=True)
    )


def _digest(value: Any) -> object:
    if type(value) is np.ndarray and not value.dtype.hasobject and value.flags.c_contiguous:
        return value.shape, value.dtype, value.flags.writeable, xxh3_64_intdigest(value.reshape(-1).view(np.uint8).data)
    frozen = freeze(value)
    return object() if frozen is None else xxh3_64_intdigest(frozen)
