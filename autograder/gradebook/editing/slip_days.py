"""Slip days: a budget of free late days for the term."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct

from autograder.errors import WrongCall
from autograder.gradebook.book import Gradebook, require_course
from autograder.gradebook.model import ChangeKind
from autograder.gradebook.plans import Action, Confirm, Plan, carry_out
from autograder.gradebook.store.journal import PlanKind
from autograder.gradebook.times import parse_days


class SlipAccount(Struct, frozen=True):
    allowed: int
    spent: dict[str, int]  # by assignment, in the order in which they were spent

    @property
    def left(self) -> int:
        return self.allowed - sum(self.spent.values())


class SlipDays(Struct, frozen=True):
    budget: int  # everybody's
    accounts: dict[str, SlipAccount]  # by student
    plan: Plan[None] | None  # of the change, if one was asked for


def slip_days(
    days: int | str | None = None,
    *,
    student: str | None = None,
    extra: int | str | None = None,
    reason: str = "",
    who: str = "",
    dry_run: bool = False,
    confirm: Confirm | None = None,
    course: str | Path = ".",
) -> SlipDays:
    """Set everybody's slip days for the term, or one student's `extra` days on top. With neither, only report them."""
    if days is not None and (student is not None or extra is not None):
        raise WrongCall("DAYS is the budget of the whole class. For one student, give --student with --extra.")
    if extra is not None and (student is None or not reason.strip()):
        raise WrongCall("--extra needs --student and --reason.")
    require_course(course)
    number = days if extra is None else extra
    with Gradebook(course, create=days is not None) as book:
        found, plan = None if student is None else book.students.find(student), None
        if number is not None:
            action = setting_slip_days(parse_days(number), found, who=who, why=reason)
            plan = carry_out(book, action, dry_run=dry_run, confirm=confirm)
        budget = book.changes.of_kind(ChangeKind.SLIP_DAYS).get(("", None))
        students = [found] if found else [each.id for each in book.students.all().values() if each.enrolled]
        return SlipDays(budget.value if budget else 0, slip_accounts(book, students), plan)


def setting_slip_days(days: int, student: str | None = None, *, who: str = "", why: str = "") -> Action[None]:
    """The action that sets the course's budget, or one student's days on top of it."""

    def perform(book: Gradebook) -> None:
        with book.edit("", [student] if student else [], who=who, why=why) as edit:
            edit.record(student, ChangeKind.SLIP_DAYS, "", days or None)

    title = f"gave {student} {days} extra slip days" if student else f"set the slip days to {days}"
    return Action(PlanKind.SLIP_DAYS, "", title, perform, who, why)


def slip_accounts(book: Gradebook, students: list[str]) -> dict[str, SlipAccount]:
    """Where each student's slip days went."""
    with book.database.read():
        allowed = book.slip_days_allowed(students)
        accounts = {student: SlipAccount(days, {}) for student, days in allowed.items()}
        names = book.in_order_of_deadline() if any(allowed.values()) else []
        # One student's page must not read the whole class.
        term = book.term_grades(names) if len(students) > 1 else {name: book.grades(name, students) for name in names}
    for name, grades in term.items():
        for student, grade in grades.items():
            if grade.slip_days and student in accounts:
                accounts[student].spent[name] = grade.slip_days
    return accounts
