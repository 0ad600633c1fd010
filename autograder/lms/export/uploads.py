"""The file that an LMS's importer takes, cut from the instructor's own export."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from autograder.errors import AutograderError, Message
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Standing
from autograder.gradebook.times import now
from autograder.lms import canvas, moodle
from autograder.lms.due_dates import due_dates, store_moodle_due_dates, unreadable_dates
from autograder.lms.export.by_hand import Chosen, sent_key, without_grades_by_hand
from autograder.lms.export.columns import choose_column, scale_factor
from autograder.lms.export.sending import Export, pair, points_to_send
from autograder.lms.kept import Kept, KeptDownload, Sent
from autograder.lms.model import Column, Marks, Person
from autograder.lms.roster.classlist import ClassList, parse_class_list
from autograder.lms.roster.identities import Identities
from autograder.lms.tables.reading import read_bytes
from autograder.results import format_points


@dataclass(frozen=True)
class UploadOptions:
    """The arguments of `export` that shape a file for an LMS."""

    template: Path | None
    column: str
    scale: bool | None
    out_of: Fraction | None
    missing_zero: bool
    replace_changed: bool


def upload(book: Gradebook, name: str, lms: str, options: UploadOptions) -> Export:
    """One assignment's final grades as a file for `lms`. What the file holds is remembered."""
    outline, identities, kept, outcome = book.outline(name), Identities(book), Kept(book), Export()
    download = kept.download(name, identities)
    listed = find_template(kept, name, lms, options.template, download)
    layout, table, people = listed.layout, listed.table, listed.people
    undated: list[str] = []
    if isinstance(layout, moodle.Worksheet):
        (column,) = layout.columns(table)
        zone = own.timezone if (own := kept.worksheet_for(name)) else ""
        undated = store_moodle_due_dates(book, name, listed, zone, may_be_old=True)
    else:
        titles = [name, outline.title, download.title]
        column = choose_column(layout.columns(table), titles, options.column, table.name, "--column")
        if not options.template:
            people = _with_other_sections(people, kept, lms, column, identities)
    factor = scale_factor(outline.max_points, column, options.scale, options.out_of)
    pairs = pair(people, book.grades(name), identities, table.name, outcome)
    # An extension that cannot be read may be the reason why their work seems late, or is not here yet.
    at_risk = (g for _, g in pairs if g.penalty or (options.missing_zero and g.status is Standing.MISSING))
    if unsure := [grade.student for grade in at_risk if grade.student in undated]:
        outcome.problems.append(f"Left out. {unreadable_dates(unsure)}")
        pairs = [(person, grade) for person, grade in pairs if grade.student not in unsure]
    chosen = [
        (grade.student, person, points)
        for person, grade, points in points_to_send(
            pairs, factor, options.missing_zero, download, due_dates(book, name), outcome
        )
    ]
    destination = canvas.destination(column) if lms == "canvas" else f"{lms}-grades"  # `canvas push` shares Canvas's
    sent = kept.sent(destination, name)
    if lms == "canvas":
        chosen = _without_excused_in_canvas(chosen, column, sent, outcome)
        if late := [grade.student for _, grade in pairs if grade.late]:
            outcome.notes.append(
                Message(
                    f"If the course has a late policy in Canvas, it deducts from these final grades: "
                    f"{', '.join(late)}.",
                    "A file cannot prevent that; `autograder canvas push` does.",
                    browser="A file cannot prevent that; a push under “Canvas” does.",
                )
            )
    elif excused := [student for student, _, points in chosen if points is None]:
        outcome.notes.append(f"The file cannot excuse anyone. Do that in {lms.title()} for {', '.join(excused)}.")
        chosen = [each for each in chosen if each[2] is not None]
    if lms == "moodle":
        ceiling = options.out_of if column.maximum is None else column.maximum
        chosen = _within_moodles_limits(chosen, outline.max_points * factor, ceiling, name, outcome)
    if not options.replace_changed:
        chosen = without_grades_by_hand(chosen, lms, column, sent, outcome)
    for _, person, points in chosen:
        sent.add(sent_key(lms, person), canvas.shown(points) if lms == "canvas" else format_points(points))
    kept.keep_sent(destination, name, sent)
    if isinstance(layout, moodle.Worksheet):
        by_row = kept.sent("moodle", name)
        chosen = _for_a_second_upload(chosen, by_row, options.replace_changed, outcome)
        kept.keep_sent("moodle", name, by_row)
    elif not (options.template or options.replace_changed):
        outcome.notes.append(
            Message(
                f"The file replaces any grade given in {lms.title()} since {table.name} was exported from there.",
                "To keep those, give a new export to --template.",
                browser="To keep those, read a new export under “People” first.",
            )
        )
    marks: Marks = [(person.row, points) for _, person, points in chosen if person.row]
    outcome.data = layout.upload(table, column, marks)
    outcome.summary = f"{len(marks)} of {len(people)} students, for {column.header} in {table.name}"
    return outcome


def _with_other_sections(
    people: list[Person], kept: Kept, lms: str, column: Column, identities: Identities
) -> list[Person]:
    """Add the enrolled students whom only another section's export lists, if that export has the same column."""
    people = list(people)
    for earlier in kept.templates(lms)[1:]:
        listed, seen = earlier.parse(), set().union(*identities.match(people))
        if any(other.header == column.header for other in listed.layout.columns(listed.table)):
            for person, students in zip(listed.people, identities.match(listed.people), strict=True):
                if not students & seen and any(identities.students[student].enrolled for student in students):
                    people.append(person)
    return people


def _without_excused_in_canvas(chosen: Chosen, column: Column, sent: Sent, outcome: Export) -> Chosen:
    going = []
    for student, person, points in chosen:
        assert person.row
        is_ours = canvas.EXCUSED in sent.grades.get(person.keys["canvas"], ())
        if column.cell(person.row).upper() == "EX" and not is_ours and points is not None:
            outcome.notes.append(f"{student} is excused in Canvas, and stays so.")
        else:
            going.append((student, person, points))
    return going


def _within_moodles_limits(
    chosen: Chosen, full_marks: Fraction, ceiling: Fraction | None, name: str, outcome: Export
) -> Chosen:
    """A grade that is locked or above the maximum makes Moodle skip the row silently, or refuse the whole file."""
    if ceiling is not None and full_marks > ceiling:
        raise AutograderError(
            f"Moodle takes no more than {format_points(ceiling)} for {name}.",
            "Use --scale.",
            browser="Choose to convert the points.",
        )
    going, locked, capped = [], [], []
    for student, person, points in chosen:
        if person.row and moodle.is_locked(person.row):
            locked.append(student)
            continue
        if points is not None and ceiling is not None and points > ceiling:
            capped.append(student)
            points = ceiling
        going.append((student, person, points))
    if capped:
        outcome.notes.append(f"Cut to Moodle's maximum of {format_points(ceiling)}: {', '.join(capped)}.")
    if locked:
        outcome.problems.append(f"Left out, since Moodle has locked their grades: {', '.join(locked)}.")
    return going


def _for_a_second_upload(chosen: Chosen, sent: Sent, replace_changed: bool, outcome: Export) -> Chosen:
    """Deal with each student who got something else in an earlier file from this worksheet.

    Moodle skips a row whose grade has changed since its "Last modified (grade)", and our own upload is such a change.
    Dating the row now gets it through, but also past a change by hand that the worksheet is too old to show.
    """
    going, again = [], []
    for student, person, points in chosen:
        assert person.row
        key = moodle.row_version(person.row)
        sent.add(key, format_points(points))
        if len(sent.grades[key]) > 1:
            again.append(student)
            person = replace(person, row=moodle.graded_at(person.row, now())) if replace_changed else person
        going.append((student, person, points))
    earlier = f"An earlier file from this worksheet held something else for {', '.join(again)}."
    if again and replace_changed:
        outcome.notes.append(f"{earlier} Their rows are dated now, so that they replace whatever grade Moodle has.")
    elif again:
        outcome.problems.append(
            Message(
                f"{earlier} If that file was uploaded, Moodle will skip their rows.",
                "Download the worksheet again and give it to --template. Or add --replace-changed, which replaces "
                "their grades even if someone has changed them in Moodle since.",
                browser="Read a new worksheet under “People”, or tick “Replace grades”.",
            )
        )
    return going


def find_template(kept: Kept, name: str, lms: str, file: Path | None, download: KeptDownload) -> ClassList:
    """The LMS's own table to answer: `file`, or else the assignment's Moodle worksheet, or else the latest export."""
    if file:
        listed = parse_class_list(read_bytes(file), str(file))
    else:
        worksheet = kept.worksheet_for(name) if lms == "moodle" else None
        if worksheet and not worksheet.assignment and download.filings and not _covers(worksheet.parse(), download):
            worksheet = None
        if not (source := worksheet or next(iter(kept.templates(lms)), None)):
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
    """Whether this can be the download's worksheet. Moodle numbers the participants of each assignment afresh."""
    keys = {filing.key for filing in download.filings if download.lms == "moodle" and not filing.group}
    return not keys or any(key in keys for person in worksheet.people for key in person.keys.items())
