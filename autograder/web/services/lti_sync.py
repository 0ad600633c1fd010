"""Keeps the class list in step with the LMS's, and the LMS's grades in step with the published ones."""

from __future__ import annotations

import logging
import threading
import time
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from autograder.errors import AutograderError
from autograder.gradebook import plans
from autograder.gradebook.times import now
from autograder.lms.lti import grades
from autograder.lms.lti.claims import CourseRole
from autograder.lms.lti.client import LtiClient, Member
from autograder.lms.lti.records import LtiRecords
from autograder.lms.lti.roster import following, learners
from autograder.lms.lti.transport import PlatformError
from autograder.web.services.overview import Overview
from autograder.web.services.site import Site
from autograder.web.store import lti_sessions
from autograder.web.store.links import UserRole
from autograder.web.store.stages import AssignmentStage, stage_of, window

LOOK_SECONDS = 5.0  # between looks at the gradebook, to which the command line may write too
RETRY_SECONDS = 5.0  # after a first failure; it doubles with each further one
LONGEST_RETRY_SECONDS = 15 * 60.0
ROUND_SECONDS = 15 * 60.0  # after which the LMS is asked again, although nothing has changed here
ROLES = {
    CourseRole.LEARNER: UserRole.STUDENT,
    CourseRole.ASSISTANT: UserRole.MARKER,
    CourseRole.INSTRUCTOR: UserRole.INSTRUCTOR,
    None: None,
}

log = logging.getLogger("autograder")


@dataclass
class _Schedule:
    """When one job, the class list or an assignment's grades, is next done."""

    seen: object = None  # the state of things here when it was last done
    due: float = 0
    failures: int = 0

    def is_due(self, state: object) -> bool:
        return state != self.seen or time.monotonic() >= self.due

    def note(self, state: object, *, failed: bool) -> None:
        self.seen, self.failures = state, min(self.failures + 1, 20) if failed else 0
        pause = min(RETRY_SECONDS * 2 ** (self.failures - 1), LONGEST_RETRY_SECONDS) if failed else ROUND_SECONDS
        self.due = time.monotonic() + pause


class LtiSync:
    """One thread does it all, so that no page waits for an LMS that is slow."""

    def __init__(self, site: Site, records: LtiRecords) -> None:
        self._site, self._records = site, records
        self.class_notes: list[str] = []  # what in the class list waits for the instructor
        self.class_failure = ""
        self._schedules: dict[str, _Schedule] = {}  # by assignment, and "" for the class list
        self._woken, self._stopping = threading.Event(), threading.Event()
        self._followed: object = None  # the LMS's class and ours, when they were last compared
        self._asked_at = 0.0  # when the request began for the newest list that was taken over
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        """It does not wait for an LMS that hangs. The next server makes up for a round that is cut off."""
        self._stopping.set()
        self._woken.set()
        self._thread.join(2)

    def wake(self, *, again: str | None = None) -> None:
        """Look at the gradebook now. `again` names a job that is to be done even if nothing has changed."""
        if again is not None:
            self._schedules.pop(again, None)
        self._woken.set()

    def follow_class(self, client: LtiClient) -> list[Member]:
        """Read the LMS's members, and take over what needs no decision. Any thread may call it."""
        asked_at, members, book = time.monotonic(), client.members(), self._site.book
        people = learners(client.platform, members)
        with book.database.write():
            platform, course = self._records.connection()
            if platform != client.platform or not course.is_same(client.course):
                raise AutograderError("Another course was connected while the class list was being read.")
            if asked_at < self._asked_at:  # a slow answer would put out those who have joined since
                return members
            self._asked_at = asked_at
            # A plan computes the whole term's grades while writers wait, so none is made when nothing has changed.
            if self._followed != (people, book.students.all(), book.students.aliases()):
                outcome = plans.apply(book, following(people)).outcome
                self.class_notes = [*outcome.notes, *outcome.namesakes]
                self._followed = people, book.students.all(), book.students.aliases()
            lti_sessions.end_for_former_staff(book, {platform.account(m.user): ROLES[m.role] for m in members})
        self.class_failure = ""
        return members

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._woken.clear()
            try:
                self._look()
            except Exception:  # such as a full disk, which must not end the sending for good
                log.exception("Could not keep the LMS up to date")
            self._woken.wait(LOOK_SECONDS)

    def _look(self) -> None:
        if (course := self._records.course()) is None:
            return
        states: dict[str, object] = {"": course}
        states |= {name: (course, self._state(name)) for name in self._site.names() if self._is_published(name)}
        for job in self._schedules.copy().keys() - states.keys():  # in place, or a `wake` meanwhile would be lost
            self._schedules.pop(job, None)
        schedules = {job: self._schedules.setdefault(job, _Schedule()) for job in states}
        due = {job: schedule for job, schedule in schedules.items() if schedule.is_due(states[job])}
        if not due:
            return
        with closing(LtiClient(self._records)) as client:
            members = self._members(client)
            for job, schedule in due.items():
                if self._stopping.is_set():
                    return
                is_done = self._send(job, client, members) if job else members is not None
                schedule.note(states[job], failed=not is_done)

    def _is_published(self, name: str) -> bool:
        return stage_of(self._site.book, name) is AssignmentStage.PUBLISHED

    def _state(self, name: str) -> object:
        """All here that decides what the LMS should hold, apart from the passing of time."""
        records, served = self._records, self._site.assignment(name)
        summaries = {student: (grades.summary(grade), grade.due) for student, grade in served.grades.current().items()}
        history = records.book.runs.last(name), records.book.journal.all("")  # a class list can say who is who
        return summaries, history, grades.sending_choices(records, name), records.activities()

    def _members(self, client: LtiClient) -> list[Member] | None:
        try:
            return self.follow_class(client)
        except AutograderError as error:
            self.class_failure = error.message
            return None

    def _send(self, name: str, client: LtiClient, members: list[Member] | None) -> bool:
        """Returns whether all that may be sent has arrived."""
        try:
            if members is None:
                raise PlatformError(self.class_failure)
            if Overview(self._site.assignment(name)).is_out_of_date:
                raise AutograderError("The scores are out of date. Press “Grade again” on the assignment's page.")
            delivery = grades.send_grades(self._records, client, members, name, partial(self._may_see, name))
        except Exception as error:  # one assignment's trouble must not keep back the others
            if not isinstance(error, AutograderError):
                log.exception("Could not send the grades of %s", name)
            delivery = grades.record_failure(self._records, name, error)
        return not delivery.is_incomplete

    def _may_see(self, name: str, student: str) -> bool:
        if self._stopping.is_set():
            raise AutograderError("The server was stopped while it was sending.")
        return window(self._site.book, name, student, now()).stage is AssignmentStage.PUBLISHED
