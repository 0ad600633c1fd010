"""The class list, and everybody's links. A link can be shown only when it is made."""

from collections.abc import Callable
from functools import partial

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from autograder.errors import AutograderError
from autograder.gradebook.editing.slip_days import setting_slip_days
from autograder.gradebook.plans import Plan, undoable
from autograder.gradebook.times import parse_days
from autograder.lms.kept import KeptList
from autograder.lms.roster.departures import MostWouldLeave
from autograder.lms.roster.importing import Roster, reading_class_list
from autograder.lms.tables.writing import table_bytes
from autograder.student.replies import SIGN_IN
from autograder.web.access import visitor
from autograder.web.forms import confirm, say, visit
from autograder.web.services.site import site
from autograder.web.store import links
from autograder.web.store.links import SignInLink, UserRole
from autograder.web.views.changes import carry_out
from autograder.web.views.common import counted, download, field, uploaded_name

pages = Blueprint("people", __name__, url_prefix="/people")


@pages.get("/")
def home() -> ResponseReturnValue:
    working = links.working_links(site().book)
    return render_template(
        "instructor/people.html",
        students=sorted(site().book.students.all().values(), key=lambda student: not student.enrolled),
        staff=[link for link in working if link.student is None],
        linked={link.student: link for link in working if link.student},
        visit=visit(),
        assignments=site().names(),
        slip_days=site().book.slip_days_allowed([""])[""],  # the budget, since nobody has that id
        changes=undoable(site().book, ""),
    )


@pages.post("/roster")
def roster() -> ResponseReturnValue:
    if not (upload := request.files.get("roster")):
        raise AutograderError("Choose a class list first.")
    file = KeptList(uploaded_name(upload), upload.read(), field("id_column"), assignment=field("assignment"))
    covers = "more" if file.assignment else field("covers")
    try:
        return _read_list(file, add=covers == "more", replace=covers == "all")
    except MostWouldLeave as error:
        choices: dict[str, Callable[[], ResponseReturnValue]] = {
            "Add these students": partial(_read_list, file, add=True),
            "Replace the class": partial(_read_list, file, replace=True),
        }
        return confirm("Is this list the whole class?", choices, [error.message])


@pages.post("/match")
def match() -> ResponseReturnValue:
    label, student = field("label"), field("student")
    if not (label and student):
        raise AutograderError("Enter both the other id and the student whom it stands for.")
    action = reading_class_list(None, match={label: student}, who=visitor().name)
    return carry_out(action, f"Are {label} and {student} one student?", describe_roster, always_ask=True)


@pages.post("/slip-days")
def slip_days() -> ResponseReturnValue:
    days = parse_days(field("days") or 0)
    action = setting_slip_days(days, who=visitor().name)
    return carry_out(action, "Change the slip days?", lambda _: f"Each student has {counted(days, 'slip day')}.")


@pages.post("/links.csv")
def mail_merge() -> ResponseReturnValue:
    book = site().book
    linked = {link.student for link in links.working_links(book)}
    enrolled = [student.id for student in book.students.all().values() if student.enrolled]
    replaced = [student for student in enrolled if student in linked]

    def replace_all() -> ResponseReturnValue:
        _make_mail_merge(enrolled)
        say(f"{counted(len(replaced), 'old link')} no longer work. Download the new ones below.")
        return _back()

    if field("whom") == "everyone" and replaced:
        note = f"{counted(len(replaced), 'student')} will be signed out, until you send them their new link."
        return confirm("Replace every student's link?", {"Replace the links": replace_all}, [note])
    if len(replaced) == len(enrolled):
        say("Every student has a link already.", "warn")
        return _back()
    return download("links.csv", _make_mail_merge([student for student in enrolled if student not in linked]))


@pages.get("/links.csv")
def mail_merge_again() -> ResponseReturnValue:
    if (content := visit().issued_file) is None:
        raise AutograderError("The server no longer has those links. Make new ones under “People”.")
    return download("links.csv", content)


@pages.post("/student-link")
def student_link() -> ResponseReturnValue:
    if not (student := site().book.students.get(field("student"))):
        raise NotFound
    token = links.link_students(site().book, [student.id], who=visitor().name)[student.id]
    return _issued(student.name or student.id, token)


@pages.post("/staff-link")
def staff_link() -> ResponseReturnValue:
    access = UserRole.INSTRUCTOR if field("access") == UserRole.INSTRUCTOR else UserRole.MARKER
    return _issued(field("name"), links.add_staff(site().book, field("name"), access, who=visitor().name))


@pages.post("/staff-link/replace")
def replace_staff_link() -> ResponseReturnValue:
    if (link := _chosen_link()) is None or link.student:
        raise AutograderError("That link was revoked or replaced in the meantime.")
    return _issued(link.name, links.link_staff(site().book, link.name, link.access, who=visitor().name))


@pages.post("/revoke")
def revoke_link() -> ResponseReturnValue:
    if link := _chosen_link():
        links.revoke(site().book, link.id)
        visit().issued_link = None
        say(f"The link of {link.name or link.student} no longer works.")
    else:
        say("Nothing changed: that link was revoked or replaced already.", "warn")
    return _back()


def _read_list(file: KeptList, *, add: bool = False, replace: bool = False) -> ResponseReturnValue:
    action = reading_class_list(file, add=add, replace=replace, who=visitor().name)
    return carry_out(action, f"Read {file.name}?", describe_roster)


def describe_roster(plan: Plan[Roster]) -> str:
    read = plan.outcome
    for line in read.namesakes + read.notes:
        say(line, "warn")
    source = f"{read.source}: the" if read.source else "The"
    size = counted(len(read.students), "student")
    return f"{source} class has {size}. {len(read.joined)} joined, and {len(read.left)} left."


def _chosen_link() -> SignInLink | None:
    return next((link for link in links.working_links(site().book) if str(link.id) == field("link")), None)


def _make_mail_merge(ids: list[str]) -> bytes:
    tokens = links.link_students(site().book, ids, who=visitor().name)
    students = site().book.students.all(ids).values()
    rows = [(each.id, each.first_name, each.last_name, each.email, _address(tokens[each.id])) for each in students]
    content = table_bytes([("student", "first_name", "last_name", "email", "link"), *rows])
    visit().issued_link, visit().issued_file = None, content
    return content


def _issued(name: str, token: str) -> ResponseReturnValue:
    visit().issued_link = name, _address(token)
    return _back()


def _address(token: str) -> str:
    return (site().settings.url or request.url_root).rstrip("/") + SIGN_IN + token


def _back() -> ResponseReturnValue:
    return redirect(url_for("people.home"), 303)
