"""Tables of grades that belong to no LMS."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from fractions import Fraction
from itertools import chain, islice

from autograder.gradebook.model import Grade, Standing, Student
from autograder.lms.tables.writing import Value

Term = Iterable[tuple[str, Iterable[Grade]]]  # each assignment's name and grades, to go through once
_Rows = Iterator[Sequence[Value]]


def scores(term: Term, students: Mapping[str, Student]) -> _Rows:
    """A row for each question. `final_points` is for the whole assignment, after any penalty or override."""
    yield "student", "assignment", "question", "points", "max_points", "status", "final_points"
    for name, grades in term:
        for grade in grades:
            for q in grade.questions:
                yield grade.student, name, q.name, q.points, q.max_points, q.status.value, grade.points


def wide(term: Term, students: Mapping[str, Student]) -> _Rows:
    """Final points, one column an assignment. A cell without points says why, unless nothing was handed in."""
    columns = {name: {grade.student: _cell(grade) for grade in grades} for name, grades in term}
    yield "student", "last_name", "first_name", "email", *columns
    for id, student in students.items():
        if any(id in column for column in columns.values()):
            yield id, student.last_name, student.first_name, student.email, *(c.get(id) for c in columns.values())


def questions(term: Term, students: Mapping[str, Student]) -> _Rows:
    """`wide` for one assignment: a column for each question too."""
    ((name, grades),) = term
    rest = iter(grades)
    first = list(islice(rest, 1))
    names = [question.name for grade in first for question in grade.questions]
    yield "student", "last_name", "first_name", "email", *(f"{name}/{q}" for q in names), "late_penalty", name
    for grade in chain(first, rest):
        id, student = grade.student, students[grade.student]
        penalty = None if grade.points is None else grade.penalty
        points = (question.points for question in grade.questions)
        yield id, student.last_name, student.first_name, student.email, *points, penalty, _cell(grade)


def nbgrader(term: Term, students: Mapping[str, Student]) -> _Rows:
    """As in nbgrader, nothing handed in scores 0. Work that is not fully graded has no score."""
    yield (
        *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
        *("raw_score", "late_submission_penalty", "score", "max_score"),
    )
    for name, grades in term:
        for grade in grades:
            id, student = grade.student, students[grade.student]
            times = _utc(grade.due), _utc(grade.attempt.submitted_at if grade.attempt else None)
            points: tuple[Value, ...] = (None, None, None)
            if grade.status is Standing.MISSING:
                points = (Fraction(),) * 3
            elif grade.points is not None:
                points = (grade.points + grade.penalty, grade.penalty, grade.points)
            yield name, *times, id, student.last_name, student.first_name, student.email, *points, grade.max_points


SHEETS: dict[str, Callable[[Term, Mapping[str, Student]], _Rows]] = {
    "scores": scores,
    "wide": wide,
    "nbgrader": nbgrader,
}


def _cell(grade: Grade) -> Value:
    return grade.points if grade.status in (Standing.GRADED, Standing.MISSING) else grade.status.value


def _utc(moment: datetime | None) -> str:
    return str(moment.astimezone(UTC).replace(tzinfo=None)) if moment else ""
