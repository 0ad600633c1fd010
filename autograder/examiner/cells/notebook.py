"""What a test cell expects of the notebook around it: `globals()`, `dir()`, `__main__`, history and magics."""

from __future__ import annotations

import sys
from collections.abc import Iterator, MutableMapping
from functools import cache
from types import ModuleType
from typing import Any

from autograder.bridge.objects import ABSENT
from autograder.bridge.types.rule import plain
from autograder.examiner.cells.mirror import Mirror
from autograder.examiner.cells.names import Names
from autograder.examiner.context import Context
from autograder.pysource.statements import Statement, execute


class Globals(MutableMapping[str, Any]):
    """The tests' names and the student's together. A test that writes here means the student's code to see it."""

    def __init__(self, context: Context, names: Names, mirror: Mirror) -> None:
        self._context, self._names, self._mirror = context, names, mirror

    def _keys(self) -> dict[str, None]:
        theirs = (plain(name, str) for name in plain(self._context.ask("names"), list))
        return dict.fromkeys(name for name in (*theirs, *self._names.globals) if name not in self._names.deleted)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys())

    def __len__(self) -> int:
        return len(self._keys())

    def __contains__(self, name: object) -> bool:
        return name in self._keys()

    def __getitem__(self, name: str) -> Any:
        if name in self._names.globals:
            return self._names.globals[name]
        if name not in self:
            raise KeyError(name)
        return self._names[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._names.globals[name] = value
        self._mirror.tell(name, value, may_see=True)

    def __delitem__(self, name: str) -> None:
        self[name]  # so that the mirror knows what to put back
        self._names.globals.pop(name, None)
        self._mirror.tell(name, ABSENT, may_see=True)

    def copy(self) -> dict[str, Any]:
        return dict(self)


def run(statement: Statement, scope: dict[str, Any]) -> Any:
    """Where a magic such as `%%capture` only shows an error and goes on, the test has failed all the same."""
    vars(sys).pop("last_value", None)
    value = execute(statement, scope)
    if "get_ipython" in statement.mentions and (error := vars(sys).pop("last_value", None)):
        raise error
    return value


def main_module(everything: Globals) -> ModuleType:
    """For `patch("__main__.f")` and `import __main__`."""

    class Main(ModuleType):
        def __getattr__(self, name: str) -> Any:
            if name.startswith("__") or name not in everything:
                raise AttributeError(name)
            return everything[name]

        def __setattr__(self, name: str, value: Any) -> None:
            everything[name] = value

        def __delattr__(self, name: str) -> None:
            del everything[name]

        def __dir__(self) -> list[str]:
            return list(everything)

    return Main("__main__")


def introspection(names: Names, everything: Globals) -> dict[str, Any]:
    def callers_names() -> Any:
        found = sys._getframe(2).f_locals
        return everything if found is names.globals else found

    return {
        "globals": lambda: everything,
        "locals": lambda: callers_names(),
        "vars": lambda *given: vars(*given) if given else callers_names(),
        "dir": lambda *given: dir(*given) if given else sorted(callers_names()),
        "display": lambda *values, **options: None,
        "get_ipython": cache(lambda: _start_ipython(names)),
    }


def history(sources: list[str]) -> dict[str, Any]:
    """Taken from the submission, not from the student's process. The last source is the running test's."""
    inputs = ["", *sources]
    earlier = dict(zip(("_i", "_ii", "_iii"), [*inputs[-2::-1], "", ""], strict=False))
    return {"In": inputs, "_ih": inputs} | earlier


def _start_ipython(names: Names) -> Any:
    from autograder.candidate import ipython
    from autograder.candidate.outputs import Outputs

    before = set(names.globals)
    shell = ipython.start(names.module, Outputs())
    for name in names.globals.keys() - before:
        del names.globals[name]
    return shell
