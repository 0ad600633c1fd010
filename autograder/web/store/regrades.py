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
from autograder.results import format_points
from autograder.web.store.stages import AssignmentStage, StudentRefusal, window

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
    # What the reply changed, as exact fractions. None if it gave no points, or where there were none yet.
    points_before: str | None
    points_after: str | None
    total_before: str | None
    total_after: str | None

    @property
    def effect(self) -> str:
        """What the reply changed, in words for the student."""
        if self.points_after is None or self.points_before == self.points_after:
            return "The points stay as they were."
        effect = f"{self.question} went from {_shown(self.points_before)} to {_shown(self.points_after)}"
        if self.total_after is None or self.total_before is None:
            return f"{effect}."
        if self.total_before == self.total_after:
            return f"{effect}. The total stays at {_shown(self.total_after)}."
        return f"{effect}, and the total from {_shown(self.total_before)} to {_shown(self.total_after)}."


def _shown(points: str | None) -> str:
    return "no points" if points is None else format_points(Fraction(points))


def regrades_of(book: Gradebook, name: str, student: str | None = None) -> list[Regrade]:
    """Oldest first."""
    query = select(regrades).filter_by(assignment=name).order_by(regrades.c.id)
    with book.database.read() as connection:
        return [
            Regrade(**row._mapping)
            for row in connection.execute(query.filter_by(student=student) if student else query)
        ]


def open_to_regrade(book: Gradebook, name: str, student: str) -> list[str]:
    """Once the scores are published, a student can ask about each question that has points, once."""
    with book.database.read():
        if window(book, name, student, now()).stage is not AssignmentStage.PUBLISHED:
            return []
        asked = {regrade.question for regrade in regrades_of(book, name, student)}
        return [q.name for q in book.grade(name, student).questions if q.points is not None and q.name not in asked]


def ask_for_regrade(book: Gradebook, name: str, student: str, question: str, reason: str) -> None:
    if not 0 < len(reason) <= MAX_REASON:
        raise StudentRefusal(f"Say what you think was missed, in at most {MAX_REASON:,} characters.")
    with book.database.write() as connection:
        if question not in open_to_regrade(book, name, student):
            raise StudentRefusal("You can ask about each question once, after its score is published.")
        row = {"assignment": name, "student": student, "question": question, "reason": reason}
        connection.execute(regrades.insert(), {**row, "asked_at": now(), "reply": "", "who": ""})


def answer_regrade(
    book: Gradebook, name: str, number: int, reply: str, points: Fraction | None, *, keep_total: bool, who: str
) -> Regrade:
    """With `points`, the question is overridden. A total that was set by hand moves as much, unless `keep_total`."""
    if not reply:
        raise AutograderError("Write a reply. The student will read it.")
    with book.database.write() as connection:
        asked = next((each for each in regrades_of(book, name) if each.id == number and not each.answered_at), None)
        if asked is None:
            raise AutograderError("That request has been answered already.")
        effect = {} if points is None else _give(book, asked, points, keep_total, who, f"regrade: {reply}")
        row = {key: None if value is None else str(value) for key, value in effect.items()}
        connection.execute(
            regrades.update().filter_by(id=number).values(reply=reply, who=who, answered_at=now(), **row)
        )
        return next(each for each in regrades_of(book, name, asked.student) if each.id == number)


def _give(
    book: Gradebook, asked: Regrade, points: Fraction, keep_total: bool, who: str, why: str
) -> dict[str, Fraction | None]:
    """Returns the question's points and the total, before and after."""
    with book.edit(asked.assignment, [asked.student], who=who, why=why) as edit:
        grade, before = edit.grade(asked.student), edit.question(asked.student, asked.question).points
        edit.override(asked.student, points, asked.question)
        if grade.override and grade.points is not None and not keep_total:
            ceiling = max(grade.max_points, grade.points)
            moved = min(max(grade.points + points - (before or 0), Fraction()), ceiling)
            edit.override(asked.student, moved, above_max=True)
    after = book.grade(asked.assignment, asked.student).points
    return {"points_before": before, "points_after": points, "total_before": grade.points, "total_after": after}
