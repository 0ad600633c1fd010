"""The test's patches, made in this process too. They hold while the student's code runs, and never for the bridge."""

from __future__ import annotations

import sys
from contextlib import suppress
from types import ModuleType
from typing import Any

from autograder.bridge.objects import ABSENT, MODULES, import_named, swap_attribute
from autograder.candidate.program import aliases


class Patches:
    """A patch of a function also reaches those of `own_modules` that took it with `from ... import`."""

    def __init__(self, own_modules: list[ModuleType]) -> None:
        self._own_modules = own_modules
        self.wanted: dict[tuple[str, str, str], tuple[Any, str, Any]] = {}
        self._undo: list[tuple[Any, str, Any]] = []

    def hear(self, module: str, path: str, name: str, state: str, value: Any = ABSENT) -> None:
        """A patch has been made or, where `state` is "undone", taken back."""
        if state == "undone":
            self.wanted.pop((module, path, name), None)
            return
        with suppress(ImportError, AttributeError):  # then the student's code cannot use it either
            owner = sys.modules if (module, path) == MODULES else import_named(module, path)
            self.wanted[module, path, name] = owner, name, value

    def apply(self, with_builtins: bool = True) -> None:
        for (module, _, _), (owner, name, value) in self.wanted.items():
            if with_builtins or module != "builtins":
                self._undo.append((owner, name, old := swap_attribute(owner, name, value)))
                for place in aliases(old, self._own_modules) if callable(old) and value is not ABSENT else ():
                    self._undo.append((*place, swap_attribute(*place, value)))

    def lift(self) -> bool:
        """Whether any were in place."""
        were_applied = self._undo != []
        while self._undo:
            swap_attribute(*self._undo.pop())
        return were_applied
