"""Bringing a class list into the gradebook, before or after grading, without losing a grade."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from autograder.errors import AutograderError, Message, WrongCall, joined
from autograder.gradebook.book import Gradebook, require_course
from autograder.gradebook.model import Student
from autograder.gradebook.plans import Action, Confirm, Plan, carry_out
from autograder.gradebook.store.journal import PlanKind
from autograder.gradebook.store.students import FOLDER, FORMER
from autograder.lms.due_dates import store_moodle_due_dates, unreadable_dates
from autograder.lms.kept import Kept, KeptList
from autograder.lms.model import ACCOUNTS, HANDLES, NUMBERS, Key, Person
from autograder.lms.moodle import Worksheet
from autograder.lms.roster.classlist import ClassList
from autograder.lms.roster.departures import Sections
from autograder.lms.roster.identities import Identities
from autograder.lms.tables.reading import read_bytes, squash


@dataclass
class Roster:
    """The class after a list was read, and what changed."""

    source: str = ""  # what kind of list was read
    students: list[Student] = field(default_factory=list)  # everyone enrolled
    joined: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    merged: dict[str, str] = field(default_factory=dict)  # from the old id to the new
    namesakes: list[str] = field(default_factory=list)  # each with the command that settles it
    notes: list[str] = field(default_factory=list)
    plan: Plan[Roster] | None = field(default=None, repr=False, compare=False)  # None if nothing was read


def roster(
    file: str | Path | None = None,
    *,
    add: bool = False,
    replace: bool = False,
    match: Mapping[str, str] | None = None,
    id_column: str = "",
    assignment: str = "",
    who: str = "",
    dry_run: bool = False,
    confirm: Confirm | None = None,
    course: str | Path = ".",
) -> Roster:
    """Read a class list, and settle who is who. With neither a file nor `match`, only report the class.

    A student whom the list lacks has left, if the list covers their section. If most would leave, nothing is stored.
    With `add` nobody leaves, and with `replace` everyone does whom the list lacks. `match` maps a name that `grade` or
    `roster` could not place to a student. `assignment` ties the list's groups, or a Moodle worksheet, to it.
    """
    require_course(course)
    if not (file or match):
        with Gradebook(course) as book:
            return review(book, Roster())
    kept = KeptList(str(file), read_bytes(Path(file)), id_column, assignment=assignment) if file else None
    action = reading_class_list(kept, add=add, replace=replace, match=match, who=who)
    with Gradebook(course, create=bool(file)) as book:
        plan = carry_out(book, action, dry_run=dry_run, confirm=confirm)
    plan.outcome.plan = plan
    return plan.outcome


def reading_class_list(
    file: KeptList | None,
    *,
    add: bool = False,
    replace: bool = False,
    match: Mapping[str, str] | None = None,
    who: str = "",
) -> Action[Roster]:
    """The action behind `roster`, to show, apply and undo."""
    add = add or bool(file and file.assignment)
    if add and replace:
        raise WrongCall("--replace says that the list is the whole class, so it cannot go with --add or --assignment.")
    listed = file.parse() if file else None

    def perform(book: Gradebook) -> Roster:
        outcome = Roster()
        if file and listed:
            outcome.source = listed.layout.title
            ids = enrol(book, listed.people, file.name, outcome, add=add, replace=replace)
            keep = _keep_worksheet if isinstance(listed.layout, Worksheet) else _keep_list
            keep(book, structs.replace(file), listed, ids, outcome)
        for label, student in (match or {}).items():
            _settle(book, label, student, outcome)
        return review(book, outcome)

    title = f"read {Path(file.name).name}" if file else f"said who is who: {', '.join(match or ())}"
    return Action(PlanKind.CLASS_LIST, "", title, perform, who)


def enrol(
    book: Gradebook, people: Sequence[Person], source: str, outcome: Roster, *, add: bool = False, replace: bool = False
) -> list[str]:
    """Store a list's people as students, and return their ids. Call it inside a transaction, since it may refuse."""
    identities = Identities(book)
    matches = identities.match(people)
    _refuse_contradictions(identities, people, matches, source)
    students = []
    for person, found in zip(people, matches, strict=True):
        identified = any(kind in (*HANDLES, *ACCOUNTS) for kind in person.keys)
        ranked = sorted(found, key=lambda s: (identities.is_numbered(s), not identities.students[s].on_roster, s))
        old = identities.students[ranked[0]] if ranked else Student(person.new_id)
        improves = identities.is_numbered(old.id) and any(kind in HANDLES for kind in person.keys)
        new = structs.replace(old, id=person.new_id if improves else old.id, enrolled=True)
        new = structs.replace(new, email=person.keys.get("email", old.email), on_roster=old.on_roster or identified)
        if person.name and not (old.on_roster and old.id in identities.named(person.name) and _is_guessed(person)):
            new = structs.replace(new, first_name=person.first_name, last_name=person.last_name)
        if old.on_roster and are_unlike(old.name, new.name):
            outcome.notes.append(f"{new.id} was {old.name} and is now {person.name}. Check that this is one person.")
        for other in sorted(found - {new.id}):
            book.students.merge(other, new.id, why=f"the same student, according to {source}")
            outcome.merged[other] = new.id
        if not (found and old.enrolled):
            outcome.joined.append(new.id)
        students.append(new)
    ids = [student.id for student in students]
    if all(student.on_roster for student in students):  # a worksheet for blind marking does not say who is there
        listed = {id: person.section for id, person in zip(ids, people, strict=True)}
        outcome.left = _departures(book, listed, source, outcome, add=add, replace=replace)
        students += [structs.replace(identities.students[student], enrolled=False) for student in outcome.left]
    book.students.put(students)
    book.students.set_aliases({key: id for person, id in zip(people, ids, strict=True) for key in person.keys.items()})
    return ids


def _departures(
    book: Gradebook, listed: Mapping[str, str], source: str, outcome: Roster, *, add: bool, replace: bool
) -> list[str]:
    """Who has left, given each listed student's section. The sections are remembered for the next list."""
    identities, kept = Identities(book), Kept(book)
    enrolled = [student.id for student in identities.students.values() if student.on_roster and student.enrolled]
    sections = Sections(kept.sections(identities), enrolled, listed)
    absent = [student for student in enrolled if student not in listed]
    leaving = [] if add else absent if replace else sections.leaving(source)
    if not add and (others := len(absent) - len(leaving)):
        outcome.notes.append(
            Message(
                f"Students of other sections or lists, who are not in {source} and stay in the class: {others}.",
                "If they have left, give --replace.",
                browser="If they have left, read the list again as the whole class.",
            )
        )
    kept.keep_sections(sections.updated(whole_class=replace))
    return leaving


def review(book: Gradebook, outcome: Roster) -> Roster:
    """Fill in the class as it now stands, and name those who may be in it twice under different ids."""
    identities = Identities(book)
    outcome.students = [student for student in identities.students.values() if student.enrolled]
    listed = {student.id for student in outcome.students if student.on_roster}
    strangers = []
    for student in identities.students.values():
        if student.id in listed or (student.on_roster and student.id not in outcome.left):
            continue
        same = [s for s in identities.named(student.name) if s in listed and identities.could_be_one(s, student.id)]
        if same:
            outcome.namesakes.append(namesake(identities.describe(student.id), student.id, same))
        elif listed and student.enrolled:
            strangers.append(identities.describe(student.id))
    if strangers:
        outcome.notes.append(
            Message(
                f"Not on a class list: {', '.join(strangers)}.",
                "If one is a listed student, run `autograder roster --match ID=STUDENT`.",
                browser="If one is a listed student, say so under “Two ids for one student” on the People page.",
            )
        )
    return outcome


def namesake(who: str, label: str, candidates: Sequence[str]) -> str:
    return joined(f"{who} could be {' or '.join(candidates)}.", how_to_settle(label))


def how_to_settle(label: str) -> str:
    return Message(
        "Say who it is",
        f"with `autograder roster --match {shlex.quote(f'{label}=STUDENT')}`.",
        browser=f"under “Two ids for one student” on the People page: the other id is `{label}`.",
    )


def are_unlike(name: str, other: str) -> bool:
    """Whether both names are known, and have no word in common."""
    return bool(name and other) and set(map(squash, name.split())).isdisjoint(map(squash, other.split()))


def _is_guessed(person: Person) -> bool:
    """Whether first and last name were split by us, from one cell."""
    return person.row is not None and not person.row["last_name"]


def _refuse_contradictions(
    identities: Identities, people: Sequence[Person], matches: Sequence[set[str]], source: str
) -> None:
    """Refuse a list in which one row is two students, or two rows are one."""
    claimed: dict[str, Person] = {}
    for person, found in zip(people, matches, strict=True):
        where = f"{source}, line {person.row.line}" if person.row else source
        who = person.name or person.new_id
        if len(listed := sorted(s for s in found if identities.students[s].on_roster)) > 1:
            raise AutograderError(
                f"{where}: {who} has the ids of both {' and '.join(map(identities.describe, listed))}.",
                "Correct the list or, if they are one person, run "
                f"`autograder roster --match {listed[0]}={listed[1]}`.",
                browser="Correct the list or, if they are one person, join them under “Two ids for one student”.",
            )
        for student in found:
            if (other := claimed.setdefault(student, person)) is not person:
                raise AutograderError(
                    f"{where}: {person.new_id} and {other.new_id} both have an id of {identities.describe(student)}. "
                    "Correct the list."
                )
            differing = identities.differing(student, person.keys) & {"student_id", *ACCOUNTS}
            if differing and identities.students[student].name and student not in identities.named(person.name):
                raise AutograderError(
                    f"{where}: {who} shares an id with {identities.describe(student)}, who has another name and "
                    "number. Correct the list, or check that it is this course's."
                )


def _keep_worksheet(book: Gradebook, file: KeptList, listed: ClassList, ids: list[str], outcome: Roster) -> None:
    """Store a Moodle worksheet and, if its assignment is known, the due dates in it."""
    kept, numbers = Kept(book), [person.keys.get("moodle", "") for person in listed.people]
    file.participants = frozenset(numbers) - {""}
    kept.keep_worksheet(file)
    if file.assignment and (undated := store_moodle_due_dates(book, file.assignment, listed, file.timezone)):
        outcome.notes.append(unreadable_dates(undated))
    if kept.downloaded():
        outcome.notes.append("If this worksheet's zip is already graded, grade it again to take in its times.")
    _take_back(book, {("moodle", number): [id] for number, id in zip(numbers, ids, strict=True)}, outcome)


def _keep_list(book: Gradebook, file: KeptList, listed: ClassList, ids: list[str], outcome: Roster) -> None:
    """Store the list's groups and, if it is an LMS's export, the file itself to answer later."""
    kept = Kept(book)
    if lms := listed.layout.lms:
        kept.keep_templates(lms, file, _of_other_sections(kept.templates(lms), ids, Identities(book)))
    if groups := {id: person.group for id, person in zip(ids, listed.people, strict=True) if person.group}:
        earlier = {} if file.assignment else kept.groups("")
        kept.keep_groups(file.assignment, {**{s: group for s, group in earlier.items() if s not in ids}, **groups})


def _of_other_sections(templates: list[KeptList], ids: Sequence[str], identities: Identities) -> list[KeptList]:
    """Those of an LMS's earlier exports that have an enrolled student whom the newer ones lack."""
    lacking = {student.id for student in identities.students.values() if student.on_roster and student.enrolled}
    lacking.difference_update(ids)
    needed = []
    for template in templates:
        if lacking and (found := lacking & set().union(*identities.match(template.parse().people))):
            needed.append(template)
            lacking -= found
    return needed


def _take_back(book: Gradebook, owners: Mapping[Key, list[str]], outcome: Roster) -> None:
    """Withdraw the attempts that a download gave to one student and that `owners` shows to be another's."""
    identities, kept = Identities(book), Kept(book)
    for assignment in kept.downloaded():
        download = kept.download(assignment, identities)
        shared = {filing.key for filing in download.filings if filing.group}
        single = {key: students for key, students in owners.items() if key not in shared}
        if wrong := kept.withdraw_misfiled(assignment, download, single):
            kept.keep_download(assignment, download)
            outcome.notes.append(f"{assignment}: took others' work back from {', '.join(wrong)}. Grade its zip again.")


def _settle(book: Gradebook, label: str, text: str, outcome: Roster) -> None:
    """Record that `label`, an LMS's number or another student id, is the student whom `text` names."""
    identities = Identities(book)
    student = identities.directory.find(text)
    kind, _, number = label.partition("-")
    key = (kind, number) if kind in NUMBERS and number else ("username", label)
    if label in identities.students and label != student:
        both = identities.students[label], identities.students[student]
        if all(s.enrolled and s.on_roster for s in both) and not identities.could_be_one(label, student):
            raise AutograderError(f"{label} and {student} are both on the class list, as different people.")
        book.students.merge(label, student, why="the same student, according to `roster --match`")
        outcome.merged[label] = student
    _take_back(book, {key: [student]}, outcome)
    stale = [(FORMER, label)] if (FORMER, label) in identities.aliases else []
    book.students.set_aliases(dict.fromkeys([(FOLDER, label), *stale, *([key] if key[0] in NUMBERS else [])], student))
    outcome.notes.append(f"{label} is {identities.describe(student)}.")
