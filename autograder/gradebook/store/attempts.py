"""Every submission's bytes, and who handed them in when."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from msgspec import msgpack
from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.sqlite import insert

from autograder.course.model import Files
from autograder.gradebook.model import Attempt, ChangeKind, HandIn, Scores
from autograder.gradebook.store.changes import Changes
from autograder.gradebook.store.database import Database, in_chunks, insert_numbered, narrowed
from autograder.gradebook.store.reconcile import Arrival, new_attempts
from autograder.gradebook.store.schema import attempts, gradings, results, runs, submissions
from autograder.gradebook.store.students import Students
from autograder.gradebook.times import now
from autograder.intake.model import Submission
from autograder.results import load

CHUNK_BYTES = 2 * 2**20  # of submissions in memory at once

_FIELDS = attempts.c["id", "student", "digest", "submitted_at", "received_at", "late", "group", "source"]
_last = gradings.alias()
_LAST_GRADING = (
    select(func.max(_last.c.id))
    .join(runs, runs.c.id == _last.c.run)
    .where(_last.c.attempt == attempts.c.id, ~runs.c.undone)
    .correlate(attempts)
    .scalar_subquery()
)
_UNDONE = select(runs.c.id).where(runs.c.undone)
_RECORDED = (attempts.c.run.is_(None) | attempts.c.run.not_in(_UNDONE)) & ~attempts.c.withdrawn
_WITH_SCORES = (
    select(*_FIELDS, attempts.c.replaces, *results.c["id", "outline", "scores"])
    .select_from(attempts.outerjoin(gradings, gradings.c.id == _LAST_GRADING).outerjoin(results))
    .where(_RECORDED)
    .order_by(attempts.c.student, attempts.c.id)
)


class _Packed:
    """A hand-in with its bytes in stored form."""

    def __init__(self, hand_in: HandIn) -> None:
        submission = hand_in.submission
        files = msgpack.encode(submission.files, order="sorted")
        digest = hashlib.sha256(files)
        digest.update(submission.problem.encode())
        self.student, self.submitted_at, self.late = submission.student, submission.submitted_at, hand_in.late
        self.digest, self.size, self.group, self.source = digest.hexdigest(), len(files), hand_in.group, hand_in.source
        self.stored = {"digest": self.digest, "size": self.size, "problem": submission.problem, "files": files}
        self.arrival = Arrival(
            self.digest, self.submitted_at, self.late, self.source, hand_in.is_newest, hand_in.misread_time
        )

    def row(self, assignment: str, received_at: datetime, run: int | None, replaces: int | None) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("student", "digest", "submitted_at", "late", "group", "source")}
        links = {"assignment": assignment, "run": run, "replaces": replaces}
        return {**own, **links, "received_at": received_at, "withdrawn": False}


class Attempts:
    def __init__(self, database: Database, students: Students, changes: Changes) -> None:
        self._database = database
        self._students = students
        self._changes = changes

    def of(self, assignment: str, students: Collection[str] | None = None) -> dict[str, list[Attempt]]:
        """Each student's attempts, oldest first, less those corrected, withdrawn or from an undone run."""
        query, found = _WITH_SCORES.where(attempts.c.assignment == assignment), defaultdict(list)
        with self._database.read() as connection:
            for part in narrowed(query, attempts.c.student, students):
                for row in connection.execute(part).all():
                    found[row[1]].append(tuple(row))
        return {student: attempts_in(rows) for student, rows in found.items()}

    def exist(self, assignment: str) -> bool:
        with self._database.read() as connection:
            query = _WITH_SCORES.where(attempts.c.assignment == assignment).limit(1)
            return connection.execute(query).first() is not None

    def set_aside(self, assignment: str, student: str) -> list[Attempt]:
        """Those that `of` leaves out, without their results."""
        query = select(*_FIELDS).where(attempts.c.assignment == assignment, attempts.c.student == student)
        with self._database.read() as connection:
            standing = {attempt.id for attempt in self.of(assignment, [student]).get(student, [])}
            return [
                Attempt(*row) for row in connection.execute(query.order_by(attempts.c.id)) if row.id not in standing
            ]

    def add(self, assignment: str, hand_in: HandIn, replaces: int | None = None) -> Attempt:
        """Record one new attempt, whatever came before. It is on disk once the outermost transaction ends."""
        packed = _Packed(hand_in)
        row = packed.row(assignment, now(), None, replaces)
        with self._database.write() as connection:
            row["id"] = self._store(connection, [packed], [row])[0]
        return Attempt(*(row[column.name] for column in _FIELDS))

    def take_in(
        self,
        assignment: str,
        hand_ins: Iterable[HandIn],
        run: Callable[[], int] | None = None,
        outdated: list[str] | None = None,
    ) -> int:
        """Record and count what is new in a folder or download, which lists each student's attempts together.

        Taking the same ones in again changes nothing. `run` gives the run that new attempts belong to.
        `outdated` receives the students for whom a source not read before holds only work that they have superseded.
        """
        outdated = [] if outdated is None else outdated
        added = size = 0
        chunk: dict[str, list[_Packed]] = {}
        for student, theirs in groupby(map(_Packed, hand_ins), key=lambda packed: packed.student):
            batch = list(theirs)
            chunk.setdefault(student, []).extend(batch)
            size += sum(packed.size for packed in batch)
            if size > CHUNK_BYTES or len(chunk) >= 500:
                added += self._reconcile(assignment, chunk, run, outdated)
                chunk, size = {}, 0
        return added + (self._reconcile(assignment, chunk, run, outdated) if chunk else 0)

    def has_other_work_at(self, assignment: str, submission: Submission) -> bool:
        """Whether the student's attempts with this submission's time all have other files."""
        if submission.submitted_at is None:
            return False
        theirs = (attempts.c.assignment == assignment) & (attempts.c.student == submission.student)
        query = select(attempts.c.digest).where(_RECORDED, theirs, attempts.c.submitted_at == submission.submitted_at)
        with self._database.read() as connection:
            digests = set(connection.scalars(query))
        return bool(digests) and digest_of(submission) not in digests

    def withdraw(self, assignment: str, wrong: Sequence[Attempt], *, who: str = "", why: str = "") -> None:
        """Set aside attempts that were filed under the wrong student. Their bytes stay."""
        with self._database.write() as connection:
            for chunk in in_chunks(attempt.id for attempt in wrong):
                connection.execute(attempts.update().where(attempts.c.id.in_(chunk)).values(withdrawn=True))
            self._changes.add(
                assignment, [(a.student, ChangeKind.WITHDRAWAL, "", a.id) for a in wrong], who=who, why=why
            )

    def submission(self, digest: str) -> Submission:
        """The files as they were handed in. The same bytes can be several students', so `student` is empty."""
        return next(self.submissions([digest]))[1]

    def submissions(self, digests: Iterable[str]) -> Iterator[tuple[str, Submission]]:
        """In the order asked for, reading a little ahead. It keeps no transaction open: any thread may advance it."""
        for chunk in in_chunks(digests, 64):
            with self._database.read() as connection:
                query = select(submissions.c.digest, submissions.c.size).where(submissions.c.digest.in_(chunk))
                largest = max(size for _, size in connection.execute(query).all())
            for part in in_chunks(chunk, max(1, CHUNK_BYTES // largest)):
                with self._database.read() as connection:
                    rows = {
                        row.digest: row
                        for row in connection.execute(select(submissions).where(submissions.c.digest.in_(part)))
                    }
                for digest in part:
                    files = msgpack.decode(rows[digest].files, type=Files)
                    yield digest, Submission("", files, problem=rows[digest].problem)

    def _reconcile(
        self, assignment: str, chunk: dict[str, list[_Packed]], run: Callable[[], int] | None, outdated: list[str]
    ) -> int:
        query = select(*_FIELDS, attempts.c.replaces).where(_RECORDED, attempts.c.assignment == assignment)
        with self._database.write() as connection:
            recorded: dict[str, list[Attempt]] = defaultdict(list)
            replaced = set()
            for part in narrowed(query.order_by(attempts.c.id), attempts.c.student, chunk):
                for *fields, replaces in connection.execute(part):
                    recorded[fields[1]].append(Attempt(*fields))
                    replaced.add(replaces)
            new = []
            for student, theirs in chunk.items():
                by_identity = {(packed.digest, packed.submitted_at): packed for packed in theirs}
                found = new_attempts([packed.arrival for packed in theirs], recorded[student], replaced)
                new += [(by_identity[each.digest, each.submitted_at], corrects) for each, corrects in found]
                if not found and all(attempt.source != theirs[0].source for attempt in recorded[student]):
                    last = in_order([attempt for attempt in recorded[student] if attempt.id not in replaced])[-1]
                    outdated += [student] if all(packed.digest != last.digest for packed in theirs) else []
            if new:
                received_at, number = now(), run() if run else None
                rows = [packed.row(assignment, received_at, number, replaces) for packed, replaces in new]
                self._store(connection, [packed for packed, _ in new], rows)
        return len(new)

    def _store(self, connection: Connection, packed: Sequence[_Packed], rows: list[dict[str, Any]]) -> range:
        self._students.add_missing({one.student for one in packed})
        connection.execute(insert(submissions).on_conflict_do_nothing(), [one.stored for one in packed])
        return insert_numbered(connection, attempts, rows)


def digest_of(submission: Submission) -> str:
    """The digest that an attempt with these files would have."""
    return _Packed(HandIn(submission)).digest


def attempts_in(rows: Sequence[Sequence[Any]]) -> list[Attempt]:
    """One student's attempts from their rows, in order and without those that were corrected."""
    standing: dict[int, Attempt] = {}  # by the id whose place in the order of recording each has
    places: dict[int, int] = {}
    for *fields, replaces, result, outline, scores in rows:
        attempt = Attempt(*fields)
        if result is not None:
            attempt.result, attempt.outline, attempt.scores = result, outline, load(scores, Scores)
        place = places.get(replaces)
        if place is not None and not (attempt.submitted_at and place in standing):
            standing.pop(place, None)
            place = None
        # A correction with a time takes the place of what it corrects, so it overtakes no file sent by hand since.
        places[attempt.id] = place or attempt.id
        standing[place or attempt.id] = attempt
    return in_order(list(standing.values()))


def in_order(recorded: list[Attempt]) -> list[Attempt]:
    """By time, given the order of recording. An attempt without a time comes after all that were recorded before it."""
    if len(recorded) == 1:
        return recorded
    latest, keys = datetime.min.replace(tzinfo=UTC), []
    for position, attempt in enumerate(recorded):
        latest = max(latest, attempt.submitted_at or latest)
        keys.append((attempt.submitted_at or latest, position))
    return [recorded[position] for _, position in sorted(keys)]
