"""Pulling work from Canvas and pushing grades to it. Each is shown before it is done.

The token is typed into the form and kept in memory, for that person and that course's address. The server's own
CANVAS_TOKEN is never used, since anybody who can type an address could have it sent there.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from autograder.errors import AutograderError
from autograder.gradebook.grades.summaries import ScoreChange
from autograder.gradebook.model import Standing
from autograder.gradebook.plans import Plan, apply
from autograder.lms.canvas import EXCUSED
from autograder.lms.canvas_api.client import NEW_TOKEN, course_address
from autograder.lms.canvas_api.course import canvas_roster, remembered_url
from autograder.lms.canvas_api.pull import canvas_pull
from autograder.lms.canvas_api.push import canvas_push
from autograder.lms.export.pushing import GradeChange, Push
from autograder.lms.roster.departures import MostWouldLeave
from autograder.reports.feedback_pages import FeedbackPages
from autograder.web.access import visitor
from autograder.web.forms import back, confirm, say, visit
from autograder.web.services.overview import Overview
from autograder.web.services.site import site
from autograder.web.views import common
from autograder.web.views.changes import carry_out
from autograder.web.views.common import counted, field
from autograder.web.views.export import SCALING
from autograder.web.views.people import describe_roster

pages = Blueprint("canvas", __name__, url_prefix="/class/<name>/canvas")
pages.before_request(common.require_assignment)


@pages.get("")
def show(name: str) -> ResponseReturnValue:
    url = remembered_url(site().book)
    shown = {"url": url, "has_token": url in visit().canvas_tokens, "is_graded": site().book.scheme(name).is_graded}
    return render_template("instructor/canvas.html", name=name, title=site().assignment(name).source.title, **shown)


@pages.post("")
def start(name: str) -> ResponseReturnValue:
    url, tokens = field("url"), visit().canvas_tokens
    if not url:
        raise AutograderError("Enter the course's address, such as https://canvas.example.edu/courses/123.")
    url = course_address(url)
    if field("token"):
        tokens[url] = field("token")
    if url not in tokens:
        raise AutograderError(f"Enter an access token. {NEW_TOKEN}")
    link: dict[str, Any] = {"url": url, "token": tokens[url], "course": site().course}
    if field("job") == "pull":
        return _read_class(link, partial(_pull, name, link | {"assignment": field("assignment")}))
    if Overview(site().assignment(name)).is_out_of_date:
        raise AutograderError("The scores are out of date. Press “Grade again” on the assignment's page first.")
    options = {key: key in request.form for key in ("missing_zero", "replace_changed")}
    link |= {"assignment": field("assignment"), "scale": SCALING.get(field("scale")), **options}
    return _push(name, link, "feedback" in request.form)


def _read_class(link: dict[str, Any], then: Callable[[], ResponseReturnValue], **covers: Any) -> ResponseReturnValue:
    """The first step of a pull. It asks only if somebody would join, leave or move."""
    try:
        plan = canvas_roster(dry_run=True, **link, **covers).plan
    except MostWouldLeave as error:
        choices = {
            "Add these students": partial(_read_class, link, then, add=True),
            "Replace the class": partial(_read_class, link, then, replace=True),
        }
        return confirm("Is this Canvas course the whole class?", choices, [error.message])
    assert plan
    if plan.joined or plan.needs_consent:
        action = replace(plan.action, who=visitor().name)
        return carry_out(action, "Read the class from Canvas first?", describe_roster, always_ask=True, then=then)
    for line in (read := apply(site().book, plan.action, plan.token).outcome).namesakes + read.notes:
        say(line, "warn")
    return then()


def _pull(name: str, link: dict[str, Any]) -> ResponseReturnValue:
    pull = canvas_pull(name, plan_only=True, **link)
    assert pull.plan
    missing = [f"No files from: {', '.join(pull.missing)}."] * bool(pull.missing)

    def notes(plan: Plan[int]) -> list[str]:
        found = f"{pull.assignment} has {counted(plan.outcome, 'new attempt')}. Due dates come too."
        return [found, *missing, *pull.problems, *pull.notes]

    def done(plan: Plan[int]) -> str:
        for line in pull.problems:
            say(line, "bad")
        return f"Stored {counted(plan.outcome, 'new attempt')} from {pull.assignment}."

    def grade() -> ResponseReturnValue:
        if pull.added:
            site().assignment(name).queue.grade_class(None, who=visitor().name, stored=True)
        return redirect(url_for("instructor.assignment", name=name), 303)

    action, unchanged = replace(pull.plan.action, who=visitor().name), "Canvas has no new work or due dates."
    button = "Store and grade" if pull.added else "Apply"
    return carry_out(
        action, "Pull from Canvas?", done, button=button, always_ask=True, notes=notes, unchanged=unchanged, then=grade
    )


def _push(name: str, options: dict[str, Any], feedback: bool, agreed: Push | None = None) -> ResponseReturnValue:
    """Send the plan if it is the one that was agreed to, and otherwise show it."""

    def is_agreed(plan: Push) -> bool:
        return agreed is not None and _content(plan) == _content(agreed)

    with ExitStack() as stack:
        pages = stack.enter_context(FeedbackPages(name, course=site().course)) if feedback else None
        push = canvas_push(name, confirm=is_agreed, pages=pages, **options)
    if agreed and not push.sent:
        say("Grades changed while the plan was shown, so nothing was sent.", "warn")
    if push.sent or push.is_empty:
        _report(push, feedback)
        return back()
    counts = f"{push.assignment}: {counted(len(push.changes), 'grade')} to change, {push.unchanged} already right"
    attach = f", {counted(len(push.feedback), 'feedback page')} to attach" * feedback
    notes = [f"{counts}{attach}. There is no Undo.", push.visibility, *push.problems, *push.notes]
    notes += [pages.withheld] if pages and pages.withheld else []
    send = {"Send to Canvas": partial(_push, name, options, feedback, push)}
    return confirm("Send these grades to Canvas?", send, notes, list(map(_as_move, push.changes)))


def _content(push: Push) -> object:
    return push.assignment, push.changes, push.waivers, push.feedback


def _report(push: Push, feedback: bool) -> None:
    if push.sent:
        attached = f" and {len(push.attached)} of {counted(len(push.feedback), 'feedback page')}" * feedback
        took = f"Canvas took {len(push.applied)} of {counted(len(push.changes), 'grade')}{attached}."
        say(took, "warn" if push.problems else "good")
    else:
        say(f"There is nothing to send. Grades that Canvas has already: {push.unchanged}.", "warn")
    for line in push.problems:
        say(line, "bad")
    for line in push.notes:
        say(line, "warn")


def _as_move(change: GradeChange) -> ScoreChange:
    """Canvas's old and new grade, for the table of moves."""
    old, new = (None if text in ("", EXCUSED) else Fraction(text) for text in (change.old, change.new))
    standings = {"": None, EXCUSED: Standing.EXCUSED}
    before, after = (standings.get(text, Standing.GRADED) for text in (change.old, change.new))
    return ScoreChange(change.student, old, new, {}, (before, after))
