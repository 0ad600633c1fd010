"""Grading the reference as a bundle would, to see that it works and how much memory it takes."""

from __future__ import annotations

import os
import threading
from dataclasses import dataclass

from msgspec.structs import replace

from autograder.course.model import Assignment, Settings
from autograder.errors import AutograderError
from autograder.grading import machine
from autograder.grading.grader import Grader
from autograder.results import UNGRADED, Outline, Result

DEFAULT_CONTAINER_MB = 768
_COORDINATOR_MB = 130  # the process that `run_autograder` starts, and a margin, without the assignment's files
_LEAST_FOR_A_STUDENT_MB = 200
_UNMEASURED_MB = 300  # the other processes, with pandas and scikit-learn
_SAMPLE_SECONDS = 0.1


@dataclass
class Trial:
    outline: Outline
    result: Result
    peak_mb: int  # of the grader's child processes together; 0 where that cannot be measured

    @property
    def faults(self) -> list[str]:
        """Why the reference has no score for some question, and so no student would."""
        checks = (check for question in self.result.questions for check in question.checks)
        held = [f"{check.id}: {check.message}" for check in checks if check.status in UNGRADED]
        return [self.result.problem] if self.result.problem else held


@dataclass
class MemoryPlan:
    container_mb: int
    student_mb: float  # the setting `memory_mb`, in that container
    grader_mb: int  # all the rest, while the reference is graded; 0 where it was not measured


def try_reference(assignment: Assignment, *, allow_unsealed: bool, sandbox: bool | None = None) -> Trial:
    """Where there is no reference, the blank assignment shows at least that the tests run."""
    sizes, finished = [0], threading.Event()

    def sample() -> None:
        from autograder.sandbox.tree import memory_of_descendants  # imports on Linux alone

        before = memory_of_descendants(os.getpid())
        while not finished.wait(_SAMPLE_SECONDS):
            sizes.append(memory_of_descendants(os.getpid()) - before)

    if machine.can_fork():
        threading.Thread(target=sample, daemon=True).start()
    try:
        with Grader(assignment, jobs=1, sandbox=sandbox, allow_unsealed=allow_unsealed) as grader:
            result = grader.grade(assignment.reference or assignment.blank, hints=False)
            return Trial(grader.outline, result, max(sizes) // 2**20)
    finally:
        finished.set()


def require_sound(trial: Trial, assignment: Assignment) -> None:
    if trial.faults and assignment.reference:
        raise AutograderError(
            f"Every student would be held, since the reference solution of {assignment.name} is:\n"
            + "\n".join(trial.faults[:5])
        )


def plan_memory(assignment: Assignment, trial: Trial, container_mb: int, *, allow_unsealed: bool) -> MemoryPlan:
    """The container, from `container_mb` on and doubling, that holds the grader and leaves a student enough.

    Enough is what the instructor has set as `memory_mb`. The default is more than a whole container, so in its place
    a student gets all that is left, provided that the reference needs only half of that.
    """
    files = (assignment.files, assignment.hidden_tests, assignment.reference)
    data_mb = sum(len(data) for each in files for data in each.values()) // 2**20
    taken = _COORDINATOR_MB + 3 * data_mb + (trial.peak_mb or _UNMEASURED_MB)
    setting = assignment.settings.memory_mb

    def is_enough(megabytes: float) -> bool:
        if megabytes >= setting:
            return True
        if setting != Settings().memory_mb or megabytes < _LEAST_FOR_A_STUDENT_MB:
            return False
        try:
            again = try_reference(with_memory(assignment, megabytes / 2), allow_unsealed=allow_unsealed)
        except AutograderError:
            return False
        return again.result.points == trial.result.points and again.faults == trial.faults

    while not is_enough(container_mb - taken):
        container_mb *= 2
    return MemoryPlan(container_mb, min(setting, container_mb - taken), taken if trial.peak_mb else 0)


def with_memory(assignment: Assignment, megabytes: float) -> Assignment:
    return replace(assignment, settings=replace(assignment.settings, memory_mb=megabytes))
