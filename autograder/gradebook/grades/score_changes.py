"""How scores differ between two states of the gradebook."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

from msgspec import Struct

from autograder.gradebook.grades.summaries import GradeSummary
from autograder.gradebook.model import Standing


class ScoreChange(Struct, frozen=True):
    student: str
    before: Fraction | None  # see `points_so_far`
    after: Fraction | None
    questions: dict[str, tuple[Fraction | None, Fraction | None]]  # those that changed, before and after
    standings: tuple[Standing | None, Standing]  # before and after


def moves(before: Mapping[str, GradeSummary], after: Mapping[str, GradeSummary]) -> list[ScoreChange]:
    """The largest first."""
    found = []
    for student, brief in after.items():
        if (earlier := before.get(student)) != brief:
            old, new = _points_by_question(earlier), _points_by_question(brief)
            changed = {name: (old.get(name), new.get(name)) for name in old | new if old.get(name) != new.get(name)}
            standings = (earlier.status if earlier else None, brief.status)
            move = ScoreChange(student, earlier.points if earlier else None, brief.points, changed, standings)
            if changed or move.before != move.after:
                found.append(move)
    return sorted(found, key=lambda move: -abs(float(move.after or 0) - float(move.before or 0)))


def _points_by_question(brief: GradeSummary | None) -> dict[str, Fraction]:
    return {q.name: q.points for q in brief.questions if q.points is not None} if brief else {}
