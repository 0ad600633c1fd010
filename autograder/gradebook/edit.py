"""Checked changes to one assignment's grades."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime
from fractions import Fraction
from typing import Any

from msgspec.structs import replace

from autograder.course.model import Question
from autograder.errors import AutograderError, WrongCall
from autograder.gradebook.grades.final import Scheme, settled
from autograder.gradebook.grades.records import StudentRecord, is_shared
from autograder.gradebook.model import Attempt, Change, ChangeKind, Grade, Hold, Item, Points, QuestionGrade, Settlement
from autograder.gradebook.policy import Extension, Policy
from autograder.gradebook.rubrics import merged
from autograder.gradebook.store.changes import Entry, InForce
from autograder.results import format_points


class Conflict(AutograderError):
    """Someone else changed the mark, or the student the answer, since the marker loaded it."""


class Edit:
    """Changes that `Gradebook.edit` stores together when its block ends.

    A value of None withdraws a decision. Each method returns whether it changed anything. A mark, or any other
    decision about the work, holds for the student's whole team.
    """

    def __init__(self, scheme: Scheme, records: Mapping[str, StudentRecord], for_the_class: InForce) -> None:
        self.scheme = scheme
        self.entries: list[Entry] = []
        self._assignment = scheme.assignment
        self._records, self._for_the_class = records, for_the_class
        self._values: dict[tuple[str | None, ChangeKind, str], Any] = {}
        self._grades: dict[str, Grade] = {}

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
        elif points is not None and abs(points) > seen.max_points:  # such as 25 typed for 0.25
            raise AutograderError(
                f"{format_points(points)} on top of the rubric items is more than the whole of {question}, "
                f"which is worth {format_points(seen.max_points)}."
            )
        return self.record(
            student, ChangeKind.MARK, question, Points(points or Fraction(), items, seen.max_points, seen.answer_digest)
        )

    def override(
        self,
        student: str,
        points: Fraction | None,
        question: str = "",
        *,
        above_max: bool = False,
        this_work_only: bool = False,
    ) -> bool:
        """Set a question's points or, with no question, the final points, to which no penalty applies.

        Withdrawing an override also withdraws a comment that was given with it. With `this_work_only`, the override
        lapses once other work counts.
        """
        if points is None:
            self._withdraw_comment_of_override(student, question)
            return self.record(student, ChangeKind.OVERRIDE, question, None)
        attempt = self.grade(student).attempt
        work = attempt.digest if attempt else ""
        if question:
            seen = self.question(student, question)
            maximum, answer, machine = seen.max_points, seen.answer_digest, seen.machine_points
        else:
            maximum, answer, machine = self.scheme.max_points, work, None
        if points < 0 or not above_max:
            _check_range(
                points,
                maximum,
                question or self._assignment,
                "For extra credit, use --above-max.",
                "For extra credit, tick “Allow more than the maximum” in an override.",
            )
        given = Points(points, (), maximum, answer, machine, work if this_work_only else None)
        return self.record(student, ChangeKind.OVERRIDE, question, given)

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

    def confirm(self, student: str) -> None:
        """Give again, for the present work, each decision in `Grade.unconfirmed`."""
        for change in self.grade(student).unconfirmed:
            if change.kind is ChangeKind.OVERRIDE:
                self.override(student, change.value.points, change.question, above_max=True)
            else:
                self.record(student, change.kind, "", change.value)

    def comment(self, student: str, text: str | None, question: str = "") -> bool:
        """Leave a comment for the student to read."""
        if text and question:
            self.question(student, question)
        return self.record(student, ChangeKind.COMMENT, question, text or None)

    def extend(self, student: str, extension: Extension | None) -> bool:
        return self.record(student, ChangeKind.EXTENSION, "", extension)

    def set_lms_due(self, student: str, due: datetime | None) -> bool:
        """Note the student's own due date in the LMS. It applies where it is later than their deadline here."""
        return self.record(student, ChangeKind.LMS_DUE, "", due)

    def settle(self, student: str, holds: Iterable[Hold]) -> bool:
        """Let these holds on the attempt that counts stand as failed checks."""
        attempt = self.grade(student).attempt
        if attempt is None:
            raise AutograderError(f"{student} has handed in nothing that counts for {self._assignment}.")
        both = tuple(dict.fromkeys([*settled(attempt, self._record(student)), *holds]))
        others = [each for each in self.value(student, ChangeKind.SETTLEMENT) or () if each.work != attempt.digest]
        return self.record(student, ChangeKind.SETTLEMENT, "", (*others, Settlement(attempt.digest, both)))

    def excuse(self, student: str, excused: bool = True) -> bool:
        return self.record(student, ChangeKind.EXCUSAL, "", excused or None)

    def set_policy(self, policy: Policy) -> bool:
        return self.record(None, ChangeKind.POLICY, "", None if policy == Policy() else policy)

    def read_rubrics(self, questions: Iterable[Question]) -> bool:
        """Take over the rubrics in solutions/."""
        rubrics = {q.name: merged(self.value(None, ChangeKind.RUBRIC, q.name) or (), q.rubric) for q in questions}
        return any([self._set_rubric(name, items) for name, items in rubrics.items() if items])  # noqa: C419

    def rubric_item(self, question: str, item: int | None, points: Fraction, text: str = "") -> int:
        """Add an item, where `item` is None, or change one's points and any `text`. Returns the item's id.

        Every mark that used the item follows its points.
        """
        items = self._rubric(question, item)
        if item is None:
            item = max(items, default=0) + 1
            items[item] = Item(item, text, points)
        else:
            old = items[item]
            items[item] = replace(old, points=points)
            if text and text != old.text:
                items[item] = replace(items[item], text=text, filed_text=old.filed_text or old.text)
        self._set_rubric(question, tuple(items.values()))
        return item

    def remove_rubric_item(self, question: str, item: int) -> bool:
        """Stop offering an item, and take its points out of every mark that used it."""
        items = self._rubric(question, item)
        items[item] = replace(items[item], points=Fraction(), retired=True, removed=True)
        return self._set_rubric(question, tuple(items.values()))

    def attempts(self, student: str) -> list[Attempt]:
        return self._record(student).attempts

    def grade(self, student: str) -> Grade:
        """The student's grade as it was when the edit began."""
        if not self.scheme.is_graded:
            raise AutograderError(
                f"{self._assignment} has not been graded yet.",
                f"Run `autograder grade {self._assignment}`.",
                browser="Press “Grade” on its page.",
            )
        if student not in self._grades:
            self._grades[student] = self.scheme.grade(self._record(student))
        return self._grades[student]

    def question(self, student: str, name: str) -> QuestionGrade:
        for question in self.grade(student).questions:
            if question.name == name:
                return question
        raise AutograderError(
            f"{self._assignment} has no question {name!r}. It has: {', '.join(self.scheme.questions)}."
        )

    def decision(self, student: str | None, kind: ChangeKind, question: str = "") -> Change | None:
        """What was in force when the edit began. A `student` of None is the whole class."""
        return (self._for_the_class if student is None else self._record(student).decisions).get((kind, question))

    def value(self, student: str | None, kind: ChangeKind, question: str = "") -> Any:
        """The value in force, with this edit's changes."""
        stored = self.decision(student, kind, question)
        return self._values.get((student, kind, question), stored and stored.value)

    def record(self, student: str | None, kind: ChangeKind, question: str, value: Any) -> bool:
        """Set a value without checking it."""
        if self.value(student, kind, question) == value and not self._confirms(student, kind, question):
            return False
        team = self._record(student).team if student is not None and is_shared(kind, question) else None
        for member in team.members if team else [student]:
            self._values[member, kind, question] = value
        self.entries.append((student, kind, question, value))
        return True

    def _confirms(self, student: str | None, kind: ChangeKind, question: str) -> bool:
        """Whether repeating this decision is news, because other work has come since it was made."""
        if student is None or kind not in (ChangeKind.CHOICE, ChangeKind.PENALTY) or not self.scheme.is_graded:
            return False
        is_untouched = (student, kind, question) not in self._values
        return is_untouched and self.decision(student, kind) in self.grade(student).unconfirmed

    def _withdraw_comment_of_override(self, student: str, question: str) -> None:
        """Go back to the last comment that did not come with an override, such as the marker's."""
        log = [change for change in self._record(student).log if change.question == question]
        overridden_at = {change.at for change in log if change.kind is ChangeKind.OVERRIDE and change.value}
        comments = [change for change in log if change.kind is ChangeKind.COMMENT]
        if comments and self.value(student, ChangeKind.COMMENT, question) == comments[-1].value:
            own = [comment.value for comment in comments if comment.at not in overridden_at]
            self.record(student, ChangeKind.COMMENT, question, own[-1] if own else None)

    def _rubric(self, question: str, needed: int | None) -> dict[int, Item]:
        items = {item.id: item for item in self.value(None, ChangeKind.RUBRIC, question) or ()}
        if needed is not None and needed not in items:
            raise AutograderError(f"The rubric of {question} has no item {needed}.")
        return items

    def _set_rubric(self, question: str, items: tuple[Item, ...]) -> bool:
        self.scheme.rubrics[question] = {item.id: item for item in items}
        return self.record(None, ChangeKind.RUBRIC, question, items)

    def _record(self, student: str) -> StudentRecord:
        if student not in self._records:
            raise AutograderError(f"The gradebook has no student {student!r} among those being edited.")
        return self._records[student]


def _check_range(points: Fraction, maximum: Fraction, what: str, way_on: str, browser: str | None = None) -> None:
    if not 0 <= points <= maximum:
        cause = f"{format_points(points)} is not between 0 and {format_points(maximum)}, the maximum for {what}."
        raise WrongCall(cause) if points < 0 else AutograderError(cause, way_on, browser=browser)
