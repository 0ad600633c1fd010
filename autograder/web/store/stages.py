"""What students may see of an assignment, and whether they may hand in."""

from __future__ import annotations

from datetime import datetime
from enum import StrEnum

from msgspec import Struct
from sqlalchemy import select

from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.grades.final import eligible
from autograder.gradebook.model import Attempt, ChangeKind
from autograder.gradebook.policy import Policy
from autograder.gradebook.store.changes import value_of
from autograder.gradebook.store.schema import stages
from autograder.gradebook.times import now


class StudentRefusal(AutograderError):
    """A student's request cannot be met. The message is written for them, and gives nothing away."""


class Stage(StrEnum):
    HIDDEN = "hidden"
    OPEN = "open"
    PUBLISHED = "published"


class Window(Struct, frozen=True):
    """One student's side of an assignment at one moment."""

    stage: Stage  # their own: it stays open while their extension runs
    policy: Policy
    attempts: list[Attempt]
    used: int  # of the limit on attempts
    discounted: dict[int, str]  # why an attempt does not count, by its id
    refusal: str  # why they cannot hand in; empty if they can


def stage_of(book: Gradebook, name: str) -> Stage:
    query = select(stages.c.stage).where(stages.c.assignment == name).order_by(stages.c.id.desc()).limit(1)
    with book.database.read() as connection:
        return Stage(connection.scalar(query) or Stage.HIDDEN)


def was_published(book: Gradebook, name: str) -> bool:
    """Whether students may have read their feedback, even if it is hidden now."""
    query = select(stages.c.id).filter_by(assignment=name, stage=Stage.PUBLISHED)
    with book.database.read() as connection:
        return connection.scalar(query) is not None


def set_stage(book: Gradebook, name: str, stage: Stage, *, who: str) -> None:
    with book.database.write() as connection:
        if stage is Stage.PUBLISHED:
            book.outline(name)  # refuses what has never been graded
        connection.execute(stages.insert(), {"assignment": name, "stage": stage, "who": who, "at": now()})


def window(book: Gradebook, name: str, student: str, at: datetime) -> Window:
    """Nobody can both see their hidden checks' results and hand in again: they could feel their way to the tests."""
    with book.database.read():
        stage, policy = stage_of(book, name), book.policy(name, student)
        extension = value_of(book.changes.in_force(name, [student])[student], ChangeKind.EXTENSION)
        attempts = book.attempts.of(name, [student]).get(student, [])
    extended_to = extension and (extension.by or extension.until) and (policy.due or extension.until)
    if stage is Stage.PUBLISHED and extended_to and at <= extended_to + policy.grace:
        stage = Stage.OPEN
    accepted, discounted = eligible(attempts, policy)
    used = sum(attempt.uses_the_limit for attempt in accepted)
    closed = {Stage.HIDDEN: "the assignment is not open", Stage.PUBLISHED: "the scores are published"}
    return Window(stage, policy, attempts, used, discounted, closed.get(stage) or policy.refusal(at, used))
