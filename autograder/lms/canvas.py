"""Canvas's gradebook file and submissions zip."""

from __future__ import annotations

import re
from collections.abc import Collection
from fractions import Fraction
from pathlib import PurePosixPath

from autograder.lms.layout import Layout, maximum, present
from autograder.lms.model import Column, DownloadEntry, Marks
from autograder.lms.tables.reading import Row, Table, squash
from autograder.lms.tables.writing import Value, csv_bytes
from autograder.results import format_points

TEST_STUDENT = "studenttest"
EXCUSED = "excused"
_COLUMN = re.compile(r"(.*\S)\s*\((\d+)\)", re.DOTALL)
# The importer takes a column with these words for a total, and drops it. It finds the assignment by its number anyway.
_LIKE_A_TOTAL = re.compile(r"(Current|Final|Override)\s+(Score|Points|Grade|Status)")
_MEMBER = re.compile(r"(?P<owner>[^/ ]*?)(?P<late>_LATE|_late)?_(?P<user>\d+)_(?:\d+_(?P<file>.+)|(?:text|link)\.html)")
_ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?P<user>[A-Za-z0-9]{5})_(?:\d+_(?P<file>.+)|(?:text|link)\.html)")


class CanvasGradebook(Layout):
    """The file from Grades, Export."""

    lms = "canvas"
    title = "Canvas gradebook"

    def recognises(self, table: Table) -> bool:
        if "id" not in table.positions:
            return False
        return self._maxima(table) is not None or "sisloginid" in map(squash, table.header)

    def key_fields(self, table: Table) -> dict[str, str]:
        return {"username": "username", "student_id": "student_id", "canvas": "id"}

    def is_student(self, row: Row) -> bool:
        name = squash(row["student"] or row["last_name"] + row["first_name"])
        is_test = not row["student_id"] and (name == TEST_STUDENT or re.fullmatch("[0-9a-f]{40}", row["username"]))
        return bool(row["id"]) and not is_test

    def columns(self, table: Table) -> list[Column]:
        maxima = self._maxima(table)
        return [
            Column(header, found[1], maximum(maxima.cells[at]) if maxima else None)
            for at, header in enumerate(table.header)
            if (found := _COLUMN.fullmatch(header))
        ]

    def upload(self, table: Table, column: Column, marks: Marks) -> bytes:
        # The importer goes by position, and takes an SIS id only before a login.
        fields = [
            "id",
            *(present(table, ("student_id", "username")) if "username" in table.positions else ()),
            "section",
        ]
        labels = {"id": "ID", "student_id": "SIS User ID", "username": "SIS Login ID", "section": "Section"}
        header = _LIKE_A_TOTAL.sub(r"\1-\2", column.header)
        rows: list[list[Value]] = [["Student", *(labels[field] for field in fields), header]]
        rows.append(["    Points Possible", *[""] * len(fields), column.maximum])
        for row, points in marks:
            name = row["student"] or f"{row['last_name']}, {row['first_name']}"
            identity = [row[field] if field == "section" else self.identity(row[field]) for field in fields]
            rows.append([name, *identity, "EX" if points is None else points])
        return csv_bytes(rows)

    def _maxima(self, table: Table) -> Row | None:
        """The Points Possible row, which may be translated or sorted away from the top."""
        rows = [row for row in table.rows if not row["id"] and (row["student"] or row["last_name"])]
        named = (row for row in rows if squash(row["student"] or row["last_name"]) == "pointspossible")
        return next(named, rows[0] if rows and "sisloginid" in map(squash, table.header) else None)


def shown(points: Fraction | None) -> str:
    """A grade as Canvas shows it, with two decimals at most. None excuses."""
    return EXCUSED if points is None else format_points(round(points, 2))


def destination(column: Column) -> str:
    """The name under which the gradebook remembers what went to this assignment, by file or by the API."""
    return f"canvas-{column.header.rpartition('(')[2].rstrip(')')}"


def entry(member: str) -> DownloadEntry | None:
    """What the name of a file in Canvas's zip says, or None if it is no such name."""
    found = _ANONYMOUS.fullmatch(member) or _MEMBER.fullmatch(member)
    if not found:
        return None
    owner, user, late = found.groupdict().get("owner", ""), found["user"], bool(found["late"])
    if found.re is _ANONYMOUS:
        user = f"anon_{user}"
    # A group called "team_7" puts one more number before the member's id.
    shifted = None if late else _MEMBER.fullmatch(member[found.start("user") :])
    otherwise = None
    if shifted and shifted["owner"] == user:
        otherwise = DownloadEntry(f"{owner}_{user}", ("canvas", shifted["user"]), "", shifted["file"] or "", late=False)
    return DownloadEntry(owner, ("canvas", user), "", found["file"] or "", late=late, otherwise=otherwise)


def original_names(files: Collection[str], expected: Collection[str]) -> dict[str, str]:
    """Canvas renames a file that is handed in again: lab2-1.py. Undone only where that gives an expected name."""
    stems = {PurePosixPath(name).stem for name in expected}
    plain = {}
    for file in files:
        path = PurePosixPath(file)
        fitting = [stem for stem in stems if re.fullmatch(re.escape(stem) + r"(-\d+|-[0-9a-f-]{36})+", path.stem)]
        plain[file] = max(fitting, key=len) + path.suffix if fitting and path.stem not in stems else file
    wanted = list(plain.values())
    return {file: name if wanted.count(name) == 1 else file for file, name in plain.items()}
