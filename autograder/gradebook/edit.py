"""Checked changes to one assignment's grades."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from autograder.course.model import Question
from autograder.errors import AutograderError, WrongCall
from autograder.gradebook.editing.rubrics import merged
from autograder.gradebook.model import Attempt, ChangeKind, Grade, Item, Points, QuestionGrade
from autograder.gradebook.policy import Extension, Policy
from autograder.gradebook.store.changes import Entry, InForce, value_of
from autograder.results import format_points

if TYPE_CHECKING:
    from autograder.gradebook.book import Gradebook


class Conflict(AutograderError):
    """Someone else changed the mark, or the student the answer, since the marker loaded it."""


class Edit:
    """From `Gradebook.edit`. None withdraws a decision. Each method says whether it changed anything."""

    def __init__(self, book: Gradebook, assignment: str, students: Sequence[str] | None) -> None:
        self._assignment = assignment
        self._standing = book.changes.in_force(assignment, students)
        self._attempts = book.attempts.of(assignment, students)
        self._loaded = set(book.students.all(students))
        self._values: dict[tuple[str | None, ChangeKind, str], Any] = {}
        self._grades: dict[str, Grade] = {}
        self.scheme = book.scheme(assignment)
        self.entries: list[Entry] = []

    def mark(
        self,
        student: str,
        question: str,
        points: Fraction | None = None,
        items: Iterable[int] = (),
        *,
        answer: str | None = None,
    ) -> bool:
        """Mark a written answer with rubric items, points, or both. With neither, the mark is withdrawn.

        `answer` is the digest of the answer that the marker saw.
        """
        seen, items = self.question(student, question), tuple(sorted(set(items)))
        if answer is not None and answer != seen.answer_digest:
            raise Conflict(f"The answer to {question} has changed in the meantime.")
        if points is None and not items:
            return self.record(student, ChangeKind.MARK, question, None)
        if not self.scheme.questions[question].manual:
            raise AutograderError(
                f"{question} is graded by tests.",
                "Change its points with `autograder override`.",
                browser="Change its points under “Override”.",
            )
        if unknown := set(items) - set(self.scheme.rubrics.get(question, ())):
            raise AutograderError(f"The rubric of {question} has no item {min(unknown)}.")
        if points is not None and not items:
            _check_range(points, seen.max_points, question, "Extra credit takes an instructor's override.")
        return self.record(
            student, ChangeKind.MARK, question, Points(points or Fraction(), items, seen.max_points, seen.answer_digest)
        )

    def override(self, student: str, points: Fraction | None, question: str = "", *, above_max: bool = False) -> bool:
        """Set a question's points or, with no question, the final points, to which no penalty applies."""
        if points is None:
            return self.record(student, ChangeKind.OVERRIDE, question, None)
        if question:
            seen = self.question(student, question)
            maximum, answer, machine = seen.max_points, seen.answer_digest, seen.machine_points
        else:
            attempt = self.grade(student).attempt
            maximum, answer, machine = self.scheme.max_points, attempt.digest if attempt else "", None
        if points < 0 or not above_max:
            _check_range(
                points,
                maximum,
                question or self._assignment,
                "For extra credit, use --above-max.",
                "For extra credit, tick “Allow more than the maximum” in an override.",
            )
        return self.record(student, ChangeKind.OVERRIDE, question, Points(points, (), maximum, answer, machine))

    def penalty(self, student: str, points: Fraction | None) -> bool:
        """Take off these points in place of the computed late penalty; 0 waives it."""
        if points is not None:
            _check_range(points, self.grade(student).max_points, self._assignment, "")
        return self.record(student, ChangeKind.PENALTY, "", points)

    def choose(self, student: str, number: int | None) -> bool:
        """Make the student's attempt of this number, from 1, count whatever the policy says."""
        theirs = self.attempts(student)
        if number is not None and not 1 <= number <= len(theirs):
            raise AutograderError(f"{student} has no attempt {number} at {self._assignment}: they made {len(theirs)}.")
        return self.record(student, ChangeKind.CHOICE, "", number and theirs[number - 1].id)

    def comment(self, student: str, text: str | None, question: str = "") -> bool:
        """For the student to read."""
        if text and question:
            self.question(student, question)
        return self.record(student, ChangeKind.COMMENT, question, text or None)

    def extend(self, student: str, extension: Extension | None) -> bool:
        return self.record(student, ChangeKind.EXTENSION, "", extension)

    def excuse(self, student: str, excused: bool = True) -> bool:
        return self.record(student, ChangeKind.EXCUSAL, "", excused or None)

    def set_policy(self, policy: Policy) -> bool:
        return self.record(None, ChangeKind.POLICY, "", None if policy == Policy() else policy)

    def read_rubrics(self, questions: Iterable[Question]) -> bool:
        """Take over the rubrics in solutions/."""
        rubrics = {q.name: merged(self.value(None, ChangeKind.RUBRIC, q.name) or (), q.rubric) for q in questions}
        return any([self._set_rubric(name, items) for name, items in rubrics.items() if items])  # noqa: C419

    def rubric_item(self, question: str, item: int | None, points: Fraction, text: str = "") -> int:
        """Change an item's points, and so every mark that used it, or add one where `item` is None. Returns its id."""
        items: dict[int, Item] = {old.id: old for old in self.value(None, ChangeKind.RUBRIC, question) or ()}
        if item is None:
            item = max(items, default=0) + 1
            items[item] = Item(item, text, points)
        elif item in items:
            items[item] = replace(items[item], points=points)
        else:
            raise AutograderError(f"The rubric of {question} has no item {item}.")
        self._set_rubric(question, tuple(items.values()))
        return item

    def attempts(self, student: str) -> list[Attempt]:
        return self._attempts.get(student, [])

    def grade(self, student: str) -> Grade:
        """As it was when the edit began."""
        if not self.scheme.is_graded:
            raise AutograderError(
                f"{self._assignment} has not been graded yet.",
                f"Run `autograder grade {self._assignment}`.",
                browser="Press “Grade” on its page.",
            )
        if student not in self._grades:
            self._grades[student] = self.scheme.grade(student, self.attempts(student), self._in_force(student))
        return self._grades[student]

    def question(self, student: str, name: str) -> QuestionGrade:
        for question in self.grade(student).questions:
            if question.name == name:
                return question
        raise AutograderError(
            f"{self._assignment} has no question {name!r}. It has: {', '.join(self.scheme.questions)}."
        )

    def value(self, student: str | None, kind: ChangeKind, question: str = "") -> Any:
        """What is in force, with this edit's changes."""
        return self._values.get((student, kind, question), value_of(self._in_force(student), kind, question))

    def author(self, student: str, kind: ChangeKind, question: str) -> str | None:
        change = self._in_force(student).get((kind, question))
        return change.who if change else None

    def record(self, student: str | None, kind: ChangeKind, question: str, value: Any) -> bool:
        """With no check of the value."""
        if self.value(student, kind, question) == value:
            return False
        self._values[student, kind, question] = value
        self.entries.append((student, kind, question, value))
        return True

    def _set_rubric(self, question: str, items: tuple[Item, ...]) -> bool:
        self.scheme.rubrics[question] = {item.id: item for item in items}
        return self.record(None, ChangeKind.RUBRIC, question, items)

    def _in_force(self, student: str | None) -> InForce:
        if student is not None and student not in self._loaded:
            raise AutograderError(f"The gradebook has no student {student!r} among those being edited.")
        return self._standing[student]


def _check_range(points: Fraction, maximum: Fraction, what: str, way_on: str, browser: str | None = None) -> None:
    if not 0 <= points <= maximum:
        cause = f"{format_points(points)} is not between 0 and {format_points(maximum)}, the maximum for {what}."
        raise WrongCall(cause) if points < 0 else AutograderError(cause, way_on, browser=browser)
