"""Grades with the hidden tests, in the background: uploads as they come, and the whole class when asked."""

from __future__ import annotations

import logging
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from autograder.batch.grade import apply_grading, grade
from autograder.batch.graders import grader_for
from autograder.batch.summary import Summary
from autograder.batch.waiting import grade_waiting
from autograder.errors import AutograderError
from autograder.gradebook import plans
from autograder.gradebook.editing.nbgrader_import import follow_late_rule
from autograder.gradebook.model import Run
from autograder.gradebook.plans import Plan, PlanOutdated
from autograder.grading.base_grader import BaseGrader
from autograder.web.services.assignment_cache import AssignmentCache
from autograder.web.services.previewer import Previewer
from autograder.web.services.slow_lane import SlowLane
from autograder.web.settings import ServerSettings
from autograder.web.store.uploads import ungraded

GATHER_SECONDS = 0.5  # so that a rush of uploads is graded in batches
GIVE_WAY_SECONDS = 1  # for each submission, to students who are waiting for their visible checks
WAIT_SECONDS = 45  # for one student's result; proxies commonly give up on a page after 60

log = logging.getLogger("autograder")


@dataclass
class GradingJob:
    """The instructor's last request to grade. If earlier scores would move, its summary holds a plan that waits."""

    download: Path | None  # in a folder of its own, which is deleted when the job no longer needs it
    is_running: bool = True
    done: int = 0
    total: int | None = None
    summary: Summary | None = None
    was_outdated: bool = False  # the plan had to be made again
    error: str = ""

    @property
    def source(self) -> str:
        return self.download.name if self.download else ""

    @property
    def plan(self) -> Plan[Any] | None:
        return self.summary.plan if self.summary and not self.is_running else None

    def clean_up(self) -> None:
        if self.download:
            shutil.rmtree(self.download.parent, ignore_errors=True)


class GradingQueue:
    """One assignment's hidden runs, which take turns on one thread."""

    def __init__(self, source: AssignmentCache, settings: ServerSettings, previewer: Previewer) -> None:
        self._source, self._previewer = source, previewer
        self._options: dict[str, Any] = {
            "jobs": settings.jobs,
            "sandbox": settings.sandbox,
            "allow_unsealed": settings.allow_unsealed,
        }
        self._thread = ThreadPoolExecutor(1, "hidden")
        one_worker: dict[str, Any] = self._options | {"jobs": 1}
        self._slow_lane = SlowLane(lambda tested: grader_for(tested, source.course, **one_worker), self.catch_up)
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

    def grade_and_wait(self, student: str) -> None:
        """Like `catch_up`, but it waits a while for the result."""
        self.catch_up(student)
        deadline = time.monotonic() + WAIT_SECONDS
        wait([self._thread.submit(int)], WAIT_SECONDS)
        self._slow_lane.wait(deadline - time.monotonic())
        wait([self._thread.submit(int)], deadline - time.monotonic())

    def grade_class(self, download: Path | None, **options: Any) -> None:
        """Start a job, in place of any that waits for a decision. `options` are those of `grade`."""
        job = GradingJob(download)
        with self._lock:
            if self.job and self.job.is_running:
                job.clean_up()
                raise AutograderError("This assignment is being graded already. Wait for that to finish.")
            self._replace_job(job)
            self._thread.submit(self._work_on, job, partial(self._grade_class, job, options))

    def decide(self, token: str, *, apply: bool) -> bool:
        """Apply or discard the waiting plan. Returns False if no plan with this token waits."""
        with self._lock:
            job = self.job
            if not (job and job.summary and job.plan and job.plan.token == token):
                return False
            if apply:
                job.is_running, job.total = True, None
                self._thread.submit(self._work_on, job, partial(self._apply, job, job.summary))
            else:
                self._replace_job(None)
            return True

    def after_undo(self) -> None:
        """Drop the last job's report, which no longer holds, and grade the uploads that lost their result."""
        with self._lock:
            if self.job and not self.job.is_running:
                self._replace_job(None)
        self.catch_up()

    def close_if_idle(self, idle_seconds: float) -> None:
        if self.problem:
            self.catch_up()
        elif self._grader and time.monotonic() - self._used_at > idle_seconds:
            self._thread.submit(self._close_grader)

    def close(self) -> None:
        """An upload whose grading this cuts short keeps no result, so the next server grades it."""
        self._stopping.set()
        self._slow_lane.close()
        for grader in filter(None, (self._grader, self._class_grader)):
            grader.close()
        self._thread.shutdown()
        self._replace_job(None)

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
                grade_waiting(
                    source.book, self._grader, students, progress=self._pause, grade_if_quick=self._slow_lane.grade
                )
            self.problem = ""
        except Exception as error:
            self.problem = self._explain(error)
            self._close_grader()

    def _replace_job(self, job: GradingJob | None) -> None:
        if self.job:
            self.job.clean_up()
        self.job = job

    def _work_on(self, job: GradingJob, step: Callable[[], Summary]) -> None:
        try:
            job.summary = step()
        except Exception as error:
            job.summary, job.error = None, self._explain(error)
        if not (job.summary and job.summary.plan):
            job.clean_up()
        job.is_running = False
        if self.problem and not self._stopping.is_set():  # uploads may have been waiting for this regrade
            self.catch_up()

    def _grade_class(self, job: GradingJob, options: dict[str, Any]) -> Summary:
        def progress(done: int, total: int) -> None:
            job.done, job.total = done, total
            self._pause()

        def started(grader: BaseGrader) -> None:
            self._class_grader = grader
            self._require_running()

        source = self._source
        options = {"plan_only": source.book.scheme(source.name).is_graded, **self._options, **options}
        summary = grade(source.name, job.download, course=source.course, progress=progress, started=started, **options)
        return summary if summary.plan is None or summary.plan.needs_consent else self._apply(job, summary)

    def _apply(self, job: GradingJob, planned: Summary) -> Summary:
        """If the plan no longer holds, the summary has the one that does."""
        try:
            return apply_grading(self._source.book, planned)
        except PlanOutdated:
            assert planned.plan
            plan, job.was_outdated = plans.preview(self._source.book, planned.plan.action), True
            return replace(planned, plan=plan, moves=plan.moves)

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
