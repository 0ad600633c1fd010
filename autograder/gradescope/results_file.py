"""Gradescope's results.json.

What a student sees at once comes only from reading their files and from the visible checks. Gradescope has no state
for "held", and needs a number. So results with a hold have a score far below zero, which nobody can have earned. A held
question has no score of its own, and a test that only staff see keeps Gradescope from showing the student any total.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum
from fractions import Fraction

import msgspec
from msgspec import Struct

from autograder.candidate.faults import MachineCause
from autograder.examiner.messages import printable
from autograder.reports.feedback_view import check_rows
from autograder.results import Outline, QuestionOutline, QuestionResult, Result, Status, format_points
from autograder.student.replies import HIDDEN_REMAIN, Preview, VisibleQuestion

NOT_GRADED = "NOT GRADED"  # staff search an export for these words
NOT_A_GRADE = "The score that Gradescope shows is a placeholder, not your grade."
UNFINISHED = "The grader was stopped before it finished: it crashed, or ran out of memory or time."

_HOLD_OFFSET = 10_000  # is taken off the points so far; no marks by hand bring that back above zero
_MAX_OUTPUT = 10_000  # characters, for one test
_VERDICTS = {
    Status.PASSED: "passed",
    Status.TIMEOUT: "took too long",
    Status.UNANSWERED: "not answered",
    Status.HELD: "not graded yet",
    Status.GRADER_ERROR: "not graded yet",
}


class Visibility(StrEnum):
    AT_ONCE = "visible"
    AFTER_PUBLICATION = "after_published"
    STAFF_ONLY = "hidden"


class GradescopeTest(Struct, omit_defaults=True):
    """One entry of the results. Without a score, it is only a notice."""

    name: str
    output: str
    visibility: Visibility
    status: str  # "passed" or "failed", which only chooses its colour
    score: float | None = None
    max_score: float | None = None


class GradescopeResults(Struct):
    score: float
    output: str
    tests: list[GradescopeTest]
    extra_data: dict[str, bool]

    def encode(self) -> bytes:
        """Every text is marked as plain, since any of them may quote a student."""
        document = msgspec.to_builtins(self)
        document |= dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
        document |= {"output": _shown(self.output), "stdout_visibility": "hidden"}
        for test in document["tests"]:
            test.update(name=_shown(test["name"]), output=_shown(test["output"]))
            test.update(name_format="text", output_format="text")
        return msgspec.json.format(msgspec.json.encode(document))


def not_graded(cause: str, *, detail: str = "", is_our_fault: bool = True) -> GradescopeResults:
    """For a submission that has no score at all. The student reads `cause`, and only staff read `detail`."""
    way_on = "Submit again. If this stays, tell your instructor, who can run it again or grade it by hand."
    said = f"{cause}\n\n{NOT_A_GRADE} {way_on if is_our_fault else 'Submit again, or tell your instructor.'}"
    tests = [GradescopeTest(NOT_GRADED, said, Visibility.AT_ONCE, "failed"), _for_staff(detail or cause, Fraction())]
    return GradescopeResults(-_HOLD_OFFSET, f"{NOT_GRADED}. {said}", tests, {"needs_instructor": True})


def graded(outline: Outline, result: Result, preview: Preview) -> GradescopeResults:
    """`result` is that of the hidden tests, and `preview` that of the visible ones."""
    manual = [question for question in outline.questions if question.manual]
    found = {question.name: question for question in result.questions}
    tests = [_visible(each) for each in preview.questions if each.checks or each.notes]
    tests += [_hidden(each, found[each.name]) for each in outline.questions if not each.manual]
    tests += [_by_hand(each, found[each.name]) for each in manual]
    if held := [each for each in result.questions if each.status in (Status.HELD, Status.GRADER_ERROR)]:
        causes = dict.fromkeys(f"{q.name}: {check.cause}." for q in held for check in q.checks if check.cause)
        tests.append(_for_staff("\n".join([*causes, *(line for q in held for line in staff_lines(q))]), result.points))
    lines = ["Your work was received. Its score appears when your instructor publishes the grades."]
    if result.is_empty:
        lines.append("It has no answers: it is the assignment as it was handed out. Save your work, and submit again.")
    if preview.not_run:
        lines.append("The visible checks could not be run here. That costs you nothing.")
    lines += [f"Note: {note}" for note in preview.notes]
    lines += [HIDDEN_REMAIN] * any(each.checks for each in preview.questions)
    score = _number(result.points - _HOLD_OFFSET * bool(held))
    return GradescopeResults(score, "\n\n".join(lines), tests, {"needs_instructor": bool(held)})


def staff_lines(question: QuestionResult) -> Iterator[str]:
    """Why its checks did not pass. This can hold hidden values."""
    for check in question.checks:
        if check.status is not Status.PASSED:
            yield f"{question.name}, {check.id}: {check.status}. {check.message}"


def _visible(question: VisibleQuestion) -> GradescopeTest:
    status = "passed" if question.status is Status.PASSED else "failed"
    output = "\n".join([question.verdict, *question.details()])
    return GradescopeTest(f"{question.name}: visible checks", output, Visibility.AT_ONCE, status)


def _hidden(outline: QuestionOutline, result: QuestionResult) -> GradescopeTest:
    name, lines = outline.name + " (bonus)" * outline.bonus, []
    for row in check_rows(result.checks, {check.id: check for check in outline.checks}, reveal=False):
        cases = f" ({row.passed} of {row.cases} cases passed)" * (row.cases > 1)
        lines += [f"{_VERDICTS.get(row.status, 'failed')}: {row.description}{cases}"]
        lines += [f"    {reason}" for reason in row.reasons]
    lines += [*result.notes, *[f"Hint: {result.hint}"] * bool(result.hint)]
    if result.points is None:
        waits = f"Its {_points(outline.max_points)} are not in your score yet. Your instructor has to look at it."
        lines += dict.fromkeys(f"Why: {check.cause}." for check in result.checks if check.cause in set(MachineCause))
        return GradescopeTest(
            f"{name}: {NOT_GRADED}", "\n".join([waits, NOT_A_GRADE, *lines]), Visibility.AFTER_PUBLICATION, "failed"
        )
    status = "passed" if result.status is Status.PASSED else "failed"
    most = 0 if outline.bonus else _number(outline.max_points)
    return GradescopeTest(name, "\n".join(lines), Visibility.AFTER_PUBLICATION, status, _number(result.points), most)


def _by_hand(outline: QuestionOutline, result: QuestionResult) -> GradescopeTest:
    is_blank = result.status is Status.UNANSWERED
    said = "No answer was found. " * is_blank + f"Its {_points(outline.max_points)} are given by hand."
    return GradescopeTest(
        f"{outline.name}: marked by hand", said, Visibility.AT_ONCE, "failed" if is_blank else "passed"
    )


def _for_staff(detail: str, so_far: Fraction) -> GradescopeTest:
    said = (
        f"The score is no grade: it is the {_points(so_far)} so far, less {_HOLD_OFFSET} so that it stands out. "
        f"Run the autograder again, or adjust the points.\n\n{detail}"
    )
    return GradescopeTest(f"{NOT_GRADED}: for staff", said, Visibility.STAFF_ONLY, "failed")


def _points(points: Fraction) -> str:
    return f"points ({format_points(points)})"


def _number(points: Fraction) -> float:
    return float(format_points(points))


def _shown(text: str) -> str:
    """Short, valid as UTF-8, and without the null character, which databases refuse."""
    return printable(text.replace("\0", "\N{REPLACEMENT CHARACTER}"), _MAX_OUTPUT)
