"""What lists of a class say about grades, and how grades differ between two states of the gradebook."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from fractions import Fraction

from msgspec import Struct

from autograder.gradebook.grades.final import ZERO
from autograder.gradebook.model import WEB, Grade, Standing


class Topic(StrEnum):
    FLAG = "To look at"
    TIMEOUT = "Time-outs"
    INCIDENT = "Incidents"
    REPAIR = "Repairs"


class ScoreChange(Struct, frozen=True):
    student: str
    before: Fraction | None  # see `points_so_far`
    after: Fraction | None
    questions: dict[str, tuple[Fraction | None, Fraction | None]]  # those that changed, before and after
    standings: tuple[Standing | None, Standing | None]  # before and after; None outside the class
    assignment: str = ""
    slip_days: tuple[int, int] = (0, 0)  # spent on the assignment, before and after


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


def remarks_on(topic: Topic, everyone: Iterable[Grade]) -> Iterator[tuple[str, str]]:
    """The (student, remark) pairs on one topic."""
    return ((each.student, text) for each in everyone for text in _remarks(topic, each))


def by_cause(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """From (student, cause) to each cause's students, the commonest cause first."""
    causes = defaultdict(list)
    for student, cause in pairs:
        causes[cause].append(student)
    return dict(sorted(causes.items(), key=lambda item: -len(item[1])))


def _remarks(topic: Topic, grade: Grade) -> tuple[str, ...]:
    remarks = {Topic.FLAG: grade.flags}
    if scores := grade.attempt and grade.attempt.scores:
        remarks |= {Topic.TIMEOUT: scores.timeouts, Topic.INCIDENT: scores.incidents, Topic.REPAIR: scores.repairs}
    return remarks.get(topic, ())


def _points_by_question(grade: Grade | None) -> dict[str, Fraction]:
    return {q.name: q.points for q in grade.questions if q.points is not None} if grade else {}
