"""`review`: list the holds of an assignment, or settle some of them."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec import Struct

from autograder.batch import review as holds
from autograder.batch.graders import grader_for
from autograder.batch.review import HoldGroup
from autograder.batch.waiting import grade_waiting, is_out_of_date
from autograder.course import load_assignment
from autograder.errors import AutograderError, WrongCall
from autograder.gradebook import plans
from autograder.gradebook.book import Gradebook, open_for
from autograder.gradebook.grades.summaries import ScoreChange
from autograder.gradebook.numbers import Number
from autograder.intake import read_submission


class Review(Struct):
    groups: list[HoldGroup]  # that still wait; only the group or the student asked for, if nothing was settled
    moves: list[ScoreChange] = []
    plan: plans.Plan[list[str]] | None = None  # of the decision, if there was one
    notes: list[str] = []


def review(
    name: str,
    group: str | None = None,
    *,
    student: str | None = None,
    stand: bool = False,
    points: Number | None = None,
    question: str = "",
    pick: str | None = None,
    file: str | Path | None = None,
    reason: str = "",
    who: str = "",
    dry_run: bool = False,
    confirm: plans.Confirm | None = None,
    course: str | Path = ".",
    **grading: Any,
) -> Review:
    """List what is held, by cause and with the students' code, or make one decision.

    `stand` counts the held checks of a group or a student as failed. For one student, `points` gives points, `pick`
    says which of their files to grade, and `file` grades another in its place.
    Such a file is graded with the further keywords `sandbox`, `allow_unsealed`, `jobs` and `cluster`, as in `grade`.
    """
    decisions = sum(value is not None for value in (points, pick, file)) + stand
    if decisions > 1:
        raise WrongCall("Give only one of --stand, --points, --pick and --file.")
    if decisions and not stand and student is None:
        raise WrongCall("Points and files are for one student at a time, as a cheat can cause a hold. Add --student.")
    if question and points is None:
        raise WrongCall("--question says what --points are for, so give both.")
    if points is not None and not reason.strip():
        raise WrongCall("A change to a grade needs a reason: add --reason.")
    with open_for(course, name) as book:
        book.outline(name)  # refuses what has never been graded
        found = "" if student is None else book.students.find(student)
        if not decisions:
            groups = holds.hold_groups(book, name, book.grades(name, [found]) if found else None)
            return Review([holds.find_group(groups, name, group)] if group else groups)
        signed = {"who": who, "why": reason or "settled in review"}
        if stand:
            action = holds.letting_stand(name, group, found or None, **signed)
        elif points is not None:
            action = holds.giving_points(name, found, points, question, **signed)
        elif pick is not None:
            action = holds.picking_file(load_assignment(Path(course), name), found, pick, **signed)
        else:
            action = holds.replacing_files(load_assignment(Path(course), name), found, _read(found, file), **signed)
        before = plans.grades_at_stake(book, name)
        plan = plans.carry_out(book, action, dry_run=dry_run, confirm=confirm if stand else None)
        moves, notes = plan.moves, []
        if plan.is_applied and (pick is not None or file is not None):
            notes = _grade_again(book, course, name, found, grading)
            moves = plans.moves_between(before, plans.grades_at_stake(book, name))
        return Review(holds.hold_groups(book, name), moves, plan, notes)


def _read(student: str, file: str | Path | None) -> dict[str, bytes]:
    if file is None or not Path(file).exists():
        raise WrongCall(f"{file} does not exist.")
    submission = read_submission(student, [Path(file)])
    if submission.problem:
        raise AutograderError(f"{file} cannot be used: {submission.problem}")
    return submission.files


def _grade_again(book: Gradebook, course: str | Path, name: str, student: str, options: dict[str, Any]) -> list[str]:
    """Grade the mended attempt, unless that would bring in tests which the rest of the class has not met.

    Its result joins the last run, so that the decision is the only change to undo.
    """
    assignment = load_assignment(Path(course), name)
    if is_out_of_date(book, assignment):
        return [f"The tests have changed since the class was graded. Run `autograder grade {name}` to grade this too."]
    with closing(grader_for(assignment, course, **options)) as grader:
        grade_waiting(book, grader, [student])
    return []
