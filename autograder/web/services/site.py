"""What the server holds while it runs: the gradebook, and each assignment's graders."""

from __future__ import annotations

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from flask import current_app
from werkzeug.exceptions import NotFound

from autograder.course import assignment_names
from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.web.rate_limit import RateLimit
from autograder.web.services.assignment_cache import FRESH_SECONDS, AssignmentCache
from autograder.web.services.grading_queue import GradingQueue
from autograder.web.services.previewer import Previewer
from autograder.web.settings import ServerSettings
from autograder.web.store import uploads
from autograder.web.store.grade_cache import GradeCache

IDLE_SECONDS = 30 * 60  # after which a warm grader gives its memory back
ROUND_SECONDS = 60


class Station:
    def __init__(self, shelf: AssignmentCache, settings: ServerSettings) -> None:
        self.name, self.shelf = shelf.name, shelf
        self.board = GradeCache(shelf.book, shelf.name)
        self.previewer = Previewer(shelf, settings)
        self.clerk = GradingQueue(shelf, settings, self.previewer)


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
        self._stations: dict[str, Station] = {}
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._rounds = threading.Thread(target=self._make_rounds, daemon=True)

    def __enter__(self) -> Self:
        for station in self.stations():
            for attempt in uploads.unchecked(self.book, station.name):
                station.previewer.check(attempt)
            station.clerk.catch_up()
        self._rounds.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._rounds.join()
        for station in list(self._stations.values()):
            station.previewer.close()
            station.clerk.close()
        self.book.close()

    def names(self) -> list[str]:
        if time.monotonic() - self._listed_at > FRESH_SECONDS:  # listing an nbgrader course runs its config
            self._listed_at = time.monotonic()
            with suppress(AutograderError):  # each assignment's shelf reports it
                self._names = assignment_names(self.course)
        return self._names

    def stations(self) -> list[Station]:
        return [self.station(name) for name in self.names()]

    def station(self, name: str) -> Station:
        with self._lock:
            if name not in self._stations:
                if name not in self.names():
                    raise NotFound
                self._stations[name] = Station(AssignmentCache(self.course, name, self.book), self.settings)
            return self._stations[name]

    def _make_rounds(self) -> None:
        while not self._stopping.wait(ROUND_SECONDS):
            for station in list(self._stations.values()):
                station.previewer.rest(IDLE_SECONDS)
                station.clerk.rest(IDLE_SECONDS)


def site() -> Site:
    found: Site = current_app.extensions["site"]
    return found
