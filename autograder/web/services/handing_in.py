"""Handing in, the same from a browser and from `autograder submit`."""

from __future__ import annotations

import hashlib
import logging
from datetime import datetime

from werkzeug.exceptions import NotFound, RequestEntityTooLarge

from autograder.course.model import Assignment, Files
from autograder.errors import Reader, UnclearSubmission, worded_for
from autograder.gradebook.model import Attempt
from autograder.gradebook.times import format_duration, format_time, now
from autograder.intake import read_work
from autograder.results import dump, load
from autograder.student.replies import Preview, Receipt
from autograder.web.access import visitor
from autograder.web.services.site import site
from autograder.web.store import uploads
from autograder.web.store.stages import AssignmentStage, HandInWindow, window

_BLANK = "It is the assignment as it was handed out, with no answers. Save your work, and hand in the copy that has it."

log = logging.getLogger("autograder")


def own_window(name: str) -> HandInWindow:
    """A hidden assignment looks like one that does not exist."""
    theirs = window(site().book, name, visitor().student, now())
    if theirs.stage is AssignmentStage.HIDDEN:
        raise NotFound
    return theirs


def own_attempt(theirs: HandInWindow, number: int) -> Attempt:
    for attempt in theirs.terms.attempts:
        if attempt.id == number:
            return attempt
    raise NotFound


def take(name: str, files: Files, at: datetime, *, accept_cost: bool) -> Attempt:
    """Store the visitor's upload, and start its checks. An attempt with another time than `at` is an earlier one."""
    own_window(name)
    book, served, settings = site().book, site().assignment(name), site().settings
    if sum(map(len, files.values())) > settings.max_upload:
        raise RequestEntityTooLarge(
            f"Nothing was handed in: the limit is {settings.max_upload_mb} MB. Clear large outputs and save again."
        )
    site().uploading.count(visitor().student)
    attempt = uploads.hand_in(book, name, visitor().student, files, at, accept_cost=accept_cost)
    if problem := _why_ungradable(served.source.latest(), files):  # known at once, so the receipt can say so
        uploads.set_preview(book, attempt.id, dump(Preview(unreadable=problem)))
    served.previewer.check(attempt)
    served.queue.catch_up(attempt.student)
    return attempt


def _why_ungradable(assignment: Assignment | None, files: Files) -> str:
    try:
        return _BLANK if assignment and read_work(assignment, files).is_blank else ""
    except UnclearSubmission as error:
        return worded_for(Reader.STUDENT, error)
    except Exception:  # the work is stored, so the student must get a receipt; grading it will report the fault
        log.exception("Reading an upload failed.")
        return ""


def preview_for(attempt: Attempt) -> Preview | None:
    """What the visible checks said of it. None until they have run."""
    stored = uploads.preview(site().book, attempt.id)
    return load(stored, Preview) if stored else None


def receipt_for(name: str, theirs: HandInWindow, attempt: Attempt, *, unchanged: bool = False) -> Receipt:
    terms, files = theirs.terms, site().book.attempts.submission(attempt.digest).files
    cost = terms.cost(attempt.submitted_at) if attempt.submitted_at else None
    return Receipt(
        id=attempt.id,
        title=site().assignment(name).source.title,
        student=visitor().name,
        number=terms.attempts.index(attempt) + 1,
        time=format_time(attempt.submitted_at, terms.policy.timezone) if attempt.submitted_at else "",
        late=format_duration(cost.late) if cost and cost.late else "",
        hash=attempt.digest,
        files={path: hashlib.sha256(content).hexdigest() for path, content in files.items()},
        attempts_left=terms.attempts_left,
        preview=preview_for(attempt),
        cost=uploads.describe_cost(cost) if cost else "",
        not_counted=terms.discounted.get(attempt.id, ""),
        unchanged=unchanged,
    )
