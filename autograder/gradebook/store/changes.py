"""The log of what people decided. Rows are only added, so each decision keeps its who, when and why."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from fractions import Fraction
from typing import Any

from sqlalchemy import Select, func, select

from autograder.gradebook.model import Change, ChangeKind, Item, Points, Settlement, current_user
from autograder.gradebook.policy import Extension, Policy
from autograder.gradebook.store.database import Database, narrowed
from autograder.gradebook.store.schema import changes
from autograder.gradebook.times import now
from autograder.results import dump, load

VALUES: dict[str, Any] = {
    ChangeKind.MARK: Points,
    ChangeKind.OVERRIDE: Points,
    ChangeKind.PENALTY: Fraction,
    ChangeKind.CHOICE: int,  # an attempt's id
    ChangeKind.COMMENT: str,
    ChangeKind.EXTENSION: Extension,
    ChangeKind.EXCUSAL: bool,
    ChangeKind.POLICY: Policy,
    ChangeKind.RUBRIC: tuple[Item, ...],
    ChangeKind.UNDO: int,  # a run's id
    ChangeKind.WITHDRAWAL: int,  # an attempt's id
    ChangeKind.MERGE: str,  # the student's former id
    ChangeKind.LMS_DUE: datetime,
    ChangeKind.TEAM: str,  # its name
    ChangeKind.SLIP_DAYS: int,
    ChangeKind.SETTLEMENT: tuple[Settlement, ...],
    ChangeKind.RENAME: str,  # the assignment's former name
    ChangeKind.REPLACEMENT: str,  # the file's name
    ChangeKind.REVEAL: bool | tuple[str, ...],  # true for every question
}

Entry = tuple[str | None, ChangeKind, str, Any]  # student, kind, question, value
InForce = dict[tuple[ChangeKind, str], Change]  # by kind and question

_ALL = select(changes).order_by(changes.c.id)


class Changes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, assignment: str, entries: Iterable[Entry], *, who: str = "", why: str = "") -> None:
        """Store changes without checking them. Most callers want `Gradebook.edit`, which does check."""
        signed = {"assignment": assignment, "who": who or current_user(), "at": now(), "why": why}
        rows = [
            {
                **signed,
                "student": student,
                "kind": kind,
                "question": question,
                "value": None if value is None else dump(value),
            }
            for student, kind, question, value in entries
        ]
        if rows:
            with self._database.write() as connection:
                connection.execute(changes.insert(), rows)

    def log(self, assignment: str, students: Collection[str] | None = None) -> list[Change]:
        """The changes for these students and for the whole class, oldest first."""
        query = _ALL.where(changes.c.assignment == assignment)
        parts = narrowed(query, changes.c.student, students)
        if students is not None:
            parts.append(query.where(changes.c.student.is_(None)))
        return sorted((change for part in parts for _, change in self._read(part)), key=lambda change: change.id)

    def in_force(self, assignment: str, students: Collection[str] | None = None) -> dict[str | None, InForce]:
        """By student, and under None for the whole class. This knows nothing of teams: see `Gradebook.records`."""
        logs = defaultdict(list)
        for change in self.log(assignment, students):
            logs[change.student].append(change)
        return defaultdict(dict, {student: in_force_after(log) for student, log in logs.items()})

    def of_kind(self, kind: ChangeKind, assignment: str | None = None) -> dict[tuple[str, str | None], Change]:
        """Those in force of a kind that has no question, by assignment and student. None is every assignment."""
        query = _ALL.where(changes.c.kind == kind)
        if assignment is not None:
            query = query.where(changes.c.assignment == assignment)
        last = {(name, change.student): change for name, change in self._read(query)}
        return {key: change for key, change in last.items() if change.value is not None}

    def last_id(self) -> int:
        with self._database.read() as connection:
            return connection.scalar(select(func.max(changes.c.id))) or 0

    def between(self, after: int, last: int) -> list[tuple[str, Change]]:
        """The changes with ids in this range, each with its assignment."""
        return self._read(_ALL.where(changes.c.id > after, changes.c.id <= last))

    def _read(self, query: Select[*tuple[Any, ...]]) -> list[tuple[str, Change]]:
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        return [
            (name, Change(number, student, ChangeKind(kind), question, value and load(value, VALUES[kind]), *signed))
            for number, name, student, kind, question, value, *signed in rows
        ]


def in_force_after(log: Iterable[Change]) -> InForce:
    """The last change of each kind and question, unless that withdrew it."""
    last = {(change.kind, change.question): change for change in log}
    return {key: change for key, change in last.items() if change.value is not None}


def value_of(standing: InForce, kind: ChangeKind, question: str = "", default: Any = None) -> Any:
    change = standing.get((kind, question))
    return default if change is None else change.value
