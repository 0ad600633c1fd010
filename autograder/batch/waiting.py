"""Grading the stored attempts that lack a result from the current tests."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from autograder.batch.graders import is_sound
from autograder.course.model import Assignment, Files
from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Grade
from autograder.grading.base_grader import BaseGrader
from autograder.grading.fingerprint import fingerprint, tests_part
from autograder.grading.patience import Patience
from autograder.intake.model import Submission
from autograder.results import Outline, Result

Progress = Callable[[int, int], object]  # submissions done, and in all
QuickGrading = Callable[[BaseGrader, str, Files], Result | None]  # takes a submission's digest and files

SAVE_SECONDS = 1.0  # the most work that a killed run repeats
SAVE_RESULTS = 250


class OpenRun:
    """A run that is recorded only once it changes something, so that `undo` always has something to undo.

    It carries on an unfinished run. With `join` it adds to the last one, if that had the same tests.
    """

    def __init__(
        self, book: Gradebook, grader: BaseGrader, *, who: str = "", why: str = "", join: bool = False
    ) -> None:
        self._book, self._name, self._tests, self._who, self._why = book, grader.assignment.name, grader.tests, who, why
        self._join = join
        self.id = self._open_already()
        self._finishes = not (join and self.id and book.runs.current(self._name))

    def __call__(self) -> int:
        """The run's id. The first call records the run."""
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

    def is_needed(self) -> bool:
        """Whether it must be recorded even with no result to store: it has begun, or its tests are new."""
        current = self._book.runs.current(self._name)
        return bool(self.id) or current is None or current.tests != self._tests

    def use(self, outline: int, results: list[tuple[int, int]]) -> None:
        """Make this outline the assignment's, and make each (attempt, result) pair count."""
        with self._book.database.write():
            self._book.runs.update(self(), outline=outline, tests=self._tests)
            if results:
                self._book.runs.assign(self(), results)

    def finish(self) -> None:
        if self.id and self._finishes:
            self._book.runs.update(self.id, finished=True)


class ReadyResults:
    """Results that were worked out on a copy. The real gradebook stores them, but they count only once assigned."""

    def __init__(self, book: Gradebook, name: str, tests: str) -> None:
        self._book, self._name, self._tests = book, name, tests
        self._outline = 0
        self._results: dict[str, int] = {}  # by the submission's digest

    def use(self, outline: Outline) -> None:
        self._outline = _outline_id(self._book, self._name, self._tests, outline)

    def add(self, graded: list[tuple[str, Result]]) -> None:
        ids = self._book.runs.add_results(self._outline, graded)
        self._results |= {digest: result for (digest, _), result in zip(graded, ids, strict=True)}

    def assign(self, book: Gradebook, students: Collection[str] | None, run: OpenRun, *, fresh: bool) -> int:
        """Like `grade_waiting`, but it runs nothing. Work that has come in since stays ungraded."""
        reusable = [] if fresh else list(_sound_outlines(book, self._name, self._tests))
        waiting, pairs = _sort_out(book, self._name, students, reusable)
        pairs += [(attempt, result) for digest, result in self._results.items() for attempt in waiting.get(digest, ())]
        if pairs or run.is_needed():
            run.use(self._outline, pairs)
            run.finish()
        return len(self._results)


def is_out_of_date(book: Gradebook, assignment: Assignment, grades: Mapping[str, Grade] | None = None) -> bool:
    """Whether the tests have changed since the class was graded, or a regrade has not reached everybody."""
    current = book.runs.current(assignment.name)
    if current is None:
        return False
    has_changed = tests_part(current.tests) != tests_part(fingerprint(assignment))
    return has_changed or any(g.stale and g.problem for g in (grades or book.grades(assignment.name)).values())


def grade_waiting(
    book: Gradebook,
    grader: BaseGrader,
    students: Collection[str] | None = None,
    *,
    fresh: bool = False,
    progress: Progress | None = None,
    run: OpenRun | None = None,
    ready: ReadyResults | None = None,
    grade_if_quick: QuickGrading | None = None,
) -> int:
    """Grade what needs it, and return how many submissions were run. If none needs it, no grader is started.

    Without `run`, the results join the last run. `ready` is given a copy of each result. Slow submissions come
    last, once the others' results are stored. With `grade_if_quick`, they are left ungraded instead.
    """
    name = grader.assignment.name
    if run is None:
        _refuse_to_regrade(book, name, grader.tests, students)
        run = OpenRun(book, grader, join=True)
    known = _sound_outlines(book, name, grader.tests)
    waiting, reused = _sort_out(book, name, students, [] if fresh else list(known))
    found = grader.outline if waiting or not known else known[max(known)]
    outline = _outline_id(book, name, grader.tests, found)
    if ready:
        ready.use(found)
    if waiting or reused or run.is_needed():
        run.use(outline, reused)
        if waiting:
            _grade(book, grader, run(), outline, waiting, progress, ready, grade_if_quick)
        run.finish()
    return len(waiting)


def _refuse_to_regrade(book: Gradebook, name: str, tests: str, students: Collection[str] | None) -> None:
    """Grading one upload with changed tests would make everybody else's result stale, which is not its to decide."""
    current = book.runs.current(name)
    if current is None or students is None or tests_part(current.tests) == tests_part(tests):
        return
    if any(
        one.result for student, theirs in book.attempts.of(name).items() if student not in students for one in theirs
    ):
        raise AutograderError(
            f"The tests of {name} have changed since the class was graded, so new work waits for the regrade.",
            f"Run `autograder grade {name}`.",
            browser="Grade the class again on its page.",
        )


def _sound_outlines(book: Gradebook, name: str, tests: str) -> dict[int, Outline]:
    stored = book.runs.outlines(name).items()
    return {number: outline for number, (version, outline) in stored if version == tests and is_sound(outline)}


def _outline_id(book: Gradebook, name: str, tests: str, outline: Outline) -> int:
    """The id of this outline, which is stored if it is new."""
    known = _sound_outlines(book, name, tests)
    return max(known) if known and known[max(known)] == outline else book.runs.add_outline(name, tests, outline)


def _sort_out(
    book: Gradebook, name: str, students: Collection[str] | None, outlines: list[int]
) -> tuple[dict[str, list[int]], list[tuple[int, int]]]:
    """The ids of the attempts to grade, by their digest; and the (attempt, result) pairs that need no grading."""
    with book.database.read():
        scheme = book.scheme(name)
        needed = {
            attempt.id: attempt
            for record in book.records(name, students).values()
            for attempt in scheme.to_grade(record)
        }
        known = book.runs.reusable(outlines, {attempt.digest for attempt in needed.values()})
    waiting: dict[str, list[int]] = defaultdict(list)
    reused = []
    for attempt in needed.values():
        if attempt.digest not in known:
            waiting[attempt.digest].append(attempt.id)
        elif attempt.result not in known[attempt.digest]:
            reused.append((attempt.id, known[attempt.digest][-1]))
    return waiting, reused


def _grade(
    book: Gradebook,
    grader: BaseGrader,
    run: int,
    outline: int,
    waiting: dict[str, list[int]],
    progress: Progress | None,
    ready: ReadyResults | None,
    grade_if_quick: QuickGrading | None,
) -> None:
    unsaved: list[tuple[str, Result]] = []

    slow: dict[str, list[int]] = {}
    patience = Patience()

    def grade_one(item: tuple[str, Submission]) -> Result | None:
        digest, submission = item
        if submission.problem:
            return grader.held(submission.problem)
        if grade_if_quick:
            return grade_if_quick(grader, digest, submission.files)
        if digest in slow or len(waiting) == 1:
            return grader.grade(submission.files)
        return patience.attempt(grader.outline, lambda: grader.grade(submission.files))

    def save() -> None:
        if unsaved:
            with book.database.write():
                stored = zip(unsaved, book.runs.add_results(outline, unsaved), strict=True)
                book.runs.assign(
                    run, ((attempt, result) for (digest, _), result in stored for attempt in waiting[digest])
                )
            if ready:
                ready.add(unsaved)
            unsaved.clear()

    report = progress or (lambda done, total: None)
    report(0, len(waiting))
    done, saved_at = 0, time.monotonic()
    for batch in [waiting] if grade_if_quick else [waiting, slow]:
        try:
            for (digest, _), result in grader.map(grade_one, book.attempts.submissions(batch)) if batch else ():
                grader.require_open()  # or a result that was cut short would be stored as a grader error
                if result is None:
                    slow[digest] = waiting[digest]
                    continue
                unsaved.append((digest, result))
                if batch is slow or len(unsaved) >= SAVE_RESULTS or time.monotonic() - saved_at > SAVE_SECONDS:
                    save()
                    saved_at = time.monotonic()
                report(done := done + 1, len(waiting))
        finally:
            save()
