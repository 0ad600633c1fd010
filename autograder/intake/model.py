"""What a student handed in, before and after it is read."""

from __future__ import annotations

from datetime import datetime
from enum import StrEnum
from typing import Any

from msgspec import Struct

from autograder.course.model import Files, Role


class Submission(Struct):
    """The bytes as handed in."""

    student: str
    files: Files
    submitted_at: datetime | None = None
    problem: str = ""  # why the files could not be taken in; the student is held


class Cell(Struct):
    source: str
    kind: str  # "code", "markdown" or "raw"
    role: Role  # of its template cell. An edited try-it cell is ADDED, since it may hold the student's work.
    template_id: str | None = None
    question: str | None = None
    edited: bool = True  # False where the source is the template's
    outputs: list[dict[str, Any]] = []  # in the notebook format, and untrusted
    attachments: dict[str, Any] = {}
    is_gathered: bool = False  # made of what the student wrote elsewhere, for a question that they left blank
    is_skipped: bool = False  # the notebook marks it as a cell that grading does not run

    @property
    def is_run(self) -> bool:
        """Whether it is code for the candidate to run. A test cell is the examiner's."""
        return self.kind == "code" and self.role is not Role.TEST and not self.is_skipped


class Notebook(Struct):
    """A student's cells in the order to run them, with each of the template's TEST cells once, as released."""

    name: str  # the template's
    cells: list[Cell]
    is_script: bool = False  # it was handed in as a .py file
    is_module: bool = False  # it lies among the files, for the tests to import or run, and its cell is only shown


class Fate(StrEnum):
    """What became of one of a submission's files."""

    GRADED = "graded"
    BESIDE = "kept beside the work"
    DUPLICATE = "a duplicate"  # of another of the student's files, or of one of the assignment's
    OPENED = "an archive, whose files are listed too"
    PRINTOUT = "left out: a printout of the notebook"
    CLUTTER = "left out: made by an editor or operating system"
    LEFT_OUT = "left out"  # the repairs say why


class Doubt(Struct):
    """Given code that differs from today's: by the student's edit, or by a release that was not recorded."""

    file: str  # a template's name, or a starter file's
    source: str  # the student's cell or file
    restored: str  # the same with today's given code
    difference: str  # the first, in words


class Work(Struct):
    """A submission matched to the templates."""

    notebooks: list[Notebook]  # one for each template, in their order
    files: Files = {}  # the student's other files, to lay beside the assignment's
    repairs: list[str] = []
    fates: dict[str, Fate] = {}  # of every file handed in, by its path
    is_blank: bool = False  # it is the release as it was handed out
    uncorrected: Work | None = None  # without the corrections that were carried into its answers, if there were any
    doubts: list[Doubt] = []
