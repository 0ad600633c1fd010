"""Grades and feedback as files."""

from __future__ import annotations

from pathlib import Path

from autograder.errors import AutograderError, WrongCall
from autograder.files import write_file
from autograder.gradebook.book import Gradebook
from autograder.gradebook.numbers import Number, parse_points
from autograder.lms import FEEDBACK_FORMATS, FORMATS, UPLOAD_FORMATS
from autograder.lms.export import sheets
from autograder.lms.export.feedback import Pages, feedback_zip
from autograder.lms.export.sending import WITHHELD, Export, caveats, to_confirm, unconfirmed, withheld
from autograder.lms.export.uploads import UploadOptions, upload
from autograder.lms.kept import Kept
from autograder.lms.roster.identities import Identities
from autograder.lms.tables.writing import csv_bytes, sheet_suffix, xlsx_bytes


def export(
    name: str | None = None,
    *,
    format: str = "scores",
    out: str | Path | None = None,
    template: str | Path | None = None,
    column: str = "",
    scale: bool | None = None,
    out_of: Number | None = None,
    missing_zero: bool = False,
    replace_changed: bool = False,
    pages: Pages | None = None,
    course: str | Path = ".",
) -> Export:
    """One assignment's grades, or the term's, in `.data` and in the file `out`.

    If the LMS's column has another maximum than the assignment, `scale` must say whether to convert the points to
    it. `out_of` converts them to any maximum. A grade that the LMS's export shows, and that did not come from here,
    stays unless `replace_changed` is set. The feedback formats pack `pages`, which maps each student to their page, or
    is the `stream` of a `FeedbackPages`.
    """
    workbook = sheet_suffix(out) == ".xlsx" if format in sheets.SHEETS else str(out).lower().endswith(".xlsx")
    source = Path(template) if template else None
    if format not in FORMATS:
        raise WrongCall(f"There is no format {format!r}. The formats are {', '.join(FORMATS)}.")
    if workbook and format not in sheets.SHEETS:
        raise WrongCall(f"The format {format} cannot be a workbook. Give --out another ending than .xlsx.")
    if format not in UPLOAD_FORMATS and (column or scale or missing_zero or replace_changed or out_of is not None):
        raise WrongCall(
            f"--column, --scale, --out-of, --missing-zero and --replace-changed are for an LMS's grades, not {format}."
        )
    if scale is False and out_of is not None:
        raise WrongCall("--out-of converts the points and --no-scale leaves them as they are. Give only one.")
    with Gradebook(course) as book:
        if format in sheets.SHEETS:
            with book.database.read():
                outcome = _sheet(book, name, format, workbook)
        elif format in FEEDBACK_FORMATS:
            if pages is None:
                raise WrongCall(f"{format} needs the pages: pass pages=FeedbackPages(name, course=course).")
            outcome = feedback_zip(book, _one(book, name), format.removesuffix("-feedback"), pages, source)
        else:
            with book.database.write():
                options = UploadOptions(source, column, scale, parse_points(out_of), missing_zero, replace_changed)
                outcome = upload(book, _one(book, name), format, options)
    if out:
        outcome.path = write_file(Path(out), outcome.data)
    return outcome


def likely_format(book: Gradebook, name: str) -> str:
    """The format to offer first: that of the LMS from which the assignment's download or the class list came."""
    kept = Kept(book)
    sources = [kept.download(name, Identities(book)).lms, "moodle" if kept.worksheet_for(name) else ""]
    sources += [lms for lms in UPLOAD_FORMATS if kept.templates(lms)]
    return next((source for source in sources if source in UPLOAD_FORMATS), "wide")


def _sheet(book: Gradebook, name: str | None, format: str, workbook: bool) -> Export:
    """One of the tables that belong to no LMS, for one assignment or for the whole term."""
    names = [book.outline(name).assignment] if name else _graded(book)
    outcome = Export(summary=f"the grades of {', '.join(names)}")
    term = [(each, list(grades.values())) for each, grades in book.term_grades(names).items()]
    for each, grades in term:
        if students := unconfirmed(grades):
            outcome.problems.append(to_confirm(each, students, "These points may be out of date"))
        if format != "scores":
            outcome.notes += caveats(grades)
        if format == "nbgrader":  # it has no column that says why a score is empty
            outcome.problems += [f"{each}: {problem}" for problem in withheld(grades)]
        elif waiting := sum(grade.status in WITHHELD for grade in grades):
            outcome.notes.append(f"{each}: {waiting} of {len(grades)} students are not fully graded or marked.")
    sheet = sheets.questions if name and format == "wide" else sheets.SHEETS[format]
    rows = sheet(term, {} if format == "scores" else book.students.all())
    outcome.data = xlsx_bytes(rows) if workbook else csv_bytes(rows)
    return outcome


def _graded(book: Gradebook) -> list[str]:
    if names := book.assignments():
        return names
    raise AutograderError("Nothing has been graded yet. Run `autograder grade NAME`.")


def _one(book: Gradebook, name: str | None) -> str:
    if name:
        return name
    if len(names := _graded(book)) > 1:
        raise WrongCall(f"An LMS takes one assignment at a time. Name one of {', '.join(names)}.")
    return names[0]
