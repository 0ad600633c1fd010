"""An assignment as it now stands on disk, without reading it for every request."""

from __future__ import annotations

import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.authoring.release import release
from autograder.batch.renames import follow_rename
from autograder.course import load_assignment
from autograder.course.model import Assignment, Role
from autograder.errors import AutograderError
from autograder.gradebook import plans
from autograder.gradebook.book import Gradebook
from autograder.gradebook.rubrics import merged
from autograder.gradebook.store.journal import PlanKind
from autograder.student.replies import ReleasedCells, cell_hash

FRESH_SECONDS = 5


class AssignmentCache:
    """It reads the files again at most every few seconds. Any thread may use it."""

    def __init__(self, course: Path, name: str, book: Gradebook) -> None:
        self.course, self.name, self.book = course, name, book
        self.problem = ""  # why it does not load at the moment
        self.doubts: list[str] = []  # on whether it is another assignment, renamed
        self._assignment: Assignment | None = None
        self._read_at = -float("inf")
        self._release: tuple[Assignment, bytes] | None = None
        self._reading, self._releasing = threading.RLock(), threading.Lock()

    def reload(self) -> Assignment:
        """The same object for as long as the files are the same."""
        with self._reading:
            self._read_at = time.monotonic()
            try:
                found = load_assignment(self.course, self.name)
            except (AutograderError, OSError) as error:
                self.problem = error.message if isinstance(error, AutograderError) else str(error)
                raise AutograderError(self.problem) from error
            if self._assignment is None or found != self._assignment:
                self.doubts = follow_rename(self.book, self.course, found).problems
                self._read_rubrics(found)
                self._assignment = found
            self.problem = ""
            return self._assignment

    def latest(self) -> Assignment | None:
        """The last version that loaded, so that a half-made edit stops nobody from handing in."""
        with self._reading:
            try:
                return self.reload() if time.monotonic() - self._read_at > FRESH_SECONDS else self._assignment
            except AutograderError:
                return self._assignment

    @property
    def assignment(self) -> Assignment:
        return self.latest() or self.reload()

    @property
    def title(self) -> str:
        return found.title if (found := self.latest()) else self.name

    @property
    def expected_files(self) -> list[str]:
        found = self.latest()
        return [*(template.name for template in found.templates), *found.editable] if found else []

    @property
    def released_cells(self) -> dict[str, ReleasedCells]:
        """By the notebook's file name."""
        found = self.latest()
        return {
            template.name: ReleasedCells(
                [cell_hash(cell.source) for cell in template.cells if cell.role is Role.ANSWER],
                [cell_hash(cell.source) for cell in template.cells if cell.role is not Role.ANSWER],
            )
            for template in (found.templates if found else ())
        }

    @property
    def has_unread_rubric(self) -> bool:
        """Whether rubric.toml has a change that moves marks, and so waits for the instructor to grade again."""
        found, stored = self.latest(), self.book.scheme(self.name).rubrics
        pairs = [(tuple(stored.get(q.name, {}).values()), q.rubric) for q in (found.questions if found else ())]
        return any(merged(items, filed) != items for items, filed in pairs)

    def release_zip(self) -> bytes:
        """Made afresh, since release/ may be out of date. It raises where the release would leak."""
        assignment = self.assignment
        with self._releasing:
            if self._release is None or self._release[0] is not assignment:
                with TemporaryDirectory(prefix="autograder-") as folder:
                    (made,) = release(self.name, course=self.course, out=folder)
                    self._release = assignment, made.archive.read_bytes()
            return self._release[1]

    def _read_rubrics(self, assignment: Assignment) -> None:
        """Take over rubric.toml at once, unless that would move a mark: the instructor is shown those first."""

        def read(book: Gradebook) -> None:
            with book.edit(self.name, [], why="read from solutions/") as edit:
                edit.read_rubrics(assignment.questions)

        with self.book.database.write():
            if not plans.preview(self.book, plans.Action(PlanKind.RUBRIC, self.name, "", read)).moves:
                read(self.book)
