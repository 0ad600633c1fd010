"""Runs a notebook's cells in order, and goes on after whatever fails."""

from __future__ import annotations

import builtins
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from types import ModuleType
from typing import Any

from autograder.bridge.ambient import seed_everything
from autograder.candidate.modes import GIVEN, STUB, TRY_IT, WRITTEN, SourceCell
from autograder.candidate.outputs import Outputs
from autograder.pysource.statements import Statement, statements

Problem = tuple[int, str]  # a cell's position, and what went wrong there

# The forbidden names that a check saw used, and the cause and detail of any fault of this machine that it met.
CheckRemarks = tuple[tuple[str, ...], tuple[str, str] | None]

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
        self.origins: dict[str, tuple[int, Statement]] | None = None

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
        self,
        cells: Sequence[SourceCell],
        seed: int,
        skipped: Sequence[tuple[int, int]] = (),
        mode: str = "",
        plan: bytes = b"",
    ) -> None:
        """`skipped` are statements to leave out, or with -1 whole cells. `mode` may be "show" or "trace"."""
        self._cells, self._skipped = cells, set(skipped)
        self.outputs.showing = mode == "show"
        if mode == "trace":
            self.origins = {}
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
            before = None if self.origins is None else dict(self.namespace)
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
        if self.origins is not None and before is not None:
            for name, value in self.namespace.items():
                if before.get(name, _ABSENT) is not value or name in statement.binds:
                    self.origins[name] = position, statement

    def _report(self, error: BaseException) -> str:
        summary = traceback.format_exception_only(error)[-1].strip()[:500]
        frames = traceback.walk_tb(error.__traceback__)
        line = next((line for frame, line in frames if frame.f_code.co_filename.startswith("<cell")), None)
        line = line or getattr(error, "lineno", None)
        name, _, detail = summary.partition(": ")
        self.outputs.add({"output_type": "error", "ename": name, "evalue": detail, "traceback": [summary]})
        return f"line {line}: {summary}" if line else summary

    def begin_check(self, check: str) -> None:
        """The calls that follow belong to this check."""

    def end_check(self, names: Sequence[str], error: BaseException | None) -> CheckRemarks:
        """`names` are the globals that the check used, and `error` the last that the student's code raised in it."""
        return (), None
