"""nbgrader's test cells as checks. They run in the examiner, and reach the student's names over the bridge."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Container, Iterator
from contextlib import AbstractContextManager, redirect_stderr, suppress
from fractions import Fraction
from typing import Any

from autograder.bridge.ambient import seed_everything
from autograder.bridge.objects import ABSENT
from autograder.candidate.preload import preload
from autograder.course.model import Role, TemplateCell
from autograder.examiner import rewriting
from autograder.examiner.cells import guards, notebook
from autograder.examiner.cells.ending import Complaints, share_earned
from autograder.examiner.cells.evaluation import Evaluation
from autograder.examiner.cells.mirror import Mirror
from autograder.examiner.cells.modules import LocalModules
from autograder.examiner.cells.names import DATA, LIBRARY, Names
from autograder.examiner.cells.source import CellSource, Line, names_used
from autograder.examiner.cells.table import NameTable
from autograder.examiner.context import Context, NothingRecorded
from autograder.examiner.endpoint import CHANGES_INPUT
from autograder.examiner.messages import HIDDEN_NAMES, Check, Noticed, Setup, Step, module_names
from autograder.pysource.statements import imported_modules, statements


def _description(cell: TemplateCell) -> str:
    """From the released cell's opening docstring or comment."""
    opening = re.match(r"""\s*(?:\"\"\"|'''|#+)\s*([^\n"']{4,200})""", cell.source)
    return opening[1].strip() if opening and "AUTOTEST" not in opening[1] else f"Test cell {cell.id}"


class CellSuite:
    guards_arguments = False  # as in nbgrader

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._cells: dict[str, CellSource] = {}
        self.checks: list[Check] = []
        self._real_main = sys.modules["__main__"]  # stays alive while a stand-in has its place
        self._surveyed: set[str] = set()
        other_imports: list[str] = []
        for number, template in enumerate(setup.templates):
            for cell in template.cells:
                if cell.role is Role.TEST and cell.question:
                    for check, source in self._checks_in(number, cell):
                        self._cells[check.id] = source
                        self._surveyed |= source.reads
                        self.checks.append(check)
                elif cell.kind == "code":
                    other_imports += imported_modules(cell.master or cell.source)
                    if cell.role is Role.GIVEN:
                        helpers = (line for line in statements(cell.source) if re.search("def |lambda", line.text))
                        self._surveyed.update(*map(names_used, helpers))
        # After `import a.b` in any cell, a test may say `a.b`, or `a.c` where `a.b` imports that.
        words = set[str]().union(*(cell.words for cell in self._cells.values()))
        code = "\n".join(cell.master or cell.source for template in setup.templates for cell in template.cells)
        named = words | {package for package, alias in re.findall(r"(\w+)[\w.]* as (\w+)", code) if alias in words}
        modules = [
            name for name in other_imports if name.rpartition(".")[2] in words or name.partition(".")[0] in named
        ]
        modules += [name for cell in self._cells.values() for name in imported_modules(cell.text)]
        local = module_names([*setup.given_files, *setup.hidden_files])
        preload(name for name in modules if name.partition(".")[0] not in local)

    def _checks_in(self, notebook_number: int, cell: TemplateCell) -> Iterator[tuple[Check, CellSource]]:
        name = cell.question or ""
        check = Check(name, name, _description(cell), self._setup.points[name], (notebook_number, cell.id))
        yield check, CellSource.of_cell(cell, self._setup.visible)

    def is_test_file(self, filename: str) -> bool:
        return filename.startswith(("<test", "<string>", self._setup.assignment_dir))

    def start(self, context: Context) -> None:
        self._context = context
        self._history: list[str] = []
        self._cells_in_history = 0
        if context.bridge is None:
            context.namespace.update(__recorded__=self._recorded)
            return
        names = self._names = Names(context)
        self._mirror, self._modules = Mirror(context, names), LocalModules(context, self._setup)
        self._table = NameTable(context, names, self._modules)
        everything = self._everything = notebook.Globals(context, names, self._mirror)
        names["__recorded__"] = self._recorded
        names.overrides = (
            notebook.introspection(names, everything) | Evaluation(context, names).builtins() | rewriting.BUILTINS
        )
        sys.modules["__main__"] = context.bridge.special.student = notebook.main_module(everything)
        seed_everything(self._setup.seed + 2)
        if context.recording:
            code = "\n".join(source for source, _ in context.job.cells)
            context.bridge.lender.students_words = set(re.findall(r"\w+", code))

    def survey(self) -> dict[str, bytes]:
        digests: dict[str, bytes] = self._context.ask("digests", sorted(self._surveyed))
        return digests

    def _recorded(self, key: str, compute: Callable[[], str]) -> str:
        """A text that the reference's run works out, and every other run looks up."""
        texts = self._context.policy.texts
        if self._context.recording:
            texts[key] = compute()
        if key not in texts:
            raise NothingRecorded("the reference solution did not get as far as this AUTOTEST")
        return texts[key]

    def run(self, step: Step) -> Fraction | None:
        context, cell = self._context, self._cells[step.check]
        self._history += [source for source, _ in context.job.cells[self._cells_in_history : step.after]]
        self._history.append(cell.text)
        self._cells_in_history = step.after
        context.begin(step)
        with redirect_stderr(Complaints(self.is_test_file, context.printed)) as complaints:
            value = self._run_sealed(step, cell) if context.bridge else self._run_beside(cell)
        points = self._setup.points[step.check]
        return share_earned(context, points, value if cell.shows_value else None, complaints.text.strip())

    def _run_beside(self, cell: CellSource) -> Any:
        namespace, value = self._context.namespace, None
        namespace.update(notebook.history(self._history))
        self._context.names_used.update(cell.reads)
        for line in cell.lines:
            value = notebook.run(line.runnable, namespace)
        return value

    def _run_sealed(self, step: Step, cell: CellSource) -> Any:
        context, names, bridge = self._context, self._names, self._context.bridge
        assert bridge
        self._modules.begin_check()
        if bridge.permits.expects("figures"):  # as a notebook closes them after each cell
            context.ask("finish_figures")
        if context.recording:
            self._table.make(step.check, cell, self._mirror.pushed)
            context.policy.hidden_names = self._hidden_names(step, cell)
        names.follow_table()
        names.share_given_data(self._given_data(context.policy.names))
        names.overrides |= notebook.history(self._history)
        try:
            return self._run_lines(step, cell)
        except Exception:
            with suppress(Exception):
                self._mirror.undo_deletions()
                self._notice_changed_data(step)
            raise
        finally:
            names.forget_fetched()
            # An answer must not edit the data of later tests, unless the reference does.
            bridge.settle_inputs(restore=not bridge.permits.expects(CHANGES_INPUT))

    def _run_lines(self, step: Step, cell: CellSource) -> Any:
        value = None
        for line in cell.lines:
            value = self._run_line(line, step)
        return value

    def _following(self, line: Line) -> AbstractContextManager[None]:
        """While the line runs, the student's code is told of the names that it binds."""
        return self._mirror.following(line)

    def _hidden_names(self, step: Step, cell: CellSource) -> list[str]:
        """Those that the reference's cells use, where this check or a later one fails without them."""
        job = self._context.job
        if all(job.levels.get(later.check, 0) < HIDDEN_NAMES for later in job.steps[job.steps.index(step) :]):
            return []
        bound = set[str]().union(*(line.binds for line in cell.lines if not line.visible))
        return sorted(bound & self._table.read_by_cells())

    def _run_line(self, line: Line, step: Step) -> Any:
        scope = self._names.globals
        before = dict(scope) if self._context.recording else None
        guards.refuse_running_their_code(line, self._setup)
        try:
            with self._following(line):
                theirs = self._students_copies(line)
                return notebook.run(line.runnable, scope | theirs if theirs else scope)
        finally:
            if before is not None:
                changed = (
                    name for name in {*before, *scope} if before.get(name, ABSENT) is not scope.get(name, ABSENT)
                )
                self._table.bound_after.update(dict.fromkeys((*line.statement.binds, *changed), step.after))

    def _students_copies(self, line: Line) -> dict[str, Any]:
        """An assertion about nothing but given data can only ask whether the student has left it alone."""
        table = self._context.policy.names
        if not line.verifies or not line.reads.isdisjoint(self._names.globals):
            return {}
        if any(table[name].source not in (DATA, LIBRARY) for name in line.reads & table.keys()):
            return {}
        return {name: self._context.ask("get", name) for name in self._changed_data(line.reads)}

    def _given_data(self, names: Container[str]) -> list[str]:
        table = self._context.policy.names
        return [name for name, each in table.items() if name in names and each.source == DATA and not each.by_test]

    def _changed_data(self, names: Container[str]) -> list[str]:
        given = self._given_data(names)
        theirs = self._context.ask("digests", given) if given else {}
        return [name for name in given if theirs.get(name) != self._context.policy.names[name].digest]

    def _notice_changed_data(self, step: Step) -> None:
        if changed := self._changed_data(self._context.policy.names):
            text = f"{step.check} failed, and the student's copy of the given {', '.join(changed)} differs"
            self._context.report(Noticed(None, f"{text}: the test used the original."))
