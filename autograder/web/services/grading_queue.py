"""Grades with the hidden tests, in the background: uploads as they come, and the whole class when asked."""

from __future__ import annotations

import logging
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.batch.grade import grade
from autograder.batch.graders import grader_for
from autograder.batch.summary import Summary
from autograder.batch.waiting import grade_waiting
from autograder.errors import AutograderError
from autograder.gradebook.editing.nbgrader_import import follow_late_rule
from autograder.gradebook.model import Run
from autograder.grading.base_grader import BaseGrader
from autograder.web.services.assignment_cache import AssignmentCache
from autograder.web.services.previewer import Previewer
from autograder.web.settings import ServerSettings
from autograder.web.store.uploads import ungraded

GATHER_SECONDS = 0.5  # so that a rush of uploads is graded in batches
GIVE_WAY_SECONDS = 1  # for each submission, to students who are waiting for their visible checks

log = logging.getLogger("autograder")


@dataclass
class GradingJob:
    """The instructor's last request to grade."""

    source: str
    done: int = 0
    total: int | None = None
    summary: Summary | None = None
    error: str = ""

    @property
    def is_running(self) -> bool:
        return not (self.summary or self.error)


class GradingQueue:
    def __init__(self, source: AssignmentCache, settings: ServerSettings, previewer: Previewer) -> None:
        self._source, self._previewer = source, previewer
        self._options: dict[str, Any] = {
            "jobs": settings.jobs,
            "sandbox": settings.sandbox,
            "allow_unsealed": settings.allow_unsealed,
        }
        self._thread = ThreadPoolExecutor(1, "hidden")
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._grader: BaseGrader | None = None  # for uploads
        self._class_grader: BaseGrader | None = None
        self._is_due, self._used_at = False, 0.0
        self._uploaders: set[str] | None = None  # since the last look; None for anybody
        self._runs: list[Run] = []  # at the last look
        self.job: GradingJob | None = None
        self.problem = ""  # why uploads are not being graded

    def catch_up(self, uploader: str | None = None) -> None:
        """Grade the uploads that lack a result, and nothing else: regrading is the instructor's decision."""
        with self._lock:
            self._uploaders = None if uploader is None or self._uploaders is None else self._uploaders | {uploader}
            if not self._is_due:
                self._is_due = True
                self._thread.submit(self._catch_up)

    def grade_class(self, download: Path | None, who: str) -> None:
        """The folder that `download` lies in is deleted afterwards."""
        with self._lock:
            if self.job and self.job.is_running:
                raise AutograderError("This assignment is being graded already. Wait for that to finish.")
            self.job = GradingJob(download.name if download else "")
            self._thread.submit(self._grade_class, self.job, download, who)

    def close_if_idle(self, idle_seconds: float) -> None:
        if self.problem:
            self.catch_up()
        elif self._grader and time.monotonic() - self._used_at > idle_seconds:
            self._thread.submit(self._close_grader)

    def close(self) -> None:
        """An upload whose grading this cuts short keeps no result, so the next server grades it."""
        self._stopping.set()
        for grader in filter(None, (self._grader, self._class_grader)):
            grader.close()
        self._thread.shutdown()

    def _catch_up(self) -> None:
        source = self._source
        if self._stopping.wait(GATHER_SECONDS):
            return
        is_first = not self._used_at
        with self._lock:
            self._is_due, self._used_at = False, time.monotonic()
            uploaders, self._uploaders = None if self.problem else self._uploaders, set()
        try:
            if (runs := source.book.runs.all(source.name)) != self._runs:  # an undo can take anybody's result away
                self._runs, uploaders = runs, None
            if students := ungraded(source.book, source.name, uploaders, errors_too=is_first):
                grader = grader_for(source.reload(), source.course, **self._options)
                if self._grader is None or self._grader.tests != grader.tests:
                    self._close_grader()
                    self._grader = grader
                self._require_running()
                follow_late_rule(source.book, source.course, source.name)
                grade_waiting(source.book, self._grader, students, progress=self._pause)
            self.problem = ""
        except Exception as error:
            self.problem = self._explain(error)
            self._close_grader()

    def _grade_class(self, job: GradingJob, download: Path | None, who: str) -> None:
        def progress(done: int, total: int) -> None:
            job.done, job.total = done, total
            self._pause()

        def started(grader: BaseGrader) -> None:
            self._class_grader = grader
            self._require_running()

        try:
            name, course = self._source.name, self._source.course
            job.summary = grade(
                name, download, course=course, progress=progress, started=started, who=who, **self._options
            )
        except Exception as error:
            job.error = self._explain(error)
        finally:
            if download:
                shutil.rmtree(download.parent)

    def _explain(self, error: Exception) -> str:
        if isinstance(error, AutograderError):
            return error.message
        log.exception("Grading %s failed.", self._source.name)
        return str(error) or repr(error)

    def _close_grader(self) -> None:
        grader, self._grader = self._grader, None
        if grader:
            grader.close()

    def _pause(self, *_: int) -> None:
        """Between submissions."""
        self._previewer.wait_until_idle(GIVE_WAY_SECONDS)

    def _require_running(self) -> None:
        """For a grader that `close` may have come too early to see."""
        if self._stopping.is_set():
            raise AutograderError("The server was stopped.")
