"""Taking a folder or an LMS download into the gradebook."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path

from msgspec import Struct

from autograder.batch.going_back import GoingBack
from autograder.course.model import Assignment
from autograder.errors import AutograderError, Message, WrongAssignment
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import HandIn
from autograder.gradebook.times import parse_zone
from autograder.intake.choose.work import needed_checkpoints, other_assignment
from autograder.intake.files.limits import listed
from autograder.lms.download.attempt import DownloadedAttempt
from autograder.lms.download.members import Sought
from autograder.lms.download.reading import Download, open_download

_SAMPLE = 12  # submissions that are looked at to tell which assignment a download is for


class Intake(Struct):
    """What reading a source found, besides the attempts that it stored."""

    students: list[str] | None = None  # the ids of those asked for
    unmatched: list[str] = []  # work that belongs to nobody yet
    notes: list[str] = []
    is_empty: bool = False


def take_in(
    book: Gradebook,
    assignment: Assignment,
    source: Path | None,
    students: Collection[str] | None,
    timezone: str,
    run: Callable[[], int],
    force: bool = False,
) -> Intake:
    """Store what is new in a folder or zip, for these `students` or for all. `run` gives the run that it belongs to.

    Unless `force` is set, it raises `WrongAssignment` and stores nothing if the work is for another assignment.
    """
    if source is None:
        return Intake(_chosen(book, students, ()))
    if source.is_file() and source.suffix.lower() in (".ipynb", ".py"):
        raise AutograderError(
            f"{source} is one submission.", f"Put it in a folder as <student>{source.suffix}, and name that."
        )
    name = assignment.name
    zone = timezone or book.policy(name).timezone or book.usual_timezone()
    files = [*(template.name for template in assignment.templates), *assignment.editable]
    teams = {team.name for team in book.teams(name).values()}
    former_names = [each for each in book.former_names(name) if each not in assignment.other_names]
    sought = Sought(name, assignment.title, files, assignment.other_names, teams, former_names)
    with open_download(source, sought, book, parse_zone(zone) if zone else None) as download:
        if not force and students is None:
            _refuse_another_assignment(assignment, download, source)
        download.record(book)
        chosen = _chosen(book, students, {attempt.student for attempt in download.attempts})
        attempts = [attempt for attempt in download.attempts if chosen is None or attempt.student in chosen]
        outdated: list[str] = []
        going_back = GoingBack(book, name, download)
        hand_ins = (going_back.checked(each, _hand_in(book, assignment, download, each)) for each in attempts)
        book.attempts.take_in(name, hand_ins, run, outdated)
        if chosen is None:
            going_back.remember()
        notes = list(download.notes)
        if outdated:
            notes.append(
                Message(
                    f"The files of {listed(outdated)} here were stored before, and later work has come from elsewhere.",
                    f"To count the earlier work, use `autograder override {name} STUDENT --attempt N`.",
                    browser="To count the earlier work, use “Attempt that counts” on the student's page.",
                )
            )
        return Intake(chosen, [*download.namesakes, *download.unmatched], notes, download.is_empty)


def _hand_in(book: Gradebook, assignment: Assignment, download: Download, attempt: DownloadedAttempt) -> HandIn:
    """Checkpoints are stored only where they alone have answers, so that they never make the same work look new."""
    hand_in = download.hand_in(attempt, book)
    hand_in.submission.files |= needed_checkpoints(assignment, hand_in.submission.files, download.checkpoints(attempt))
    return hand_in


def _chosen(book: Gradebook, asked: Collection[str] | None, present: Collection[str]) -> list[str] | None:
    if asked is None:
        return None
    return sorted({text if text in present else book.students.find(text) for text in asked})


def _refuse_another_assignment(assignment: Assignment, download: Download, source: Path) -> None:
    """Stop if three quarters of a sample fit one other assignment. A few students' wrong files only hold them."""
    by_author: dict[object, DownloadedAttempt] = {attempt.entry.key: attempt for attempt in download.attempts}
    sample = list(by_author.values())[:: len(by_author) // (_SAMPLE + 1) + 1]
    if len(sample) < 2 or not assignment.neighbours:
        return
    votes: Counter[str | None] = Counter()
    for attempt in sample:
        votes[other_assignment(assignment, download.read(attempt).files)] += 1
        if 4 * votes[None] > len(sample):
            return
    other, count = votes.most_common(1)[0]
    if 4 * count >= 3 * len(sample):
        raise WrongAssignment(
            f"{source} seems to hold submissions to {other}, not to {assignment.name}: "
            f"{count} of the {len(sample)} that were looked at are. Nothing was stored.",
            f"Run `autograder grade {other} {source}`, or add --force if they are meant for {assignment.name}.",
            browser=f"Upload it on the page of {other}.",
        )
