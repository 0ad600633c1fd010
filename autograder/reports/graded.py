"""One graded assignment, as the pages read it."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import tee
from pathlib import Path

from msgspec.structs import replace

from autograder.course import load_assignment
from autograder.course.model import Assignment, Files
from autograder.errors import UnclearSubmission
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Grade
from autograder.intake import read_work
from autograder.intake.model import Work
from autograder.results import QuestionResult, Result


class GradedClass:
    """The grades as they stand when it is made. Results and files are read a few at a time, when asked for."""

    def __init__(
        self,
        book: Gradebook,
        name: str,
        course: str | Path,
        only: Collection[str] | None = None,
        assignment: Assignment | None = None,
    ) -> None:
        self.book, self.name, self.course, self._loaded = book, name, Path(course), assignment
        with book.database.read():
            self.outline = book.outline(name)
            self.grades = book.grades(name, only)
            self.students = book.students.all(only)

    @cached_property
    def assignment(self) -> Assignment:
        return self._loaded or load_assignment(self.course, self.name)

    def results(self, students: Iterable[str]) -> Iterator[tuple[Grade, dict[str, QuestionResult]]]:
        """For each student, the questions whose result still stands behind their grade."""
        for grade, result in self.whole_results(students):
            yield grade, {question.name: question for question in result.questions}

    def whole_results(self, students: Iterable[str]) -> Iterator[tuple[Grade, Result]]:
        """Like `results`, with what concerns the submission as a whole."""
        grades, ahead = tee(self.grades[student] for student in students)
        stored = self.book.runs.results(g.attempt.result for g in ahead if g.attempt and g.attempt.result)
        for grade in grades:
            result = next(stored) if grade.attempt and grade.attempt.result else Result([])
            scored = {question.name for question in grade.questions if question.machine_points is not None}
            yield grade, replace(result, questions=[each for each in result.questions if each.name in scored])

    def files(self, students: Iterable[str]) -> Iterator[Files | None]:
        """For each student, the attempt that counts, or None where there is none that could be taken in."""
        attempts, ahead = tee(self.grades[student].attempt for student in students)
        stored = self.book.attempts.submissions(attempt.digest for attempt in ahead if attempt)
        for attempt in attempts:
            submission = next(stored)[1] if attempt else None
            yield submission.files if submission and not submission.problem else None

    def read(self, files: Files | None) -> Work | None:
        try:
            return None if files is None else read_work(self.assignment, files)
        except UnclearSubmission:
            return None
