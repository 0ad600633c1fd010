"""The journal of applied plans: what each one wrote, and how to take that back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, TypeVar

from msgspec import Struct, msgpack
from msgspec.structs import replace
from sqlalchemy import func, select

from autograder.gradebook.model import Change, ChangeKind, Student, current_user
from autograder.gradebook.store.changes import Changes
from autograder.gradebook.store.database import Database, insert_numbered
from autograder.gradebook.store.documents import SOURCES_READ, Documents
from autograder.gradebook.store.runs import Runs
from autograder.gradebook.store.schema import aliases, attempts, documents, gradings, plans, runs
from autograder.gradebook.store.students import FORMER, Students
from autograder.gradebook.times import now

K = TypeVar("K")
V = TypeVar("V")


class PlanKind(StrEnum):
    GRADE = "grade"  # a regrade, or reading a folder or a download
    DOWNLOAD = "download"  # storing attempts without grading them
    CLASS_LIST = "class list"
    DEADLINE = "deadline"
    RUBRIC = "rubric"
    IMPORT = "import"  # from nbgrader
    MARKS = "marks"  # read from a sheet
    REVIEW = "review"
    SLIP_DAYS = "slip days"
    TEAMS = "teams"
    UNDO = "undo"  # not itself entered in the journal


class AppliedPlan(Struct, frozen=True):
    id: int
    assignment: str  # empty for the whole course
    kind: str
    title: str
    run: int | None
    undone: bool
    who: str
    at: datetime
    why: str


class _Footprint(Struct):
    """What a plan wrote. Logs only grow, so a range of ids says it; other rows are kept as (key, before, after)."""

    changes: tuple[int, int]
    attempts: tuple[int, int]
    students: list[tuple[str, Student | None, Student | None]]
    aliases: list[tuple[tuple[str, str], str | None, str | None]]
    documents: list[tuple[str, bytes | None, bytes | None]]


@dataclass
class JournalEntry:
    """`id` is set when the recording ends, unless nothing was written."""

    kind: PlanKind
    assignment: str
    title: str
    who: str = ""
    why: str = ""
    id: int | None = None


class Journal:
    def __init__(self, database: Database, changes: Changes, students: Students, kept: Documents, runs: Runs) -> None:
        self._database, self._changes, self._students = database, changes, students
        self._documents, self._runs = kept, runs

    def all(self, assignment: str | None = None) -> list[AppliedPlan]:
        """The plans for one assignment, for the whole course (""), or all of them. Oldest first."""
        query = select(*plans.c[AppliedPlan.__struct_fields__]).order_by(plans.c.id)
        if assignment is not None:
            query = query.where(plans.c.assignment == assignment)
        with self._database.read() as connection:
            return [AppliedPlan(*row) for row in connection.execute(query)]

    @contextmanager
    def recording(self, entry: JournalEntry) -> Iterator[None]:
        """One transaction, whose writes are entered in the journal."""
        with self._database.write():
            before, rows = self._ends(), self._rows()
            yield
            after = self._ends()
            differences: list[Any] = [_differences(*pair) for pair in zip(rows, self._rows(), strict=True)]
            footprint = _Footprint((before[0], after[0]), (before[1], after[1]), *differences)
            kept_a_file = any(not key.startswith(SOURCES_READ) for key, _, _ in footprint.documents)
            if after != before or footprint.students or footprint.aliases or kept_a_file:
                run = self._runs.last(entry.assignment) if after[1:] != before[1:] else None
                self._insert(entry, footprint, run.id if run and entry.kind is PlanKind.GRADE else None)
            elif footprint.documents:
                self._add_to_last(entry, footprint)

    def _add_to_last(self, entry: JournalEntry, addition: _Footprint) -> None:
        """Known work was read from a new place. That is no change of its own, so it is undone with the last reading."""
        earlier = [plan.id for plan in self.all(entry.assignment) if plan.kind == entry.kind and not plan.undone]
        if not earlier:
            return
        is_last = plans.c.id == earlier[-1]
        with self._database.write() as connection:
            footprint = msgpack.decode(connection.scalar(select(plans.c.footprint).where(is_last)), type=_Footprint)
            footprint.documents += addition.documents
            connection.execute(plans.update().where(is_last).values(footprint=msgpack.encode(footprint)))

    def add_run(self, entry: JournalEntry, run: int) -> None:
        """Make a run that began after the recording part of the same plan."""
        if entry.id is None:
            self._insert(entry, _Footprint((0, 0), (0, 0), [], [], []), run)
        with self._database.write() as connection:
            connection.execute(plans.update().where(plans.c.id == entry.id).values(run=run))

    def revert(self, plan: AppliedPlan, *, who: str, why: str) -> list[str]:
        """Take back all that a plan wrote but its run. Returns a note on each thing that had to stay."""
        with self._database.write() as connection:
            stored = connection.scalar(select(plans.c.footprint).where(plans.c.id == plan.id))
            footprint = msgpack.decode(stored, type=_Footprint)
            notes = self._revert_changes(plan, footprint, who, why)
            first, last = footprint.attempts
            brought = attempts.c.id.between(first + 1, last) & attempts.c.run.is_(None)
            for assignment, student, number in connection.execute(
                select(*attempts.c["assignment", "student", "id"]).where(brought)
            ).all():
                self._changes.add(assignment, [(student, ChangeKind.WITHDRAWAL, "", number)], who=who, why=why)
            connection.execute(attempts.update().where(brought).values(withdrawn=True))
            for key, before, after in reversed(footprint.documents):
                if self._documents.get(key) == after:
                    connection.execute(documents.delete().where(documents.c.key == key))
                    if before is not None:
                        self._documents.put(key, before)
            # What a download teaches about people, later ones rely on.
            if plan.kind in (PlanKind.CLASS_LIST, PlanKind.IMPORT):
                self._revert_people(footprint)
            connection.execute(plans.update().where(plans.c.id == plan.id).values(undone=True))
        return notes

    def _revert_changes(self, plan: AppliedPlan, footprint: _Footprint, who: str, why: str) -> list[str]:
        notes, made = [], {}
        for assignment, change in self._changes.between(*footprint.changes):
            if change.kind is ChangeKind.MERGE:
                notes.append(f"{change.value} stays merged into {change.student}. {_RESTORE_MERGE}")
            elif change.kind is ChangeKind.WITHDRAWAL:
                with self._database.write() as connection:
                    connection.execute(attempts.update().where(attempts.c.id == change.value).values(withdrawn=False))
                self._changes.add(assignment, [(change.student, change.kind, "", None)], who=who, why=why)
            # `grade` takes over nbgrader's late rule only once, so undoing a run must not drop it.
            elif not (plan.kind == PlanKind.GRADE and change.kind in (ChangeKind.POLICY, ChangeKind.RENAME)):
                made[assignment, change.student, change.kind, change.question] = change.value
        for (assignment, student, kind, question), value in made.items():
            log = self._changes.log(assignment, [student] if student else [])
            log = [each for each in log if (each.student, each.kind, each.question) == (student, kind, question)]
            if log[-1].value == value:
                earlier = _value_before(log, footprint.changes[0])
                self._changes.add(assignment, [(student, kind, question, earlier)], who=who, why=why)
            else:
                what = " ".join(filter(None, (student and f"{student}'s", question, kind)))
                notes.append(f"Changed again since, and so kept: {what}.")
        return notes

    def _revert_people(self, footprint: _Footprint) -> None:
        present, known_as = self._students.all(), self._students.aliases()
        # A merge stays, so a student who got a new id by one goes back to their old details under that id.
        earlier = {student: before for student, before, _ in footprint.students if before}
        for (kind, old), _, new in footprint.aliases:
            if kind == FORMER and new and old in earlier:
                earlier.setdefault(new, replace(earlier[old], id=new))
        for student, _, after in footprint.students:
            if after and present.get(student) == after:
                self._students.put([earlier.get(student) or replace(after, enrolled=False, on_roster=False)])
        with self._database.write() as connection:
            for (kind, value), was, became in footprint.aliases:
                if kind != FORMER and known_as.get((kind, value)) == became and (was is None or was in present):
                    connection.execute(aliases.delete().filter_by(kind=kind, value=value))
                    self._students.set_aliases({(kind, value): was} if was else {})
        self._students.forget(student for student, _, _ in footprint.students if student not in earlier)

    def _insert(self, entry: JournalEntry, footprint: _Footprint, run: int | None) -> None:
        row = {"assignment": entry.assignment, "kind": entry.kind, "title": entry.title, "run": run, "undone": False}
        signed = {"who": entry.who or current_user(), "at": now(), "why": entry.why}
        with self._database.write() as connection:
            entry.id = insert_numbered(connection, plans, [row | signed | {"footprint": msgpack.encode(footprint)}])[0]

    def _ends(self) -> list[int]:
        """The last id in each log."""
        with self._database.read() as connection:
            rest = [connection.scalar(select(func.max(table.c.id))) or 0 for table in (attempts, gradings, runs)]
        return [self._changes.last_id(), *rest]

    def _rows(self) -> list[Mapping[Any, Any]]:
        kept = {key: self._documents.get(key) for key in self._documents.keys()}  # noqa: SIM118 - not a dict
        return [self._students.all(), self._students.aliases(), kept]


_RESTORE_MERGE = "To part them, restore the grades.db.before-merge file from that time."


def _differences(before: Mapping[K, V], after: Mapping[K, V]) -> list[tuple[K, V | None, V | None]]:
    return [(key, before.get(key), after.get(key)) for key in {**before, **after} if before.get(key) != after.get(key)]


def _value_before(log: list[Change], last_id: int) -> Any:
    """The value that one decision had up to this id. A rubric keeps its newer items, retired, since marks use them."""
    value = next((change.value for change in reversed(log) if change.id <= last_id), None)
    if log[-1].kind is not ChangeKind.RUBRIC:
        return value
    known = {item.id for item in value or ()}
    return (*(value or ()), *(replace(item, retired=True) for item in log[-1].value if item.id not in known))
