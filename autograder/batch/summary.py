"""What a run of `grade` found."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from autograder.gradebook.grades.score_changes import ScoreChange
from autograder.gradebook.grades.summaries import GradeSummary
from autograder.gradebook.model import Grade, Standing
from autograder.results import Outline


class Summary(Struct):
    outline: Outline
    grades: Mapping[str, Grade]  # of the class, or of the students asked for
    briefs: dict[str, GradeSummary]  # of the same grades
    graded: int  # distinct submissions that were run; the others' results were reused
    moves: list[ScoreChange]
    unmatched: list[str]  # work that belongs to nobody yet, each with the way on
    problems: list[str]  # anything else that would make grades wrong
    notes: list[str]
    gradebook: Path | None  # None after a dry run

    def having(self, *standings: Standing) -> list[GradeSummary]:
        return [brief for brief in self.briefs.values() if brief.status in standings]

    @property
    def needs_instructor(self) -> bool:
        return bool(self.unmatched or self.problems or self.having(Standing.GRADER_ERROR, Standing.HELD))

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(found)} {standing}" for standing in Standing if (found := self.having(standing)))
        return f"<Summary of {self.outline.assignment}: {counts or 'no students'}>"
