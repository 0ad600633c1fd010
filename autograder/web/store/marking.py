"""Marking one question across the class, by several people at once."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from fractions import Fraction

from msgspec import Struct
from sqlalchemy import select

from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.edit import Conflict
from autograder.gradebook.model import Attempt, Grade, QuestionGrade, Standing
from autograder.gradebook.store.schema import answer_numbers, attempts, claims
from autograder.gradebook.times import now
from autograder.results import Status, format_points

CLAIM_LASTS = timedelta(minutes=15)
NOT_MARKABLE = "This answer cannot be marked now: its student is excused, or their newest work is not graded yet."


class Answer(Struct, frozen=True):
    student: str
    attempt: Attempt  # its id stands for the student, where names are hidden
    grade: QuestionGrade

    @property
    def is_blank(self) -> bool:
        return self.grade.status is Status.UNANSWERED

    @property
    def version(self) -> str:
        """Of the mark and comment. Hand it to `save_mark`, which then overwrites nothing that the marker never saw."""
        mark = self.grade.mark.id if self.grade.mark else 0
        return hashlib.sha256(f"{mark} {self.grade.comment}".encode()).hexdigest()[:16]


class MarkingProgress(Struct, frozen=True):
    """Of one question. Blank answers need no marking."""

    question: str
    written: int
    blank: int
    left: int

    @property
    def done(self) -> int:
        return self.written - self.left


class EnteredMark(Struct, frozen=True):
    points: Fraction | None  # on top of the items'
    items: list[int]
    comment: str


def answer_in(grade: Grade, question: str) -> Answer | None:
    """None unless the student has work that counts, is graded, and can be marked."""
    for each in grade.questions:
        if each.name == question and grade.attempt and (each.points is not None or each.status is Status.UNMARKED):
            return Answer(grade.student, grade.attempt, each)
    return None


def answers_in(grades: Mapping[str, Grade], question: str) -> list[Answer]:
    """A team has one answer."""
    own = (grade for student, grade in grades.items() if not grade.team or representative(grades, student) == student)
    return [answer for grade in own if (answer := answer_in(grade, question))]


def representative(grades: Mapping[str, Grade], author: str) -> str:
    """The member who stands for a team in marking, or a lone student. `author` can also be a team's name."""
    if author in grades:
        team = grades[author].team
    else:
        team = next((grade.team for grade in grades.values() if grade.team and grade.team.name == author), None)
    members = [member for member in team.members if member in grades] if team else []
    return next((member for member in members if grades[member].status is not Standing.EXCUSED), author)


def progress_of(question: str, answers: Sequence[Answer]) -> MarkingProgress:
    blank = sum(answer.is_blank and not answer.grade.waits for answer in answers)
    return MarkingProgress(question, len(answers) - blank, blank, sum(answer.grade.waits for answer in answers))


def progress_by_question(book: Gradebook, name: str, grades: Mapping[str, Grade]) -> list[MarkingProgress]:
    written = [question.name for question in book.scheme(name).outline.questions if question.manual]
    return [progress_of(question, answers_in(grades, question)) for question in written]


class MarkingQueue:
    """One question's answers, in the order of their numbers.

    An answer keeps its number for good. New answers get the next numbers, shuffled, so a number hints at no name.
    """

    def __init__(self, book: Gradebook, name: str, question: str, grades: Mapping[str, Grade]) -> None:
        self.book, self.name, self.question = book, name, question
        answers = answers_in(grades, question)
        self.numbers = self._number([answer.student for answer in answers])
        self.answers = sorted(answers, key=lambda answer: self.numbers[answer.student])
        self.progress = progress_of(question, answers)

    def claim_next(self, marker: str, after: str | None = None) -> Answer | None:
        """The next answer that waits after this student's, going round once."""
        start = self.numbers.get(after or "", 0)
        waiting = [answer.student for answer in self.answers if answer.grade.waits]
        waiting.sort(key=lambda student: self.numbers[student] <= start)
        return claim(self.book, self.name, self.question, waiting, marker)

    def marked_before(self, answer: Answer, marker: str) -> Answer | None:
        """The answer that the marker saved before this one or, if they have not marked this one, their last."""
        saved = {each.student: mark for each in self.answers if (mark := each.grade.mark) and mark.who == marker}
        own = saved.get(answer.student)
        earlier = [each for each in self.answers if each.student in saved]
        earlier = [each for each in earlier if not own or saved[each.student].at < own.at]
        return max(earlier, key=lambda each: saved[each.student].at, default=None)

    def identical_to(self, answer: Answer) -> list[Answer]:
        """The other answers that are the same as this one, and are unmarked or share its mark."""
        return [other for other in self.answers if other.student != answer.student and _is_twin(other, answer)]

    def _number(self, students: list[str]) -> dict[str, int]:
        key = {"assignment": self.name, "question": self.question}
        query = select(answer_numbers.c.student, answer_numbers.c.number).filter_by(**key)
        with self.book.database.read() as connection:
            numbers = {row.student: row.number for row in connection.execute(query)}
        if numbers.keys() >= set(students):
            return numbers
        with self.book.database.write() as connection:
            numbers = {row.student: row.number for row in connection.execute(query)}
            new = sorted(set(students) - numbers.keys(), key=lambda student: _shuffled(self.question, student))
            given = {student: number for number, student in enumerate(new, max(numbers.values(), default=0) + 1)}
            if given:
                rows = [{**key, "student": student, "number": number} for student, number in given.items()]
                connection.execute(answer_numbers.insert(), rows)
        return numbers | given


def _shuffled(question: str, student: str) -> bytes:
    return hashlib.sha256(f"{question} {student}".encode()).digest()


def _is_twin(other: Answer, answer: Answer) -> bool:
    """Whether a mark for `answer` may be copied to `other`. It never replaces a different mark, or an override."""
    theirs, ours = other.grade, answer.grade
    if theirs.answer_digest != ours.answer_digest or theirs.override or answer.is_blank:
        return False
    if theirs.mark is None:
        return theirs.waits
    return ours.mark is not None and (theirs.mark.value, theirs.comment) == (ours.mark.value, ours.comment)


def author_of(book: Gradebook, name: str, attempt: int) -> str | None:
    query = select(attempts.c.student).where(attempts.c.assignment == name, attempts.c.id == attempt)
    with book.database.read() as connection:
        student: str | None = connection.scalar(query)
    return student


def claimed(book: Gradebook, name: str, question: str) -> dict[str, str]:
    """Who is marking each student's answer."""
    query = select(claims.c.student, claims.c.marker).filter_by(assignment=name, question=question)
    with book.database.read() as connection:
        return {row.student: row.marker for row in connection.execute(query.where(claims.c.until > now()))}


def claim(book: Gradebook, name: str, question: str, students: Iterable[str], marker: str) -> Answer | None:
    """Give the marker the first of these answers that still waits and is nobody else's, in place of their last."""
    key = {"assignment": name, "question": question, "marker": marker}
    with book.database.write() as connection:
        connection.execute(claims.delete().filter_by(**key))
        taken = claimed(book, name, question)
        for student in students:
            answer = None if student in taken else answer_in(book.grade(name, student), question)
            if answer and answer.grade.waits:
                row = {**key, "student": student, "until": now() + CLAIM_LASTS}
                connection.execute(claims.insert().prefix_with("OR REPLACE"), row)
                return answer
    return None


def release_claims(book: Gradebook, marker: str) -> None:
    with book.database.write() as connection:
        connection.execute(claims.delete().filter_by(marker=marker))


def save_mark(
    book: Gradebook,
    name: str,
    question: str,
    student: str,
    entered: EnteredMark,
    *,
    version: str,
    digest: str,
    marker: str,
    also: Sequence[str] = (),
) -> list[str]:
    """Save a mark, and return the students whose marks it changed.

    `version` and `digest` are those of the mark and of the answer that the marker saw. The mark also goes to those
    students in `also` whose answers are still identical to this one.
    """
    with book.database.write() as connection, book.edit(name, [student, *also], who=marker) as edit:
        answer = answer_in(edit.grade(student), question)
        if answer is None:
            raise Conflict(NOT_MARKABLE)
        _check(
            entered,
            answer.grade.max_points,
            {i: item.points for i, item in edit.scheme.rubrics.get(question, {}).items()},
        )
        if answer.version != version and not _is_saved(entered, answer, marker):
            raise Conflict(_lost_race(answer, marker))
        others = (answer_in(edit.grade(other), question) for other in also)
        changed = []
        for each in [student, *(other.student for other in others if other and _is_twin(other, answer))]:
            marked = edit.mark(each, question, entered.points, entered.items, answer=digest)
            if edit.comment(each, entered.comment, question) or marked:
                changed.append(each)
            connection.execute(claims.delete().filter_by(assignment=name, question=question, student=each))
    return changed


def _check(entered: EnteredMark, maximum: Fraction, rubric: Mapping[int, Fraction]) -> None:
    """A total is kept between 0 and the maximum, which must not hide a slip in the typed points."""
    if entered.points is None and not entered.items:
        raise AutograderError("Tick a rubric item or enter points. To give none, enter 0.")
    if entered.points and entered.items:
        total = entered.points + sum(rubric.get(item, 0) for item in entered.items)
        if (total > maximum and entered.points > 0) or (total < 0 and entered.points < 0):
            raise AutograderError(
                f"The ticked items and {format_points(entered.points)} other points make {format_points(total)}, "
                f"which is not between 0 and {format_points(maximum)}."
            )


def _is_saved(entered: EnteredMark, answer: Answer, marker: str) -> bool:
    """Whether this marker has saved just this already, as from another tab."""
    mark = answer.grade.mark
    if mark is None or mark.who != marker:
        return False
    saved = (mark.value.points, set(mark.value.items), answer.grade.comment)
    return saved == (entered.points or 0, set(entered.items), entered.comment)


def _lost_race(answer: Answer, marker: str) -> str:
    grade = answer.grade
    if grade.mark is None:
        return "Not saved: the mark or comment changed after this page was opened. Save again to replace it."
    who = "you marked this answer in another tab" if grade.mark.who == marker else f"{grade.mark.who} got to it first"
    comment = f", with the comment “{grade.comment}”" if grade.comment else ""
    return (
        f"Not saved: {who}. The saved mark is {format_points(grade.points)} of {format_points(grade.max_points)}"
        f"{comment}. Save again to replace it, or skip."
    )
