"""Runs Otter's cases where their question's `grader.check` stands."""

from __future__ import annotations

import ast
import inspect
import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction
from importlib import import_module
from typing import Any

import numpy as np

import autograder.candidate.otter  # noqa: F401 - for code that runs beside the checks
from autograder.course.model import Case, TemplateCell
from autograder.examiner.cells import notebook
from autograder.examiner.cells.source import CellSource, Line, nodes, words
from autograder.examiner.cells.suite import CellSuite
from autograder.examiner.context import Context
from autograder.examiner.messages import Check, Setup, Step
from autograder.examiner.otter.doctests import SHOW, Doctest, show
from autograder.examiner.otter.uncalibrated import Uncalibrated
from autograder.pysource.statements import statements

_COLUMNS_IN_JUPYTER = 20
# Evaluated in the reference's process: the options by which its notebook has changed how values are shown.
_DISPLAY_OPTIONS = """__import__('json').dumps({
    'numpy': {k: v for k, v in __import__('numpy').get_printoptions().items()
        if k not in ('formatter', 'override_repr')},
    'pandas': {k: p.get_option(k) for p in [__import__('sys').modules.get('pandas')] if p for k in (
        'display.max_rows', 'display.max_columns', 'display.max_colwidth', 'display.width', 'display.precision')},
})"""


class _Function:
    """A case in Otter's exception format. Its parameters are the names that it reads from the notebook."""

    def __init__(self, case: Case) -> None:
        lines = [Line(each, False, set(), set()) for each in statements(case.code, "test")]
        self.source, self.name = CellSource(case.code, lines), case.function
        self.conditions: list[ast.expr] = []  # as a doctest has, beside its assertions
        found = list(nodes(lines[-1].statement))
        definition = next(node for node in found if isinstance(node, ast.FunctionDef))
        self.source.reads = {each.arg for each in (*definition.args.args, *definition.args.kwonlyargs)}
        if "env" in self.source.reads:
            texts = (node.value for node in found if isinstance(node, ast.Constant) and type(node.value) is str)
            self.source.reads.update(*map(words, texts))


class OtterSuite(CellSuite):
    """Unlike a test cell, a case works on a copy of the notebook's names: what it binds, nothing else sees."""

    def __init__(self, setup: Setup) -> None:
        self._cases: dict[str, Doctest | _Function] = {}
        self._opening: set[str] = set()  # the first case of each question
        super().__init__(setup)
        conditions = {id: case.conditions for id, case in self._cases.items()}
        self._uncalibrated = None if setup.has_reference else Uncalibrated(setup, self._cells, conditions)

    def _checks_in(self, notebook_number: int, cell: TemplateCell) -> Iterator[tuple[Check, CellSource]]:
        cases = [case for case in self._setup.cases if case.cell == cell.id]
        self._opening.update(case.id for case in cases[:1])
        for case in cases:
            runnable = self._cases[case.id] = _Function(case) if case.function else Doctest(case.code)
            yield (
                Check(case.id, case.question, case.description, case.points, (notebook_number, cell.id)),
                runnable.source,
            )

    def start(self, context: Context) -> None:
        super().start(context)
        self._display_options = ""
        if context.bridge is None:
            context.namespace["get_ipython"]()  # without a shell, `display` would print, and a doctest would see that

    def run(self, step: Step) -> Fraction | None:
        context, case = self._context, self._cases[step.check]
        if context.bridge and isinstance(case, Doctest):
            self._show_values_as_the_reference_does(case)
        if self._uncalibrated:
            context.policy = self._uncalibrated.policies[step.check]
        context.begin(step)
        if self._uncalibrated and context.bridge:
            self._uncalibrated.raise_doubts(step.check, context)
        if (reseeding := self._setup.reseeding) and step.check in self._opening:
            reseeding.apply(lambda name, value: context.ask("bind", name, value))
        if context.bridge:
            self._run_sealed(step, case.source)
        else:
            self._run_on_a_copy(case)
        return None

    def _show_values_as_the_reference_does(self, case: Doctest) -> None:
        context = self._context
        if context.recording:
            options = json.loads(context.ask("evaluate", "eval", _DISPLAY_OPTIONS, ({},), {}))
            # Every student would pay for pandas in the examiner, so it is loaded only where its options can matter.
            context.policy.texts["display"] = json.dumps(options | ({} if case.may_show_a_table else {"pandas": {}}))
        if (text := context.policy.texts.get("display", "")) != self._display_options and text:
            self._display_options, options = text, json.loads(text)
            np.set_printoptions(**options["numpy"])
            for key, value in options["pandas"].items():
                is_for_a_terminal = key == "display.max_columns" and value == 0
                import_module("pandas").set_option(key, _COLUMNS_IN_JUPYTER if is_for_a_terminal else value)

    def _run_on_a_copy(self, case: Doctest | _Function) -> None:
        namespace = self._context.namespace
        self._context.names_used.update(case.source.reads)
        scope = dict(namespace) if isinstance(case, Doctest) else {}
        self._run_case(case, scope, lambda line: notebook.run(line.runnable, scope), namespace.get, namespace)

    def _run_lines(self, step: Step, cell: CellSource) -> None:
        scope = self._names.globals
        before = dict(scope)
        try:
            case = self._cases[step.check]
            self._run_case(case, scope, lambda line: self._run_line(line, step), self._global, self._everything)
        finally:
            scope.clear()
            scope.update(before)

    def _run_case(
        self,
        case: Doctest | _Function,
        scope: dict[str, Any],
        run_line: Callable[[Line], Any],
        value_of: Callable[[str], Any],
        everything: Any,
    ) -> None:
        if isinstance(case, Doctest):
            scope[SHOW] = show
            case.run(run_line, self._context)
            return
        for line in case.source.lines:
            run_line(line)
        function = scope[case.name]
        names = inspect.signature(function).parameters
        function(**{name: everything if name == "env" else value_of(name) for name in names})

    def _global(self, name: str) -> Any:
        try:
            return self._names[name]
        except KeyError:
            return None

    def _following(self, line: Line) -> AbstractContextManager[None]:
        return nullcontext()

    def _hidden_names(self, step: Step, cell: CellSource) -> list[str]:
        return []
