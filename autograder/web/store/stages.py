"""What students may see of an assignment, and whether they may hand in."""

from __future__ import annotations

from datetime import datetime
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import select

from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.grades.final import eligible
from autograder.gradebook.grades.terms import Cost, Terms
from autograder.gradebook.model import Hold, Scores
from autograder.gradebook.store.schema import stages, uploads
from autograder.gradebook.times import now
from autograder.results import load
from autograder.student.replies import Preview


class StudentRefusal(AutograderError):
    """A student's request cannot be met. The message is written for them, and gives nothing away."""


class AssignmentStage(StrEnum):
    HIDDEN = "hidden"
    OPEN = "open"
    PUBLISHED = "published"


class HandInWindow(Struct, frozen=True):
    """One student's side of an assignment at one moment. The pages show these terms, and handing in obeys them."""

    stage: AssignmentStage  # their own: it stays open while their extension runs
    terms: Terms
    closes: datetime | None  # the last moment at which work is accepted, which publication can bring forward
    cost: Cost  # of handing in at this moment
    refusal: str  # why they cannot hand in; empty if they can


def stage_of(book: Gradebook, name: str) -> AssignmentStage:
    return _stages(book, name)[-1][0]


def first_published(book: Gradebook, name: str) -> datetime | None:
    """From when students may have read their feedback, even if it is hidden now."""
    return next((at for stage, at in _stages(book, name) if stage is AssignmentStage.PUBLISHED), None)


def set_stage(book: Gradebook, name: str, stage: AssignmentStage, *, who: str) -> None:
    with book.database.write() as connection:
        if stage is AssignmentStage.PUBLISHED:
            book.outline(name)  # refuses what has never been graded
        connection.execute(stages.insert(), {"assignment": name, "stage": stage, "who": who, "at": now()})


def window(book: Gradebook, name: str, student: str, at: datetime) -> HandInWindow:
    """Nobody can both see their hidden checks' results and hand in again: they could feel their way to the tests.

    So publishing ends late work for everybody. An extension that runs past it lasts, with the grace and slip days.
    """
    with book.database.read():
        stage, since = _stages(book, name)[-1]
        terms = _without_void_uploads(book, book.terms(name, student, _unpublished(book, student, at)))
    closes, cost = terms.closes, terms.cost(at)
    if (
        stage is AssignmentStage.PUBLISHED
        and (extended_to := _extended_to(terms))
        and extended_to + terms.policy.grace >= since
    ):
        closes = terms.free_until or extended_to
        stage = AssignmentStage.OPEN if at <= closes else stage
    closed = {
        AssignmentStage.HIDDEN: "the assignment is not open",
        AssignmentStage.PUBLISHED: "the scores are published",
    }
    return HandInWindow(stage, terms, closes, cost, closed.get(stage) or cost.refusal)


def slip_days_after(book: Gradebook, name: str, student: str) -> int | None:
    """`Grade.slip_days_left` as the student may see it: it gives away no score that is not published."""
    with book.database.read():
        grade = book.grade(name, student)
        if grade.slip_days_left is None:
            return None
        before = book.slip_days_left([student], name, _unpublished(book, student, now()))[student]
    return max(0, before - grade.slip_days)


def _unpublished(book: Gradebook, student: str, at: datetime) -> set[str]:
    """The assignments that can spend slip days, and whose scores this student may not see yet."""
    days = book.slip_days_allowed([student])[student]

    def is_seen(name: str) -> bool:
        if stage_of(book, name) is not AssignmentStage.PUBLISHED:
            return False
        own = book.policy(name, student)
        return own.due == book.policy(name).due or at > (own.free_until(days) or at)  # or their extension may still run

    return {name for name in book.in_order_of_deadline() if not is_seen(name)} if days else set()


def _without_void_uploads(book: Gradebook, terms: Terms) -> Terms:
    """An upload that cannot be graded uses no attempt. The gradebook learns that only by grading it, which can wait."""
    waiting = [attempt.id for attempt in terms.attempts if attempt.scores is None]
    query = select(uploads).where(uploads.c.attempt.in_(waiting), uploads.c.preview.is_not(None))
    with book.database.read() as connection:
        void = {row.attempt for row in connection.execute(query) if load(row.preview, Preview).unreadable}
    if not void:
        return terms
    unreadable = Scores((), holds=(Hold("", "", "it cannot be read"),))
    attempts = [replace(attempt, scores=unreadable) if attempt.id in void else attempt for attempt in terms.attempts]
    accepted, discounted = eligible(attempts, terms.accepting)
    return replace(terms, attempts=attempts, used=sum(each.uses_the_limit for each in accepted), discounted=discounted)


def _extended_to(terms: Terms) -> datetime | None:
    """The student's own deadline, if it is later than the class's or the class has none."""
    if terms.class_due is None:
        return terms.extension.until if terms.extension else None
    return terms.policy.due if terms.policy.due != terms.class_due else None


def _stages(book: Gradebook, name: str) -> list[tuple[AssignmentStage, datetime]]:
    """Each stage that the assignment has had, and since when."""
    query = select(stages.c.stage, stages.c.at).where(stages.c.assignment == name).order_by(stages.c.id)
    with book.database.read() as connection:
        return [(AssignmentStage(stage), at) for stage, at in connection.execute(query)] or [
            (AssignmentStage.HIDDEN, now())
        ]
