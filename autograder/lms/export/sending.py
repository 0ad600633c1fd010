"""Which grades go back to an LMS, and as what number. The same for a file and for Canvas's API."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from autograder.errors import AutograderError, Message
from autograder.gradebook.model import Grade, Standing
from autograder.lms.kept import KeptDownload
from autograder.lms.model import Column, Person
from autograder.lms.roster.identities import Identities
from autograder.results import format_points

WITHHELD = (Standing.GRADER_ERROR, Standing.HELD, Standing.UNMARKED)


@dataclass
class Export:
    """`problems` name students who were left out and need the instructor. `notes` need only be read."""

    data: bytes = b""
    path: Path | None = None
    summary: str = ""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def pair(
    people: Sequence[Person], grades: Mapping[str, Grade], identities: Identities, where: str, outcome: Export
) -> list[tuple[Person, Grade]]:
    """Each of the LMS's people with their settled grade: graded, excused or missing. The rest are named."""
    matches = identities.match(people)
    claims: dict[str, list[Person]] = defaultdict(list)
    for person, found in zip(people, matches, strict=True):
        for student in found:
            claims[student].append(person)
    pairs = []
    for person, found in zip(people, matches, strict=True):
        theirs = [grades[student] for student in sorted(found) if student in grades]
        theirs = [grade for grade in theirs if grade.status is not Standing.MISSING] or theirs[:1]
        if len(theirs) > 1 or any(len(claims[grade.student]) > 1 for grade in theirs):
            ids = " and ".join(grade.student for grade in theirs)
            outcome.problems.append(
                Message(
                    f"{person.new_id} in {where} is not clearly {ids}.",
                    "Run `autograder roster` on it.",
                    browser="Read that list under “People”.",
                )
            )
        elif theirs and theirs[0].status not in WITHHELD:
            pairs.append((person, theirs[0]))
    absent = [g.student for g in grades.values() if g.status is Standing.GRADED and g.student not in claims]
    if gone := [student for student in absent if not identities.students[student].enrolled]:
        outcome.notes.append(f"Left out, since they have left the class: {', '.join(gone)}.")
    if lost := [identities.describe(student) for student in absent if identities.students[student].enrolled]:
        outcome.problems.append(
            Message(
                f"Graded, but not in {where}: {', '.join(lost)}.",
                "Take a newer list from the LMS, or say who they are with `autograder roster --match ID=STUDENT`.",
                browser="Read a newer list from the LMS under “People”, or say there who they are.",
            )
        )
    outcome.problems += withheld(grade for grade in grades.values() if grade.student in claims or grade.attempt)
    return pairs


def told(grade: Grade) -> tuple[object, ...]:
    """What feedback tells a student about their grade, in a form that can be compared."""
    questions = (
        (q.name, str(q.points), str(q.max_points), q.comment, q.mark.value.items if q.mark else ())
        for q in grade.questions
    )
    return str(grade.points), str(grade.penalty), grade.comment, *questions


def withheld(grades: Iterable[Grade]) -> list[str]:
    waiting: dict[Standing, list[str]] = defaultdict(list)
    for grade in grades:
        if grade.status in WITHHELD:
            waiting[grade.status].append(grade.student)
    return [
        Message(
            f"Left out as {status}: {', '.join(students)}.",
            "`autograder history` says why.",
            browser="Each student's page says why.",
        )
        for status, students in waiting.items()
    ]


def caveats(grades: Iterable[Grade]) -> list[str]:
    """What the instructor should know of grades that go out all the same."""
    grades = list(grades)
    return [
        f"{name}: {caveat} for {', '.join(students)}."
        for caveat, affected in (
            ("no time of submission is known, so no late penalty was applied,", (g for g in grades if g.time_unknown)),
            ("the history shows a flag to look at", (grade for grade in grades if grade.flags)),
        )
        for name, students in _by_assignment(affected).items()
    ]


def numbers(
    pairs: Sequence[tuple[Person, Grade]], factor: Fraction, missing_zero: bool, download: KeptDownload, outcome: Export
) -> list[tuple[Person, Grade, Fraction | None]]:
    """The points to send, where None excuses."""
    missing = [grade.student for _, grade in pairs if grade.status is Standing.MISSING]
    # Nobody gets a zero, or passes for missing, whose work may be lying unplaced in the download.
    doubtful = download.namesakes.intersection(missing)
    if missing_zero:
        doubtful |= set(missing) if download.unmatched else download.without_files.intersection(missing)
    if doubtful:
        outcome.problems.append(
            Message(
                f"Left out, since the download has ungraded work that may be theirs: {', '.join(sorted(doubtful))}.",
                "Grading the zip again lists it. `autograder override` gives points all the same.",
                browser="Grading the zip again lists it. “Override” on the student's page gives points all the same.",
            )
        )
        pairs = [(person, grade) for person, grade in pairs if grade.student not in doubtful]
    if missing := [student for student in missing if student not in doubtful]:
        cause = f"since they handed in no files: {', '.join(missing)}."
        left_out = Message(
            f"Left out, {cause}", "--missing-zero gives them 0.", browser="“Give 0 in the LMS” changes that."
        )
        outcome.notes.append(f"Given 0, {cause}" if missing_zero else left_out)
    outcome.notes += caveats(grade for _, grade in pairs)
    return [
        (person, grade, None if grade.status is Standing.EXCUSED else round((grade.points or Fraction()) * factor, 4))
        for person, grade in pairs
        if missing_zero or grade.status is not Standing.MISSING
    ]


def scale_factor(own: Fraction, column: Column, scale: bool, out_of: Fraction | None, outcome: Export) -> Fraction:
    ours, theirs = format_points(own), format_points(column.maximum)
    if not scale and out_of is None:
        if column.maximum is not None and column.maximum != own:
            outcome.notes.append(
                Message(
                    f"The points are out of {ours}, but {column.title} is out of {theirs}.",
                    "--scale converts them.",
                    browser="“Convert points to the LMS's maximum” converts them.",
                )
            )
        return Fraction(1)
    target = column.maximum if out_of is None else out_of
    if target is None:
        raise AutograderError(
            f"The LMS does not say what {column.title} is out of.",
            "Give that with --out-of.",
            browser="Enter that under “Convert points to”.",
        )
    if target <= 0 or own <= 0:
        raise AutograderError(f"Points out of {ours} cannot be scaled to {format_points(target)}.")
    return target / own


def _by_assignment(grades: Iterable[Grade]) -> dict[str, list[str]]:
    students: dict[str, list[str]] = defaultdict(list)
    for grade in grades:
        students[grade.assignment].append(grade.student)
    return students
