"""The grader on this machine: grades any number of submissions to one assignment."""

from __future__ import annotations

import threading
import traceback
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from autograder.course.model import Assignment, Files, Variant
from autograder.errors import AutograderError, NothingToGrade, UnclearSubmission
from autograder.examiner.messages import Search
from autograder.grading import machine
from autograder.grading.backends.base import Backend, Worker, WorkerKind
from autograder.grading.backends.cold import ColdBackend
from autograder.grading.backends.stage import Stage
from autograder.grading.base_grader import BaseGrader
from autograder.grading.examples import LOST, ExampleSearch, Recorded, explore, record_calls
from autograder.grading.hints import KnownMistake, matching_mistake
from autograder.grading.own_errors import find_own_errors, may_have_own_errors
from autograder.grading.pool import WorkerPool
from autograder.grading.preparation import prepare, reference_cells, reference_stops
from autograder.grading.runs import PreparedAssignment
from autograder.grading.scoring import ungraded
from autograder.grading.submission import cross_check, grade_submission, show_notebooks
from autograder.grading.supervisor import GraderFault
from autograder.grading.versions import grade_versions
from autograder.intake import read_work
from autograder.intake.model import Work
from autograder.results import Counterexample, Outline, OwnError, QuestionResult, Result, Status
from autograder.sandbox import ParentLost

T = TypeVar("T")
_TRIES = 3


class _Running(NamedTuple):
    pool: WorkerPool
    preparation: Future[tuple[PreparedAssignment, Outline]]


class Grader(BaseGrader):
    """Grades with `jobs` workers. `visible` grades the visible tests. See `BaseGrader` for the other options."""

    def __init__(
        self, assignment: Assignment, *, jobs: int | None = None, visible: bool = False, seed: int = 0, **options: Any
    ) -> None:
        super().__init__(assignment, **options)
        self.jobs, self._visible, self._seed = jobs or machine.default_jobs(), visible, seed
        self._mistakes_lock, self._finder_lock = threading.Lock(), threading.Lock()
        self._finder: ExampleSearch | None = None
        self._mistakes: dict[str, list[KnownMistake]] = {}

    def _new_backend(self) -> Backend:
        assignment, confinement = self.assignment, machine.choose_confinement(self._sandbox)
        stage = Stage(assignment, reference_cells(assignment), self._visible, self._seed)
        stage.reference_stops = reference_stops(assignment)
        is_release = not (assignment.reference or assignment.cases)  # in a student's own folder
        if confinement is None or is_release:
            return ColdBackend(stage)
        from autograder.grading.backends.warm import WarmBackend  # imports on Linux alone

        return WarmBackend(stage, confinement, [*assignment.secret_paths, *self._secrets], self.jobs)

    def _start(self) -> None:
        pool, preparation = self._running = _Running(WorkerPool(self._new_backend(), self.jobs), Future())

        def in_background() -> None:
            try:
                preparation.set_result(prepare(self.assignment, pool, self._allow_unsealed, self.time_limits))
            except BaseException as error:
                preparation.set_exception(error)

        threading.Thread(target=in_background, daemon=True).start()

    def _stop(self) -> None:
        pool, preparation = self._running
        pool.dismiss()
        preparation.exception()  # waits for it
        pool.close()

    def _threads_needed(self) -> int:
        return self.jobs + 1  # so that reading and scoring leave no worker idle

    def _with_restarts(self, action: Callable[[_Running], T]) -> T:
        """If one of the grader's own processes dies, all are replaced and the action is done again."""
        if not (self._started or self._closed):
            self.start()
        for tries_left in reversed(range(_TRIES)):
            with self._lifetime:
                if self._closed:
                    break
                running = self._running
            try:
                return action(running)
            except ParentLost as error:
                with self._lifetime:
                    if not tries_left:
                        output = running.pool.backend.error_output()
                        raise GraderFault(f"the grader's processes keep dying: {error}\n{output}") from error
                    if self._running is running and not self._closed:
                        self._stop()
                        self._start()
        raise GraderFault("the grader is closed")

    @property
    def outline(self) -> Outline:
        try:
            return self._with_restarts(lambda running: running.preparation.result()[1])
        except GraderFault as fault:
            raise AutograderError(f"{self.assignment.name} could not be prepared: {fault}") from fault

    def grade(
        self,
        files: Files,
        *,
        only: Collection[str] | None = None,
        overlay: str = "",
        fail_fast: bool = False,
        hints: bool = True,
    ) -> Result:
        """`overlay` is code to run on top of the submission. With `fail_fast`, later checks are left out."""
        outline = self.outline
        try:
            work = read_work(self.assignment, files)
            grade = partial(grade_submission, outline=outline, overlay=overlay, only=only, fail_fast=fail_fast)

            def run(reading: Work) -> Result:
                return self._at_a_worker(reading, grade)

            result = run(work) if fail_fast else grade_versions(self.assignment.name, work, run)
            result.is_empty = work.is_blank
            if hints and not (self._visible or fail_fast) and may_have_own_errors(self.assignment, result):
                result.own_errors = self.own_errors(files)
        except UnclearSubmission as error:
            return replace(ungraded(outline, Status.HELD, str(error)), is_empty=isinstance(error, NothingToGrade))
        except GraderFault as fault:
            return ungraded(outline, Status.GRADER_ERROR, str(fault))
        except Exception:
            return ungraded(outline, Status.GRADER_ERROR, traceback.format_exc())
        for question in result.questions if hints else ():
            is_wrong = question.behaviour and not self._visible
            if is_wrong and (known := matching_mistake(question, self._known_mistakes(question.name))):
                question.mistake, question.hint = known.name, known.hint
            for check in question.checks:
                check.wrong_entries = {}
        return result

    def cross_check(self, files: Files, overlay: str = "", checks: Collection[str] | None = None) -> dict[str, Status]:
        self.outline  # noqa: B018 - reports an assignment that cannot be prepared
        try:
            return self._at_a_worker(
                read_work(self.assignment, files), partial(cross_check, overlay=overlay, checks=checks)
            )
        except (UnclearSubmission, GraderFault):
            return {}

    def grade_variant(self, variant: Variant, only: Collection[str] | None = None) -> Result:
        files, overlay = self.assignment.submission_of(variant)
        return self.grade(files, overlay=overlay, only=only, hints=False)

    def _known_mistakes(self, question: str) -> list[KnownMistake]:
        """They are graded when the first student fails the question."""
        if question not in self._mistakes:
            with self._mistakes_lock:
                if question not in self._mistakes:
                    variants = [each for each in self.assignment.mistakes if question in (each.questions or [question])]
                    self._mistakes[question] = [
                        KnownMistake(each, result)
                        for each in variants
                        for result in self.grade_variant(each, [question]).questions
                    ]
        return self._mistakes[question]

    def counterexamples(self, files: Files, results: Iterable[QuestionResult]) -> dict[str, list[Counterexample]]:
        """By question, for those of an attempt's `results` that lost points, where any is found. For feedback pages."""
        results = list(results)
        if self._visible or not self.assignment.reference or not any(each.status in LOST for each in results):
            return {}
        try:
            with self._finder_lock:
                self._finder = self._finder or ExampleSearch(
                    self.assignment, self._explore, self._sealed_checks(), self._visible_calls()
                )
            return self._finder.find(files, results)
        except (UnclearSubmission, GraderFault):
            return {}

    def _sealed_checks(self) -> list[str]:
        checks = (check for question in self.outline.questions for check in question.checks)
        return [check.id for check in checks if not (check.unsealable or check.broken)]

    def _explore(self, files: Files, overlay: str, search: Search, checks: Iterable[str]) -> dict[str, bytes]:
        action = partial(explore, overlay=overlay, search=search, checks=checks)
        return self._at_a_worker(read_work(self.assignment, files), action)

    def _visible_calls(self) -> Recorded:
        """The cases that the visible tests try. Those have an examiner of their own."""
        if self.assignment.has_visible_tests:
            other = Grader(self.assignment, jobs=1, visible=True, sandbox=self._sandbox, secrets=self._secrets)
            with suppress(AutograderError), other:
                return record_calls(self.assignment, other._explore, other._sealed_checks())
        return {}

    def own_errors(self, files: Files) -> list[OwnError]:
        """The errors that the submission's code has without any test."""
        return self._at_a_worker(read_work(self.assignment, files), partial(find_own_errors, files=files))

    def execute(self, files: Files) -> Work:
        """The work with fresh outputs and figures, from a run that meets no test."""
        self.outline  # noqa: B018 - reports an assignment that cannot be prepared
        try:
            return self._at_a_worker(read_work(self.assignment, files), show_notebooks, shows=True)
        except GraderFault as fault:
            raise AutograderError(f"The notebook could not be run: {fault}") from fault

    def _at_a_worker(
        self, work: Work, action: Callable[[PreparedAssignment, Worker, Work], T], shows: bool = False
    ) -> T:
        def borrow_and_act(running: _Running) -> T:
            prepared, _ = running.preparation.result()
            with running.pool.worker(WorkerKind(prepared.packages_for(work), shows)) as worker:
                return action(prepared, worker, work)

        return self._with_restarts(borrow_and_act)
