"""The file that an LMS's importer takes, cut from the instructor's own export."""

from __future__ import annotations

from fractions import Fraction
from pathlib import Path

from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.lms import moodle
from autograder.lms.export.sending import Export, numbers, pair, scale_factor
from autograder.lms.kept import Kept, KeptDownload
from autograder.lms.model import Marks
from autograder.lms.roster.classlist import ClassList, parse_class_list
from autograder.lms.roster.identities import Identities
from autograder.lms.tables.columns import choose_column
from autograder.lms.tables.reading import read_bytes
from autograder.results import format_points


def upload(
    book: Gradebook,
    name: str,
    lms: str,
    *,
    template: Path | None,
    column: str,
    scale: bool,
    out_of: Fraction | None,
    missing_zero: bool,
) -> Export:
    outline, identities, outcome = book.outline(name), Identities(book), Export()
    download = Kept(book).download(name, identities)
    listed = find_template(Kept(book), name, lms, template, download)
    layout, table = listed.layout, listed.table
    columns = layout.columns(table)
    if isinstance(layout, moodle.Worksheet):
        target = columns[0]
    else:
        target = choose_column(columns, [name, outline.title, download.title], column, table.name, "--column")
    factor = scale_factor(outline.max_points, target, scale, out_of, outcome)
    # Moodle skips a grade above the maximum without a word, and its gradebook refuses the whole file.
    ceiling = (out_of if target.maximum is None else target.maximum) if lms == "moodle" else None
    if ceiling is not None and outline.max_points * factor > ceiling:
        raise AutograderError(
            f"Moodle takes no more than {format_points(ceiling)} for {name}.",
            "Use --scale.",
            browser="Tick “Convert points to the LMS's maximum”.",
        )
    marks: Marks = []
    excused, capped, locked = [], [], []
    pairs = pair(listed.people, book.grades(name), identities, table.name, outcome)
    for person, grade, points in numbers(pairs, factor, missing_zero, download, outcome):
        assert person.row
        if points is None and lms != "canvas":
            excused.append(grade.student)
        elif moodle.is_locked(person.row):
            locked.append(grade.student)
        elif points is not None and ceiling is not None and points > ceiling:
            capped.append(grade.student)
            marks.append((person.row, ceiling))
        else:
            marks.append((person.row, points))
    if excused:
        outcome.notes.append(f"The file cannot excuse anyone. Do that in {lms.title()} for {', '.join(excused)}.")
    if capped:
        outcome.notes.append(f"Cut to Moodle's maximum of {format_points(ceiling)}: {', '.join(capped)}.")
    if locked:
        outcome.problems.append(f"Left out, since Moodle has locked their grades: {', '.join(locked)}.")
    outcome.data = layout.upload(table, target, marks)
    outcome.summary = f"{len(marks)} of {len(listed.people)} students, for {target.header} in {table.name}"
    return outcome


def find_template(kept: Kept, name: str, lms: str, file: Path | None, download: KeptDownload) -> ClassList:
    if file:
        listed = parse_class_list(read_bytes(file), str(file))
    else:
        worksheet = kept.worksheet_for(name) if lms == "moodle" else None
        if worksheet and not worksheet.assignment and download.filings and not _covers(worksheet.parse(), download):
            worksheet = None
        if not (source := worksheet or kept.template(lms)):
            own = "grading worksheet for this assignment" if lms == "moodle" else "export of grades"
            raise AutograderError(
                f"The file is built from {lms.title()}'s own {own}.",
                "Read that with `autograder roster FILE`, or give it to `autograder export --template FILE`.",
                browser="Choose that file under “People”, and press “Read the list”.",
            )
        listed = source.parse()
    if listed.layout.lms != lms:
        raise AutograderError(f"{listed.table.name} is a {listed.layout.title}, not {lms.title()}'s own export.")
    if isinstance(listed.layout, moodle.Worksheet) and not _covers(listed, download):
        raise AutograderError(f"{listed.table.name} is the worksheet of another assignment than {name}'s download.")
    return listed


def _covers(worksheet: ClassList, download: KeptDownload) -> bool:
    keys = {filing.key for filing in download.filings if download.lms == "moodle" and not filing.group}
    return not keys or any(key in keys for person in worksheet.people for key in person.keys.items())
