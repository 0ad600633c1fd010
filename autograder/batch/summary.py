"""What a run of `grade` found."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from msgspec import Struct

from autograder.batch.review import HoldGroup
from autograder.gradebook.grades.summaries import ScoreChange
from autograder.gradebook.model import Grade, Standing
from autograder.gradebook.plans import Plan
from autograder.results import Outline


class Summary(Struct):
    outline: Outline
    grades: dict[str, Grade]  # of the class, or of the students asked for
    graded: int  # distinct submissions that were run; the others' results were reused
    moves: list[ScoreChange]
    unmatched: list[str]  # work that belongs to nobody yet, each with the way on
    problems: list[str]  # anything else that would make grades wrong
    notes: list[str]
    gradebook: Path | None  # None if nothing was stored
    differences: list[HoldGroup] | None = None  # that the cross-check found; None if none was asked for
    plan: Plan[Any] | None = None  # where it waits to be applied
    change: int | None = None  # its number, for `undo`

    def having(self, *standings: Standing) -> list[Grade]:
        return [grade for grade in self.grades.values() if grade.status in standings]

    @property
    def needs_instructor(self) -> bool:
        held = self.having(Standing.GRADER_ERROR, Standing.HELD)
        return bool(self.unmatched or self.problems or self.differences or held)

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(found)} {standing}" for standing in Standing if (found := self.having(standing)))
        return f"<Summary of {self.outline.assignment}: {counts or 'no students'}>"
