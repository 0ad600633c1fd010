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
    if _loses_points(result) and (restored := _with_given_cells_restored(work)):
        for position, other in enumerate(grade(restored).questions):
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


def _with_given_cells_restored(work: Work) -> Work | None:
    """None unless a given cell differs from today's in a way that an unknown release could explain."""
    if not work.doubtful_cells:
        return None
    sources = {(each.notebook, each.id): each.source for each in work.doubtful_cells}
    notebooks = [
        replace(n, cells=[replace(c, source=sources.get((n.name, c.template_id or ""), c.source)) for c in n.cells])
        for n in work.notebooks
    ]
    return replace(work, notebooks=notebooks)


def _held(question: QuestionResult, other: QuestionResult, name: str, work: Work) -> QuestionResult:
    """The cause quotes the difference, so that all copies of one earlier release form one group in `review`."""
    differences = "; ".join(each.difference for each in work.doubtful_cells)[:_MAX_QUOTED]
    cause = f"the check passes only with the given cells as they are now, and in this copy {differences}"
    message = (
        f"It is either the student's edit or an earlier release that was not recorded: {cause}.\n"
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
