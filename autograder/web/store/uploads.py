"""Work that students hand in themselves, and what the visible checks said of it."""

from __future__ import annotations

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import select

from autograder.course.model import Files
from autograder.gradebook.book import Gradebook
from autograder.gradebook.grades.terms import Cost
from autograder.gradebook.model import REVIEW, WEB, Attempt, HandIn
from autograder.gradebook.store.schema import attempts, uploads
from autograder.gradebook.times import format_duration
from autograder.intake.model import Submission
from autograder.results import Status, format_points
from autograder.web.store.stages import HandInWindow, StudentRefusal, window

MAX_FILES = 100
MAX_PATH = 200


class CostlyHandIn(StudentRefusal):
    """Handing in now would replace an attempt that costs less, and the student has not yet agreed to that."""


def hand_in(
    book: Gradebook, name: str, student: str, files: Files, at: datetime, *, accept_cost: bool = False
) -> Attempt:
    """It is on disk on return. Sending the last upload again, as after a lost reply, gives that attempt back."""
    _check(files)
    with book.database.write() as connection:
        theirs = window(book, name, student, at)
        last = theirs.terms.attempts[-1] if theirs.terms.attempts else None
        if last and last.source == WEB and book.attempts.submission(last.digest).files == files:
            return last
        if theirs.refusal:
            raise StudentRefusal(f"Nothing was handed in, because {theirs.refusal}.")
        if not accept_cost and (warning := replacement_warning(theirs)):
            raise CostlyHandIn(f"Nothing is handed in yet. {warning}")
        attempt = book.attempts.add(name, HandIn(Submission(student, files, at), source=WEB))
        connection.execute(uploads.insert(), {"attempt": attempt.id})
    return attempt


def describe_cost(cost: Cost) -> str:
    """Such as "1 slip day and 10% of the maximum". Empty for work that is on time."""
    days = f"{cost.slip_days} slip day{'s' * (cost.slip_days > 1)}" if cost.slip_days else ""
    share = f"{format_points(cost.share * 100)}% of the maximum" if cost.share else ""
    return " and ".join(filter(None, (days, share))) or ("no points" if cost.late else "")


def replacement_warning(theirs: HandInWindow) -> str:
    """What a student would give up by handing in now. Empty unless it replaces an attempt that costs less."""
    terms, cost = theirs.terms, theirs.cost
    counting = [attempt for attempt in terms.attempts if not (attempt.id in terms.discounted or attempt.is_void)]
    if not (cost.late and counting and terms.policy.count == "latest"):
        return ""
    earlier = describe_cost(terms.cost(counting[-1].submitted_at)) if counting[-1].submitted_at else ""
    if earlier == describe_cost(cost):
        return ""
    return (
        f"Handing in now is {format_duration(cost.late)} late, which costs {describe_cost(cost)}. Your latest attempt "
        f"counts, so it replaces attempt {terms.attempts.index(counting[-1]) + 1}, "
        f"which {f'costs {earlier}' if earlier else 'has no penalty'}."
    )


def _check(files: Files) -> None:
    if not any(files.values()):
        raise StudentRefusal(
            "Nothing was handed in: no file was chosen, or it is empty. Save your work and choose it again."
        )
    if len(files) > MAX_FILES:
        raise StudentRefusal(f"Nothing was handed in: there are more than {MAX_FILES} files. Put them in a zip.")
    for path in files:
        if len(path.encode(errors="replace")) > MAX_PATH or _is_odd(path):
            raise StudentRefusal(
                f"Nothing was handed in: the name {path[:MAX_PATH]!r} cannot be used. Rename the file."
            )


def _is_odd(path: str) -> bool:
    return any(letter < " " or letter == "\\" for letter in path) or bool({"", ".", ".."} & set(path.split("/")))


def preview(book: Gradebook, attempt: int) -> bytes | None:
    with book.database.read() as connection:
        found: bytes | None = connection.scalar(select(uploads.c.preview).where(uploads.c.attempt == attempt))
    return found


def set_preview(book: Gradebook, attempt: int, content: bytes) -> None:
    with book.database.write() as connection:
        connection.execute(uploads.update().where(uploads.c.attempt == attempt).values(preview=content))


def unchecked(book: Gradebook, name: str) -> list[Attempt]:
    """The uploads that the visible checks have not seen."""
    query = select(attempts.c.id, attempts.c.student).join(uploads).where(uploads.c.preview.is_(None))
    with book.database.read() as connection:
        waiting = {row.id: row.student for row in connection.execute(query.where(attempts.c.assignment == name))}
        everyone = book.attempts.of(name, set(waiting.values()))
    return [attempt for theirs in everyone.values() for attempt in theirs if attempt.id in waiting]


def ungraded(book: Gradebook, name: str, among: Collection[str] | None = None, *, errors_too: bool = False) -> set[str]:
    """The students with an upload that lacks a result: their own, or one that the instructor made in review."""
    return {
        student
        for student, theirs in book.attempts.of(name, among).items()
        for attempt in theirs
        if attempt.source in (WEB, REVIEW)
        and (attempt.scores is None or (errors_too and attempt.scores.has(Status.GRADER_ERROR)))
    }
