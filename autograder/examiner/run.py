"""Inside the examiner: one notebook's cells and checks, in order, each written to the journal."""

from __future__ import annotations

import os
import re
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from autograder.bridge import OUT_OF_MEMORY
from autograder.bridge.objects import library_name
from autograder.bridge.policy import Permits, Refusal
from autograder.bridge.proxy import is_proxy
from autograder.bridge.types.rule import plain
from autograder.bridge.wire import BridgeBroken, Channel
from autograder.candidate.faults import MachineCause
from autograder.examiner import behaviour
from autograder.examiner.context import RUNNING, Context, MissingName, NothingRecorded, Suite
from autograder.examiner.endpoint import CHANGES_INPUT, Bridge
from autograder.examiner.failures import (
    FailedCheck,
    assignment_texts,
    failure_of_error,
    keep_results,
    students_frames,
    traceback_text,
)
from autograder.examiner.files import FileExchange
from autograder.examiner.loops import LoopJudge
from autograder.examiner.messages import (
    OWN_ERRORS,
    Began,
    Broke,
    Calibration,
    CheckPolicy,
    Crossing,
    Event,
    Finished,
    Job,
    Noticed,
    Outcome,
    Purpose,
    Reached,
    Setup,
    Shown,
    Step,
    module_names,
    printable,
)
from autograder.examiner.patches import PATCHES
from autograder.examiner.pickles import guard_pickles
from autograder.examiner.remarks import Printed
from autograder.results import Failure, FailureKind, PartialCredit, Status

if TYPE_CHECKING:
    from autograder.candidate.loops.watch import LoopWatch
    from autograder.candidate.requests import Requests
    from autograder.candidate.shell import Shell

_MAX_BREACHES = 500
_OUR_NAME = re.compile(r"__our_(\w+?)__")
_MODES = {Purpose.SHOW: "show", Purpose.ERRORS: "errors", Purpose.RECORD: "trace", Purpose.SURVEY: "trace"}


def open_bridge(setup: Setup, suite: Suite, descriptor: int, candidate_folder: str) -> Bridge:
    """For one run, of any job."""
    permits, given = Permits(suite.is_test_file), set(setup.given_files) - set(setup.editable_files)
    files = FileExchange(permits, candidate_folder, given, setup.hidden_files, setup.folders)
    return Bridge(Channel(descriptor), permits, files)


class NotebookRun:
    def __init__(
        self, setup: Setup, suite: Suite, calibration: Calibration, job: Job, report: Callable[[Event], None]
    ) -> None:
        self._setup, self._suite, self._job, self._report = setup, suite, job, report
        printed = Printed(suite.is_test_file)
        self._context = Context(job, job.calibration or calibration, lambda *request: None, None, {}, report, printed)
        self._running_cells = self._running_check = False
        self._loops = LoopJudge(job, self._context, report)
        self._loop_watch: LoopWatch | None = None  # where the checks run beside the code
        self._requests: Requests | None = None  # where the checks run beside the code
        self._cells_run = 0
        self._last_machine_fault: tuple[str, str] | None = None
        self._cell_seconds = 0.0

    def run_sealed(self, bridge: Bridge) -> None:
        context, files = self._context, bridge.files
        context.bridge = RUNNING.bridge = bridge
        context.ask, context.candidate_folder = bridge.request, files.theirs
        bridge.permits.is_test_file = self._suite.is_test_file
        bridge.notes, bridge.crossed, bridge.judge_loop = self._reached, self._crossed, self._loops.should_stop
        files.allowed_code = None if context.recording else context.calibration.code_files
        bridge.surroundings.begin_run()
        if context.recording:
            files.watch_tests(lambda: bridge.is_busy or not self._running_check)
        guard_pickles(context)
        self._run()

    def run_beside(self, shell: Shell, requests: Requests) -> None:
        """With the student's code in this very process."""
        from autograder.candidate.loops.watch import LoopWatch  # here, so that a sealed run never loads it

        self._loop_watch = LoopWatch(self._loops.should_stop, lambda: self._running_cells or self._running_check)
        shell.announce = self._reached
        self._context.namespace = shell.namespace
        self._context.ask = lambda operation, *arguments: getattr(requests, operation)(*arguments)
        self._requests = requests
        with self._loop_watch.watching():
            self._run()

    def _reached(self, position: tuple[int, int]) -> None:
        cell, statement = position
        if self._loop_watch:
            self._loop_watch.begin_step()
        if self._running_cells and type(cell) is type(statement) is int and 0 <= cell < len(self._job.cells):
            self._report(Reached(cell, statement % (1 << 30)))

    def _crossed(self, seconds: float) -> None:
        if self._running_check:
            self._report(Crossing(seconds))

    def _run(self) -> None:
        job, context = self._job, self._context
        try:
            self._report(Reached(-1, -1))
            seed = self._setup.seed + (job.purpose is Purpose.SURVEY)
            context.ask("load", tuple(job.cells), seed, tuple(job.skipped), _MODES.get(job.purpose, ""), job.plan)
            if job.purpose is Purpose.ERRORS:  # before the suite starts, since even that can run a test's code
                self._run_cells(len(job.cells))
                self._report(Shown(OWN_ERRORS, printable(str(context.ask("own_errors", job.modules)), 1 << 20)))
                self._report(Finished())
                return
            started = self._clock()
            context.printed.listen_to(sys.stdout)
            context.printed.listen_to(sys.stderr)
            self._suite.start(context)
            self._cell_seconds += self._clock() - started
            if job.purpose is Purpose.SHOW:
                for position in range(len(job.cells)):
                    self._run_cells(position + 1)
                    self._report(Shown(position, printable(str(context.ask("shown")), 1 << 25)))
            for step in job.steps:
                self._run_cells(step.after)
                self._report(Began(step.check))
                self._report(outcome := self._check(step))
                if job.fail_fast and step.counts and outcome.status is not Status.PASSED:
                    break
            self._report(self._summary())
        except BaseException as error:
            by_student = isinstance(error, BridgeBroken) or "from_student" in vars(error)
            reason = OUT_OF_MEMORY if isinstance(error, MemoryError) else str(error) or type(error).__name__
            self._report(Broke(printable(reason if by_student else traceback.format_exc(), 4000), by_student))

    def _summary(self) -> Finished:
        if not self._context.recording:
            return Finished()
        own = [name for name, module in list(sys.modules.items()) if library_name(module)]
        code_files = frozenset(self._context.bridge.files.code_files if self._context.bridge else ())
        return Finished(self._cell_seconds, code_files, self._context.ask("modules"), own)

    def _clock(self) -> float:
        if not self._context.recording:
            return 0
        return time.process_time() + (float(self._context.ask("cpu_seconds")) if self._context.bridge else 0)

    def _run_cells(self, stop: int) -> None:
        if stop <= self._cells_run:
            return
        self._report(Reached(self._cells_run, -1))
        RUNNING.sources = [source for source, _ in self._job.cells[:stop]]
        started, self._cells_run, self._running_cells = self._clock(), stop, True
        problems = self._context.ask("run", stop)
        self._running_cells = False
        self._cell_seconds += self._clock() - started
        match problems:
            case list() if len(problems) <= 100:
                for problem in problems:
                    match problem:
                        case (int(cell), str(text)) if 0 <= cell < stop:
                            self._report(Noticed(cell, printable(text, 500)))

    def _check(self, step: Step) -> Outcome:
        context, bridge = self._context, self._context.bridge
        if self._job.purpose is Purpose.SURVEY:
            return Outcome(step.check, Status.PASSED, survey=self._suite.survey())  # type: ignore[attr-defined]
        known = context.calibration.policies.get(step.check)
        context.policy = known if known and not context.recording else CheckPolicy(self._job.levels.get(step.check, 0))
        started = self._clock()
        context.names_used.clear()
        context.printed.clear()
        self._loops.begin_check()
        share, error = self._run_step(step)
        self._loops.end_check(error)
        scale = error if type(error) is PartialCredit else None
        if scale and scale.share:
            share, error = scale.share, None
        if bridge:
            bridge.require_idle()
        calls = list(bridge.calls) if bridge else []
        is_quiet = error is None and share is None and bridge and bridge.ends_quietly()
        remarks = ((), None) if is_quiet else context.ask("end_check", tuple(context.names_used))
        if bridge:
            error = bridge.permits.overruling(passed=error is None and share != 0) or error
            bridge.end_check()
        if error is None:
            outcome = Outcome(step.check, Status.PASSED if share is None else Status.FAILED, share)
            outcome.changed = self._unexpected_change()
        else:
            outcome = self._failure(step, error, calls)
        if outcome.status is Status.FAILED and (share is not None or scale):
            self._give_reason(outcome, scale)
        if error is None and share is not None and not (scale or self._job.fail_fast):
            with suppress(Exception):  # nothing was raised, but the results can still be set beside the reference's
                self._explain(outcome, AssertionError(), calls)
            outcome.traceback = ""
        breaches, machine = remarks
        if machine is None and self._lacks_a_tests_name(error):
            machine = self._last_machine_fault  # an earlier test cell stopped there, before it bound the name
        self._add_remarks(outcome, breaches, machine)
        if context.recording:
            outcome.policy = context.policy
            outcome.policy.reads = outcome.names
            outcome.policy.raises = any(issubclass(type(call[1]), BaseException) for call in calls)
            outcome.policy.operations = frozenset(bridge.permits.used if bridge else ())
            outcome.policy.requests = bridge.request_count if bridge else 0
            outcome.policy.seconds = self._clock() - started
            with suppress(Exception):  # a value that cannot be shown costs only the example
                outcome.policy.results = behaviour.results(calls, self._name_of)
                outcome.policy.kept_results = keep_results(calls, self._name_of)
        return outcome

    def _give_reason(self, outcome: Outcome, scale: PartialCredit | None) -> None:
        """Why the check gave only part of its points: what the test printed, and its place on a scale."""
        printed = self._context.printed
        outcome.message = printable(f"{printed.text()}\n{outcome.message or scale or ''}".strip())
        on_a_scale = f"This check is scored on a scale, and yours reached {float(scale.share):.1%}." if scale else ""
        outcome.remark = printable(f"{printed.for_the_student()}\n{on_a_scale}".strip())

    def _run_step(self, step: Step) -> tuple[Fraction | None, BaseException | None]:
        """The share that the check earned, where that is not the whole, and what it raised."""
        if self._requests and self._loop_watch:
            self._requests.begin_check()
            self._loop_watch.begin_step()
        self._running_check = True
        try:
            return self._suite.run(step), None
        except BaseException as error:
            PATCHES.undo_check()
            if self._requests:
                self._requests.last_error = error
            elif isinstance(error, MemoryError):  # what the code still holds would starve the later checks
                raise BridgeBroken(OUT_OF_MEMORY) from error
            return None, error
        finally:
            self._running_check = False

    def _unexpected_change(self) -> str:
        """Code that changes a test's input could bend an expected value that the test works out afterwards."""
        bridge = self._context.bridge
        if bridge is None or bridge.isolated:
            return ""
        changed = bridge.changed_given_data or (self._suite.guards_arguments and CHANGES_INPUT in bridge.permits.used)
        if bridge.files.bent or (changed and not bridge.permits.expects(CHANGES_INPUT)):
            return "input"
        return "setting" if bridge.surroundings.bent else ""

    def _lacks_a_tests_name(self, error: BaseException | None) -> bool:
        """Whether the test itself missed a name that it never asked the student's code for."""
        is_the_tests = isinstance(error, NameError) and "from_student" not in vars(error)
        return is_the_tests and getattr(error, "name", None) not in self._context.names_used

    def _add_remarks(self, outcome: Outcome, breaches: Any, machine: Any) -> None:
        """The candidate's word can cost its own points or turn its own failure into a hold, and nothing else."""
        outcome.names = tuple(self._context.names_used)
        for use in (plain(self._context.lasting_breaches, tuple) + plain(breaches, tuple))[:_MAX_BREACHES]:
            rule, name, owner = (printable(plain(text, str), 200) for text in plain(use, tuple))
            outcome.breaches += ((rule, name, owner),)
        if machine is not None and outcome.status is not Status.PASSED:
            cause, detail = (printable(plain(text, str), 300) for text in plain(machine, tuple))
            hidden = module_names([*self._setup.hidden_files, *map(os.path.basename, self._setup.test_files)])
            wants_the_tests = any(f"No module named '{name}'" in detail for name in hidden)  # no package would help
            if cause in set(MachineCause) and not wants_the_tests:
                self._last_machine_fault = cause, detail
                outcome.status, outcome.cause = Status.HELD, cause
                if detail not in outcome.message:
                    lines = (line for line in outcome.message.split("\n") if line not in detail)
                    outcome.message = "\n".join([detail, *lines])

    def _failure(self, step: Step, error: BaseException, calls: behaviour.Calls) -> Outcome:
        if isinstance(error, Refusal):
            return Outcome(step.check, Status.HELD, message=printable(self._message(error)), cause=error.cause.value)
        outcome = Outcome(step.check, _status(error))
        outcome.message = printable(self._message(error))
        if outcome.status is not Status.UNANSWERED:
            outcome.behaviour = behaviour.digest(calls, error)
        if not self._job.fail_fast:  # nobody reads why a mutant fails
            with suppress(Exception):  # a value that cannot be shown has failed all the same
                self._explain(outcome, error, calls)
        return outcome

    def _explain(self, outcome: Outcome, error: BaseException, calls: behaviour.Calls) -> None:
        context, bridge, is_test_file = self._context, self._context.bridge, self._suite.is_test_file
        if outcome.status is Status.UNANSWERED:
            outcome.failure = Failure(FailureKind.UNDEFINED) if type(error) is MissingName else failure_of_error(error)
            return
        own_frames = students_frames(context.ask) if bridge is None or "from_student" in vars(error) else []
        outcome.traceback = traceback_text(error, is_test_file, own_frames)
        diagnosis = FailedCheck(
            error,
            calls,
            context.policy.kept_results,
            self._name_of,
            is_test_file,
            raised_by_student="from_student" in vars(error) or (bool(own_frames) and outcome.status is Status.ERROR),
            changed_input=bool(bridge and CHANGES_INPUT in bridge.permits.used - context.policy.operations),
        )
        outcome.failure = diagnosis.failure()
        if outcome.failure and diagnosis.is_at_an_edge(assignment_texts(self._setup)):
            outcome.failure = replace(outcome.failure, at_an_edge=True)
        outcome.example = diagnosis.example()
        outcome.wrong_entries = diagnosis.wrong_entries()

    def _name_of(self, function: Any) -> str:
        bridge = self._context.bridge
        assert bridge
        if is_proxy(function) and function._proxy_number in bridge.methods:
            return bridge.methods[function._proxy_number][1]
        return bridge.names.get(id(function), type(function).__name__)

    def _message(self, error: BaseException) -> str:
        try:
            text = vars(error).get("from_student") or str(error)
        except Exception:
            text = ""
        if not isinstance(error, AssertionError | MissingName | Refusal) or "from_student" in vars(error):
            text = f"{type(error).__name__}: {text}".removesuffix(": ")
        text = _OUR_NAME.sub(lambda found: found[1], text).replace("__special__", "getattr")  # see rewriting.py
        frames = [
            each
            for each in traceback.walk_tb(error.__traceback__)
            if self._suite.is_test_file(each[0].f_code.co_filename)
        ]
        if not frames:
            return text
        frame, line = frames[-1]
        source = traceback.FrameSummary(frame.f_code.co_filename, line, "").line
        place = "" if frame.f_code.co_filename[0] == "<" else f"{os.path.basename(frame.f_code.co_filename)}, "
        return f"{text[:1500]}\n({place}line {line}: {source})".lstrip()


def _status(error: BaseException) -> Status:
    if isinstance(error, NothingRecorded) and "from_student" not in vars(error):
        return Status.GRADER_ERROR
    if isinstance(error, NotImplementedError | MissingName):
        return Status.UNANSWERED
    pytest = sys.modules.get("pytest")  # only where the tests use it, since it makes each fork slower
    is_failure = isinstance(error, AssertionError) or (pytest and isinstance(error, pytest.fail.Exception))
    if is_failure and "from_student" not in vars(error):
        return Status.FAILED
    return Status.ERROR
