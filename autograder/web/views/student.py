"""A student's pages. Their id comes from the sign-in alone, and a grade reaches a template only once published."""

from dataclasses import dataclass
from datetime import datetime

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from autograder.gradebook.model import WEB, Grade
from autograder.gradebook.policy import Policy
from autograder.gradebook.times import now
from autograder.web.access import visitor
from autograder.web.forms import say
from autograder.web.services.handing_in import own_attempt, own_window, preview_for, receipt_for, take
from autograder.web.services.site import site
from autograder.web.store.regrades import MAX_REASON, ask_for_regrade, open_to_regrade, regrades_of
from autograder.web.store.stages import Stage, StudentRefusal, Window, window
from autograder.web.views.common import download, download_files, feedback_page, field, uploaded_name

pages = Blueprint("student", __name__, url_prefix="/work")


@dataclass
class AssignmentRow:
    id: int
    time: datetime | None
    discounted: str
    unreadable: bool


@dataclass
class Sheet:
    """An assignment as one student may see it. It does not say which attempt is their best."""

    name: str
    title: str
    policy: Policy
    used: int
    refusal: str
    attempts: list[AssignmentRow]
    grade: Grade | None


def _sheet(name: str, theirs: Window) -> Sheet:
    attempts = [
        AssignmentRow(a.id, a.submitted_at, theirs.discounted.get(a.id, ""), bool(preview and preview.unreadable))
        for a in theirs.attempts
        for preview in [preview_for(a)]
    ]
    grade = site().book.grade(name, visitor().student) if theirs.stage is Stage.PUBLISHED else None
    return Sheet(
        name, site().assignment(name).source.title, theirs.policy, theirs.used, theirs.refusal, attempts, grade
    )


@pages.get("/")
def home() -> ResponseReturnValue:
    windows = {name: window(site().book, name, visitor().student, now()) for name in site().names()}
    sheets = [_sheet(name, theirs) for name, theirs in windows.items() if theirs.stage is not Stage.HIDDEN]
    sheets.sort(key=lambda sheet: (bool(sheet.refusal), not sheet.policy.due, sheet.policy.due or 0))
    return render_template("student/home.html", sheets=sheets)


@pages.get("/<name>")
def assignment(name: str) -> ResponseReturnValue:
    book, student = site().book, visitor().student
    sheet, served = _sheet(name, own_window(name)), site().assignment(name)
    if not sheet.refusal:
        served.previewer.warm_up()
    return render_template(
        "student/assignment.html",
        sheet=sheet,
        expected=served.source.expected_files,
        regrades=regrades_of(book, name, student) if sheet.grade else [],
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
    at, chosen = now(), [each for each in request.files.getlist("files") if each.filename]
    files = {uploaded_name(each): each.read() for each in chosen}
    if len(files) < len(chosen):
        raise StudentRefusal("Nothing was handed in: two of the files have the same name. Put them in a zip.")
    attempt = take(name, files, at)
    if attempt.submitted_at != at:
        say("These files are the same as your last upload, so that attempt stands. Did you save first?", "warn")
    return redirect(url_for(".receipt", name=name, attempt=attempt.id), 303)


@pages.get("/<name>/attempts/<int:attempt>")
def receipt(name: str, attempt: int) -> ResponseReturnValue:
    theirs = own_window(name)
    found = own_attempt(theirs, attempt)
    return render_template(
        "student/receipt.html",
        name=name,
        receipt=receipt_for(name, theirs, found),
        is_upload=found.source == WEB,
        discounted=theirs.discounted.get(attempt, ""),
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
    if own_window(name).stage is Stage.PUBLISHED:
        site().downloading.count(visitor().student)
        if page := feedback_page(name, visitor().student):
            return page
    raise NotFound


@pages.post("/<name>/regrades")
def regrade(name: str) -> ResponseReturnValue:
    own_window(name)
    ask_for_regrade(site().book, name, visitor().student, field("question"), field("reason"))
    say("Your request was sent. The reply will appear on this page.")
    return redirect(url_for(".assignment", name=name), 303)
