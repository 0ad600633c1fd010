"""Grades and feedback to Canvas: only what differs is sent, and Canvas is asked afterwards what it holds."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction
from pathlib import Path
from typing import Any

from autograder.errors import AutograderError
from autograder.gradebook.model import Attempt, Grade, Standing
from autograder.lms.canvas_api.client import CanvasUnavailable, Client
from autograder.lms.canvas_api.course import connect
from autograder.lms.export.sending import Export, numbers, pair, scale_factor, told
from autograder.lms.kept import Kept
from autograder.lms.roster.identities import Identities
from autograder.results import exact, format_points

EXCUSED = "excused"
_COMMENT = "Your feedback is attached. Download it and open it in a browser."


@dataclass(frozen=True)
class GradeChange:
    student: str
    user: str  # Canvas's number
    old: str  # points, "excused" or empty
    new: str


@dataclass
class Push:
    assignment: str  # as Canvas calls it
    changes: list[GradeChange] = field(default_factory=list)
    feedback: list[str] = field(default_factory=list)  # students whose page Canvas does not have
    unchanged: int = 0
    sent: bool = False
    applied: list[str] = field(default_factory=list)  # students whose new grade Canvas confirmed
    attached: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def canvas_push(
    name: str,
    *,
    confirm: bool | Callable[[Push], bool] = False,
    url: str = "",
    assignment: str = "",
    scale: bool = False,
    missing_zero: bool = False,
    pages: Mapping[str, bytes] | None = None,
    course: str | Path = ".",
) -> Push:
    """Work out what would change, and send it if `confirm` is true or, shown the plan, returns true.

    `pages` maps students to their feedback, as `reports.feedback_pages.FeedbackPages` does.
    """
    with connect(course, url, create=False) as link:
        book, client, pages = link.book, link.client, {} if pages is None else pages
        outline = book.outline(name)
        theirs, column = link.assignment(name, outline.title, assignment)
        if not theirs.published or theirs.grading_type in ("pass_fail", "not_graded"):
            raise AutograderError(
                f"Canvas takes no points for {column.header}. Publish it, and have it graded in points."
            )
        plan = Push(column.header)
        found = Export(problems=plan.problems, notes=plan.notes)
        factor = scale_factor(outline.max_points, column, scale, None, found)
        identities = Identities(book)
        pairs = pair(link.people(), book.grades(name), identities, client.url, found)
        held = _submissions(client, theirs, "submission_comments", "group")
        attempts, wanted, readers = book.attempts.of(name), {}, {}
        for person, grade, points in numbers(pairs, factor, missing_zero, Kept(book).download(name, identities), found):
            user = person.keys["canvas"]
            if user not in held:
                plan.problems.append(f"Canvas has not assigned {theirs.name} to {grade.student}.")
            elif points is not None and _has_newer_work(held[user], grade, attempts.get(grade.student, ())):
                plan.problems.append(
                    f"Left out, since Canvas has work of theirs that is not here: {grade.student}. "
                    "Pull and grade again, or use `autograder override`."
                )
            elif _shown(held[user]) == EXCUSED and points is not None:
                plan.notes.append(f"{grade.student} is excused in Canvas, and stays so.")
            else:
                new = EXCUSED if points is None else _rounded(points)
                wanted[user] = GradeChange(grade.student, user, _shown(held[user]), new)
                if grade.status is Standing.GRADED and grade.student in pages:
                    readers[user] = grade
        if not getattr(theirs, "grade_group_students_individually", False):
            _drop_divided_groups(wanted, held, plan)
        plan.changes = [change for change in wanted.values() if change.old != change.new]
        plan.unchanged = len(wanted) - len(plan.changes)
        readers = {user: g for user, g in readers.items() if user in wanted and not _has_feedback(held[user], g)}
        plan.feedback = [grade.student for grade in readers.values()]
        if not (confirm(plan) if callable(confirm) else confirm) or not (plan.changes or readers):
            return plan
        plan.sent = True
        link.remember(name, theirs)
        try:
            failed = _send_grades(client, theirs, plan) if plan.changes else set()
            for user, grade in readers.items():
                if grade.student not in failed:
                    _send_page(client, held[user], grade, pages[grade.student], plan)
        except CanvasUnavailable as error:
            plan.problems.append(f"{error} The push is incomplete; it is safe to repeat.")
        return plan


def _submissions(client: Client, assignment: Any, *include: str) -> dict[str, Any]:
    return {str(submission.user_id): submission for submission in client.submissions(assignment, *include)}


def _rounded(points: Fraction) -> str:
    return format_points(round(points, 2))  # what Canvas shows


def _shown(submission: Any) -> str:
    """What was entered, before Canvas's own late policy."""
    if getattr(submission, "excused", False):
        return EXCUSED
    score = getattr(submission, "entered_score", getattr(submission, "score", None))
    return "" if score is None else _rounded(exact(score))


def _has_newer_work(submission: Any, grade: Grade, attempts: Sequence[Attempt]) -> bool:
    """Canvas would show the grade as that of the newest attempt."""
    if grade.override or not getattr(submission, "submitted_at", None):
        return False
    if not attempts:
        return True
    newest = attempts[-1].submitted_at or attempts[-1].received_at
    return bool(submission.attachments) and datetime.fromisoformat(submission.submitted_at) > newest


def _drop_divided_groups(wanted: dict[str, GradeChange], held: Mapping[str, Any], plan: Push) -> None:
    """Canvas gives a whole group the grade of any one member."""
    groups: dict[object, list[str]] = defaultdict(list)
    for user, submission in held.items():
        if group := (getattr(submission, "group", None) or {}).get("id"):
            groups[group].append(user)
    for users in groups.values():
        if len({wanted[user].new if user in wanted else None for user in users}) > 1:
            students = ", ".join(wanted.pop(user).student for user in users if user in wanted)
            plan.problems.append(
                f"Left out, since their group's grades differ and Canvas would give all the same: {students}. "
                "Tick 'Assign grades to each student individually' in Canvas."
            )


def _send_grades(client: Client, assignment: Any, plan: Push) -> set[str]:
    """Returns the students whose grade did not arrive."""
    grades: dict[str, dict[str, object]] = {
        change.user: {"excuse": True} if change.new == EXCUSED else {"posted_grade": change.new}
        for change in plan.changes
    }
    try:
        trouble = client.post_grades(assignment, grades)
    except AutograderError as error:  # the job may be running all the same
        trouble = str(error)
    plan.problems += [trouble] if trouble else []
    try:
        held = _submissions(client, assignment)
    except AutograderError as error:
        raise CanvasUnavailable(f"{error} Which grades arrived is unknown.") from error
    plan.applied = [c.student for c in plan.changes if c.user in held and _shown(held[c.user]) == c.new]
    failed = {change.student for change in plan.changes} - set(plan.applied)
    if failed:
        plan.problems.append(f"Canvas lacks the new grade of {', '.join(sorted(failed))}. It is safe to push again.")
    if twice := [c.student for c in plan.changes if getattr(held.get(c.user), "points_deducted", None)]:
        plan.notes.append(f"Canvas's late policy deducts on top of any penalty here, for {', '.join(twice)}.")
    return failed


def _stem(grade: Grade) -> str:
    """The file's name tells whether Canvas has the feedback on this very grade: a comment sent again appears again.

    The page's own bytes would not do, since a notebook that is run for its outputs may print something else each time.
    """
    work = grade.attempt.digest if grade.attempt else ""
    return f"{grade.assignment}-feedback-{hashlib.sha256(repr((work, told(grade))).encode()).hexdigest()[:8]}"


def _has_feedback(submission: Any, grade: Grade) -> bool:
    files = (file for comment in submission.submission_comments for file in comment.get("attachments", ()))
    return any(file["display_name"].startswith(_stem(grade)) for file in files)


def _send_page(client: Client, submission: Any, grade: Grade, page: bytes, plan: Push) -> None:
    try:
        client.attach_comment(submission, _COMMENT, f"{_stem(grade)}.html", page)
    except CanvasUnavailable:
        raise
    except AutograderError as error:
        plan.problems.append(f"{grade.student}: {error}")
    else:
        plan.attached.append(grade.student)
