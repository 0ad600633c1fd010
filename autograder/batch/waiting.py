"""Grading the stored attempts that lack a result from the current tests."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Collection

from autograder.batch.engine import Engine, is_sound
from autograder.gradebook.book import Gradebook
from autograder.gradebook.store.database import in_chunks
from autograder.intake.model import Submission
from autograder.results import Result

Progress = Callable[[int, int], object]  # submissions done, and in all

SAVE_SECONDS = 1.0  # the most work that a killed run repeats
SAVE_RESULTS = 250


class OpenRun:
    """A run that is recorded only once it changes something, so that `undo` always has something to undo.

    It carries on an unfinished run. With `join` it adds to the last one, if that had the same tests.
    """

    def __init__(self, book: Gradebook, engine: Engine, *, who: str = "", why: str = "", join: bool = False) -> None:
        self._book, self._name, self._tests, self._who, self._why = book, engine.assignment.name, engine.tests, who, why
        self._join = join
        self.id = self._open_already()
        self._finishes = not (join and self.id and book.runs.current(self._name))

    def __call__(self) -> int:
        if self.id is None:
            with self._book.database.write():  # another process may be starting the same run
                runs = self._book.runs
                self.id = self._open_already() or runs.start(self._name, self._tests, who=self._who, why=self._why)
        return self.id

    def _open_already(self) -> int | None:
        last = self._book.runs.last(self._name)
        if last and (last.outline is None or (last.tests == self._tests and (self._join or not last.finished))):
            return last.id
        return None

    def use(self, outline: int) -> None:
        self._book.runs.update(self(), outline=outline, tests=self._tests)

    def finish(self) -> None:
        if self.id and self._finishes:
            self._book.runs.update(self.id, finished=True)


def grade_waiting(
    book: Gradebook,
    engine: Engine,
    students: Collection[str] | None = None,
    *,
    fresh: bool = False,
    progress: Progress | None = None,
    run: OpenRun | None = None,
) -> int:
    """Returns how many submissions were run. With none it starts no grader. Without `run`, results join the last."""
    name, run = engine.assignment.name, run or OpenRun(book, engine, join=True)
    stored = book.runs.outlines(name).items()
    outlines = {number: outline for number, (tests, outline) in stored if tests == engine.tests and is_sound(outline)}
    waiting, reused = _sort_out(book, name, students, [] if fresh else list(outlines))
    outline = max(outlines, default=0)
    found = engine.start().outline if waiting or not outlines else outlines[outline]
    if found != outlines.get(outline):
        outline = book.runs.add_outline(name, engine.tests, found)
    current = book.runs.current(name)
    if waiting or reused or run.id or not current or current.tests != engine.tests:
        with book.database.write():
            run.use(outline)
            if reused:
                book.runs.assign(run(), reused)
        if waiting:
            _grade(book, engine, run(), outline, waiting, progress)
        run.finish()
    return len(waiting)


def _sort_out(
    book: Gradebook, name: str, students: Collection[str] | None, outlines: list[int]
) -> tuple[dict[str, list[int]], list[tuple[int, int]]]:
    """The attempts to grade, by their bytes; and the (attempt, result) pairs that need no grading."""
    waiting: dict[str, list[int]] = defaultdict(list)
    reused = []
    with book.database.read():
        scheme = book.scheme(name)
        for chunk in in_chunks(book.class_of(name) if students is None else students):
            standing = book.changes.in_force(name, chunk)
            needed = [
                attempt
                for student, attempts in book.attempts.of(name, chunk).items()
                for contenders in [scheme.contenders(attempts, standing[student])]
                for attempt in attempts
                if attempt.result is None or attempt in contenders
            ]
            known = book.runs.reusable(outlines, {attempt.digest for attempt in needed})
            for attempt in needed:
                if attempt.digest not in known:
                    waiting[attempt.digest].append(attempt.id)
                elif attempt.result not in known[attempt.digest]:
                    reused.append((attempt.id, known[attempt.digest][-1]))
    return waiting, reused


def _grade(
    book: Gradebook, engine: Engine, run: int, outline: int, waiting: dict[str, list[int]], progress: Progress | None
) -> None:
    grader = engine.start()
    unsaved: list[tuple[str, Result]] = []

    def grade_one(item: tuple[str, Submission]) -> Result:
        submission = item[1]
        return grader.held(submission.problem) if submission.problem else grader.grade(submission.files)

    def save() -> None:
        if unsaved:
            with book.database.write():
                stored = zip(unsaved, book.runs.add_results(outline, unsaved), strict=True)
                book.runs.assign(
                    run, ((attempt, result) for (digest, _), result in stored for attempt in waiting[digest])
                )
            unsaved.clear()

    report = progress or (lambda done, total: None)
    report(0, len(waiting))
    saved_at = time.monotonic()
    finished = grader.map(grade_one, book.attempts.submissions(waiting))
    try:
        for done, ((digest, _), result) in enumerate(finished, 1):
            engine.require_open()  # or a result that was cut short would be stored as a grader error
            unsaved.append((digest, result))
            if len(unsaved) >= SAVE_RESULTS or time.monotonic() - saved_at > SAVE_SECONDS:
                save()
                saved_at = time.monotonic()
            report(done, len(waiting))
    finally:
        save()
