"""The calls to one Canvas course. canvasapi makes them; this adds retries, plain errors, and care with the token."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import requests
from canvasapi import exceptions
from canvasapi.course import Course
from canvasapi.group import GroupCategory
from canvasapi.requester import Requester
from requests.adapters import HTTPAdapter

from autograder.errors import AutograderError

TOKEN_VARIABLE = "CANVAS_TOKEN"
NEW_TOKEN = "Canvas makes one under Account, Settings, New Access Token."
TIMEOUT_SECONDS = 60
RETRY_PAUSES = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
POLL_SECONDS = 1.0
JOB_SECONDS = 600.0


class CanvasUnavailable(AutograderError):
    """No further call is likely to work, so a batch stops."""


@dataclass(frozen=True)
class CanvasGroup:
    """A group of students, by Canvas's numbers for them."""

    name: str
    users: list[str]
    complete: bool  # False if it has members whom the token's owner may not see


class _Retrying(HTTPAdapter):
    """Waits out throttling. A server fault is retried only for a GET: a comment sent twice would appear twice."""

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        options["timeout"] = TIMEOUT_SECONDS
        for pause in RETRY_PAUSES:
            response = super().send(request, *args, **options)
            status = response.status_code
            throttled = status == 429 or (status == 403 and "Rate Limit Exceeded" in response.text)
            if not throttled and not (status >= 500 and request.method == "GET"):
                return response
            response.close()
            time.sleep(pause)
        return super().send(request, *args, **options)


def course_address(url: str) -> str:
    """The course of any of its pages' addresses. It refuses one to which a token cannot be sent safely."""
    found = re.match(r"(https?://[\w.-]+(?::\d+)?)/courses/(\d+)(?:[/?#]|$)", url.strip().lower())
    if not found:
        raise AutograderError(f"{url} is not a course's address, like https://canvas.example.edu/courses/123.")
    # Spelt as Canvas spells it in its links to further pages, which canvasapi compares letter by letter.
    origin = found[1].removesuffix(":443") if found[1].startswith("https:") else found[1]
    if origin.startswith("http:") and urlsplit(origin).hostname not in ("127.0.0.1", "localhost"):
        raise AutograderError(f"{url} would carry your token unencrypted. Use its https address.")
    return f"{origin}/courses/{found[2]}"


class CanvasClient:
    """Each method raises `AutograderError` with a cause. Canvas's records come back as canvasapi's objects."""

    def __init__(self, url: str, token: str = "") -> None:
        """Without a `token`, the one in the environment."""
        self.url = course_address(url)
        self._origin, _, number = self.url.rpartition("/courses/")
        self._token_name = "the access token" if token else f"the token in {TOKEN_VARIABLE}"
        token = (token or os.environ.get(TOKEN_VARIABLE, "")).strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise AutograderError(
                "", f"Set {TOKEN_VARIABLE} to an access token. {NEW_TOKEN}", browser=f"That is no token. {NEW_TOKEN}"
            )
        self._requester = Requester(self._origin, token)
        self._token = {"Authorization": f"Bearer {token}"}
        self._session: requests.Session = self._requester._session
        self._session.mount("https://", _Retrying())
        self._session.mount("http://", _Retrying())
        self._course = Course(self._requester, {"id": int(number)})

    def close(self) -> None:
        self._session.close()

    def students(self) -> list[Any]:
        return self._all("list the students", self._course.get_users(enrollment_type=["student"], include=["email"]))

    def sees_whole_class(self) -> bool:
        """False if the token's owner is limited to their own sections. Canvas then silently lists only those."""
        own = self._all("say which sections the token's owner may see", self._course.get_enrollments(user_id="self"))
        return not own or not all(getattr(each, "limit_privileges_to_course_section", False) for each in own)

    def assignments(self) -> list[Any]:
        """With the class's `due_at`. By default Canvas would give a teacher the latest of any student's."""
        return self._all("list the assignments", self._course.get_assignments(override_assignment_dates=False))

    def submissions(self, assignment: Any, *include: str) -> dict[str, Any]:
        """By Canvas's number for the student. Everyone who has the assignment has one, even without work."""
        listed = self._all(f"list the submissions of {assignment.name}", assignment.get_submissions(include=[*include]))
        return {str(submission.user_id): submission for submission in listed}

    def groups(self, assignment: Any) -> list[CanvasGroup]:
        """The assignment's groups as they are now. A submission names only the group that it was handed in with."""
        category, groups = GroupCategory(self._requester, {"id": assignment.group_category_id}), []
        for group in self._all("list the groups", category.get_groups()):
            users = [str(user.id) for user in self._all(f"list the members of {group.name}", group.get_users())]
            groups.append(CanvasGroup(group.name, users, len(users) >= getattr(group, "members_count", 0)))
        return groups

    def late_policy(self) -> Any | None:
        """The course's own deductions for late and for missing work, or None if it has never had any."""
        with self._doing("give the course's late policy"), suppress(exceptions.ResourceDoesNotExist):
            return self._course.get_late_policy()
        return None

    def mark_not_late(self, submission: Any) -> bool:
        """Set a submission's status to None, which keeps Canvas's late policy off it. Returns whether that worked."""
        with self._doing("turn off its late penalty"):
            return not submission.edit(submission={"late_policy_status": "none"}).late

    def download(self, url: str, limit: int) -> bytes:
        """Files may be kept on another host, which gets no token: requests drops it on a redirect there."""
        with self._doing("send a file"), self._session.get(url, headers=self._headers(url), stream=True) as response:
            response.raise_for_status()
            data = bytearray()
            for chunk in response.iter_content(1 << 16):
                data += chunk
                if len(data) > limit:
                    raise AutograderError("Canvas sent more than the size that it gave for the file.")
            return bytes(data)

    def post_grades(self, assignment: Any, grades: Mapping[str, Mapping[str, object]]) -> str:
        """Send grades and wait for Canvas's job. If it fails, return why: any part may have been applied."""
        with self._doing("take the grades"):
            job = assignment.submissions_bulk_update(grade_data=dict(grades))
            deadline = time.monotonic() + JOB_SECONDS
            while job.workflow_state not in ("completed", "failed"):
                if time.monotonic() > deadline:
                    return f"Canvas's job is still {job.workflow_state}, and may yet finish."
                time.sleep(POLL_SECONDS)
                job = job.query()
        return "" if job.workflow_state == "completed" else f"Canvas's job failed: {getattr(job, 'message', '')}"

    def attach_comment(self, submission: Any, text: str, name: str, page: bytes) -> None:
        """Add a comment with a file. canvasapi's own upload omits the last step, which needs the token again."""
        path = f"courses/{self._course.id}/assignments/{submission.assignment_id}/submissions/{submission.user_id}"
        with self._doing("take the feedback"):
            slot = self._requester.request("POST", f"{path}/comments/files", name=name, size=len(page)).json()
            files = {"file": (name, page, "text/html")}
            response = self._session.post(slot["upload_url"], slot["upload_params"], files=files, allow_redirects=False)
            response.raise_for_status()
            if location := response.headers.get("Location"):
                response = self._session.get(location, headers=self._headers(location))
                response.raise_for_status()
            comment = {"text_comment": text, "file_ids": [response.json()["id"]]}
            # Without an attempt, Canvas files the comment under the first, where a student who resubmitted misses it.
            submission.edit(comment=comment | ({"attempt": submission.attempt} if submission.attempt else {}))

    def _all(self, job: str, pages: Iterable[Any]) -> list[Any]:
        with self._doing(job):
            try:
                return list(pages)
            except AttributeError as error:  # canvasapi's way of refusing a next page at another address
                raise AutograderError(
                    f"Canvas ({self.url}) did not {job}: it continues the list at another address. "
                    "Give the address that your browser shows once you have signed in."
                ) from error

    def _headers(self, url: str) -> dict[str, str]:
        return self._token if url.startswith(f"{self._origin}/") else {}

    @contextmanager
    def _doing(self, job: str) -> Iterator[None]:
        """Turn whatever goes wrong in the block into an error that says which job failed, and why."""
        failed = f"Canvas ({self.url}) did not {job}"
        try:
            yield
        except exceptions.InvalidAccessToken as error:
            raise CanvasUnavailable(f"{failed}: {self._token_name} is wrong or has expired.") from error
        except exceptions.ResourceDoesNotExist as error:
            raise AutograderError(f"{failed}: it was not found. Check the course's address.") from error
        except exceptions.CanvasException as error:
            if "Rate Limit Exceeded" in str(error):
                raise CanvasUnavailable(f"{failed}: its rate limit is used up. Wait, then run this again.") from error
            refused = isinstance(error, exceptions.Unauthorized | exceptions.Forbidden)
            advice = " The token's owner must be allowed to grade in this course." if refused else ""
            raise AutograderError(f"{failed}: {str(error)[:300].rstrip('.')}.{advice}") from error
        except requests.HTTPError as error:  # its own text holds the address, which can be a signed one
            raise AutograderError(f"{failed}: it answered {getattr(error.response, 'status_code', '')}.") from error
        except (requests.ConnectionError, requests.Timeout) as error:
            raise CanvasUnavailable(f"{failed}: there was no answer. Check the address and the network.") from error
        except (requests.RequestException, KeyError) as error:
            raise AutograderError(
                f"{failed}: the answer was cut short, or is not Canvas's. Check the address."
            ) from error
