"""How far one assignment has got, and what in it needs the instructor."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from autograder.gradebook.book import Gradebook
from autograder.gradebook.marking import Answer, answers_to
from autograder.gradebook.model import Grade, Standing
from autograder.gradebook.moves import points_so_far
from autograder.gradebook.regrades import regrades_of
from autograder.gradebook.stages import stage_of
from autograder.gradebook.uploads import SOURCE


@dataclass
class Progress:
    """Of marking one question. Blank answers need no marking."""

    question: str
    answers: list[Answer]

    def __post_init__(self) -> None:
        self.written = [answer for answer in self.answers if not answer.is_blank]
        self.left = sum(answer.waits for answer in self.written)
        self.done = len(self.written) - self.left


@dataclass
class Finding:
    title: str
    urgent: bool  # it keeps students from their grade, or from a reply
    causes: dict[str, list[str]]  # each with its students

    @property
    def count(self) -> int:
        return len({student for students in self.causes.values() for student in students})


class Overview:
    def __init__(self, book: Gradebook, name: str) -> None:
        with book.database.read():
            self.stage, self.scheme, self.grades = stage_of(book, name), book.scheme(name), book.grades(name)
            self.regrades = [regrade for regrade in regrades_of(book, name) if not regrade.answered_at]
        self.handed_in = [grade for grade in self.grades.values() if grade.attempt]
        self.queued = {grade.student for grade in self.handed_in if is_queued(grade)}
        manual = [question.name for question in self.scheme.outline.questions if question.manual]
        self.marking = [Progress(question, answers_to(self.grades, question)) for question in manual]
        self.to_mark = sum(progress.left for progress in self.marking)

    def having(self, *standings: Standing) -> list[Grade]:
        return [g for g in self.grades.values() if g.status in standings and g.student not in self.queued]

    @property
    def scores(self) -> list[float]:
        found = map(points_so_far, self.having(Standing.GRADED, Standing.UNMARKED))
        return [float(points) for points in found if points is not None]

    @property
    def findings(self) -> list[Finding]:
        scored = [(g.student, g.attempt.scores) for g in self.handed_in if g.attempt and g.attempt.scores]
        flags = [(grade.student, flag) for grade in self.grades.values() for flag in grade.flags]
        found = [
            _finding("Held", ((g.student, g.problem) for g in self.having(Standing.HELD)), True),
            _finding("Grader errors", ((g.student, g.problem) for g in self.having(Standing.GRADER_ERROR)), True),
            _finding("Regrade requests", ((r.student, f"{r.question}: {r.reason}") for r in self.regrades), True),
            _finding("To look at", flags),
            _finding("Time-outs", ((student, check) for student, scores in scored for check in scores.timeouts)),
            _finding("Incidents", ((student, text) for student, scores in scored for text in scores.incidents)),
            _finding("Repairs", ((student, text) for student, scores in scored for text in scores.repairs)),
        ]
        return [finding for finding in found if finding.causes]


def is_queued(grade: Grade) -> bool:
    """The gradebook calls an upload held until it is graded, but it needs nobody."""
    attempt = grade.attempt
    return grade.status is Standing.HELD and attempt is not None and attempt.source == SOURCE and not attempt.scores


def _finding(title: str, pairs: Iterable[tuple[str, str]], urgent: bool = False) -> Finding:
    causes = defaultdict(list)
    for student, cause in pairs:
        causes[cause].append(student)
    return Finding(title, urgent, dict(sorted(causes.items(), key=lambda item: -len(item[1]))))
