"""Local modules in the examiner: its own copy, or one that passes everything on to the student's."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import PurePosixPath
from types import ModuleType
from typing import Any

from autograder.examiner.context import SHARED_STATE, Context
from autograder.examiner.messages import Setup

CURRENT_FIGURE = ("gca", "gcf", "get_fignums")
_RELATIVE_PATH = "[__import__('os').path.relpath(folder) for folder in __import__('sys').path if folder]"
_MODULE_ENDINGS = (".py", "/__init__.py")


def module_names(files: Iterable[str]) -> set[str]:
    return {PurePosixPath(file).parts[0].removesuffix(".py") for file in files if file.endswith(".py")}


class _Theirs(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if (theirs := vars(self).get("__theirs__")) is None:
            raise AttributeError(name)
        return [each for each in dir(theirs) if each[0] != "_"] if name == "__all__" else getattr(theirs, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__") or type(value) is _Theirs:  # the import system's own
            vars(self)[name] = value
        else:
            setattr(self.__theirs__, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self.__theirs__, name)

    def __dir__(self) -> list[str]:
        return dir(self.__theirs__)


class LocalModules:
    """An import hook, so that it also serves the modules that tests import."""

    def __init__(self, context: Context, setup: Setup) -> None:
        self._context = context
        self._editable, self._hidden = module_names(setup.editable_files), module_names(setup.hidden_files)
        self.local = module_names(setup.given_files) | self._editable | self._hidden
        self._given = {*setup.given_files, *setup.hidden_files} - {*setup.editable_files}
        self._shares_state = False
        sys.meta_path[:] = [self, *(each for each in sys.meta_path if not isinstance(each, LocalModules))]

    def begin_check(self) -> None:
        self._follow_path()
        if self._shares_state != (self._context.policy.level >= SHARED_STATE):
            self._shares_state = not self._shares_state
            for name in [name for name in sys.modules if name.partition(".")[0] in self.local]:
                del sys.modules[name]

    def _follow_path(self) -> None:
        """Take on the assignment's subfolders that the reference's cells have put on `sys.path`."""
        texts = self._context.policy.texts
        if self._context.recording:
            folders = self._context.ask("evaluate", "eval", _RELATIVE_PATH, ({},), {})
            texts["sys.path"] = "\n".join(folder for folder in folders if folder.partition("/")[0] not in (".", ".."))
        sys.path += [folder for folder in texts.get("sys.path", "").splitlines() if folder not in sys.path]

    def is_students(self, module: str) -> bool:
        top = module.partition(".")[0]
        if top in self.local:
            return top in self._editable or (self._shares_state and top not in self._hidden)
        # Or it was written by an answer, or lies in a subfolder that has been put on the path.
        near = ["", *(folder for folder in sys.path if not os.path.isabs(folder) or folder.startswith(os.getcwd()))]
        files = (os.path.relpath(os.path.join(folder, top + ending)) for folder in near for ending in _MODULE_ENDINGS)
        return any(file not in self._given and os.path.isfile(file) for file in files)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if self.is_students(name) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Theirs(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__theirs__"] = theirs = self._context.ask("import_module", module.__name__, ("__name__",))
        vars(module)["__doc__"] = theirs.__doc__


def share_current_figure(context: Context) -> None:
    """`plt.gca()` in a test means what the student's code has just drawn."""

    def theirs(name: str, *arguments: Any) -> Any:
        return getattr(context.ask("import_module", "matplotlib.pyplot", ("__name__",)), name)(*arguments)

    for name in (*CURRENT_FIGURE, "close"):
        setattr(import_module("matplotlib.pyplot"), name, partial(theirs, name))
