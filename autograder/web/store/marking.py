"""Marking one question across the class, by several people at once."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from datetime import timedelta
from fractions import Fraction

from msgspec import Struct
from sqlalchemy import select

from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.edit import Conflict
from autograder.gradebook.model import Attempt, QuestionGrade
from autograder.gradebook.store.schema import attempts, claims
from autograder.gradebook.times import now
from autograder.results import Status
from autograder.web.store.grade_cache import GradeCache

CLAIM_LASTS = timedelta(minutes=15)
NOT_MARKABLE = "This answer cannot be marked now: its student is excused, or their newest work is not graded yet."


class Answer(Struct, frozen=True):
    student: str
    attempt: Attempt  # its id stands for the student, where names are hidden
    grade: QuestionGrade

    @property
    def is_blank(self) -> bool:
        return self.grade.status is Status.UNANSWERED

    @property
    def version(self) -> str:
        """Of the mark and comment. Hand it to `save_mark`, which then overwrites nothing that the marker never saw."""
        mark = self.grade.mark.id if self.grade.mark else 0
        return hashlib.sha256(f"{mark} {self.grade.comment}".encode()).hexdigest()[:16]


def answer_of(book: Gradebook, name: str, question: str, student: str) -> Answer | None:
    grade = book.grade(name, student)
    for each in grade.questions:
        if each.name == question and grade.attempt and (each.points is not None or each.status is Status.UNMARKED):
            return Answer(student, grade.attempt, each)
    return None


def author_of(book: Gradebook, name: str, attempt: int) -> str | None:
    query = select(attempts.c.student).where(attempts.c.assignment == name, attempts.c.id == attempt)
    with book.database.read() as connection:
        student: str | None = connection.scalar(query)
    return student


def claimed(book: Gradebook, name: str, question: str) -> dict[str, str]:
    """Who is marking each student's answer."""
    query = select(claims.c.student, claims.c.marker).filter_by(assignment=name, question=question)
    with book.database.read() as connection:
        return {row.student: row.marker for row in connection.execute(query.where(claims.c.until > now()))}


def claim(book: Gradebook, name: str, question: str, students: Iterable[str], marker: str) -> Answer | None:
    """Give the marker the first of these answers that still waits and is nobody else's, in place of their last."""
    with book.database.write() as connection:
        taken = claimed(book, name, question)
        for student in students:
            answer = answer_of(book, name, question, student) if taken.get(student, marker) == marker else None
            if answer and answer.grade.waits:
                key = {"assignment": name, "question": question, "marker": marker}
                connection.execute(claims.delete().filter_by(**key))
                row = {**key, "student": student, "until": now() + CLAIM_LASTS}
                connection.execute(claims.insert().prefix_with("OR REPLACE"), row)
                return answer
    return None


def claim_next(board: GradeCache, question: str, marker: str, after: str | None = None) -> Answer | None:
    """The next that waits after this student's, going round once."""
    return claim(board.book, board.name, question, board.waiting(question, after), marker)


def save_mark(
    book: Gradebook,
    name: str,
    question: str,
    student: str,
    *,
    points: Fraction | None,
    items: list[int],
    comment: str,
    version: str,
    digest: str,
    marker: str,
) -> None:
    """`version` and `digest` are those of the mark and of the answer that the marker saw."""
    if points is None and not items:
        raise AutograderError("Tick a rubric item or enter points. To give none, enter 0.")
    with book.edit(name, [student], who=marker) as edit:
        answer = answer_of(book, name, question, student)
        if answer is None:
            raise Conflict(NOT_MARKABLE)
        if answer.version != version:
            raise Conflict(f"{answer.grade.mark.who if answer.grade.mark else 'Someone'} got to this answer first.")
        edit.mark(student, question, points, items, answer=digest)
        edit.comment(student, comment, question)
