"""The LMS's services for one course: its members, its grade columns and their grades."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from fractions import Fraction
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct, convert, field
from pylti1p3.service_connector import ServiceConnector

from autograder.errors import AutograderError
from autograder.gradebook.times import now
from autograder.lms.lti.claims import (
    READ_COLUMNS,
    READ_GRADES,
    READ_MEMBERS,
    SEND_GRADES,
    TEACHING_ASSISTANT,
    CourseRole,
    course_role,
)
from autograder.lms.lti.records import LtiRecords
from autograder.lms.lti.transport import PlatformError, PlatformSession, reading
from autograder.results import exact

_MEDIA = "application/vnd.ims.{}+json"
# Canvas would otherwise count each grade as an attempt that is handed in now, and deduct for its lateness.
_NO_NEW_ATTEMPT = {"https://canvas.instructure.com/lti/submission": {"new_submission": False}}


class Member(Struct):
    """Somebody in the course. What the LMS tells beside `user_id` and `roles` depends on its privacy settings."""

    user_id: str | int
    roles: list[str]
    status: str | None = None
    name: str | None = None
    given_name: str | None = None
    family_name: str | None = None
    email: str | None = None
    student_id: str | int | None = field(name="lis_person_sourcedid", default=None)
    username: str | None = field(name="ext_user_username", default=None)  # only Moodle gives it

    @property
    def user(self) -> str:
        return str(self.user_id)

    @property
    def role(self) -> CourseRole | None:
        return course_role(self.roles)


class LineItem(Struct, rename="camel"):
    """A column of the LMS's gradebook."""

    id: str  # its address
    score_maximum: float
    label: str = ""
    resource_id: str | None = None  # the name of our assignment


class _Result(Struct, rename="camel"):
    user_id: str | int
    result_score: float | None = None
    result_maximum: float | None = None


class LtiClient:
    """For one piece of work in the connected course. It raises `PlatformError` where the LMS fails."""

    def __init__(self, records: LtiRecords) -> None:
        self.platform, self.course = records.connection()
        self._records, self._session = records, PlatformSession()
        self._connector = _Connector(records.registration(self.platform), self._session)

    def close(self) -> None:
        self._session.close()

    def members(self) -> list[Member]:
        """Everybody who is active in the course, each once, with all of their roles."""
        if not self.course.members_url:
            raise AutograderError(
                "The LMS has not offered its class list yet. Add an activity there, and open it once. If that does not "
                "help, its administrator must allow the class list in the tool's settings."
            )
        found: dict[str, Member] = {}
        with reading("the class list"):
            for page in self._pages(READ_MEMBERS, self.course.members_url, "lti-nrps.v2.membershipcontainer"):
                for member in convert(page["members"], list[Member]):
                    if member.status in (None, "Active"):
                        member.roles += found[member.user].roles if member.user in found else []
                        found[member.user] = member
        assistants = self._records.assistants()
        for member in found.values():
            if member.role is CourseRole.LEARNER and self.platform.account(member.user) in assistants:
                member.roles = [TEACHING_ASSISTANT]
        return list(found.values())

    def columns(self) -> list[LineItem]:
        """Those that belong to our activities."""
        if not self.course.columns_url:
            raise AutograderError(
                "The LMS has not offered to take grades yet. Add an activity there, and open it once. If that does not "
                "help, its administrator must allow grades in the tool's settings."
            )
        with reading("its grade columns"):
            pages = self._pages(READ_COLUMNS, self.course.columns_url, "lis.v2.lineitemcontainer")
            return [column for page in pages for column in convert(page, list[LineItem], strict=False)]

    def grades(self, column: LineItem) -> dict[str, Fraction]:
        """By user, each grade that the column has, out of the column's maximum."""
        with reading("its grades"):
            pages = self._pages(READ_GRADES, _below(column.id, "results"), "lis.v2.resultcontainer")
            return {
                str(each.user_id): exact(each.result_score)
                * exact(column.score_maximum)
                / exact(each.result_maximum or column.score_maximum)
                for page in pages
                for each in convert(page, list[_Result], strict=False)
                if each.result_score is not None
            }

    def send(self, column: LineItem, user: str, points: Fraction | None) -> None:
        """Set one grade. None clears it."""
        score: dict[str, object] = {"userId": user, "timestamp": now().isoformat(timespec="milliseconds")}
        if points is None:
            score |= {"activityProgress": "Initialized", "gradingProgress": "NotReady"}
        else:
            score |= {"scoreGiven": float(points), "scoreMaximum": column.score_maximum}
            score |= {"activityProgress": "Completed", "gradingProgress": "FullyGraded"}
        with reading("a token"):
            token = self._connector.get_access_token([SEND_GRADES])
        headers = {"Authorization": f"Bearer {token}", "Content-Type": _MEDIA.format("lis.v1.score")}
        self._session.post(_below(column.id, "scores"), data=json.dumps(score | _NO_NEW_ATTEMPT), headers=headers)

    def _pages(self, scope: str, url: str, media: str) -> Iterator[Any]:
        seen = {url}
        for page in self._connector.get_paginated_data([scope], url, accept=_MEDIA.format(media)):
            yield page["body"]
            if (following := page["next_page_url"] or "") in seen:
                raise PlatformError("The pages of the LMS's list lead in a circle.")
            seen.add(following)


class _Connector(ServiceConnector):
    """Keeps its own tokens. The library's cache is one for the process, and would share them between schools."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._tokens: dict[str, tuple[str, float]] = {}

    def get_access_token(self, scopes: Any) -> str:
        try:
            return str(super().get_access_token(scopes))
        except PlatformError as error:  # without its status, since no later request would fare better
            raise PlatformError(f"The LMS gave us no access token. {error}") from error

    def _get_cached_access_token(self, scope_key: str) -> str | None:
        token, until = self._tokens.get(scope_key, ("", 0))
        return token if time.monotonic() < until else None

    def _cache_access_token(self, scope_key: str, access_token: str, expires_in: float) -> None:
        self._tokens[scope_key] = access_token, time.monotonic() + float(expires_in) / 2


def _below(url: str, name: str) -> str:
    """Moodle's addresses have a query, which stays at the end."""
    parts = urlsplit(url)
    return parts._replace(path=f"{parts.path.rstrip('/')}/{name}").geturl()
