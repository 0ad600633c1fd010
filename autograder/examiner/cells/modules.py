"""Local modules in the examiner: its own copy, or one that passes everything on to the student's."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from autograder.examiner.context import Context
from autograder.examiner.messages import SHARED_STATE, Setup, module_names

_RELATIVE_PATH = "[__import__('os').path.relpath(folder) for folder in __import__('sys').path if folder]"
_MODULE_ENDINGS = (".py", "/__init__.py")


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
        self._shares_state, self._home = False, os.getcwd()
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
        # In full, since the student's code can change the folder that a test is in.
        folders = (os.path.normpath(os.path.join(self._home, each)) for each in texts.get("sys.path", "").splitlines())
        sys.path += [folder for folder in folders if folder not in sys.path]

    def is_students(self, module: str) -> bool:
        top = module.partition(".")[0]
        if top in self.local:
            return top in self._editable or (self._shares_state and top not in self._hidden)
        # Or it was written by an answer, or lies in a subfolder that has been put on the path.
        near = ["", *(folder for folder in sys.path if not os.path.isabs(folder) or folder.startswith(self._home))]
        files = (os.path.abspath(os.path.join(folder, top + ending)) for folder in near for ending in _MODULE_ENDINGS)
        own = (file for file in files if os.path.relpath(file, self._home) not in self._given)
        assert self._context.bridge
        return any(map(self._context.bridge.files.has_module, own))

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if self.is_students(name) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Theirs(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__theirs__"] = theirs = self._context.ask("import_module", module.__name__, ("__name__",))
        vars(module)["__doc__"] = theirs.__doc__
