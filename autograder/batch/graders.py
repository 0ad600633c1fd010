"""Chooses the grader for a batch, and gives it the time limits that the gradebook has stored for the same tests."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from autograder.course.model import Assignment
from autograder.gradebook.book import stored_outline
from autograder.grading.base_grader import BaseGrader
from autograder.results import Outline


def grader_for(
    assignment: Assignment, course: str | Path = ".", *, cluster: str | None = None, **options: Any
) -> BaseGrader:
    """It starts no process until it is used, so a batch with nothing to grade is quick. Close it afterwards.

    `cluster` is the address of a Dask scheduler. Its `time_limits` are empty where these tests have not run before.
    """
    grader: BaseGrader
    if cluster:
        from autograder.grading.backends.cluster.client import ClusterGrader

        grader = ClusterGrader(cluster, assignment, **options)
    else:
        from autograder.grading.grader import Grader

        grader = Grader(assignment, **options)
    stored = stored_outline(course, assignment.name, grader.tests)
    if stored and is_sound(stored):
        grader.time_limits = stored.time_limits
    return grader


def is_sound(outline: Outline) -> bool:
    """Where the reference failed a check, that may have been the machine's fault, so nothing from then is reused."""
    return not any(check.broken for question in outline.questions for check in question.checks)
