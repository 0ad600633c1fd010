"""Tables of grades that belong to no LMS."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from fractions import Fraction

from autograder.gradebook.model import Grade, Standing, Student
from autograder.lms.tables.writing import Value

Term = Iterable[tuple[str, Sequence[Grade]]]  # each assignment's name and grades, to go through once
_Rows = Iterator[Sequence[Value]]
_IDENTITY = ("student", "last_name", "first_name", "email")


def scores(term: Term, students: Mapping[str, Student]) -> _Rows:
    """A row for each question. `final_points` is for the whole assignment, after any penalty or override."""
    yield "student", "assignment", "question", "points", "max_points", "status", "final_points"
    for name, grades in term:
        for grade in grades:
            for q in grade.questions:
                yield grade.student, name, q.name, q.points, q.max_points, q.status.value, grade.points


def wide(term: Term, students: Mapping[str, Student]) -> _Rows:
    """Final points, one column an assignment. A cell without points says why, unless nothing was handed in."""
    columns: dict[str, dict[str, Value]] = {}
    slip_days: Counter[str] = Counter()
    for name, grades in term:
        columns[name] = {grade.student: _cell(grade) for grade in grades}
        slip_days.update({grade.student: grade.slip_days for grade in grades if grade.slip_days_left is not None})
    yield *_IDENTITY, *columns, *["slip_days_used"] * bool(slip_days)
    for id, student in students.items():
        if any(id in column for column in columns.values()):
            yield *_identity(student), *(c.get(id) for c in columns.values()), *[slip_days[id]] * bool(slip_days)


def questions(term: Term, students: Mapping[str, Student]) -> _Rows:
    """`wide` for one assignment: each question too, and the team and slip days where the course has those."""
    ((name, grades),) = term
    extras: dict[str, Callable[[Grade], Value]] = {}
    if any(grade.team for grade in grades):
        extras["team"] = lambda grade: grade.team.name if grade.team else None
    if any(grade.slip_days_left is not None for grade in grades):
        extras["slip_days_used"] = lambda grade: grade.slip_days
    extras["late_penalty"] = lambda grade: None if grade.points is None else grade.penalty
    names = [f"{name}/{question.name}" for grade in grades[:1] for question in grade.questions]
    yield *_IDENTITY, *names, *extras, name
    for grade in grades:
        points = (question.points for question in grade.questions)
        yield *_identity(students[grade.student]), *points, *(read(grade) for read in extras.values()), _cell(grade)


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


def _identity(student: Student) -> tuple[str, ...]:
    return student.id, student.last_name, student.first_name, student.email


def _cell(grade: Grade) -> Value:
    return grade.points if grade.status in (Standing.GRADED, Standing.MISSING) else grade.status.value


def _utc(moment: datetime | None) -> str:
    return str(moment.astimezone(UTC).replace(tzinfo=None)) if moment else ""
