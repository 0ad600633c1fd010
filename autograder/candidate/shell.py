"""Runs a notebook's cells in order, and goes on after whatever fails."""

from __future__ import annotations

import builtins
import keyword
import os
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any

import msgspec

from autograder.bridge.ambient import seed_everything
from autograder.candidate import strays
from autograder.candidate.caught import CaughtFaults
from autograder.candidate.faults import Fault, MachineCause, is_out_of_memory, machine_cause, shorten_endless_recursion
from autograder.candidate.folder import HandedInFiles, PathRedirection, missed_a_path
from autograder.candidate.lineage import Lineage
from autograder.candidate.outputs import Outputs
from autograder.candidate.own_code import OwnCode
from autograder.candidate.plan import CellMode, RunPlan, SourceCell
from autograder.candidate.processes import watch_processes, watch_system_calls
from autograder.pysource.lexical import ASKS_FOR_A_GPU
from autograder.pysource.statements import Statement, execute, statements

if TYPE_CHECKING:
    from autograder.candidate.forbidden import Watch

Problem = tuple[int, str]  # a cell's position, and what went wrong there

# Each forbidden `Use` that a check met, and the cause and detail of any fault of this machine that it depends on.
CheckRemarks = tuple[tuple[tuple[str, ...], ...], tuple[str, str] | None]

_MAX_PROBLEMS = 20
_ABSENT = object()
_decode_plan = msgspec.msgpack.Decoder(RunPlan).decode
_COMMAND = re.compile(r"\s*(\w+)(?: +[^=\s][^\n]*+)?\s*")


class Shell:
    """One notebook's namespace. `load` gives it the cells, and `run` runs them up to where a check is due."""

    def __init__(self) -> None:
        self.module = ModuleType("__main__")
        self.namespace = vars(self.module)
        self.namespace.update(get_ipython=lambda: self.ipython, display=self._display, In=[""])
        self.namespace["_ih"] = self.namespace["In"]
        self.outputs = Outputs()
        self.announce: Callable[[tuple[int, int]], object] = lambda position: None
        self.fatal: tuple[type[BaseException], ...] = ()  # errors after which it is better to start again
        self.origins: dict[str, tuple[int, Statement]] | None = None  # in a traced run, what bound each name
        self.watch: Watch | None = None  # where the assignment forbids anything
        self.raised: list[tuple[BaseException, int]] | None = None  # in a run for errors, each with its cell
        self._fresh = dict(self.namespace)
        self._prelude: list[SourceCell] = []
        self._starts_after_prelude = False
        self._prelude_outputs: list[list[dict[str, Any]]] = []  # of each cell, if it ran for them
        self._cells: Sequence[SourceCell] = ()
        self._skipped: set[tuple[int, int]] = set()
        self._wanted_try_its: set[int] = set()
        self._next = 0
        self._lineage = Lineage(self.namespace)
        self._caught = CaughtFaults(self._fault_in)
        self._redirection: PathRedirection | None = None

    @cached_property
    def ipython(self) -> Any:
        from autograder.candidate import ipython

        return ipython.start(self.module, self.outputs)

    def _display(self, *values: Any, **options: Any) -> None:
        if self.outputs.showing:
            self.ipython  # noqa: B018 - display() finds the shell once it exists
            sys.modules["IPython.core.display_functions"].display(*values, **options)

    def run_all(self, cells: Sequence[SourceCell], seed: int, plan: bytes = b"") -> list[Problem]:
        self.load(cells, seed, plan=plan)
        return self.run(len(cells))

    def run_prelude(self, cells: list[SourceCell], seed: int, plan: bytes, shows: bool) -> list[Problem]:
        """Run the cells that most notebooks begin with, so that `load` can pass over them. `shows` keeps outputs."""
        self._fresh, problems = dict(self.namespace), []
        self.load(cells, seed, mode="show" if shows else "", plan=plan)
        for position in range(len(cells)):
            problems += self.run(position + 1)
            self._prelude_outputs += [self.outputs.take_as_notebook()] if shows else []
        self._prelude = cells
        return problems

    def shown(self) -> list[dict[str, Any]]:
        """The outputs of the cell that `run` has just got past."""
        position = self._next - 1
        if self._starts_after_prelude and position < len(self._prelude_outputs):
            return self._prelude_outputs[position]
        return self.outputs.take_as_notebook()

    def load(
        self,
        cells: Sequence[SourceCell],
        seed: int,
        skipped: Sequence[tuple[int, int]] = (),
        mode: str = "",
        plan: bytes = b"",
    ) -> None:
        """`skipped` are statements to leave out, or with -1 whole cells. `mode`: "show", "trace" or "errors"."""
        self._cells, self._skipped, self._next = cells, set(skipped), 0
        self.outputs.showing, self.raised = mode == "show", [] if mode == "errors" else None
        self._follow(_decode_plan(plan) if plan else RunPlan())
        if mode == "trace":
            self.origins = {}
            self.namespace.clear()
            self.namespace.update(self._fresh)
        usual = [at for at, (_, how) in enumerate(cells) if how != CellMode.TRY_IT or mode == "show"]
        del usual[len(self._prelude) :]
        is_for_this_mode = mode in (("show",) if self._prelude_outputs else ("", "errors"))
        self._starts_after_prelude = bool(usual) and is_for_this_mode and [cells[at] for at in usual] == self._prelude
        if self._starts_after_prelude:
            self._skipped.update((position, -1) for position in usual)
        else:
            del self.namespace["In"][1:]
            seed_everything(seed)
        if mode == "show":
            self._wanted_try_its = set(range(len(cells)))
        elif optional := self._statements(CellMode.TRY_IT):
            others = [each for _, each in self._statements(CellMode.GIVEN, CellMode.STUB, CellMode.WRITTEN)]
            self._wanted_try_its = strays.try_its_relied_on(optional, others, self.namespace)

    def own_work(self) -> tuple[dict[int, str], tuple[str, ...]]:
        """The student's own cells by position, and the paths of their other files."""
        cells = {position: source for position, (source, how) in enumerate(self._cells) if how == CellMode.WRITTEN}
        return cells, self._plan.handed_in

    def _follow(self, plan: RunPlan) -> None:
        self._plan = plan
        self._handed_in = HandedInFiles(os.getcwd(), plan.handed_in)
        self._overwritten = strays.OverwrittenFunctions(self.namespace, plan)
        if plan.forbidden and not self.watch:
            from autograder.candidate.forbidden import Watch  # here, since an examiner runs only the reference

            self.watch = Watch(plan, self.namespace)
            self.watch.note_given(self.namespace.keys() - self._fresh.keys())
        self._own_code = OwnCode(plan, os.getcwd(), self.watch)
        if plan.has_moved:
            self.watch_for_machine_faults().is_needed = plan.has_foreign_paths
            if plan.calls_system:
                watch_system_calls(self._caught.note)
            self._own_code.start()

    def watch_for_machine_faults(self) -> PathRedirection:
        """From now on, for code that runs away from the student's own machine."""
        if self._redirection is None:
            self._redirection = PathRedirection(os.getcwd())
            self._redirection.install()
            self._caught.start()
            watch_processes(self._caught.note, lambda: self._plan.has_less_memory)
        return self._redirection

    def _statements(self, *modes: CellMode) -> list[tuple[int, Statement]]:
        return [
            (position, statement)
            for position, (source, how) in enumerate(self._cells)
            if how in modes and (position, -1) not in self._skipped
            for statement in statements(source)
        ]

    def statements_so_far_and_to_come(self) -> tuple[list[Statement], list[Statement]]:
        found = [(position, each) for position, (source, _) in enumerate(self._cells) for each in statements(source)]
        return [each for at, each in found if at < self._next], [each for at, each in found if at >= self._next]

    def run(self, stop: int) -> list[Problem]:
        """Run on, up to the cell at this position."""
        problems: list[Problem] = []
        answered: set[str] = set()
        streams = sys.stdout, sys.stderr
        try:
            for position in range(self._next, stop):
                self._next = position + 1
                is_wanted = self._cells[position][1] != CellMode.TRY_IT or position in self._wanted_try_its
                if is_wanted and (position, -1) not in self._skipped:
                    sys.stdout, sys.stderr = self.outputs.stdout, self.outputs.stderr
                    problems += [(position, text) for text in self._run_cell(position, answered)]
        finally:
            sys.stdout, sys.stderr = streams
        if not self.outputs.showing:
            self.outputs.take()
            for name in self._overwritten.restore():
                self._lineage.take_back(name)
        return problems[:_MAX_PROBLEMS]

    def _run_cell(self, position: int, answered: set[str]) -> list[str]:
        """Returns what went wrong. `answered` are the names that the student's cells have bound so far."""
        source, how = self._cells[position]
        problems, value, has_failed = [], None, False
        history = self._fresh["In"]
        self.namespace["_i"] = history[-1]
        history.append(source)
        if self._plan.reseeding and not source.startswith("%%"):
            self._plan.reseeding.apply(self.namespace.__setitem__)
        for number, statement in enumerate(statements(self._with_automagic(source))):
            if (position, number) in self._skipped:  # it crashed or hung in an earlier attempt
                self._lineage.note_fault(statement, self._unfinished(statement))
                has_failed = True
            elif not self._is_left_out(statement, how, answered):
                if not statement.is_harmless:
                    self.announce((position, number))
                value, error = self._run_statement(position, statement, has_failed)
                if error is not None:
                    problems.append(self._report(error))
                    if self.raised is not None:
                        self.raised.append((error, position))
                    has_failed |= statement.code is not None
                    if how != CellMode.WRITTEN:
                        break
                if how == CellMode.WRITTEN:
                    answered |= statement.binds
        with suppress(Exception):
            if value is not None and not source.rstrip().endswith(";"):
                self.namespace["_"] = value
                self._display(value)
            self.outputs.finish_figures()
        return problems

    def _with_automagic(self, source: str) -> str:
        """As in Jupyter, a cell of one line such as `run mine.py` or `cd data` needs no `%`."""
        command = _COMMAND.fullmatch(source)
        if (
            not command
            or command[1] in self.namespace
            or hasattr(builtins, command[1])
            or keyword.iskeyword(command[1])
        ):
            return source
        return f"%{source.strip()}" if self.ipython.find_line_magic(command[1]) else source

    def _is_left_out(self, statement: Statement, how: str, answered: set[str]) -> bool:
        if statement.binds and statement.binds <= answered and (how == CellMode.STUB or statement.is_stub):
            return True  # a stub must not undo an answer given above it
        if self._plan.is_script and statement.is_main_guard and not self.outputs.showing:
            cells = (source for source, mode in self._cells if mode in (CellMode.GIVEN, CellMode.WRITTEN))
            others = [each for source in cells for each in statements(source)]
            return strays.is_demonstration(statement, others, self._plan.answers)
        return False

    def _run_statement(
        self, position: int, statement: Statement, after_error: bool
    ) -> tuple[Any, BaseException | None]:
        """Returns its value or its error, and records what the names that it binds now depend on."""
        fault, functions = self._lineage.fault_before(statement), self._overwritten.before(statement)
        fault = fault or (None if statement.is_definition else self._caught.behind(statement.mentions))
        is_written = self._cells[position][1] == CellMode.WRITTEN
        before = None if self.origins is None else dict(self.namespace)
        value, failure = None, None
        try:
            # Jupyter would not have got this far, so the statement must not save over the student's own results.
            with self._handed_in.kept() if fault or after_error else nullcontext():
                value = self._execute(statement, is_written)
        except self.fatal:
            raise
        except BaseException as error:
            shorten_endless_recursion(failure := error)
        caught = self._caught.take()
        if caught and caught.cause:
            fault = caught
        elif (caught or isinstance(failure, KeyboardInterrupt)) and not (fault and fault.cause):
            fault = self._unfinished(statement)
        for met in filter(None, (self.outputs.take_swallowed_error(), failure)):
            fault = self._fault_in(met) or fault
        self._trace(before, position, statement)
        if fault or not failure:
            self._lineage.note(statement)
            self._lineage.note_fault(statement, fault)
        if not failure:
            self._overwritten.after(statement, functions if is_written else {})
        if self.watch:
            self._lineage.note_uses(statement, self.watch.take_uses(), self._plan.answers)
            self.watch.note_given(() if is_written else statement.binds)
        return value, failure

    def _unfinished(self, statement: Statement) -> Fault:
        """A statement ran out of time, or crashed. That is this machine's fault if it was meant for a GPU."""
        if self._plan.gpu_names and (
            statement.mentions & self._plan.gpu_names or ASKS_FOR_A_GPU.search(statement.text)
        ):
            line = statement.text.partition("\n")[0][:120]
            return Fault(MachineCause.GPU, f"The line `{line}` did not finish on the CPU, and the code looks for a GPU")
        return Fault(None)

    def _execute(self, statement: Statement, is_written: bool) -> Any:
        pid, restore_builtins, originals = os.getpid(), vars(builtins).update, vars(builtins).copy()
        try:
            return execute(statement, self.namespace, self._own_code.code_of(statement, is_written))
        finally:
            restore_builtins(originals)
            if os.getpid() != pid:  # a fork that ran on past the student's code
                os._exit(0)

    def _fault_in(self, error: BaseException) -> Fault | None:
        """The fault of this machine behind an error, with the student's line that met it."""
        cause = machine_cause(error)
        if isinstance(error, FileNotFoundError) and self.outputs.skipped_a_download:
            cause = MachineCause.NETWORK
        with suppress(Exception):  # the student's own class may fail to give its text
            cause = cause or (MachineCause.PATH if missed_a_path(error) else None)
            cause = cause or (MachineCause.MEMORY if self._plan.has_less_memory and is_out_of_memory(error) else None)
        if cause is None:
            return None
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.line for frame in frames if frame.filename.startswith(("<cell", os.getcwd())) and frame.line]
        return Fault(cause, f"The line `{lines[-1][:120]}` raised {_summary(error)}" if lines else _summary(error))

    def _trace(self, before: dict[str, Any] | None, position: int, statement: Statement) -> None:
        if self.origins is not None and before is not None:
            for name, value in self.namespace.items():
                if before.get(name, _ABSENT) is not value or name in statement.binds:
                    self.origins[name] = position, statement

    def _report(self, error: BaseException) -> str:
        summary = _summary(error)
        frames = traceback.walk_tb(error.__traceback__)
        line = next((line for frame, line in frames if frame.f_code.co_filename.startswith("<cell")), None)
        line = line or getattr(error, "lineno", None)
        name, _, detail = summary.partition(": ")
        self.outputs.add({"output_type": "error", "ename": name, "evalue": detail, "traceback": [summary]})
        return f"line {line}: {summary}" if line else summary

    def end_check(self, names: Sequence[str], error: BaseException | None) -> CheckRemarks:
        """`names` are the globals that the check used, and `error` the last that the student's code raised in it."""
        answers = self._plan.answers.intersection(names) or names
        uses = self._lineage.uses_behind(answers, self._plan.answers)
        if self.watch:
            uses.update(self.watch.take_uses())
            uses.update(use for name in answers for use in self.watch.uses_of(self.namespace.get(name), name))
        caught = self._caught.take() or self._caught.behind(self._lineage.mentioned_by(names))
        fault = (None if error is None else self._fault_in(error)) or self._lineage.fault_behind(names, error) or caught
        return tuple(map(tuple, sorted(uses))), (str(fault.cause), fault.detail) if fault else None


def _summary(error: BaseException) -> str:
    return traceback.format_exception_only(error)[-1].strip()[:500]
