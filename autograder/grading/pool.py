"""A backend made ready for one assignment: probed, rehearsed, and with its workers lent out one at a time."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from autograder.course.model import Assignment, Files
from autograder.errors import AutograderError, UnclearSubmission
from autograder.examiner.messages import Check, Purpose
from autograder.grading import calibrate, machine
from autograder.grading.backends.base import Backend, Worker
from autograder.grading.backends.cold import ColdBackend
from autograder.grading.runs import PreparedAssignment, run_checks
from autograder.grading.script import Script
from autograder.grading.supervisor import RunLog
from autograder.intake import read_work
from autograder.intake.model import Work
from autograder.results import Outline
from autograder.sandbox import CannotConfine, ParentLost

_WITHOUT = "To run code that you trust without one, pass --no-sandbox."


@dataclass(frozen=True)
class Options:
    jobs: int
    sandbox: bool | None
    allow_unsealed: bool
    visible: bool
    seed: int
    time_limits: Mapping[str, float]
    secrets: Sequence[str]


class WorkerPool:
    prepared: PreparedAssignment

    def __init__(self, assignment: Assignment, options: Options) -> None:
        self._assignment, self._options = assignment, options
        lack = "" if options.sandbox is False else machine.why_no_sandbox()
        if lack and options.sandbox:
            raise AutograderError(f"There is no sandbox here, so no one was graded. {lack} {_WITHOUT}")
        self._sandboxed = options.sandbox is not False and not lack
        self._reference = self._read(assignment.reference, "reference solution") if assignment.reference else None
        cells = Script(self._reference.notebooks[0]).cells if self._reference else []
        if self._reference and machine.can_fork():
            from autograder.grading.backends.warm import WarmBackend

            self._backend: Backend = WarmBackend(
                assignment, cells, options.visible, options.seed, self._sandboxed, options.secrets, options.jobs
            )
        else:
            self._backend = ColdBackend(assignment, cells, options.visible, options.seed)
        self._changed = threading.Condition()
        self._idle: list[Worker] = []
        self._workers: list[Worker] = []
        self._numbers = list(reversed(range(options.jobs)))  # of the workers not made yet
        self._lent = 0
        self._closed = False
        self._outline: Future[Outline] = Future()
        self._preparing = threading.Thread(target=self._prepare_in_background, daemon=True)
        self._preparing.start()

    def _read(self, files: Files, what: str) -> Work:
        try:
            return read_work(self._assignment, files)
        except UnclearSubmission as error:
            raise AutograderError(f"The {what} of {self._assignment.name} cannot be read: {error}") from error

    def outline(self) -> Outline:
        return self._outline.result()

    def last_words(self) -> str:
        return self._backend.last_words()

    def _prepare_in_background(self) -> None:
        try:
            self._outline.set_result(self._prepare())
        except CannotConfine as error:
            problem = f"This kernel or container refuses the sandbox ({error}). `autograder doctor` says more."
            self._outline.set_exception(AutograderError(f"{problem} {_WITHOUT}"))
        except UnclearSubmission as error:
            self._outline.set_exception(AutograderError(f"The reference solution cannot be run. {error}"))
        except BaseException as error:
            self._outline.set_exception(error)

    def _prepare(self) -> Outline:
        assignment, options, backend = self._assignment, self._options, self._backend
        catalogue = backend.catalogue()
        if catalogue.problem:
            problem = catalogue.problem.replace(f"{backend.stage}/", "")
            raise AutograderError(f"The tests of {assignment.name} have problems.\n{problem}")
        checks = catalogue.checks
        if not options.visible and (
            bare := [q for q in backend.setup.questions if all(c.question != q for c in checks)]
        ):
            raise AutograderError(
                f"No test in solutions/{assignment.name} belongs to {', '.join(bare)}. Add one with "
                f'@pytest.mark.question("{bare[0]}"), or remove the answer cell.'
            )
        played = self._rehearse(checks) if self._reference else calibrate.ReferenceRun()
        backend.adopt(played.calibration, played.candidate_modules)
        limits = calibrate.time_limits(assignment, checks, played, options.time_limits)
        listed = assignment.settings.unsealed
        allowed = options.allow_unsealed or options.visible  # visible tests hold no secret and earn no points
        named = [check for check in checks if check.id in listed or check.question in listed]
        unsealed = frozenset(check.id for check in (checks if allowed else named)) - played.broken.keys()
        unsealed |= {check.id for check in named if check.cell}  # an nbgrader master need not hold a solution
        stand_ins = assignment.settings.charge_slips_once and bool(backend.setup.reference)
        self.prepared = PreparedAssignment(assignment, checks, limits, backend.sealed, unsealed, stand_ins)
        return calibrate.outline(assignment, checks, played, limits)

    def _rehearse(self, checks: list[Check]) -> calibrate.ReferenceRun:
        assignment, backend = self._assignment, self._backend
        with closing(self._new_worker(0)) as worker:
            if self._sandboxed:
                self._probe(worker)

            def run(purpose: Purpose, **options: Any) -> list[RunLog]:
                blank = purpose is Purpose.SURVEY
                limits = calibrate.time_limits(assignment, checks, calibrate.ReferenceRun() if blank else None, {})
                work = self._read(assignment.blank, "released notebook") if blank else self._reference
                assert work
                prepared = PreparedAssignment(assignment, checks, limits, backend.sealed)
                return run_checks(prepared, worker, work, purpose=purpose, **options)

            return calibrate.calibrate(run, checks, backend.sealed)

    def _probe(self, worker: Worker) -> None:
        promises: dict[str, bool] = self._backend.probe(worker)  # type: ignore[attr-defined]
        if broken := [promise for promise, kept in promises.items() if not kept]:
            raise AutograderError(
                f"The sandbox is not sound here, so no one was graded. It should hold that a student's code "
                f"{'; '.join(broken)}. {machine.UNSOUND_ADVICE} {_WITHOUT}"
            )

    def _new_worker(self, number: int) -> Worker:
        worker = self._backend.worker(number)
        with self._changed:
            self._workers.append(worker)
            if self._closed:
                worker.dismiss()
        return worker

    @contextmanager
    def worker(self) -> Iterator[Worker]:
        self.outline()
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._idle or self._numbers)
            if self._closed:
                raise ParentLost("the backend is closed")
            self._lent += 1
            worker, number = (self._idle.pop(), -1) if self._idle else (None, self._numbers.pop())
        try:
            worker = worker or self._new_worker(number)
            yield worker
        finally:
            with self._changed:
                self._lent -= 1
                self._idle += [worker] if worker else []
                self._numbers += [] if worker else [number]
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._backend.dismiss()
            for worker in self._workers:
                worker.dismiss()
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._lent)
        self._preparing.join()
        for worker in self._workers:
            worker.close()
        self._backend.close()
