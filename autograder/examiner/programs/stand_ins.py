"""Modules that stand for the student's. Attributes are read and set in the candidate, but see given.py."""

from __future__ import annotations

import sys
from collections.abc import Iterator, MutableMapping
from importlib import import_module
from itertools import count
from types import FrameType, ModuleType
from typing import Any

from autograder.bridge.objects import is_installed
from autograder.bridge.policy import Cause
from autograder.bridge.proxy import is_proxy
from autograder.bridge.types.rule import plain
from autograder.examiner.context import Context
from autograder.examiner.patches import noting_setattr
from autograder.examiner.programs.given import GivenScope
from autograder.examiner.programs.project import Location, Project

_PATCHERS = ("unittest.mock", "mock.mock", "_pytest.monkeypatch", "pkgutil")
_OF_THE_PROGRAM = frozenset({"__doc__", "__version__", "__author__", "__annotations__"})
_NUMBERS = count()
own_attributes = vars(ModuleType)["__dict__"].__get__


def _is_local(name: object) -> bool:
    return type(name) is not str or (name.startswith("__") and name not in _OF_THE_PROGRAM)


class StudentModule:
    """One of the student's modules, as the examiner reaches it."""

    def __init__(
        self, context: Context, project: Project, location: Location, theirs: Any, functions: Any, given: GivenScope
    ) -> None:
        """`functions` came with the module, to save asking for each. They serve until any name is rebound."""
        assert context.bridge
        self._context, self._bridge, self._project = context, context.bridge, project
        self.location, self.theirs = location, theirs
        self._redirected: dict[str, tuple[ModuleType, str]] = {}
        self._given, given.shared = given, lambda name: self._get_theirs(name, sys._getframe(1))
        self._unpatched: dict[str, tuple[Any, Any]] = {}  # a sealed name's first value here, and in the candidate
        self._prefix = f"{next(_NUMBERS)}."
        for name, function in (plain(pair, tuple) for pair in plain(functions, tuple)):
            if is_proxy(function):
                self._bridge.functions[self._prefix + plain(name, str)] = function
                self._bridge.names[id(function)] = name

    def _ask(self, operation: str, *arguments: Any) -> Any:
        return self._context.ask("program", operation, self.theirs, *arguments)

    def names(self, exported: bool = False) -> list[str]:
        return [plain(name, str) for name in plain(self._ask("names", exported), tuple)]

    def get(self, name: str, caller: FrameType) -> Any:
        return self._given[name] if name in self._given.names else self._get_theirs(name, caller)

    def _get_theirs(self, name: str, caller: FrameType) -> Any:
        self._context.names_used.add(name)
        if (kept := self._bridge.functions.get(self._prefix + name)) is not None:
            return kept
        try:
            value, module = plain(self._ask("get", name), tuple)
        except AttributeError:
            origin = self._project.origins(self.location.path).get(name)
            if origin and caller.f_globals.get("__name__") in _PATCHERS:
                return self._at_origin(name, *origin)
            raise
        if is_proxy(value):
            self._bridge.names[id(value)] = name
        return self._module(name, plain(module, str), value) if module else value

    def _module(self, name: str, module: str, proxy: Any) -> Any:
        """A module that the student's has imported. It is the examiner's own where the reference imports the same."""
        location = self._project.locate(module)
        if location and location.is_students:
            return import_module(module)
        return import_module(module) if self._project.origins(self.location.path).get(name) == (module, "") else proxy

    def _at_origin(self, name: str, module: str, member: str) -> Any:
        """A test patches a name that the reference imports and the student does not. It is patched where it lives."""
        home = import_module(module)
        self._redirected[name] = home, member
        return getattr(home, member) if member else home

    def set(self, name: str, value: Any) -> None:
        home, member = self._redirected.get(name, (None, ""))
        if member:
            return noting_setattr(home, member, value)
        if home:
            detail = f"The test replaces {self.location.name}.{name}, but the code imports that in another way."
            self._bridge.permits.distrust_failure(Cause.ONE_PROCESS, detail)
        self._ask("set", name, self._patch_given(name, value))
        return None

    def _patch_given(self, name: str, value: Any) -> Any:
        """A test's patch holds on both sides, and each gets its own value back. Returns what the candidate gets."""
        given = self._given
        if name in given.names:
            if name not in self._unpatched:
                self._unpatched[name] = given[name], given.shared(name)
            given[name] = value
            ours, theirs = self._unpatched[name]
            return theirs if value is ours else value
        if given.names and not given.is_shared(name):
            given[name] = value
        return value

    def delete(self, name: str) -> None:
        self._given.pop(name, None)
        self._ask("delete", name)

    def exported(self, caller: FrameType) -> list[str]:
        """For `import *`: only what the reference has, so that the student cannot replace the tests' own tools."""
        names = self.names(exported=True)
        if "__all__" not in self._project.defined_in(self.location.path):
            for name, (module, member) in self._project.origins(self.location.path).items():
                if member != "*" and not self._project.locate(module) and is_installed(home := import_module(module)):
                    caller.f_globals.setdefault(name, getattr(home, member, None) if member else home)
        given = self._project.given_values(set(names) - self._given.names, self.location.path)
        for name, value in given.items():
            caller.f_globals.setdefault(name, value)
        allowed = self._project.starred(self.location).difference(given)
        return [name for name in names if name in allowed]


class StandIn(ModuleType):
    """What the import system sets stays here. `__theirs__` is its `StudentModule`."""

    def __getattr__(self, name: str) -> Any:
        module = own_attributes(self).get("__theirs__")
        if module and name == "__all__":
            return module.exported(sys._getframe(1))
        if module is None or _is_local(name):
            raise AttributeError(name)
        return module.get(name, sys._getframe(1))

    def __setattr__(self, name: str, value: Any) -> None:
        is_child = issubclass(type(value), ModuleType) and value.__name__ == f"{self.__name__}.{name}"
        if is_child and type(value) is StandIn:
            return  # the candidate's import has done the same
        if is_child or _is_local(name):
            own_attributes(self)[name] = value
        else:
            self.__theirs__.set(name, value)

    def __delattr__(self, name: str) -> None:
        self.__theirs__.delete(name)

    def __dir__(self) -> list[str]:
        names: list[str] = self.__theirs__.names()
        return names

    @property
    def __doc__(self) -> Any:  # type: ignore[override]
        return self.__theirs__.get("__doc__", sys._getframe(1))

    @property
    def __dict__(self) -> Any:  # type: ignore[override]
        return _Namespace(self)


class _Namespace(MutableMapping[str, Any]):
    """A stand-in's `__dict__`."""

    def __init__(self, module: StandIn) -> None:
        self._module, self._own = module, own_attributes(module)

    def __getitem__(self, name: str) -> Any:
        if _is_local(name) or "__theirs__" not in self._own:
            return self._own[name]
        caller: Any = sys._getframe(1)
        if caller.f_globals is MutableMapping.get.__globals__:  # `in` and `get` come through here
            caller = caller.f_back
        try:
            return self._own["__theirs__"].get(name, caller)
        except AttributeError:
            raise KeyError(name) from None

    def __setitem__(self, name: str, value: Any) -> None:
        setattr(self._module, name, value)

    def __delitem__(self, name: str) -> None:
        delattr(self._module, name)

    def __iter__(self) -> Iterator[str]:
        return (name for name in dir(self._module) if not _is_local(name) or name in self._own)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def copy(self) -> dict[str, Any]:
        return dict(self)
