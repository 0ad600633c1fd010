"""The engine's front door: grades any number of submissions to one assignment, from any number of threads."""

from __future__ import annotations

import threading
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from autograder.course.model import Assignment, Files, Variant
from autograder.errors import AutograderError, UnclearSubmission
from autograder.grading import machine
from autograder.grading.pool import Options, WorkerPool
from autograder.grading.scoring import ungraded
from autograder.grading.submission import cross_check, grade_submission, show_notebooks
from autograder.grading.supervisor import GraderFault
from autograder.grading.threads import in_threads
from autograder.intake import read_work
from autograder.intake.model import Work
from autograder.results import Outline, Result, Status
from autograder.sandbox import ParentLost

T = TypeVar("T")
U = TypeVar("U")
_TRIES = 3


class Grader:
    """Entering it starts the warm parents in the background.

    `sandbox` is True to insist on one, None to use one where this machine has it, and False to go without.
    `visible` grades the visible tests. `time_limits` are a stored outline's. `secrets` are further paths that the
    sandbox must prove unreadable.
    """

    def __init__(
        self,
        assignment: Assignment,
        *,
        jobs: int | None = None,
        sandbox: bool | None = True,
        allow_unsealed: bool = False,
        visible: bool = False,
        seed: int = 0,
        time_limits: Mapping[str, float] | None = None,
        secrets: Iterable[str | Path] = (),
    ) -> None:
        self.assignment, self.jobs = assignment, jobs or machine.default_jobs()
        paths = [*assignment.secret_paths, *(str(Path(path).resolve()) for path in secrets)]
        self._options = Options(self.jobs, sandbox, allow_unsealed, visible, seed, time_limits or {}, paths)
        self._pool: WorkerPool | None = None
        self._lock, self._mistakes_lock = threading.Lock(), threading.Lock()
        self._mistakes: dict[str, dict[str, Variant]] = {}

    def __enter__(self) -> Self:
        self._pool = WorkerPool(self.assignment, self._options)
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            pool, self._pool = self._pool, None
        if pool:
            pool.close()

    def _patiently(self, action: Callable[[WorkerPool], T]) -> T:
        """A warm parent that dies is replaced, and the work done again."""
        for tries_left in reversed(range(_TRIES)):
            with self._lock:
                pool = self._pool
            if pool is None:
                break
            try:
                return action(pool)
            except ParentLost as error:
                with self._lock:
                    if not tries_left:
                        raise GraderFault(f"the grader's processes keep dying: {error}\n{pool.last_words()}") from error
                    if self._pool is pool:
                        pool.close()
                        self._pool = WorkerPool(self.assignment, self._options)
        raise GraderFault("the grader is closed")

    @property
    def outline(self) -> Outline:
        """Waits for the reference's run."""
        try:
            return self._patiently(lambda pool: pool.outline())
        except GraderFault as fault:
            raise AutograderError(f"{self.assignment.name} could not be prepared: {fault}") from fault

    def held(self, problem: str) -> Result:
        return ungraded(self.outline, Status.HELD, problem)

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
            result = self._at_a_worker(
                work, partial(grade_submission, outline=outline, overlay=overlay, only=only, fail_fast=fail_fast)
            )
        except UnclearSubmission as error:
            return ungraded(outline, Status.HELD, str(error))
        except GraderFault as fault:
            return ungraded(outline, Status.GRADER_ERROR, str(fault))
        except Exception:
            return ungraded(outline, Status.GRADER_ERROR, traceback.format_exc())
        if hints and not self._options.visible:
            for question in result.questions:
                if question.behaviour and (known := self._known_mistakes(question.name).get(question.behaviour)):
                    question.mistake, question.hint = known.name, known.hint
        return result

    def cross_check(self, files: Files) -> dict[str, Status]:
        """Each check's status when it runs beside the code, in a sandbox of its own. The code can forge these."""
        self.outline  # noqa: B018 - reports an assignment that cannot be prepared
        try:
            return self._at_a_worker(read_work(self.assignment, files), cross_check)
        except (UnclearSubmission, GraderFault):
            return {}

    def grade_variant(self, variant: Variant, only: Collection[str] | None = None) -> Result:
        if variant.name.endswith(".py"):
            overlay = variant.content.decode("utf-8-sig", errors="replace")
            return self.grade(self.assignment.reference, overlay=overlay, only=only, hints=False)
        return self.grade({variant.name: variant.content}, only=only, hints=False)

    def _known_mistakes(self, question: str) -> dict[str, Variant]:
        """By behaviour. They are graded when the first student fails the question."""
        if question not in self._mistakes:
            with self._mistakes_lock:
                if question not in self._mistakes:
                    variants = [each for each in self.assignment.mistakes if question in (each.questions or [question])]
                    graded = [(each, self.grade_variant(each, [question]).questions) for each in reversed(variants)]
                    self._mistakes[question] = {
                        result.behaviour: each for each, results in graded for result in results if result.behaviour
                    }
        return self._mistakes[question]

    def execute(self, files: Files) -> Work:
        """The work with fresh outputs and figures, from a run that meets no test."""
        self.outline  # noqa: B018 - reports an assignment that cannot be prepared
        try:
            return self._at_a_worker(read_work(self.assignment, files), show_notebooks)
        except GraderFault as fault:
            raise AutograderError(f"The notebook could not be run: {fault}") from fault

    def _at_a_worker(self, work: Work, action: Callable[..., T]) -> T:
        def seated(pool: WorkerPool) -> T:
            with pool.worker() as worker:
                return action(pool.prepared, worker, work)

        return self._patiently(seated)

    def map(self, function: Callable[[T], U], items: Iterable[T]) -> Iterator[tuple[T, U]]:
        """Each item with its value, as they finish. Only a few items are taken ahead."""
        self.outline  # noqa: B018 - as above
        # One thread more than workers, so that reading and scoring leave none of them idle.
        return in_threads(function, items, self.jobs + 1)
