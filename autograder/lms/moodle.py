"""Moodle's grading worksheet, gradebook file and submissions zip."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import datetime

from autograder.errors import AutograderError
from autograder.lms.layout import Layout, headers, maximum, present
from autograder.lms.model import Column, DownloadEntry, Marks, Person
from autograder.lms.tables.reading import Row, Table, squash
from autograder.lms.tables.writing import csv_bytes

_MEMBER = re.compile(r"(?P<owner>[^/]*?)_(?P<number>\d*)_?assignsubmission_(?P<plugin>[a-z]+)(?:_?/|_)(?P<file>.+)")
_COLUMN = re.compile(r"(?:[^:]+:\s*)?(.*\S)\s*\((?:Real|Punkte|Brut)\)", re.IGNORECASE)
_DRAFT = ("draft", "entwurf", "brouillon", "borrador")


class Worksheet(Layout):
    """One assignment's grading worksheet. It alone maps the numbers in the zip to students, and has their times."""

    lms = "moodle"
    title = "Moodle grading worksheet"

    def recognises(self, table: Table) -> bool:
        return "id" in table.positions and bool(present(table, ("submitted", "graded", "maximum")))

    def key_fields(self, table: Table) -> dict[str, str]:
        return {"username": "username", "email": "email", "student_id": "student_id", "moodle": "id"}

    def people(self, table: Table) -> list[Person]:
        people = super().people(table)
        for person in people:
            if number := re.sub(r"\D", "", person.keys.pop("moodle", "")):
                person.keys["moodle"] = number
            if person.row and person.name == person.row["id"]:  # marking is blind
                person.first_name = person.last_name = ""
        return people

    def columns(self, table: Table) -> list[Column]:
        if len(present(table, ("grade", "maximum", "graded"))) < 3:
            raise AutograderError(
                f"{table.name} lacks Grade, Maximum grade or Last modified (grade), which Moodle needs. "
                "Set the assignment's grade type to Point, and download the worksheet again."
            )
        (header,) = headers(table, ["grade"])
        return [Column(header, header, next(filter(None, (maximum(row["maximum"]) for row in table.rows)), None))]

    def upload(self, table: Table, column: Column, marks: Marks) -> bytes:
        # Without the feedback column, whose blank cells would erase comments.
        before, after = present(table, ("id", "name", "email")), ["maximum", "graded"]
        rows = [[*(row[field] for field in before), points, *(row[field] for field in after)] for row, points in marks]
        return csv_bytes([headers(table, [*before, "grade", *after]), *rows], encoding="utf-8-sig")


class MoodleGradebook(Layout):
    """The file from Grades, Export. It does not say what a column is out of."""

    lms = "moodle"
    title = "Moodle gradebook"

    def recognises(self, table: Table) -> bool:
        return "downloaded" in table.positions or bool(self.columns(table))

    def key_fields(self, table: Table) -> dict[str, str]:
        return {kind: kind for kind in ("username", "email", "student_id")}

    def columns(self, table: Table) -> list[Column]:
        return [Column(header, found[1]) for header in table.header if (found := _COLUMN.fullmatch(header))]

    def upload(self, table: Table, column: Column, marks: Marks) -> bytes:
        # Without the time of download, which makes Moodle refuse the file once any grade has changed.
        fields = present(table, ("first_name", "last_name", "username", "student_id", "email"))
        rows = [[*(row[field] for field in fields), points] for row, points in marks]
        return csv_bytes([[*headers(table, fields), column.header], *rows])


def entry(member: str) -> DownloadEntry | None:
    if not (found := _MEMBER.fullmatch(member)):
        return None
    return DownloadEntry(
        found["owner"], ("moodle", found["number"]), "", found["file"] if found["plugin"] == "file" else ""
    )


def is_draft(row: Row) -> bool:
    return squash(row["status"]).startswith(_DRAFT)


def is_locked(row: Row) -> bool:
    return squash(row["changeable"]) in ("no", "nein", "non")


def row_version(row: Row) -> str:
    """Names a participant's row in a worksheet. A worksheet downloaded after their grade changed gives another name."""
    return f"{row['id']} {row['graded']}"


def graded_at(row: Row, moment: datetime) -> Row:
    """The row with another "Last modified (grade)". Moodle reads this spelling whatever the uploader's language."""
    cells = list(row.cells)
    cells[row.table.positions["graded"]] = moment.isoformat(timespec="seconds")
    return replace(row, cells=cells)


def feedback_member(name: str, number: str) -> str:
    """Where a page goes in a feedback zip. `number` is the participant's or, in a group assignment, the group's.

    Releases before and after 4.1 both take this form. Moodle skips a name that starts with a dot or a tilde.
    """
    label = re.sub(r"[_/\\]", " ", name).lstrip(".~ ") or "Participant"
    return f"{label}_{number}_assignsubmission_file_/feedback.html"
