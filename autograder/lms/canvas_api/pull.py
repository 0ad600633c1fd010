"""Every attempt at a Canvas assignment, with its time, into the gradebook."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from autograder.course import load_assignment
from autograder.errors import AutograderError, Message
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import HandIn
from autograder.gradebook.plans import Action, Plan, apply, preview
from autograder.gradebook.policy import Policy
from autograder.gradebook.store.journal import PlanKind
from autograder.gradebook.times import format_time
from autograder.intake.files.limits import Budget
from autograder.intake.model import Submission
from autograder.lms.canvas import original_names
from autograder.lms.canvas_api.client import CanvasClient, CanvasUnavailable
from autograder.lms.canvas_api.course import connect
from autograder.lms.download.reading import TEXT_ENTRY
from autograder.lms.due_dates import store_due_dates
from autograder.lms.roster.importing import Roster

SOURCE = "Canvas"


@dataclass
class Pull:
    """What `canvas_pull` stored. `problems` need the instructor; `notes` do not."""

    roster: Roster
    assignment: str  # as Canvas calls it
    added: int = 0  # attempts
    missing: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    plan: Plan[int] | None = None


def canvas_pull(
    name: str,
    *,
    url: str = "",
    token: str = "",
    assignment: str = "",
    plan_only: bool = False,
    course: str | Path = ".",
) -> Pull:
    """Refresh the class, and store each new attempt and due date. `grade(name, stored=True)` then grades them.

    With `plan_only`, the class is taken as it stands, and the work is fetched but left in a plan that is not applied.
    """
    ours = load_assignment(Path(course), name)
    expected = [*(template.name for template in ours.templates), *ours.editable]
    with connect(course, url, token, create=True) as link:
        theirs, column = link.assignment(name, ours.title, assignment)
        outcome = Pull(Roster() if plan_only else link.refresh_roster(), column.header)
        link.remember(name, theirs)
        submissions = link.client.submissions(theirs, "submission_history", "group")
        dates = link.due_dates(name, theirs, column, submissions)
        hand_ins: list[HandIn] = []

        def store(book: Gradebook) -> int:
            store_due_dates(book, name, dates, SOURCE)
            return book.attempts.take_in(name, hand_ins)

        try:
            for student, attempt in _new_attempts(link.book, name, submissions, outcome):
                work = _fetch(link.client, student, attempt, expected)
                hand_ins.append(HandIn(work, attempt.get("late"), _group(attempt), SOURCE))
                outcome.problems += [f"{student}: {work.problem}"] if work.problem else []
        finally:  # if Canvas stops answering, the next pull need not fetch these again
            action = Action(PlanKind.DOWNLOAD, name, "pulled from Canvas", store)
            outcome.plan = preview(link.book, action) if plan_only else apply(link.book, action)
        outcome.added = outcome.plan.outcome
        outcome.notes += _compare_deadlines(link.book.policy(name), getattr(theirs, "due_at", None))
        return outcome


def _new_attempts(
    book: Gradebook, name: str, submissions: Mapping[str, Any], outcome: Pull
) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each student's attempts that are not stored yet, or that could not be fetched last time, oldest first."""
    aliases, stored = book.students.aliases(), book.attempts.of(name)
    for user, submission in submissions.items():
        attempts = [each for each in submission.submission_history if each.get("submitted_at")]
        if (student := aliases.get(("canvas", user))) is None:
            if attempts:
                outcome.notes.append(f"Skipped Canvas user {user}, who is not one of the students.")
            continue
        with_files = [attempt for attempt in attempts if attempt.get("attachments")]
        if not with_files:
            outcome.missing.append(student)
        if attempts and not with_files:
            outcome.notes.append(f"{student} handed in text or a link, but no file.")
        pulled = [attempt for attempt in stored.get(student, ()) if attempt.source == SOURCE]
        fetched = {attempt.submitted_at for attempt in pulled if not book.attempts.submission(attempt.digest).problem}
        yield from ((student, each) for each in sorted(with_files or attempts, key=_time) if _time(each) not in fetched)


def _compare_deadlines(policy: Policy, due_at: str | None) -> list[str]:
    if not due_at:
        return []
    theirs = datetime.fromisoformat(due_at)
    cause = f"Canvas's deadline for the class is {format_time(theirs, policy.timezone)}."
    if policy.due is None:
        return [
            Message(
                cause,
                "Nobody is late here until `autograder deadline` sets one.",
                browser="Nobody is late here until you set one under “Deadline”.",
            )
        ]
    if theirs > policy.due + timedelta(minutes=1):  # Canvas's 23:59 is 23:59:59
        return [f"{cause} That is later than the deadline here, so it is the one that counts."]
    return []


def _group(attempt: Mapping[str, Any]) -> str:
    return (attempt.get("group") or {}).get("name") or ""


def _time(attempt: Mapping[str, Any]) -> datetime:
    return datetime.fromisoformat(attempt["submitted_at"])


def _fetch(client: CanvasClient, student: str, attempt: Mapping[str, Any], expected: Collection[str]) -> Submission:
    """An attempt that cannot be fetched is held, so that an earlier one is not graded in its place."""
    if not attempt.get("attachments"):  # stored like any work, so that its author is held rather than missing
        text = attempt.get("body") or attempt.get("url") or "Handed in to Canvas without a file."
        return Submission(student, {TEXT_ENTRY: text.encode()}, _time(attempt))
    attachments = {re.sub(r"[/\\]", "_", each["display_name"]): each for each in attempt["attachments"]}
    names, budget = original_names(attachments, expected), Budget()
    try:
        if len(attachments) < len(attempt["attachments"]):
            raise AutograderError("Two of the files have one name. Ask for the right one alone.")
        for name, attachment in attachments.items():
            budget.charge(name, attachment["size"])
        files = {names[name]: client.download(each["url"], each["size"]) for name, each in attachments.items()}
    except CanvasUnavailable:
        raise
    except AutograderError as error:
        return Submission(student, {}, _time(attempt), str(error))
    return Submission(student, files, _time(attempt))
