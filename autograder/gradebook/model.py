"""What the gradebook takes and gives. Plain data."""

from __future__ import annotations

import getpass
import os
from datetime import datetime, timedelta
from enum import StrEnum
from fractions import Fraction
from typing import Any

from msgspec import Struct

from autograder.intake.model import Submission
from autograder.results import Result, Status

WEB = "web"  # the source of work that a student uploaded
REVIEW = "review"  # the source of work that the instructor put in place of a held attempt


class Student(Struct, frozen=True):
    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    enrolled: bool = True  # False once a later roster lacks them
    on_roster: bool = False  # False for an id that came from a submission

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


class Team(Struct, frozen=True):
    """Students for whom one attempt and one mark count, in one assignment."""

    name: str
    members: tuple[str, ...]


class Hold(Struct, frozen=True, array_like=True):
    """One thing that has no verdict. `question` and `check` are empty where that is the whole submission."""

    question: str
    check: str
    cause: str


class Settlement(Struct, frozen=True):
    """The instructor's decision to let these holds count as failed. It covers no other work and no other cause."""

    work: str  # the digest of the submission
    holds: tuple[Hold, ...]


class HandIn(Struct):
    """A submission, with what its source says about it."""

    submission: Submission
    late: bool | None = None  # an LMS's own verdict, for where it gives no time
    group: str = ""
    source: str = ""  # the folder, the download, or WEB
    is_newest: bool = False  # the source proves that it was handed in after all that we have, though it has no time
    misread_time: datetime | None = None  # the time that it was stored with before, in another time zone


class Scores(Struct, frozen=True, omit_defaults=True):
    """The part of a result that grades and summaries need, small enough to read for a whole term."""

    questions: tuple[tuple[str, Status, str | None, str], ...]  # name, status, exact points, answer digest
    problem: str = ""  # why it is held, or what went wrong in the grader
    repairs: tuple[str, ...] = ()
    incidents: tuple[str, ...] = ()
    timeouts: tuple[str, ...] = ()  # of checks
    holds: tuple[Hold, ...] = ()
    points_if_failed: dict[str, str] = {}  # exact, for each held question
    is_empty: bool = False  # it has nothing to grade

    @classmethod
    def of(cls, result: Result) -> Scores:
        checks = [check for question in result.questions for check in question.checks]
        stuck = (f"{c.id}: {c.message}" for c in checks if c.status in (Status.HELD, Status.GRADER_ERROR))
        held = [question for question in result.questions if question.status is Status.HELD]
        holds = [
            Hold(question.name, check.id, check.cause or check.message)
            for question in held
            for check in question.checks
            if check.status is Status.HELD
        ]
        return cls(
            tuple(
                (q.name, q.status, None if q.points is None else str(q.points), q.answer_digest)
                for q in result.questions
            ),
            result.problem or next(stuck, ""),
            tuple(result.repairs),
            tuple(result.incidents),
            tuple(check.id for check in checks if check.status is Status.TIMEOUT),
            holds=tuple(holds or ([Hold("", "", result.problem)] if held else [])),
            points_if_failed={question.name: str(question.points_if_failed or 0) for question in held},
            is_empty=result.is_empty,
        )

    @property
    def has_answers(self) -> bool:
        return any(question[1] is not Status.UNANSWERED for question in self.questions)

    def has(self, status: Status) -> bool:
        return any(question[1] is status for question in self.questions)


class Attempt(Struct):
    id: int
    student: str
    digest: str  # names the bytes: `book.attempts.submission(digest)`
    submitted_at: datetime | None
    received_at: datetime
    late: bool | None
    group: str
    source: str
    result: int | None = None  # None until graded: `book.runs.result(id)`
    outline: int | None = None
    scores: Scores | None = None

    @property
    def is_void(self) -> bool:
        """Whether it has nothing to grade, or could not be read at all."""
        return bool(self.scores and (self.scores.is_empty or any(not hold.question for hold in self.scores.holds)))

    @property
    def uses_the_limit(self) -> bool:
        return self.submitted_at is not None and not self.is_void


class Run(Struct, frozen=True):
    id: int
    assignment: str
    tests: str
    outline: int | None
    finished: bool
    undone: bool
    who: str
    at: datetime
    why: str


class ChangeKind(StrEnum):
    MARK = "mark"
    OVERRIDE = "override"  # of a question, or of the final points
    PENALTY = "penalty"  # in place of the computed one
    CHOICE = "choice"  # of the attempt that counts
    COMMENT = "comment"
    EXTENSION = "extension"
    EXCUSAL = "excusal"
    POLICY = "policy"
    RUBRIC = "rubric"
    UNDO = "undo"
    WITHDRAWAL = "withdrawal"  # of an attempt
    MERGE = "merge"
    LMS_DUE = "due date in the LMS"
    TEAM = "team"
    SLIP_DAYS = "slip days"  # the course's budget, or one student's days on top of it
    SETTLEMENT = "settlement"  # of holds
    RENAME = "rename"
    REPLACEMENT = "file to grade"  # picked or put in place in review
    REVEAL = "revealed cases"  # which questions' hidden cases feedback shows


class Points(Struct, frozen=True, omit_defaults=True):
    """A mark or an override, with what the person saw, so that a later change to that can be flagged."""

    points: Fraction  # on top of the rubric items'
    items: tuple[int, ...] = ()
    out_of: Fraction | None = None
    answer: str | None = None  # its digest; None where it was imported
    machine: Fraction | None = None  # what the tests gave
    only_for: str | None = None  # the digest of the held work that an override settles; it lapses with that work


class Item(Struct, frozen=True, omit_defaults=True):
    """A rubric item. Marks refer to its id, so they follow its points."""

    id: int
    text: str
    points: Fraction
    filed: Fraction | None = None  # its points when solutions/ was last read; None for one added by a marker
    retired: bool = False  # no longer offered, but it still counts in the marks that used it
    filed_text: str = ""  # its text in solutions/, if it was reworded here
    removed: bool = False  # removed here rather than from solutions/, so reading that does not bring it back


class Change(Struct, frozen=True):
    id: int
    student: str | None
    kind: ChangeKind
    question: str
    value: Any  # None withdraws the one before; `changes.VALUES` has the types
    who: str
    at: datetime
    why: str


class Standing(StrEnum):
    """The status of a whole grade. Only GRADED has points; each other one equals the `Status` of the same name."""

    GRADED = "graded"
    GRADER_ERROR = "grader_error"
    HELD = "held"
    UNMARKED = "unmarked"
    MISSING = "missing"
    EXCUSED = "excused"


class QuestionGrade(Struct):
    name: str
    status: Status
    points: Fraction | None
    max_points: Fraction
    machine_points: Fraction | None = None
    answer_digest: str = ""
    mark: Change | None = None  # its value is Points. It is kept, but does not count, once the answer has changed.
    override: Change | None = None
    comment: str = ""
    doubts: tuple[str, ...] = ()  # what has changed since the mark or override was given; also in `Grade.flags`

    @property
    def waits(self) -> bool:
        """Whether a marker should look at it: it is unmarked, or its maximum has changed since it was marked."""
        return self.status is Status.UNMARKED or bool(self.doubts and not self.override)


class Grade(Struct):
    student: str
    assignment: str
    status: Standing
    max_points: Fraction
    questions: list[QuestionGrade]  # those of the current outline, in its order
    points: Fraction | None = None  # final, after the penalty
    raw_points: Fraction | None = None  # the sum of the questions, once all have points
    penalty: Fraction = Fraction()  # what was taken off
    penalty_due: Fraction = Fraction()  # what lateness costs, if they have that many points
    attempt: Attempt | None = None  # the one that counts
    attempts: int = 0
    due: datetime | None = None  # with their extension, or the LMS's later date
    late: timedelta = timedelta()
    time_unknown: bool = False  # there is a deadline, and nothing says whether they met it
    override: Change | None = None  # of the final points
    comment: str = ""
    problem: str = ""  # why it has no points
    flags: tuple[str, ...] = ()  # for the instructor to look at; they hold nothing back
    stale: bool = False  # the result is from other tests than the class's current ones, so it gives no points
    free_until: datetime | None = None  # their last moment without a penalty, with grace and slip days
    closes: datetime | None = None  # their last moment at which work is accepted
    slip_days: int = 0  # spent on this assignment
    slip_days_left: int | None = None  # after this assignment and those due before it; None if they never had any
    team: Team | None = None
    holds: tuple[Hold, ...] = ()  # those that still wait for a decision
    # Overrides of points, penalty or attempt after which other work came. They count, but the grade goes to no LMS.
    unconfirmed: tuple[Change, ...] = ()


def current_user() -> str:
    """The author to record for a change when the caller names none."""
    try:
        return os.environ.get("AUTOGRADER_USER") or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
