"""An assignment as one student may see it. Nothing from the hidden tests gets in before publication."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction

from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Attempt, Grade
from autograder.gradebook.times import format_duration
from autograder.web.services.handing_in import preview_for
from autograder.web.services.site import site
from autograder.web.store import uploads
from autograder.web.store.stages import AssignmentStage, HandInWindow, first_published, slip_days_after


@dataclass
class AttemptRow:
    id: int
    time: datetime | None
    counts: bool  # where the best counts, that is not known before publication
    discounted: str  # why it cannot count
    is_unreadable: bool
    late: str
    cost: str


class StudentAssignment:
    def __init__(self, name: str, student: str, window: HandInWindow) -> None:
        book, terms = site().book, window.terms
        self.name, self.title, self.window, self.terms = name, site().assignment(name).source.title, window, terms
        is_published = window.stage is AssignmentStage.PUBLISHED
        grade = book.grade(name, student)
        counting = grade.attempt if is_published or terms.policy.count == "latest" else None
        self.attempts = [self._row(attempt, counting) for attempt in terms.attempts]
        self.grade = grade if is_published else None
        self.slip_days_left = slip_days_after(book, name, student) if is_published and grade.slip_days else None
        self.cost_now, self.warning = uploads.describe_cost(window.cost), uploads.replacement_warning(window)

    @property
    def standing(self) -> str:
        """One of "handed in", "unreadable", "discounted" and "nothing"."""
        usable = [row for row in self.attempts if not row.discounted]
        if not usable:
            return "discounted" if self.attempts else "nothing"
        counting = next((row for row in usable if row.counts), usable[-1])
        return "unreadable" if counting.is_unreadable else "handed in"

    def regraded(self) -> dict[str, tuple[Fraction, Fraction]]:
        """The questions to which the tests give other points than when the scores were published."""
        return _regraded(site().book, self.grade) if self.grade else {}

    def _row(self, attempt: Attempt, counting: Attempt | None) -> AttemptRow:
        cost = self.terms.cost(attempt.submitted_at) if attempt.submitted_at else None
        preview = preview_for(attempt)
        return AttemptRow(
            attempt.id,
            attempt.submitted_at,
            counts=counting is not None and counting.id == attempt.id,
            discounted=self.terms.discounted.get(attempt.id, ""),
            is_unreadable=bool(preview and preview.unreadable),
            late=format_duration(cost.late) if cost and cost.late else "",
            cost=uploads.describe_cost(cost) if cost else "",
        )


def _regraded(book: Gradebook, grade: Grade) -> dict[str, tuple[Fraction, Fraction]]:
    published = first_published(book, grade.assignment)
    if grade.attempt is None or published is None:
        return {}
    runs = {run.id for run in book.runs.all(grade.assignment) if run.at <= published and not run.undone}
    earlier = [scores for run, scores in book.runs.scores_over_time(grade.attempt.id) if run in runs]
    before = {row[0]: Fraction(row[2]) for scores in earlier[-1:] for row in scores.questions if row[2] is not None}
    tested = {q.name: q.points for q in grade.questions if q.points is not None and not (q.override or q.mark)}
    return {name: (before[name], points) for name, points in tested.items() if before.get(name, points) != points}
