"""Show, apply, undo: the one way to make a change that can move many grades, or anyone's place in the class.

An `Action` is any function that writes to the gradebook. `preview` performs it and rolls it back, so what is shown
cannot differ from what happens. `apply` performs it in one transaction and enters it in the journal, from which
`undoing` makes the action that takes it back.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.feedback_files import remove_pages
from autograder.gradebook.grades.summaries import ScoreChange, score_changes
from autograder.gradebook.model import ChangeKind, Grade, Standing
from autograder.gradebook.store.journal import AppliedPlan, JournalEntry, PlanKind
from autograder.results import dump

T = TypeVar("T")
Grades = dict[str, dict[str, Grade]]  # by assignment, then by student


class PlanOutdated(AutograderError):
    """The plan would no longer do what was shown, so nothing was changed."""


@dataclass(frozen=True)
class Action(Generic[T]):
    kind: PlanKind
    assignment: str  # empty for the whole course
    title: str  # for the list of changes, such as "read class.csv"
    perform: Callable[[Gradebook], T]  # it may be called more than once, and must write only to the gradebook
    who: str = ""
    why: str = ""


@dataclass
class Plan(Generic[T]):
    """What an action does: who moves from what to what."""

    action: Action[T]
    outcome: T  # what `perform` returned
    moves: list[ScoreChange]  # in any assignment, since slip days and class lists reach them all
    joined: list[str]  # the class
    left: list[str]
    merged: dict[str, str]  # from a student's old id to their new one; `undoing` does not part them
    is_applied: bool = False
    id: int | None = None  # for `undoing`; None until it is applied, or if it changed nothing
    pages_removed: list[Path] = field(default_factory=list)  # feedback that it made wrong

    @property
    def token(self) -> str:
        """Stands for all that is shown. Give it to `apply`, which then does that or nothing."""
        return hashlib.sha256(dump([self.moves, self.joined, self.left, self.merged])).hexdigest()[:32]

    @property
    def needs_consent(self) -> bool:
        """Whether it changes a score that somebody already has, takes somebody out of the class, or merges two."""
        return bool(self.left or self.merged) or any(move.before is not None for move in self.moves)


Confirm = Callable[[Plan[Any]], bool]


def preview(book: Gradebook, action: Action[T]) -> Plan[T]:
    """What the action would do. Nothing is stored."""
    with book.database.trial():
        return _perform(book, action)[0]


def apply(book: Gradebook, action: Action[T], shown: str | None = None) -> Plan[T]:
    """Perform the action, wholly or not at all. `shown` is the token of the plan that somebody agreed to."""
    entry = JournalEntry(action.kind, action.assignment, action.title, action.who, action.why)
    with book.database.write(), nullcontext() if action.kind is PlanKind.UNDO else book.journal.recording(entry):
        plan, misleading = _perform(book, action)
        if shown is not None and shown != plan.token:
            raise PlanOutdated(
                "The gradebook has changed since this was shown, so nothing was done.",
                "Run the command again.",
                browser="Look at what it would do now, and confirm again.",
            )
    plan.is_applied, plan.id = True, entry.id
    plan.pages_removed = [page for name, students in misleading.items() for page in remove_pages(book, name, students)]
    return plan


def carry_out(book: Gradebook, action: Action[T], *, dry_run: bool = False, confirm: Confirm | None = None) -> Plan[T]:
    """What a command does with its action. `confirm` is asked only where the plan needs consent."""
    if not (dry_run or confirm):
        return apply(book, action)
    plan = preview(book, action)
    if dry_run or (confirm and plan.needs_consent and not confirm(plan)):
        return plan
    return apply(book, action, plan.token)


def undoable(book: Gradebook, assignment: str | None = None) -> list[AppliedPlan]:
    """The plans still in force, newest first: of one assignment, of the whole course (""), or all."""
    return [plan for plan in reversed(book.journal.all(assignment)) if not plan.undone]


def undoing(book: Gradebook, number: int, *, who: str = "", why: str = "") -> Action[list[str]]:
    """The action that takes back an applied plan. Its outcome is a note on each thing that had to stay."""
    found = next((plan for plan in book.journal.all() if plan.id == number), None)
    if found is None:
        raise AutograderError(f"There is no change {number}.", "`autograder undo --list` lists them.", browser="")

    def perform(book: Gradebook) -> list[str]:
        live = undoable(book, found.assignment)
        if found not in live:
            raise AutograderError(f"Change {number} has been undone already.")
        last_run = book.runs.last(found.assignment)
        if found.run and last_run and found.run != last_run.id:
            raise AutograderError(f"{found.assignment} has been graded again since. Undo the later run first.")
        if found.run:
            return undo_last_run(book, found.assignment, who=who, why=why)
        later = next(plan for plan in live if plan.kind == found.kind)
        if later != found and found.kind in (PlanKind.CLASS_LIST, PlanKind.DEADLINE):
            raise AutograderError(f"The {found.kind} has been changed again since. Undo change {later.id} first.")
        return book.journal.revert(found, who=who, why=why or f"change {number} undone")

    return Action(PlanKind.UNDO, found.assignment, f"undo: {found.title}", perform, who, why)


def undo_last_run(book: Gradebook, assignment: str, *, who: str = "", why: str = "") -> list[str]:
    """Set the last run aside, with all else that its plans wrote. Call it from an action."""
    run = book.runs.undo(assignment, who=who, why=why)
    theirs = [plan for plan in undoable(book, assignment) if plan.run == run.id]
    return [note for plan in theirs for note in book.journal.revert(plan, who=who, why=why or f"run {run.id} undone")]


def grades_at_stake(book: Gradebook, assignment: str) -> Grades:
    """The grades that a change to this assignment can move. Through slip days, that is those of every assignment."""
    if not assignment or book.changes.of_kind(ChangeKind.SLIP_DAYS):
        return book.term_grades()
    return {assignment: book.grades(assignment)} if assignment in book.assignments() else {}


def moves_between(before: Grades, after: Grades) -> list[ScoreChange]:
    return [move for name in before | after for move in score_changes(before.get(name, {}), after.get(name, {}))]


def _perform(book: Gradebook, action: Action[T]) -> tuple[Plan[T], dict[str, set[str]]]:
    """The plan, and by assignment the students whose feedback pages it makes misleading."""
    before, was_enrolled = grades_at_stake(book, action.assignment), _enrolled(book)
    first = book.changes.last_id()
    outcome = action.perform(book)
    changes = book.changes.between(first, book.changes.last_id())
    merged = {change.value: str(change.student) for _, change in changes if change.kind is ChangeKind.MERGE}
    was_enrolled = {merged.get(student, student) for student in was_enrolled}
    after, enrolled = grades_at_stake(book, action.assignment), _enrolled(book)
    moves = moves_between({name: _under_new_ids(grades, merged) for name, grades in before.items()}, after)
    misleading = {
        name: {student for student, grade in grades.items() if _lost_work(grade, after.get(name, {}).get(student))}
        for name, grades in before.items()
    }
    if action.kind is PlanKind.UNDO:
        for move in moves:
            misleading.setdefault(move.assignment, set()).add(move.student)
    joined, left = sorted(enrolled - was_enrolled), sorted(was_enrolled - enrolled)
    return Plan(action, outcome, moves, joined, left, merged), misleading


def _under_new_ids(grades: dict[str, Grade], merged: dict[str, str]) -> dict[str, Grade]:
    """A new id alone moves no score. Where both ids had work, each keeps its own, since one of the two may be lost."""
    grades = dict(grades)
    for old, new in merged.items():
        if old in grades and (new not in grades or grades[new].status is Standing.MISSING):
            grades[new] = grades.pop(old)
    return grades


def _enrolled(book: Gradebook) -> set[str]:
    return {student.id for student in book.students.all().values() if student.enrolled}


def _lost_work(before: Grade, after: Grade | None) -> bool:
    """Whether work that a page may show has stopped being this student's."""
    if before.attempt is None:
        return False
    if after is None or after.attempt is None or after.attempts < before.attempts:
        return True
    return after.attempts == before.attempts and after.attempt.digest != before.attempt.digest
