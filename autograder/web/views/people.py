"""The class list, and everybody's links. A link can be shown only when it is made."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from autograder.errors import AutograderError
from autograder.lms.roster.importing import roster as read_roster
from autograder.lms.tables.writing import table_bytes
from autograder.student.replies import SIGN_IN
from autograder.web.access import visitor
from autograder.web.services.site import site
from autograder.web.store.links import Access, link_staff, link_students, revoke, working_links
from autograder.web.views.common import download, field, saved

pages = Blueprint("people", __name__, url_prefix="/people")


@pages.get("/")
def home() -> ResponseReturnValue:
    return _page()


@pages.post("/roster")
def roster() -> ResponseReturnValue:
    if not (upload := request.files.get("roster")):
        raise AutograderError("Choose a class list first.")
    with TemporaryDirectory(prefix="autograder-") as folder:
        try:
            return _page(roster=read_roster(saved(upload, Path(folder)), course=site().course))
        except AutograderError as error:
            raise AutograderError(str(error).replace(f"{folder}/", "")) from error


@pages.post("/links.csv")
def mail_merge() -> ResponseReturnValue:
    book = site().book
    with book.database.write():
        linked = set() if field("whom") == "everyone" else {link.student for link in working_links(book)}
        students = [each for each in book.students.all().values() if each.enrolled and each.id not in linked]
        tokens = link_students(book, [each.id for each in students], who=visitor().name)
    if not students:
        flash("Every student has a link already.", "warn")
        return redirect(url_for(".home"), 303)
    rows = [(each.id, each.first_name, each.last_name, each.email, _link(tokens[each.id])) for each in students]
    return download("links.csv", table_bytes([("student", "first_name", "last_name", "email", "link"), *rows]))


@pages.post("/student-link")
def student_link() -> ResponseReturnValue:
    if not (student := site().book.students.get(field("student"))):
        raise NotFound
    token = link_students(site().book, [student.id], who=visitor().name)[student.id]
    return _page(issued=(student.name or student.id, _link(token)))


@pages.post("/staff-link")
def staff_link() -> ResponseReturnValue:
    if " ".join(field("name").split()) == visitor().name:
        raise AutograderError("That is your own name, and a new link would sign you out. Choose another.")
    access = Access.INSTRUCTOR if field("access") == Access.INSTRUCTOR else Access.MARKER
    return _page(issued=(field("name"), _link(link_staff(site().book, field("name"), access, who=visitor().name))))


@pages.post("/revoke")
def revoke_link() -> ResponseReturnValue:
    for link in working_links(site().book):
        if str(link.id) == field("link"):
            revoke(site().book, link.id)
            flash(f"The link of {link.name or link.student} no longer works.", "good")
    return redirect(url_for(".home"), 303)


def _link(token: str) -> str:
    return (site().settings.url or request.url_root).rstrip("/") + SIGN_IN + token


def _page(**news: Any) -> str:
    links = working_links(site().book)
    return render_template(
        "instructor/people.html",
        students=[student for student in site().book.students.all().values() if student.enrolled],
        staff=[link for link in links if link.student is None],
        linked={link.student: link for link in links if link.student},
        **{"roster": None, "issued": None, **news},
    )
