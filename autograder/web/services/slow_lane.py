"""Grades slow uploads on a thread of their own, so that the uploads behind them need not wait."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing

from autograder.course.model import Assignment, Files
from autograder.grading.base_grader import BaseGrader
from autograder.grading.patience import Patience
from autograder.results import Result


class SlowLane:
    """It stores nothing. It calls `finished` when a result is ready, and gives that out when it is next asked."""

    def __init__(self, new_grader: Callable[[Assignment], BaseGrader], finished: Callable[[], object]) -> None:
        self._new_grader, self._finished = new_grader, finished
        self._patience, self._thread = Patience(), ThreadPoolExecutor(1, "slow")
        self._results: dict[tuple[str, str], Future[Result]] = {}  # by the tests' version and the submission's digest
        self._lock, self._is_closed = threading.Lock(), False
        self._grader: BaseGrader | None = None

    def grade(self, grader: BaseGrader, digest: str, files: Files) -> Result | None:
        """The result, if it is ready or `grader` is quick to give it."""
        key = grader.tests, digest
        if key in self._results:
            return self._results.pop(key).result() if self._results[key].done() else None
        result = self._patience.attempt(grader.outline, lambda: grader.grade(files))
        with self._lock:
            if result is None and not self._is_closed:
                self._results[key] = self._thread.submit(self._grade_slowly, grader.assignment, files)
                self._results[key].add_done_callback(lambda _: self._is_closed or self._finished())
        return result

    def wait(self, seconds: float) -> None:
        """Until every upload that it has now is graded, and `finished` has been called."""
        with self._lock:
            last = [] if self._is_closed else [self._thread.submit(int)]
        wait(last, seconds)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        if self._grader:
            self._grader.close()
        self._thread.shutdown()

    def _grade_slowly(self, assignment: Assignment, files: Files) -> Result:
        with closing(self._new_grader(assignment)) as self._grader:
            if self._is_closed:  # `close` came too early to see this grader
                self._grader.close()
            return self._grader.grade(files)
