"""The class report, and what its buttons do for a group of students who went wrong in the same way."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from autograder.errors import AutograderError
from autograder.gradebook.plans import Plan
from autograder.reports import group_actions
from autograder.reports.class_report import ReportLinks, report_page
from autograder.reports.graded import GradedClass
from autograder.reports.group_actions import GroupChange
from autograder.reports.groups import Group, groups_of
from autograder.web import forms
from autograder.web.access import visitor
from autograder.web.services.site import site
from autograder.web.views import common
from autograder.web.views.changes import carry_out
from autograder.web.views.common import counted, field, points_field

pages = Blueprint("report", __name__, url_prefix="/class/<name>/report")
pages.before_request(common.require_assignment)


@pages.get("")
def show(name: str) -> ResponseReturnValue:
    links = ReportLinks(
        back=url_for("instructor.assignment", name=name),
        student=lambda id: url_for("one_student.show", name=name, id=id),
        group=lambda question, students, id: url_for(".group", name=name, group=id),
    )
    return common.standalone(report_page(name, course=site().course, links=links))


@pages.get("/group")
def group(name: str) -> ResponseReturnValue:
    graded, found = _group(name)
    shown = {"grades": site().book.grades(name, found.students), "students": site().book.students.all(found.students)}
    return render_template("instructor/group.html", name=name, title=graded.outline.title, group=found, **shown)


@pages.post("/group")
def decide(name: str) -> ResponseReturnValue:
    clear = "clear" in request.args
    points, comment = (None, "") if clear else (points_field("points"), field("comment"))
    if not (clear or comment or points is not None):
        raise AutograderError("Enter points, or a comment for the students.")
    if points is not None and not field("reason"):
        raise AutograderError("Changing points needs a reason, for the history.")
    action = group_actions.deciding(*_group(name), points, comment, clear, visitor().name, field("reason"))

    def done(plan: Plan[GroupChange]) -> str:
        if kept := plan.outcome.kept:
            forms.say(f"These keep the override or comment that they had: {', '.join(kept)}.", "warn")
        return f"{'Withdrawn' if clear else 'Saved'} for {counted(len(plan.outcome.changed), 'student')}."

    return carry_out(action, "Change this group's points?", done)


@pages.post("/group/hint")
def hint(name: str) -> ResponseReturnValue:
    if not field("hint"):
        raise AutograderError("Write the hint that these students should read.")
    change = group_actions.group(name, request.args.get("group", ""), hint=field("hint"), course=site().course)
    forms.say(f"The hint is saved in {change.mistake}. Students get it when you next grade the class.")
    return forms.back()


def _group(name: str) -> tuple[GradedClass, Group]:
    graded = GradedClass(site().book, name, site().course)
    for each in groups_of(graded):
        if each.id == request.args.get("group"):
            return graded, each
    raise AutograderError("There is no such group now. Groups change with the tests, so open the class report again.")
