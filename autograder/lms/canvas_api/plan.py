"""What a push would change in Canvas. Wherever Canvas would make a grade into something else, it is settled here."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from fractions import Fraction
from typing import Any

from autograder.errors import AutograderError, Message
from autograder.gradebook.model import Attempt, Grade, Standing
from autograder.lms.canvas import EXCUSED, destination, shown
from autograder.lms.canvas_api.client import CanvasUnavailable
from autograder.lms.canvas_api.course import CourseLink
from autograder.lms.due_dates import due_dates, store_due_dates
from autograder.lms.export.pushing import GradeChange, PushOptions, PushPlanner
from autograder.lms.export.sending import told
from autograder.lms.model import Column
from autograder.lms.roster.identities import Identities
from autograder.results import exact

SCHEMES = ("letter_grade", "gpa_scale")  # the grading types in which a number such as 3.7 can be the name of a band


class CanvasPlanner(PushPlanner):
    """Adds Canvas's own rules to the plan: newer work, groups, its late policy and feedback files."""

    lms, number = "Canvas", "canvas"

    def __init__(
        self,
        link: CourseLink,
        name: str,
        assignment: Any,
        column: Column,
        options: PushOptions,
        with_pages: Collection[str],
    ) -> None:
        _refuse_unsuitable(assignment, column)
        super().__init__(link.book, name, column, destination(column), options)
        self._link, self._assignment, plan = link, assignment, self.plan
        self._attempts = link.book.attempts.of(name)
        self.submissions = link.client.submissions(assignment, "submission_comments")  # by Canvas's number
        self.due_dates = link.due_dates(name, assignment, column, self.submissions)
        self._late_policy_unknown = False
        self._late_policy = self._read_late_policy()
        self._choose_grades()
        if getattr(assignment, "group_category_id", None) and not assignment.grade_group_students_individually:
            self._leave_out_divided_groups()
        self._settle_late_policy()
        self.list_changes()
        self.readers = [user for user in self.wanted if self._lacks_page(user, with_pages)]
        plan.feedback = [self.grades[user].student for user in self.readers]
        plan.visibility = self._visibility()

    def _read_late_policy(self) -> Any | None:
        try:
            return self._link.client.late_policy()
        except CanvasUnavailable:
            raise
        except AutograderError:  # not every grader may read it
            self._late_policy_unknown = True
            return None

    def _choose_grades(self) -> None:
        """Fill `wanted` with each final grade for which Canvas has the student, and no newer work."""
        link, plan, book = self._link, self.plan, self._link.book
        people = link.people()
        with book.database.trial():  # an extension may have been granted since the last pull
            store_due_dates(book, self._name, self.due_dates, "Canvas")
            grades, lms_due = book.grades(self._name), due_dates(book, self._name)
        if not link.client.sees_whole_class():
            visible = set().union(*Identities(book).match(people))
            if hidden := len(grades.keys() - visible):
                plan.notes.append(f"Students left out, since the token's owner may not see their sections: {hidden}.")
            grades = {student: grade for student, grade in grades.items() if student in visible}
        self.choose(people, grades, lms_due, link.client.url)

    def entered(self, user: str) -> str:
        return entered(self.submissions[user])

    def obstacle(self, user: str, grade: Grade, points: Fraction | None) -> str:
        if (submission := self.submissions.get(user)) is None:
            return f"Canvas has not assigned {self._assignment.name} to {grade.student}."
        if points is not None and _has_newer_work(submission, grade, self._attempts.get(grade.student, ())):
            return Message(
                f"Left out, since Canvas has work of theirs that is not here: {grade.student}.",
                "Pull and grade again, or use `autograder override`.",
                browser="Pull again, or override the total on their page.",
            )
        return ""

    def is_replaceable(self, user: str) -> bool:
        """Whether the grade is the one that Canvas itself gives for missing work."""
        policy, submission = self._late_policy, self.submissions[user]
        if not (policy and policy.missing_submission_deduction_enabled) or getattr(submission, "grader_id", None):
            return False
        share = 1 - exact(policy.missing_submission_deduction) / 100
        return entered(submission) == shown(exact(self._assignment.points_possible or 0) * share)

    def _leave_out_divided_groups(self) -> None:
        """Canvas copies a grade to everyone now in the student's group, except to those who are excused."""
        for group in self._link.client.groups(self._assignment):
            members = [self.wanted[user] for user in group.users if user in self.wanted]
            graded = [change for change in members if change.new != EXCUSED]
            staying = {entered(self.submissions.get(user)) for user in group.users if user not in self.wanted}
            agreed = group.complete and len({change.new for change in graded} | (staying - {EXCUSED})) == 1
            if not agreed and (moving := [change for change in graded if change.old != change.new]):
                students = ", ".join(self.wanted.pop(change.user).student for change in moving)
                self.plan.problems.append(
                    f"Left out, since Canvas would give their grade to all of {group.name}, where not everyone has "
                    f"that grade: {students}. Tick 'Assign grades to each student individually' in Canvas."
                )

    def _settle_late_policy(self) -> None:
        """Lateness is charged once: here if this gradebook judges it, and otherwise by Canvas."""
        policy, has_penalty = self._late_policy, bool(self._link.book.policy(self._name).penalty)
        deducts = self._late_policy_unknown or bool(policy and policy.late_submission_deduction_enabled)
        left_to_canvas = []
        for user, change in self.wanted.items():
            submission, grade = self.submissions[user], self.grades[user]
            if change.new == EXCUSED or not (getattr(submission, "points_deducted", 0) or deducts and submission.late):
                continue
            is_judged = grade.due and not grade.time_unknown and (has_penalty or grade.slip_days or not grade.late)
            if grade.penalty_due or is_judged:
                self.plan.waivers.append(change)
            else:
                left_to_canvas.append(change.student)
        if self.plan.waivers:
            self.plan.notes.append(
                "Lateness is already settled here, so Canvas's late policy will be turned off (status None) for "
                f"{', '.join(change.student for change in self.plan.waivers)}."
            )
        if left_to_canvas:
            self.plan.notes.append(
                f"No late penalty applies here, so Canvas's late policy decides for {', '.join(left_to_canvas)}."
            )

    def _lacks_page(self, user: str, with_pages: Collection[str]) -> bool:
        grade = self.grades[user]
        if grade.status is not Standing.GRADED or grade.student not in with_pages:
            return False
        comments = self.submissions[user].submission_comments
        names = (file["display_name"] for comment in comments for file in comment.get("attachments", ()))
        return not any(name.startswith(page_stem(grade, with_pages)) for name in names)

    def _visibility(self) -> str:
        if not getattr(self._assignment, "post_manually", False):
            return (
                "Students see these at once, since Canvas posts this assignment's grades automatically. "
                "To look them over first, set its Grade Posting Policy to Manually."
            )
        users = {*(change.user for change in self.plan.changes), *self.readers}
        posted = sorted(self.grades[u].student for u in users if getattr(self.submissions[u], "posted_at", None))
        exception = f" Already posted, and so seen at once: {', '.join(posted)}." if posted else ""
        return f"Students see these only once you post the grades in Canvas.{exception}"


def entered(submission: Any | None) -> str:
    """The grade that was entered in Canvas, before its own late policy: points, "excused" or empty."""
    if getattr(submission, "excused", False):
        return EXCUSED
    score = getattr(submission, "entered_score", getattr(submission, "score", None))
    return "" if score is None else shown(exact(score))


def grade_data(changes: Sequence[GradeChange], assignment: Any) -> Mapping[str, Mapping[str, object]]:
    """The changes as Canvas takes them. Under a grading scheme they go as percentages, which no band is named like."""

    def fields(new: str) -> dict[str, object]:
        if new == EXCUSED:
            return {"excuse": True}
        if assignment.grading_type in SCHEMES:
            return {"posted_grade": f"{float(100 * Fraction(new) / exact(assignment.points_possible)):.10f}%"}
        return {"posted_grade": new}

    return {change.user: fields(change.new) for change in changes}


def page_stem(grade: Grade, pages: Collection[str]) -> str:
    """The name of the feedback file for this very grade. It shows whether Canvas has the page, so none is sent twice.

    The page's own bytes would not do, since a notebook that is run for its outputs may print something else each time.
    """
    work = grade.attempt.digest if grade.attempt else ""
    work += getattr(pages, "edition", "")  # a page that reveals more is another page
    return f"{grade.assignment}-feedback-{hashlib.sha256(repr((work, told(grade))).encode()).hexdigest()[:8]}"


def _refuse_unsuitable(assignment: Any, column: Column) -> None:
    if not assignment.published or assignment.grading_type in ("pass_fail", "not_graded"):
        raise AutograderError(f"Canvas takes no points for {column.header}. Publish it, and have it graded in points.")
    if assignment.grading_type in SCHEMES and not column.maximum:
        raise AutograderError(f"{column.header} has a grading scheme but is worth no points. Give it points in Canvas.")
    if getattr(assignment, "moderated_grading", False) and not getattr(assignment, "grades_published", False):
        raise AutograderError(
            f"{column.header} uses moderated grading, so Canvas takes only provisional grades until its moderator "
            "releases them. Push after that, or turn moderated grading off."
        )


def _has_newer_work(submission: Any, grade: Grade, attempts: Sequence[Attempt]) -> bool:
    """Whether Canvas has an attempt that was never pulled. It would show our grade as that attempt's."""
    if not getattr(submission, "submitted_at", None):
        return False
    submitted_at = datetime.fromisoformat(submission.submitted_at)
    if grade.override and grade.override.at >= submitted_at:
        return False
    if not attempts:
        return True
    newest = attempts[-1].submitted_at or attempts[-1].received_at
    return bool(submission.attachments) and submitted_at > newest
