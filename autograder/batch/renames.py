"""Noticing that an assignment was renamed, so that its marks and deadline follow it."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from autograder.course import assignment_names
from autograder.course.model import Assignment
from autograder.errors import Message
from autograder.gradebook.book import Gradebook
from autograder.gradebook.editing.renaming import move_records


class RenameFound(Struct):
    notes: list[str] = []
    problems: list[str] = []


def follow_rename(
    book: Gradebook,
    course: Path,
    assignment: Assignment,
    read: Callable[[Gradebook], object] = lambda book: None,
    *,
    who: str = "",
) -> RenameFound:
    """Before an assignment is first graded, take over the records of one that the course no longer has, if it is that.

    It is the same assignment if it has the same title and questions, or if most students handed in the same work to
    both. `read` takes in the submissions, for that comparison. Where the evidence is weaker, the instructor is asked.
    """
    name = assignment.name
    if book.runs.current(name):
        return RenameFound()
    deadlines = book.in_order_of_deadline()
    gone = sorted({*book.assignments(), *deadlines} - {name, *assignment_names(course)})
    if not gone:
        return RenameFound()
    schemes = {old: book.scheme(old) for old in gone}
    alike = [old for old in gone if set(schemes[old].questions) == {each.name for each in assignment.questions}]
    with book.database.trial():
        read(book)
        work = _work(book, assignment, name)
    same = [old for old in gone if _mostly_same(work, _work(book, assignment, old))]
    same = same or [old for old in alike if schemes[old].outline.title == assignment.title]
    if len(same) == 1:
        move_records(book, same[0], name, who=who)
        return RenameFound([f"{same[0]} was renamed to {name}, so its attempts, marks and deadline moved with it."])
    only_a_deadline = [old for old in gone if not schemes[old].is_graded and name not in deadlines]
    return RenameFound(
        problems=[
            Message(
                f"The gradebook has records of {old}, which the course no longer has.",
                f"If it was renamed to {name}, run `autograder rename {old} {name}`, and grade again.",
                browser="If this is that assignment, take its records over under “Renamed”.",
            )
            for old in same or alike + only_a_deadline
        ]
    )


def _work(book: Gradebook, assignment: Assignment, name: str) -> dict[str, set[bytes]]:
    """For each student, the digests of the notebooks and scripts in their last attempt that we did not hand out."""
    given = {*assignment.files.values(), *assignment.blank.values()}
    last = {student: attempts[-1].digest for student, attempts in book.attempts.of(name).items() if attempts}
    return {
        student: {
            hashlib.sha256(content).digest()
            for path, content in submission.files.items()
            if path.endswith((".ipynb", ".py")) and content not in given
        }
        for student, (_, submission) in zip(last, book.attempts.submissions(last.values()), strict=True)
    }


def _mostly_same(new: dict[str, set[bytes]], old: dict[str, set[bytes]]) -> bool:
    both = [student for student in new if new[student] and old.get(student)]
    return 2 * sum(new[student] == old[student] for student in both) > len(both)
