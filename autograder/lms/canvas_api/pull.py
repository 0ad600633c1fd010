"""Every attempt at a Canvas assignment, with its time, into the gradebook."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from autograder.course import load_assignment
from autograder.errors import AutograderError
from autograder.gradebook.model import HandIn
from autograder.intake.files.limits import Budget
from autograder.intake.model import Submission
from autograder.lms.canvas import original_names
from autograder.lms.canvas_api.client import CanvasClient, CanvasUnavailable
from autograder.lms.canvas_api.course import connect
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


def canvas_pull(name: str, *, url: str = "", assignment: str = "", course: str | Path = ".") -> Pull:
    """Refresh the roster and store the attempts that are new. `grade(name, stored=True)` then grades them."""
    ours = load_assignment(Path(course), name)
    expected = [*(template.name for template in ours.templates), *ours.editable]
    with connect(course, url, create=True) as link:
        book = link.book
        theirs, column = link.assignment(name, ours.title, assignment)
        outcome = Pull(link.refresh_roster(), column.header)
        link.remember(name, theirs)
        aliases, stored = book.students.aliases(), book.attempts.of(name)
        submissions = link.client.submissions(theirs, "submission_history", "group")
        for submission in submissions.values():
            student = aliases.get(("canvas", str(submission.user_id)))
            attempts = [each for each in submission.submission_history if each.get("submitted_at")]
            if student is None:
                if attempts:
                    outcome.notes.append(f"Skipped Canvas user {submission.user_id}, who is not one of the students.")
                continue
            with_files = [attempt for attempt in attempts if attempt.get("attachments")]
            if not with_files:
                outcome.missing.append(student)
            if attempts and not with_files:
                outcome.notes.append(f"{student} handed in text or a link, but no file.")
            pulled = [attempt for attempt in stored.get(student, ()) if attempt.source == SOURCE]
            safe = {a.submitted_at for a in pulled if not book.attempts.submission(a.digest).problem}
            hand_ins = [
                HandIn(_fetch(link.client, student, attempt, expected), attempt.get("late"), _group(attempt), SOURCE)
                for attempt in sorted(with_files, key=_time)
                if _time(attempt) not in safe
            ]
            outcome.problems += [f"{student}: {h.submission.problem}" for h in hand_ins if h.submission.problem]
            outcome.added += book.attempts.take_in(name, hand_ins)
        if book.policy(name).due is None and getattr(theirs, "due_at", None):
            outcome.notes.append(
                f"Canvas's deadline is {theirs.due_at}. It counts here once `autograder deadline` sets it."
            )
        return outcome


def _group(attempt: Mapping[str, Any]) -> str:
    return (attempt.get("group") or {}).get("name") or ""


def _time(attempt: Mapping[str, Any]) -> datetime:
    return datetime.fromisoformat(attempt["submitted_at"])


def _fetch(client: CanvasClient, student: str, attempt: Mapping[str, Any], expected: Collection[str]) -> Submission:
    """An attempt that cannot be fetched is held, so that an earlier one is not graded in its place."""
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
