"""What lists and summaries show of a grade: small enough to keep for a whole class."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from enum import StrEnum
from fractions import Fraction
from functools import lru_cache

from msgspec import Struct

from autograder.gradebook.grades.final import ZERO, total
from autograder.gradebook.model import WEB, Grade, QuestionGrade, Standing
from autograder.results import Status


class Topic(StrEnum):
    FLAG = "To look at"
    TIMEOUT = "Time-outs"
    INCIDENT = "Incidents"
    REPAIR = "Repairs"


class QuestionSummary(Struct, frozen=True, gc=False):
    name: str
    status: Status
    points: Fraction | None
    waits: bool  # for a marker
    marker: str | None
    is_overridden: bool


class GradeSummary(Struct, frozen=True, gc=False):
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


def summaries(
    grades: Mapping[str, Grade], earlier: Mapping[str, GradeSummary] | None = None
) -> dict[str, GradeSummary]:
    """One that equals its `earlier` self takes no new memory."""
    known = earlier or {}
    return {s: known[s] if (brief := _brief(grade)) == known.get(s) else brief for s, grade in grades.items()}


def points_so_far(grade: Grade) -> Fraction | None:
    """The final points or, until there are any, those earned so far less the penalty. Never for export."""
    if grade.points is not None:
        return grade.points
    points = [question.points for question in grade.questions if question.points is not None]
    return max(total([*points, -grade.penalty_due]), ZERO) if points else None


def is_queued(grade: Grade) -> bool:
    """An upload is held until it is graded, but it needs nobody."""
    attempt = grade.attempt
    return grade.status is Standing.HELD and attempt is not None and attempt.source == WEB and not attempt.scores


def remarks_on(topic: Topic, everyone: Iterable[GradeSummary]) -> Iterator[tuple[str, str]]:
    """Each with its student first."""
    return ((brief.student, text) for brief in everyone for about, text in brief.remarks if about is topic)


def by_cause(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """From (student, cause) to each cause's students, the commonest cause first."""
    causes = defaultdict(list)
    for student, cause in pairs:
        causes[cause].append(student)
    return dict(sorted(causes.items(), key=lambda item: -len(item[1])))


def _brief(grade: Grade) -> GradeSummary:
    attempt, remarks = grade.attempt, {Topic.FLAG: grade.flags}
    if scores := attempt and attempt.scores:
        remarks |= {Topic.TIMEOUT: scores.timeouts, Topic.INCIDENT: scores.incidents, Topic.REPAIR: scores.repairs}
    return GradeSummary(
        grade.student,
        grade.status,
        points_so_far(grade),
        tuple(map(_question, grade.questions)),
        attempt.id if attempt else None,
        attempt.submitted_at if attempt else None,
        bool(grade.late),
        grade.penalty_due,
        grade.override is not None,
        grade.time_unknown,
        is_queued(grade),
        grade.problem,
        tuple((topic, text) for topic, texts in remarks.items() for text in texts),
    )


def _question(grade: QuestionGrade) -> QuestionSummary:
    ratio = None if grade.points is None else grade.points.as_integer_ratio()  # a fraction is slow to hash
    return _shared(grade.name, grade.status, ratio, grade.waits, grade.mark and grade.mark.who, bool(grade.override))


@lru_cache(maxsize=4096)  # a class's outcomes repeat
def _shared(
    name: str, status: Status, ratio: tuple[int, int] | None, waits: bool, marker: str | None, is_overridden: bool
) -> QuestionSummary:
    return QuestionSummary(name, status, Fraction(*ratio) if ratio else None, waits, marker, is_overridden)
