"""Grading a submission that can be read in two ways, because the assignment may have been corrected since its release.

The other reading is run only if the first loses points, and what it shows decides.
"""

from __future__ import annotations

from collections.abc import Callable

from msgspec.structs import replace

from autograder.intake.model import Work
from autograder.results import CheckResult, QuestionResult, Result, Status

_MAX_QUOTED = 200


def grade_versions(name: str, work: Work, grade: Callable[[Work], Result]) -> Result:
    """The result of the work on the assignment `name`. `grade` runs one reading of it."""
    result = grade(work)
    if work.uncorrected and _loses_points(result):
        for position, other in enumerate(grade(work.uncorrected).questions):
            if _is_better(other, result.questions[position]):
                result.questions[position] = other
                note = f"{other.name} was graded as it was written, since a later correction does not fit that answer"
                result.repairs = [*result.repairs, note]
    if work.doubts and _loses_points(result):
        for position, other in enumerate(grade(_with_given_code_restored(work)).questions):
            question = result.questions[position]
            if other.status is Status.GRADER_ERROR:
                result.questions[position] = other
            elif question.points is not None and _is_better(other, question):
                result.questions[position] = _held(question, other, name, work)
    return result


def _loses_points(result: Result) -> bool:
    return any(
        question.checks and question.status not in (Status.PASSED, Status.UNANSWERED) for question in result.questions
    )


def _is_better(other: QuestionResult, question: QuestionResult) -> bool:
    """A fault of the grader in the other run must not leave the lower score standing, so it counts as better."""
    if question.status is Status.PASSED or not question.checks:
        return False
    if other.status in (Status.PASSED, Status.GRADER_ERROR):
        return True
    return other.points is not None and question.points is not None and other.points > question.points


def _with_given_code_restored(work: Work) -> Work:
    restored = {(doubt.file, doubt.source): doubt.restored for doubt in work.doubts}
    notebooks = [
        replace(each, cells=[replace(c, source=restored.get((each.name, c.source), c.source)) for c in each.cells])
        for each in work.notebooks
    ]
    files = {doubt.file: doubt.restored.encode() for doubt in work.doubts if doubt.file in work.files}
    return replace(work, notebooks=notebooks, files=work.files | files)


def _held(question: QuestionResult, other: QuestionResult, name: str, work: Work) -> QuestionResult:
    """The cause quotes the difference, so that all copies of one earlier release form one group in `review`."""
    differences = "; ".join(each.difference for each in work.doubts)[:_MAX_QUOTED]
    cause = f"the check passes only with the given code as it is now, and in this copy {differences}"
    message = (
        "This copy's given code is not today's. "
        f"If you corrected that after a release, put the old text back, run `autograder release {name} --out old`, "
        "correct it again and grade. If the student changed it, let the score stand."
    )
    same = {new.id for old, new in zip(question.checks, other.checks, strict=True) if old.points == new.points}
    checks = [
        check
        if check.id in same and len(same) < len(question.checks)
        else CheckResult(check.id, Status.HELD, None, message, cause=cause)
        for check in question.checks
    ]
    return replace(
        question, status=Status.HELD, points=None, checks=checks, behaviour="", points_if_failed=question.points
    )
