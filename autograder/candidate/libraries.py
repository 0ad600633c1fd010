"""The library objects that the entries of `forbid` stand for."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import BuiltinMethodType, MethodType, ModuleType
from typing import Any

Breach = tuple[str, str]  # the entry of `forbid`, and the full name of what was used


class ForbiddenObjects:
    """It imports nothing: what the student's code has not loaded, it cannot have called."""

    def __init__(self, rules: Iterable[str]) -> None:
        self._rules = list(rules)
        self._modules_loaded = 0
        self._by_id: dict[int, tuple[Any, list[Breach]]] = {}
        self._methods: dict[str, list[Breach]] = {}
        self._packages: list[str] = []

    def rules_against(self, value: Any) -> list[Breach]:
        """The rules that forbid this function, class or method."""
        if self._modules_loaded != len(sys.modules):
            self._look_up_rules()
        found = self._by_id.get(id(value), (None, []))[1]
        if type(value) in (MethodType, BuiltinMethodType) and not isinstance(value.__self__, ModuleType | type(None)):
            # Such as np.add.reduce or scipy.stats.norm.pdf. A method of an ordinary object counts only by its name.
            found = found or self._by_id.get(id(value.__self__), (None, []))[1]
            return found + self._methods.get(getattr(value, "__name__", ""), [])
        home, name = _home(value)
        in_packages = [rule for rule in self._packages if f"{home}.".startswith(f"{rule}.")]
        return found + [(rule, f"{home}.{name}") for rule in in_packages if all(rule != each for each, _ in found)]

    def _look_up_rules(self) -> None:
        self._by_id, self._methods, self._packages = {}, {}, []
        for rule in self._rules:
            owner, _, last = rule.rpartition(".")
            target = _loaded(rule)
            if isinstance(_loaded(owner), type):
                self._methods.setdefault(last, []).append((rule, f"the method .{last}()"))
            if isinstance(target, ModuleType):
                self._packages.append(rule)
            named = _members(target, rule) if isinstance(target, ModuleType) else [(rule, target)]
            for name, value in named:
                if callable(value):
                    breaches = self._by_id.setdefault(id(value), (value, []))[1]
                    if all(rule != each for each, _ in breaches):
                        breaches.append((rule, name.removeprefix("builtins.")))
        self._modules_loaded = len(sys.modules)


def _loaded(name: str) -> Any:
    """The object of a dotted name, or None if its module has not been imported."""
    if name in sys.modules:
        return sys.modules[name]
    owner, _, last = name.rpartition(".")
    holder = _loaded(owner) if owner else builtins
    # A module's own __getattr__ could import more, or warn.
    return vars(holder).get(last) if isinstance(holder, ModuleType) else getattr(holder, last, None)


def _home(value: Any) -> tuple[str, str]:
    """The module that defines a function or class, and its name there. An ordinary object has neither."""
    if type(value).__module__ != "__main__":  # the student's own __getattr__ must not run
        with suppress(Exception):
            return str(value.__module__), value.__name__
    return "", ""


def _members(module: ModuleType, rule: str) -> Iterator[tuple[str, Any]]:
    """What a module and its direct submodules offer. Compiled functions often do not name their module themselves."""
    names = vars(module)
    if "__all__" not in names:  # then its imports lie among its own names
        package = rule.partition(".")[0]
        for name, value in list(names.items()):
            is_own = _home(value)[0].lstrip("_").partition(".")[0] == package
            if name[0] != "_" and is_own and not isinstance(value, type):
                yield f"{rule}.{name}", value
    parts = {f"{rule}.{name}": each for name, each in names.items() if name[0] != "_" and isinstance(each, ModuleType)}
    numpy = {} if rule.startswith("numpy") else vars(sys.modules.get("numpy", builtins))  # older SciPy passes it on
    for prefix, part in {rule: module, **parts}.items():
        if part is module or part.__name__ == prefix:
            for name in vars(part).get("__all__", ()):
                if (value := vars(part).get(name)) is not numpy.get(name):
                    yield f"{prefix}.{name}", value
