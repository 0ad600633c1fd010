"""Every submission's bytes, and who handed them in when."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

from msgspec import msgpack
from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.sqlite import insert

from autograder.course.model import Files
from autograder.gradebook.model import WEB, Attempt, ChangeKind, HandIn, Scores
from autograder.gradebook.store.changes import Changes
from autograder.gradebook.store.database import Database, in_chunks, insert_numbered, narrowed
from autograder.gradebook.store.schema import attempts, gradings, results, runs, submissions
from autograder.gradebook.store.students import Students
from autograder.gradebook.times import now
from autograder.intake.model import Submission
from autograder.results import load

CHUNK_BYTES = 8 * 2**20  # of submissions in memory at once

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
_WITH_SCORES = (
    select(*_FIELDS, attempts.c.replaces, *results.c["id", "outline", "scores"])
    .select_from(attempts.outerjoin(gradings, gradings.c.id == _LAST_GRADING).outerjoin(results))
    .where(attempts.c.run.is_(None) | attempts.c.run.not_in(_UNDONE), ~attempts.c.withdrawn)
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

    def is_same(self, attempt: Attempt) -> bool:
        return (attempt.digest, attempt.submitted_at, attempt.late) == (self.digest, self.submitted_at, self.late)

    def corrects(self, attempt: Attempt) -> bool:
        """The same bytes with another time, or other bytes with the same time: someone mended the source.

        The time on one of our own receipts needs no mending.
        """
        if self.submitted_at is not None and attempt.submitted_at == self.submitted_at:
            return True
        return attempt.digest == self.digest and attempt.source != WEB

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

    def take_in(self, assignment: str, hand_ins: Iterable[HandIn], run: Callable[[], int] | None = None) -> int:
        """Record and count what is new in a folder or download, which lists each student's attempts together.

        Taking the same ones in again changes nothing. `run` gives the run that new attempts belong to.
        """
        added = size = 0
        chunk: dict[str, list[_Packed]] = {}
        for student, theirs in groupby(map(_Packed, hand_ins), key=lambda packed: packed.student):
            batch = list(theirs)
            chunk.setdefault(student, []).extend(batch)
            size += sum(packed.size for packed in batch)
            if size > CHUNK_BYTES or len(chunk) >= 500:
                added += self._reconcile(assignment, chunk, run)
                chunk, size = {}, 0
        return added + (self._reconcile(assignment, chunk, run) if chunk else 0)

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

    def _reconcile(self, assignment: str, chunk: dict[str, list[_Packed]], run: Callable[[], int] | None) -> int:
        with self._database.write() as connection:
            known = self.of(assignment, chunk)
            new = [pair for student, theirs in chunk.items() for pair in _whats_new(theirs, known.get(student, []))]
            if new:
                received_at, number = now(), run() if run else None
                rows = [packed.row(assignment, received_at, number, replaces) for packed, replaces in new]
                self._store(connection, [packed for packed, _ in new], rows)
        return len(new)

    def _store(self, connection: Connection, packed: Sequence[_Packed], rows: list[dict[str, Any]]) -> range:
        self._students.add_missing({one.student for one in packed})
        connection.execute(insert(submissions).on_conflict_do_nothing(), [one.stored for one in packed])
        return insert_numbered(connection, attempts, rows)


def attempts_in(rows: Sequence[Sequence[Any]]) -> list[Attempt]:
    replaced = {row[8] for row in rows}
    standing = []
    for *fields, _, result, outline, scores in rows:
        if fields[0] not in replaced:
            standing.append(attempt := Attempt(*fields))
            if result is not None:
                attempt.result, attempt.outline, attempt.scores = result, outline, load(scores, Scores)
    return in_order(standing)


def in_order(recorded: list[Attempt]) -> list[Attempt]:
    """By time. An attempt without one comes after all that were recorded before it, and before the rest."""
    if len(recorded) == 1:
        return recorded
    ordered: list[Attempt] = []
    for _, stretch in groupby(recorded, key=lambda attempt: attempt.submitted_at is None):
        ordered += sorted(stretch, key=lambda attempt: (attempt.submitted_at, attempt.id))
    return ordered


def _whats_new(incoming: list[_Packed], known: list[Attempt]) -> Iterator[tuple[_Packed, int | None]]:
    """Those of one student's hand-ins that need a record, each with the attempt that it corrects."""
    distinct = {(packed.digest, packed.submitted_at): packed for packed in incoming}
    # Work that comes without a time says nothing new where we have it with one.
    timed = {digest for digest, submitted_at in distinct if submitted_at}
    if known and known[-1].submitted_at and len(distinct) == 1:
        timed.add(known[-1].digest)
    incoming = [packed for packed in distinct.values() if packed.submitted_at or packed.digest not in timed]
    incoming.sort(key=lambda packed: packed.submitted_at is not None)
    untimed = sum(packed.submitted_at is None for packed in incoming)
    # Work that a later download without times has pushed back must be recorded again to be the latest once more.
    starts = [place for place, attempt in enumerate(known) if attempt.submitted_at is None][-max(1, untimed) :]
    recent = known[starts[0] :] if starts else known
    if any(not any(map(packed.is_same, recent)) for packed in incoming[:untimed]):
        recent = []
    spare = [attempt for attempt in known if not (attempt in recent and any(p.is_same(attempt) for p in incoming))]
    for packed in incoming:
        if any(map(packed.is_same, recent)):
            continue
        corrected = next(filter(packed.corrects, reversed(spare)), None)
        if corrected:
            spare.remove(corrected)
        yield packed, corrected.id if corrected else None
