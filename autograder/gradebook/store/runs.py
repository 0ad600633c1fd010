"""Runs of the grader, with the outlines and results that they found."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import ColumnElement, select

from autograder.errors import AutograderError
from autograder.gradebook.model import ChangeKind, Run, Scores, current_user
from autograder.gradebook.store.changes import Changes
from autograder.gradebook.store.database import Database, in_chunks, insert_numbered, narrowed
from autograder.gradebook.store.schema import (
    attempts,
    cross_checks,
    details,
    gradings,
    outlines,
    results,
    runs,
    students,
)
from autograder.gradebook.times import now
from autograder.results import Outline, Result, Status, dump, load


class Runs:
    def __init__(self, database: Database, changes: Changes) -> None:
        self._database = database
        self._changes = changes

    def all(self, assignment: str) -> list[Run]:
        """The assignment's runs, oldest first, including those that were undone."""
        query = select(runs).where(runs.c.assignment == assignment).order_by(runs.c.id)
        with self._database.read() as connection:
            return [Run(*row) for row in connection.execute(query)]

    def last(self, assignment: str) -> Run | None:
        """The newest run that has not been undone."""
        return next((run for run in reversed(self.all(assignment)) if not run.undone), None)

    def current(self, assignment: str) -> Run | None:
        """The last run that got as far as an outline: its questions are the assignment's."""
        return next((run for run in reversed(self.all(assignment)) if run.outline and not run.undone), None)

    def start(self, assignment: str, tests: str, *, who: str = "", why: str = "") -> int:
        signed = {"who": who or current_user(), "at": now(), "why": why}
        row = {"assignment": assignment, "tests": tests, "finished": False, "undone": False, **signed}
        with self._database.write() as connection:
            return insert_numbered(connection, runs, [row])[0]

    def update(self, run: int, **fields: object) -> None:
        with self._database.write() as connection:
            connection.execute(runs.update().where(runs.c.id == run).values(fields))

    def undo(self, assignment: str, *, who: str = "", why: str = "") -> Run:
        """Set the last run aside. Its submissions and results stay stored."""
        with self._database.write() as connection:
            run = self.last(assignment)
            if run is None:
                raise AutograderError(f"{assignment} has no run to undo.")
            self.update(run.id, undone=True)
            connection.execute(students.update().where(_only_known_from(run.id)).values(enrolled=False))
            self._changes.add(assignment, [(None, ChangeKind.UNDO, "", run.id)], who=who, why=why)
        return run

    def outlines(self, assignment: str) -> dict[int, tuple[str, Outline]]:
        """The stored outlines by id, oldest first, each with its version of the tests."""
        query = select(*outlines.c["id", "tests", "outline"]).where(outlines.c.assignment == assignment)
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(outlines.c.id)).all()
        return {number: (tests, load(outline, Outline)) for number, tests, outline in rows}

    def outline_for(self, assignment: str, tests: str) -> Outline | None:
        """The outline last found for this version of the tests."""
        stored = reversed(self.outlines(assignment).values())
        return next((outline for version, outline in stored if version == tests), None)

    def add_outline(self, assignment: str, tests: str, outline: Outline) -> int:
        row = {"assignment": assignment, "tests": tests, "outline": dump(outline)}
        with self._database.write() as connection:
            return insert_numbered(connection, outlines, [row])[0]

    def reusable(self, outline_ids: Sequence[int], digests: Iterable[str]) -> dict[str, list[int]]:
        """For each digest, the ids of the results that can be used without grading again, oldest first."""
        query = select(results.c.digest, results.c.id).where(results.c.outline.in_(outline_ids), results.c.reusable)
        found: dict[str, list[int]] = {}
        with self._database.read() as connection:
            for part in narrowed(query.order_by(results.c.id), results.c.digest, digests):
                for digest, result in connection.execute(part):
                    found.setdefault(digest, []).append(result)
        return found

    def add_results(self, outline: int, graded: Sequence[tuple[str, Result]]) -> range:
        """Store each submission's result. One with a grader error is kept for the record, and never reused."""
        rows, contents = [], [dump(result) for _, result in graded]
        for digest, result in graded:
            scores = Scores.of(result)
            reusable = not scores.has(Status.GRADER_ERROR)
            rows.append({"outline": outline, "digest": digest, "reusable": reusable, "scores": dump(scores)})
        with self._database.write() as connection:
            ids = insert_numbered(connection, results, rows)
            connection.execute(
                details.insert(), [{"result": i, "content": c} for i, c in zip(ids, contents, strict=True)]
            )
        return ids

    def assign(self, run: int, pairs: Iterable[tuple[int, int]]) -> None:
        """Make each (attempt, result) pair count."""
        with self._database.write() as connection:
            connection.execute(gradings.insert(), [{"attempt": a, "run": run, "result": r} for a, r in pairs])

    def result(self, result: int) -> Result:
        return next(self.results([result]))

    def results(self, ids: Iterable[int]) -> Iterator[Result]:
        """Full results in the order asked for, a few in memory at a time."""
        for chunk in in_chunks(ids, 64):
            with self._database.read() as connection:
                stored = {
                    row[0]: row[1] for row in connection.execute(select(details).where(details.c.result.in_(chunk)))
                }
            yield from (load(stored[result], Result) for result in chunk)

    def cross_checks(self, ids: Iterable[int]) -> dict[int, dict[str, Status]]:
        """For those of these results that were cross-checked, each check's status when it ran beside the code."""
        with self._database.read() as connection:
            parts = narrowed(select(cross_checks), cross_checks.c.result, ids)
            return {row[0]: load(row[1], dict[str, Status]) for part in parts for row in connection.execute(part)}

    def add_cross_check(self, result: int, statuses: dict[str, Status]) -> None:
        row = {"result": result, "statuses": dump(statuses)}
        with self._database.write() as connection:
            connection.execute(cross_checks.insert().prefix_with("OR REPLACE"), row)

    def scores_over_time(self, attempt: int) -> list[tuple[int, Scores]]:
        """Each (run, scores) that an attempt has had, oldest first."""
        query = select(gradings.c.run, results.c.scores).join(results).where(gradings.c.attempt == attempt)
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(gradings.c.id)).all()
        return [(run, load(scores, Scores)) for run, scores in rows]


def _only_known_from(undone: int) -> ColumnElement[bool]:
    """Selects the students whom only an undone run brought in, so that they do not stay on as missing."""
    theirs = select(attempts.c.student).outerjoin(runs)
    brought, others = theirs.where(attempts.c.run == undone), theirs.where(runs.c.undone.is_not(True))
    return ~students.c.on_roster & (students.c.email == "") & students.c.id.in_(brought) & students.c.id.not_in(others)
