"""Handing in, the same from a browser and from `autograder submit`."""

from __future__ import annotations

import hashlib
from datetime import datetime

from werkzeug.exceptions import NotFound, RequestEntityTooLarge

from autograder.course.model import Files
from autograder.gradebook.model import Attempt
from autograder.gradebook.times import format_duration, format_time, now
from autograder.results import load
from autograder.student.replies import Preview, Receipt
from autograder.web.access import visitor
from autograder.web.services.site import site
from autograder.web.store import uploads
from autograder.web.store.stages import Stage, Window, window


def own_window(name: str) -> Window:
    """A hidden assignment looks like one that does not exist."""
    theirs = window(site().book, name, visitor().student, now())
    if theirs.stage is Stage.HIDDEN:
        raise NotFound
    return theirs


def own_attempt(theirs: Window, number: int) -> Attempt:
    for attempt in theirs.attempts:
        if attempt.id == number:
            return attempt
    raise NotFound


def take(name: str, files: Files, at: datetime) -> Attempt:
    own_window(name)
    served, settings = site().assignment(name), site().settings
    if sum(map(len, files.values())) > settings.max_upload:
        raise RequestEntityTooLarge(
            f"Nothing was handed in: the limit is {settings.max_upload_mb} MB. Clear large outputs and save again."
        )
    site().uploading.count(visitor().student)
    attempt = uploads.hand_in(site().book, name, visitor().student, files, at)
    served.previewer.check(attempt)
    served.queue.catch_up(attempt.student)
    return attempt


def preview_for(attempt: Attempt) -> Preview | None:
    stored = uploads.preview(site().book, attempt.id)
    return load(stored, Preview) if stored else None


def receipt_for(name: str, theirs: Window, attempt: Attempt) -> Receipt:
    policy, files = theirs.policy, site().book.attempts.submission(attempt.digest).files
    late = policy.lateness(attempt.submitted_at)
    return Receipt(
        id=attempt.id,
        title=site().assignment(name).source.title,
        student=visitor().name,
        number=theirs.attempts.index(attempt) + 1,
        time=format_time(attempt.submitted_at, policy.timezone) if attempt.submitted_at else "",
        late=format_duration(late) if late else "",
        hash=attempt.digest,
        files={path: hashlib.sha256(content).hexdigest() for path, content in files.items()},
        attempts_left=None if policy.attempts is None else max(0, policy.attempts - theirs.used),
        preview=preview_for(attempt),
    )
