"""Students' requests for a second look at one question, and the replies."""

from __future__ import annotations

from datetime import datetime
from fractions import Fraction

from msgspec import Struct
from sqlalchemy import select

from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.store.schema import regrades
from autograder.gradebook.times import now
from autograder.web.store.stages import HandInRefused, Stage, window

MAX_REASON = 2000


class Regrade(Struct, frozen=True):
    id: int
    assignment: str
    student: str
    question: str
    reason: str
    asked_at: datetime
    reply: str
    who: str
    answered_at: datetime | None


def regrades_of(book: Gradebook, name: str, student: str | None = None) -> list[Regrade]:
    """Oldest first."""
    query = select(regrades).filter_by(assignment=name).order_by(regrades.c.id)
    with book.database.read() as connection:
        return [Regrade(*row) for row in connection.execute(query.filter_by(student=student) if student else query)]


def open_to_regrade(book: Gradebook, name: str, student: str) -> list[str]:
    """Once the scores are published, a student can ask about each question that has points, once."""
    with book.database.read():
        if window(book, name, student, now()).stage is not Stage.PUBLISHED:
            return []
        asked = {regrade.question for regrade in regrades_of(book, name, student)}
        return [q.name for q in book.grade(name, student).questions if q.points is not None and q.name not in asked]


def ask_for_regrade(book: Gradebook, name: str, student: str, question: str, reason: str) -> None:
    if not 0 < len(reason) <= MAX_REASON:
        raise HandInRefused(f"Say what you think was missed, in at most {MAX_REASON:,} characters.")
    with book.database.write() as connection:
        if question not in open_to_regrade(book, name, student):
            raise HandInRefused("You can ask about each question once, after its score is published.")
        row = {"assignment": name, "student": student, "question": question, "reason": reason}
        connection.execute(regrades.insert(), {**row, "asked_at": now(), "reply": "", "who": ""})


def answer_regrade(book: Gradebook, name: str, number: int, reply: str, points: Fraction | None, *, who: str) -> None:
    """With `points`, the question is overridden too."""
    if not reply:
        raise AutograderError("Write a reply. The student will read it.")
    with book.database.write() as connection:
        asked = next((each for each in regrades_of(book, name) if each.id == number and not each.answered_at), None)
        if asked is None:
            raise AutograderError("That request has been answered already.")
        if points is not None:
            with book.edit(name, [asked.student], who=who, why=f"regrade: {reply}") as edit:
                edit.override(asked.student, points, asked.question)
        connection.execute(regrades.update().filter_by(id=number).values(reply=reply, who=who, answered_at=now()))
