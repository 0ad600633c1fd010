"""Settling held work: letting scores stand, giving points, and choosing or replacing a file."""

from functools import partial
from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from autograder.batch import review as holds
from autograder.batch.review import HeldWork, HoldGroup
from autograder.errors import AutograderError, UnclearSubmission
from autograder.gradebook.grades.summaries import is_queued, points_so_far
from autograder.gradebook.model import Change, Standing
from autograder.gradebook.plans import Plan
from autograder.intake.files.archives import expand
from autograder.results import format_points
from autograder.web.access import visitor
from autograder.web.services.site import site
from autograder.web.views import common
from autograder.web.views.changes import carry_out
from autograder.web.views.common import counted, field, named_student, points_field

pages = Blueprint("review", __name__, url_prefix="/class/<name>/review")
pages.before_request(common.require_assignment)


def waiting_groups(name: str, student: str | None = None) -> list[HoldGroup]:
    """The holds of the class or of one student, without the uploads that are only waiting their turn."""
    book, served = site().book, site().assignment(name)
    grades = book.grades(name, [student]) if student else served.grades.current()
    return holds.hold_groups(book, name, {id: grade for id, grade in grades.items() if not is_queued(grade)})


@pages.app_template_global()
def files_to_pick(work: HeldWork) -> list[str]:
    """The notebooks and scripts in a held submission, those in its archives too."""
    try:
        paths = list(expand(site().book.attempts.submission(work.attempt.digest).files)) if work.files else []
    except UnclearSubmission:
        paths = work.files
    return sorted(path for path in paths if path.lower().endswith((".ipynb", ".py")))


@pages.app_template_global()
def to_keep_or_withdraw(name: str, student: str) -> tuple[Change, ...]:
    return site().book.grade(name, student).unconfirmed


@pages.get("")
def show(name: str) -> ResponseReturnValue:
    shown = {"title": site().assignment(name).source.title, "students": site().book.students.all()}
    return render_template("instructor/review.html", name=name, groups=waiting_groups(name), **shown)


@pages.post("/stand")
def stand(name: str) -> ResponseReturnValue:
    student = named_student() if "id" in request.args else None
    group = holds.find_group(waiting_groups(name, student), name, request.args.get("group", ""))
    action = holds.letting_stand(name, group.id, student, **_signature())
    if group.cause == holds.OVERTAKEN:
        return carry_out(
            action, "Keep the overrides?", lambda plan: f"Kept for {counted(len(plan.outcome), 'student')}."
        )
    return carry_out(
        action,
        "Count what is held as failed?",
        lambda plan: f"The score stands for {counted(len(plan.outcome), 'student')}.",
        button="Let it stand",
        always_ask=True,
    )


@pages.post("/points")
def give_points(name: str) -> ResponseReturnValue:
    if (points := points_field("points")) is None or not field("reason"):
        raise AutograderError("Enter the points, and a reason for the history.")
    action = holds.giving_points(name, named_student(), points, field("question"), **_signature())
    what = field("question") or "the total"
    return carry_out(
        action, "Give these points?", lambda _: f"The points for {what} are set to {format_points(points)}."
    )


@pages.post("/pick")
def pick(name: str) -> ResponseReturnValue:
    student, assignment = named_student(), site().assignment(name).source.assignment
    action = holds.picking_file(assignment, student, field("file"), **_signature())
    return carry_out(action, "Grade this file?", partial(_grade, name, student, field("file")))


@pages.post("/replace")
def replace(name: str) -> ResponseReturnValue:
    student, assignment, files = named_student(), site().assignment(name).source.assignment, common.uploaded_files()
    if not any(files.values()):
        raise AutograderError("Choose the file that they sent you.")
    action = holds.replacing_files(assignment, student, files, **_signature())
    return carry_out(action, "Grade this in place of their work?", partial(_grade, name, student, ", ".join(files)))


def _grade(name: str, student: str, file: str, _: Plan[Any]) -> str:
    """Grade a mended attempt, and say what came of it."""
    queue = site().assignment(name).queue
    queue.grade_and_wait(student)
    grade = site().book.grade(name, student)
    if not (grade.attempt and grade.attempt.scores) or grade.stale:
        return f"{file} is stored, and waits to be graded. {common.in_browser(queue.problem)}".strip()
    if grade.override:
        return f"{file} was run, but the total is set by hand, so it is still {format_points(grade.points)}."
    if grade.status is Standing.EXCUSED:
        return f"{file} was run, but they are excused, so it does not count."
    if grade.status in (Standing.GRADED, Standing.UNMARKED):
        points = f"{format_points(points_so_far(grade)) or 0} of {format_points(grade.max_points)}"
        return f"{file} is graded: {points}{' so far' * (grade.points is None)}."
    return f"{file} was run, and still has no score: {grade.problem}"


def _signature() -> dict[str, str]:
    return {"who": visitor().name, "why": field("reason") or "settled in review"}
