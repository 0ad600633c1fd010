"""Brightspace's grades file and submissions zip."""

from __future__ import annotations

import re

from autograder.lms.download.dates import local_time
from autograder.lms.layout import Layout, headers, maximum, present
from autograder.lms.model import Column, DownloadEntry, Marks
from autograder.lms.tables.reading import Table
from autograder.lms.tables.writing import csv_bytes

INDEX = "index.html"
_COLUMN = re.compile(
    r"(?P<header>(?P<title>.*\S) Points Grade)(?:\s*<(?:.*?Max ?Points:\s*(?P<max>[\d.,]+))?.*>)?", re.I
)
_MEMBER = re.compile(
    r"(?P<attempt>(?P<number>\d+)-\d+ ?- (?P<owner>[^/]+?) ?- "
    r"(?P<time>(?:(?! - )[^/]){0,30}?\d{4}(?:(?! - )[^/]){0,8}? \d\d?[:_ h]?\d\d(?:\s?[AaPp]\.?\s?[Mm]\.?)?)(?:/| - ))"
    r"(?P<file>.+)"
)


class BrightspaceGradebook(Layout):
    """The file from Grades, Export. Its ids start with #, and so does the cell that ends each row."""

    lms = "brightspace"
    title = "Brightspace grades file"

    def recognises(self, table: Table) -> bool:
        return "end_of_line" in table.positions or bool(self.columns(table))

    def key_fields(self, table: Table) -> dict[str, str]:
        return {kind: kind for kind in ("username", "student_id", "email")}

    def identity(self, cell: str) -> str:
        return super().identity(cell.removeprefix("#"))

    def columns(self, table: Table) -> list[Column]:
        found = filter(None, map(_COLUMN.fullmatch, table.header))
        return [Column(column["header"], column["title"], maximum(column["max"] or "")) for column in found]

    def upload(self, table: Table, column: Column, marks: Marks) -> bytes:
        # Without names and email: the importer would offer to make grade items of them.
        fields = present(table, ("student_id", "username"))
        rows = [[*(row[field] for field in fields), points, "#"] for row, points in marks]
        return csv_bytes([[*headers(table, fields), column.header, "End-of-Line Indicator"], *rows])


def entry(member: str) -> DownloadEntry | None:
    if not (found := _MEMBER.fullmatch(member)):
        return None
    key = ("brightspace", found["number"])
    return DownloadEntry(found["owner"], key, found["attempt"], found["file"], local_time(found["time"]))
