"""How hard each question was, how well it told students apart, and which checks look wrong."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from autograder.gradebook.model import Grade
from autograder.reports.groups import WRONG
from autograder.reports.statistics import Reversal, cronbach_alpha, rest_correlation, reversal
from autograder.results import Outline, QuestionResult, Status

MOST_UNSCORED = 0.1  # a question that lacks points for more of the class is left out, rather than those students


@dataclass(frozen=True)
class QuestionQuality:
    """How the class did on one question."""

    name: str
    max_points: Fraction
    difficulty: float  # the mean share of its points that students earned
    full_marks: int
    unanswered: int
    correlation: float | None  # with the rest of the score


@dataclass(frozen=True)
class DoubtfulCheck:
    """A check that nobody passes, or that stronger students fail more often than weaker ones."""

    question: str
    id: str
    description: str
    passed: int
    tried: int
    reversal: Reversal | None  # None where nobody passed


@dataclass(frozen=True)
class Quality:
    """The statistics of one assignment."""

    totals: list[float]  # before penalties, of the students who have points for every question here
    max_points: Fraction
    questions: list[QuestionQuality]
    left_out: list[str]  # questions
    alpha: float | None
    doubtful: list[DoubtfulCheck]


class Tally:
    """Collects points one student at a time, and then computes the statistics."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._students = 0
        self._points, self._unanswered = array("d"), array("b")  # a row for each student
        self._checks: dict[str, array[float]] = defaultdict(lambda: array("d"))  # rows of student, passed, points

    def add(self, grade: Grade, results: Iterable[QuestionResult]) -> None:
        if all(question.points is None for question in grade.questions):
            return
        for check in (check for result in results for check in result.checks):
            if check.status is Status.PASSED or check.status in WRONG:
                self._checks[check.id].extend((self._students, check.status is Status.PASSED, float(check.points or 0)))
        self._points.extend(np.nan if q.points is None else float(q.points) for q in grade.questions)
        self._unanswered.extend(q.status is Status.UNANSWERED for q in grade.questions)
        self._students += 1

    def quality(self) -> Quality:
        """Leaves out the questions that too many students lack points for, and then the students who still lack any."""
        outlines = self._outline.questions
        points = np.array(self._points, dtype=np.float64).reshape(self._students, len(outlines))
        counted = np.isnan(points).sum(axis=0) <= MOST_UNSCORED * len(points)
        complete = ~np.isnan(points[:, counted]).any(axis=1)
        scores = points[complete][:, counted]
        unanswered = np.array(self._unanswered, dtype=np.bool_).reshape(points.shape)[complete][:, counted].sum(axis=0)
        included = [question for question, is_counted in zip(outlines, counted, strict=True) if is_counted]
        questions = [
            QuestionQuality(
                question.name,
                question.max_points,
                float(column.mean() / float(question.max_points)),
                int((column >= float(question.max_points)).sum()),
                int(unanswered[number]),
                rest_correlation(scores, number),
            )
            for number, (question, column) in enumerate(zip(included, scores.T, strict=True))
            if question.max_points and len(column)
        ]
        return Quality(
            scores.sum(axis=1).tolist(),
            sum((question.max_points for question in included if not question.bonus), Fraction()),
            questions,
            [question.name for question in outlines if question not in included],
            cronbach_alpha(scores[:, [question.max_points > 0 for question in included]]) if included else None,
            list(self._doubtful(np.nansum(points[:, counted], axis=1))),
        )

    def _doubtful(self, totals: np.typing.NDArray[np.float64]) -> Iterator[DoubtfulCheck]:
        """Among those who answered: blank work fails every check, and would make each look sound."""
        for question in self._outline.questions:
            for check in question.checks:
                if tries := self._checks.get(check.id):
                    students, passed, earned = np.array(tries).reshape(-1, 3).T
                    found = reversal(passed > 0, totals[students.astype(int)] - earned)
                    if found or not passed.any():
                        yield DoubtfulCheck(
                            question.name, check.id, check.description, int(passed.sum()), len(passed), found
                        )
