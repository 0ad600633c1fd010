"""A student's program: imports its modules and runs its scripts, as the tests ask."""

from __future__ import annotations

import builtins
import importlib
import os
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import islice
from operator import is_
from types import FunctionType, ModuleType
from typing import Any

from autograder.bridge.objects import ABSENT, swap_attribute


class Program:
    """Each public method is one request. `blame` takes an error that a check met, which may be this machine's fault."""

    def __init__(self, blame: Callable[[BaseException], None]) -> None:
        self._blame, self._folder = blame, ""
        self.modules: list[ModuleType] = []  # the student's own
        self._kept: list[tuple[dict[str, Any], dict[str, Any]]] = []
        self._failures: dict[str, BaseException] = {}
        self._followed: dict[tuple[int, str], tuple[Any, list[tuple[ModuleType, str]]]] = {}

    def open(self, roots: Sequence[str], names: Sequence[str]) -> None:
        """`roots` are the folders to import from, and `names` the modules there, which may be named like a library."""
        self._folder = os.path.join(os.getcwd(), "")
        sys.path[:0] = [os.path.normpath(self._folder + root) for root in roots]
        sys.dont_write_bytecode = True
        for name in names:
            sys.modules.pop(name, None)

    def load(self, name: str, root: str, afresh: bool) -> tuple[ModuleType, tuple[tuple[str, Any], ...]]:
        """The module and its functions. With `afresh` it runs again, as when a test drops it from `sys.modules`."""
        if (folder := os.path.normpath(self._folder + root)) not in sys.path:
            sys.path.append(folder)
        if afresh:
            sys.modules.pop(name, None)
        known = len(sys.modules)
        try:
            module = self._import(name)
        except BaseException as error:
            self._failures[name] = error
            raise
        finally:
            new = list(islice(reversed(sys.modules.values()), max(0, len(sys.modules) - known)))
            self.modules += (each for each in new if self._is_theirs(getattr(each, "__dict__", {})))
        functions = {
            key: each for key, each in vars(module).items() if type(each) is FunctionType and each.__module__ == name
        }
        self._kept.append((vars(module), functions))
        return module, tuple(functions.items())

    def has_rebound(self) -> bool:
        """Whether the examiner must forget the functions that it has kept, since a name now means something else."""
        if all(all(map(is_, map(scope.get, kept), kept.values())) for scope, kept in self._kept):
            return False
        self._kept.clear()
        return True

    def _import(self, name: str) -> ModuleType:
        try:
            return importlib.import_module(name)
        except ImportError:
            usual, builtins.__import__ = builtins.__import__, self._import_in_any_style
            try:
                return importlib.import_module(name)
            finally:
                builtins.__import__ = usual

    def _is_theirs(self, namespace: Any) -> bool:
        return str(namespace.get("__file__")).startswith(self._folder)

    def _import_in_any_style(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """`helper`, `.helper` and `project.helper` all find the module, whichever worked on the student's machine."""
        try:
            return importlib.__import__(name, globals, locals, fromlist, level)
        except ImportError:
            if not (globals and self._is_theirs(globals)):
                raise
            if level and not name:
                return _holder(fromlist)
            package, parts = globals.get("__package__") or "", name.split(".")
            for start in range(len(parts) if fromlist else 1):
                for folder, prefix in ((os.path.dirname(globals["__file__"]), package), (self._folder, "")):
                    path = os.path.join(folder, *parts[start:])
                    if os.path.isfile(f"{path}.py") or os.path.isfile(os.path.join(path, "__init__.py")):
                        return importlib.import_module(".".join([prefix, *parts[start:]]).lstrip("."))
            raise

    def recall(self, text: str) -> None:
        """A check needed a module whose import failed earlier, with this message."""
        for error in self._failures.values():
            if str(error)[:2000] == text:
                self._blame(error)

    def reload(self, module: ModuleType) -> None:
        importlib.reload(module)

    def get(self, module: ModuleType, name: str) -> tuple[Any, str]:
        """An attribute, and its name if it is itself a module."""
        value = getattr(module, name)
        return value, value.__name__ if isinstance(value, ModuleType) else ""

    def names(self, module: ModuleType, exported: bool) -> tuple[str, ...]:
        if not exported:
            return tuple(vars(module))
        return tuple(getattr(module, "__all__", None) or (name for name in vars(module) if name[0] != "_"))

    def set(self, module: ModuleType, name: str, value: Any) -> None:
        """A patch of a function also reaches the student's modules that took it with `from ... import`."""
        old = swap_attribute(module, name, value)
        key = id(module), name
        if key not in self._followed and callable(old) and getattr(old, "__module__", None) == module.__name__:
            self._followed[key] = old, aliases(old, [each for each in self.modules if each is not module])
        original, places = self._followed.get(key, (ABSENT, []))
        for owner, alias in places:
            setattr(owner, alias, value)
        if value is original:
            del self._followed[key]

    def delete(self, module: ModuleType, name: str) -> None:
        delattr(module, name)

    def run(self, function: str, target: str, options: dict[str, Any], arguments: list[str]) -> dict[str, Any]:
        """`runpy.run_path` or `run_module`. Returns the globals that the script leaves."""
        usual, sys.argv = sys.argv, arguments
        try:
            found = getattr(runpy, function)(target, **options)
        finally:
            sys.argv = usual
        return {name: value for name, value in found.items() if name not in ("__builtins__", "__loader__", "__spec__")}

    def doctest(self, module: ModuleType, options: dict[str, Any]) -> tuple[int, int]:
        import doctest

        failed, attempted = doctest.testmod(module, **options)
        return failed, attempted

    def starter(self) -> Callable[..., Any]:
        """The function that starts a process. It is called as any other is, so that paths are translated."""
        return self._start

    def _start(self, command: Any, is_text: bool, folder: Any, streams: dict[str, Any], options: dict[str, Any]) -> Any:
        """`streams` has the content of a file given as standard input, and the path of each given for output."""
        with ExitStack() as opened:
            for name, stream in streams.items():
                if name == "stdin":
                    options[name] = file = opened.enter_context(tempfile.TemporaryFile(dir=self._folder))
                    file.write(stream)
                    file.seek(0)
                else:
                    options[name] = opened.enter_context(open(stream, "ab"))
            return subprocess.Popen(" ".join(command) if is_text else command, cwd=folder, **options)


def aliases(value: Any, modules: Sequence[ModuleType]) -> list[tuple[ModuleType, str]]:
    """Every global of these modules that is this very object."""
    return [(module, name) for module in modules for name, each in vars(module).items() if each is value]


def _holder(names: Sequence[str]) -> ModuleType:
    """What `from . import helper` takes its names from, outside any package."""
    holder = ModuleType("__main__")
    vars(holder).update({name: importlib.import_module(name) for name in names})
    return holder
