"""A class's grades in brief, for a server: each look computes again only those whose records have changed."""

from __future__ import annotations

import hashlib
import threading
from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from msgspec import Struct
from sqlalchemy import func, select

from autograder.gradebook.book import Gradebook
from autograder.gradebook.grades.summaries import GradeSummary, QuestionSummary, summaries
from autograder.gradebook.store.schema import attempts, changes, gradings
from autograder.results import Status

# A grade moves only with the outline in force, or with a new row in one of these tables.
_LOGS = {changes: changes, attempts: attempts, gradings: gradings.join(attempts)}
_ENDS = select(*(select(func.coalesce(func.max(log.c.id), 0)).scalar_subquery() for log in _LOGS))


class Progress(Struct, frozen=True):
    """Of marking one question. Blank answers need no marking."""

    question: str
    written: int
    blank: int
    left: int

    @property
    def done(self) -> int:
        return self.written - self.left


class MarkingQueue:
    """One question's answers, in an order that stays the same, says nothing of names, and is this question's own."""

    def __init__(self, question: str) -> None:
        self.question = question
        self.answers: dict[str, QuestionSummary] = {}
        self.order: list[str] = []
        self.waiting: list[str] = []
        self.statuses = Counter[Status]()

    def key(self, student: str) -> bytes:
        return hashlib.sha256(f"{self.question} {student}".encode()).digest()

    def update(self, news: dict[str, GradeSummary]) -> None:
        is_few = len(news) * 20 < len(self.answers)  # beyond which sorting afresh is quicker
        for student, brief in news.items():
            old, new = self.answers.pop(student, None), next(q for q in brief.questions if q.name == self.question)
            if brief.attempt and (new.points is not None or new.status is Status.UNMARKED):
                self.answers[student] = new
                self.statuses[new.status] += 1
            if old:
                self.statuses[old.status] -= 1
            if is_few:
                self._move(self.order, student, bool(old), student in self.answers)
                self._move(self.waiting, student, bool(old and old.waits), student in self.answers and new.waits)
        if not is_few:
            self.order = sorted(self.answers, key=self.key)
            self.waiting = [student for student in self.order if self.answers[student].waits]

    def progress(self) -> Progress:
        blank = self.statuses[Status.UNANSWERED]
        return Progress(self.question, len(self.order) - blank, blank, len(self.waiting))

    def _move(self, line: list[str], student: str, was_in: bool, is_in: bool) -> None:
        if is_in and not was_in:
            insort(line, student, key=self.key)
        elif was_in and not is_in:
            del line[bisect_left(line, self.key(student), key=self.key)]


class GradeCache:
    """Any thread may ask, outside a transaction. It sees what other processes write, and stores nothing."""

    def __init__(self, book: Gradebook, name: str) -> None:
        self.book, self.name = book, name
        self._lock = threading.Lock()
        self._seen: tuple[int | None, tuple[int, ...]] | None = None  # the outline, and each log's last id
        self._briefs: dict[str, GradeSummary] = {}
        self._piles: dict[str, MarkingQueue] = {}

    def summaries(self) -> dict[str, GradeSummary]:
        """Of those whom `Gradebook.grades` lists."""
        with self._current():
            students = self.book.class_of(self.name)
            if joined := [student for student in students if student not in self._briefs]:
                self._compute(joined)
            return {student: self._briefs[student] for student in students}

    def progress(self) -> dict[str, Progress]:
        """Of each written question."""
        with self._current():
            return {question: pile.progress() for question, pile in self._piles.items()}

    def answers(self, question: str) -> list[tuple[GradeSummary, QuestionSummary]]:
        with self._pile(question) as pile:
            return [(self._briefs[student], pile.answers[student]) for student in pile.order]

    def number(self, question: str, student: str) -> int:
        """Of their answer among `answers`, from 1."""
        with self._pile(question) as pile:
            return bisect_left(pile.order, pile.key(student), key=pile.key) + 1

    def waiting(self, question: str, after: str | None) -> list[str]:
        """The students whose answers wait for a marker, going round once from this one's."""
        with self._pile(question) as pile:
            start = 0 if after is None else bisect_right(pile.waiting, pile.key(after), key=pile.key)
            return pile.waiting[start:] + pile.waiting[:start]

    @contextmanager
    def _pile(self, question: str) -> Iterator[MarkingQueue]:
        with self._current():
            yield self._piles.get(question) or MarkingQueue(question)

    @contextmanager
    def _current(self) -> Iterator[None]:
        with self._lock, self.book.database.read() as connection:
            run, ends = self.book.runs.current(self.name), tuple(connection.execute(_ENDS).one())
            now = run.outline if run else None, ends
            if now != self._seen:
                seen, self._seen = self._seen, None  # so that a failure half way costs only a fresh start
                touched = self._touched(seen[1]) if seen and seen[0] == now[0] else None
                if touched is None:
                    questions = self.book.scheme(self.name).outline.questions
                    self._briefs, self._piles = {}, {q.name: MarkingQueue(q.name) for q in questions if q.manual}
                self._compute(touched)
                self._seen = now
            yield

    def _touched(self, ends: tuple[int, ...]) -> set[str] | None:
        """None for everybody: after a change for the whole class, or a merge, which belongs to no assignment."""
        touched = set()
        with self.book.database.read() as connection:
            for (log, source), end in zip(_LOGS.items(), ends, strict=True):
                owner = changes if log is changes else attempts
                query = select(owner.c.assignment, owner.c.student).select_from(source).where(log.c.id > end)
                for name, student in connection.execute(query).all():
                    if not name or (name == self.name and student is None):
                        return None
                    if name == self.name:
                        touched.add(student)
        return touched

    def _compute(self, students: Collection[str] | None) -> None:
        news = summaries(self.book.grades(self.name, students))
        self._briefs |= news
        for pile in self._piles.values():
            pile.update(news)
