"""What every LMS's files come down to."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction

from autograder.lms.tables.reading import Row, squash

Key = tuple[str, str]  # a kind of identity, and its value

# What the institution calls a student. One list's "ID" is another's "Username", so these are looked up together.
HANDLES = ("id", "username", "student_id", "email")
# Numbers that mean something inside one LMS only.
NUMBERS = ("canvas", "moodle", "brightspace", "lti")
# Those of them that stay with one person for good, and come with a class list.
ACCOUNTS = ("canvas", "lti")


@dataclass
class Person:
    """Someone as a class list or a download describes them."""

    first_name: str = ""
    last_name: str = ""
    keys: dict[str, str] = field(default_factory=dict)  # by kind; the first makes the best student id
    group: str = ""
    row: Row | None = None
    section: str = ""

    @classmethod
    def named(cls, name: str, keys: dict[str, str] | None = None) -> Person:
        """From "Last, First" or "First Last"."""
        last, comma, first = name.rpartition(",")
        if not comma or squash(first) in ("jr", "sr", "ii", "iii", "iv"):
            given, _, last = name.removesuffix(comma + first if comma else "").rpartition(" ")
            first, last = given, last + (comma + first if comma else "")
        return cls(first.strip(), last.strip(), keys or {})

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()

    @property
    def spellings(self) -> set[str]:
        """The name in the orders that an LMS writes it in."""
        words = self.name.split()
        return {squash("".join(words[at:] + words[:at])) for at in range(min(len(words), 12))} - {""}

    @property
    def new_id(self) -> str:
        """Ids name folders, so they hold no slash."""
        kind, value = next(iter(self.keys.items()))
        return re.sub(r"[/\\\x00-\x1f]|^\.", "_", f"{kind}-{value}" if kind in NUMBERS else value)


@dataclass(frozen=True)
class DownloadEntry:
    """What the name of a file in a bulk download says."""

    owner: str  # a student's or a group's name, where the LMS gives one
    key: Key
    attempt: str  # the start of the name, which one attempt's files share
    file: str  # as handed in; empty for a receipt or a text entry
    time: datetime | None = None  # on the downloader's clock
    late: bool | None = None
    otherwise: DownloadEntry | None = None  # a second reading of the same name


@dataclass(frozen=True)
class Column:
    """A column of grades in an LMS's own export."""

    header: str
    title: str
    maximum: Fraction | None = None

    def cell(self, row: Row) -> str:
        """What the row shows in this column. Brightspace exports a header with more in angle brackets."""
        headers = (header for header in row.table.header if self.header in (header, header.partition("<")[0].strip()))
        return row.cells[row.table.header.index(next(headers))]


Marks = list[tuple[Row, Fraction | None]]  # None excuses
