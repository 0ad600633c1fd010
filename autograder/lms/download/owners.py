"""Whose files are whose, in each LMS's download."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from autograder.errors import Message
from autograder.gradebook.store.students import FOLDER
from autograder.lms.blackboard import PREVIEW_USER
from autograder.lms.canvas import TEST_STUDENT
from autograder.lms.kept import Kept, KeptList
from autograder.lms.model import DownloadEntry, Person
from autograder.lms.roster.identities import Identities, token
from autograder.lms.tables.reading import Row, squash

FOLDERS = "folders"  # in place of an LMS's name, where there is one folder or file for each student
GITHUB = "github"  # the kind of identity in the name of a GitHub Classroom repository


@dataclass
class Owner:
    """Who handed in a set of files. With no students, it is one of the `candidates`, or else nobody that we know."""

    students: list[str] = field(default_factory=list)
    group: str = ""
    candidates: list[str] = field(default_factory=list)
    new: Person | None = None  # there is no class list, so the download makes the student
    by_name: bool = False
    is_test: bool = False
    rows: dict[str, Row] = field(default_factory=dict)  # each student's, in a Moodle worksheet


class Owners:
    """Finds an author by a number met before, or else by a name that only one student has.

    That is all that Brightspace allows. The subclasses use what the other downloads add.
    """

    advice = "If it is a group, read a class list that has a Group column."

    def __init__(self, identities: Identities, kept: Kept, assignment: str, entries: Collection[DownloadEntry]) -> None:
        self.identities = identities
        self.groups = {identities.current_id(student): group for student, group in kept.groups(assignment).items()}
        self.worksheets: list[KeptList] = []
        self._members: dict[str, list[str]] = defaultdict(list)
        for student, group in self.groups.items():
            self._members[squash(group)].append(student)
        self._bearers = Counter(name for name, _ in {(squash(entry.owner), entry.key) for entry in entries})

    def reading(self, entry: DownloadEntry) -> DownloadEntry | None:
        """Of the ways to read a file's name, the one to go by. None where two are equally good."""
        return entry

    def of(self, entry: DownloadEntry) -> Owner:
        if (members := self._group(entry.owner)) and not self.identities.named(entry.owner):
            return Owner(members, self.groups[members[0]])
        if student := self.identities.aliases.get(entry.key):
            return Owner([student])
        # Some sites put a student number beside the name.
        for number in re.findall(r"\w*\d\w*", entry.owner):
            found = self.identities.with_handle(number) & set(self.identities.named(entry.owner.replace(number, "")))
            if len(found) == 1:
                return Owner(list(found))
        return self._by_name(entry)

    def of_person(self, person: Person) -> Owner:
        """For an author whom the download describes in full. The first of their ids that we know decides."""
        for value in person.keys.values():
            if found := sorted(self.identities.with_handle(value)):
                return Owner(found) if len(found) == 1 else Owner(candidates=found)
        owner = self._by_name(DownloadEntry(person.name, next(iter(person.keys.items())), "", ""))
        return replace(owner, new=person) if owner.new else owner

    def _group(self, label: str) -> list[str]:
        members = self._members.get(squash(label), [])
        return members if len({self.groups[student] for student in members}) == 1 else []

    def _by_name(self, entry: DownloadEntry) -> Owner:
        students, has_roster = self.identities.students, self.identities.has_roster
        named = [s for s in self.identities.named(entry.owner) if students[s].on_roster or not has_roster]
        possible = [student for student in named if not self.identities.differing(student, dict([entry.key]))]
        if possible and len(named) == self._bearers[squash(entry.owner)] == 1:
            return Owner(possible, by_name=True)
        if has_roster:
            return Owner(candidates=possible)
        person = Person.named(entry.owner, dict([entry.key]))
        return Owner([person.new_id], new=person)


class CanvasOwners(Owners):
    """Canvas names a file with its author's user number. A group's files bear the number of one member."""

    advice = "If they have just joined, read Canvas's gradebook export again."

    def reading(self, entry: DownloadEntry) -> DownloadEntry | None:
        known = [e for e in (entry, entry.otherwise) if e and e.key in self.identities.aliases]
        if len(known) < 2:
            return known[0] if known else entry
        return entry if self.identities.aliases[entry.key] in self.identities.named(entry.owner) else None

    def of(self, entry: DownloadEntry) -> Owner:
        student = self.identities.aliases.get(entry.key)
        if student is None:
            owner = self._by_name(entry)
            return Owner(is_test=True) if entry.owner == TEST_STUDENT and not owner.by_name else owner
        if student in (members := self._group(entry.owner)):
            return Owner(members, self.groups[student])
        is_other = self.identities.students[student].name and student not in self.identities.named(entry.owner)
        # Canvas names a group's files after the group, and one that has none after the student.
        return Owner([student], entry.owner if is_other and not self._resembles(student, entry.owner) else "")

    def _resembles(self, student: str, label: str) -> bool:
        words = map(squash, self.identities.students[student].name.split())
        return any(len(word) > 2 and word in squash(label) for word in words)


class MoodleOwners(Owners):
    """Moodle numbers the participants of each assignment afresh, and only its worksheet says who they are."""

    advice = Message(
        "Read this assignment's grading worksheet", "with `autograder roster FILE`.", browser="under “People”."
    )

    def __init__(self, identities: Identities, kept: Kept, assignment: str, entries: Collection[DownloadEntry]) -> None:
        super().__init__(identities, kept, assignment, entries)
        self._participants: dict[str, tuple[Person, str]] = {}
        self._teams: dict[str, list[tuple[Person, str]]] = defaultdict(list)
        numbers, labels = {entry.key[1] for entry in entries}, {_team(entry.owner) for entry in entries}
        unused = kept.worksheet_for(assignment)
        for worksheet in kept.worksheets():
            if worksheet != unused and numbers.isdisjoint(worksheet.participants):
                continue
            people = {person.keys.get("moodle", ""): person for person in worksheet.parse().people}
            theirs = any(entry.key[1] in people and _is_named(entry, people[entry.key[1]]) for entry in entries)
            if theirs or (worksheet == unused and any(p.group and _team(p.group) in labels for p in people.values())):
                self.worksheets.append(worksheet)
                for number, person in people.items():
                    if student := identities.aliases.get(("moodle", number)):
                        self._participants[number] = person, student
                        self._teams[_team(person.group)].append((person, student))

    def of(self, entry: DownloadEntry) -> Owner:
        participant = self._participants.get(entry.key[1])
        # A group's folder carries the group's id, which can equal anybody's participant number.
        team = self._teams.get(_team(entry.owner), []) if _team(entry.owner) else []
        members = [participant] if participant and _is_named(entry, participant[0]) else team
        if members and len({person.group for person, _ in members}) == 1:
            rows = {student: person.row for person, student in members if person.row}
            return Owner(list(rows), members[0][0].group, rows=rows)
        if settled := self.identities.aliases.get((FOLDER, token(entry.key))):
            return Owner([settled])
        student = self.identities.aliases.get(entry.key)
        return Owner([student]) if student and student in self.identities.named(entry.owner) else self._by_name(entry)


class UsernameOwners(Owners):
    """For downloads that name each author by an id that class lists have too."""

    advice = "If they have just joined, read the class list again."

    def of(self, entry: DownloadEntry) -> Owner:
        username = entry.key[1]
        if found := sorted(self.identities.with_handle(username)):
            return Owner(found) if len(found) == 1 else Owner(candidates=found)
        if username.endswith(PREVIEW_USER):
            return Owner(is_test=True)
        if members := self._group(username):
            return Owner(members, self.groups[members[0]])
        return self._by_name(entry)


class FolderOwners(UsernameOwners):
    """Work under a name that no list has is graded all the same."""

    advice = Message(
        "If it is a GitHub account, read GitHub Classroom's roster",
        "with `autograder roster FILE`.",
        browser="under “People”.",
    )

    def of(self, entry: DownloadEntry) -> Owner:
        if found := students_called(self.identities, entry.key[1]):
            return Owner(found) if len(found) == 1 else Owner(candidates=found)
        if members := self._group(entry.key[1]):
            return Owner(members, self.groups[members[0]])
        if entry.key[0] == GITHUB and self.identities.has_roster:  # the name of an account, which no class list uses
            return Owner()
        return Owner([Person(keys={"id": entry.key[1]}).new_id], new=Person())


def students_called(identities: Identities, label: str) -> list[str]:
    """Those whom the name of a folder or file could stand for."""
    return identities.directory.matches(label) or identities.named(label)


OWNERS: Mapping[str, type[Owners]] = {
    "canvas": CanvasOwners,
    "moodle": MoodleOwners,
    "blackboard": UsernameOwners,
    "brightspace": Owners,
    "gradescope": UsernameOwners,
    "ilias": UsernameOwners,
    FOLDERS: FolderOwners,
}


def _team(name: str) -> str:
    """Moodle writes a space for an underscore, and drops what a file's name cannot hold."""
    return " ".join(re.sub(r"[&<>\"`|':\\/]", "", name).replace("_", " ").split())


def _is_named(entry: DownloadEntry, person: Person) -> bool:
    if not person.name:  # marking is blind, so the folder says "Participant" as the worksheet does
        return person.row is not None and squash(entry.owner) in squash(person.row["id"]) and not entry.owner.isdigit()
    return squash(entry.owner).removeprefix(squash(person.group)) in person.spellings or (
        squash(entry.owner) in person.spellings
    )
