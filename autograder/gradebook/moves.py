"""How scores differ between two states of the gradebook."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

from msgspec import Struct

from autograder.gradebook.final import ZERO, total
from autograder.gradebook.model import Grade, Standing


class Move(Struct, frozen=True):
    student: str
    before: Fraction | None  # see `points_so_far`
    after: Fraction | None
    questions: dict[str, tuple[Fraction | None, Fraction | None]]  # those that changed, before and after
    standings: tuple[Standing | None, Standing]  # before and after


def points_so_far(grade: Grade) -> Fraction | None:
    """The final points or, until there are any, those earned so far less the penalty. Never for export."""
    if grade.points is not None:
        return grade.points
    points = [question.points for question in grade.questions if question.points is not None]
    return max(total([*points, -grade.penalty_due]), ZERO) if points else None


def moves(before: Mapping[str, Grade], after: Mapping[str, Grade]) -> list[Move]:
    """The largest first."""
    found = []
    for student, grade in after.items():
        earlier = before.get(student)
        old, new = _points_by_question(earlier), _points_by_question(grade)
        if earlier is None or (old, earlier.points, earlier.penalty_due) != (new, grade.points, grade.penalty_due):
            pairs = {name: (old.get(name), new.get(name)) for name in old | new}
            changed = {name: (a, b) for name, (a, b) in pairs.items() if a is None or b is None or a != b}
            standings = (earlier.status if earlier else None, grade.status)
            move = Move(student, points_so_far(earlier) if earlier else None, points_so_far(grade), changed, standings)
            if changed or move.before != move.after:
                found.append(move)
    return sorted(found, key=lambda move: -abs(float(move.after or 0) - float(move.before or 0)))


def _points_by_question(grade: Grade | None) -> dict[str, Fraction]:
    return {q.name: q.points for q in grade.questions if q.points is not None} if grade else {}
