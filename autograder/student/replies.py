"""What the server tells a student. Only published feedback comes from a run of the hidden tests."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator

from msgspec import Struct

from autograder.results import Status

SIGN_IN = "/sign-in#"  # browsers keep what follows to themselves, so no proxy logs a token
HIDDEN_REMAIN = "These are only the visible checks. Hidden checks remain, and they decide your score."
UNCHANGED = "These files are the same as your last upload, so that attempt stands. Did you save first?"


def cell_hash(source: str) -> str:
    return hashlib.sha256("".join(source.split()).encode(errors="replace")).hexdigest()[:12]


class ReleasedCells(Struct):
    """The `cell_hash` of a released notebook's cells, by which `submit` tells a blank copy from an answered one."""

    answers: list[str]
    others: list[str]


class Offer(Struct):
    """The assignments that a student can see, each with the names of the files that it expects."""

    assignments: dict[str, list[str]]
    max_bytes: int
    notebooks: dict[str, dict[str, ReleasedCells]] = {}  # by assignment, then by file name
    course: str = ""  # a short name, which tells it from the student's other courses


class Handout(Struct):
    """What `fetch` brings of one assignment."""

    release: bytes  # a zip of the assignment's folder
    feedback: bytes = b""  # the student's page, once it is published


class VisibleCheck(Struct):
    description: str
    status: Status
    message: str


class VisibleQuestion(Struct):
    name: str
    status: Status
    checks: list[VisibleCheck]  # none for a written question
    notes: list[str]

    @property
    def failures(self) -> list[VisibleCheck]:
        return [check for check in self.checks if check.status is not Status.PASSED]

    @property
    def verdict(self) -> str:
        if self.status is Status.UNANSWERED:
            return "not answered"
        if self.status is Status.FAILED and not self.failures:
            return "not allowed"
        if not self.checks:
            return "will be marked by hand"
        return f"{len(self.checks) - len(self.failures)} of {len(self.checks)} passed"

    def details(self) -> Iterator[str]:
        """Its notes and failures, as lines of plain text."""
        yield from self.notes
        for check in self.failures if self.status is not Status.UNANSWERED else ():
            yield f"- {check.description}"
            yield from (f"    {line}" for line in check.message.splitlines())


class Preview(Struct):
    """What the visible checks said of one upload."""

    questions: list[VisibleQuestion] = []
    notes: list[str] = []
    unreadable: str = ""  # why the files cannot be read as this assignment
    not_run: bool = False  # through no fault of the student's


class Receipt(Struct):
    """The proof of one attempt."""

    id: int
    title: str
    student: str
    number: int  # among their attempts
    time: str
    late: str
    hash: str
    files: dict[str, str]  # the SHA-256 of each
    attempts_left: int | None
    preview: Preview | None = None
    cost: str = ""  # of its lateness
    not_counted: str = ""  # why it cannot count
    unchanged: bool = False  # the same files had been sent last, so no attempt was added

    @property
    def is_sound(self) -> bool:
        """Whether it can be graded, and can count."""
        return not (self.not_counted or (self.preview and self.preview.unreadable))
