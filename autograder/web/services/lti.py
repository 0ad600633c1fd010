"""What the server holds for LTI, and its decision on whom a launch signs in."""

from __future__ import annotations

import secrets
import threading
import time
from contextlib import closing
from typing import Generic, TypeVar

from flask import current_app
from msgspec.structs import replace

from autograder.errors import AutograderError
from autograder.lms.lti.claims import CourseRole
from autograder.lms.lti.client import LtiClient
from autograder.lms.lti.launch import Launch, LaunchChecker, LaunchRefused
from autograder.lms.lti.records import LtiRecords
from autograder.lms.lti.registration import Tool
from autograder.lms.lti.roster import LTI
from autograder.lms.lti.transport import require_https
from autograder.web.services.lti_sync import ROLES, LtiSync
from autograder.web.services.site import Site
from autograder.web.store import lti_sessions
from autograder.web.store.links import MAX_NAME, UserRole, Visitor

T = TypeVar("T")


class Tickets(Generic[T]):
    """Values that are kept in memory for a while, each under a random code that works once."""

    def __init__(self, seconds: float, size: int) -> None:
        """`size` is the number of random bytes in a code."""
        self._seconds, self._size = seconds, size
        self._kept: dict[str, tuple[T, float]] = {}
        self._lock = threading.Lock()

    def issue(self, value: T) -> str:
        code = secrets.token_hex(self._size)
        with self._lock:
            self._kept = {each: kept for each, kept in self._kept.items() if time.monotonic() < kept[1]}
            self._kept[code] = value, time.monotonic() + self._seconds
        return code

    def take(self, code: str) -> T | None:
        with self._lock:
            value, until = self._kept.pop(code, (None, 0))
        return value if time.monotonic() < until else None


class NotConnected(LaunchRefused):
    """An instructor's first launch, which is a step of setting up and no mistake."""


class LtiService:
    def __init__(self, site: Site) -> None:
        self._site, self.records = site, LtiRecords(site.book)
        self.tool = Tool(f"Autograder ({site.course.name})", require_https(site.settings.url))
        self.launches, self.sync = LaunchChecker(self.records, self.tool), LtiSync(site, self.records)
        self.arrivals = Tickets[tuple[str, Launch]](60, 20)  # checked launches, each with its state
        self.offers = Tickets[Launch](60 * 60, 5)  # launches from courses that ask to be connected

    def require_our_course(self, launch: Launch) -> None:
        """Every course of the LMS can have the tool, so a launch counts only if it is from the connected one."""
        course = self.records.course()
        if course is None and launch.role is CourseRole.INSTRUCTOR:
            raise NotConnected(
                f"This course is not connected yet. Sign in at {self.tool.url} with your instructor's link, open “LMS” "
                f"and enter the code `{self.offers.issue(launch)}`. Then try this again."
            )
        if course is None or not course.is_same(launch.course):
            raise LaunchRefused("This link is not in the course that is connected here. Tell your instructor.")
        new = launch.course  # a launch may leave out a service
        members, columns = new.members_url or course.members_url, new.columns_url or course.columns_url
        if (new := replace(new, members_url=members, columns_url=columns)) != course:
            with self._site.book.database.write():
                if self.records.course() == course:
                    self.records.keep_course(new)

    def connect(self, launch: Launch | None) -> None:
        """Make the launch's course ours, or with None have no course. Everybody who came by a launch is signed out."""
        with self._site.book.database.write():
            if launch and launch.platform != self.records.platform():
                raise AutograderError("That code is from before the LMS was registered anew. Get a new one.")
            self.records.keep_course(launch.course if launch else None)
            lti_sessions.end_all(self._site.book)

    def admit(self, launch: Launch) -> Visitor:
        """Whom a launch from our course signs in. Only a student who is known already needs no request to the LMS."""
        book, role = self._site.book, ROLES[launch.role]
        if role is None:
            raise LaunchRefused("This is only for the course's students, teaching assistants and instructors.")
        if role is UserRole.STUDENT:
            self.records.keep_assistant(launch.account, teaches=False)
        if role is UserRole.STUDENT and (student := lti_sessions.student_with(book, launch.account)):
            return student
        listed = self._listed_role(launch)
        if self._is_non_editing_teacher(launch, listed):
            self.records.keep_assistant(launch.account, teaches=True)
            role, listed = UserRole.MARKER, self._listed_role(launch)  # which takes them out of the class
        if listed is not role:
            raise LaunchRefused(f"The LMS's class list does not have you as one of this course's {role}s.")
        if role is not UserRole.STUDENT:  # marks are put down to a name, which namesakes must not share
            return Visitor(role, f"{launch.name[:MAX_NAME]} ({launch.email[:MAX_NAME] or launch.account})".strip())
        if student := lti_sessions.student_with(book, launch.account):
            return student
        raise LaunchRefused("Your instructor must first confirm who you are in the class list here. Please tell them.")

    def _is_non_editing_teacher(self, launch: Launch, listed: UserRole | None) -> bool:
        """Moodle's class list calls one a learner, and its launch an instructor. Whoever has handed in is a student."""
        if not launch.is_from_moodle or launch.deep_linking or launch.role is not CourseRole.INSTRUCTOR:
            return False
        book = self._site.book
        student = book.students.aliases().get((LTI, launch.account))
        has_work = student and any(book.attempts.of(name, [student]) for name in self._site.names())
        return listed is UserRole.MARKER or (listed is UserRole.STUDENT and not has_work)

    def _listed_role(self, launch: Launch) -> UserRole | None:
        with closing(LtiClient(self.records)) as client:
            if launch.deep_linking and not client.course.members_url:  # Moodle offers it only once there is an activity
                return (
                    UserRole.STUDENT
                    if lti_sessions.student_with(self._site.book, launch.account)
                    else ROLES[launch.role]
                )
            return {member.user: ROLES[member.role] for member in self.sync.follow_class(client)}.get(launch.user)

    def assignment_of(self, launch: Launch) -> str | None:
        """The present name of the assignment that the launch's activity opens."""
        names, book = self._site.names(), self._site.book
        renamed = (name for name in names if launch.assignment in book.former_names(name))
        return launch.assignment if launch.assignment in names else next(renamed, None)


def lti() -> LtiService:
    """That of the app that is serving this request."""
    found: LtiService = current_app.extensions["lti"]
    return found
