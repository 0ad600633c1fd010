"""What a test cell cannot do sealed, although the reference might pass it all the same."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from autograder.bridge.objects import find_loaded, is_installed
from autograder.examiner.cells.source import Line
from autograder.examiner.context import Context
from autograder.examiner.endpoint import Bridge, Refused, Unsendable
from autograder.examiner.messages import Setup

_CROSS_THE_BRIDGE = {("builtins", "print"), ("builtins", "input")}
_START_PROGRAMS = frozenset(
    {"subprocess", "check_output", "Popen", "popen", "system", "getoutput", "runpy", "run_path", "exec_module"}
)
_RUN_WHAT_THEY_FIND = [
    *((name,) for name in ("testmod", "run_docstring_examples", "DocTestFinder", "ipytest", "sympify", "parse_expr")),
    ("unittest", "main"),
    ("pytest", "main"),
]
_PROGRAMS = (".py", ".sh", ".c", ".cpp", ".ipynb", "Makefile")
_PLAIN_BUILTINS = frozenset({"set", "frozenset", "complex", "bytearray", "range", "slice", "list", "dict", "object"})


class LibraryWatch:
    """A patch in the examiner does not reach the student's code, so a test's ban would silently let anything pass."""

    def __init__(self, bridge: Bridge, words: set[str]) -> None:
        self._bridge, self._words = bridge, words
        self._originals, self._patched = list(_library_callables(words)), ""
        bridge.before_request.append(self._look)

    def _look(self) -> None:
        for owner, members, name, value in self._originals:
            if members.get(name) is not value and (owner, name) not in _CROSS_THE_BRIDGE:
                self._patched = f"{owner}.{name}"

    def end_check(self) -> None:
        """A patch that is never undone counts against the first check that calls the student's code under it."""
        if self._patched and any(request[0] == "call" for request, _ in self._bridge.calls):
            self._bridge.fault = Unsendable(f"a test patches {self._patched}")
            self._originals = list(_library_callables(self._words))
        self._patched = ""


def _library_callables(words: set[str]) -> Iterator[tuple[str, Any, str, Any]]:
    for owner, module in list(sys.modules.items()):
        if type(module) is ModuleType and is_installed(module):
            for name in words & vars(module).keys():
                if callable(value := vars(module)[name]):
                    yield owner, vars(module), name, value
                if type(value) is not ModuleType and issubclass(type(value), type):
                    members = vars(value)
                    yield from ((name, members, each, members.get(each)) for each in words if hasattr(value, each))


def refuse_running_their_code(line: Line, setup: Setup) -> None:
    if tools := [" ".join(each) for each in _RUN_WHAT_THEY_FIND if line.words.issuperset(each)]:
        raise Unsendable(f"the test uses {tools[0]}, which would run the student's text in the test's own process")
    if _START_PROGRAMS.isdisjoint(line.words) and not {"run_line_magic", "run"} <= line.words:
        return
    ours = {*setup.given_files, *setup.hidden_files} - {*setup.editable_files}
    for folder, _, files in os.walk("."):
        for path in (os.path.normpath(os.path.join(folder, file)) for file in files):
            if path.endswith(_PROGRAMS) and path not in ours:
                raise Unsendable(f"the test starts a program, which could run the student's {path} in its own process")


def refuse_blocking_a_module(line: Line) -> None:
    if re.search(r"sys\.modules\[[^]]*\] = None", line.statement.text):
        raise Unsendable("the test blocks a module in sys.modules, which does not reach the student's process")


def guard_pickles(context: Context) -> None:
    """A pickle can call anything. One of a student's gets what the reference's did, and those packages' classes."""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "pickle.find_class":
            return
        module, name = arguments
        known, package = context.policy.texts, module.partition(".")[0]
        if context.recording:
            known |= {f"unpickles {module}:{name}": "", f"unpickles {package}": ""}
        is_familiar = f"unpickles {package}" in known or module in ("collections", "datetime")
        is_class = is_familiar and issubclass(type(find_loaded(module, name)), type)
        is_plain = name in _PLAIN_BUILTINS if package == "builtins" else is_class
        if f"unpickles {module}:{name}" not in known and not (is_plain and "." not in name and name[0] != "_"):
            raise Refused(f"the pickle asks for {module}.{name}, which the reference's does not")

    sys.addaudithook(audit)
