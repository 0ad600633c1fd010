"""Finds the failing examples for feedback pages as students open them."""

from __future__ import annotations

import threading
import time
from collections import OrderedDict
from collections.abc import Collection
from contextlib import suppress

from autograder.course.model import Files
from autograder.errors import AutograderError
from autograder.gradebook.model import Attempt
from autograder.grading.grader import Grader
from autograder.results import Counterexample, QuestionResult
from autograder.web.services.assignment_cache import AssignmentCache
from autograder.web.settings import ServerSettings

MAX_REMEMBERED = 2000  # results


class ExampleFinder:
    """One assignment's search. It keeps a grader warm, and what it found, so that a reload runs nothing."""

    def __init__(self, source: AssignmentCache, settings: ServerSettings) -> None:
        self._source, self._settings = source, settings
        self._lock = threading.Lock()
        self._grader: Grader | None = None
        self._found: OrderedDict[int | None, dict[str, list[Counterexample]]] = OrderedDict()
        self._used_at = 0.0

    def find(
        self, attempt: Attempt, files: Files, results: Collection[QuestionResult]
    ) -> dict[str, list[Counterexample]]:
        """By question. A page can do without them, so there are none where the assignment cannot be run."""
        found = self._found.get(attempt.result)
        if found is None:
            with suppress(AutograderError):
                grader = self._current()
                found = grader.counterexamples(files, results)
                with self._lock:
                    if grader is self._grader:  # else it was closed under the search
                        self._found[attempt.result] = found
                    if len(self._found) > MAX_REMEMBERED:
                        self._found.popitem(last=False)
        return found or {}

    def close_if_idle(self, idle_seconds: float) -> None:
        if time.monotonic() - self._used_at > idle_seconds:
            self.close()

    def close(self) -> None:
        with self._lock:
            grader, self._grader = self._grader, None
        if grader:
            grader.close()

    def _current(self) -> Grader:
        source, settings = self._source, self._settings
        assignment, limits = source.assignment, source.book.outline(source.name).time_limits
        with self._lock:
            if self._grader and self._grader.assignment is not assignment:
                self._grader.close()
                self._grader = None
            if self._grader is None:
                self._grader = Grader(assignment, jobs=settings.jobs, sandbox=settings.sandbox, time_limits=limits)
            self._used_at = time.monotonic()
            return self._grader
