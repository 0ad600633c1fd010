"""A class's grades, kept in memory so that a page need not compute them all again."""

from __future__ import annotations

import threading

from sqlalchemy import Connection, func, select

from autograder.gradebook.book import Gradebook
from autograder.gradebook.grades.records import with_teammates
from autograder.gradebook.model import ChangeKind, Grade
from autograder.gradebook.store.schema import attempts, changes, gradings

_LAST_IDS = select(
    *(select(func.coalesce(func.max(log.c.id), 0)).scalar_subquery() for log in (changes, attempts, gradings))
)
_MARKING = (ChangeKind.MARK, ChangeKind.COMMENT)


class GradeCache:
    """Any thread may ask, outside a transaction. It sees what other processes write."""

    def __init__(self, book: Gradebook, name: str) -> None:
        self.book, self.name = book, name
        self._lock = threading.Lock()
        self._grades: dict[str, Grade] = {}
        self._last_change = 0
        self._version: object = None  # of all else that the grades depend on

    def current(self) -> dict[str, Grade]:
        """What `Gradebook.grades` gives. A mark costs one grade, since markers wait for each; all else, the class."""
        book = self.book
        with self._lock, book.database.read() as connection:
            last_change, *others = connection.execute(_LAST_IDS).one()
            version = others, book.runs.all(self.name), book.journal.all(), book.class_of(self.name)
            marked = self._marked_since(connection) if version == self._version else None
            if marked is None:
                self._grades = dict(book.grades(self.name))
            elif marked:
                self._grades = self._grades | dict(
                    book.grades(self.name, with_teammates(marked, book.teams(self.name)) & self._grades.keys())
                )
            self._last_change, self._version = last_change, version
            return self._grades

    def _marked_since(self, connection: Connection) -> set[str] | None:
        """The students whose answers were marked since the last look. None if anything else was decided too."""
        query = select(*changes.c["assignment", "student", "kind"]).where(changes.c.id > self._last_change)
        rows = connection.execute(query).all()
        if any(row.kind not in _MARKING for row in rows):
            return None
        return {row.student for row in rows if row.assignment == self.name}
