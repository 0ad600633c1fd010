"""Blackboard's Grade Center file and assignment download."""

from __future__ import annotations

import re
from datetime import datetime

from autograder.lms.layout import Layout, headers, maximum, present
from autograder.lms.model import Column, DownloadEntry, Marks
from autograder.lms.tables.reading import Row, Table
from autograder.lms.tables.writing import csv_bytes

PREVIEW_USER = "_previewuser"
_COLUMN = re.compile(r"(?P<title>.*?)\s*(?:\[(?P<about>[^\[\]]*)\])?\s*\|\d+")
_MEMBER = re.compile(r"(?P<who>[^/_]*_[^/]+?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))")


class GradeCenter(Layout):
    """The file from Work Offline, Download."""

    lms = "blackboard"
    title = "Blackboard Grade Center file"

    def recognises(self, table: Table) -> bool:
        return "username" in table.positions and ("last_access" in table.positions or bool(self.columns(table)))

    def key_fields(self, table: Table) -> dict[str, str]:
        return {kind: kind for kind in ("username", "student_id", "email")}

    def is_student(self, row: Row) -> bool:
        return super().is_student(row) and not row["username"].endswith(PREVIEW_USER)

    def columns(self, table: Table) -> list[Column]:
        columns = []
        for found in filter(None, map(_COLUMN.fullmatch, table.header)):
            about = found["about"] or ""
            if "up to" not in about:  # Blackboard computes those itself
                number = re.search(r"\d[\d.,]*", about)
                columns.append(Column(found[0], found["title"], maximum(number[0]) if number else None))
        return columns

    def upload(self, table: Table, column: Column, marks: Marks) -> bytes:
        """In the export's own encoding, separator and decimal mark, since Blackboard documents none."""
        fields = present(table, ("last_name", "first_name", "username", "student_id"))
        rows = [[*(row[field] for field in fields), points] for row, points in marks]
        grades = [at for at, header in enumerate(table.header) if _COLUMN.fullmatch(header)]
        commas = any(re.fullmatch(r"\d+,\d+", row.cells[at]) for row in table.rows for at in grades)
        tabs = table.separator == "\t"
        return csv_bytes(
            [[*headers(table, fields), column.header], *rows],
            encoding="utf-16" if tabs else "utf-8-sig",
            separator="\t" if tabs else ",",
            decimal="," if commas else ".",
            quote_all=True,
        )


def entry(member: str) -> DownloadEntry | None:
    """The key still holds the assignment's title: both it and the username may have underscores."""
    if not (found := _MEMBER.fullmatch(member)):
        return None
    try:
        time = datetime.strptime(found["time"], "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None
    return DownloadEntry("", ("username", found["who"]), found["time"], found["file"] or "", time)


def receipt_owner(receipt: bytes) -> tuple[str, str] | None:
    """The name and username on the first line. Students write some of the later ones."""
    line = receipt[:500].decode("utf-8-sig", "replace").partition("\n")[0].strip()
    found = re.fullmatch(r"[^:]+:\s*(.*?)\s*\(([^()]+)\)", line)
    return (found[1], found[2]) if found else None
