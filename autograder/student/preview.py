"""Running the visible checks on work that was handed in, and what the student is told of them."""

from __future__ import annotations

from autograder.candidate.faults import MachineCause
from autograder.course.model import Files
from autograder.grading.grader import Grader
from autograder.grading.visible import without_empty_passes
from autograder.intake import read_work
from autograder.results import Outline, Result, Status
from autograder.student.replies import Preview, VisibleCheck, VisibleQuestion


def run_visible_checks(grader: Grader, files: Files) -> tuple[Preview, str]:
    """With a grader of the visible tests. The text is for staff: the grader's own fault, if it had one."""
    outline = grader.outline
    # Unsealed code could read the reference's results from the examiner, and raise them into a message.
    sealed = [q.name for q in outline.questions if not any(c.unsealable or c.broken for c in q.checks)]
    result = grader.grade(files, only=sealed)
    if not result.problem:
        result = without_empty_passes(grader.assignment, read_work(grader.assignment, files), result)
    if any(question.status is Status.GRADER_ERROR for question in result.questions):
        return Preview(not_run=True), result.problem
    return _preview_of(outline, result), ""


def _preview_of(outline: Outline, result: Result) -> Preview:
    """What a student is told of a run of the visible checks."""
    if result.problem:
        return Preview(unreadable=result.problem)
    described = {check.id: check.description for question in outline.questions for check in question.checks}
    manual = {question.name for question in outline.questions if question.manual}
    ran = {question.name: question for question in result.questions if question.status is not Status.HELD}
    questions = [
        VisibleQuestion(
            q.name, q.status, [VisibleCheck(described[c.id], c.status, c.message) for c in q.checks], q.notes
        )
        for q in ran.values()
        if q.checks or q.notes or q.name in manual or q.status is Status.UNANSWERED
    ]
    notes = [*result.incidents, *result.repairs]
    causes = {q.name: c.cause for q in result.questions for c in q.checks if c.cause in set(MachineCause)}
    notes += [f"The visible checks of {name} gave no verdict on the server: {cause}." for name, cause in causes.items()]
    if left_out := [question.name for question in outline.questions if question.name not in ran.keys() | causes]:
        notes.append(f"The visible checks of {', '.join(left_out)} cannot run on the server. Run them yourself.")
    return Preview(questions, notes)
