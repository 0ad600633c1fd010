"""Runs the visible checks on uploads, in the background."""

from __future__ import annotations

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from autograder.course.model import Files
from autograder.errors import AutograderError
from autograder.gradebook.model import Attempt
from autograder.grading.grader import Grader
from autograder.grading.machine import default_jobs
from autograder.grading.patience import Patience
from autograder.intake.model import Work
from autograder.results import dump
from autograder.student.preview import run_visible_checks
from autograder.student.replies import Preview
from autograder.web.services.assignment_cache import AssignmentCache
from autograder.web.settings import ServerSettings
from autograder.web.store import uploads

SLOW_WORKERS = 2  # for uploads that have proved slow; limits count CPU time, so they may share the cores

log = logging.getLogger("autograder")


class Previewer:
    """Students take turns: each has one upload running at a time, their newest first. A slow one moves aside."""

    def __init__(self, source: AssignmentCache, settings: ServerSettings) -> None:
        self._source, self._sandbox = source, settings.sandbox
        quick_workers = settings.jobs or default_jobs() + 1
        self._jobs, self._patience = quick_workers + SLOW_WORKERS, Patience()
        self._pool = ThreadPoolExecutor(quick_workers, "visible")
        self._slow_pool = ThreadPoolExecutor(SLOW_WORKERS, "visible-slow")
        self._queues: dict[str, list[Attempt]] = {}
        self._changed, self._swapping = threading.Condition(), threading.Lock()
        self._grader: Grader | None = None
        self._used_at, self._closed = 0.0, False
        self.problem = ""  # why the last upload could not be checked

    def check(self, attempt: Attempt) -> None:
        with self._changed:
            if attempt.student not in self._queues:
                self._pool.submit(self._take_turn, attempt.student)
            self._queues.setdefault(attempt.student, []).append(attempt)

    def warm_up(self) -> None:
        """For a student who is about to hand in. It does not wait."""
        with suppress(AutograderError):
            self._current()

    def execute(self, files: Files) -> Work:
        return self._current().execute(files)

    def wait_until_idle(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._queues, seconds)

    def close_if_idle(self, idle_seconds: float) -> None:
        if time.monotonic() - self._used_at > idle_seconds:
            self._retire(self._grader)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._queues.clear()
            self._changed.notify_all()
        with self._swapping:
            grader = self._grader
        self._retire(grader)
        for pool in (self._pool, self._slow_pool):
            pool.shutdown(cancel_futures=True)

    def _current(self) -> Grader:
        assignment = self._source.assignment
        if (old := self._grader) and old.assignment is not assignment:
            self._retire(old)
        with self._swapping:
            if self._closed:
                raise AutograderError("The server is stopping.")
            if self._grader is None:
                self._grader = Grader(assignment, jobs=self._jobs, sandbox=self._sandbox, visible=True).__enter__()
            self._used_at = time.monotonic()
            return self._grader

    def _retire(self, grader: Grader | None) -> None:
        with self._swapping:
            if grader is None or grader is not self._grader:
                return
            self._grader = None
        grader.__exit__()

    def _take_turn(self, student: str) -> None:
        with self._changed:
            if self._closed:
                return
            attempt = self._queues[student].pop()
        is_done = self._store_preview(attempt, self._patience)
        with self._changed:
            if not (is_done or self._closed):
                self._slow_pool.submit(self._store_preview, attempt, None)
            if self._queues.get(student):
                self._pool.submit(self._take_turn, student)
            else:
                self._queues.pop(student, None)
                self._changed.notify_all()

    def _store_preview(self, attempt: Attempt, patience: Patience | None) -> bool:
        """Returns False if it outlasts the patience."""
        book = self._source.book
        try:
            if uploads.preview(book, attempt.id) is None:
                if (preview := self._preview(attempt, patience)) is None:
                    return False
                if not self._closed:  # or the next start checks it
                    uploads.set_preview(book, attempt.id, dump(preview))
        except Exception:
            log.exception("The visible checks of attempt %s were not stored.", attempt.id)
        return True

    def _preview(self, attempt: Attempt, patience: Patience | None) -> Preview | None:
        try:
            return self._run(self._source.book.attempts.submission(attempt.digest).files, patience)
        except Exception:  # the student must not be left waiting
            log.exception("The visible checks of attempt %s failed.", attempt.id)
            return Preview(not_run=True)

    def _run(self, files: Files, patience: Patience | None) -> Preview | None:
        while True:
            grader = None
            try:
                grader = self._current()
                run = partial(run_visible_checks, grader, files)
                if (found := patience.attempt(grader.outline, run) if patience else run()) is None:
                    return None
                preview, problem = found
                if grader is self._grader:
                    self.problem = problem
                    return preview
            except AutograderError as error:
                if grader is None or grader is self._grader:
                    self.problem = error.message
                    self._retire(grader)
                    return Preview(not_run=True)
            # The tests changed meanwhile, and that grader was closed under it.
