"""The log of what people decided. Rows are only added, so each decision keeps its who, when and why."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, select

from autograder.gradebook.database import Database, in_chunks
from autograder.gradebook.model import Change, Item, Kind, Points, current_user
from autograder.gradebook.policy import Extension, Policy
from autograder.gradebook.schema import changes
from autograder.gradebook.times import now
from autograder.results import dump, load

VALUES: dict[str, Any] = {
    Kind.MARK: Points,
    Kind.OVERRIDE: Points,
    Kind.PENALTY: Fraction,
    Kind.CHOICE: int,  # an attempt's id
    Kind.COMMENT: str,
    Kind.EXTENSION: Extension,
    Kind.EXCUSAL: bool,
    Kind.POLICY: Policy,
    Kind.RUBRIC: tuple[Item, ...],
    Kind.UNDO: int,  # a run's id
    Kind.WITHDRAWAL: int,  # an attempt's id
    Kind.MERGE: str,  # the student's former id
}

Entry = tuple[str | None, Kind, str, Any]  # student, kind, question, value
InForce = dict[tuple[Kind, str], Change]  # by kind and question


@lru_cache(maxsize=1024)  # a class's marks repeat
def _decode(kind: str, value: bytes | None) -> tuple[Kind, Any]:
    return Kind(kind), None if value is None else load(value, VALUES[kind])


class Changes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, assignment: str, entries: Iterable[Entry], *, who: str = "", why: str = "") -> None:
        """Unchecked: `Gradebook.edit` is the way in."""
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
        """Oldest first, with those for the whole class."""
        ours = changes.c.assignment == assignment
        if students is None:
            return self._select(ours)
        with self._database.read():
            found = self._select(ours & changes.c.student.is_(None))
            for chunk in in_chunks(students):
                found += self._select(ours & changes.c.student.in_(chunk))
        return sorted(found, key=lambda change: change.id)

    def in_force(self, assignment: str, students: Collection[str] | None = None) -> dict[str | None, InForce]:
        """By student, and under None for the whole class."""
        standing: dict[str | None, InForce] = defaultdict(dict)
        for change in self.log(assignment, students):
            if change.value is None:
                standing[change.student].pop((change.kind, change.question), None)
            else:
                standing[change.student][change.kind, change.question] = change
        return standing

    def _select(self, condition: ColumnElement[bool]) -> list[Change]:
        query = select(*changes.c["id", "student", "kind", "question", "value", "who", "at", "why"])
        with self._database.read() as connection:
            rows = connection.execute(query.where(condition).order_by(changes.c.id)).all()
        found = []
        for number, student, name, question, stored, who, at, why in rows:
            kind, value = _decode(name, stored)
            found.append(Change(number, student, kind, question, value, who, at, why))
        return found


def value_of(standing: InForce, kind: Kind, question: str = "", default: Any = None) -> Any:
    change = standing.get((kind, question))
    return default if change is None else change.value
