"""Runs the visible checks on uploads, in the background."""

from __future__ import annotations

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from autograder.course.model import Files
from autograder.errors import AutograderError
from autograder.gradebook.model import Attempt
from autograder.grading.grader import Grader
from autograder.grading.machine import default_jobs
from autograder.intake.model import Work
from autograder.results import Outline, Result, Status, dump
from autograder.student.replies import Preview, VisibleCheck, VisibleQuestion
from autograder.web.services.assignment_cache import AssignmentCache
from autograder.web.settings import ServerSettings
from autograder.web.store import uploads

SPARE_WORKERS = 2  # limits count CPU time, so a few endless loops need not hold up the queue

log = logging.getLogger("autograder")


class Previewer:
    """Students take turns: each has one upload running at a time, their newest first."""

    def __init__(self, source: AssignmentCache, settings: ServerSettings) -> None:
        self._source, self._sandbox = source, settings.sandbox
        self._jobs = settings.jobs or default_jobs() + SPARE_WORKERS
        self._pool = ThreadPoolExecutor(self._jobs, "visible")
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
        self._pool.shutdown(cancel_futures=True)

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
        book = self._source.book
        try:
            if uploads.preview(book, attempt.id) is None:
                content = self._preview(attempt)
                if not self._closed:  # or the next start checks it
                    uploads.set_preview(book, attempt.id, content)
        except Exception:
            log.exception("The visible checks of attempt %s were not stored.", attempt.id)
        with self._changed:
            if self._queues.get(student):
                self._pool.submit(self._take_turn, student)
            else:
                self._queues.pop(student, None)
                self._changed.notify_all()

    def _preview(self, attempt: Attempt) -> bytes:
        try:
            return dump(self._run(self._source.book.attempts.submission(attempt.digest).files))
        except Exception:  # the student must not be left waiting
            log.exception("The visible checks of attempt %s failed.", attempt.id)
            return dump(Preview(not_run=True))

    def _run(self, files: Files) -> Preview:
        while True:
            grader = None
            try:
                grader = self._current()
                outline = grader.outline
                # Unsealed code could read the reference's results from the examiner, and raise them into a message.
                sealed = [q.name for q in outline.questions if not any(c.unsealable or c.broken for c in q.checks)]
                result = grader.grade(files, only=sealed)
                if grader is self._grader:
                    faulty = any(question.status is Status.GRADER_ERROR for question in result.questions)
                    self.problem = result.problem if faulty else ""
                    return Preview(not_run=True) if faulty else preview_of(outline, result)
            except AutograderError as error:
                if grader is None or grader is self._grader:
                    self.problem = error.message
                    self._retire(grader)
                    return Preview(not_run=True)
            # The tests changed meanwhile, and that grader was closed under it.


def preview_of(outline: Outline, result: Result) -> Preview:
    """What a student is told of a run of the visible checks."""
    if result.problem:
        return Preview(unreadable=result.problem)
    described = {check.id: check.description for question in outline.questions for check in question.checks}
    manual = {question.name for question in outline.questions if question.manual}
    ran = {question.name: question for question in result.questions if question.status is not Status.HELD}
    questions = [
        VisibleQuestion(
            q.name, q.status, [VisibleCheck(described[c.id], c.status, c.message) for c in q.checks], q.notes
        )
        for q in ran.values()
        if q.checks or q.notes or q.name in manual
    ]
    notes = [*result.incidents, *result.repairs]
    if left_out := [question.name for question in outline.questions if question.name not in ran]:
        notes.append(f"The visible checks of {', '.join(left_out)} cannot run on the server. Run them yourself.")
    return Preview(questions, notes)
