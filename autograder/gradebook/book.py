"""The gradebook of one course."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import select, union

from autograder.course import assignment_names
from autograder.errors import AutograderError
from autograder.gradebook.edit import Edit
from autograder.gradebook.grades.final import Scheme
from autograder.gradebook.grades.packed import Grades
from autograder.gradebook.model import ChangeKind, Grade
from autograder.gradebook.policy import Policy
from autograder.gradebook.store import schema
from autograder.gradebook.store.attempts import Attempts
from autograder.gradebook.store.changes import Changes
from autograder.gradebook.store.database import Database, in_chunks
from autograder.gradebook.store.documents import Documents
from autograder.gradebook.store.location import gradebook_path
from autograder.gradebook.store.runs import Runs
from autograder.gradebook.store.students import Students
from autograder.results import Outline, load


def require_course(course: str | Path) -> None:
    """Ask before creating a gradebook: one in the wrong folder would take a class list that the course never sees."""
    if not gradebook_path(course).exists() and not assignment_names(Path(course)):
        raise AutograderError(
            f"{Path(course).resolve()} is not a course. Run this in the course folder, name that with -C, "
            "or start one with `autograder init`."
        )


def stored_outline(course: str | Path, assignment: str, tests: str) -> Outline | None:
    """The outline last found for this version of the tests, if the course has a gradebook."""
    if not gradebook_path(course).exists():
        return None
    with Gradebook(course) as book:
        return book.runs.outline_for(assignment, tests)


class Gradebook:
    """`grades.db`, open for any number of threads and processes. Close it, or use it in a `with` block.

    Each call is a transaction of its own, unless made inside `with book.database.write():` or `.read():`.
    """

    def __init__(self, course: str | Path = ".", *, create: bool = False) -> None:
        path = gradebook_path(course)
        if not create and not path.exists():
            raise AutograderError(
                f"There is no gradebook at {path}. Run `autograder grade NAME`, or name the course folder with -C."
            )
        self.database = Database(path)
        self.changes = Changes(self.database)
        self.students = Students(self.database, self.changes)
        self.documents = Documents(self.database)
        self.attempts = Attempts(self.database, self.students, self.changes)
        self.runs = Runs(self.database, self.changes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def assignments(self) -> list[str]:
        """Those that have been graded, by name."""
        runs = schema.runs
        query = select(runs.c.assignment).where(runs.c.outline.is_not(None), ~runs.c.undone).distinct()
        with self.database.read() as connection:
            return sorted(connection.scalars(query))

    def mentions(self, assignment: str) -> bool:
        """Whether anything at all is recorded under this name."""
        tables = (schema.runs, schema.attempts, schema.changes)
        query = union(*(select(table.c.assignment).where(table.c.assignment == assignment) for table in tables))
        with self.database.read() as connection:
            return connection.scalar(query) is not None

    def scheme(self, assignment: str) -> Scheme:
        """The questions, policy and rubrics in force. It has no questions until the assignment is graded."""
        with self.database.read():
            run = self.runs.current(assignment)
            standing = self.changes.in_force(assignment, ())[None]
            return Scheme(assignment, self.runs.outlines(assignment), run.outline if run else None, standing)

    def outline(self, assignment: str) -> Outline:
        scheme = self.scheme(assignment)
        if not scheme.is_graded:
            graded = f" Graded so far: {', '.join(names)}." if (names := self.assignments()) else ""
            raise AutograderError(
                f"{assignment} has not been graded.",
                f"Run `autograder grade {assignment}`.{graded}",
                browser="Press “Grade” on its page.",
            )
        return scheme.outline

    def policy(self, assignment: str, student: str | None = None) -> Policy:
        """The class's, or one student's with their extension."""
        with self.database.read():
            standing = self.changes.in_force(assignment, [student])[student] if student else {}
            return self.scheme(assignment).policy_for(standing)

    def usual_timezone(self) -> str:
        """The zone last set for any assignment."""
        changes = schema.changes
        query = select(changes.c.value).where(changes.c.student.is_(None), changes.c.kind == ChangeKind.POLICY)
        with self.database.read() as connection:
            policies = connection.scalars(query.order_by(changes.c.id.desc())).all()
        return next(filter(None, (load(policy, Policy).timezone for policy in policies if policy)), "")

    def class_of(self, assignment: str) -> list[str]:
        """In order: everyone enrolled, and anyone else with a record in this assignment."""
        students = schema.students
        with self.database.read() as connection:
            everyone = connection.execute(select(students.c.id, students.c.enrolled).order_by(students.c.id)).all()
            others = [student for student, enrolled in everyone if not enrolled]
            attempts, standing = self.attempts.rows(assignment, others), self.changes.in_force(assignment, others)
        return [student for student, enrolled in everyone if enrolled or student in attempts or standing.get(student)]

    def grades(self, assignment: str, students: Collection[str] | None = None) -> Grades:
        """By student: these, or those of `class_of`."""
        with self.database.read():
            chunks = list(in_chunks(self.class_of(assignment) if students is None else students))
            grades = Grades(self.scheme(assignment), compress=len(chunks) > 1)
            for chunk in chunks:
                attempts, changes = self.attempts.rows(assignment, chunk), self.changes.rows(assignment, chunk)
                for student in chunk:
                    grades.add(student, attempts.get(student, ()), changes.get(student, ()))
        return grades

    def grade(self, assignment: str, student: str) -> Grade:
        return self.grades(assignment, [student])[student]

    @contextmanager
    def edit(
        self, assignment: str, students: Sequence[str] | None = None, *, who: str = "", why: str = ""
    ) -> Iterator[Edit]:
        """Make changes, all or none. Name the students concerned, so that the rest of the class need not be read."""
        with self.database.write():
            edit = Edit(self, assignment, students)
            yield edit
            self.changes.add(assignment, edit.entries, who=who, why=why)
