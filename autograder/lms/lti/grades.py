"""Sending one assignment's final grades to its column in the LMS, and the record of what arrived.

There is no queue. Each round compares the gradebook with what the LMS holds and sends the difference, so a round that
fails or is cut off is simply made again.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from datetime import datetime
from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from autograder.errors import AutograderError, Reader, worded_for
from autograder.gradebook.model import Grade
from autograder.gradebook.times import now
from autograder.lms.canvas import EXCUSED, shown
from autograder.lms.due_dates import due_dates
from autograder.lms.export.pushing import GradeChange, PushOptions, PushPlanner
from autograder.lms.lti.claims import CourseRole
from autograder.lms.lti.client import LineItem, LtiClient, Member
from autograder.lms.lti.records import LtiRecords
from autograder.lms.lti.roster import LTI
from autograder.lms.lti.transport import PlatformError
from autograder.lms.model import Column, Person
from autograder.results import exact


class SendingChoices(Struct):
    """What the instructor has chosen for one assignment."""

    missing_zero: bool = False
    replacing: dict[str, str] = {}  # by account, the grades given in the LMS that they have agreed to replace


class DeliveryRow(Struct):
    """One student's grade in the LMS after a round."""

    account: str
    there: str  # points, or empty
    basis: str = ""  # the `summary` of the grade here from which it came; empty if it is not the grade here
    by_hand: bool = False


class Delivery(Struct):
    """What the LMS held at the end of the last whole round, and why any later round failed."""

    at: datetime | None = None
    column: str = ""
    maximum: str = ""
    rows: dict[str, DeliveryRow] = {}  # by student
    problems: list[str] = []
    notes: list[str] = []
    failure: str = ""
    is_incomplete: bool = False  # another round may get more through

    def has(self, grade: Grade) -> bool:
        """Whether this very grade has arrived."""
        return grade.student in self.rows and self.rows[grade.student].basis == summary(grade)


def summary(grade: Grade) -> str:
    """All that decides what the LMS gets for a grade."""
    return f"{grade.status} {grade.points}/{grade.max_points} {bool(grade.unconfirmed)}"


def last_delivery(records: LtiRecords, name: str) -> Delivery:
    return records.get(f"delivery/{name}", Delivery) or Delivery()


def record_failure(records: LtiRecords, name: str, error: Exception) -> Delivery:
    failed = replace(last_delivery(records, name), failure=worded_for(Reader.BROWSER, error), is_incomplete=True)
    records.put(f"delivery/{name}", failed)
    return failed


def sending_choices(records: LtiRecords, name: str) -> SendingChoices:
    return records.get(f"choices/{name}", SendingChoices) or SendingChoices()


def keep_choices(records: LtiRecords, name: str, choices: SendingChoices) -> None:
    records.put(f"choices/{name}", choices)


class LtiPlanner(PushPlanner):
    """The plan for one column. An LMS converts every LTI grade to the column's maximum, so the plan does too."""

    lms, number = "the LMS", LTI

    def __init__(
        self,
        records: LtiRecords,
        client: LtiClient,
        members: Sequence[Member],
        name: str,
        may_see: Callable[[str], bool],
    ) -> None:
        book, self.choices = records.book, sending_choices(records, name)
        self.column = _column_of(records, client.columns(), name)
        self.maximum = shown(exact(self.column.score_maximum))
        column = Column(self.column.label, self.column.label, exact(self.column.score_maximum))
        destination = f"lti-{hashlib.sha256(self.column.id.encode()).hexdigest()[:16]}"
        super().__init__(book, name, column, destination, PushOptions(True, self.choices.missing_zero, False))
        self.users = {client.platform.account(m.user): m.user for m in members if m.role is CourseRole.LEARNER}
        self._client, self.there = client, dict[str, str]()
        grades = book.grades(name)
        self.students = {account: s for (kind, account), s in book.students.aliases().items() if kind == LTI}
        self.read_grades()
        if waiting := [student for student in grades if not may_see(student)]:
            self.plan.notes.append(f"Not sent yet, since their extension is still running: {', '.join(waiting)}.")
        # By account alone: who is who is settled when the class list is read, and never by a name here.
        people = [Person(keys={LTI: account}) for account in self.users]
        visible = {student: grade for student, grade in grades.items() if student not in waiting}
        self.choose(people, visible, due_dates(book, name), "the LMS")
        self._settle_excusals()
        self._withdraw_zeros()
        for user, change in self.wanted.items():
            if self.sent.cut.get(user) == change.new and change.old == self.maximum:
                self.wanted[user] = GradeChange(change.student, user, change.new, change.new)
        self.list_changes()

    def read_grades(self) -> None:
        grades = self._client.grades(self.column)
        self.there = {self._client.platform.account(user): shown(points) for user, points in grades.items()}

    def entered(self, user: str) -> str:
        return self.there.get(user, "")

    def is_replaceable(self, user: str) -> bool:
        return self.choices.replacing.get(user) == self.entered(user)

    def is_extra_credit(self, change: GradeChange) -> bool:
        return bool(change.new) and Fraction(change.new) > Fraction(self.maximum)

    def _settle_excusals(self) -> None:
        """LTI has no excusal, so the nearest thing is no grade."""
        excused = [change for change in self.wanted.values() if change.new == EXCUSED]
        self.wanted |= {change.user: GradeChange(change.student, change.user, change.old, "") for change in excused}
        if excused:
            students = ", ".join(change.student for change in excused)
            self.plan.notes.append(f"LTI cannot excuse anyone. These get no grade; excuse them in the LMS: {students}.")

    def _withdraw_zeros(self) -> None:
        """A zero of ours must not stay once the student is held, has more time, or is no longer to be given 0."""
        for user in sorted(self.users.keys() & self.students.keys() - self.wanted.keys()):
            if self.entered(user) == "0" and "0" in self.sent.grades.get(user, ()):
                self.wanted[user] = GradeChange(self.students[user], user, "0", "")


def send_grades(
    records: LtiRecords, client: LtiClient, members: Sequence[Member], name: str, may_see: Callable[[str], bool]
) -> Delivery:
    """Make one round. `may_see` says whether a student's score is published to them, since the LMS shows it at once."""
    planner = LtiPlanner(records, client, members, name, may_see)
    plan, book, refused = planner.plan, records.book, dict[str, list[str]]()
    for change in filter(planner.is_extra_credit, plan.changes):  # Moodle cuts it off without a word
        planner.sent.add(change.user, planner.maximum)
    planner.record_sending()
    taken = set()
    for change in plan.changes:
        # A round can take minutes, in which a student may be held or the scores hidden again.
        planned = planner.grades.get(change.user)  # None if a zero is being withdrawn
        if not planned or (may_see(change.student) and summary(book.grade(name, change.student)) == summary(planned)):
            try:
                client.send(planner.column, planner.users[change.user], Fraction(change.new) if change.new else None)
                taken.add(change.user)
            except PlatformError as error:
                if not error.is_about_one_request:
                    raise
                refused.setdefault(str(error), []).append(change.student)
    if plan.changes:
        planner.read_grades()
    plan.problems += [f"Not taken for {', '.join(students)}. {cause}" for cause, students in refused.items()]
    with book.database.write():
        arrived, choices = _arrived(planner, taken), sending_choices(records, name)
        records.put(f"delivery/{name}", delivery := _delivery(planner, arrived))
        choices.replacing = {user: there for user, there in choices.replacing.items() if user not in arrived}
        keep_choices(records, name, choices)
    return delivery


def _arrived(planner: LtiPlanner, taken: set[str]) -> set[str]:
    """Record whose grade the LMS now holds, and return their accounts. `taken` are those that it has just accepted."""
    cut = {
        user: change.new
        for user, change in planner.wanted.items()
        if planner.is_extra_credit(change)
        and planner.entered(user) == planner.maximum
        and (user in taken or change.old == change.new)
    }
    arrived = {user for user, change in planner.wanted.items() if user in cut or planner.entered(user) == change.new}
    planner.sent.cut = {user: points for user, points in planner.sent.cut.items() if user not in arrived} | cut
    planner.record_arrival({user: planner.entered(user) for user in arrived})
    if cut:
        students = ", ".join(planner.wanted[user].student for user in cut)
        planner.plan.notes.append(f"The LMS has cut these to its maximum of {planner.maximum}: {students}.")
    if lost := sorted(planner.wanted[user].student for user in taken - arrived):
        planner.plan.problems.append(
            f"The LMS accepted the grade of {', '.join(lost)}, but does not show it. It may be locked or overridden."
        )
    return arrived


def _delivery(planner: LtiPlanner, arrived: set[str]) -> Delivery:
    plan, rows, outdated = planner.plan, {}, []
    for account, student in planner.students.items():
        if account in planner.users:
            basis = summary(planner.grades[account]) if account in arrived and account in planner.grades else ""
            rows[student] = row = DeliveryRow(account, planner.entered(account), basis, account in planner.by_hand)
            if row.there and not basis and row.there in planner.sent.grades.get(account, ()):
                outdated.append(f"{student} ({row.there})")
    if outdated:
        plan.problems.append(f"The LMS still shows an earlier grade from here for {', '.join(sorted(outdated))}.")
    problems, notes = ([worded_for(Reader.BROWSER, line) for line in lines] for lines in (plan.problems, plan.notes))
    is_incomplete = len(arrived) < len(planner.wanted)
    return Delivery(now(), plan.assignment, planner.maximum, rows, problems, notes, is_incomplete=is_incomplete)


def _column_of(records: LtiRecords, columns: Sequence[LineItem], name: str) -> LineItem:
    """The one column that was made for this assignment, or whose activity opens it."""
    names, opens = {name, *records.book.former_names(name)}, records.activities()
    fitting = [column for column in columns if column.resource_id in names or opens.get(column.id) in names]
    if not fitting:
        raise AutograderError(f"The LMS has no graded activity for {name}. Add one there, and choose this assignment.")
    if fitting[1:]:
        labels = ", ".join(column.label for column in fitting)
        raise AutograderError(f"The LMS has several graded activities for {name}: {labels}. Keep only one.")
    (column,) = fitting
    if not {column.resource_id, opens.get(column.id)} <= {*names, None, ""}:
        raise AutograderError(
            f"The activity {column.label} was made for {column.resource_id}, but last opened {opens[column.id]}. "
            "In the LMS, choose its assignment again, and then open it once."
        )
    if column.score_maximum <= 0:
        raise AutograderError(f"The activity {column.label} is worth no points. Give it a maximum in the LMS.")
    return column
