"""The instructor's pages for LTI: registering, connecting a course, its class list, and what was sent to it."""

from contextlib import closing

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from autograder.errors import AutograderError
from autograder.lms.lti import grades, registration
from autograder.lms.lti.client import LtiClient
from autograder.lms.lti.records import Platform
from autograder.lms.lti.roster import learners, reading_whole
from autograder.web.access import visitor
from autograder.web.forms import back, confirm, say
from autograder.web.services.lti import lti
from autograder.web.services.site import site
from autograder.web.store.stages import AssignmentStage, stage_of
from autograder.web.views import common
from autograder.web.views.changes import carry_out
from autograder.web.views.common import field
from autograder.web.views.people import describe_roster

pages = Blueprint("lti", __name__, url_prefix="/lms")
pages.before_request(common.require_assignment)


class SendingState:
    """How far one assignment's grades have got to the LMS."""

    def __init__(self, name: str) -> None:
        self.name, self.title = name, site().assignment(name).source.title
        self.is_published = stage_of(site().book, name) is AssignmentStage.PUBLISHED
        self.delivery = grades.last_delivery(lti().records, name)
        self.grades = site().assignment(name).grades.current()
        self.sent = [student for student, grade in self.grades.items() if self.delivery.has(grade)]


@pages.app_template_global()
def sending_state(name: str) -> SendingState | None:
    return SendingState(name) if lti().records.course() else None


@pages.after_app_request
def look_for_changes(response: Response) -> Response:
    """Any form may have published or changed a grade."""
    if request.method == "POST" and response.status_code == 303:
        lti().sync.wake()
    return response


@pages.get("/")
def home() -> ResponseReturnValue:
    records = lti().records
    shown = {"platform": records.platform(), "connected": records.course(), "canvas": registration.HOSTED_CANVAS}
    return render_template("lti/home.html", tool=lti().tool, sync=lti().sync, names=site().names(), **shown)


@pages.post("/invite")
def invite() -> ResponseReturnValue:
    _refuse_if_connected()
    address = registration.invite(lti().records, lti().tool)
    say(f"Give this address to your LMS's administrator. It works once, within a week: `{address}`")
    return back()


@pages.post("/register")
def register() -> ResponseReturnValue:
    _refuse_if_connected()
    registration.register_by_hand(lti().records, Platform(*map(field, Platform.__struct_fields__)))
    say("The LMS is registered. Now connect your course.")
    return back()


@pages.post("/connect")
def connect() -> ResponseReturnValue:
    _refuse_if_connected()
    if (launch := lti().offers.take(field("code").lower())) is None:
        raise AutograderError("That code is wrong or has expired. Open the tool in your LMS course for a new one.")

    def go_ahead() -> ResponseReturnValue:
        lti().connect(launch)
        say(f"{launch.course.title or launch.course.id} is connected. Now add your assignments to it in the LMS.")
        return back()

    notes = [
        f"The code was given to {launch.name or launch.user} {launch.email} at {launch.platform.issuer}.",
        "Every instructor of that course will be an instructor here, and will see your hidden tests' results. "
        "Its students will join the class, and it will get the grades of every published assignment.",
    ]
    return confirm(f"Connect {launch.course.title or launch.course.id}?", {"Connect": go_ahead}, notes)


@pages.post("/disconnect")
def disconnect() -> ResponseReturnValue:
    def go_ahead() -> ResponseReturnValue:
        lti().connect(None)
        say("The course is disconnected.")
        return back()

    note = "Everybody who came from the LMS is signed out, and no more grades are sent. Students and grades stay."
    return confirm("Disconnect the course?", {"Disconnect": go_ahead}, [note])


@pages.post("/class")
def read_class() -> ResponseReturnValue:
    with closing(LtiClient(lti().records)) as client:
        action = reading_whole(learners(client.platform, client.members()), who=visitor().name)

    def then() -> ResponseReturnValue:
        lti().sync.wake(again="")
        return back()

    question = "Make the class that of the LMS?"
    return carry_out(
        action, question, describe_roster, always_ask=True, notes=lambda plan: plan.outcome.notes, then=then
    )


@pages.get("/grades/<name>")
def show_grades(name: str) -> ResponseReturnValue:
    choices, students = grades.sending_choices(lti().records, name), site().book.students.all()
    return render_template("lti/grades.html", state=SendingState(name), choices=choices, students=students)


@pages.post("/grades/<name>")
def send_grades(name: str) -> ResponseReturnValue:
    """The form names each grade to replace, so that one which has changed again since it was shown is kept."""
    shown = (entry.partition(" ") for entry in request.form.getlist("by_hand") if field("replace_changed"))
    choices = grades.SendingChoices(bool(field("missing_zero")), {account: there for account, _, there in shown})
    grades.keep_choices(lti().records, name, choices)
    lti().sync.wake(again=name)
    is_published = SendingState(name).is_published
    say("Sending has begun. Reload this page to see what arrived." if is_published else "Saved for when you publish.")
    return back()


def _refuse_if_connected() -> None:
    if lti().records.course():
        raise AutograderError("A course is connected already. Disconnect it first.")
