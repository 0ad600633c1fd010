"""The gradebook of one course."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Self

from sqlalchemy import select, union

from autograder.course import assignment_names
from autograder.errors import AutograderError
from autograder.gradebook.edit import Edit
from autograder.gradebook.grades.final import Scheme
from autograder.gradebook.grades.records import StudentRecord, build_records, teams_from, with_teammates
from autograder.gradebook.grades.terms import Terms, terms_of
from autograder.gradebook.model import ChangeKind, Grade, Team
from autograder.gradebook.policy import Policy
from autograder.gradebook.store import schema
from autograder.gradebook.store.attempts import Attempts
from autograder.gradebook.store.changes import Changes
from autograder.gradebook.store.database import Database
from autograder.gradebook.store.documents import Documents
from autograder.gradebook.store.journal import Journal
from autograder.gradebook.store.location import gradebook_path
from autograder.gradebook.store.runs import Runs
from autograder.gradebook.store.students import Students
from autograder.results import Outline


def require_course(course: str | Path) -> None:
    """Refuse a folder that is not a course. A gradebook made there would take records that the course never sees."""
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
        self.journal = Journal(self.database, self.changes, self.students, self.documents, self.runs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def assignments(self) -> list[str]:
        """The names of the assignments that have been graded, in order."""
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

    def former_names(self, assignment: str) -> list[str]:
        """What the assignment was called before it was renamed. Students' folders may still bear those names."""
        return [change.value for change in self.changes.log(assignment, ()) if change.kind is ChangeKind.RENAME]

    def scheme(self, assignment: str) -> Scheme:
        """The questions, policy and rubrics in force. It has no questions until the assignment is graded."""
        with self.database.read():
            run = self.runs.current(assignment)
            decisions = self.changes.in_force(assignment, ())[None]
            return Scheme(assignment, self.runs.outlines(assignment), run.outline if run else None, decisions)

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
        """The class's policy, or one student's with their extension. `terms` adds their slip days."""
        with self.database.read():
            scheme = self.scheme(assignment)
            return scheme.policy_for(self._records(assignment, [student], {})[student]) if student else scheme.policy

    def terms(self, assignment: str, student: str, unpublished: Collection[str] = ()) -> Terms:
        """One student's deadline, attempts and slip days, and what handing in at any given time would cost.

        They give away no result of the `unpublished` assignments: see `slip_days_left`.
        """
        with self.database.read():
            team = with_teammates([student], self.teams(assignment))
            record = self._records(assignment, [student], self.slip_days_left(team, assignment, unpublished))[student]
            allowed, left = self.slip_days_allowed([student]), self.slip_days_left([student], None, unpublished)
            return terms_of(self.scheme(assignment), record, allowed[student], left[student])

    def usual_timezone(self) -> str:
        """The zone last set for any assignment."""
        policies = sorted(self.changes.of_kind(ChangeKind.POLICY).values(), key=lambda change: -change.id)
        return next(filter(None, (change.value.timezone for change in policies)), "")

    def in_order_of_deadline(self) -> list[str]:
        """The assignments that have a deadline, the earliest first. This is the order in which slip days are spent."""
        policies = self.changes.of_kind(ChangeKind.POLICY).items()
        return [name for _, name in sorted((change.value.due, key[0]) for key, change in policies if change.value.due)]

    def teams(self, assignment: str) -> dict[str, Team]:
        """The team of each student who is in one."""
        return teams_from(self.changes.of_kind(ChangeKind.TEAM, assignment).values())

    def class_of(self, assignment: str) -> list[str]:
        """The ids, in order, of everyone enrolled and of anyone else with a record in this assignment."""
        with self.database.read():
            # A folder that is named after a team holds the team's work, and stands for no student.
            team_names = {change.value for change in self.changes.of_kind(ChangeKind.TEAM).values()}
            everyone = [
                student for student in self.students.all().values() if student.on_roster or student.id not in team_names
            ]
            others = [student.id for student in everyone if not student.enrolled]
            attempts, decisions = self.attempts.of(assignment, others), self.changes.in_force(assignment, others)
        return [each.id for each in everyone if each.enrolled or each.id in attempts or decisions.get(each.id)]

    def records(self, assignment: str, students: Collection[str] | None = None) -> dict[str, StudentRecord]:
        """What the grades of these students, or of the whole class, are computed from."""
        with self.database.read():
            students = self.class_of(assignment) if students is None else students
            slip_days = self.slip_days_left(with_teammates(students, self.teams(assignment)), before=assignment)
            return self._records(assignment, students, slip_days)

    def grades(self, assignment: str, students: Collection[str] | None = None) -> dict[str, Grade]:
        """The grades of these students, or of the whole class, as they stand now."""
        with self.database.read():
            return self._graded(assignment, self.records(assignment, students))

    def term_grades(self, names: Sequence[str] | None = None) -> dict[str, dict[str, Grade]]:
        """The class's grades in these assignments, or in all graded ones. With slip days it beats asking for each."""
        with self.database.read():
            names = self.assignments() if names is None else names
            left, term = self.slip_days_allowed(self.students.all()), {}
            for name in dict.fromkeys([*self.in_order_of_deadline(), *names]):
                term[name] = self._graded(name, self._records(name, self.class_of(name), left))
                for student, grade in term[name].items():
                    left[student] -= grade.slip_days
        return {name: term[name] for name in names}

    def grade(self, assignment: str, student: str) -> Grade:
        return self.grades(assignment, [student])[student]

    def slip_days_allowed(self, students: Iterable[str]) -> dict[str, int]:
        """Each student's slip days for the term: the course's budget, and any that they were given on top."""
        days = {student: change.value for (_, student), change in self.changes.of_kind(ChangeKind.SLIP_DAYS).items()}
        return {student: days.get(None, 0) + days.get(student, 0) for student in students}

    def slip_days_left(
        self, students: Collection[str], before: str | None = None, unpublished: Collection[str] = ()
    ) -> dict[str, int]:
        """What each student has left in the end, or when it is the turn of the assignment `before`.

        What late work spends can depend on its score. So an `unpublished` assignment is charged the most that it could
        spend, and the answer is what the student is sure to have left, whatever their score in it.
        """
        with self.database.read():
            if not self.changes.of_kind(ChangeKind.SLIP_DAYS):
                return dict.fromkeys(students, 0)
            # Which of a team's attempts counts depends on every member's days, so teammates are followed too.
            turns, concerned = [], set(students)
            for name in reversed(list(takewhile(lambda name: name != before, self.in_order_of_deadline()))):
                turns.append((name, concerned))
                concerned = with_teammates(concerned, self.teams(name))
            left = self.slip_days_allowed(concerned)
            sure, possible = dict(left), dict(left)  # bounds on `left` that rest on no unpublished result
            for name, spenders in reversed(turns):
                scheme, records = self.scheme(name), self._records(name, spenders, left)
                hoped = self._records(name, spenders, possible) if name in unpublished else {}
                for student, record in records.items():
                    left[student] -= (spent := scheme.grade(record).slip_days)
                    if name in unpublished:
                        spent = scheme.most_slip_days(hoped[student], at_least=sure[student])
                    else:
                        possible[student] -= spent
                    sure[student] = max(0, sure[student] - spent)
        return {student: sure[student] for student in students}

    @contextmanager
    def edit(
        self, assignment: str, students: Sequence[str] | None = None, *, who: str = "", why: str = ""
    ) -> Iterator[Edit]:
        """Make changes, all or none. Name the students concerned, so that the rest of the class need not be read."""
        with self.database.write():
            records = self.records(assignment, self.students.all(students))
            edit = Edit(self.scheme(assignment), records, self.changes.in_force(assignment, ())[None])
            yield edit
            self.changes.add(assignment, edit.entries, who=who, why=why)

    def _graded(self, assignment: str, records: Mapping[str, StudentRecord]) -> dict[str, Grade]:
        scheme, allowed = self.scheme(assignment), self.slip_days_allowed(records)
        grades = {student: scheme.grade(record) for student, record in records.items()}
        for student, grade in grades.items():
            if allowed[student]:
                grade.slip_days_left = records[student].slip_days - grade.slip_days
        return grades

    def _records(
        self, assignment: str, students: Collection[str], slip_days: Mapping[str, int]
    ) -> dict[str, StudentRecord]:
        teams = self.teams(assignment)
        folders = self.students.all({teams[student].name for student in students if student in teams}).values()
        owners = with_teammates(students, teams) | {folder.id for folder in folders if not folder.on_roster}
        attempts, log = self.attempts.of(assignment, owners), self.changes.log(assignment, owners)
        return build_records(students, teams, attempts, log, slip_days)


@contextmanager
def open_for(course: str | Path, name: str) -> Iterator[Gradebook]:
    """Open the gradebook, if it or the course knows this assignment. It is created for a deadline set in advance."""
    names = assignment_names(Path(course))
    if name in names or gradebook_path(course).exists():
        with Gradebook(course, create=True) as book:
            if name in names or book.mentions(name):
                yield book
                return
            names = sorted({*names, *book.assignments()})
    known = f"It has: {', '.join(names)}." if names else "Run this in the course folder, or name that with -C."
    raise AutograderError(f"{Path(course).resolve()} has no assignment named {name!r}. {known}")
