"""Who is in the class, and the other names that they go by."""

from __future__ import annotations

import difflib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from msgspec.structs import asdict, replace
from sqlalchemy import Insert, select
from sqlalchemy.dialects.sqlite import insert

from autograder.errors import AutograderError
from autograder.gradebook.model import ChangeKind, Student
from autograder.gradebook.store import schema
from autograder.gradebook.store.changes import Changes
from autograder.gradebook.store.database import Database, in_chunks, narrowed
from autograder.gradebook.store.schema import aliases, students, without_case

FOLDER = "folder"  # the kind of alias that says whose a folder of this name is
FORMER = "former"  # an id that a student had before a merge
_REFERRING = [
    key for table in schema.metadata.tables.values() for key in table.foreign_keys if key.column is students.c.id
]

_SEE_THE_CLASS = "`autograder roster` lists the class, and `autograder roster FILE` reads a class list."


class Directory:
    """Finds a student by id or alias, never by guessing."""

    def __init__(self, everyone: dict[str, Student], known_as: dict[tuple[str, str], str]) -> None:
        self.students = everyone
        self._aliases = known_as
        self._by_alias: dict[str, set[str]] = defaultdict(set)
        for (_, value), student in known_as.items():
            self._by_alias[value.casefold()].add(student)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for entry in everyone.values():
            if entry.name:
                self._by_name[entry.name.casefold()].append(entry.id)
            if entry.on_roster:
                self._by_alias[entry.id.casefold()].add(entry.id)
            if entry.email:
                self._by_alias[entry.email.casefold()].add(entry.id)

    def matches(self, text: str) -> list[str]:
        """The ids of all the students whom this id, alias or email could mean."""
        if text in self.students:
            return [text]
        settled = self._aliases.get((FOLDER, text)) or self._aliases.get((FORMER, text))
        return [settled] if settled else sorted(self._by_alias.get(text.casefold(), ()))

    def find(self, text: str) -> str:
        """The id of the one student with this id, alias, email or full name."""
        found = self.matches(text) or self._by_name.get(text.casefold(), [])
        if len(found) == 1:
            return found[0]
        if found:
            raise AutograderError(f"{text!r} could be {' or '.join(found)}. Use one of these ids.")
        close = difflib.get_close_matches(text, self.students, n=3)
        way_on = f"Did you mean {' or '.join(close)}?" if close else _SEE_THE_CLASS
        raise AutograderError(
            f"The gradebook has no student {text!r}.", way_on, browser=way_on if close else "“People” lists the class."
        )


class Students:
    def __init__(self, database: Database, changes: Changes) -> None:
        self._database = database
        self._changes = changes

    def all(self, only: Collection[str] | None = None) -> dict[str, Student]:
        """Everybody, or only these students, by id and in its order."""
        query = select(students).order_by(students.c.id)
        with self._database.read() as connection:
            parts = narrowed(query, students.c.id, None if only is None else sorted(only))
            return {row[0]: Student(*row) for part in parts for row in connection.execute(part)}

    def get(self, student: str) -> Student | None:
        with self._database.read() as connection:
            row = connection.execute(select(students).where(students.c.id == student)).first()
        return Student(*row) if row else None

    def on_roster(self) -> set[str]:
        with self._database.read() as connection:
            return set(connection.scalars(select(students.c.id).where(students.c.on_roster)))

    def directory(self) -> Directory:
        with self._database.read():
            return Directory(self.all(), self.aliases())

    def matches(self, text: str) -> list[str]:
        """The same as `Directory.matches`, but for ASCII text it does not read the whole class."""
        if not text.isascii():
            return self.directory().matches(text)
        named = select(students.c.id).where(
            (without_case(students.c.id) == text) | (without_case(students.c.email) == text)
        )
        with self._database.read() as connection:
            rows = connection.execute(select(aliases).where(without_case(aliases.c.value) == text))
            known_as = {(kind, value): student for kind, value, student in rows}
            return Directory(self.all(connection.scalars(named).all()), known_as).matches(text)

    def find(self, text: str | int) -> str:
        text = str(text)  # ids that come from a spreadsheet or a DataFrame are often numbers
        found = self.matches(text)
        return found[0] if len(found) == 1 else self.directory().find(text)

    def put(self, entries: Iterable[Student]) -> None:
        """Add students, or replace the details of those who are there."""
        statement = insert(students)
        fields = {column.name: column for column in statement.excluded if column.name != "id"}
        self._insert(statement.on_conflict_do_update(index_elements=["id"], set_=fields), [asdict(s) for s in entries])

    def add_missing(self, ids: Iterable[str]) -> None:
        """Add the ids that are new, and put back in the class those that no class list has ever had."""
        again = insert(students).on_conflict_do_update(
            index_elements=["id"], set_={"enrolled": True}, where=~students.c.on_roster
        )
        self._insert(again, [asdict(Student(student)) for student in ids])

    def aliases(self) -> dict[tuple[str, str], str]:
        """From (kind, value) to the student's id."""
        with self._database.read() as connection:
            return {(kind, value): student for kind, value, student in connection.execute(select(aliases))}

    def set_aliases(self, known_as: Mapping[tuple[str, str], str]) -> None:
        """Add aliases, or point them at another student. The others stay."""
        rows = [{"kind": kind, "value": value, "student": student} for (kind, value), student in known_as.items()]
        self._insert(insert(aliases).prefix_with("OR REPLACE"), rows)

    def merge(self, old: str, new: str, *, who: str = "", why: str = "") -> None:
        """Move every record of `old` to `new`, who need not exist yet. `old` goes on working as an alias.

        This cannot be undone, so the gradebook is backed up first.
        """
        if old == new:
            return
        with self._database.write() as connection:
            source = self.get(old)
            if source is None:
                raise AutograderError(f"The gradebook has no student {old!r}.")
            self._database.back_up_first("before-merge")
            if self.get(new) is None:
                self.put([replace(source, id=new)])
            for key in _REFERRING:
                table, column = key.parent.table, key.parent
                # Where a table allows one row per student and both have one, that of `new` stays.
                connection.execute(table.update().prefix_with("OR IGNORE").where(column == old).values({column: new}))
                connection.execute(table.delete().where(column == old))
            connection.execute(students.delete().where(students.c.id == old))
            self.set_aliases({(FORMER, old): new})
            self._changes.add("", [(new, ChangeKind.MERGE, "", old)], who=who, why=why)

    def forget(self, ids: Iterable[str]) -> None:
        """Delete those of these students to whom no record refers."""
        unused = [students.c.id.not_in(select(key.parent).where(key.parent.is_not(None))) for key in _REFERRING]
        with self._database.write() as connection:
            for chunk in in_chunks(ids):
                connection.execute(students.delete().where(students.c.id.in_(chunk), *unused))

    def _insert(self, statement: Insert, rows: list[dict[str, Any]]) -> None:
        if rows:
            with self._database.write() as connection:
                connection.execute(statement, rows)
