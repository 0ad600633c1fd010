"""Summaries of grades, for lists of a class, and how they differ between two states of the gradebook."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from enum import StrEnum
from fractions import Fraction

from msgspec import Struct

from autograder.gradebook.grades.final import ZERO
from autograder.gradebook.model import WEB, Grade, QuestionGrade, Standing
from autograder.results import Status


class Topic(StrEnum):
    FLAG = "To look at"
    TIMEOUT = "Time-outs"
    INCIDENT = "Incidents"
    REPAIR = "Repairs"


class QuestionSummary(Struct, frozen=True):
    name: str
    status: Status
    points: Fraction | None
    waits: bool  # for a marker
    marker: str | None
    is_overridden: bool


class GradeSummary(Struct, frozen=True):
    student: str
    status: Standing
    points: Fraction | None  # see `points_so_far`
    questions: tuple[QuestionSummary, ...]
    attempt: int | None  # the id of the one that counts
    submitted_at: datetime | None
    is_late: bool
    penalty_due: Fraction
    is_overridden: bool
    time_unknown: bool
    is_queued: bool
    problem: str
    remarks: tuple[tuple[Topic, str], ...]
    stale: bool
    slip_days: int


class ScoreChange(Struct, frozen=True):
    student: str
    before: Fraction | None  # see `points_so_far`
    after: Fraction | None
    questions: dict[str, tuple[Fraction | None, Fraction | None]]  # those that changed, before and after
    standings: tuple[Standing | None, Standing | None]  # before and after; None outside the class
    assignment: str = ""
    slip_days: tuple[int, int] = (0, 0)  # spent on the assignment, before and after


def summaries(grades: Mapping[str, Grade]) -> dict[str, GradeSummary]:
    return {student: _summary(grade) for student, grade in grades.items()}


def score_changes(before: Mapping[str, Grade], after: Mapping[str, Grade]) -> list[ScoreChange]:
    """Who moves from what to what in one assignment, the largest move first."""
    found = []
    for student, grade in {**before, **after}.items():
        old, new = before.get(student), after.get(student)
        was, now = _points_by_question(old), _points_by_question(new)
        change = ScoreChange(
            student,
            points_so_far(old) if old else None,
            points_so_far(new) if new else None,
            {name: (was.get(name), now.get(name)) for name in was | now if was.get(name) != now.get(name)},
            (old.status if old else None, new.status if new else None),
            grade.assignment,
            (old.slip_days if old else 0, new.slip_days if new else 0),
        )
        is_other_standing = len({standing or Standing.MISSING for standing in change.standings}) > 1
        if change.questions or change.before != change.after or len(set(change.slip_days)) > 1 or is_other_standing:
            found.append(change)
    return sorted(found, key=lambda change: -abs((change.after or ZERO) - (change.before or ZERO)))


def points_so_far(grade: Grade) -> Fraction | None:
    """The final points or, until there are any, those earned so far less the penalty. Never for export."""
    if grade.points is not None:
        return grade.points
    points = [question.points for question in grade.questions if question.points is not None]
    return max(sum(points, -grade.penalty_due), ZERO) if points else None


def is_queued(grade: Grade) -> bool:
    """Whether it is held only because an upload has not been graded yet, which needs no decision."""
    attempt = grade.attempt
    return grade.status is Standing.HELD and attempt is not None and attempt.source == WEB and not attempt.scores


def remarks_on(topic: Topic, everyone: Iterable[GradeSummary]) -> Iterator[tuple[str, str]]:
    """The (student, remark) pairs on one topic."""
    return ((each.student, text) for each in everyone for about, text in each.remarks if about is topic)


def by_cause(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """From (student, cause) to each cause's students, the commonest cause first."""
    causes = defaultdict(list)
    for student, cause in pairs:
        causes[cause].append(student)
    return dict(sorted(causes.items(), key=lambda item: -len(item[1])))


def _summary(grade: Grade) -> GradeSummary:
    attempt, remarks = grade.attempt, {Topic.FLAG: grade.flags}
    if scores := attempt and attempt.scores:
        remarks |= {Topic.TIMEOUT: scores.timeouts, Topic.INCIDENT: scores.incidents, Topic.REPAIR: scores.repairs}
    return GradeSummary(
        grade.student,
        grade.status,
        points_so_far(grade),
        tuple(map(_question_summary, grade.questions)),
        attempt.id if attempt else None,
        attempt.submitted_at if attempt else None,
        bool(grade.late),
        grade.penalty_due,
        grade.override is not None,
        grade.time_unknown,
        is_queued(grade),
        grade.problem,
        tuple((topic, text) for topic, texts in remarks.items() for text in texts),
        grade.stale,
        grade.slip_days,
    )


def _question_summary(grade: QuestionGrade) -> QuestionSummary:
    marker = grade.mark.who if grade.mark else None
    return QuestionSummary(grade.name, grade.status, grade.points, grade.waits, marker, grade.override is not None)


def _points_by_question(grade: Grade | None) -> dict[str, Fraction]:
    return {q.name: q.points for q in grade.questions if q.points is not None} if grade else {}
