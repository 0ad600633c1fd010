"""The zips of feedback files that Moodle and Brightspace take back."""

from __future__ import annotations

import io
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Grade, Standing
from autograder.lms import brightspace, moodle
from autograder.lms.export.sending import Export, pair, told, withheld
from autograder.lms.export.uploads import find_template
from autograder.lms.kept import Filing, Kept, KeptDownload
from autograder.lms.roster.classlist import ClassList
from autograder.lms.roster.identities import Identities

# By student; or a function that makes the pages of those asked for, in any order, such as `FeedbackPages.stream`.
Pages = Mapping[str, bytes] | Callable[[Iterable[str]], Iterable[tuple[str, bytes]]]


def feedback_zip(book: Gradebook, name: str, lms: str, pages: Pages, template: Path | None) -> Export:
    """The pages of the fully graded students, under the names by which the LMS finds their readers."""
    book.outline(name)
    identities, kept, outcome = Identities(book), Kept(book), Export()
    download = kept.download(name, identities)
    grades = {id: grade for id, grade in book.grades(name).items() if grade.attempt}
    worksheet = _worksheet(kept, name, template, download) if lms == "moodle" else None
    # Only a group assignment's worksheet has a Group column. It lacks the groups' numbers, which the download has.
    if worksheet and "group" not in worksheet.table.positions:
        members = {
            moodle.feedback_member(person.name, person.keys["moodle"]): grade.student
            for person, grade in pair(worksheet.people, grades, identities, worksheet.table.name, outcome)
            if grade.status is Standing.GRADED and "moodle" in person.keys
        }
    elif download.lms == lms:
        outcome.problems += withheld(grades.values())
        members = _as_downloaded(download, grades, identities, outcome)
    else:
        raise AutograderError(
            f"{lms.title()} finds each student or group by the names in its own download, and {name} has none.",
            f"Grade that zip with `autograder grade {name} FILE.zip`.",
            browser="Choose that zip under “Grade”.",
        )
    if worksheet:  # to Moodle, uploading feedback changes the grade, so a later file of grades is a second upload
        sent = kept.sent("moodle", name)
        for row in filter(None, (person.row for person in worksheet.people)):
            sent.grades.setdefault(moodle.row_version(row), ["feedback"])
        kept.keep_sent("moodle", name, sent)
    outcome.data = _zipped(members, pages, download.index)
    outcome.summary = f"{len(members)} feedback page{'s' * (len(members) != 1)}"
    return outcome


def _worksheet(kept: Kept, name: str, template: Path | None, download: KeptDownload) -> ClassList | None:
    """The assignment's Moodle worksheet, or None if the download must do alone."""
    worksheet = kept.worksheet_for(name)
    if not (template or (worksheet and (worksheet.assignment or download.lms != "moodle"))):
        return None
    listed = find_template(kept, name, "moodle", template, download)
    if not isinstance(listed.layout, moodle.Worksheet):
        raise AutograderError(f"{listed.table.name} is not the assignment's grading worksheet, which is needed.")
    return listed


def _zipped(members: Mapping[str, str], pages: Pages, index: bytes) -> bytes:
    """Only one page at a time is held unpacked."""
    names = defaultdict(list)
    for member, student in members.items():
        names[student].append(member)
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for student, page in pages(names) if callable(pages) else ((student, pages[student]) for student in names):
            for member in names[student]:
                archive.writestr(member, page)
        if index:
            archive.writestr(brightspace.INDEX, index)
    return data.getvalue()


def _as_downloaded(
    download: KeptDownload, grades: Mapping[str, Grade], identities: Identities, outcome: Export
) -> dict[str, str]:
    """Map each name in the zip to the student whose page it holds. A page goes beside the attempt that counts."""
    filings: dict[str, list[Filing]] = defaultdict(list)
    for filing in download.filings:
        filings[filing.student].append(filing)
    readers: dict[str, list[Grade]] = defaultdict(list)
    for student, grade in grades.items():
        if grade.status is not Standing.GRADED or grade.attempt is None:
            continue
        if student not in filings:
            outcome.problems.append(f"{student} is not in the download, so the zip has no place for their feedback.")
            continue
        counted = [filing for filing in filings[student] if filing.submitted_at == grade.attempt.submitted_at]
        filing = (counted or filings[student])[-1]
        if download.lms != "moodle":
            member = f"{filing.attempt}feedback.html"
        elif filing.key[1]:
            member = moodle.feedback_member(filing.group or identities.students[student].name, filing.key[1])
        else:
            outcome.problems.append(f"{student} is in Moodle's default group, which a feedback zip cannot address.")
            continue
        readers[member].append(grade)
    members = {}
    for member, group in readers.items():
        # A group reads one page, which must not show one member what only another was given.
        if len(set(map(told, group))) == 1:
            members[member] = group[0].student
        else:
            students = ", ".join(grade.student for grade in group)
            outcome.problems.append(f"{students} share a folder but not a grade. Send their pages one by one.")
    return members
