"""Each student's own due date in the LMS. The gradebook applies it where it is later than their deadline here."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import ChangeKind
from autograder.gradebook.times import parse_zone
from autograder.lms.download.dates import local_time
from autograder.lms.roster.classlist import ClassList
from autograder.lms.roster.identities import Identities
from autograder.lms.tables.reading import Row


def due_dates(book: Gradebook, assignment: str) -> dict[str, datetime]:
    """The dates that are stored, by student."""
    changes = book.changes.of_kind(ChangeKind.LMS_DUE, assignment).values()
    return {str(change.student): change.value for change in changes}


def store_due_dates(book: Gradebook, assignment: str, dates: Mapping[str, datetime | None], source: str) -> None:
    """None withdraws a student's date."""
    with book.edit(assignment, list(dates), why=f"according to {source}") as edit:
        for student, due in dates.items():
            edit.set_lms_due(student, due)


def store_moodle_due_dates(
    book: Gradebook, assignment: str, worksheet: ClassList, zone: str = "", *, may_be_old: bool = False
) -> list[str]:
    """Store a worksheet's extensions and overrides, and return the students whose date cannot be read.

    `zone` is that of the worksheet's times, by default the assignment's. A worksheet that `may_be_old` only ever
    moves a date later.
    """
    zone = zone or book.policy(assignment).timezone or book.usual_timezone()
    known, dates, unreadable = due_dates(book, assignment), dict[str, datetime | None](), []
    for person, students in zip(worksheet.people, Identities(book).match(worksheet.people), strict=True):
        text = _due_text(person.row) if person.row else ""
        clock = _time_at_end(text)
        due = clock.replace(tzinfo=parse_zone(zone)).astimezone(UTC) if clock and zone else None
        for student in students:
            if text and not due:
                unreadable.append(student)
            elif not may_be_old or (due and due >= known.get(student, due)):
                dates[student] = due
    store_due_dates(book, assignment, dates, worksheet.table.name)
    return unreadable


def unreadable_dates(students: list[str]) -> str:
    return (
        f"Moodle gives its own due date to {', '.join(students)}, and that date cannot be read. Set the assignment's "
        "time zone, and read a worksheet that was downloaded in English and not saved again by a spreadsheet."
    )


def _due_text(row: Row) -> str:
    """An extension is the only part of Status that has a year. It outranks an override, which is under "Due date"."""
    extensions = [part for part in re.split(r" - |\n", row["status"]) if re.search(r"\b20\d\d\b", part)]
    return extensions[-1].strip(" -") if extensions else row["due"].strip("-")


def _time_at_end(text: str) -> datetime | None:
    """The time that follows words such as "Extension granted until:", in whatever language."""
    words = text.split()[-12:]
    return next(filter(None, (local_time(" ".join(words[start:])) for start in range(len(words)))), None)
