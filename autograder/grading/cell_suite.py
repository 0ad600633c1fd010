"""nbgrader's test cells as checks. They run in the examiner, and reach the student's names over the bridge."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from autograder.bridge.ambient import SEEDS, seed_everything
from autograder.bridge.proxy import is_proxy
from autograder.bridge.trusted import Unsendable
from autograder.candidate.preload import preload
from autograder.candidate.shell import execute
from autograder.candidate.statements import Statement, imported_modules, statements
from autograder.course.model import Role, TemplateCell
from autograder.grading.context import HIDDEN_NAMES, Context
from autograder.grading.names import DATA, Names
from autograder.grading.protocol import Check, Noticed, Setup, Step
from autograder.results import exact

_USES_GRAPHS = re.compile(r"\.backward\(|autograd\.")
_ABSENT = object()


class _TestCell:
    def __init__(self, cell: TemplateCell, visible_only: bool) -> None:
        source = cell.source if visible_only else cell.master or cell.source
        self.lines = statements(source, "test")
        released = {line.text for line in statements(cell.source, "test")}
        self.visible = {line for line in self.lines if line.text in released}
        self.deletes = {line: _deleted(line) for line in self.lines}
        self.binds = {line: line.binds for line in self.lines}
        self.uses_graphs = bool(_USES_GRAPHS.search(source))
        self.shows_value = not source.rstrip().endswith(";")
        preload(imported_modules(source))


def _deleted(line: Statement) -> frozenset[str]:
    nodes = ast.walk(line.node) if line.node else ()
    return line.binds & {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)}


def _description(cell: TemplateCell) -> str:
    """From the released cell's opening docstring or comment."""
    opening = re.match(r"""\s*(?:\"\"\"|'''|#+)\s*([^\n"']{4,200})""", cell.source)
    return opening[1].strip() if opening and "AUTOTEST" not in opening[1] else f"Test cell {cell.id}"


class CellSuite:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._cells: dict[str, _TestCell] = {}
        self.checks: list[Check] = []
        self._surveyed: set[str] = set()
        for number, template in enumerate(setup.templates):
            for cell in template.cells:
                if cell.role is Role.TEST and cell.question:
                    test = self._cells[cell.question] = _TestCell(cell, setup.visible)
                    points = setup.cell_points[cell.question]
                    self.checks.append(
                        Check(cell.question, cell.question, _description(cell), points, (number, cell.id))
                    )
                    self._surveyed.update(*(line.mentions for line in test.lines))
                elif cell.role is Role.GIVEN:
                    functions = (line for line in statements(cell.source) if line.only_defines or "lambda" in line.text)
                    self._surveyed.update(*(line.mentions for line in functions))

    def is_test_file(self, filename: str) -> bool:
        return filename.startswith(("<test", "<string>", self._setup.assignment_dir))

    def start(self, context: Context) -> None:
        self._context = context
        self._watched: dict[str, Any] = {}
        self._moved: set[str] = set()
        if context.bridge is None:
            self._globals = context.namespace
            self._globals["__recorded__"] = self._recorded
            return
        self._names = Names(context, self._setup)
        self._names["__recorded__"] = self._recorded
        self._globals = self._names.globals
        self._students_words = set(re.findall(r"\w+", "\n".join(source for source, _ in context.job.cells)))
        context.bridge.before_request.append(self._push)
        seed_everything(self._setup.seed + 2)
        SEEDS.begin()

    def survey(self) -> dict[str, bytes]:
        digests: dict[str, bytes] = self._context.ask("digests", sorted(self._surveyed))
        return digests

    def _recorded(self, key: str, compute: Callable[[], str]) -> str:
        """A text that the reference's run works out, and every other run looks up."""
        texts = self._context.habits.texts
        if self._context.recording:
            texts[key] = compute()
        return texts[key]

    def run(self, step: Step) -> Fraction | None:
        context, cell = self._context, self._cells[step.check]
        context.begin(graphs=cell.uses_graphs)
        if context.bridge is None:
            values = [execute(line, self._globals) for line in cell.lines]
            return self._score(step, values[-1] if values and cell.shows_value else None)
        if context.recording:
            self._names.make_table(step.check, cell.lines)
            context.habits.hidden_names = self._hidden_names(step, cell)
        self._names.follow_table()
        if step.stand_ins:
            raise ValueError("test cells have no stand-ins")
        value = None
        try:
            for line in cell.lines:
                value = self._run_line(line, cell, step)
        except Exception:
            self._notice_changed_data(step)
            raise
        return self._score(step, value if cell.shows_value else None)

    def _hidden_names(self, step: Step, cell: _TestCell) -> list[str]:
        """Those that the reference's cells use, where this check or a later one fails without them."""
        job = self._context.job
        if all(job.levels.get(later.check, 0) < HIDDEN_NAMES for later in job.steps[job.steps.index(step) :]):
            return []
        used = set().union(*(line.mentions for source, _ in job.cells for line in statements(source)))
        return sorted(used & set().union(*(line.binds for line in cell.lines if line not in cell.visible)))

    def _run_line(self, line: Statement, cell: _TestCell, step: Step) -> Any:
        names, binds = self._names, cell.binds[line]
        for name in cell.deletes[line] - self._globals.keys():
            with suppress(KeyError):
                self._globals[name] = names[name]
        allowed = binds if line in cell.visible else binds & {*self._context.habits.hidden_names, *self._moved}
        pushed = (allowed | cell.deletes[line]) & self._students_words
        self._watched = {name: self._globals.get(name, _ABSENT) for name in pushed}
        self._only_deletions = pushed - allowed
        try:
            return execute(line, self._globals)
        finally:
            self._push()
            self._watched = {}
            names.bound_after.update(dict.fromkeys(binds, step.after))
            names.deleted = (names.deleted | cell.deletes[line]) - self._globals.keys()
            for name in binds - pushed:
                names.pushed.pop(name, None)

    def _push(self) -> None:
        """Let the student's code see what the current statement has bound or deleted, of the fixed list."""
        watched, self._watched = self._watched, {}  # the requests below come back here
        bridge = self._context.bridge
        assert bridge
        for name, before in watched.items():
            if (value := self._globals.get(name, _ABSENT)) is before:
                continue
            watched[name] = value
            if value is _ABSENT:
                self._moved.add(name)
                bridge.request("unbind", name)
            elif is_proxy(value) or (name not in self._only_deletions and name not in self._moved):
                fault = bridge.fault
                with suppress(Unsendable):  # if the student's code needs it, the reference fails for want of it
                    bridge.request("bind", name, value)
                    self._names.note_push(name)
                bridge.fault = fault
        self._watched = watched

    def _notice_changed_data(self, step: Step) -> None:
        given = {name: each.digest for name, each in self._context.habits.names.items() if each.source == DATA}
        with suppress(Exception):
            theirs = self._context.ask("digests", list(given)) if given else {}
            if changed := [name for name, digest in given.items() if theirs.get(name) != digest]:
                text = f"{step.check} failed, and the student's copy of the given {', '.join(changed)} differs"
                self._context.report(Noticed(None, f"{text}: the test used the original."))

    def _score(self, step: Step, value: Any) -> Fraction | None:
        habits, points = self._context.habits, self._setup.cell_points[step.check]
        is_truth = type(value) in (bool, np.bool_)
        number = None if is_truth or is_proxy(value) or not isinstance(value, Real) else float(value)
        if self._context.recording:
            habits.ending = "true" if is_truth and value else "points" if number == float(points) else ""
        if habits.ending == "true" and not value:
            raise AssertionError(f"the cell ends in {value!r}, where the reference's ends in True")
        if habits.ending != "points" or number == float(points):
            return None
        if number is None or not 0 <= number < points:
            raise AssertionError(f"the cell ends in {value!r}, which is not a score from 0 to {float(points):g}")
        return exact(round(number, 9)) / points
