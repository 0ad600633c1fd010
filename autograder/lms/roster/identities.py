"""Which of the gradebook's students an LMS means. A name decides only where nobody else has it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from autograder.gradebook.book import Gradebook
from autograder.gradebook.store.students import FOLDER, FORMER, Directory
from autograder.lms.model import ACCOUNTS, HANDLES, NUMBERS, Key, Person
from autograder.lms.tables.reading import squash


class Identities:
    """The gradebook's students, indexed by every id, email, LMS number and name that they are known by."""

    def __init__(self, book: Gradebook) -> None:
        with book.database.read():
            self.students = book.students.all()
            self.aliases = book.students.aliases()
        self.directory = Directory(self.students, self.aliases)
        self.has_roster = any(student.on_roster for student in self.students.values())
        self._keys: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._by_handle: dict[str, set[str]] = defaultdict(set)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        emails = [(("email", student.email), student.id) for student in self.students.values() if student.email]
        for (kind, value), owner in (*self.aliases.items(), *emails):
            self._keys[owner][kind].add(_loosely(value))
            if kind in (*HANDLES, FOLDER, FORMER):
                self._by_handle[value.casefold()].add(owner)
        for student in self.students.values():
            self._by_handle[student.id.casefold()].add(student.id)
            for spelling in Person(student.first_name, student.last_name).spellings:
                self._by_name[spelling].append(student.id)

    def with_handle(self, text: str) -> set[str]:
        """The students who have this id, username, student number or email."""
        return {text} if text in self.students else self._by_handle.get(text.casefold(), set())

    def named(self, name: str) -> list[str]:
        return self._by_name.get(squash(name), [])

    def current_id(self, student: str) -> str:
        """The id that the student has now, after any merge."""
        return student if student in self.students else self.aliases.get((FORMER, student), student)

    def is_numbered(self, student: str) -> bool:
        """Whether the id was made from an LMS's own number, for want of a better one."""
        kind, _, number = student.partition("-")
        return kind in NUMBERS and (kind, number) in self.aliases

    def differing(self, student: str, keys: Mapping[str, str]) -> set[str]:
        """The kinds of id in which `keys` contradict the student's. Not Moodle's, which differ for each assignment."""
        known = self._keys.get(student, {})
        return {k for k, value in keys.items() if k != "moodle" and k in known and _loosely(value) not in known[k]}

    def could_be_one(self, student: str, other: str) -> bool:
        """False if the two have different ids of one kind, such as two student numbers."""
        mine, theirs = self._keys.get(student, {}), self._keys.get(other, {})
        return not any(k in mine and k in theirs and not mine[k] & theirs[k] for k in (*HANDLES, *ACCOUNTS))

    def describe(self, student: str) -> str:
        name = self.students[student].name if student in self.students else ""
        return f"{student} ({name})" if name else student

    def match(self, people: Sequence[Person]) -> list[set[str]]:
        """For each person of one list, the students who are that person: none, one, or several to be merged."""
        found = [self.by_keys(person) for person in people]
        taken = set().union(*found)
        hints = [self._by_hints(person) - taken for person in people]
        votes = Counter(student for students in hints for student in students)
        for students, hinted in zip(found, hints, strict=True):
            students |= {s for s in hinted if votes[s] == 1 and not (students and self.students[s].on_roster)}
        taken = set().union(*found)
        bearers = Counter(spelling for person in people for spelling in person.spellings)
        for person, students in zip(people, found, strict=True):
            named = self.named(person.name)
            unique = len(named) == bearers[squash(person.name)] == 1
            if unique and not students and named[0] not in taken and not self.differing(named[0], person.keys):
                students.add(named[0])
        return found

    def by_keys(self, person: Person) -> set[str]:
        """The students who have one of this person's ids. Unlike `match`, it takes no name or hint into account."""
        found = set().union(*(self.with_handle(value) for kind, value in person.keys.items() if kind in HANDLES))
        for key in person.keys.items():
            student = self.aliases.get(key) if key[0] in NUMBERS else None
            if student and (key[0] != "moodle" or self._is_participant(student, person, bool(found))):
                found.add(student)
        return found

    def _is_participant(self, student: str, person: Person, found_otherwise: bool) -> bool:
        """A number met in a zip without its worksheet may have been a group's, or tied to a student by name alone."""
        if self.students[student].on_roster:
            return not found_otherwise and not self.differing(student, person.keys)
        return not (person.name and self.students[student].name) or student in self.named(person.name)

    def _by_hints(self, person: Person) -> set[str]:
        """Folders are often named by Canvas's number or the start of an email, and spreadsheets drop leading zeros."""
        hints = {person.keys.get("canvas", ""), person.keys.get("email", "").partition("@")[0]}
        numbers = [value for kind, value in person.keys.items() if kind in HANDLES and value.isdigit()]
        hints.update(number.lstrip("0").zfill(width) for number in numbers for width in range(1, 13))
        return {
            student
            for hint in hints
            for student in self.with_handle(hint)
            if not self.differing(student, person.keys)
            and (student in self.named(person.name) or not self.students[student].name)
            and (self.students[student].name or not self.students[student].on_roster or not hint.isdigit())
        }


def token(key: Key) -> str:
    """What an instructor types to mean whoever has this identity."""
    return f"{key[0]}-{key[1]}" if key[0] in NUMBERS else key[1]


def _loosely(value: str) -> str:
    return value.casefold().lstrip("0")
