"""The log of what people decided. Rows are only added, so each decision keeps its who, when and why."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from operator import itemgetter
from typing import Any

from sqlalchemy import select

from autograder.gradebook.model import Change, ChangeKind, Item, Points, current_user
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
}

Entry = tuple[str | None, ChangeKind, str, Any]  # student, kind, question, value
InForce = dict[tuple[ChangeKind, str], Change]  # by kind and question

_FIELDS = changes.c["id", "student", "kind", "question", "value", "who", "at", "why"]
_ROWS = select(*_FIELDS).order_by(changes.c.student, changes.c.id)


@lru_cache(maxsize=1024)  # a class's marks repeat
def _decode(kind: str, value: bytes | None) -> tuple[ChangeKind, Any]:
    return ChangeKind(kind), None if value is None else load(value, VALUES[kind])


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
        rows = [row for theirs in self.rows(assignment, students).values() for row in theirs]
        return changes_in(sorted(rows, key=itemgetter(0)))

    def in_force(self, assignment: str, students: Collection[str] | None = None) -> dict[str | None, InForce]:
        return in_force_after(self.log(assignment, students))

    def rows(self, assignment: str, students: Collection[str] | None) -> dict[str | None, list[tuple[Any, ...]]]:
        """Each student's, and under None the whole class's, for `changes_in`."""
        query, found = _ROWS.where(changes.c.assignment == assignment), defaultdict(list)
        parts = narrowed(query, changes.c.student, students)
        if students is not None:
            parts.append(query.where(changes.c.student.is_(None)))
        with self._database.read() as connection:
            for part in parts:
                for row in connection.execute(part).all():
                    found[row[1]].append(tuple(row))
        return found


def changes_in(rows: Iterable[Sequence[Any]]) -> list[Change]:
    found = []
    for number, student, name, question, stored, who, at, why in rows:
        kind, value = _decode(name, stored)
        found.append(Change(number, student, kind, question, value, who, at, why))
    return found


def in_force_after(log: Iterable[Change]) -> dict[str | None, InForce]:
    """By student, and under None for the whole class."""
    standing: dict[str | None, InForce] = defaultdict(dict)
    for change in log:
        if change.value is None:
            standing[change.student].pop((change.kind, change.question), None)
        else:
            standing[change.student][change.kind, change.question] = change
    return standing


def value_of(standing: InForce, kind: ChangeKind, question: str = "", default: Any = None) -> Any:
    change = standing.get((kind, question))
    return default if change is None else change.value
