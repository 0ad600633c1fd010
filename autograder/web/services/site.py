"""What the server holds while it runs: the gradebook, and each assignment's graders."""

from __future__ import annotations

import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from flask import current_app
from werkzeug.exceptions import NotFound

from autograder.course import assignment_names
from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.feedback_files import remember_site_address
from autograder.web.rate_limit import RateLimit
from autograder.web.services.assignment_cache import FRESH_SECONDS, AssignmentCache
from autograder.web.services.examples import ExampleFinder
from autograder.web.services.grading_queue import GradingQueue
from autograder.web.services.previewer import Previewer
from autograder.web.services.visits import Visits
from autograder.web.settings import ServerSettings
from autograder.web.store import uploads
from autograder.web.store.grade_cache import GradeCache

IDLE_SECONDS = 30 * 60  # after which a warm grader gives its memory back
TIDY_SECONDS = 60


class ServedAssignment:
    """One assignment's files, grades and graders."""

    def __init__(self, source: AssignmentCache, settings: ServerSettings) -> None:
        self.name, self.source = source.name, source
        source.latest()  # if it was renamed, this brings its records along before any page reads them
        self.grades = GradeCache(source.book, source.name)
        self.previewer = Previewer(source, settings)
        self.queue = GradingQueue(source, settings, self.previewer)
        self.examples = ExampleFinder(source, settings)


class Site:
    """Entering it takes up the uploads that an earlier server left unfinished."""

    def __init__(self, course: str | Path, settings: ServerSettings) -> None:
        self.course, self.settings = Path(course).resolve(), settings
        self._names, self._listed_at = assignment_names(self.course), time.monotonic()
        if not self._names:
            raise AutograderError(
                f"{self.course} has no assignments. Run this in the course folder, name that with -C, "
                "or start one with `autograder init`."
            )
        self.book = Gradebook(self.course, create=True)
        self.uploading = RateLimit("uploads", {"1m": 6, "1d": 100})
        self.downloading = RateLimit("downloads", {"1m": 30})
        self.fetching = RateLimit("fetches", {"1m": 120})  # one command fetches every assignment of the term
        self.visits = Visits()
        self.closing = ExitStack()  # for optional services, which stop before the gradebook closes
        self._served: dict[str, ServedAssignment] = {}
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._tidier = threading.Thread(target=self._tidy_up, daemon=True)

    def __enter__(self) -> Self:
        if self.settings.url:
            remember_site_address(self.book, self.settings.url)
        for served in self.assignments():
            for attempt in uploads.unchecked(self.book, served.name):
                served.previewer.check(attempt)
            served.queue.catch_up()
        self._tidier.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.close()
        self._stopping.set()
        self._tidier.join()
        for served in list(self._served.values()):
            served.previewer.close()
            served.queue.close()
            served.examples.close()
        self.book.close()

    def names(self) -> list[str]:
        if time.monotonic() - self._listed_at > FRESH_SECONDS:  # listing an nbgrader course runs its config
            self._listed_at = time.monotonic()
            with suppress(AutograderError):  # each assignment's page reports it
                self._names = assignment_names(self.course)
        return self._names

    def assignments(self) -> list[ServedAssignment]:
        return [self.assignment(name) for name in self.names()]

    def assignment(self, name: str) -> ServedAssignment:
        with self._lock:
            if name not in self._served:
                if name not in self.names():
                    raise NotFound
                self._served[name] = ServedAssignment(AssignmentCache(self.course, name, self.book), self.settings)
            return self._served[name]

    def _tidy_up(self) -> None:
        while not self._stopping.wait(TIDY_SECONDS):
            self.visits.forget_idle()
            for served in list(self._served.values()):
                served.previewer.close_if_idle(IDLE_SECONDS)
                served.queue.close_if_idle(IDLE_SECONDS)
                served.examples.close_if_idle(IDLE_SECONDS)


def site() -> Site:
    """The one that is serving this request."""
    found: Site = current_app.extensions["site"]
    return found
