"""A student's pages. Their id comes from the sign-in alone, and a grade reaches a template only once published."""

from datetime import datetime
from functools import partial

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from autograder.course.model import Files
from autograder.gradebook.model import WEB
from autograder.gradebook.times import now
from autograder.reports.feedback_pages import Links
from autograder.student.replies import UNCHANGED
from autograder.web.access import visitor
from autograder.web.forms import confirm, say
from autograder.web.services.handing_in import own_attempt, own_window, preview_for, receipt_for, take
from autograder.web.services.site import site
from autograder.web.services.student_view import StudentAssignment
from autograder.web.store.regrades import MAX_REASON, ask_for_regrade, open_to_regrade, regrades_of
from autograder.web.store.stages import AssignmentStage, window
from autograder.web.store.uploads import CostlyHandIn
from autograder.web.views.common import download, download_files, feedback_page, field, uploaded_files

pages = Blueprint("student", __name__, url_prefix="/work")


@pages.get("/")
def home() -> ResponseReturnValue:
    student = visitor().student
    windows = {name: window(site().book, name, student, now()) for name in site().names()}
    shown = [
        StudentAssignment(name, student, each)
        for name, each in windows.items()
        if each.stage is not AssignmentStage.HIDDEN
    ]
    shown.sort(key=lambda each: (bool(each.window.refusal), not each.terms.policy.due, each.terms.policy.due or 0))
    return render_template("student/home.html", assignments=shown)


@pages.get("/<name>")
def assignment(name: str) -> ResponseReturnValue:
    book, student = site().book, visitor().student
    mine, served = StudentAssignment(name, student, own_window(name)), site().assignment(name)
    if not mine.window.refusal:
        served.previewer.warm_up()
    return render_template(
        "student/assignment.html",
        mine=mine,
        expected=served.source.expected_files,
        regrades=regrades_of(book, name, student) if mine.grade else [],
        askable=open_to_regrade(book, name, student),
        max_reason=MAX_REASON,
    )


@pages.get("/<name>/release")
def release(name: str) -> ResponseReturnValue:
    own_window(name)
    site().downloading.count(visitor().student)
    return download(f"{name}.zip", site().assignment(name).source.release_zip())


@pages.post("/<name>/attempts")
def upload(name: str) -> ResponseReturnValue:
    hand_in = partial(_hand_in, name, at=now(), files=uploaded_files())  # a yes keeps the time of the upload
    try:
        return hand_in(accept_cost=False)
    except CostlyHandIn as warning:
        return confirm("Hand in late?", {"Hand in late": partial(hand_in, accept_cost=True)}, [warning.message])


def _hand_in(name: str, at: datetime, files: Files, accept_cost: bool) -> ResponseReturnValue:
    attempt = take(name, files, at, accept_cost=accept_cost)
    if attempt.submitted_at != at:
        say(f"Nothing new was handed in. {UNCHANGED}", "warn")
    return redirect(url_for("student.receipt", name=name, attempt=attempt.id), 303)


@pages.get("/<name>/attempts/<int:attempt>")
def receipt(name: str, attempt: int) -> ResponseReturnValue:
    theirs = own_window(name)
    found = own_attempt(theirs, attempt)
    return render_template(
        "student/receipt.html",
        name=name,
        receipt=receipt_for(name, theirs, found),
        is_upload=found.source == WEB,
    )


@pages.get("/<name>/attempts/<int:attempt>/checks")
def checks(name: str, attempt: int) -> ResponseReturnValue:
    preview = preview_for(own_attempt(own_window(name), attempt))
    return render_template("student/checks.html", name=name, attempt=attempt, preview=preview)


@pages.get("/<name>/attempts/<int:attempt>/files")
def files(name: str, attempt: int) -> ResponseReturnValue:
    found = own_attempt(own_window(name), attempt)
    site().downloading.count(visitor().student)
    return download_files(name, site().book.attempts.submission(found.digest).files)


@pages.get("/<name>/feedback")
def feedback(name: str) -> ResponseReturnValue:
    if own_window(name).stage is AssignmentStage.PUBLISHED:
        site().downloading.count(visitor().student)
        if page := feedback_page(name, visitor().student, Links(url_for(".assignment", name=name))):
            return page
    raise NotFound


@pages.post("/<name>/regrades")
def regrade(name: str) -> ResponseReturnValue:
    own_window(name)
    ask_for_regrade(site().book, name, visitor().student, field("question"), field("reason"))
    say("Your request was sent. The reply will appear on this page.")
    return redirect(url_for(".assignment", name=name), 303)
