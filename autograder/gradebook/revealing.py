"""Which hidden cases students may see, and from when. Nobody sees one while a classmate can still hand in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec import Struct
from sqlalchemy import select

from autograder.errors import WrongCall
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import ChangeKind, Standing
from autograder.gradebook.policy import Extension, Policy
from autograder.gradebook.store.changes import value_of
from autograder.gradebook.store.schema import stages
from autograder.gradebook.times import format_time, now

Reveal = bool | tuple[str, ...]  # every question, none, or those named
_CHUNK = 25  # students read at once; the first who can still hand in ends the search


class Embargo(Struct, frozen=True):
    """Why hidden cases and failing examples are shown to nobody yet."""

    reason: str  # for instructors, since it may name a student


def checked_choice(book: Gradebook, name: str, reveal: bool | str | Iterable[str]) -> Reveal:
    """The choice in its stored form. It refuses a question that the assignment lacks, or that has no checks."""
    if isinstance(reveal, bool):
        return reveal
    asked = [reveal] if isinstance(reveal, str) else list(reveal)
    tested = [question.name for question in book.outline(name).questions if question.checks]
    if unknown := [question for question in asked if question not in tested]:
        raise WrongCall(f"{name} has no question {unknown[0]!r} with checks to reveal. It has: {', '.join(tested)}.")
    return tuple(question for question in tested if question in asked) or False


def describe(choice: Reveal) -> str:
    return "every question" if choice is True else ", ".join(choice or ["no question"])


def stored_choice(book: Gradebook, name: str) -> Reveal:
    choice: Reveal = value_of(book.changes.in_force(name, ())[None], ChangeKind.REVEAL, default=False)
    return choice


def store_choice(book: Gradebook, name: str, reveal: bool | Iterable[str], *, who: str = "") -> bool:
    """Choose for every later page of this assignment. Returns whether that changed anything."""
    with book.database.write():
        choice = checked_choice(book, name, reveal)
        if changed := choice != stored_choice(book, name):
            book.changes.add(name, [(None, ChangeKind.REVEAL, "", choice or None)], who=who)
    return changed


def embargo(book: Gradebook, name: str) -> Embargo | None:
    """None once nobody's time to hand in is running. It is never stored, so a later extension brings it back.

    That time ends with the deadline, its grace, slip days and extensions. Where late work has a cutoff, it ends only
    then, or when the scores are published in the web app, which ends late work.
    """
    with book.database.read() as connection:
        query = select(stages.c.stage).where(stages.c.assignment == name).order_by(stages.c.id.desc()).limit(1)
        stage, policy, at = connection.scalar(query), book.policy(name), now()
        takes_late_work = stage != "published"

        def running(*moments: datetime | None) -> str:
            last = max(filter(None, moments), default=at)
            return format_time(last, policy.timezone) if last > at else ""

        if until := running(policy.free_until(0), policy.closes if takes_late_work else None):
            return Embargo(f"the class can hand in until {until}")
        if policy.due is None:
            for (_, student), change in book.changes.of_kind(ChangeKind.EXTENSION, name).items():
                if until := running(change.value.until):
                    return Embargo(f"{student} can hand in until {until}")
            return Embargo("it has no deadline, and is still open in the web app") if stage == "open" else None
        for students in _who_may_have_time(book, name, policy, at, takes_late_work):
            people = book.students.all(students)
            for student, grade in book.grades(name, students).items():
                is_expected = grade.status is not Standing.EXCUSED and (people[student].enrolled or grade.attempt)
                if is_expected and (until := running(grade.free_until, grade.closes if takes_late_work else None)):
                    return Embargo(f"{student} can hand in until {until}")
    return None


def _who_may_have_time(
    book: Gradebook, name: str, policy: Policy, at: datetime, takes_late_work: bool
) -> Iterator[list[str]]:
    """A few at a time, the students whose time would still run if they had the most slip days that anybody has.

    So one student's page does not read the whole class.
    """
    days = {student: change.value for (_, student), change in book.changes.of_kind(ChangeKind.SLIP_DAYS).items()}
    budget = days.pop(None, 0)

    def may_run(extension: Extension | None, slip_days: int) -> bool:
        longest = policy.extended(extension).postponed(slip_days)
        return any(end and end > at for end in (longest.free_until(0), takes_late_work and longest.closes))

    most, teams = budget + max([0, *days.values()]), book.teams(name)
    extensions = [(key[1], change.value) for key, change in book.changes.of_kind(ChangeKind.EXTENSION, name).items()]
    for key, change in book.changes.of_kind(ChangeKind.LMS_DUE, name).items():
        extensions.append((key[1], Extension(until=change.value)))
    found = [student for student, extension in extensions if student and may_run(extension, most)]
    found += [member for student in found if student in teams for member in teams[student].members]
    found += [student for student, more in days.items() if student and may_run(None, budget + more)]
    yield from _chunks(found)
    if may_run(None, budget):
        yield from _chunks(book.class_of(name))


def _chunks(students: list[str]) -> Iterator[list[str]]:
    return (students[start : start + _CHUNK] for start in range(0, len(students), _CHUNK))
