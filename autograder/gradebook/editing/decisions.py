"""The commands by which an instructor changes grades. Each records who, when and why."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, timedelta
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from autograder.errors import AutograderError, WrongCall
from autograder.gradebook.book import Gradebook, open_for
from autograder.gradebook.edit import Edit
from autograder.gradebook.feedback_files import was_revealed_in_files
from autograder.gradebook.grades.summaries import ScoreChange
from autograder.gradebook.model import ChangeKind, Grade, Run
from autograder.gradebook.numbers import Number, parse_points
from autograder.gradebook.plans import Action, Confirm, Plan, carry_out, undo_last_run, undoable, undoing
from autograder.gradebook.policy import Extension, Policy
from autograder.gradebook.revealing import embargo, stored_choice
from autograder.gradebook.store.journal import AppliedPlan, PlanKind
from autograder.gradebook.times import format_time, parse_days, parse_duration, parse_time, parse_zone

_REVEALED = (
    "You chose to reveal this assignment's hidden cases. No new page shows them until this extension is over, but "
    "students keep what they have seen. If feedback files are still to be sent, write them again first."
)


class GradeEdit(Struct, frozen=True):
    before: Grade
    after: Grade
    policy: Policy  # the student's own
    changed: bool  # False where that was already so
    warning: str = ""


class Deadline(Struct, frozen=True):
    policy: Policy
    moves: list[ScoreChange]
    plan: Plan[Policy] | None = None  # None where the policy was only asked for


class Undone(Struct, frozen=True):
    run: Run | None  # None where the change had no run
    back_to: Run | None
    moves: list[ScoreChange]
    plan: Plan[list[str]]  # its outcome has a note on each thing that had to stay
    change: AppliedPlan | None = None  # the numbered change that was taken back


def override(
    name: str,
    student: str,
    points: Number | None = None,
    *,
    reason: str,
    question: str = "",
    comment: str | None = None,
    penalty: Number | None = None,
    attempt: int | None = None,
    above_max: bool = False,
    clear: bool = False,
    who: str = "",
    course: str | Path = ".",
) -> GradeEdit:
    """Set a question's points, the final points, the late penalty or the attempt that counts, or leave a comment.

    `clear` withdraws the question's override or, with no question, those of the points, penalty and attempt.
    """
    given = [value is not None for value in (points, penalty, attempt)]
    if clear and any(given):
        raise WrongCall("--clear withdraws an override, so it takes no new value.")
    if not (clear or any(given) or comment is not None):
        raise WrongCall("Say what to change: points, --penalty, --attempt, --comment or --clear.")

    def change(edit: Edit, student: str) -> None:
        if question and not edit.value(student, ChangeKind.OVERRIDE, question):
            edit.question(student, question)  # a mistyped name must not pass as "nothing to clear"
        if clear or points is not None:
            edit.override(student, parse_points(points), question, above_max=above_max)
        if penalty is not None or (clear and not question):
            edit.penalty(student, parse_points(penalty))
        if attempt is not None or (clear and not question):
            edit.choose(student, attempt)
        if comment is not None:
            edit.comment(student, comment, question)

    return _decide(course, name, student, change, who, reason)


def extend(
    name: str,
    student: str,
    *,
    reason: str,
    by: str | timedelta | None = None,
    until: str | date | None = None,
    attempts: int | None = None,
    clear: bool = False,
    new_student: bool = False,
    who: str = "",
    course: str | Path = ".",
) -> GradeEdit:
    """Give one student more time or more attempts. New time replaces what they were given before."""
    if clear == any(value is not None for value in (by, until, attempts)) or (by is not None and until is not None):
        raise WrongCall("Give --by or --until, or --attempts; or --clear alone.")
    if attempts is not None and attempts < 0:
        raise WrongCall(f"{attempts} is not a number of extra attempts.")

    def change(edit: Edit, student: str) -> None:
        extension: Extension = (None if clear else edit.value(student, ChangeKind.EXTENSION)) or Extension()
        if by is not None:
            extension = replace(extension, by=parse_duration(by) or None, until=None)
        if until is not None:
            policy = edit.scheme.policy
            moment = parse_time(until, policy.timezone)
            if policy.due and moment < policy.due:
                raise AutograderError(f"{until} is before the deadline, {format_time(policy.due, policy.timezone)}.")
            extension = replace(extension, by=None, until=moment)
        if attempts is not None:
            extension = replace(extension, attempts=attempts)
        edit.extend(student, None if extension == Extension() else extension)

    edit = _decide(course, name, student, change, who, reason, new_student)
    with Gradebook(course) as book:
        was_revealed = was_revealed_in_files(book, name) or stored_choice(book, name)
        return replace(edit, warning=_REVEALED) if was_revealed and not clear and embargo(book, name) else edit


def excuse(
    name: str,
    student: str,
    *,
    reason: str,
    clear: bool = False,
    new_student: bool = False,
    who: str = "",
    course: str | Path = ".",
) -> GradeEdit:
    """Excuse a student from an assignment. Whatever they handed in is kept."""
    return _decide(course, name, student, lambda edit, found: edit.excuse(found, not clear), who, reason, new_student)


def deadline(
    name: str,
    *,
    due: str | date | None = None,
    timezone: str | None = None,
    grace: str | timedelta | None = None,
    penalty: Number | None = None,
    per: Literal["day", "hour"] | None = None,
    cap: Number | None = None,
    cutoff: str | timedelta | None = None,
    attempts: int | str | None = None,
    count: Literal["latest", "best"] | None = None,
    slip_days: int | str | None = None,
    reason: str = "",
    who: str = "",
    dry_run: bool = False,
    confirm: Confirm | None = None,
    course: str | Path = ".",
) -> Deadline:
    """Change the given parts of an assignment's policy. "none" removes `due`, `cutoff`, `attempts` or `slip_days`.

    `confirm` is shown the plan if a score would move, and says whether to apply it.
    """
    with open_for(course, name) as book:
        # A course keeps to one zone, so it need be named only once.
        zone = parse_zone(timezone).key if timezone else book.policy(name).timezone or book.usual_timezone()
        parts: dict[str, tuple[Any, Callable[[Any], Any]]] = {
            "due": (due, lambda value: parse_time(value, zone)),
            "grace": (grace, parse_duration),
            "penalty": (penalty, _percent),
            "per": (per, lambda value: _one_of(value, "day", "hour")),
            "cap": (cap, _percent),
            "cutoff": (cutoff, parse_duration),
            "attempts": (attempts, _limit),
            "count": (count, lambda value: _one_of(value, "latest", "best")),
            "slip_days": (slip_days, parse_days),
        }
        fields = {
            field: getattr(Policy(), field) if str(value).lower() == "none" else parse(value)
            for field, (value, parse) in parts.items()
            if value is not None
        }
        if not (fields or timezone):
            return Deadline(book.policy(name), [])

        def perform(book: Gradebook) -> Policy:
            with book.edit(name, [], who=who, why=reason) as edit:
                edit.set_policy(replace(edit.scheme.policy, timezone=zone, **fields))
            return book.policy(name)

        title = f"changed the policy ({', '.join(fields).replace('_', ' ') or 'time zone'})"
        action = Action(PlanKind.DEADLINE, name, title, perform, who, reason)
        plan = carry_out(book, action, dry_run=dry_run, confirm=confirm)
        return Deadline(plan.outcome, plan.moves, plan)


def undo(
    name: str | None = None,
    *,
    change: int | None = None,
    reason: str = "",
    who: str = "",
    dry_run: bool = False,
    confirm: Confirm | None = None,
    course: str | Path = ".",
) -> Undone:
    """Take back the last `grade` of an assignment, or else the numbered `change`, such as a deadline or a class list.

    Marks, overrides and extensions are not part of a run, and stay.
    """
    if name is None and change is None:
        raise WrongCall("Name the assignment whose last run to undo, or give --change. --list shows the changes.")
    with open_for(course, name) if name else Gradebook(course) as book:
        if name and change is not None and change not in [plan.id for plan in book.journal.all(name)]:
            raise AutograderError(f"{name} has no change {change}. `autograder undo --list` lists them.")
        action = (
            undoing(book, change, who=who, why=reason)
            if change is not None
            else _last_grade(book, name or "", who, reason)
        )
        runs = [run for run in book.runs.all(action.assignment) if not run.undone]
        live = undoable(book, action.assignment)
        plan = carry_out(book, action, dry_run=dry_run, confirm=confirm)
        last, left = book.runs.last(action.assignment), undoable(book, action.assignment)
        taken_back = next((each for each in live if each not in left), None)
        return Undone(runs[-1] if runs and runs[-1] != last else None, last, plan.moves, plan, taken_back)


def undoable_changes(name: str | None = None, *, course: str | Path = ".") -> list[AppliedPlan]:
    """The changes that `undo` can take back, newest first: those of one assignment, or all."""
    with open_for(course, name) if name else Gradebook(course) as book:
        return undoable(book, name)


def _last_grade(book: Gradebook, name: str, who: str, why: str) -> Action[list[str]]:
    """Undoes the last `grade`. That has no run if it only read a changed rubric."""
    run = book.runs.last(name)
    last = next((plan for plan in undoable(book, name) if plan.kind == PlanKind.GRADE), None)
    if last and last.run is None and (run is None or last.at > run.at):
        return undoing(book, last.id, who=who, why=why)
    return Action(PlanKind.UNDO, name, "undo the last run", partial(undo_last_run, assignment=name, who=who, why=why))


def _decide(
    course: str | Path,
    name: str,
    text: str,
    change: Callable[[Edit, str], object],
    who: str,
    why: str,
    new: bool = False,
) -> GradeEdit:
    if not why.strip():
        raise WrongCall("A change to a grade needs a reason.")
    with open_for(course, name) as book, book.database.write():
        if new and not book.students.matches(text):
            book.students.add_missing([text])
        student = book.students.find(text)
        before = book.grade(name, student)
        with book.edit(name, [student], who=who, why=why) as edit:
            change(edit, student)
        return GradeEdit(before, book.grade(name, student), book.policy(name, student), bool(edit.entries))


def _percent(value: Number) -> Fraction:
    percent = parse_points(str(value).strip().removesuffix("%"))
    if percent is None or not 0 <= percent <= 100:
        raise WrongCall(f"{value} is not a percentage from 0 to 100.")
    return percent


def _limit(value: int | str) -> int:
    if not str(value).isdecimal() or int(value) < 1:
        raise WrongCall(f"{value!r} is not a limit on attempts. Give a whole number from 1, or none.")
    return int(value)


def _one_of(value: str, *allowed: str) -> str:
    if value not in allowed:
        raise WrongCall(f"{value!r} is neither {' nor '.join(allowed)}.")
    return value
