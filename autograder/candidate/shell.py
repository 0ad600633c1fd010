"""Runs a notebook's cells in order, and goes on after whatever fails."""

from __future__ import annotations

import builtins
import inspect
import json
import os
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import sha1
from types import ModuleType
from typing import Any

from autograder.bridge.ambient import seed_everything
from autograder.bridge.frozen import freeze
from autograder.bridge.objects import library_name
from autograder.candidate.modes import GIVEN, STUB, TRY_IT, WRITTEN, SourceCell
from autograder.candidate.outputs import Outputs
from autograder.pysource.statements import Statement, statements

Problem = tuple[int, str]  # a cell's position, and what went wrong there

_MAX_PROBLEMS = 20
_ABSENT = object()


def execute(statement: Statement, namespace: dict[str, Any]) -> Any:
    if statement.code is None:
        raise statement.error or SyntaxError()
    value = eval(statement.code, namespace)
    if statement.code.co_flags & inspect.CO_COROUTINE:
        import asyncio

        return asyncio.run(value)
    return value


def silence_self_checks() -> None:
    """A student's calls of `autograder.check` and `submit` are for their own notebook, and do nothing in grading."""
    vars(sys.modules["autograder"]).update(dict.fromkeys(("check", "submit"), lambda *_, **__: None))


class Shell:
    def __init__(self) -> None:
        self.module = ModuleType("__main__")
        self.namespace = vars(self.module)
        self.namespace.update(get_ipython=lambda: self.ipython, display=self._display, In=[""])
        self.namespace["_ih"] = self.namespace["In"]
        self.outputs = Outputs()
        self.announce: Callable[[tuple[int, int]], object] = lambda position: None
        self.fatal: tuple[type[BaseException], ...] = ()  # errors after which it is better to start again
        self._fresh = dict(self.namespace)
        self._prelude: Sequence[SourceCell] = ()
        self._cells: Sequence[SourceCell] = ()
        self._skipped: set[tuple[int, int]] = set()
        self._wanted_try_its: set[int] = set()
        self._next = 0
        self._origins: dict[str, tuple[int, Statement]] | None = None
        self._replaced: dict[str, Any] = {}
        self._set_aside: dict[str, Any] = {}

    @cached_property
    def ipython(self) -> Any:
        from autograder.candidate import ipython

        return ipython.start(self.module, self.outputs)

    def _display(self, *values: Any, **options: Any) -> None:
        if self.outputs.showing:
            self.ipython  # noqa: B018 - display() finds the shell once it exists
            sys.modules["IPython.core.display_functions"].display(*values, **options)

    def run_all(self, cells: Sequence[SourceCell], seed: int) -> list[Problem]:
        self.load(cells, seed)
        return self.run(len(cells))

    def run_prelude(self, cells: Sequence[SourceCell], seed: int) -> list[Problem]:
        """Run the cells that most notebooks begin with, so that `load` can pass over them."""
        self._fresh = dict(self.namespace)
        problems = self.run_all(cells, seed)
        self._prelude = cells
        return problems

    def load(
        self, cells: Sequence[SourceCell], seed: int, skipped: Sequence[tuple[int, int]] = (), mode: str = ""
    ) -> None:
        """`skipped` are statements to leave out, or with -1 whole cells. `mode` may be "show" or "trace"."""
        self._cells, self._skipped = cells, set(skipped)
        self.outputs.showing = mode == "show"
        if mode == "trace":
            self._origins = {}
            self.namespace.clear()
            self.namespace.update(self._fresh)
        usual = [position for position, (_, how) in enumerate(cells) if how != TRY_IT][: len(self._prelude)]
        if self._prelude and not mode and [cells[position] for position in usual] == list(self._prelude):
            self._skipped.update((position, -1) for position in usual)
        else:
            del self.namespace["In"][1:]
            seed_everything(seed)
        self._next = 0
        self._wanted_try_its = set(range(len(cells))) if mode == "show" else self._try_its_relied_on()

    def _statements(self, *ways: str) -> list[tuple[int, Statement]]:
        return [
            (position, statement)
            for position, (source, how) in enumerate(self._cells)
            if how in ways and (position, -1) not in self._skipped
            for statement in statements(source)
        ]

    def _try_its_relied_on(self) -> set[int]:
        """Those that define a name which the student's code uses and nothing else defines."""
        optional = self._statements(TRY_IT)
        offered = set().union(*(statement.binds for _, statement in optional)) - self.namespace.keys()
        usual = self._statements(GIVEN, STUB, WRITTEN) if offered else []
        # A bare expression, such as a print or a plot, is no part of an answer.
        suspects = [each for _, each in usual if not offered.isdisjoint(each.mentions) and each.binds]
        if not suspects:
            return set()
        offered.difference_update(*(statement.binds for _, statement in usual))
        used, wanted = set().union(*(statement.reads for statement in suspects)), set[int]()
        while more := {position for position, each in optional if used & offered & each.binds} - wanted:
            wanted |= more
            used.update(*(statement.reads for position, statement in optional if position in more))
        return wanted

    def run(self, stop: int) -> list[Problem]:
        """Run on, up to the cell at this position."""
        problems: list[Problem] = []
        answered: set[str] = set()
        streams = sys.stdout, sys.stderr
        try:
            for position in range(self._next, stop):
                self._next = position + 1
                how = self._cells[position][1]
                if (position, -1) not in self._skipped and (how != TRY_IT or position in self._wanted_try_its):
                    sys.stdout, sys.stderr = self.outputs.stdout, self.outputs.stderr
                    problems += [(position, text) for text in self._run_cell(position, answered)]
        finally:
            sys.stdout, sys.stderr = streams
        if not self.outputs.showing:
            self.outputs.take()
        return problems[:_MAX_PROBLEMS]

    def _run_cell(self, position: int, answered: set[str]) -> list[str]:
        source, how = self._cells[position]
        problems, value, pid = [], None, os.getpid()
        restore_builtins, originals = vars(builtins).update, vars(builtins).copy()
        history = self._fresh["In"]
        self.namespace["_i"] = history[-1]
        history.append(source)
        for number, statement in enumerate(statements(source)):
            # An untouched stub must not undo an answer given above it.
            overrides = answered and statement.binds and statement.binds <= answered
            if (position, number) in self._skipped or (overrides and (how == STUB or statement.is_stub)):
                continue
            before = None if self._origins is None else dict(self.namespace)
            try:
                if not statement.is_harmless:
                    self.announce((position, number))
                try:
                    value = execute(statement, self.namespace)
                finally:
                    restore_builtins(originals)
                    if os.getpid() != pid:  # a fork that ran on past the student's code
                        os._exit(0)
            except self.fatal:
                raise
            except BaseException as error:
                value = None
                problems.append(self._report(error))
                if how != WRITTEN:
                    break
            finally:
                self._trace(before, position, statement)
            if how == WRITTEN:
                answered |= statement.binds
        with suppress(Exception):
            if value is not None and not source.rstrip().endswith(";"):
                self.namespace["_"] = value
                self._display(value)
            self.outputs.finish_figures()
        return problems

    def _trace(self, before: dict[str, Any] | None, position: int, statement: Statement) -> None:
        if self._origins is not None and before is not None:
            for name, value in self.namespace.items():
                if before.get(name, _ABSENT) is not value or name in statement.binds:
                    self._origins[name] = position, statement

    def _report(self, error: BaseException) -> str:
        summary = traceback.format_exception_only(error)[-1].strip()[:500]
        frames = traceback.walk_tb(error.__traceback__)
        line = next((line for frame, line in frames if frame.f_code.co_filename.startswith("<cell")), None)
        line = line or getattr(error, "lineno", None)
        name, _, detail = summary.partition(": ")
        self.outputs.add({"output_type": "error", "ename": name, "evalue": detail, "traceback": [summary]})
        return f"line {line}: {summary}" if line else summary

    # The rest are the examiner's requests.

    def shown(self) -> str:
        return json.dumps(self.outputs.take_as_notebook())

    def take_output(self) -> tuple[tuple[str, str], ...]:
        return tuple(self.outputs.take()) if self.outputs.pieces and not self.outputs.showing else ()

    def get(self, name: str) -> Any:
        if name not in self.namespace:
            raise NameError(f"name {name!r} is not defined")
        return self.namespace[name]

    def names(self) -> list[str]:
        return list(self.namespace)

    def bind(self, name: str, value: Any) -> None:
        self.namespace[name] = value

    def unbind(self, name: str) -> None:
        self.namespace.pop(name, None)

    def set_aside(self, name: str) -> None:
        self._set_aside[name] = self.namespace.get(name, _ABSENT)

    def put_back(self, name: str) -> None:
        self.unbind(name) if self._set_aside[name] is _ABSENT else self.bind(name, self._set_aside[name])

    def evaluate(self, function: str, text: str, scopes: tuple[Any, ...], names: dict[str, Any]) -> Any:
        """`eval` or `exec` in the test's own scopes, or else in the notebook's with these names added."""
        self.namespace.update(names)
        try:
            return (eval if function == "eval" else exec)(text, *scopes or [self.namespace])
        finally:
            for scope in scopes[:1]:
                scope.pop("__builtins__", None)

    def type_of(self, value: Any) -> type:
        return type(value)

    def library_name(self, name: str) -> tuple[str, str] | None:
        return library_name(self.namespace.get(name))

    def finish_figures(self) -> None:
        self.outputs.finish_figures()

    def stand_in(self, functions: dict[str, Any]) -> None:
        """Replace these names, after putting back those replaced last time."""
        self.namespace.update(self._replaced)
        self._replaced = {name: self.namespace.get(name) for name in functions}
        self.namespace.update(functions)

    def import_module(self, name: str, members: tuple[str, ...]) -> Any:
        return __import__(name, fromlist=members)

    def cpu_seconds(self) -> float:
        return time.process_time()

    def modules(self) -> list[str]:
        return [name for name, module in list(sys.modules.items()) if library_name(module)]

    def digests(self, names: Sequence[str]) -> dict[str, bytes]:
        """Of those of the names that are bound, and empty for what is not plain data."""
        frozen = ((name, freeze(self.namespace[name])) for name in names if name in self.namespace)
        return {name: sha1(data).digest() if data else b"" for name, data in frozen}

    def origin(self, name: str) -> tuple[Any, ...] | None:
        """Of a traced name: its cell, its statement, its name in a library, its module, and its data."""
        if name not in self.namespace or name not in (self._origins or ()):
            return None
        assert self._origins
        value, (position, statement) = self.namespace[name], self._origins[name]
        module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        return position, statement.text, library_name(value), module if type(module) is str else "", freeze(value)
