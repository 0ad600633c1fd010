"""Sends grades and feedback to Canvas as planned, and then asks Canvas what it holds."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from autograder.errors import AutograderError
from autograder.lms.canvas import EXCUSED
from autograder.lms.canvas_api.client import CanvasClient, CanvasUnavailable
from autograder.lms.canvas_api.course import connect
from autograder.lms.canvas_api.plan import CanvasPlanner, entered, grade_data, page_stem
from autograder.lms.due_dates import store_due_dates
from autograder.lms.export.pushing import GradeChange, Push, PushOptions

_COMMENT = "Your feedback is attached. Download it and open it in a browser."


def canvas_push(
    name: str,
    *,
    confirm: bool | Callable[[Push], bool] = False,
    url: str = "",
    token: str = "",
    assignment: str = "",
    scale: bool | None = None,
    missing_zero: bool = False,
    replace_changed: bool = False,
    pages: Mapping[str, bytes] | None = None,
    course: str | Path = ".",
) -> Push:
    """Work out what would change, and send it if `confirm` is true or, when shown the plan, returns true.

    `scale` and `missing_zero` are as for `export`. A grade that someone gave in Canvas stays, unless `replace_changed`
    is set. `pages` maps students to their feedback, as `reports.feedback_pages.FeedbackPages` does.
    """
    options, pages = PushOptions(scale, missing_zero, replace_changed), {} if pages is None else pages
    with connect(course, url, token, create=False) as link:
        client = link.client
        theirs, column = link.assignment(name, link.book.outline(name).title, assignment)
        planner = CanvasPlanner(link, name, theirs, column, options, pages)
        plan = planner.plan
        if not (confirm(plan) if callable(confirm) else confirm):
            return plan
        if callable(confirm) and not plan.is_empty:  # the question may have waited for hours
            fresh = CanvasPlanner(link, name, theirs, column, options, pages).plan
            if (fresh.changes, fresh.waivers) != (plan.changes, plan.waivers):
                raise AutograderError("Grades changed while the plan was shown, so nothing was sent. Push again.")
        link.remember(name, theirs)
        store_due_dates(link.book, name, planner.due_dates, "Canvas")
        planner.sent.waived |= {change.user for change in plan.waivers}
        planner.record_sending()
        plan.sent = not plan.is_empty
        try:
            confirmed = _send_grades(client, theirs, planner)
            planner.record_arrival({user: planner.wanted[user].new for user in confirmed})
            for user in planner.readers:
                if user in confirmed:
                    _send_page(client, planner, user, pages)
        except CanvasUnavailable as error:
            plan.problems.append(f"{error} The push is incomplete; it is safe to repeat.")
        return plan


def _send_grades(client: CanvasClient, assignment: Any, planner: CanvasPlanner) -> set[str]:
    """Return the users for whom Canvas now holds the right grade."""
    plan = planner.plan
    if not (plan.changes or plan.waivers):
        return set(planner.wanted)
    charged_twice = {change.user for change in plan.waivers if not _waive(client, planner, change)}
    changes = [change for change in plan.changes if change.user not in charged_twice]
    # Excusals go first: Canvas copies a group's grade to every member who is not excused.
    for batch in ([c for c in changes if c.new == EXCUSED], [c for c in changes if c.new != EXCUSED]):
        try:
            trouble = client.post_grades(assignment, grade_data(batch, assignment)) if batch else ""
        except AutograderError as error:  # the job may be running all the same
            trouble = str(error)
        plan.problems += [trouble] if trouble else []
    return _read_back(client, assignment, planner) - charged_twice


def _waive(client: CanvasClient, planner: CanvasPlanner, change: GradeChange) -> bool:
    """Keep Canvas's late policy off one submission. Returns whether that worked."""
    try:
        if client.mark_not_late(planner.submissions[change.user]):
            return True
        cause = "Canvas still counts the work as late."
    except CanvasUnavailable:
        raise
    except AutograderError as error:
        cause = str(error)
    planner.plan.problems.append(
        f"Left out, since Canvas would deduct for lateness a second time: {change.student}. {cause} "
        "Set the submission's status to None in Canvas, or turn off its late policy."
    )
    return False


def _read_back(client: CanvasClient, assignment: Any, planner: CanvasPlanner) -> set[str]:
    """Compare everybody's grade with the plan, also those that were not meant to move. Return the users it fits."""
    plan = planner.plan
    try:
        after = {user: entered(submission) for user, submission in client.submissions(assignment).items()}
    except AutograderError as error:
        raise CanvasUnavailable(f"{error} Which grades arrived is unknown.") from error
    confirmed = {user for user, change in planner.wanted.items() if after.get(user) == change.new}
    plan.applied = [change.student for change in plan.changes if change.user in confirmed]
    if failed := sorted(change.student for change in plan.changes if change.user not in confirmed):
        plan.problems.append(f"Canvas lacks the new grade of {', '.join(failed)}. It is safe to push again.")
    planned = {change.user for change in plan.changes}
    for user, submission in planner.submissions.items():
        if user not in planned and after.get(user, before := entered(submission)) != before:
            who = planner.grades[user].student if user in planner.grades else f"Canvas user {user}"
            plan.problems.append(
                f"The grade of {who} went from {before or 'none'} to {after[user] or 'none'} during the push, "
                "which was not planned. Check it in Canvas."
            )
    return confirmed


def _send_page(client: CanvasClient, planner: CanvasPlanner, user: str, pages: Mapping[str, bytes]) -> None:
    grade = planner.grades[user]
    try:
        file = f"{page_stem(grade, pages)}.html"
        client.attach_comment(planner.submissions[user], _COMMENT, file, pages[grade.student])
    except CanvasUnavailable:
        raise
    except AutograderError as error:
        planner.plan.problems.append(f"{grade.student}: {error}")
    else:
        planner.plan.attached.append(grade.student)
