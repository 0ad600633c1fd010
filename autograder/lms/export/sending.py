"""Which grades go back to an LMS, and as what number. The same for a file and for Canvas's API."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction
from pathlib import Path

from autograder.errors import Message
from autograder.gradebook.model import Grade, Standing
from autograder.gradebook.times import now
from autograder.lms.kept import KeptDownload
from autograder.lms.model import Person
from autograder.lms.roster.identities import Identities

WITHHELD = (Standing.GRADER_ERROR, Standing.HELD, Standing.UNMARKED)


@dataclass
class Export:
    """An exported file. `problems` name students who were left out and need the instructor; `notes` do not."""

    data: bytes = b""
    path: Path | None = None
    summary: str = ""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def pair(
    people: Sequence[Person], grades: Mapping[str, Grade], identities: Identities, where: str, outcome: Export
) -> list[tuple[Person, Grade]]:
    """Match the LMS's people with their grades. Those whose grade is not final yet are reported in `outcome`."""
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
    if students := unconfirmed(grade for _, grade in pairs):
        outcome.problems.append(to_confirm(grades[students[0]].assignment, students, "Left out"))
        pairs = [(person, grade) for person, grade in pairs if not grade.unconfirmed]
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
    slip_days = [] if grade.slip_days_left is None else [(grade.slip_days, grade.slip_days_left)]
    return str(grade.points), str(grade.penalty), grade.comment, *questions, *slip_days


def withheld(grades: Iterable[Grade]) -> list[str]:
    """One message for each reason why some of these grades cannot go out yet."""
    waiting: dict[Standing, list[str]] = defaultdict(list)
    stale: dict[str, list[str]] = defaultdict(list)
    for grade in grades:
        if grade.status in WITHHELD:
            (stale[grade.assignment] if grade.stale else waiting[grade.status]).append(grade.student)
    return [
        *(
            Message(
                f"Left out, since they were graded with earlier tests: {', '.join(students)}.",
                f"Run `autograder grade {name}` again.",
                browser="Press “Grade” again.",
            )
            for name, students in stale.items()
        ),
        *(
            Message(
                f"Left out as {status}: {', '.join(students)}.",
                "`autograder history` says why.",
                browser="Each student's page says why.",
            )
            for status, students in waiting.items()
        ),
    ]


def unconfirmed(grades: Iterable[Grade]) -> list[str]:
    """The students whose points rest on an override that was given for other work."""
    return [grade.student for grade in grades if grade.unconfirmed and grade.status is Standing.GRADED]


def to_confirm(name: str, students: Iterable[str], consequence: str) -> str:
    return Message(
        f"{consequence}, since their work for {name} changed after an override: {_listed(students)}.",
        f"Keep or withdraw each override: see `autograder review {name}`.",
        browser="Keep or withdraw each override under “Review”.",
    )


def caveats(grades: Iterable[Grade]) -> list[str]:
    """Notes on grades that do go out: those without a time of submission, and those with a flag."""
    grades = list(grades)
    return [
        f"{name}: {caveat} for {', '.join(students)}."
        for caveat, affected in (
            ("no time of submission is known, so no late penalty was applied,", (g for g in grades if g.time_unknown)),
            ("the history shows a flag to look at", (grade for grade in grades if grade.flags)),
        )
        for name, students in _by_assignment(affected).items()
    ]


def points_to_send(
    pairs: Sequence[tuple[Person, Grade]],
    factor: Fraction,
    missing_zero: bool,
    download: KeptDownload,
    lms_due: Mapping[str, datetime],
    outcome: Export,
) -> list[tuple[Person, Grade, Fraction | None]]:
    """Each student's final points times `factor`, or None to excuse them."""
    zeros = _zeros(
        [grade for _, grade in pairs if grade.status is Standing.MISSING], missing_zero, download, lms_due, outcome
    )
    pairs = [
        (person, grade) for person, grade in pairs if grade.status is not Standing.MISSING or grade.student in zeros
    ]
    outcome.notes += caveats(grade for _, grade in pairs)
    return [
        (person, grade, None if grade.status is Standing.EXCUSED else round((grade.points or Fraction()) * factor, 4))
        for person, grade in pairs
    ]


def _zeros(
    missing: Sequence[Grade],
    missing_zero: bool,
    download: KeptDownload,
    lms_due: Mapping[str, datetime],
    outcome: Export,
) -> set[str]:
    """Who gets 0 for handing in nothing. Nobody does who still has time, or whose work may be waiting ungraded."""
    students = {grade.student for grade in missing}
    doubtful = students & download.namesakes
    if missing_zero:
        doubtful |= students if download.unmatched else students & download.without_files
    if doubtful:
        outcome.problems.append(
            Message(
                f"Left out, since the download has ungraded work that may be theirs: {_listed(doubtful)}.",
                "Grading the zip again lists it. `autograder override` gives points all the same.",
                browser="Grading the zip again lists it. “Override” on the student's page gives points all the same.",
            )
        )
    students -= doubtful
    if not missing_zero:
        if students:
            cause = f"Left out, since they handed in no files: {_listed(students)}."
            outcome.notes.append(
                Message(cause, "--missing-zero gives them 0.", browser="“Give 0 in the LMS” changes that.")
            )
        return set()
    if early := students & {grade.student for grade in missing if _still_has_time(grade, lms_due.get(grade.student))}:
        outcome.notes.append(f"Not given 0, since they still have time to hand in: {_listed(early)}.")
    if zeros := students - early:
        outcome.notes.append(f"Given 0, since they handed in no files: {_listed(zeros)}.")
    return zeros


def _still_has_time(grade: Grade, lms_due: datetime | None) -> bool:
    """Whether work would still cost no penalty. The LMS's date counts even if the assignment has no deadline here."""
    return any(moment > now() for moment in (grade.free_until, lms_due) if moment)


def _listed(students: Iterable[str]) -> str:
    return ", ".join(sorted(students))


def _by_assignment(grades: Iterable[Grade]) -> dict[str, list[str]]:
    students: dict[str, list[str]] = defaultdict(list)
    for grade in grades:
        students[grade.assignment].append(grade.student)
    return students
