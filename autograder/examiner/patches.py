"""The patches that tests make to libraries, so that the candidate can make the same ones.

A patch is seen where it is made: `mock` and `monkeypatch` get a `setattr` of ours, and rewriting.py routes the tests'
own assignments through `touch`.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import NonCallableMock

from autograder.bridge.objects import ABSENT, MODULES, find_loaded, is_installed, swap_attribute

Place = tuple[str, str, str]  # a module, the path of a class in it or nothing, and an attribute

# These reach the student's code in other ways, or are the test runner's own.
_NOT_PATCHES = {
    *(("builtins", "", name) for name in ("print", "input")),
    *(("sys", "", name) for name in ("stdin", "stdout", "stderr", "path", "argv", "modules")),
}
_members, _set, _delete = vars, setattr, delattr  # a test may patch these too
_OURS = ("_pytest", "pytest", "unittest", "autograder")


class PatchLog:
    def __init__(self) -> None:
        self.given_modules: set[str] = set()  # which the candidate has as well
        self._originals: dict[Place, tuple[Any, Any]] = {}
        self._before_check: dict[Place, Any] = {}
        self._active: dict[Place, Any] = {}
        self._told: dict[Place, Any] = {}
        self._modules: dict[str, Any] = {}
        self._blocked: dict[Place, Any] = {}

    def touch(self, owner: Any, name: Any) -> Any:
        """The attribute is about to be set or deleted. Returns the owner."""
        if issubclass(type(owner), ModuleType | type) and (place := self._place(owner, name)):
            current = vars(owner).get(name, ABSENT)
            self._originals.setdefault(place, (owner, current))
            self._before_check.setdefault(place, current)
        return owner

    def _place(self, owner: Any, name: Any) -> Place | None:
        is_module = issubclass(type(owner), ModuleType)
        module, path = (vars(owner).get("__name__"), "") if is_module else (owner.__module__, owner.__qualname__)
        home = sys.modules.get(module)
        if home is None or (find_loaded(module, path) if path else home) is not owner or "__theirs__" in vars(home):
            return None
        package, place = module.partition(".")[0], (module, path, name)
        is_shared = package in self.given_modules or (is_installed(home) and package not in _OURS)
        return place if is_shared and place not in _NOT_PATCHES else None

    def any_made(self) -> bool:
        return bool(self._originals)

    def begin_check(self) -> None:
        self._before_check.clear()
        self._told.clear()

    def keep(self) -> None:
        """The patches so far belong to a fixture that outlasts the check."""
        self._before_check.clear()

    def undo_check(self) -> None:
        """A test that failed may have stopped before it took a patch back, which must not cost the next question."""
        for place, value in self._before_check.items():
            swap_attribute(self._originals[place][0], place[2], value)

    def lift(self) -> None:
        """Take the patches out while the bridge itself runs, or a spy on `len` would count its calls."""
        for place, (owner, original) in self._originals.items():
            if _members(owner).get(place[2], ABSENT) is not original:
                self._active[place] = swap_attribute(owner, place[2], original)

    def restore(self) -> None:
        while self._active:
            place, value = self._active.popitem()
            swap_attribute(self._originals[place][0], place[2], value)

    def blocked_modules(self) -> dict[Place, Any]:
        """What a test has put in `sys.modules` in place of a module."""
        if sys.modules != self._modules:
            self._modules = sys.modules.copy()
            self._blocked = {
                (*MODULES, name): value for name, value in self._modules.items() if _is_stand_in(name, value)
            }
        return self._blocked

    def news(self, blocked: dict[Place, Any]) -> Iterator[tuple[Any, ...]]:
        """What has changed since the candidate last heard. Call it while the patches are lifted."""
        if not (self._active or self._told or blocked):
            return
        told, self._told = self._told, self._active | blocked
        yield from (("patch", *place, "undone") for place in told.keys() - self._told.keys())
        for place, value in self._told.items():
            if place not in told or told[place] is not value:
                yield ("patch", *place, "deleted") if value is ABSENT else ("patch", *place, "set", value)


def _is_stand_in(name: str, value: Any) -> bool:
    """Libraries also make modules by hand, but with a dot or an underscore in the name."""
    if value is None or type(value) is SimpleNamespace or issubclass(type(value), NonCallableMock):
        return True
    is_bare = type(value) is ModuleType and value.__spec__ is None and not hasattr(value, "__file__")
    return is_bare and "." not in name and "_" not in name


PATCHES = PatchLog()


def noting_setattr(owner: Any, name: str, value: Any, /) -> None:
    _set(PATCHES.touch(owner, name), name, value)


def noting_delattr(owner: Any, name: str, /) -> None:
    _delete(PATCHES.touch(owner, name), name)
